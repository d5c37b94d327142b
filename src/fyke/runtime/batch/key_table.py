"""Numbers keys, so that all else can work on codes. Equal keys have equal codes, and no others."""

from typing import NamedTuple

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.model.values import MAX_INT, MIN_INT
from fyke.runtime.batch.column import NO_MASK, Column
from fyke.runtime.batch.kernels import direct, sifting
from fyke.runtime.batch.kernels.jit import Bytes
from fyke.runtime.batch.key_layouts import NO_SLOTS, Hashed, Slots
from fyke.runtime.batch.keys import Keys

_SPARSEST, _FEW_SLOTS = 16, 256
"""Integers lie close together if they span at most so many values for each, and a few more."""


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


class DenseCodes(NamedTuple):
    """Given codes for a few constants, to pick out of many rows the rare ones that have one."""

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
