"""Times the runtimes on the input itself, where its size alone may choose the wrong one.

Columns are slow on thousands of joining rules, or a selection on one hot key. Rows are slow, even
on a small input, where each event is tried against many.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from time import process_time, thread_time

from fyke.ingress import Steps
from fyke.model.changes import Output
from fyke.model.errors import RunError
from fyke.model.steps import Step
from fyke.model.times import DAWN
from fyke.network.nodes import JoinNode, Lookup, Network, QuantifierNode, TerminalNode, WindowNode

_SLOW = 6e-6
"""Seconds for a record. Rows seldom take less, so columns that do are left alone."""
_LOADING = 1.5
"""About the seconds that it takes to load Numba and the kernels."""
_SLICE, _SAMPLE = 64, 2_048
_HEAD_START = 1 / 4
"""The share of the time that rows may be behind by, since they write each rule's code at first."""


class Pace:
    """The processor time that the batch runtime takes, less that of loading its kernels."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._costs = [0.0, 0.0]

    @property
    def cost(self) -> float:
        """Of a record: the less of the last two batches', as one can be dear by chance."""
        return min(self._costs)

    @property
    def is_slow(self) -> bool:
        return self.cost > _SLOW

    def timed(self, apply: Callable[[Steps], Output], steps: Steps) -> Output:
        before = self._clock()
        output = apply(steps)
        self._costs = [self._costs[1], (self._clock() - before) / len(steps)]
        return output

    def _clock(self) -> float:
        from fyke.runtime.batch import seconds_compiling

        spent = thread_time() if self._threads == 1 else process_time()
        return (spent - seconds_compiling()) / self._threads


def keeps_up(apply: Callable[[Steps], Output], history: Sequence[Steps], cost: float) -> bool:
    """Whether it takes all the history at under that cost for a record. If not, it stops early."""
    total, done, start = sum(map(len, history)), 0, thread_time()
    for steps in _slices(history):
        try:
            apply(steps)
        except RunError:  # Each runtime meets the limit on matches in its own way.
            return False
        done += sum(max(len(step.changes), 1) for step in steps)
        if thread_time() - start >= cost * min(done + _HEAD_START * total, total):
            return False
    return True


def may_scan(network: Network) -> bool:
    """Whether rows may try each event against many: by a goal, or by a lookup with no key."""
    lookups: list[Lookup] = []
    for node in network.nodes:
        if isinstance(node, JoinNode):
            lookups.append(node.lookup)
        elif isinstance(node, TerminalNode):
            if node.rule.goals:
                return True
            lookups += (e.lookup for e in node.stages if isinstance(e, WindowNode | QuantifierNode))
    return any(each.tests and not each.index_key for each in lookups)


def is_worth_sampling(steps: Steps) -> bool:
    """Whether they have events, and so many that a sample is a small part."""
    if len(steps) < 4 * _SAMPLE:
        return False
    return bool((steps[-1].clock if isinstance(steps, Sequence) else steps.clock[-1]) > DAWN)


def repays_loading(apply: Callable[[Steps], Output], steps: Steps, records: int) -> bool:
    """Whether so many records, by a sample of these, would take longer than loading columns."""
    sample = list(islice(_slices([steps]), _SAMPLE // _SLICE))
    return not keeps_up(apply, sample, _LOADING / records)


def _slices(history: Sequence[Steps]) -> Iterator[list[Step]]:
    for each in history:
        steps = iter(each) if isinstance(each, Sequence) else each.steps()
        while some := list(islice(steps, _SLICE)):
            yield some
