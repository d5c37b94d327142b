"""Takes out of a table of changes each withdrawal, and the addition that it withdraws."""

from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array, Ints, Mask
from fyke.columns.buffers import arrow_of, offsets_of

_ODD = np.uint64(0x9E3779B97F4A7C15)
_MANY = 1 << 14


class Span(NamedTuple):
    """Of the rows that one block gave."""

    position: Ints
    withdrawn: Mask


def netted(table: Any, parts: list[list[Span]]) -> Any:
    """Of a table with the spans' rows end to end, the lasting additions, in firing order.

    Each part's rows are put in order by themselves, since they then fit in the cache.
    """
    sizes = [sum(len(each.position) for each in part) for part in parts]
    firsts = list(accumulate(sizes, initial=0))
    orders = [_order(part) if len(part) > 1 else None for part in parts]
    withdrawn = np.concatenate([each.withdrawn for part in parts for each in part])
    if not withdrawn.any() and all(order is None for order in orders):
        return table
    whole = np.concatenate(
        [
            first + (np.arange(size) if order is None else order)
            for first, size, order in zip(firsts, sizes, orders, strict=False)
        ]
    )
    kept = _lasting(table["@id"], whole, withdrawn) if withdrawn.any() else None
    # Small parts go together, since each `take` has a fixed cost.
    cuts = [*{first // _MANY: first for first in reversed(firsts[:-1])}.values()][::-1]
    tables = []
    for first, stop in pairwise([*cuts, len(table)]):
        rows = whole[first:stop] if kept is None else whole[first:stop][kept[first:stop]]
        tables.append(table.slice(first, stop - first).take(arrow_of(rows - first)))
    return pa.concat_tables(tables)


def _order(part: list[Span]) -> Ints | None:
    position = np.concatenate([each.position for each in part])
    if (position[1:] > position[:-1]).all():
        return None
    rows = np.full(position.max() + 1, -1)
    rows[position] = np.arange(len(position))
    return rows if len(rows) == len(position) else rows[rows >= 0]


def _lasting(ids: Any, order: Ints, withdrawn: Mask) -> Mask:
    """In that order. An id can be added again after its withdrawal, so only the last one counts."""
    bits = int(withdrawn.sum()).bit_length() + 4
    slots = np.concatenate([_slots(chunk, bits) for chunk in ids.chunks])
    touched = np.zeros(1 << bits, np.bool_)
    touched[slots[withdrawn]] = True
    suspect = touched.take(slots)
    codes = np.empty(len(order), np.int32)
    coded = ids.filter(arrow_of(suspect)).combine_chunks().dictionary_encode()
    codes[suspect] = coded.indices.to_numpy()
    places = np.flatnonzero(suspect.take(order))
    codes, gone = codes[order[places]], withdrawn[order[places]]
    last = np.full(len(places), -1)
    np.maximum.at(last, codes[gone], places[gone])
    lasting = np.ones(len(order), np.bool_)
    lasting[places] = places > last[codes]
    return lasting


def _slots(ids: Array, bits: int) -> Ints:
    """A hash of each id's first eight bytes, which in a digest are as good as all."""
    offsets, data = offsets_of(ids), ids.buffers()[2]
    slots, long = np.zeros(len(ids), np.int64), np.diff(offsets) >= 8
    if long.any():
        words = np.ndarray(data.size - 7, np.uint64, data, 0, (1,))[offsets[:-1][long]]
        slots[long] = (words ^ words >> np.uint64(28)) * _ODD >> np.uint64(64 - bits)
    return slots
