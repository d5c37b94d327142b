"""A table that grows at its end, at a cost that depends on the new rows alone.

One thread changes it; between changes any number may read it. A read may have work to catch up on,
which it does under a lock, and marks as done only once it is.
"""

from collections.abc import Mapping, Sequence
from threading import Lock
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fyke.columns.arrays import Array, Ints
from fyke.columns.buffers import offsets_of
from fyke.runtime.batch.column import STRINGS, Column, picked
from fyke.runtime.batch.facts import START, TIME

_NULLS = "?"
_Item = TypeVar("_Item", bound=np.generic)


def with_room(array: NDArray[_Item], size: int) -> NDArray[_Item]:
    """The array, or a copy with at least `size` rows, of which the new ones are 0."""
    if size <= len(array):
        return array
    larger = np.zeros((max(size, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def extended(array: NDArray[_Item], size: int) -> NDArray[_Item]:
    """A copy with `size` rows, of which the new ones may hold anything."""
    larger = np.empty((size, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def _grown(size: int) -> int:
    """Room costs no memory until it is written to, so what is still small grows faster."""
    return size * (4 if size < 1 << 20 else 2)


class _Strings:
    """Strings, none of them null, side by side. What has been written is never changed."""

    def __init__(self) -> None:
        self._offsets, self._data, self._size = np.zeros(1, np.int64), np.empty(0, np.uint8), 0

    def append(self, array: Array) -> Array:
        """Gives them all."""
        offsets, first, used = offsets_of(array), self._size + 1, int(self._offsets[self._size])
        data = np.frombuffer(array.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
        self._size += len(array)
        if self._size >= len(self._offsets):
            self._offsets = extended(self._offsets[:first], _grown(self._size) + 1)
        if used + len(data) > len(self._data):
            self._data = extended(self._data[:used], 2 * (used + len(data)))
        np.add(offsets[1:], used - offsets[0], out=self._offsets[first : self._size + 1])
        self._data[used : used + len(data)] = data
        buffers = self._offsets[: self._size + 1], self._data[: used + len(data)]
        return pa.Array.from_buffers(array.type, self._size, [None, *map(pa.py_buffer, buffers)])


class Store:
    def __init__(self, room: int = 0, defers: bool = False) -> None:
        """It is expected to grow to `room` rows. One that `defers` copies no text until it must."""
        self.size, self._room, self._defers = 0, room, defers
        self._catching_up = Lock()
        self.labels: Sequence[str] = ()
        self._flat: dict[str, NDArray[Any]] = {}
        self._filled: dict[str, int] = {}
        """How many rows of each NumPy column have been set. The others count as 0."""
        self._chunks: dict[str, list[Array]] = {}
        self._strings: dict[str, _Strings] = {}
        """For the columns that are one chunk, which grows in place."""
        self._owed: dict[str, tuple[int, Array]] = {}
        """The newest rows of an Arrow column, and the first's number. Most expire unread."""
        self.only_points = False
        """Whether `START` is not kept, since it is `TIME`."""

    def append(self, size: int, columns: Mapping[str, Column | None]) -> None:
        first, self.size = self.size, self.size + size
        for name, column in columns.items():
            if name in self._owed:
                self._settle(name)
            if column is not None and column.is_flat:
                self._set_until(first, name, column.values.dtype)[first:] = column.values
                if column.valid is not None:
                    self.flat(name + _NULLS, np.bool_)[first:] = ~column.valid
            elif column is not None and self._defers:
                self._owed[name] = first, column.values
            elif column is not None:
                self._append(name, first, column.values)
            elif name in self._chunks:
                self._append(name, first, pa.nulls(size, self._chunks[name][0].type))

    def _settle(self, name: str) -> None:
        with self._catching_up:
            if name in self._owed:
                self._append(name, *self._owed[name])
                del self._owed[name]

    def _append(self, name: str, first: int, array: Array) -> None:
        if array.null_count or array.type not in STRINGS:
            self._strings.pop(name, None)
        elif not first:
            self._strings[name] = _Strings()
        if name in self._strings:
            self._chunks[name] = [self._strings[name].append(array)]
            return
        if name not in self._chunks or not first:
            self._chunks[name] = [pa.nulls(first, array.type)]
        _extend(self._chunks[name], array)

    def rearrange(self, first: int, rows: Ints) -> None:
        """Puts these rows in place of all those from `first` on."""
        for name in list(self._flat):
            array = self.flat(name)
            if first:
                array[first : first + len(rows)] = array[rows]
            else:
                self._flat[name] = array[rows]
            self._filled[name] = first + len(rows)
        for name in list(self._owed):
            self._settle(name)
        self._strings = {}
        for name, chunks in self._chunks.items():
            tail, kept, left = _take(chunks, rows), [], first
            for chunk in chunks:
                kept += [chunk.slice(0, left)] if left > 0 else []
                left -= len(chunk)
            self._chunks[name] = kept
            self._append(name, first, tail)
        self.size = first + len(rows)

    def flat(self, name: str, dtype: Any = np.int64) -> NDArray[Any]:
        """A NumPy column, which can be written to until the next `append`. It starts as zeros."""
        if self._filled.get(name) == self.size:
            return self._flat[name][: self.size]
        with self._catching_up:
            return self._set_until(self.size, name, dtype)

    def _set_until(self, row: int, name: str, dtype: Any) -> NDArray[Any]:
        """The column. The caller must set its rows from `row` on."""
        array, filled = self._flat.get(name), self._filled.get(name, 0)
        if array is None or len(array) < self.size:
            array = np.empty(0, dtype) if array is None else array
            room = max(self.size, self._room)
            room = max(room, _grown(len(array))) if filled else room
            self._flat[name] = array = extended(array[:filled], room)
        if filled < self.size:
            array[filled:row], self._filled[name] = 0, self.size
        return array[: self.size]

    def gather(self, name: str, rows: Ints | None) -> Column | None:
        if name in self._flat:
            values = self.flat(name) if rows is None else self.flat(name).take(rows)
            nulls = self.gather(name + _NULLS, rows) if name + _NULLS in self._flat else None
            return Column(values, None if nulls is None else ~nulls.values)
        if name in self._owed:
            self._settle(name)
        if (chunks := self._chunks.get(name)) is not None:
            return Column(pa.concat_arrays(chunks) if rows is None else _take(chunks, rows))
        return self.gather(TIME, rows) if name == START and self.only_points else None

    def since(self, first: int, name: str) -> Column | None:
        """The rows from `first` on, mostly with no copy."""
        if (owed := self._owed.get(name)) and first >= owed[0]:
            return Column(owed[1].slice(first - owed[0]))
        if owed or name in self._chunks:
            return self.gather(name, np.arange(first, self.size))
        if (whole := self.gather(name, None)) is None:
            return None
        return Column(whole.values[first:], None if whole.valid is None else whole.valid[first:])


class Tail:
    """A store's rows from one on, as a table. It serves until the store next changes."""

    def __init__(self, store: Store, first: int) -> None:
        self.labels, self.only_points = store.labels, store.only_points
        self._store, self._first = store, first

    def gather(self, name: str, rows: Ints | None) -> Column | None:
        if rows is None:
            return self._store.since(self._first, name)
        return self._store.gather(name, rows + self._first)


def _extend(chunks: list[Array], array: Array) -> None:
    """Each chunk stays over twice the size of the next, so there are few."""
    chunks.append(array)
    while len(chunks) > 1 and len(chunks[-2]) <= 2 * len(chunks[-1]):
        chunks[-2:] = [pa.concat_arrays(chunks[-2:])]


def _take(chunks: list[Array], rows: Ints) -> Array:
    """Arrow's own `take` on a chunked array may copy all of it first."""
    if len(chunks) == 1 or not len(rows):
        return picked(chunks[0], rows)
    newest = sum(map(len, chunks[:-1]))
    if rows.min() >= newest:
        # A slice keeps its whole chunk alive, so it must be a fair part of it.
        if 8 * len(rows) > len(chunks[-1]) and (np.diff(rows) == 1).all():
            return chunks[-1].slice(rows[0] - newest, len(rows))
        return picked(chunks[-1], rows - newest)
    if (rows[1:] >= rows[:-1]).all():
        firsts = np.cumsum([0, *map(len, chunks)])
        own = np.split(rows, np.searchsorted(rows, firsts[1:-1]))
        each = zip(chunks, own, firsts[:-1], strict=True)
        return pa.concat_arrays([picked(chunk, r - first) for chunk, r, first in each])
    parts, order, first, done = [], np.empty(len(rows), np.int64), 0, 0
    for chunk in chunks:
        inside = np.flatnonzero((rows >= first) & (rows < first + len(chunk)))
        if len(inside):
            parts.append(picked(chunk, rows[inside] - first))
            order[inside] = np.arange(done, done + len(inside))
        first, done = first + len(chunk), done + len(inside)
    return parts[0] if len(parts) == 1 else picked(pa.concat_arrays(parts), order)
