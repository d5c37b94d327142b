"""Rows that are seldom read again, and so are kept in the columns that they came in.

A row's *place* counts all the rows that came before it, and never changes.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.column import Column
from fyke.runtime.batch.facts import Columns, Facts, chained

_SMALL = 4096
"""Pages with fewer rows are merged, so that there are few."""


class _Page(NamedTuple):
    first: int
    stop: int
    columns: Mapping[str, Column]

    def facts(self) -> Facts:
        return Facts(Columns(self.columns), self.stop - self.first)


class Pages:
    def __init__(self) -> None:
        self._pages: list[_Page] = []
        self._size = 0

    def append(self, size: int, columns: Mapping[str, Column]) -> Ints:
        """Gives their places."""
        pages, page = self._pages, _Page(self._size, self._size + size, columns)
        while pages and pages[-1].stop == page.first:
            if pages[-1].stop - pages[-1].first > min(2 * (page.stop - page.first), _SMALL):
                break
            if page.stop - page.first > _SMALL:
                break
            last = pages.pop()
            both, names = chained([last.facts(), page.facts()]), {**last.columns, **page.columns}
            page = _Page(last.first, page.stop, {name: both.column(name) for name in names})
        pages.append(page)
        self._size += size
        return np.arange(self._size - size, self._size)

    def facts(self, places: Ints) -> Facts:
        """There must be at least one."""
        order = np.argsort(places, kind="stable")
        stops = np.searchsorted(ascending := places[order], [each.stop for each in self._pages])
        own = zip(self._pages, [0, *stops], stops, strict=False)
        parts = [page.facts().take(ascending[a:b] - page.first) for page, a, b in own if a < b]
        back = np.empty_like(order)
        back[order] = np.arange(len(order))
        return chained(parts).take(back)

    def keep(self, places: Ints) -> None:
        """Forgets the pages that have none of these, which are ascending."""
        stops = np.searchsorted(places, [each.stop for each in self._pages])
        own = zip(self._pages, [0, *stops], stops, strict=False)
        self._pages = [page for page, start, stop in own if start < stop]
