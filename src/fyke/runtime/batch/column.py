"""The values of one expression over many rows, with their nulls and their errors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, overload

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fyke.columns.arrays import Array, Ints, Mask, arrow_type, to_array
from fyke.columns.buffers import arrow_of as arrow_of
from fyke.columns.buffers import mask_of as mask_of
from fyke.columns.buffers import offsets_of
from fyke.model import types as t
from fyke.model.times import MICROSECOND, to_micros
from fyke.model.types import Type, Value
from fyke.runtime.batch.kernels.jit import Bytes
from fyke.runtime.batch.kernels.masks import true_rows
from fyke.runtime.batch.kernels.strings import pick

Messages: TypeAlias = NDArray[np.object_]
"""For each row, the message of its error, or None."""

FLAT: dict[Type, type[np.generic]] = {
    t.BOOL: np.bool_,
    t.INT: np.int64,
    t.FLOAT: np.float64,
    t.TIMESTAMP: np.int64,
    t.DURATION: np.int64,
}
"""The types whose values are held in NumPy arrays. All others are in Arrow arrays."""

STRINGS = (pa.large_string(), pa.large_binary())

NO_INTS: Ints = np.empty(0, np.int64)
NO_MASK: Mask = np.empty(0, np.bool_)
"""What a kernel is given for an optional array."""
_SHORT = 2048


@dataclass(slots=True)
class Column:
    """Never changed once made. A row that is null or failed may hold any value."""

    values: Any
    valid: Mask | None = None
    """Of a NumPy column, the rows that are not null; None if none is."""
    failed: Messages | None = None
    _strings: tuple[Ints, Bytes] | None = field(default=None, init=False, compare=False, repr=False)
    spelled: "tuple[Column, Mask | None] | None" = field(
        default=None, init=False, compare=False, repr=False
    )
    """Of `any` values, as keys have them. A fact's key is mostly both stored and looked up."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_flat(self) -> bool:
        return isinstance(self.values, np.ndarray)

    def take(self, rows: Ints) -> "Column":
        """Arrow's own `take` is several times slower for short strings."""
        values, failed = self.values, None if self.failed is None else self.failed[rows]
        valid = None if self.valid is None else self.valid[rows]
        if isinstance(values, np.ndarray):
            return Column(values.take(rows), valid, failed)
        if values.null_count or not (self._strings or values.type in STRINGS):
            return Column(values.take(arrow_of(rows)), valid, failed)
        strings = pick(*self.strings(), np.ascontiguousarray(rows, np.int64))
        buffers = [None, pa.py_buffer(strings[0]), pa.py_buffer(strings[1])]
        taken = Column(pa.Array.from_buffers(values.type, len(rows), buffers), valid, failed)
        taken._strings = strings
        return taken

    def strings(self) -> tuple[Ints, Bytes]:
        """The offsets and the bytes, of one of the `STRINGS`."""
        if self._strings is None:
            data = np.frombuffer(self.values.buffers()[2] or b"", np.uint8)
            self._strings = offsets_of(self.values), data
        return self._strings

    def not_null(self) -> Mask | None:
        """None if no row is null."""
        if isinstance(self.values, np.ndarray) or not self.values.null_count:
            return self.valid
        return mask_of(self.values.is_valid())

    def present(self) -> Mask | None:
        """The rows that are neither null nor NaN; None if that is all."""
        if self.is_flat and self.values.dtype == np.float64:
            numbers = self.values == self.values
            return self.valid if numbers.all() else both(self.valid, numbers)
        return self.not_null()

    def is_true(self) -> Mask:
        true: Mask = self.values if self.valid is None else self.values & self.valid
        return true if self.failed is None else true & ~raised(self.failed)

    def to_arrow(self, kind: Type) -> Array:
        return arrow_of(self.values, self.valid, arrow_type(kind)) if self.is_flat else self.values


@overload
def both(first: Mask, second: Mask | None) -> Mask: ...
@overload
def both(first: Mask | None, second: Mask | None) -> Mask | None: ...
def both(first: Mask | None, second: Mask | None) -> Mask | None:
    """The rows in both, where None stands for all."""
    return first if second is None else second if first is None else first & second


def rows_where(mask: Mask) -> Ints:
    """`np.flatnonzero`, which is up to ten times slower, but starts sooner."""
    if len(mask) < _SHORT:
        return mask.nonzero()[0]
    return true_rows(np.ascontiguousarray(mask), int(np.count_nonzero(mask)))


def raised(failed: Messages) -> Mask:
    return failed.astype(np.bool_)


def failing(rows: Mask, message: str | Messages) -> Messages | None:
    return np.where(rows, np.asarray(message, object), np.asarray(None)) if rows.any() else None


def first_errors(*each: Messages | None) -> Messages | None:
    found = None
    for failed in each:
        if failed is not None:
            found = failed if found is None else np.where(raised(found), found, failed)
    return found


def picked(array: Array, rows: Ints) -> Array:
    return Column(array).take(rows).values


def float_ranks(floats: NDArray[np.float64]) -> Ints:
    """Integers in the same order, NaN apart."""
    bits: Ints = (floats + 0.0).view(np.int64)
    return bits ^ (bits >> 63 & np.iinfo(np.int64).max)


def column_of(array: Array, kind: Type) -> Column:
    if kind not in FLAT:
        return Column(array)
    valid = mask_of(array.is_valid()) if array.null_count else None
    if kind is t.BOOL:
        return Column(mask_of(array), valid)
    if not len(array):
        return Column(np.empty(0, FLAT[kind]))
    values = np.frombuffer(array.buffers()[1], FLAT[kind], len(array), 8 * array.offset)
    return Column(values, valid)


def column_from(values: Sequence[Value], kind: Type) -> Column:
    return column_of(to_array(values, kind), kind)


def flat_value(value: Value, kind: Type) -> Value:
    """A value that is not null, as a NumPy column holds it."""
    if kind is t.TIMESTAMP:
        return to_micros(value)
    return value // MICROSECOND if kind is t.DURATION else value


def repeated(value: Value, kind: Type, size: int) -> Column:
    if kind not in FLAT:
        return Column(pa.repeat(to_array([value], kind)[0], size))
    if value is None:
        return Column(np.zeros(size, FLAT[kind]), np.zeros(size, np.bool_))
    return Column(np.full(size, flat_value(value, kind), FLAT[kind]))


def concatenated(columns: Sequence[Column]) -> Column:
    if len(columns) == 1:
        return columns[0]
    join = np.concatenate if columns[0].is_flat else pa.concat_arrays
    return Column(
        join([each.values for each in columns]),
        padded([(each.valid, len(each)) for each in columns], True),
        padded([(each.failed, len(each)) for each in columns], None),
    )


def padded(parts: Sequence[tuple[NDArray[Any] | None, int]], filler: object) -> Any:
    """Optional arrays of known sizes, end to end; None if there is none."""
    if all(part is None for part, _ in parts):
        return None
    return np.concatenate([np.full(size, filler) if part is None else part for part, size in parts])


def chosen(first: Mask, a: Column, b: Column) -> Column:
    """Row by row, `a` where `first` is true and else `b`."""
    rows = np.arange(len(first))
    return concatenated([a, b]).take(np.where(first, rows, rows + len(first)))


def replaced(column: Column, rows: Ints, others: Column) -> Column:
    """`rows` are ascending."""
    if len(rows) == len(column):
        return others
    order = np.arange(len(column))
    order[rows] = np.arange(len(column), len(column) + len(rows))
    return concatenated([column, others]).take(order)


def taken_or_null(column: Column, rows: Ints, valid: Mask) -> Column:
    """The values at `rows`, which need not exist where `valid` is false."""
    if not column.is_flat:
        return Column(column.values.take(arrow_of(np.where(valid, rows, 0), valid)))
    if not len(column):
        return Column(np.zeros(len(rows), column.values.dtype), valid)
    found = column.take(np.where(valid, rows, 0))
    return Column(found.values, both(found.valid, valid))
