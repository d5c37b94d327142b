"""The net output of one type as an Arrow table, sharing the blocks' columns where it can."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array, Ints, Mask, arrow_type, to_array, to_values
from fyke.columns.blocks import Block, Blocks
from fyke.columns.boxing import type_by_type, types_in
from fyke.columns.buffers import arrow_of, offsets_of
from fyke.io.writers.block_columns import record_columns
from fyke.io.writers.column_text import TEXT
from fyke.io.writers.layout import ENVELOPE, common_type, field_types
from fyke.io.writers.row_text import json_text
from fyke.model import types as t
from fyke.model.types import FactType, Type, Value
from fyke.model.values import convert, type_of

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
    return pa.chunked_array(_shown(given, kinds))


def shown_array(array: Array, kind: Type) -> Array:
    """As users see it: values of type `any` are unpacked."""
    return _shown([(array, kind)], {kind})[0]


def _shown(given: Sequence[tuple[Array, Type]], kinds: set[Type]) -> list[Array]:
    """One or more arrays of the Arrow type that suits the values. `kinds` are those foreseen."""
    if common_type(kinds) is None:
        present = (pair for pair in given if pair[0].null_count < len(pair[0]))
        kinds = {each for a, kind in present for each in (types_in(a) if kind is t.ANY else {kind})}
    if (common := common_type(kinds or {t.STRING})) is not None:
        target = arrow_type(common)
        try:
            return [recast(array, kind, target) for array, kind in given] or [pa.nulls(0, target)]
        except pa.ArrowInvalid:
            pass  # An int that no float holds; the values below keep every digit.
    return [_natural_array([value for array, kind in given for value in to_values(array, kind)])]


def recast(array: Array, kind: Type, target: Any, safe: bool = True) -> Array:
    """Unless `safe`, an int that no float holds is rounded."""
    if kind is not t.ANY and array.type == target:
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), target)
    if kind is t.ANY:
        return type_by_type(array, lambda some, _: some.cast(target, safe=safe), target)
    return array.cast(target, safe=safe)


def _natural_array(values: list[Value]) -> Array:
    if (natural := _natural_type(values)) is not None:
        return to_array([convert(value, natural) for value in values], natural)
    return pa.array([None if value is None else json_text(value) for value in values], TEXT)


def _natural_type(values: list[Value]) -> Type | None:
    """The type that holds all these values unchanged, if there is one."""
    present = [value for value in values if value is not None]
    classes = set(map(type, present))
    if not classes:
        return t.STRING
    if classes == {list}:
        item = _natural_type([each for value in present for each in value])
        return item and t.ListOf(item)
    if classes == {dict}:
        names = dict.fromkeys(name for value in present for name in value)
        members = {name: _natural_type([value.get(name) for value in present]) for name in names}
        fields = tuple(t.Field(name, kind) for name, kind in members.items() if kind)
        return t.Record(fields) if len(fields) == len(members) else None
    if classes == {int, float} and any(type(v) is int and float(v) != v for v in present):
        return None
    return common_type(set(map(type_of, present)))
