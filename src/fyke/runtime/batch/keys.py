"""Keys of any type and number of parts as byte strings, and a table that numbers them."""

import math
import secrets
from collections.abc import Hashable, Sequence
from decimal import Decimal
from functools import reduce
from typing import NamedTuple

import numpy as np

from fyke.columns.arrays import Ints, Mask, to_values
from fyke.model import types as t
from fyke.model.types import Type
from fyke.model.values import is_missing, value_key
from fyke.runtime.batch.column import NO_MASK, Column, both, column_from
from fyke.runtime.batch.encoding import Packed, body_of, joined, part_of
from fyke.runtime.batch.kernels import hashing
from fyke.runtime.batch.store import with_room

_SEED = secrets.randbits(63)
"""So that nobody can choose keys that collide. Codes do not depend on it."""


class Keys(NamedTuple):
    packed: Packed
    valid: Mask | None = None
    """The keys that can equal another; None if all can."""


def holds_any(kind: Type) -> bool:
    if isinstance(kind, t.Record):
        return any(holds_any(each.type) for each in kind.fields)
    return holds_any(kind.item) if isinstance(kind, t.ListOf) else kind is t.ANY


def keys_of(parts: Sequence[tuple[Column, Type]], nulls_equal: bool = False) -> Keys:
    """Equal exactly where `value_key` makes all parts equal."""
    parts = [_by_value(*each, nulls_equal) if holds_any(each[1]) else each for each in parts]
    column, kind = parts[0]
    if len(parts) == 1 and isinstance(kind, t.Scalar) and not nulls_equal:
        return Keys(body_of(column, kind), column.present())
    packed = joined([part_of(*each) for each in parts], len(column))
    return Keys(packed, None if nulls_equal else reduce(both, (c.present() for c, _ in parts)))


def _by_value(column: Column, kind: Type, nulls_equal: bool) -> tuple[Column, Type]:
    """Row by row: values that keep their own types can be equal though their bytes differ."""
    spelled = [
        None if is_missing(value) and not nulls_equal else repr(_exact(value_key(value)))
        for value in to_values(column.values, kind)
    ]
    return column_from(spelled, t.STRING), t.STRING


def _exact(key: Hashable) -> object:
    if isinstance(key, tuple):
        return list(map(_exact, key))
    if isinstance(key, int | float | Decimal) and math.isfinite(key):
        return key.as_integer_ratio()
    return key


class KeyTable:
    """Gives keys the codes 0, 1, 2, ... in the order in which they are first added."""

    def __init__(self) -> None:
        self.count = 0
        self._slots = np.zeros((16, 2), np.int64)
        self._starts = np.zeros(9, np.int64)
        self._heap = np.zeros(0, np.uint8)

    def codes(self, keys: Keys, add: bool = False) -> Ints:
        """-1 for a key that is not valid, or not in the table."""
        (offsets, data), valid = keys.packed, NO_MASK if keys.valid is None else keys.valid
        codes = np.empty(len(offsets) - 1, np.int64)
        if add:
            self._heap = with_room(self._heap, self._starts[self.count] + offsets[-1] - offsets[0])
        row = 0
        while True:
            table = (self._slots, self._heap, self._starts, self.count, _SEED)
            row, self.count = hashing.find_codes(*table, offsets, data, valid, add, codes, row)
            if row == len(codes):
                return codes
            slots = np.zeros((4 * len(self._slots), 2), np.int64)
            hashing.rehash(self._slots, slots, _SEED)
            self._slots, self._starts = slots, with_room(self._starts, len(slots) // 2 + 1)
