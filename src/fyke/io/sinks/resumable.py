"""An output file that a restart cuts back to where it stood at the last checkpoint."""

import io
import json
import logging
import os
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from fyke.io.overlap import Behind
from fyke.model.errors import UsageError

_TAIL = 4_096
_SYNCED_EARLY = 1 << 22
"""So many bytes are sent to the disk in the background, and a checkpoint waits for fewer."""
_log = logging.getLogger("fyke")


class ResumableFile(AbstractContextManager["ResumableFile"]):
    """In a .gz file, each checkpoint ends a member, so the file can be cut there too."""

    def __init__(self, path: Path, mark: bytes | None) -> None:
        self._path = path
        self._zipped = path.suffix.lower() == ".gz"
        self._member: Any = None
        self._heading: bytearray | None = None
        self._syncing, self._unsynced = Behind(), 0
        self._marked = json.loads(mark) if mark else {"size": 0}
        self._file = io.BufferedRandom(_NamedFile(path, "a+"))
        try:
            self._check()
        except UsageError:
            self._file.close()
            raise
        self.has_records = bool(self._marked.get("records"))

    @property
    def closed(self) -> bool:
        return self._file.closed

    @contextmanager
    def heading(self) -> Iterator[None]:
        """What is written in the block starts the file, unless the file has that already."""
        self._heading = heading = bytearray()
        yield
        self._heading, own = None, zlib.crc32(heading)
        if self._marked.setdefault("heading", own) != own:
            self._file.close()
            raise UsageError(f"{self._path} has the columns of other rules; name a new file")
        self._file.truncate(self._marked["size"])
        sync_folder(self._path.parent)
        if not self._marked["size"]:
            self._put(bytes(heading))

    def write(self, data: bytes) -> None:
        if self._heading is not None:
            self._heading += data
        else:
            self._put(data)
            self.has_records = True

    def flush(self) -> None:
        if self._member:
            self._file.write(self._member.flush(zlib.Z_SYNC_FLUSH))
        self._file.flush()
        self._syncing.wait(1)
        if self._unsynced >= _SYNCED_EARLY and not self._syncing.is_busy:
            self._unsynced = 0
            self._syncing.put(partial(os.fsync, self._file.fileno()), 1)

    def mark(self) -> bytes:
        self._end_member()
        self._syncing.wait()  # The system tells of a failure only once.
        self._unsynced = 0
        os.fsync(self._file.fileno())
        size = self._file.seek(0, os.SEEK_END)
        self._marked |= {"size": size, "tail": self._tail(size), "records": self.has_records}
        return json.dumps(self._marked).encode()

    def __exit__(self, *_: object) -> None:
        if not self.closed:
            with self._file, closing(self._syncing):
                self._end_member()

    def _put(self, data: bytes) -> None:
        if self._zipped:
            self._member = self._member or zlib.compressobj(3, wbits=31)
            data = self._member.compress(data)
        self._unsynced += self._file.write(data)

    def _end_member(self) -> None:
        if self._member:
            self._file.write(self._member.flush())
            self._member = None
        self._file.flush()

    def _check(self) -> None:
        if not (size := self._marked["size"]):
            return
        if not self._file.seek(0, os.SEEK_END):
            _log.warning("%s was moved or emptied; it starts again from here", self._path)
            self._marked = {"size": 0}
        elif self._tail(size) != self._marked["tail"]:
            raise UsageError(
                f"{self._path} is not the file that the checkpoint left; move it away, and the "
                "run will carry on in a new one"
            )

    def _tail(self, size: int) -> int:
        self._file.seek(first := max(size - _TAIL, 0))
        return zlib.crc32(self._file.read(size - first))


class _NamedFile(io.FileIO):
    """So that the error of a full disk says which file it was."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            error.filename = self.name
            raise


def set_aside(path: Path) -> None:
    """What the file has may be output of this run, which a restart would never make again."""
    if path.exists() and path.stat().st_size:
        real = path.resolve()
        names = (real.with_name(f"{real.name}.old-{number}") for number in count(1))
        kept = real.rename(next(each for each in names if not each.exists()))
        _log.warning("the checkpoint does not know %s; what it had is now in %s", path, kept.name)


def sync_folder(path: Path) -> None:
    """Makes a new name in the folder survive a power cut. Windows has no need, and no way."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
