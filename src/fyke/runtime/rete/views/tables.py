"""The rows of views. A table knows nothing of its readers, so it can outlast a change of rules."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable
from operator import itemgetter
from random import Random
from typing import Any, TypeAlias

from fyke.model.views import Cell, Row

Constants: TypeAlias = tuple[tuple[int, Cell], ...]
Columns: TypeAlias = tuple[int, ...]

_SAMPLE, _COUNTED = 500, 5_000


def key_of(columns: Columns) -> Callable[[Row], Hashable]:
    """The key of one column is its cell; any other is a tuple."""
    return itemgetter(*columns) if columns else _no_key


def _no_key(row: Row) -> Hashable:
    return ()


def pairs_in(rows: Collection[Row], columns: Columns) -> int:
    """How many ordered pairs of the rows agree in these columns; of many rows, about how many."""
    size = len(rows)
    if not columns or size < 2:
        return size**2
    sample = Random(0).sample(list(rows), _COUNTED) if size > 4 * _COUNTED else rows
    others = sum(count * (count - 1) for count in Counter(map(key_of(columns), sample)).values())
    return size + others * size**2 // len(sample) ** 2


class Fixed:
    """Rows that never change, so that all tables which have them share them and their indexes."""

    def __init__(self, rows: dict[Row, int]) -> None:
        self.rows = rows
        """Each with how many copies there are."""
        self._indexes: dict[tuple[Constants, Columns], dict[Hashable, list[Row]]] = {}
        self._selections: dict[Constants, Collection[Row]] = {(): rows}
        self._pairs: dict[tuple[Constants, Columns], int] = {}

    def having(self, constants: Constants) -> Collection[Row]:
        if constants not in self._selections:
            # Each split serves all later selections, and the first is cheapest with few values.
            sample = [row for row, _ in zip(self.rows, range(_SAMPLE), strict=False)]
            column, cell = max(constants, key=lambda c: len({row[c[0]] for row in sample}))
            rest = tuple(each for each in constants if each[0] != column)
            self._selections[constants] = self.index(rest, (column,)).get(cell, ())
        return self._selections[constants]

    def index(self, constants: Constants, columns: Columns) -> dict[Hashable, list[Row]]:
        if not (buckets := self.reserved(constants, columns)):
            key = key_of(columns)
            for row in self.having(constants):
                buckets[key(row)].append(row)
        return buckets

    def reserved(self, constants: Constants, columns: Columns) -> dict[Hashable, list[Row]]:
        """What `index` gives, which is empty until that is first called."""
        return self._indexes.setdefault((constants, columns), defaultdict(list))

    def pairs(self, constants: Constants, columns: Columns) -> int:
        if (constants, columns) not in self._pairs:
            self._pairs[constants, columns] = pairs_in(self.having(constants), columns)
        return self._pairs[constants, columns]


class Table:
    """A view's rows are those of its `base`, which never change, and its own."""

    def __init__(self, is_set: bool, base: Fixed | None = None) -> None:
        self.is_set = is_set
        self.base = base if base and base.rows else None
        self.rows: dict[Row, int] = {}
        """Those that are not in the base: each with its copies, its support or its rank."""
        self.state: dict[Any, Any] = {}
        """Whatever else the view needs to keep them up to date."""
        self.is_fixed = False

    def copies(self) -> dict[Row, int]:
        """All the rows, in a dict that the caller may change."""
        own = dict.fromkeys(self.rows, 1) if self.is_set else dict(self.rows)
        return self.base.rows | own if self.base else own

    def fix(self) -> None:
        """For when no row can come or go any more."""
        if self.rows:
            self.base = Fixed(self.copies())
        self.rows, self.state, self.is_fixed = {}, {}, True
