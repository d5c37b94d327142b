"""The errors that fyke raises, and the place in a rule file that one points to."""

import difflib
import linecache
import os
from collections.abc import Iterable
from dataclasses import dataclass

_WIDEST = 240
"""Of a longer line, such as a generated file has, an excerpt shows only the part that matters."""


@dataclass(frozen=True, slots=True)
class Span:
    """A place in a rule file. Lines and columns count from 1; column 0 means the whole line."""

    file: str = ""
    line: int = 0
    column: int = 0
    width: int = 0

    def __str__(self) -> str:
        nearby = self.file.removeprefix(os.getcwd() + os.sep)
        return f"{nearby}:{self.line}" if self.line else nearby

    def excerpt(self) -> str:
        """The line itself, with carets under the place if its column is known."""
        text = linecache.getline(self.file, self.line).rstrip()
        code = text.lstrip()
        if not code:
            return ""
        indent = max(0, self.column - 1 - (len(text) - len(code)))
        if len(code) > _WIDEST and indent > _WIDEST // 2:
            code, indent = f"...{code[indent - _WIDEST // 2 + 3 :]}", _WIDEST // 2
        code = code if len(code) <= _WIDEST else f"{code[:_WIDEST]}..."
        if not self.column:
            return f"    {code}"
        return f"    {code}\n    {' ' * indent}{'^' * min(max(1, self.width), _WIDEST)}"


NOWHERE = Span()


class FykeError(Exception):
    """The base of every error that fyke raises on purpose."""


class UsageError(FykeError):
    """An argument, an option or the shape of an input is wrong."""


class RunError(FykeError):
    """A run cannot go on."""


class RuleError(FykeError):
    """A rule or a type declaration is wrong."""

    message: str
    span: Span
    rule: str | None

    def __init__(self, message: str, span: Span = NOWHERE, rule: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.rule = rule

    def __str__(self) -> str:
        parts = (str(self.span), f"rule {self.rule}" if self.rule else "", self.message)
        return f"{': '.join(filter(None, parts))}\n{self.span.excerpt()}".rstrip()


class EvaluationError(Exception):
    """An expression has no value on one match. Runtimes report it; it never reaches the caller."""


OVERFLOW = "overflow"
DIVISION_BY_ZERO = "division by zero"


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or all of them."""
    names = list(known)
    if near := difflib.get_close_matches(name, names, n=1):
        return f"did you mean {near[0]!r}?"
    shown = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
    return f"there are: {shown}" if names else "there are none"
