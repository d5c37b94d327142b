"""How far each source has been read, in this run and those before it.

A source keeps its number and its label for ever, and its positions only rise, so no two records get
the same id. One that cannot be read again, or has been replaced, counts on from where it was.
"""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import IO, Any

from fyke.ingress.arrivals import Arrivals
from fyke.ingress.echoes import Echoes
from fyke.io.extents import Extent
from fyke.io.sources import STDIN
from fyke.model.errors import UsageError
from fyke.model.times import DAWN

SESSION = "session"
"""The source of whatever a session is given. Its number is 0."""

UNRELEASED = (DAWN, 0)

_log = logging.getLogger("fyke")


@dataclass(slots=True, eq=False)
class Bookmark:
    source: str
    """A whole path, `-`, a URL without its secrets and with a partition, or a table's name."""
    type: str | None
    label: str
    number: int
    offset: int = 0
    """What is added to a position in the source, to give those here and in ids."""
    position: int = 0
    """Records up to this one are released, rejected or held in the checkpoint."""
    reported: int = 0
    """Records up to this one have been read before, and their rejects are not made again."""
    released: tuple[int, int] | None = None
    """While a file is being sorted and given out: the clock and position of what comes next."""
    finished: bool = False
    extent: Extent | None = None
    """Of a file: what was there to read."""
    inode: int = 0
    modified: int = 0
    producer: str | None = None
    spelling: dict[str, Any] = field(default_factory=dict)
    arrivals: Arrivals = field(default_factory=lambda: Arrivals(None))
    echoes: Echoes = field(default_factory=lambda: Echoes(SESSION))

    def check_settled(self, name: str, problem: str = "cannot be read as it was") -> None:
        """Raises UsageError if the rest of the file would be lost."""
        if self.released is not None and self.released > UNRELEASED:
            raise UsageError(
                f"{name} {problem}, and the run that left this state had not finished it; run "
                "that command on that file again, or start afresh with an empty state folder"
            )
        if self.released is not None:
            self.released, self.reported = None, self.position

    def pass_to(self, reached: tuple[int, int, int], newest: int) -> None:
        """For a file that is sorted, and ends at `newest`: all below the rank is released."""
        clock, number, position = reached
        if number != self.number:
            position = self.reported + 1 if self.number < number else 0
        self.released = max(self.released or UNRELEASED, (clock, position))
        if self.released > (newest, self.reported):
            self.released, self.position, self.finished = None, self.reported, True

    def count_on(self) -> None:
        self.offset = self.position = self.reported = max(self.position, self.reported)
        self.released, self.finished, self.extent = None, False, None

    def saved(self) -> dict[str, Any]:
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        return own | {
            "arrivals": self.arrivals.times,
            "echoes": self.echoes.saved(),
        }

    @staticmethod
    def restored(saved: dict[str, Any]) -> "Bookmark":
        made: dict[str, Any] = {
            "released": saved["released"] and tuple(saved["released"]),
            "extent": saved["extent"] and Extent(*saved["extent"]),
            "arrivals": Arrivals(None, *saved["arrivals"]),
            "echoes": Echoes(saved["label"], saved["echoes"]),
        }
        return Bookmark(**saved | made)


class Bookmarks:
    def __init__(self) -> None:
        self.session = Bookmark(SESSION, None, SESSION, 0)
        self.labels = Counter([SESSION])
        self._all = [self.session]
        self._unclaimed: dict[tuple[str, str | None], list[Bookmark]] = defaultdict(list)

    def __iter__(self) -> Iterator[Bookmark]:
        return iter(self._all)

    def restore(self, bookmarks: list[Bookmark], labels: dict[str, int]) -> None:
        self.session, self._all, self.labels = bookmarks[0], bookmarks, Counter(labels)
        for each in bookmarks[1:]:
            self._unclaimed[each.source, each.type].append(each)

    def label(self, name: str) -> str:
        """Ids name a file without its folder, so they stay the same wherever it is read from."""
        label = os.fsencode(os.path.basename(name)).decode(errors="replace")
        return self._unique(label)

    def being_sorted(self) -> set[int]:
        return {each.number for each in self._all if each.released is not None}

    def unclaimed(self) -> list[Bookmark]:
        return [each for own in self._unclaimed.values() for each in own]

    def claim(self, source: str, type: str | None, name: str) -> Bookmark:
        """The bookmark of an earlier run, or else a new one whose label is made from `name`."""
        known = self._unclaimed.get((source, type))
        return known.pop(0) if known else self._new(source, type, self.label(name), 0)

    def claim_partition(self, source: str, type: str | None, name: str) -> Bookmark:
        """Its positions can start at 0."""
        known = self._unclaimed.get((source, type))
        return known.pop(0) if known else self._new(source, type, self._unique(name), -1)

    def find_moved(self, paths: list[tuple[str, str | None]]) -> None:
        """Gives each of these files, with their types, any bookmark that it had elsewhere."""
        lost: dict[int | str, list[Bookmark]] = defaultdict(list)
        for each in self.unclaimed():
            if each.extent and each.reported > each.offset and not _is_at(each, each.source):
                lost[each.inode].append(each)
                lost[os.path.basename(each.source)].append(each)
        for path, type in paths if lost else ():
            there = self._unclaimed[path, type]
            if path == STDIN or any(_is_at(each, path) for each in there):
                continue
            for each in lost[os.stat(path).st_ino] + lost[os.path.basename(path)]:
                if each.type == type and _is_at(each, path) and not _is_at(each, each.source):
                    self._unclaimed[each.source, type].remove(each)
                    there.insert(0, each)
                    each.source = path
                    break

    def _new(self, source: str, type: str | None, label: str, at: int) -> Bookmark:
        number = len(self._all)
        self._all.append(Bookmark(source, type, label, number, 0, at, at, echoes=Echoes(label)))
        return self._all[-1]

    def _unique(self, label: str) -> str:
        self.labels[label] += 1
        return label if self.labels[label] == 1 else f"{label}#{self.labels[label]}"


def turn_to(bookmark: Bookmark, file: IO[bytes], name: str, size: int) -> None:
    """Sets the bookmark to the file as it is now: the same, grown, or another."""
    was = bookmark.extent
    if was is None or not was.begins(file):
        bookmark.check_settled(name, "has been changed")
        if was is not None:
            _log.warning("%s is not the file that was read before; reading it as a new one", name)
        bookmark.count_on()
        bookmark.spelling = {}
    elif size > was.size:
        line = was.continued_line(file) if bookmark.finished else None
        if line == bookmark.position - bookmark.offset:
            _log.warning("%s:%d was unfinished when it was read; reading it again", name, line)
            bookmark.position = bookmark.reported = bookmark.position - 1
        bookmark.finished = False
    status = os.fstat(file.fileno())
    bookmark.extent = Extent.of(file, size)
    bookmark.inode, bookmark.modified = status.st_ino, status.st_mtime_ns


def _is_at(bookmark: Bookmark, path: str) -> bool:
    try:
        if bookmark.extent is None or not os.path.isfile(path):
            return False
        with open(path, "rb") as file:
            return bookmark.extent.begins(file)
    except OSError:
        return False
