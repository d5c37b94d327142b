"""The newest results, or rejects, as JSON Lines for readers that come and go.

A cursor is the number of records before it. The engine appends and never waits; a reader holds only
a cursor, so a slow one costs nothing. With a folder, a record is shown only once a checkpoint has
it, so no restart can take it back.
"""

import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from fyke.server.segments import Chunk, Segments

_CHUNK = 1 << 16
_OVERHEAD = 200
"""About what Python needs for a chunk, beside its text."""


class View(NamedTuple):
    oldest: int
    end: int
    chunks: list[Chunk]


class Journal:
    def __init__(self, name: str, kept: int, folder: Path | None = None, end: int = 0) -> None:
        """Keeps about `kept` bytes. `end` is what `prepare` gave for the restored checkpoint."""
        self._kept, self._lock = kept, threading.Lock()
        self._segments = Segments(folder, name, kept // 8) if folder else None
        self._chunks = self._segments.recover(end) if self._segments else []
        self._size = sum(len(each.data) + _OVERHEAD for each in self._chunks)
        self._written = self._shown = end
        self._listeners: set[Callable[[], object]] = set()
        self.is_closed = False
        self._trim()

    @property
    def is_ahead(self) -> bool:
        """Whether some records wait for a checkpoint."""
        return self._written > self._shown

    def append(self, rule_set: str, lines: bytes) -> None:
        start = 0
        while start < len(lines):
            stop = lines.find(b"\n", start + min(_CHUNK, self._kept // 8)) + 1 or len(lines)
            data, start = lines[start:stop], stop
            chunk = Chunk(self._written, data.count(b"\n"), rule_set, data)
            if self._segments:
                self._segments.write(chunk)
            with self._lock:
                self._chunks.append(chunk)
                self._written, self._size = chunk.end, self._size + len(data) + _OVERHEAD
                self._trim()
        if not self._segments:
            self.commit()

    def prepare(self) -> int:
        if self._segments:
            self._segments.sync()
        return self._written

    def commit(self) -> None:
        if self.is_ahead:
            self._shown = self._written
            self._tell()
            if self._segments:
                self._segments.drop_before(self._chunks[0].first)

    def view(self, after: int, most: int | None = None) -> View:
        """The chunks that may be shown, from the one that `after` is in; at `most` so many."""
        with self._lock:
            chunks, end = self._chunks, self._shown
            first, last = (bisect_right(chunks, at, key=attrgetter("end")) for at in (after, end))
            oldest = min(chunks[0].first, end) if chunks else end
            return View(oldest, end, chunks[first : min(last, first + (most or last))])

    @contextmanager
    def listened(self, listener: Callable[[], object]) -> Iterator[None]:
        """It is called, on the engine's thread, when there is more to show and on closing."""
        with self._lock:
            self._listeners.add(listener)
        try:
            yield
        finally:
            with self._lock:
                self._listeners.discard(listener)

    def close(self) -> None:
        self.is_closed = True
        self._tell()
        if self._segments:
            self._segments.close()

    def _tell(self) -> None:
        with self._lock:
            for listener in self._listeners:
                listener()

    def _trim(self) -> None:
        """Drops a little more than it must, since the rest of the list has to move."""
        if self._size <= self._kept:
            return
        count = 0
        while self._size > self._kept * 0.9 and count < len(self._chunks) - 1:
            self._size -= len(self._chunks[count].data) + _OVERHEAD
            count += 1
        del self._chunks[:count]
