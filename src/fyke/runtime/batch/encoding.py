"""`fyke.model.ids.encode` on columns: the bytes that ids are hashed from and keys compare by."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fyke.columns.arrays import Array, Ints, Mask, to_values
from fyke.columns.boxing import TAGS, tags_of, word_type
from fyke.columns.buffers import address_of, even_offsets
from fyke.columns.buffers import offsets_of as offsets_of
from fyke.model import types as t
from fyke.model.ids import encode
from fyke.model.types import Type
from fyke.runtime.batch.column import (
    FLAT,
    Column,
    column_from,
    column_of,
    repeated,
    replaced,
)
from fyke.runtime.batch.kernels import strings
from fyke.runtime.batch.kernels.encoding import SIZES, STRIDE, join_parts
from fyke.runtime.batch.kernels.jit import Bytes, Grid

CELLS = STRIDE + 1
"""In a row of the grid of parts."""


class Packed(NamedTuple):
    """Byte strings side by side, the nth from `offsets[n]` to `offsets[n + 1]`."""

    offsets: Ints
    data: Bytes

    def sizes(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    def to_arrow(self, kind: Any) -> Array:
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(kind, len(self.offsets) - 1, buffers)


class Part(NamedTuple):
    """One stretch of each row's bytes; see `kernels.encoding`."""

    body: Packed | NDArray[Any] | bytes
    """An array has an item for each row, or a row of items. Bytes are the same for all rows."""
    tag: int = 0
    valid: Mask | None = None
    counts: Ints | None = None
    sized: bool = False
    """Whether the count is the size of the body."""


def fixed_width(values: NDArray[Any]) -> Packed:
    """The bytes of each item, or of each row of a grid."""
    width = values.itemsize * (values.shape[1] if values.ndim > 1 else 1)
    data = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
    return Packed(even_offsets(len(values), width), data)


def decimal_words(array: Array) -> Ints:
    """For each decimal, the low and the high word of its value times 10**18."""
    words = np.frombuffer(array.buffers()[1] or b"", np.int64, 2 * len(array), 16 * array.offset)
    return words.reshape(-1, 2)


def body_of(column: Column, kind: Type) -> Packed:
    """The bytes of scalars, equal where the values are."""
    body = _body(column, kind)
    return body if isinstance(body, Packed) else fixed_width(body)


def _body(column: Column, kind: Type) -> Packed | NDArray[Any]:
    values = column.values
    if kind is t.FLOAT:
        return strings.plain_floats(np.ascontiguousarray(values, np.float64))
    if kind is t.BOOL:
        return np.asarray(values, np.uint8)
    if isinstance(values, np.ndarray):
        return values
    if kind is t.DECIMAL:
        return decimal_words(values)
    return Packed(*column.strings())


def part_of(column: Column, kind: Type) -> Part:
    valid = column.not_null()
    if isinstance(kind, t.ListOf):
        offsets = offsets_of(column.values)
        items = column.values.values.slice(offsets[0], offsets[-1] - offsets[0])
        inner = joined([part_of(column_of(items, kind.item), kind.item)], len(items))
        body = Packed(inner.offsets[offsets - offsets[0]], inner.data)
        return Part(body, ord("l"), valid, np.diff(offsets))
    if isinstance(kind, t.Record):
        body = joined(list(_members(column.values, kind)), len(column))
        return Part(body, ord("r"), valid, np.full(len(column), len(kind.fields)))
    if kind is t.ANY:
        return part_of_boxed(_encoded(column.values))
    return Part(_body(column, kind), TAGS[kind], valid, sized=kind in (t.STRING, t.BYTES))


def part_of_boxed(values: Array) -> Part:
    """Of `any` values whose bytes are as they should be, but for nulls."""
    if values.null_count:
        values = values.fill_null(pa.scalar(encode(None), values.type))
    return Part(body_of(Column(values), t.BYTES))


def _encoded(values: Array) -> Array:
    """Packed values are encoded ones, except for -0.0 and the order of a record's members."""
    if word_type(values) not in (None, t.FLOAT):
        return values
    tags, column = tags_of(values), Column(values)
    if len(rows := np.flatnonzero(tags == TAGS[t.FLOAT])):
        floats = numbers_at(values, rows, t.FLOAT)
        if len(rows := rows[(floats == 0) & np.signbit(floats)]):
            column = replaced(column, rows, repeated(0.0, t.ANY, len(rows)))
    if len(rows := np.flatnonzero((tags == ord("l")) | (tags == ord("r")))):
        nested = map(encode, to_values(column.take(rows).values, t.ANY))
        column = replaced(column, rows, column_from(list(nested), t.BYTES))
    return column.values


def numbers_at(values: Array, rows: Ints, kind: t.Scalar) -> NDArray[Any]:
    """From those rows of an `any` array, which all hold that kind of number."""
    offsets, data = body_of(Column(values), t.BYTES)
    return strings.words_at(offsets, data, rows).view(FLAT[kind])


def _members(records: Array, kind: t.Record) -> Iterator[Part]:
    members = zip(kind.fields, records.flatten(), strict=True)
    for each, values in sorted(members, key=lambda member: member[0].name):
        yield Part(encode(each.name))
        yield part_of(column_of(values, each.type), each.type)


def joined(parts: Sequence[Part], size: int) -> Packed:
    """For each row, its stretch of each part, one after the other."""
    return Packed(*join_parts(grid_of(parts, size), size))


def grid_of(parts: Sequence[Part], size: int) -> Grid:
    """The parts as kernels take them. It is good only while they are held."""
    return np.array(cells_of(parts, size), np.int64).reshape(-1, CELLS)


def cells_of(parts: Sequence[Part], size: int) -> list[int]:
    """Those of `grid_of`, row after row."""
    cells: list[int] = []
    for body, tag, valid, counts, sized in parts:
        counted = SIZES if sized else 0 if counts is None else address_of(counts, np.int64, size)
        if isinstance(body, Packed):
            offsets = address_of(body.offsets, np.int64, size + 1)
            place = offsets, address_of(body.data, np.uint8), 0, 0
        elif isinstance(body, bytes):
            place = 0, pa.py_buffer(body).address, len(body), 0
        else:
            assert len(body) == size
            first = pa.py_buffer(body[:1])
            place = 0, first.address, first.size, body.strides[0]
        cells += tag, 0 if valid is None else address_of(valid, np.bool_, size), counted, *place
    return cells
