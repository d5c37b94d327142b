"""Finds stored rows by key. The rows of a key are ascending, so time bounds select a range."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.model.values import MIN_INT
from fyke.runtime.batch.column import NO_INTS
from fyke.runtime.batch.kernels import slabs
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.keys import Keys
from fyke.runtime.batch.moments import Border, Moments
from fyke.runtime.batch.store import extended, with_room

CHUNK = 1 << 18
"""How many pairs of a token and a fact are made at a time, so a hot key cannot exhaust memory."""


class Ranges(NamedTuple):
    """For each token, the rows `pool[first:stop]`; with no pool, those from `first` to `stop`."""

    pool: Ints | None
    firsts: Ints
    stops: Ints

    def sizes(self) -> Ints:
        return self.stops - self.firsts

    def take(self, tokens: Ints) -> "Ranges":
        return Ranges(self.pool, self.firsts[tokens], self.stops[tokens])

    def only(self, tokens: Mask) -> "Ranges":
        return Ranges(self.pool, self.firsts, np.where(tokens, self.stops, self.firsts))

    def newest(self, count: int) -> "Ranges":
        return Ranges(self.pool, np.maximum(self.firsts, self.stops - count), self.stops)

    def rows(self, positions: Ints) -> Ints:
        return positions if self.pool is None else self.pool[positions]

    def covered(self) -> tuple[Ints, Ints]:
        """The firsts and the stops of ranges that have the same positions, each once, in order."""
        order = np.argsort(self.firsts, kind="stable")
        reach = np.maximum.accumulate(self.stops[order])
        return np.maximum(self.firsts[order], np.append(0, reach[:-1])), reach

    def pairs(self) -> Iterator[tuple[slice, Ints, Ints]]:
        """For some tokens at a time, all their pairs in order: the tokens, then the rows."""
        if len(sizes := self.sizes()) and sizes.sum() <= CHUNK:
            owners, positions = slabs.expand(self.firsts, self.stops)
            yield slice(0, len(sizes)), owners, self.rows(positions)
            return
        ends, first, done = sizes.cumsum(), 0, 0
        while first < len(ends):
            stop = max(first + 1, int(ends.searchsorted(done + CHUNK, "right")))
            owners, positions = slabs.expand(self.firsts[first:stop], self.stops[first:stop])
            yield slice(first, stop), owners + first if first else owners, self.rows(positions)
            first, done = stop, ends[stop - 1]

    def in_rounds(self, done: Mask, width: int, newest_first: bool) -> Iterator["Ranges"]:
        """Ever wider parts, for the tokens that the caller has not yet marked as `done`."""
        firsts, stops = self.firsts, self.stops
        while (sizes := np.minimum(stops - firsts, width) * ~done).any():
            if newest_first:
                yield Ranges(self.pool, stops - sizes, stops)
                stops = stops - sizes
            else:
                yield Ranges(self.pool, firsts, firsts + sizes)
                firsts = firsts + sizes
            width *= 4


class Index:
    def __init__(self, table: KeyTable | None = None) -> None:
        self.size = 0
        """How many rows have been added."""
        self.table = table or KeyTable()
        self.unknown: Ints = NO_INTS
        """The rows whose key raised."""
        self._slabs = np.zeros((0, 2), np.int64)
        self._pool: Ints = np.zeros(0, np.int64)
        self._used = self._filed = 0
        """How much of the pool is taken, and by how many rows. The others wait to be asked for."""
        self._codes = np.zeros(0, np.int64)
        self.is_unique = not self.table.count
        """Whether each row has had a key of its own, so that its code is its number."""

    @property
    def codes(self) -> Ints:
        """Of each row."""
        return self._codes[: self.size]

    def add(self, keys: Keys, raised: Mask | None = None) -> Ints:
        """Gives their codes."""
        codes = self.table.codes(keys, add=True)
        if raised is not None:
            self.unknown = np.concatenate([self.unknown, np.flatnonzero(raised) + self.size])
        self._add(codes)
        self.is_unique &= self.table.count == self.size
        return codes

    def _add(self, codes: Ints) -> None:
        first, size = self.size, self.size + len(codes)
        if size > len(self._codes):
            self._codes = extended(self.codes, max(size, 2 * first))
        self._codes[first:size], self.size = codes, size

    def _file(self) -> None:
        if not self._filed:
            self._slabs, self._pool, self._used = slabs.first_rows(self.table.count, self.codes)
            self._filed = self.size
        self._slabs = with_room(self._slabs, self.table.count)
        if self._filed < self.size:
            news = self.codes[self._filed :], self._filed
            self._pool, self._used = slabs.add_rows(self._slabs, self._pool, self._used, *news)
            self._filed = self.size

    def only(self, rows: Ints) -> "Index":
        """An index of these ascending rows, numbered anew. It may have yet to catch up.

        Where keys recur, their table is handed on, and no row need be hashed again.
        """
        if self.table.count >= self.size or len(self.unknown):
            return Index(KeyTable(min(self.table.count, self.size)))
        index = Index(self.table)
        index.is_unique = False
        index._add(self.codes[rows[: np.searchsorted(rows, self.size)]])
        return index

    @property
    def is_wasteful(self) -> bool:
        """A slab that is cut and grows again leaves its old room behind."""
        return self._used > 8 * self.size

    def cut(self, size: int) -> None:
        """Takes out the rows from `size` on."""
        codes, self._filed = self.codes[size : self._filed], min(size, self._filed)
        np.subtract.at(self._slabs[:, 1], codes[codes >= 0], 1)
        self.unknown, self.size = self.unknown[self.unknown < size], size
        self.is_unique = False

    def ranges(self, codes: Ints, lows: Ints | int = 0, highs: Ints | int | None = None) -> Ranges:
        """The rows of each code, from `lows` to just before `highs`."""
        highs = self.size if highs is None else highs
        lows = np.full(len(codes), lows) if isinstance(lows, int) else lows
        highs = np.full(len(codes), highs) if isinstance(highs, int) else highs
        self._file()
        return Ranges(self._pool, *slabs.find_ranges(self._slabs, self._pool, codes, lows, highs))

    def sole(
        self, codes: Ints, rows: Moments, lows: Sequence[Border], highs: Sequence[Border]
    ) -> Ranges:
        """If it `is_unique`: each code's row, where that lies between the borders."""

        def passed(border: Border) -> Ints:
            time, offset, tie, included = border
            return slabs.pass_sole(rows.time, rows.tie, codes, time, offset, tie, included)

        first = reduce(np.maximum, map(passed, lows)) if lows else np.maximum(codes, 0)
        return Ranges(None, first, np.maximum(first, reduce(np.minimum, map(passed, highs))))

    def swept(
        self, codes: Ints, rows: Moments, lows: Sequence[Border], highs: Sequence[Border]
    ) -> Ranges | None:
        """`ranges` between borders, by passes over all `rows`. None unless each is in order."""
        self._file()
        held, sides = (self._slabs[: self.table.count], self.codes, *rows, codes), []
        lows = lows or [Border(np.full(len(codes), MIN_INT))]
        for borders, nearest in ((lows, np.maximum), (highs, np.minimum)):
            found = [slabs.sweep(*held, *each) for each in borders]
            if any(len(each) < len(codes) for each in found):
                return None
            sides.append(reduce(nearest, found))
        firsts, stops = sides
        return Ranges(self._pool, firsts, np.maximum(firsts, stops, out=stops))
