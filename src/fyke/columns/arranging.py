"""Cuts batches, and puts the places of several in a new order.

Columns are copied only for a type whose own rows change their order, or come from several batches.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fyke.columns.arrays import Ints
from fyke.columns.batches import NO_RETRACTIONS, Batch, Ids, Inserts, Retractions
from fyke.columns.counting import counting

_Item = TypeVar("_Item", bound=np.generic)


def is_ascending(numbers: Ints) -> bool:
    return not (numbers[1:] < numbers[:-1]).any()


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
    return placed(batches, places, clock[order], are_in_order=False)


def placed(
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
        continues = scattered(flags, places, len(clock))
    inserts, keeps_all = [], len(clock) == sum(map(len, batches))
    for parts in by_type.values():
        joined = parts[0] if len(parts) == 1 else _joined(parts, clock)
        if not ((are_in_order and len(parts) == 1) or (keeps_all and is_ascending(joined.place))):
            rows = np.full(len(clock) + 1, -1)
            rows[joined.place] = np.arange(len(joined.place))
            joined = joined.take(rows[:-1][rows[:-1] >= 0])
        inserts += [joined] if len(joined.place) else []
    return Batch(clock, inserts, _in_order(retractions), continues)


def scattered(parts: Sequence[NDArray[_Item]], places: Sequence[Ints], size: int) -> NDArray[_Item]:
    """A place of -1 leaves its item out."""
    found = np.empty(size + 1, parts[0].dtype)
    for part, own in zip(parts, places, strict=True):
        found[own] = part
    return found[:size]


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
