"""How `auto` chooses: by the size of the input, and by timing the runtimes where that may mislead.

Columns are slow on thousands of unlike rules that join. Rows are slow, even on a small input, where
each event is tried against many. Output depends on the steps alone, so a replay of the input so far
brings the other runtime to the same state.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from time import process_time, thread_time
from typing import TYPE_CHECKING, NamedTuple

from fyke.ingress import Steps
from fyke.model.changes import Output
from fyke.model.errors import RunError
from fyke.model.steps import Step
from fyke.model.times import DAWN
from fyke.network.nodes import JoinNode, Lookup, Network, QuantifierNode, TerminalNode, WindowNode
from fyke.runtime.protocol import MATCH_LIMIT, Resumable
from fyke.session.options import BATCH_SIZE, Options

if TYPE_CHECKING:
    from fyke.runtime.batch import BatchRuntime
    from fyke.runtime.meter import Meter
    from fyke.runtime.rete import ReteRuntime

LARGE_INPUT = BATCH_SIZE
"""The records from which on the batch runtime repays the time that Numba takes to load."""
_LARGE_BATCH = 512
"""The records that must come at a time for columns to beat rows."""
_FOR_EACH_RULE = 128
"""The further records that it takes for each rule that runs apart from the others."""
_PATIENCE = 256
"""After this many deliveries that were not a large input, the input is taken to trickle."""
_WATCHED = 4 * LARGE_INPUT
"""The records after which the choice stands."""
_SLOW = 6e-6
"""Seconds for a record. Rows seldom take less, so columns that do are left alone."""
_LOADING = 1.5
"""About the seconds that it takes to load Numba and the kernels."""
_SLICE, _SAMPLE = 64, 2_048
_HEAD_START = 1 / 4
"""The share of the time that rows may be behind by, since they write each rule's code at first."""


class Runner(NamedTuple):
    """A runtime that is ready for the first step of the input."""

    runtime: Resumable
    apply: Callable[[Steps], Output]
    on_columns: bool
    rows: "ReteRuntime | None"
    columns: "BatchRuntime | None"
    """One of the two is the runtime itself, unless something stands in for that."""
    meter: "Meter | None" = None


def is_free(network: Network, options: Options) -> bool:
    """Whether there is a choice to make."""
    uses_columns = network.program.queries or any(c.runtime == "batch" for c in network.components)
    return options.runtime == "auto" and options.batch_size >= _LARGE_BATCH and bool(uses_columns)


def is_large(network: Network, options: Options, lasting: bool, records: int | None) -> bool:
    """Whether columns suit so many. Far fewer will do once the process has loaded kernels."""
    if records is None or records >= LARGE_INPUT:
        return records is not None
    # Each runtime meets these limits in its own way, and that must not depend on earlier runs.
    is_limited = options.max_state is not None or options.match_limit != MATCH_LIMIT
    if records < _LARGE_BATCH or is_limited or not _is_loaded():
        return False
    from fyke.runtime.batch.compiled import compiled

    components = compiled(network, lasting and network.revise_within is None).components
    return records >= _LARGE_BATCH + _FOR_EACH_RULE * sum(len(e.terminals) for e in components)


def _is_loaded() -> bool:
    if "fyke.runtime.batch" not in sys.modules:
        return False
    from fyke.runtime.batch import seconds_compiling

    return seconds_compiling() > 0


class Race:
    """Keeps the input for as long as the choice is open.

    It moves to columns if much comes at a time, or rows are slow on a sample. It moves to rows if
    columns turn out slow, and rows take the input so far in less time.
    """

    def __init__(
        self,
        runner: Runner,
        start: Callable[[bool], Runner],
        pace: "Pace | None",
        expected: int | None,
    ) -> None:
        """`start` makes another runner, on columns or not. With no `pace`, columns are final.

        Rows are sampled only if some records are `expected`; 0 will do.
        """
        self._runner, self._start, self._pace = runner, start, pace
        self._expected = expected
        self._history: list[Steps] = []
        self._records = 0
        self.is_open = True

    @staticmethod
    def if_open(
        network: Network,
        options: Options,
        expected: int | None,
        runner: Runner,
        start: Callable[[bool], Runner],
    ) -> "Race | None":
        program = network.program
        # A replay would run the consequences of productions twice, or change views' tables twice.
        if program.productions or program.views:
            return None
        may_leave_columns = not (program.queries or options.profile or options.max_state)
        pace = Pace(options.threads) if may_leave_columns else None
        if runner.on_columns:
            return Race(runner, start, pace, None) if pace else None
        if may_scan(network):
            return Race(runner, start, pace, expected or 0)
        return Race(runner, start, pace, None) if expected is None else None

    def runner_for(self, steps: Steps) -> Runner:
        """The one that is to take these next. Any other has been closed."""
        self._records += len(steps)
        is_early = len(self._history) < _PATIENCE
        if self._runner.on_columns:
            assert self._pace
            self.is_open = is_early and self._records <= _WATCHED and not self._pace.is_slow
            if self._pace.is_slow:
                self._try_rows(self._pace.cost)
        elif self._records >= LARGE_INPUT or not is_early or self._rows_are_slow(steps):
            self.is_open = len(steps) >= _LARGE_BATCH and bool(self._pace)
            if len(steps) >= _LARGE_BATCH:
                self._runner.runtime.close()
                self._runner = self._start(True)
                for earlier in self._history:
                    self._runner.apply(earlier)
        return self._runner

    def apply(self, steps: Steps) -> Output:
        self._history.append(steps)
        if self._pace and self._runner.on_columns and len(steps) >= _LARGE_BATCH // 2:
            return self._pace.timed(self._runner.apply, steps)
        return self._runner.apply(steps)

    def _rows_are_slow(self, steps: Steps) -> bool:
        """By a sample of the first large delivery, on a runtime that is thrown away."""
        if self._expected is None or not is_worth_sampling(steps):
            return False
        records, self._expected = max(self._expected, len(steps)), None
        with closing(self._start(False).runtime) as rival:
            for earlier in self._history:
                rival.apply(earlier)
            return repays_loading(rival.apply, steps, records)

    def _try_rows(self, cost: float) -> None:
        rival = self._start(False)
        if keeps_up(rival.apply, self._history, cost):
            self._runner, rival = rival, self._runner
        rival.runtime.close()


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
