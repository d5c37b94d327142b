"""A table as the network sees it: alpha nodes by their constants, with indexes and readers."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import groupby, repeat
from typing import TypeAlias

from fyke.model.views import Row
from fyke.runtime.rete.views.tables import Columns, Constants, Fixed, Table, key_of, pairs_in

Reader: TypeAlias = Callable[[Row, int], None]
"""Takes a row and how many copies of it have come, or if negative have gone."""
Buckets: TypeAlias = dict[Hashable, dict[Row, None]]

_FIRST_REVIEW, _LATER_REVIEWS = 16, 1024
"""How many rows come between two looks at the statistics, unless there are many to count."""
_DRIFT = 2
"""By what factor a statistic must have changed for joins to be ordered again."""


class Alpha:
    """The rows that have some constants."""

    __slots__ = (
        *("_base", "_constants", "_fan_outs", "_interval"),
        *("indexes", "readers", "reviews", "rows", "until_review"),
    )

    def __init__(self, constants: Constants, base: Fixed | None, rows: dict[Row, int]) -> None:
        self.rows = rows
        """Those that are not in the base."""
        self.readers: list[Reader] = []
        self.indexes: list[tuple[Callable[[Row], Hashable], Buckets, Columns]] = []
        self.reviews: list[Callable[[], None]] = []
        """Called once its statistics have changed much."""
        self.until_review = self._interval = _FIRST_REVIEW
        self._constants, self._base = constants, base
        self._fan_outs: dict[Columns, float] = {}

    def listen(self, make: Callable[[], Reader]) -> Callable[[], None]:
        """The reader is made when it is first needed. Gives what has it made again."""
        readers, at = self.readers, len(self.readers)

        def first(row: Row, weight: int) -> None:
            readers[at] = reader = make()
            reader(row, weight)

        readers.append(first)
        return partial(readers.__setitem__, at, first)

    def index(self, columns: Columns) -> Buckets:
        """Of the rows that are not in the base."""
        for _, buckets, own in self.indexes:
            if own == columns:
                return buckets
        key, buckets = key_of(columns), {}
        for row in self.rows:
            buckets.setdefault(key(row), {})[row] = None
        self.indexes.append((key, buckets, columns))
        return buckets

    def gain_all(self, rows: Sequence[Row]) -> None:
        self.rows.update(zip(rows, repeat(1)))
        for key, buckets, _ in self.indexes:
            for own, row in zip(map(key, rows), rows, strict=True):
                if own in buckets:
                    buckets[own][row] = None
                else:
                    buckets[own] = {row: None}
        self.until_review -= len(rows)
        if self.until_review <= 0:
            self.review()

    def lose_all(self, rows: Sequence[Row]) -> None:
        held = self.rows
        for row in rows:
            del held[row]
        for key, buckets, _ in self.indexes:
            for own, row in zip(map(key, rows), rows, strict=True):
                bucket = buckets[own]
                del bucket[row]
                if not bucket:
                    del buckets[own]

    def fan_out(self, columns: Columns) -> float:
        if columns not in self._fan_outs:
            self._fan_outs[columns] = self._measure(columns)
        return self._fan_outs[columns]

    def review(self) -> None:
        self._interval = min(2 * self._interval, _LATER_REVIEWS)
        self.until_review = max(self._interval, 3 * len(self.rows))
        for columns, before in self._fan_outs.items():
            less, more = sorted((before, self._measure(columns)))
            if more > _DRIFT * max(less, 1):
                self._fan_outs = {}
                for review in self.reviews:
                    review()
                return

    def _measure(self, columns: Columns) -> float:
        pairs, size = pairs_in(self.rows, columns), len(self.rows)
        if base := self._base:
            pairs += base.pairs(self._constants, columns)
            size += len(base.having(self._constants))
        return pairs / size if size else 0.0


class Relation:
    """Changes a table, keeps its alpha nodes in step with it, and tells their readers."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.alphas: dict[Constants, Alpha] = {}
        self._by_columns: dict[Columns, dict[Hashable, tuple[Alpha]]] = {}
        self._shapes: list[tuple[Callable[[Row], Hashable], dict[Hashable, tuple[Alpha]]]] = []
        """The same, each with what takes those cells from a row."""
        self._unconditional: tuple[Alpha, ...] = ()
        self._as_it_is: Fixed | None = None
        """Until the next change: splits the rows once, however many alpha nodes are made."""

    def alpha(self, constants: Constants) -> Alpha:
        """None may be made while a change is under way."""
        if constants in self.alphas:
            return self.alphas[constants]
        self._as_it_is = self._as_it_is or Fixed(self.table.rows)
        rows = dict.fromkeys(self._as_it_is.having(constants), 1)
        self.alphas[constants] = alpha = Alpha(constants, self.table.base, rows)
        if constants:
            columns, cells = zip(*constants, strict=True)
            if columns not in self._by_columns:
                self._shapes.append((key_of(columns), self._by_columns.setdefault(columns, {})))
            self._by_columns[columns][cells if len(cells) > 1 else cells[0]] = (alpha,)
        else:
            self._unconditional = (alpha,)
        return alpha

    def gain(self, row: Row, weight: int, held: int) -> None:
        """The table holds `held` for the row from now on. Readers see it there."""
        rows, alphas, self._as_it_is = self.table.rows, self._unconditional, None
        for key, by_cells in self._shapes:
            alphas += by_cells.get(key(row), ())
        if row not in rows:
            for alpha in alphas:
                alpha.rows[row] = 1
                for key, buckets, _ in alpha.indexes:
                    if (bucket := buckets.get(own := key(row))) is None:
                        buckets[own] = {row: None}
                    else:
                        bucket[row] = None
        rows[row] = held
        for alpha in alphas:
            for reader in alpha.readers:
                reader(row, weight)
            alpha.until_review -= 1
            if not alpha.until_review:
                alpha.review()

    def lose(self, row: Row, weight: int, held: int) -> None:
        """As `gain`, with a negative weight. Readers still see what there was."""
        alphas, self._as_it_is = self._unconditional, None
        for key, by_cells in self._shapes:
            alphas += by_cells.get(key(row), ())
        for alpha in alphas:
            for reader in alpha.readers:
                reader(row, weight)
        if held:
            self.table.rows[row] = held
            return
        del self.table.rows[row]
        for alpha in alphas:
            del alpha.rows[row]
            for key, buckets, _ in alpha.indexes:
                if len(bucket := buckets[own := key(row)]) == 1:
                    del buckets[own]
                else:
                    del bucket[row]

    def change(self, row: Row, weight: int) -> None:
        """For a table whose rows hold their copies."""
        held = self.table.rows.get(row, 0) + weight
        (self.gain if weight > 0 else self.lose)(row, weight, held)

    def change_unheard(self, rows: Sequence[Row], are_gained: bool) -> None:
        """For a set whose table has gained or lost these. No reader hears of it."""
        self._as_it_is, change = None, Alpha.gain_all if are_gained else Alpha.lose_all
        for alpha in self._unconditional:
            change(alpha, rows)
        for key, by_cells in self._shapes:
            for cells, own in _split(rows, key).items():
                for alpha in by_cells.get(cells, ()):
                    change(alpha, own)


def _split(rows: Sequence[Row], key: Callable[[Row], Hashable]) -> dict[Hashable, list[Row]]:
    parts: dict[Hashable, list[Row]] = {}
    for own, run in groupby(rows, key):
        parts.setdefault(own, []).extend(run)
    return parts
