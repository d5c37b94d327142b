"""Takes out of a table of changes each withdrawal, and the addition that it withdraws."""

import sys
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, Ints, Mask
from fyke.columns.buffers import arrow_of, mask_of, offsets_of

_ODD = np.uint64(0x9E3779B97F4A7C15)
_MANY, _WEAVE_FROM = 1 << 14, 1 << 15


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
        tables.append(_taken(table.slice(first, stop - first), rows - first))
    return pa.concat_tables(tables)


def _taken(table: Any, rows: Ints) -> Any:
    """Arrow first copies all chunks into one. But rows must not have to load Numba."""
    if len(rows) >= _WEAVE_FROM and "fyke.runtime.batch" in sys.modules:
        from fyke.runtime.batch.weaving import MOST_PARTS, Weave

        if len(parts := table.to_batches()) <= MOST_PARTS:
            weave = Weave(list(map(len, parts)), rows)
            columns = zip(*(each.columns for each in parts), strict=True)
            return pa.table(list(map(weave.array, columns)), schema=table.schema)
    return table.take(arrow_of(rows))


def _order(part: list[Span]) -> Ints | None:
    position = np.concatenate([each.position for each in part])
    if (position[1:] > position[:-1]).all():
        return None
    rows = np.full(position.max() + 1, -1)
    rows[position] = np.arange(len(position))
    return rows if len(rows) == len(position) else rows[rows >= 0]


def _lasting(ids: Any, order: Ints, withdrawn: Mask) -> Mask:
    """In that order. An id can be added again after its withdrawal, so only the last one counts."""
    bits = len(order).bit_length()
    prints = np.concatenate([_prints(chunk) for chunk in ids.chunks]).take(order)
    prints &= -1 << bits
    prints |= np.arange(len(order))
    prints.sort()
    twins = (prints[1:] ^ prints[:-1]).view(np.uint64) < 1 << bits
    alike = np.flatnonzero(np.append(twins, False) | np.append(False, twins))
    places = prints.take(alike) & ~(-1 << bits)
    rows = order.take(places)
    codes, gone = _codes(ids, rows, np.append(False, twins).take(alike)), withdrawn.take(rows)
    last = np.full(2 * len(places) + 1, -1)
    np.maximum.at(last, codes[gone], places[gone])
    lasting: Mask = ~withdrawn.take(order)
    lasting[places] = places > last.take(codes)
    return lasting


def _codes(ids: Any, rows: Ints, follows: Mask) -> Ints:
    """Equal for equal ids. Those are in runs: a row `follows` the one before if it may equal it."""
    texts = _taken(pa.table({"id": ids}), rows)["id"].combine_chunks()
    codes: Ints = np.cumsum(~follows)
    differs = follows[1:] & mask_of(pc.not_equal(texts[1:], texts[:-1]))
    if len(mixed := np.flatnonzero(np.isin(codes, codes[1:][differs]))):
        codes[mixed] = texts.take(mixed).dictionary_encode().indices.to_numpy() + len(rows) + 1
    return codes


def _prints(ids: Array) -> Ints:
    """A hash of each id's first sixteen bytes, which in a digest are as good as all."""
    offsets, data = offsets_of(ids), ids.buffers()[2]
    prints, sizes = np.zeros(len(ids), np.uint64), np.diff(offsets)
    if (long := sizes >= 16).any():
        is_even = sizes.min() == sizes.max()
        starts = slice(offsets[0], offsets[-1], sizes[0]) if is_even else offsets[:-1][long]
        first, second = np.ndarray((2, data.size - 15), np.uint64, data, 0, (8, 1))[:, starts]
        mixed = first * _ODD
        prints[slice(None) if is_even else long] = (mixed ^ mixed >> np.uint64(29) ^ second) * _ODD
    return prints.view(np.int64)
