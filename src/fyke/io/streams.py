"""The bytes of a file or a pipe, unzipped. An empty chunk means that a live source is idle."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from threading import Lock
from typing import IO

from fyke.io.sources import STDIN, file_size
from fyke.model.errors import UsageError

CHUNK = 1 << 21
_GZIP = b"\x1f\x8b"
_FOREIGN = {
    b"BZh91AY": "compressed with bzip2; unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz; unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it, or use gzip",
    b"SQLite format": "a SQLite database; export a table as CSV",
}


class Stream:
    def __init__(self, path: str, live: bool = False) -> None:
        self.path = path
        self.name = "stdin" if path == STDIN else path
        self.size = None if live else file_size(path)
        """What a file has beyond this, having grown since, is not read."""
        self.done = 0
        """How much of `size` the counted pass has read."""
        self.zipped = False
        self.longest: int | None = None
        """The most bytes that a line may have, if each is a record."""
        self._reading = Lock()
        self._passes: list[IO[bytes]] = []
        self._start = os.lseek(0, 0, os.SEEK_CUR) if path == STDIN and not self.live else 0

    @property
    def live(self) -> bool:
        return self.size is None

    def chunks(self, counted: bool = True) -> Iterator[bytes]:
        """A pass from the start. A pipe has only one."""
        with self.failing_clearly():
            head, raw = peeked(self._raw(counted), len(_GZIP))
            self.zipped = head.startswith(_GZIP)
            yield from _unzipped(raw) if self.zipped else raw

    @contextmanager
    def failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UsageError(f"cannot read {self.name}: {error.strerror}") from None
        except (zlib.error, EOFError) as error:
            raise UsageError(
                f"{self.name} is a damaged gzip file ({error}); copy or compress it again"
            ) from None

    def opened(self) -> IO[bytes]:
        return open(os.dup(0) if self.path == STDIN else self.path, "rb", buffering=0)

    def close(self) -> None:
        """Lets go of the file, though some pass over it has not come to its end."""
        while self._passes:
            self._passes.pop().close()

    def _raw(self, counted: bool) -> Iterator[bytes]:
        offset = self._start
        with self.opened() as file:
            self._passes.append(file)
            while not self.size or offset < self.size:
                # Passes over redirected standard input share one offset, so each keeps its own.
                with self._reading:
                    if not self.live:
                        file.seek(offset)
                    chunk = file.read(min(CHUNK, self.size - offset) if self.size else CHUNK)
                if not chunk:
                    return
                offset += len(chunk)
                if counted:
                    self.done = offset
                yield chunk


def check_native(name: str, head: bytes) -> None:
    """Raises UsageError if a file that starts so is of a kind that no reader takes."""
    for magic, advice in _FOREIGN.items():
        if head.startswith(magic):
            raise UsageError(f"{name} is {advice}")


def peeked(chunks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """At least `size` bytes if there are so many, and the chunks again from the start."""
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= size or b"\n" in head[1:]:
            break
    return head, chain([head], chunks)


def _unzipped(chunks: Iterator[bytes]) -> Iterator[bytes]:
    member = None
    for chunk in chunks:
        if not chunk:
            yield chunk
        while chunk := chunk if member else chunk.lstrip(b"\0"):
            member = member or zlib.decompressobj(wbits=31)
            yield member.decompress(chunk, CHUNK)
            chunk = member.unused_data if member.eof else member.unconsumed_tail
            if member.eof:
                member = None
    if member:
        yield member.flush()
        if not member.eof:
            raise EOFError("it ends early")
