"""The two ways in which a `KeyTable` holds its keys. Each finds codes until a key does not fit."""

import secrets
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fyke.columns.arrays import Ints
from fyke.model.values import MIN_INT
from fyke.runtime.batch.column import NO_INTS
from fyke.runtime.batch.kernels import direct, hashing
from fyke.runtime.batch.store import extended

_WORD = 8 << 56
"""The second word of a hash table's entry for a key of eight bytes."""
_SEED = secrets.randbits(63)
"""So that nobody can choose keys that collide. Codes do not depend on it."""


class Slots(NamedTuple):
    """See `kernels.direct`."""

    slots: NDArray[np.uint32]
    least: int
    shift: int

    @staticmethod
    def around(words: Ints, least: int, shift: int, size: int) -> "Slots":
        """With room to spare on both sides, and more above, where keys mostly go on."""
        below = size // 4
        least = (least - (below << shift) - MIN_INT) % 2**64 + MIN_INT
        layout = Slots(np.zeros(min(below + 2 * size, 2**64 >> shift), np.uint32), least, shift)
        direct.fill(*layout, words)
        return layout

    def find(self, count: int, *keys: Any) -> tuple[int, int]:
        return direct.find_codes(*self, count, *keys)

    def words(self, count: int) -> Ints:
        return direct.words_in(*self, count) if count else NO_INTS


NO_SLOTS = Slots(np.zeros(0, np.uint32), 0, 0)


class Hashed:
    """See `kernels.hashing`."""

    def __init__(self, words: Ints) -> None:
        self.entries: Ints = np.empty((len(words), 2), np.int64)
        self.entries[:, 0], self.entries[:, 1] = words, _WORD
        self._heap, self._used = np.empty(0, np.uint8), 0

    def find(self, count: int, *keys: Any) -> tuple[int, int]:
        table = self._tags, self._held, self.entries, self._heap, count, self._used, _SEED
        done, count, self._used = hashing.find_codes(*table, *keys)
        return done, count

    def words(self, count: int) -> Ints | None:
        """The keys by code, if all are words."""
        words, sizes = self.entries[:count].T
        return words.copy() if sizes[0] == _WORD and (sizes == _WORD).all() else None

    def make_room(self, count: int, room: int) -> None:
        """With `room` keys, half of the slots are taken."""
        self.entries = extended(self.entries[:count], room)
        self._tags, self._held = np.zeros(room // 4, np.int64), np.empty(2 * room, np.uint32)
        if count:
            hashing.rehash(self._tags, self._held, self.entries[:count], _SEED)

    def lengthen_heap(self, size: int) -> None:
        """For a key of so many bytes."""
        room = max(2 * (self._used + 8 + size), 1024)
        self._heap = extended(self._heap[: self._used], room)
