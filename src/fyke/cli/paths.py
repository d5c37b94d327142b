"""The files that a run names. It never writes to one that it reads."""

import glob
import os
import re
import stat
from argparse import Namespace
from collections.abc import Container, Hashable, Sequence
from pathlib import Path

from fyke.io.sinks import STANDARD_OUTPUT
from fyke.io.sources import STDIN, Source, expanded
from fyke.io.transports import scheme_of, shown
from fyke.model.errors import UsageError
from fyke.session.ruleset import RuleSet, plan_of

_TYPED = re.compile(r"([^\W\d][\w.]*)=(.*)", re.DOTALL)


def inputs_in(given: Namespace) -> list[str]:
    if given.inputs or given.facts:
        return list(given.inputs)
    if os.isatty(0):
        raise UsageError("there is no input; name it with -i, as in -i Payment=payments.csv")
    return ["-"]


def sources_in(words: Sequence[str], *rules: RuleSet) -> list[Source]:
    """As these rule sets would take them."""
    types = {name for each in rules for name in plan_of(each).program.types}
    return [_source_of(word, types) for word in words]


def _source_of(word: str, types: Container[str]) -> Source:
    """`TYPE=PATH` or `PATH`. A path can have `=` in it too, as in `year=2026/part.parquet`."""
    typed = _TYPED.fullmatch(word)
    if typed is None or (typed[1] not in types and (os.path.exists(word) or glob.glob(word))):
        return Source(word)
    if not typed[2]:
        raise UsageError(f"{word} names no file; write {word}PATH, or {word}- for standard input")
    return Source(typed[2], typed[1])


def check_apart(
    sources: Sequence[Source], sinks: Sequence[str], stdout: int, must_exist: bool = True
) -> None:
    """Raises UsageError if a sink is a source, or would be one once it is made, or another sink."""
    files = [each.path for each in expanded(sources, must_exist) if each.path]
    read = {_identity(0 if path == STDIN else path) for path in files}
    globs = [each.path for each in sources if each.path and each.path not in files]
    written = set()
    urls = {shown(each.url) for each in sources if each.url}
    for sink in sinks:
        if scheme_of(sink):
            if shown(sink) in urls:
                raise UsageError(f"{shown(sink)} is also an input; write to another topic")
            continue
        standard = sink in STANDARD_OUTPUT
        name, identity = (
            ("standard output", _identity(stdout)) if standard else (sink, _identity(sink))
        )
        if identity is None:
            continue
        if identity in read or (not standard and any(_matches(each, sink) for each in globs)):
            raise UsageError(f"{name} is also an input; write to another file")
        if identity in written:
            raise UsageError(f"two outputs would both go to {name}; name another file")
        written.add(identity)


def _identity(file: str | int) -> Hashable:
    """Equal for every name and link of one file, made yet or not; None for a pipe or a device."""
    try:
        found = os.stat(file)
    except OSError:
        return os.path.realpath(str(file))
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


def _matches(pattern: str, path: str) -> bool:
    whole = os.path.join(glob.escape(os.getcwd()), os.path.expanduser(pattern))
    return Path(os.path.abspath(path)).match(os.path.normpath(whole))
