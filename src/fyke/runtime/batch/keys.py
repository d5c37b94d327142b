"""Keys of any type and number of parts as byte strings, and a table that numbers them."""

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
from fyke.runtime.batch.column import NO_MASK, Column, arrow_of, both, column_from, replaced
from fyke.runtime.batch.encoding import (
    Packed,
    body_of,
    fixed_width,
    joined,
    numbers_at,
    part_of,
    part_of_boxed,
)
from fyke.runtime.batch.kernels import direct, sifting, strings
from fyke.runtime.batch.kernels.jit import Bytes, Floats
from fyke.runtime.batch.kernels.slabs import differences
from fyke.runtime.batch.key_layouts import NO_SLOTS, Hashed, Slots

_LIST, _RECORD, _SMALL_INT = b"lrj"
_SPARSEST, _FEW_SLOTS = 16, 256
"""Integers lie close together if they span at most so many values for each, and a few more."""


class Keys(NamedTuple):
    packed: Packed
    valid: Mask | None = None
    """The keys that can equal another; None if all can."""


def keys_of(parts: Sequence[tuple[Column, Type]], nulls_equal: bool = False) -> Keys:
    """Equal exactly where `value_key` makes all parts equal."""
    spelled = [_by_value(c, kind) if holds_any(kind) else (c, c.present()) for c, kind in parts]
    columns, kinds = [column for column, _ in spelled], [kind for _, kind in parts]
    valid = None if nulls_equal else reduce(both, (each for _, each in spelled))
    if len(parts) == 1 and isinstance(kinds[0], t.Scalar) and not nulls_equal:
        return Keys(body_of(columns[0], kinds[0]), valid)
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


class KeyTable:
    """Gives keys the codes 0, 1, 2, ... in the order in which they are first added.

    Whenever it must grow it chooses anew: a slot for each possible key, if all are words that lie
    close together, and else hashing. The choice never shows in the codes.
    """

    def __init__(self, room: int = 0) -> None:
        """It is expected to grow to `room` keys."""
        self.count, self._room = 0, room
        self._layout: Slots | Hashed = NO_SLOTS

    def codes(self, keys: Keys, add: bool = False) -> Ints:
        """-1 for a key that is not valid, or not in the table."""
        (offsets, data), valid = keys.packed, NO_MASK if keys.valid is None else keys.valid
        codes, row = np.empty(len(offsets) - 1, np.int64), 0
        while True:
            rest = offsets[row:], data, valid[row:], add, codes[row:]
            done, self.count = self._layout.find(self.count, *rest)
            if (row := row + done) == len(codes):
                return codes
            self._grow(offsets[row:], data, valid[row:])

    def _grow(self, offsets: Ints, data: Bytes, valid: Mask) -> None:
        """These keys are still to be added, and the first does not fit."""
        old, count = self._layout, self.count
        if isinstance(old, Hashed) and count < len(old.entries):
            old.lengthen_heap(int(offsets[1] - offsets[0]))
            return
        words = old.words(count)
        if words is not None:
            most = _SPARSEST * (count + len(offsets)) + _FEW_SLOTS
            least, shift, size = direct.extent(words, offsets, data, valid, most)
            if size:
                self._layout = Slots.around(words, least, shift, size)
                return
        room = max(1 << max(3, self._room.bit_length()), 2 << count.bit_length())
        if not isinstance(old, Hashed):
            self._layout = old = Hashed(old.words(count))
        old.make_room(count, room)


class _Differences(KeyTable):
    """For integers that lie close together: a code is how far a key is above the least."""

    def __init__(self, least: int, count: int) -> None:
        self._least, self.count = least, count

    def codes(self, keys: Keys, add: bool = False) -> Ints:
        codes = differences(keys.packed.data.view(np.int64), self._least, self.count)
        return codes if keys.valid is None else np.where(keys.valid, codes, -1)


def table_for(keys: Keys, kinds: Sequence[Type]) -> KeyTable:
    """One to which these keys, and no others, can be added. Its codes are in no order."""
    size = len(keys.packed.offsets) - 1
    if size and list(kinds) == [t.INT]:
        values = keys.packed.data.view(np.int64)
        least, most = int(values.min()), int(values.max())
        if most - least < _SPARSEST * size:
            return _Differences(least, most - least + 1)
    return KeyTable(size)


class DenseCodes(NamedTuple):
    """The codes of some integers that lie close together, found with no hashing."""

    first: int
    by_value: Ints
    """From `first` on. Both ends are -1, and stand for all that lies beyond."""

    def found(self, column: Column) -> tuple[Ints, Ints]:
        """The rows that have a code, and their codes."""
        rows, codes = sifting.find_by_value(np.ascontiguousarray(column.values), *self)
        if column.valid is None:
            return rows, codes
        return rows[there := column.valid[rows]], codes[there]


def dense_codes(values: Ints, codes: Ints) -> DenseCodes | None:
    first, last = int(values.min()) - 1, int(values.max()) + 1
    if last - first > 1 << 16 or first < MIN_INT or last > MAX_INT:
        return None
    by_value = np.full(last - first + 1, -1)
    by_value[values - first] = codes
    return DenseCodes(first, by_value)


def first_of_each(codes: Ints, known: int) -> Ints:
    """The rows at which a `KeyTable` that had so many keys gave a new code."""
    highest = np.maximum.accumulate(np.concatenate([[known - 1], codes]))
    return np.flatnonzero(codes > highest[:-1])
