"""The lines of one Python function, and Java's jumps, which may leave several loops at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from fyke.languages.drl.java.translation.context import Context
from fyke.languages.drl.java.types import VOID, JavaType


@dataclass(eq=False, slots=True)
class Loop:
    """A Python loop. A `switch` or a labelled block is one that runs once."""

    labels: tuple[str, ...]
    words: tuple[str, ...]
    """The jumps that mean this loop when they have no label."""
    passing: dict[str, tuple["Loop", str]] = field(default_factory=dict)
    """Jumps that leave it on their way to an outer loop, by the flag that each has set."""


class Writer:
    def __init__(self, cx: Context, result: JavaType = VOID) -> None:
        self.cx = cx
        self.result = result
        self.loops: list[Loop] = []
        self._prologue: list[str] = []
        self._lines: list[str] = []
        self._indent = ""
        cx.prologue = self._prologue

    def lines(self) -> list[str]:
        return [*self._prologue, *self._lines] or ["pass"]

    def write(self, line: str) -> None:
        self._lines.append(self._indent + line)

    @contextmanager
    def under(self, head: str) -> Iterator[None]:
        self.write(f"{head}:")
        self._indent += " "
        self.cx.branches += 1
        start = len(self._lines)
        with self.cx.block():
            yield
        if len(self._lines) == start:
            self.write("pass")
        self.cx.branches -= 1
        self._indent = self._indent[:-1]

    @contextmanager
    def loop(self, head: str, loop: Loop, otherwise: str | None = None) -> Iterator[None]:
        self.loops.append(loop)
        with self.under(head):
            yield
        self.loops.pop()
        if otherwise:
            self.write(f"else: {otherwise}")
        for flag, (target, word) in loop.passing.items():
            with self.under(f"if {flag}"):
                self.jump(target, word, flag)

    def jump(self, target: Loop, word: str, flag: str | None = None) -> None:
        if self.loops[-1] is target:
            self.write(f"{flag} = False; {word}" if flag else word)
            return
        if not flag:
            flag = self.cx.temporary()
            self._prologue.append(f"{flag} = False")
        self.loops[-1].passing[flag] = (target, word)
        self.write(f"{flag} = True; break")
