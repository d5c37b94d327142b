"""Where the text of rule files comes from: the disk, unless a server holds it in their place."""

import linecache
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass(slots=True)
class Texts:
    files: dict[str, bytes] = field(default_factory=dict)
    """By whole path. A file that is not here is read from the disk, and added."""
    is_sealed: bool = False
    """Whether a rule file can include only those that are here."""
    lines: dict[str, list[str]] | None = None
    """If given, the lines for excerpts wait here, so that a draft hides no running rule's."""
    on_read: Callable[[str, bytes], object] = lambda path, data: None
    """Is told of each file that is read from the disk."""

    def publish(self) -> None:
        for file, lines in (self.lines or {}).items():
            linecache.cache[file] = (0, None, lines, file)


_HELD: ContextVar[Texts | None] = ContextVar("texts", default=None)


@contextmanager
def reading(texts: Texts) -> Iterator[None]:
    token = _HELD.set(texts)
    try:
        yield
    finally:
        _HELD.reset(token)


def read_rules(path: str, most: int = -1) -> bytes:
    """Raises OSError."""
    texts, whole = _HELD.get() or Texts(), os.path.abspath(path)
    if whole not in texts.files:
        with open(path, "rb") as file:
            texts.files[whole] = file.read(most)
        texts.on_read(whole, texts.files[whole])
    return texts.files[whole]


def can_include(path: str) -> bool:
    texts, whole = _HELD.get() or Texts(), os.path.abspath(path)
    if whole in texts.files and not whole.lower().endswith(".py"):
        return True
    return not texts.is_sealed and os.path.isfile(path)


def keep_lines(file: str, lines: list[str]) -> None:
    """Leaves them where `Span.excerpt` looks."""
    texts = _HELD.get()
    if texts and texts.lines is not None:
        texts.lines[file] = lines
    else:
        Texts(lines={file: lines}).publish()
