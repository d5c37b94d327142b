"""Names an input, and guesses its size. No record is read here."""

import difflib
import glob
import os
import re
import stat
from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, cast

from fyke.model.errors import UsageError

if TYPE_CHECKING:
    from fyke.io.inbox import Inbox

STDIN = "-"

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_BYTES_PER_RECORD = {".gz": 8, ".parquet": 8, ".arrow": 24, ".feather": 16}
_BYTES_PER_LINE = 50


@dataclass(frozen=True, slots=True, eq=False)
class Source:
    data: object
    """A path, a glob, `-` for standard input, a URL, an `Inbox`, anything with the Arrow stream
    interface, or an iterable of rows, each a mapping or an object of a declared class."""
    type: str | None = None
    """The type of the records that do not name their own."""
    entry: str | None = None
    """Likewise their entry point."""
    token: str | None = field(default=None, repr=False)
    """Likewise their token: that of a bearer."""
    producer: str | None = None
    """The part of a network that it belongs to."""

    @property
    def url(self) -> str | None:
        return self.data if isinstance(self.data, str) and _URL.match(self.data) else None

    @property
    def inbox(self) -> "Inbox | None":
        return cast("Inbox", self.data) if hasattr(type(self.data), "next_post") else None

    @property
    def path(self) -> str | None:
        data = self.data
        return os.fsdecode(data) if isinstance(data, str | os.PathLike) and not self.url else None


def is_table(data: object) -> bool:
    """Whether this can be the data of a `Source`, as against one record."""
    if isinstance(data, Mapping) or hasattr(data, "_fields") or hasattr(data, "model_fields_set"):
        return False
    return isinstance(data, os.PathLike | Iterable) or hasattr(data, "__arrow_c_stream__")


def is_resident(data: object) -> bool:
    """Whether this is an Arrow table or a data frame, whose columns are in memory already."""
    libraries = {each.__module__.partition(".")[0] for each in type(data).__mro__}
    return isinstance(data, Sized) and not libraries.isdisjoint({"pyarrow", "pandas", "polars"})


def expanded(sources: Iterable[Source], must: bool = True) -> list[Source]:
    """Each glob replaced by its files, in order of name. Every path that is left exists."""
    found = []
    for source in sources:
        if source.path is None:
            found.append(source)
        else:
            found += [replace(source, data=path) for path in files_of(source.path, must)]
    check_once(found)
    return found


def check_once(sources: Iterable[Source]) -> None:
    if sum(each.path == STDIN for each in sources) > 1:
        raise UsageError("standard input (-) can be read only once; name it once")


def files_of(pattern: str, must: bool = True) -> list[str]:
    """If there `must` be some, raises UsageError rather than give none."""
    path = pattern if os.path.exists(pattern) else os.path.expanduser(pattern)
    if path == STDIN:
        return [path]
    if os.path.isdir(path):
        inside = os.path.join(path, "*")
        raise UsageError(f"{path} is a folder; name a file in it, or all of them as '{inside}'")
    if os.path.exists(path):
        return [path]
    found = sorted(each for each in glob.glob(path, recursive=True) if os.path.isfile(each))
    if found or not must:
        return found
    problem = "no file matches" if glob.escape(path) != path else "there is no such file as"
    beside = glob.glob(os.path.join(glob.escape(os.path.dirname(path)), "*"))
    near = {os.path.basename(each): each for each in beside}
    for name in difflib.get_close_matches(os.path.basename(path), near, n=1, cutoff=0.85):
        raise UsageError(f"{problem} {path}; did you mean {near[name]}?")
    raise UsageError(f"{problem} {path}; check the path, which starts from {os.getcwd()}")


def file_size(path: str) -> int | None:
    """None for a pipe, a terminal or anything else that can be read only once."""
    try:
        status = os.stat(0 if path == STDIN else path)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def estimated_records(source: Source) -> int | None:
    if source.path is None:
        data = source.data
        # The length of anything else, such as a database relation, could take a query to find.
        known = isinstance(data, list | tuple) or is_resident(data)
        return len(data) if known and isinstance(data, Sized) else None
    size = file_size(source.path)
    ending = os.path.splitext(source.path)[1].lower()
    return None if size is None else size // _BYTES_PER_RECORD.get(ending, _BYTES_PER_LINE)
