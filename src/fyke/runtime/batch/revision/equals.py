"""Finds the equal ones among stored records.

Equal records have one interval, and most intervals have only one record, which is then *lone*. So
a record's values are hashed, or *filed*, only once its interval has a second.
"""

from collections.abc import Callable, Iterator

import numpy as np

from fyke.columns.arrays import Ints
from fyke.model.types import INT
from fyke.runtime.batch.column import Column
from fyke.runtime.batch.index import Index
from fyke.runtime.batch.key_table import KeyTable, first_of_each
from fyke.runtime.batch.keys import Keys, keys_of
from fyke.runtime.batch.store import Store, with_room

_ROW = "@row"
_ODD = 0x1E3779B97F4A7C15
"""Mixes an end with a start. A collision only has two more records filed."""


class Equals:
    def __init__(self, keys: Callable[[Ints], Keys], room: int = 0) -> None:
        """`keys` gives those of some rows."""
        self._keys, self._index, self._intervals = keys, Index(), KeyTable(room)
        self._filed = Store()
        """The row of each entry in the index."""
        self._firsts: Ints = np.zeros(room, np.int64)
        """By an interval's code: its first row."""
        self._codes: Ints = np.zeros(room, np.int64)
        """By row: its value's code plus 1, once it is filed."""

    def add(self, first: int, starts: Ints, ends: Ints) -> None:
        """Takes the rows from `first` on."""
        self._codes, known = with_room(self._codes, first + len(ends)), self._intervals.count
        codes = self._intervals.codes(_mixed(starts, ends), add=True)
        new, count = first_of_each(codes, known), self._intervals.count
        self._firsts = with_room(self._firsts, count)
        self._firsts[known:count] = first + new
        if len(others := np.delete(np.arange(len(codes)), new)):
            rows = np.union1d(self._firsts[codes[others]], first + others)
            rows = rows[self._codes[rows] == 0]
            self._codes[rows] = self._index.add(self._keys(rows)) + 1
            self._filed.append(len(rows), {_ROW: Column(rows)})

    def lone(self, starts: Ints, ends: Ints) -> Ints:
        """The row of each interval's record, if it is lone; else -1."""
        rows = self._intervals.codes(_mixed(starts, ends))
        known = np.flatnonzero(rows >= 0)
        firsts = self._firsts[rows[known]]
        rows[known] = np.where(self._codes[firsts], -1, firsts)
        return rows

    def codes(self, rows: Ints) -> Ints:
        """-1 for a row that is not filed."""
        return self._codes[rows] - 1

    def find(self, keys: Keys) -> Ints:
        """The codes of these values; -1 for one that is not filed."""
        return self._index.table.codes(keys)

    def counts(self, codes: Ints) -> Ints:
        return self._index.ranges(codes).sizes()

    def pairs(self, codes: Ints) -> Iterator[tuple[Ints, Ints]]:
        """For some codes at a time: their positions, each with each row that has its value."""
        for _, owners, entries in self._index.ranges(codes).pairs():
            yield owners, self._filed.flat(_ROW)[entries]


def _mixed(starts: Ints, ends: Ints) -> Keys:
    return keys_of([(Column(ends * _ODD + starts), INT)])
