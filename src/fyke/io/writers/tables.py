"""The net output of one type as an Arrow table, sharing the blocks' columns where it can."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array, Ints, Mask
from fyke.columns.blocks import Block, Blocks
from fyke.columns.buffers import arrow_of, offsets_of
from fyke.io.writers.block_columns import record_columns
from fyke.io.writers.layout import ENVELOPE, field_types
from fyke.io.writers.shown import shown_arrays
from fyke.model import types as t
from fyke.model.types import FactType, Type

_TAIL = ("@id", "@rule", "@start", "@end", "@causes")
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MANY = 1 << 14

_Piece = dict[str, tuple[Array, Type]]
"""The rows of one block that have the wanted type."""


class _Span(NamedTuple):
    """Of one piece."""

    position: Ints
    withdrawn: Mask


def net_table(parts: Sequence[Blocks], name: str, types: Sequence[FactType]) -> Any:
    """The additions that no later change withdraws. `types` are those foreseen for this name."""
    shapes = dict.fromkeys(types)
    pieces: list[_Piece] = []
    spans: list[list[_Span]] = []
    for part in parts:
        spans.append([])
        for block in part.blocks:
            if (own := _of_type(block, name)) is not None:
                shapes[FactType(name, block.fields)] = None
                pieces.append(record_columns(own))
                spans[-1].append(_Span(own.position, own.withdrawn))

    layout = field_types(shapes) | {each: {ENVELOPE[each]} for each in _TAIL}
    table = pa.table({each: _column(pieces, each, kinds) for each, kinds in layout.items()})
    return _net(table, list(filter(None, spans))) if pieces else table


def _of_type(block: Block, name: str) -> Block | None:
    names = block.origins.type_names
    if name not in names or not len(block):
        return None
    if len(names) == 1:
        return block
    rows = np.flatnonzero(block.type_numbers() == names.index(name))
    return block if len(rows) == len(block) else block.take(rows) if len(rows) else None


def _net(table: Any, parts: list[list[_Span]]) -> Any:
    """Each part's rows are put in order by themselves, since they then fit in the cache."""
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


def _order(part: list[_Span]) -> Ints | None:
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


def _column(pieces: list[_Piece], name: str, kinds: set[Type]) -> Any:
    given = [piece.get(name) or (pa.nulls(len(piece["@id"][0])), t.ANY) for piece in pieces]
    return pa.chunked_array(shown_arrays(given, kinds))
