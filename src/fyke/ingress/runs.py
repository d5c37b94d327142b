"""A *run* is a batch from one source, with the position of each place. Here runs are merged.

Stream order is by clock, then source, then position.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise

import numpy as np

from fyke.columns.arranging import arranged, cut, is_ascending, placed, scattered
from fyke.columns.arrays import Ints, Mask
from fyke.columns.batches import Batch, batch_of
from fyke.columns.counting import counting
from fyke.ingress.revisions import POSITION_BITS
from fyke.model.steps import Step
from fyke.model.times import DAWN
from fyke.model.types import FactType

WEAVE_FROM = 8192
"""The places from which on a kernel merges sources."""


@dataclass(frozen=True, slots=True)
class Run:
    source: int
    position: Ints
    batch: Batch

    def __len__(self) -> int:
        return len(self.position)

    @property
    def arrival(self) -> Ints:
        return self.position + (self.source << POSITION_BITS)

    def rank(self, place: int) -> tuple[int, int, int]:
        return int(self.batch.clock[place]), self.source, int(self.position[place])

    def before(self, bound: tuple[int, int, int]) -> int:
        """How many places rank below `bound`. The run must be in stream order."""
        clock, source, position = bound
        low, high = (int(self.batch.clock.searchsorted(clock, side)) for side in ("left", "right"))
        if source != self.source:
            return high if self.source < source else low
        return low + int(self.position[low:high].searchsorted(position))

    def cut(self, start: int, stop: int) -> "Run":
        return Run(self.source, self.position[start:stop], cut(self.batch, start, stop))

    def take(self, places: Ints) -> "Run":
        return Run(self.source, self.position[places], arranged([self.batch], places))


def run_of(source: int, steps: Sequence[tuple[int, Step]], types: Mapping[str, FactType]) -> Run:
    position = [at for at, step in steps for _ in range(max(len(step.changes), 1))]
    return Run(source, np.array(position, np.int64), batch_of([step for _, step in steps], types))


def merged(runs: Sequence[Run], by_time: bool) -> Run:
    """Runs of one source as one: in order of position, or in stream order."""
    if len(runs) == 1 and (not by_time or is_ascending(runs[0].batch.clock)):
        return runs[0]
    position = np.concatenate([run.position for run in runs])
    order = _stream_order(runs) if by_time else np.argsort(position, kind="stable")
    return Run(runs[0].source, position[order], arranged([run.batch for run in runs], order))


def interleaved(runs: Sequence[Run]) -> tuple[Batch, Callable[[], Ints]]:
    """Runs of any sources, each in stream order, as one batch; and what gives their arrivals."""
    if len(runs) == 1:
        return runs[0].batch, lambda: runs[0].arrival
    runs = sorted(runs, key=lambda run: run.source)
    if _may_use_kernels(runs):
        sources = [list(own) for _, own in groupby(filter(len, runs), lambda run: run.source)]
        if all(a.rank(-1) < b.rank(0) for own in sources for a, b in pairwise(own)):
            return _woven(list(map(_end_to_end, sources)))
    order = _stream_order(runs)
    batch = arranged([run.batch for run in runs], order)
    return batch, lambda: np.concatenate([run.arrival for run in runs])[order]


def _may_use_kernels(runs: Sequence[Run]) -> bool:
    """Rows must not have to load Numba, and each further source is a further pass."""
    is_few = len({run.source for run in runs}) <= 4
    return "fyke.runtime.batch" in sys.modules and is_few and sum(map(len, runs)) >= WEAVE_FROM


def _end_to_end(runs: Sequence[Run]) -> Run:
    if len(runs) == 1:
        return runs[0]
    places = [counting(*ends) for ends in pairwise(accumulate(map(len, runs), initial=0))]
    clock = np.concatenate([run.batch.clock for run in runs])
    batch = placed([run.batch for run in runs], places, clock, are_in_order=True)
    return Run(runs[0].source, np.concatenate([run.position for run in runs]), batch)


def _woven(runs: Sequence[Run]) -> tuple[Batch, Callable[[], Ints]]:
    """`interleaved` with no sort, for runs of different sources, in the order of those."""
    from fyke.runtime.batch.kernels.interleaving import interleave

    if len(runs) == 1:
        return interleaved(runs)
    clock, *others = (np.ascontiguousarray(run.batch.clock) for run in runs)
    places: list[Ints] = []
    for other in others:
        clock, earlier, own = interleave(clock, other)
        places = [*([earlier[each] for each in places] or [earlier]), own]

    def arrivals() -> Ints:
        return scattered([run.arrival for run in runs], places, len(clock))

    return placed([run.batch for run in runs], places, clock, are_in_order=True), arrivals


def amended_places(batch: Batch) -> Mask:
    """Where the events of amendments are, in a batch whose retractions are not yet resolved."""
    amended, gone = np.zeros(len(batch), np.bool_), batch.retractions
    amended[gone.place[gone.end != DAWN] + 1] = True
    return amended


def postponed(batch: Batch, clock: Ints) -> Batch:
    """With these clocks for its places. Its events end when they did."""
    inserts = [
        replace(each, end=each.ends(batch.clock))
        if each.type.is_event and (clock != batch.clock)[each.place].any()
        else each
        for each in batch.inserts
    ]
    return replace(batch, clock=clock, inserts=inserts)


def _stream_order(runs: Sequence[Run]) -> Ints:
    """For runs in order of source. A stable sort is quick on stretches that are sorted already."""
    clock = np.concatenate([run.batch.clock for run in runs])
    order = np.argsort(clock, kind="stable")
    if len({run.source for run in runs}) == len(runs):
        return order
    rank = np.concatenate([run.arrival for run in runs])
    if is_ascending(rank):
        return order
    clock = clock[order]
    same = clock[1:] == clock[:-1]
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    order[tied] = order[tied][np.lexsort((rank[order[tied]], clock[tied]))]
    return order
