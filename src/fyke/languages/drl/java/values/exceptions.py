"""Java's exceptions, and the limit on loops. Whatever fails in rule code is an EvaluationError."""

from collections.abc import Iterator
from decimal import DecimalException
from functools import partial
from itertools import islice, repeat
from typing import NoReturn

from fyke.model.errors import DIVISION_BY_ZERO, OVERFLOW, EvaluationError, FykeError

MOST_ROUNDS = 10_000_000
"""Rounds of loops and calls of functions, together, in one consequence or test."""
LONGEST = 100_000_000
"""Characters in a string, or elements in an array, that rule code makes."""

_PARENTS = {
    "Throwable": None,
    "Exception": "Throwable",
    "Error": "Throwable",
    "AssertionError": "Error",
    "RuntimeException": "Exception",
    "IOException": "Exception",
    "InterruptedException": "Exception",
    "ParseException": "Exception",
    "NumberFormatException": "IllegalArgumentException",
    "IllegalFormatException": "IllegalArgumentException",
    "PatternSyntaxException": "IllegalArgumentException",
    "ArrayIndexOutOfBoundsException": "IndexOutOfBoundsException",
    "StringIndexOutOfBoundsException": "IndexOutOfBoundsException",
    "DateTimeParseException": "DateTimeException",
}


_JAVA_LANG = {"Throwable", "Error", "Exception"} | {
    f"{name}Exception"
    for name in (
        *("Runtime", "Arithmetic", "NullPointer", "ClassCast", "NumberFormat", "IllegalState"),
        *("IllegalArgument", "UnsupportedOperation", "IndexOutOfBounds", "ArrayIndexOutOfBounds"),
    )
}


class Thrown(EvaluationError):
    """A Java exception. One whose class is not known is taken for a RuntimeException."""

    def __init__(self, kind: str, message: str | None = None, cause: object = None) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message
        self.cause = cause

    def __str__(self) -> str:
        return self.kind if self.message is None else f"{self.kind}: {self.message}"

    def toString(self) -> str:
        return f"java.lang.{self}" if self.kind in _JAVA_LANG else str(self)

    def is_a(self, name: str) -> bool:
        kind: str | None = self.kind
        while kind and kind != name:
            kind = _PARENTS.get(kind, "RuntimeException")
        return kind is not None


class Runaway(EvaluationError):
    """Rule code that does not end. No `catch` stops this."""


def is_exception(name: str) -> bool:
    """Whether a class of this name is one of exceptions."""
    return name in _PARENTS or name.endswith("Exception")


def null_pointer(action: str) -> Thrown:
    return Thrown("NullPointerException", f"cannot {action} null")


def failure(error: Exception) -> Exception:
    """What Python or a host raised, as Java would have thrown it."""
    match error:
        case EvaluationError() | FykeError() | BrokenPipeError():
            return error
        case RecursionError():
            return Runaway("StackOverflowError: calls nest too deeply; does a recursion never end?")
        case MemoryError():
            return Runaway("OutOfMemoryError")
        case ZeroDivisionError():
            return Thrown("ArithmeticException", DIVISION_BY_ZERO)
        case OverflowError() | DecimalException():
            return Thrown("ArithmeticException", OVERFLOW)
        case AttributeError() if str(error).startswith("'NoneType'"):
            return null_pointer(f"use the field {str(error).split()[-1]} of")
        case TypeError() if "NoneType" in str(error) or "not None" in str(error):
            return null_pointer("compute with")
        case IndexError():
            return Thrown("IndexOutOfBoundsException", str(error))
    return Thrown(type(error).__name__, str(error), error)


def catchable(error: Exception) -> Thrown:
    """What a `catch` sees. An error that is not the rule's to handle goes on."""
    found = failure(error)
    if not isinstance(found, Thrown):
        raise found
    return found


def throwable(value: object) -> Exception:
    if isinstance(value, Exception):
        return value
    return null_pointer("throw") if value is None else Thrown("RuntimeException", str(value))


fuel = partial(repeat, False, MOST_ROUNDS)
"""Makes what loops draw their rounds from. It is passed on to functions, and stays empty."""


def exhausted() -> NoReturn:
    raise Runaway(f"a loop or recursion does not end within the limit of {MOST_ROUNDS:,} rounds")


def spend(left: Iterator[bool], rounds: int) -> None:
    """Charges a round that is dear, so that an endless loop ends before memory does."""
    next(islice(left, rounds, rounds), None)


def charged(left: Iterator[bool], built: object) -> object:
    """What `+` gave in a loop. A string is paid for by its length."""
    if isinstance(built, str):
        spend(left, sized(len(built)) >> 8)
    return built


def sized(size: int) -> int:
    if size > LONGEST:
        raise Runaway(f"OutOfMemoryError: a string or an array is longer than {LONGEST:,}")
    return size
