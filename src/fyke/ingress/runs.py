"""Batches of one source with the position of each place, and how they are cut and merged.

Stream order is by clock, then source, then position. Columns are copied only for a type whose own
rows change their order, or come from several batches.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fyke.columns.arrays import Ints, Mask
from fyke.columns.batches import NO_RETRACTIONS, Batch, Ids, Inserts, Retractions, batch_of
from fyke.columns.counting import counting
from fyke.ingress.revisions import POSITION_BITS
from fyke.model.steps import Step
from fyke.model.times import DAWN
from fyke.model.types import FactType

WEAVE_FROM = 8192
"""The places from which on a kernel merges sources."""
_Item = TypeVar("_Item", bound=np.generic)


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


def is_ascending(numbers: Ints) -> bool:
    return not (numbers[1:] < numbers[:-1]).any()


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
    if len({run.source for run in runs}) == len(runs) and _may_use_kernels(runs):
        return _woven(runs)
    order = _stream_order(runs)
    batch = arranged([run.batch for run in runs], order)
    return batch, lambda: np.concatenate([run.arrival for run in runs])[order]


def _may_use_kernels(runs: Sequence[Run]) -> bool:
    """Rows must not have to load Numba, and each further source is a further pass."""
    return (
        "fyke.runtime.batch" in sys.modules and len(runs) <= 4 and sum(map(len, runs)) >= WEAVE_FROM
    )


def _woven(runs: Sequence[Run]) -> tuple[Batch, Callable[[], Ints]]:
    """`interleaved` with no sort, for runs of different sources, in the order of those."""
    from fyke.runtime.batch.kernels.interleaving import interleave

    clock, *others = (np.ascontiguousarray(run.batch.clock) for run in runs)
    places: list[Ints] = []
    for other in others:
        clock, earlier, own = interleave(clock, other)
        places = [*([earlier[each] for each in places] or [earlier]), own]

    def arrivals() -> Ints:
        return _scattered([run.arrival for run in runs], places, len(clock))

    return _placed([run.batch for run in runs], places, clock, are_in_order=True), arrivals


def _scattered(
    parts: Sequence[NDArray[_Item]], places: Sequence[Ints], size: int
) -> NDArray[_Item]:
    """A place of -1 leaves its item out."""
    found = np.empty(size + 1, parts[0].dtype)
    for part, own in zip(parts, places, strict=True):
        found[own] = part
    return found[:size]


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


def cut(batch: Batch, start: int, stop: int) -> Batch:
    if start == 0 and stop >= len(batch):
        return batch
    inserts = []
    for each in batch.inserts:
        if len(each.place) == len(batch):
            low, high = start, min(stop, len(batch))
            place = counting(0, max(high - low, 0))
        else:
            low, high = each.place.searchsorted([start, stop]).tolist()
            place = each.place[low:high] - start if start else each.place[:high]
        if low < high:
            inserts.append(_sliced(each, slice(low, high), place))
    if retractions := batch.retractions:
        retractions = retractions.take(np.arange(*retractions.place.searchsorted([start, stop])))
        retractions = replace(retractions, place=retractions.place - start)
    continues = None if batch.continues is None else batch.continues[start:stop]
    if continues is not None and not continues.any():
        continues = None
    return Batch(batch.clock[start:stop], inserts, retractions, continues)


def whole_steps(batch: Batch, size: int) -> list[Batch]:
    """Parts of about equal length, with at most `size` steps in each."""
    firsts = range(len(batch)) if batch.continues is None else np.flatnonzero(~batch.continues)
    parts = -(-len(firsts) // size)
    starts = [int(firsts[len(firsts) * part // parts]) for part in range(parts)]
    return [cut(batch, a, b) for a, b in pairwise([*starts, len(batch)])]


def _sliced(inserts: Inserts, rows: slice, place: Ints) -> Inserts:
    ids = inserts.ids
    source = None if ids.source is None else ids.source[rows]
    given = None if ids.given is None else ids.given[rows]
    return Inserts(
        inserts.type,
        place,
        Ids(ids.labels, source, ids.position[rows], given),
        {name: column[rows] for name, column in inserts.columns.items()},
        None if inserts.start is None else inserts.start[rows],
        whole=None if inserts.whole is None else inserts.whole[rows],
        end=None if inserts.end is None else inserts.end[rows],
    )


def arranged(batches: Sequence[Batch], order: Ints) -> Batch:
    """The places of the batches, counted end to end, in this order. It may leave some out."""
    clock = np.concatenate([batch.clock for batch in batches])
    moved = np.full(len(clock), -1)
    moved[order] = np.arange(len(order))
    places = np.split(moved, list(accumulate(map(len, batches[:-1]))))
    return _placed(batches, places, clock[order], are_in_order=False)


def _placed(
    batches: Sequence[Batch], places: Sequence[Ints], clock: Ints, are_in_order: bool
) -> Batch:
    """`places` says where each batch's places go, or has -1. If `are_in_order`, they ascend."""
    by_type = defaultdict(list)
    retractions = []
    for batch, own in zip(batches, places, strict=True):
        for each in batch.inserts:
            place = own if len(each.place) == len(own) else own[each.place]
            by_type[each.type.name].append(replace(each, place=place))
        if batch.retractions:
            retractions.append(replace(batch.retractions, place=own[batch.retractions.place]))
    continues = None
    if any(batch.continues is not None for batch in batches):
        flags = [np.zeros(len(b), bool) if b.continues is None else b.continues for b in batches]
        continues = _scattered(flags, places, len(clock))
    inserts, keeps_all = [], len(clock) == sum(map(len, batches))
    for parts in by_type.values():
        joined = parts[0] if len(parts) == 1 else _joined(parts, clock)
        if not ((are_in_order and len(parts) == 1) or (keeps_all and is_ascending(joined.place))):
            rows = np.full(len(clock) + 1, -1)
            rows[joined.place] = np.arange(len(joined.place))
            joined = joined.take(rows[:-1][rows[:-1] >= 0])
        inserts += [joined] if len(joined.place) else []
    return Batch(clock, inserts, _in_order(retractions), continues)


def _in_order(parts: Sequence[Retractions]) -> Retractions:
    """As one, less those whose place is negative."""
    if not parts:
        return NO_RETRACTIONS
    joined = Retractions(
        np.concatenate([each.place for each in parts]),
        pa.concat_arrays([each.id for each in parts]),
        pa.concat_arrays([each.type for each in parts]),
        pa.concat_arrays([each.source for each in parts]),
        np.concatenate([each.position for each in parts]),
        np.concatenate([each.end for each in parts]),
    )
    if joined.place[0] >= 0 and is_ascending(joined.place):
        return joined
    order = np.argsort(joined.place, kind="stable")
    return joined.take(order[joined.place[order] >= 0])


def _joined(parts: Sequence[Inserts], clock: Ints) -> Inserts:
    start = whole = end = None
    if any(each.whole is not None for each in parts):
        whole = np.concatenate(
            [np.full(len(p.place), None) if p.whole is None else p.whole for p in parts]
        )
    if any(each.start is not None for each in parts):
        start = np.concatenate([p.ends(clock) if p.start is None else p.start for p in parts])
    if any(each.end is not None for each in parts):
        end = np.concatenate([each.ends(clock) for each in parts])
    return Inserts(
        parts[0].type,
        np.concatenate([each.place for each in parts]),
        joined_ids([each.ids for each in parts]),
        {name: pa.concat_arrays([p.columns[name] for p in parts]) for name in parts[0].columns},
        start,
        whole=whole,
        end=end,
    )


def joined_ids(parts: Sequence[Ids]) -> Ids:
    labels = list(dict.fromkeys(label for each in parts for label in each.labels))
    source = given = None
    if len(labels) > 1:
        sources = []
        for each in parts:
            index = np.array([labels.index(label) for label in each.labels])
            own = np.zeros(len(each.position), np.int64) if each.source is None else each.source
            sources.append(index[own])
        source = np.concatenate(sources)
    if any(each.given is not None for each in parts):
        text = pa.large_string()
        given = pa.concat_arrays(
            [pa.nulls(len(p.position), text) if p.given is None else p.given for p in parts]
        )
    return Ids(labels, source, np.concatenate([each.position for each in parts]), given)
