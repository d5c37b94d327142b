"""A journal's copy in the state directory: files that are only appended to, and cut by a restart.

A file is named for its first cursor. Each chunk in it is a line `[count, bytes, rule set]`, and
then its records.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from fyke.io.sinks.resumable import sync_folder


class Chunk(NamedTuple):
    first: int
    """The cursor before its first record."""
    length: int
    rule_set: str
    data: bytes

    @property
    def end(self) -> int:
        return self.first + self.length


class Segments:
    def __init__(self, folder: Path, name: str, size: int) -> None:
        """A new file is begun once one has `size` bytes."""
        self._folder, self._name, self._size = folder, name, max(size, 1 << 16)
        stems = (each.stem.removeprefix(f"{name}-") for each in folder.glob(f"{name}-*.log"))
        self._firsts = sorted(int(each) for each in stems if each.isdecimal())
        self._file: BinaryIO | None = None
        self._is_dirty = False

    def recover(self, end: int) -> list[Chunk]:
        """The unbroken run of chunks that ends at this cursor. What is later is removed."""
        while self._firsts and self._firsts[-1] >= end:
            self._path(self._firsts.pop()).unlink()
        chunks: list[Chunk] = []
        for first in self._firsts:
            if chunks and chunks[-1].end != first:
                chunks.clear()
            with open(self._path(first), "r+b") as file:
                length = 0
                for chunk in _chunks_in(file, first, end):
                    chunks.append(chunk)
                    length = file.tell()
                file.truncate(length)
        return chunks if chunks and chunks[-1].end == end else []

    def write(self, chunk: Chunk) -> None:
        if self._file is None or self._file.tell() >= self._size:
            self.sync()
            self.close()
            self._file = open(self._path(chunk.first), "wb")  # noqa: SIM115
            self._firsts.append(chunk.first)
            sync_folder(self._folder)
        head = json.dumps([chunk.length, len(chunk.data), chunk.rule_set])
        self._file.writelines([head.encode(), b"\n", chunk.data])
        self._is_dirty = True

    def sync(self) -> None:
        if self._file and self._is_dirty:
            self._file.flush()
            os.fsync(self._file.fileno())
        self._is_dirty = False

    def drop_before(self, cursor: int) -> None:
        while len(self._firsts) > 1 and self._firsts[1] <= cursor:
            self._path(self._firsts.pop(0)).unlink(missing_ok=True)

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None

    def _path(self, first: int) -> Path:
        return self._folder / f"{self._name}-{first:015}.log"


def _chunks_in(file: BinaryIO, first: int, end: int) -> Iterator[Chunk]:
    with suppress(ValueError, TypeError):  # The end of the file, or damage.
        while first < end:
            length, size, rule_set = json.loads(file.readline())
            chunk = Chunk(first, length, rule_set, file.read(size))
            if chunk.data.count(b"\n") != length or chunk.end > end:
                return
            yield chunk
            first = chunk.end
