"""The ids of the events within the horizon, in columns.

Adding events only keeps their arrays. The first search after that sorts their hashes into a page,
and pages are merged so that there are few. A search thus costs what its own ids cost, however long
the horizon is.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fyke.columns.arranging import joined_ids
from fyke.columns.arrays import Array, Ints, Mask
from fyke.columns.batches import Ids
from fyke.columns.buffers import mask_of
from fyke.ingress import fingerprints
from fyke.ingress.fingerprints import LOWER, Prints
from fyke.ingress.revisions import Entry
from fyke.model.times import DAWN

LIVE, RETRACTED, FORGOTTEN = range(3)
_MOST_PAGES = 12
_FIELDS = ("type", "end", "turn", "arrival", "state")


@dataclass(frozen=True)
class Events:
    type: Ints
    """Indexes into `Ledger.types`."""
    end: Ints
    turn: Ints
    """How many places came before the event's own, in all batches."""
    arrival: Ints
    state: NDArray[np.int8]


@dataclass(frozen=True)
class Found(Events):
    query: Ints
    """Which of the ids each event has."""
    page: Ints
    row: Ints


@dataclass(frozen=True)
class _Page(Events):
    ids: Ids

    @cached_property
    def last(self) -> int:
        return int(self.end.max(initial=DAWN))

    @cached_property
    def keys(self) -> Prints:
        """Each row's number below the hash of its id, sorted."""
        keys = fingerprints.of_ids(self.ids) | np.arange(len(self.end), dtype=np.uint64)
        return keys if (keys[1:] > keys[:-1]).all() else np.sort(keys)

    def matches(self, ids: Array, query: Ints, prints: Prints) -> tuple[Ints, Ints]:
        low = self.keys.searchsorted(prints)
        hits = np.flatnonzero(self.keys.take(low, mode="clip") & ~LOWER == prints)
        if not len(hits):
            return hits, hits
        low = low[hits]
        count = self.keys.searchsorted(prints[hits] | LOWER, "right") - low
        at = np.repeat(low - (np.cumsum(count) - count), count) + np.arange(count.sum())
        query, rows = np.repeat(query[hits], count), (self.keys[at] & LOWER).astype(np.int64)
        same = mask_of(pc.equal(self.ids.take(rows).strings(), ids.take(query)))
        same = same & (self.state[rows] != FORGOTTEN)
        return query[same], rows[same]


class Ledger:
    def __init__(self, types: Sequence[str]) -> None:
        self.types = list(types)
        self.turns = 0
        self._codes = {name: code for code, name in enumerate(types)}
        self._fresh: deque[_Page] = deque()
        self._pages: list[_Page] = []
        self._oldest = DAWN

    def add(
        self, name: str, ids: Ids, end: Ints, turn: Ints, arrival: Ints, gone: Mask | None = None
    ) -> None:
        """`gone` tells which have been retracted."""
        kind = np.broadcast_to(np.int64(self._codes[name]), len(end))
        state = np.zeros(len(end), np.int8) if gone is None else gone.astype(np.int8)
        self._fresh.append(_Page(kind, end, turn, arrival, state, ids))

    def kept(self) -> "_Page | None":
        """All that is not forgotten."""
        pages = [*self._pages, *self._fresh]
        return self._swept(pages) if pages else None

    def forget(self, oldest: int) -> None:
        """Events that end before `oldest` may go."""
        self._oldest = oldest
        while self._fresh and self._fresh[0].last < oldest:
            self._fresh.popleft()
        self._pages = [page for page in self._pages if page.last >= oldest]

    def find(self, ids: Array) -> Found:
        """The events with these distinct ids. Valid until the next `find` or `forget`."""
        self._file()
        query, prints = np.arange(len(ids)), fingerprints.of_texts(ids)
        if any(page.ids.given is None or page.ids.given.null_count for page in self._pages):
            rows, made = fingerprints.as_positions(ids)
            new = made != prints[rows]
            query, prints = np.append(query, rows[new]), np.append(prints, made[new])
        order = np.argsort(prints)
        query, prints = query[order], prints[order]
        parts: list[list[Ints]] = [[query[:0]] * (len(_FIELDS) + 3)]
        for number, page in enumerate(self._pages):
            asked, rows = page.matches(ids, query, prints)
            if len(rows):
                own = [getattr(page, name)[rows] for name in _FIELDS]
                parts.append([*own, asked, np.full(len(rows), number), rows])
        return Found(*map(np.concatenate, zip(*parts, strict=True)))

    def mark(self, found: Found, chosen: Mask, state: int) -> None:
        for number in np.flatnonzero(np.bincount(found.page[chosen])).tolist():
            self._pages[number].state[found.row[chosen & (found.page == number)]] = state

    def entries(self, ids: Array, found: Found, rows: Ints) -> list[Entry]:
        names = [self.types[code] for code in found.type[rows].tolist()]
        numbers = found.end[rows].tolist(), found.arrival[rows].tolist()
        return list(zip(ids.take(found.query[rows]).to_pylist(), names, *numbers, strict=True))

    def hand_over(self, wanted: Sequence[str]) -> tuple[list[Entry], list[Entry]]:
        """Gives up the events with these ids: the live ones, and the retracted ones."""
        if not self._fresh and not self._pages:
            return [], []
        # Half a surrogate pair is in no id that columns hold.
        ids = pa.array({each.encode(errors="replace") for each in wanted}, pa.large_string())
        found = self.find(ids)
        self.mark(found, found.state != FORGOTTEN, FORGOTTEN)
        live, retracted = (np.flatnonzero(found.state == each) for each in (LIVE, RETRACTED))
        return self.entries(ids, found, live), self.entries(ids, found, retracted)

    def _file(self) -> None:
        pages = self._pages
        if self._fresh:
            pages.append(_joined(self._fresh))
            self._fresh.clear()
        if len(pages) > _MOST_PAGES:
            # A page is merged only with at least as much again, so no event is copied often.
            sizes = [len(page.end) for page in pages]
            first = next((n for n, size in enumerate(sizes) if size <= sum(sizes[n + 1 :])), -1)
            pages[first:] = filter(None, [self._swept(pages[first:])])

    def _swept(self, pages: Sequence[_Page]) -> _Page | None:
        whole = _joined(pages)
        rows = np.flatnonzero((whole.end >= self._oldest) & (whole.state != FORGOTTEN))
        kept = {name: getattr(whole, name)[rows] for name in _FIELDS}
        return _Page(**kept, ids=whole.ids.take(rows)) if len(rows) else None


def _joined(pages: Sequence[_Page]) -> _Page:
    if len(pages) == 1:
        return pages[0]
    fields = {name: np.concatenate([getattr(page, name) for page in pages]) for name in _FIELDS}
    return _Page(**fields, ids=joined_ids([page.ids for page in pages]))
