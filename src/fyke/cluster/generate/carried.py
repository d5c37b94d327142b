"""Finds the files that a job must carry, by watching which ones the rules open as they load."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path

from fyke.session.loading import RULE_FILES

_KINDS = (*RULE_FILES, ".xsd")
"""No other is taken unasked, since it may be large or hold a secret."""
_WATCHERS: list[list[str]] = []


@contextmanager
def watching() -> Iterator[list[str]]:
    """Gives the paths that are opened meanwhile."""
    _listen()
    opened: list[str] = []
    _WATCHERS.append(opened)
    try:
        yield opened
    finally:
        _WATCHERS.pop()


def needed(named: Iterable[str], opened: Iterable[str]) -> list[Path]:
    """The named files, then the opened ones that are rules, schemas, or modules beside them."""
    own = [Path(os.path.abspath(each)) for each in named]
    others = (Path(os.path.abspath(_source_of(each))) for each in opened)
    found = {each for each in others if each.suffix.lower() in _KINDS and each.is_file()}
    folders = {each.parent for each in {*own, *found} if each in own or each.suffix != ".py"}
    beside = (each for each in found if not folders.isdisjoint(each.parents))
    return list(dict.fromkeys([*own, *sorted(each for each in beside if not _is_installed(each))]))


@cache
def _listen() -> None:
    """Once, since Python cannot remove an audit hook."""

    def hear(event: str, arguments: tuple[object, ...]) -> None:
        if _WATCHERS and event == "open" and isinstance(arguments[0], str | bytes | os.PathLike):
            _WATCHERS[-1].append(os.fsdecode(arguments[0]))

    sys.addaudithook(hear)


def _source_of(path: str) -> str:
    try:
        return source_from_cache(path) if path.endswith(".pyc") else path
    except ValueError:
        return path


def _is_installed(path: Path) -> bool:
    homes = (Path(__file__).parents[2], Path(os.__file__).parent)
    packaged = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return packaged or any(map(path.is_relative_to, homes))
