"""The files that a run names. It never writes to one that it reads."""

import glob
import os
import re
import stat
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from fyke.ingress import Source
from fyke.model.errors import UsageError

STANDARD_OUTPUT = ("-", "/dev/stdout")

_TYPED = re.compile(r"([^\W\d][\w.]*)=(.*)", re.DOTALL)


def source_of(word: str, types: Container[str]) -> Source:
    """`TYPE=PATH` or `PATH`. A path can have `=` in it too, as in `year=2026/part.parquet`."""
    typed = _TYPED.fullmatch(word)
    if typed is None or (typed[1] not in types and (os.path.exists(word) or glob.glob(word))):
        return Source(word)
    if not typed[2]:
        raise UsageError(f"{word} names no file; write {word}PATH, or {word}- for standard input")
    return Source(typed[2], typed[1])


def check_apart(read: Sequence[str], output: str, rejects: str | None) -> None:
    """`read` are paths, globs and `-`."""
    if rejects is not None and _same_sink(output, rejects):
        raise UsageError(f"results and rejects would both go to {rejects}; name another file")
    for sink in filter(None, (output, rejects)):
        standard = sink in STANDARD_OUTPUT
        identity = _identity(1 if standard else sink)
        for source in read:
            if (identity and identity in map(_identity, _files(source))) or (
                not standard and _would_match(source, sink)
            ):
                name = "standard output" if standard else sink
                raise UsageError(f"{name} is also read, as {source}; write to another file")


def _same_sink(first: str, second: str) -> bool:
    if first in STANDARD_OUTPUT or second in STANDARD_OUTPUT:
        identities = {_identity(1 if s in STANDARD_OUTPUT else s) for s in (first, second)}
        return len(identities) == 1 and None not in identities
    if os.path.exists(first):
        return _identity(first) is not None and _identity(first) == _identity(second)
    return os.path.realpath(first) == os.path.realpath(second)


def _identity(file: str | int) -> tuple[int, int] | None:
    """What a regular file is, by whichever name or link; None for anything else."""
    try:
        found = os.stat(file)
    except OSError:
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


def _files(source: str) -> Iterator[str | int]:
    if source == "-":
        yield 0
    elif os.path.exists(source):
        yield source
    else:
        yield from glob.iglob(source, recursive=True)


def _would_match(source: str, sink: str) -> bool:
    """Whether the source would take in the sink, once that has been made."""
    if source == "-":
        return False
    target = Path(os.path.abspath(sink))
    if os.path.isdir(source):
        return target.parent == Path(os.path.abspath(source))
    pattern = os.path.normpath(os.path.join(glob.escape(os.getcwd()), source))
    return not os.path.exists(source) and target.match(pattern)
