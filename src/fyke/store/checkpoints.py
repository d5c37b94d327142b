"""The state directory: one process at a time, and checkpoints that are whole or not there at all.

A checkpoint is a zip archive of named parts, with a manifest that has the format's version and a
checksum of each part. docs/checkpoints.md describes it.
"""

import json
import logging
import os
import re
import sys
import zipfile
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO, TypeAlias
from uuid import uuid4

from fyke.io.sinks.resumable import sync_folder
from fyke.model.errors import RunError, UsageError

FORMAT = 1
Parts: TypeAlias = Mapping[str, bytes]

_MANIFEST = "manifest.json"
_NAME = re.compile(r"checkpoint-(\d{12})\.zip")
_KEPT = 2
_log = logging.getLogger("fyke")


class _Damaged(Exception):
    pass


class StateDirectory:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        """Takes the lock, and reads the newest checkpoint that is whole."""
        self.path = Path(path)
        self.run = f"fyke-{uuid4().hex}"
        """A name for the run that outlasts restarts, once there is a checkpoint."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock = open(self.path / "lock", "ab")  # noqa: SIM115
        except OSError as error:
            raise UsageError(
                f"cannot keep state in {self.path}: {error.strerror}; name a folder to write to"
            ) from None
        try:
            if not _try_lock(self._lock):
                raise UsageError(
                    f"another run is using the state in {self.path}; stop it first, or name "
                    "another folder"
                )
            self._number = max(self._numbers(), default=0)
            self._whole: list[int] = []
            self.restored = self._newest()
            """The parts of the checkpoint to resume from; none if the directory is new."""
        except BaseException:
            self.close()
            raise

    def save(self, parts: Parts) -> None:
        """On return, the checkpoint survives a power cut. On failure, the last one still does."""
        sums = {name: sha256(part).hexdigest() for name, part in parts.items()}
        manifest = json.dumps({"format": FORMAT, "run": self.run, "sha256": sums}, indent=1)
        draft = self.path / "checkpoint.partial"
        try:
            with open(draft, "wb") as file:
                with zipfile.ZipFile(file, "w") as archive:
                    for name, part in {_MANIFEST: manifest.encode(), **parts}.items():
                        archive.writestr(zipfile.ZipInfo(name), part)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._file(self._number + 1))
            sync_folder(self.path)
        except OSError as error:
            draft.unlink(missing_ok=True)
            raise RunError(
                f"cannot write a checkpoint in {self.path}: {error.strerror}; mend that and start "
                "again, to carry on from the last one"
            ) from None
        self._number += 1
        self._whole = [*self._whole, self._number][-_KEPT:]
        for number in set(self._numbers()).difference(self._whole):
            self._file(number).unlink()

    def close(self) -> None:
        self._lock.close()

    def _newest(self) -> dict[str, bytes]:
        problems = []
        for number in sorted(self._numbers(), reverse=True):
            try:
                parts = self._read(self._file(number))
            except _Damaged as error:
                problems.append(f"{self._file(number)} is damaged ({error})")
                continue
            for problem in problems:
                _log.warning("%s; carrying on from the checkpoint before it", problem)
            self._whole = [number]
            return parts
        if problems:
            raise RunError(
                f"{'; '.join(problems)}; put back a copy, or empty the folder to start afresh"
            )
        return {}

    def _read(self, path: Path) -> dict[str, bytes]:
        try:
            with zipfile.ZipFile(path) as archive:
                manifest = json.loads(archive.read(_MANIFEST))
                if manifest["format"] > FORMAT:
                    raise UsageError(
                        f"{path} has format {manifest['format']}, and this fyke reads up to "
                        f"{FORMAT}; upgrade fyke"
                    )
                parts = {name: archive.read(name) for name in manifest["sha256"]}
        except PermissionError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}") from None
        except UsageError:
            raise
        except Exception as error:  # A broken archive can make zipfile raise nearly anything.
            raise _Damaged(error) from None
        for name, part in parts.items():
            if sha256(part).hexdigest() != manifest["sha256"][name]:
                raise _Damaged(f"the checksum of {name} is wrong")
        self.run = manifest["run"]
        return parts

    def _numbers(self) -> list[int]:
        return [int(found[1]) for found in map(_NAME.fullmatch, os.listdir(self.path)) if found]

    def _file(self, number: int) -> Path:
        return self.path / f"checkpoint-{number:012}.zip"


def _try_lock(file: BinaryIO) -> bool:
    """The system lets the lock go when the process ends, however it ends."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
