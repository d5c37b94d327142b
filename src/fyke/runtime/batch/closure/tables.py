"""Sets of rows that only grow, as columns of codes, and the selections that atoms make of them."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import chain, count
from typing import Any

import numpy as np

from fyke.columns.arrays import Ints
from fyke.model.views import Row
from fyke.runtime.batch.encoding import fixed_width
from fyke.runtime.batch.key_table import KeyTable, first_of_each
from fyke.runtime.batch.keys import Keys
from fyke.runtime.batch.store import with_room


class Dictionary:
    """Numbers cells. The rows that come back share their strings with those that were given."""

    def __init__(self) -> None:
        self.codes: dict[Hashable, int] = defaultdict(count().__next__)
        self._cells = np.empty(0, object)

    def encode(self, cells: Iterable[Hashable]) -> Ints:
        return np.fromiter(map(self.codes.__getitem__, cells), np.int64)

    def decode(self, codes: Ints) -> list[Any]:
        if len(self._cells) < len(self.codes):
            self._cells = np.fromiter(self.codes, object, len(self.codes))
        return list(self._cells[codes].tolist())


def keys_in(columns: Sequence[Ints], size: int) -> Keys:
    grid = np.zeros((size, max(1, len(columns))), np.int32)
    for at, column in enumerate(columns):
        grid[:, at] = column
    return Keys(fixed_width(grid))


class Table:
    """A set of rows, each of which keeps the number that it got when it was added."""

    def __init__(self, width: int, dictionary: Dictionary) -> None:
        self.size, self.dictionary = 0, dictionary
        self.columns = [np.zeros(0, np.int64) for _ in range(width)]
        self.makers = np.zeros(0, np.int64)
        """For each row, a number for what first gave it."""
        self.selections: dict[Hashable, Any] = {}
        self._seen = KeyTable()
        self._ends = [np.zeros(0, np.int64) for _ in range(width)]

    def load(self, rows: Collection[Row]) -> None:
        grid = self.dictionary.encode(chain.from_iterable(rows))
        self.add(list(grid.reshape(len(rows), len(self.columns)).T), len(rows), 0)

    def add(self, columns: Sequence[Ints], size: int, maker: int) -> None:
        if not size:
            return
        new = first_of_each(self._seen.codes(keys_in(columns, size), add=True), self.size)
        first, self.size = self.size, self.size + len(new)
        self.makers = with_room(self.makers, self.size)
        self.makers[first : self.size] = maker
        for at, column in enumerate(columns):
            self.columns[at] = with_room(self.columns[at], self.size)
            self.columns[at][first : self.size] = codes = column[new]
            self._ends[at] = with_room(self._ends[at], len(self.dictionary.codes))
            self._ends[at][codes] = self.size

    def has_from(self, row: int, column: int, code: int) -> bool:
        """False only if no row from this one on has the code in that column."""
        return code < len(self._ends[column]) and bool(self._ends[column][code] > row)

    def rows_from(self, first: int) -> Iterator[Row]:
        cells = [self.dictionary.decode(each[first : self.size]) for each in self.columns]
        return zip(*cells, strict=True) if cells else iter([()] * (self.size - first))
