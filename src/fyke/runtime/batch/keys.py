"""Keys of any type and number of parts as byte strings, which are equal where the keys are."""

from collections.abc import Sequence
from decimal import Decimal
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Ints, Mask, to_values
from fyke.columns.boxing import TAGS, boxed, tags_of
from fyke.model import types as t
from fyke.model.types import Type, Value, holds_any
from fyke.model.values import MAX_INT, MIN_INT, value_key
from fyke.runtime.batch.column import Column, arrow_of, both, column_from, replaced
from fyke.runtime.batch.encoding import (
    Packed,
    body_of,
    fixed_width,
    joined,
    numbers_at,
    part_of,
    part_of_boxed,
)
from fyke.runtime.batch.kernels import strings
from fyke.runtime.batch.kernels.jit import Bytes, Floats

_LIST, _RECORD, _SMALL_INT = b"lrj"


class Keys(NamedTuple):
    packed: Packed
    valid: Mask | None = None
    """The keys that can equal another; None if all can."""


def keys_of(parts: Sequence[tuple[Column, Type]], nulls_equal: bool = False) -> Keys:
    """Equal exactly where `value_key` makes all parts equal."""
    column, kind = parts[0]
    if len(parts) == 1 and isinstance(kind, t.Scalar) and not nulls_equal:
        if kind is not t.ANY:
            return Keys(body_of(column, kind), column.present())
        column.spelled = column.spelled or _by_value(column, kind)
        column, valid = column.spelled
        return Keys(body_of(column, kind), valid)
    spelled = [_by_value(c, kind) if holds_any(kind) else (c, c.present()) for c, kind in parts]
    columns, kinds = [column for column, _ in spelled], [kind for _, kind in parts]
    valid = None if nulls_equal else reduce(both, (each for _, each in spelled))
    typed = zip(columns, kinds, strict=True)
    each = [part_of_boxed(c.values) if holds_any(k) else part_of(c, k) for c, k in typed]
    return Keys(joined(each, len(columns[0])), valid)


def present(column: Column, kind: Type) -> Mask | None:
    """The rows that are neither null nor NaN; None if that is all."""
    return _present(column, tags_of(column.values)) if kind is t.ANY else column.present()


def _present(column: Column, tags: Bytes) -> Mask | None:
    if not len(rows := np.flatnonzero(tags == TAGS[t.FLOAT])):
        return column.not_null()
    numbers = np.ones(len(column), np.bool_)
    numbers[rows] = ~np.isnan(numbers_at(column.values, rows, t.FLOAT))
    return both(numbers, column.not_null())


def _by_value(column: Column, kind: Type) -> tuple[Column, Mask | None]:
    """One spelling for all equal values, and which are present. A number is an int if it can be."""
    column = Column(column.values)
    if kind is not t.ANY:
        return _by_row(column, kind), column.not_null()
    words = strings.shortened(*body_of(column, t.BYTES), TAGS[t.INT], _SMALL_INT)
    if len(words) and not column.values.null_count:
        return Column(fixed_width(words).to_arrow(pa.large_binary())), None
    tags = tags_of(column.values)
    if (tags == TAGS[t.STRING]).all():
        return column, None
    valid = _present(column, tags)
    if len(rows := np.flatnonzero((tags == TAGS[t.DECIMAL]) | (tags == _LIST) | (tags == _RECORD))):
        column = replaced(column, rows, _by_row(column.take(rows), kind))
        tags = tags_of(column.values)
    for number in (t.INT, t.FLOAT):
        if len(rows := np.flatnonzero(tags == TAGS[number])):
            values = numbers_at(column.values, rows, number)
            if number is t.FLOAT:
                whole = (values == np.floor(values)) & fits_int(values)
                rows, values = rows[whole], values[whole].astype(np.int64)
            column = replaced(column, rows, _spelled(values)) if len(rows) else column
    return column, valid


def _spelled(ints: Ints) -> Column:
    """Most fit in one word with a tag of their own, and such a key needs no room in a heap."""
    words = ints << 8 | _SMALL_INT
    column = Column(fixed_width(words).to_arrow(pa.large_binary()))
    if len(rows := np.flatnonzero(words >> 8 != ints)):
        return replaced(column, rows, Column(boxed(arrow_of(ints[rows]), t.INT)))
    return column


def fits_int(floats: Floats) -> Mask:
    return (floats >= -(2.0**63)) & (floats < 2.0**63)


def _by_row(column: Column, kind: Type) -> Column:
    return column_from(list(map(_plainest, to_values(column.values, kind))), t.ANY)


def _plainest(value: Value) -> Value:
    if isinstance(value, list):
        return list(map(_plainest, value))
    if isinstance(value, dict):
        return {name: _plainest(value[name]) for name in sorted(value)}
    if not isinstance(value, float | Decimal) or value != value:
        return value
    if MIN_INT <= value <= MAX_INT and value == int(value):
        return int(value)
    return float(value) if value_key(value) == float(value) else value
