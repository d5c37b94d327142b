"""What a record costs on each runtime, in processor time, measured on the input itself."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from time import process_time, thread_time

from fyke.ingress import Steps
from fyke.model.changes import Output
from fyke.model.errors import RunError
from fyke.model.steps import Step

_SLOW = 6e-6
"""Seconds for a record. Rows seldom take less, so columns that do are left alone."""
_LAP = 0.015
"""The seconds of work that give a fair cost for a record on rows."""
_SLICE = 64
_PIECE = 1_024
"""So many steps of a batch are made into objects at a time, so that each lap has its share."""
_HEAD_START = 1 / 4
"""The share of the time that rows may be behind by, since they write each rule's code at first."""


class BehindError(Exception):
    """Stops rows between two steps."""


class RowPace:
    """Hands steps to the RETE runtime, and times what it does with them."""

    def __init__(self, is_behind: Callable[[], bool]) -> None:
        """`is_behind` is asked after each lap."""
        self._is_behind = is_behind
        self.seconds, self.records = 0.0, 0
        self._lap_start = (0.0, 0)
        self._costs = [0.0, 0.0]

    @property
    def cost(self) -> float:
        """Of a record: the less of the last two laps', as one can be dear by chance."""
        return min(self._costs)

    def steps_of(self, steps: Steps) -> Iterator[Step]:
        return chain.from_iterable(self._timed(steps))

    def _timed(self, steps: Steps) -> Iterator[list[Step]]:
        origin = thread_time() - self.seconds
        for some in _slices([steps]):
            yield some
            self.seconds = thread_time() - origin
            self.records += _records_in(some)
            seconds, records = self._lap_start
            if self.seconds - seconds >= _LAP:
                self._costs = [self._costs[1], (self.seconds - seconds) / (self.records - records)]
                self._lap_start = self.seconds, self.records
                if self._is_behind():
                    raise BehindError


class ColumnPace:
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
        done += _records_in(steps)
        if thread_time() - start >= cost * min(done + _HEAD_START * total, total):
            return False
    return True


def _records_in(steps: list[Step]) -> int:
    return sum([len(step.changes) or 1 for step in steps])


def _slices(history: Sequence[Steps]) -> Iterator[list[Step]]:
    for steps in map(_one_by_one, history):
        while some := list(islice(steps, _SLICE)):
            yield some


def _one_by_one(steps: Steps) -> Iterator[Step]:
    if isinstance(steps, Sequence):
        return iter(steps)
    from fyke.columns.arranging import whole_steps

    return chain.from_iterable(each.steps() for each in whole_steps(steps, _PIECE))
