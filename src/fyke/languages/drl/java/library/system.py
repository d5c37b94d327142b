"""What every object has; enums, exceptions and `Optional`; and `System`, which prints to stderr."""

import random
import sys
import time
import uuid
from dataclasses import dataclass
from typing import Any

from fyke.languages.drl.java.library.formats import formatted
from fyke.languages.drl.java.library.shelves import ANYTHING, ENUM, Shelf, shelf_of, shelved
from fyke.languages.drl.java.types import BOOLEAN, INT, LONG, OBJECT, STRING, VOID
from fyke.languages.drl.java.values.comparison import compare, equal
from fyke.languages.drl.java.values.containers import hash_code
from fyke.languages.drl.java.values.exceptions import Thrown, null_pointer
from fyke.languages.drl.java.values.objects import Constant, Instance, Record
from fyke.languages.drl.java.values.text import text
from fyke.model.rehearsal import is_rehearsal


@shelved("Class", new=False)
@dataclass(frozen=True)
class ClassName:
    """All that a rule can learn of a class."""

    _name: str

    def __str__(self) -> str:
        return f"class {self._name}"

    def get_name(self) -> str:
        return self._name

    def get_simple_name(self) -> str:
        return self._name


def type_name(value: object) -> str:
    """The simple name of a value's class."""
    if isinstance(value, Instance | Record):
        return value._class.name
    if isinstance(value, Thrown):
        return value.kind
    built_in = type(value).__module__ in ("builtins", "decimal", "datetime")
    return shelf_of(type(value)).name if built_in else type(value).__name__


def equals(a: object, b: object) -> bool:
    """Unlike `==`, this tells the BigDecimal 1.0 from 1.00."""
    return equal(a, b) and not (hasattr(a, "as_tuple") and type(a) is type(b) and str(a) != str(b))


def _write(printed: str) -> None:
    if not is_rehearsal():
        sys.stderr.write(printed)


def _required(value: object, message: str | None = None) -> object:
    if value is None:
        raise Thrown("NullPointerException", message)
    return value


ANYTHING.has(STRING, toString=text)
ANYTHING.has(BOOLEAN, equals=equals)
ANYTHING.has(INT, hashCode=hash_code, compareTo=compare)
ANYTHING.has(shelf_of(ClassName).type, getClass=lambda value: ClassName(type_name(value)))
ANYTHING.makes(lambda: object())

_objects = Shelf("Objects")
_objects.offers(BOOLEAN, equals=equals, isNull=lambda v: v is None, nonNull=lambda v: v is not None)
_objects.offers(STRING, toString=lambda v, null="null": null if v is None else text(v))
_objects.offers(INT, hashCode=hash_code, hash=lambda *values: hash_code(list(values)))
_objects.offers(
    OBJECT,
    requireNonNull=_required,
    requireNonNullElse=lambda value, other: other if value is None else value,
)

ENUM.has(STRING, name=text)
ENUM.has(INT, ordinal=lambda e: e._ordinal if isinstance(e, Constant) else [*e.__class__].index(e))

THROWABLE = Shelf("Throwable", Thrown, extends=ANYTHING)
THROWABLE.has(STRING, getMessage=lambda e: e.message, getLocalizedMessage=lambda e: e.message)
THROWABLE.has(OBJECT, getCause=lambda e: e.cause if isinstance(e.cause, Thrown) else None)
THROWABLE.has(VOID, printStackTrace=lambda e: _write(f"{text(e)}\n"))


def new_exception(kind: str, message: object = None, cause: object = None) -> Thrown:
    given = message if isinstance(message, Thrown) else cause
    return Thrown(kind, None if message is None else text(message), given)


@shelved("java.io.PrintStream", new=False)
class Printer:
    def println(self, value: object = "") -> None:
        _write(f"{text(value)}\n")

    def print(self, value: object) -> None:
        _write(text(value))

    def printf(self, *arguments: Any) -> None:
        _write(formatted(*arguments))

    format = printf

    def flush(self) -> None:
        sys.stderr.flush()


_system = Shelf("System")
_system.constants.update(out=Printer(), err=Printer())
_system.offers(LONG, currentTimeMillis=lambda: time.time_ns() // 10**6, nanoTime=time.monotonic_ns)
_system.offers(STRING, lineSeparator=lambda: "\n")

Shelf("java.util.UUID", extends=ANYTHING).offers(
    OBJECT, randomUUID=lambda: str(uuid.uuid4()), fromString=lambda given: str(uuid.UUID(given))
)


@shelved("java.util.Optional", new=False)
@dataclass(frozen=True)
class Maybe:
    _value: object

    def __str__(self) -> str:
        return "Optional.empty" if self._value is None else f"Optional[{text(self._value)}]"

    @staticmethod
    def of(value: object) -> "Maybe":
        if value is None:
            raise null_pointer("make an Optional of")
        return Maybe(value)

    @staticmethod
    def of_nullable(value: object) -> "Maybe":
        return Maybe(value)

    @staticmethod
    def empty() -> "Maybe":
        return Maybe(None)

    def is_present(self) -> bool:
        return self._value is not None

    def is_empty(self) -> bool:
        return self._value is None

    def get(self) -> object:
        if self._value is None:
            raise Thrown("NoSuchElementException", "No value present")
        return self._value

    def or_else(self, other: object) -> object:
        return other if self._value is None else self._value


@shelved("java.util.Random", "java.util.concurrent.ThreadLocalRandom")
class Random:
    """Java's linear congruential generator, so that a seed gives the same numbers."""

    _MULTIPLIER = 0x5DEECE66D

    def __init__(self, seed: int | None = None) -> None:
        self._state = random.getrandbits(48) if seed is None else seed ^ self._MULTIPLIER

    def _next(self, bits: int) -> int:
        self._state = (self._state * self._MULTIPLIER + 11) % 2**48
        return self._state >> (48 - bits)

    @staticmethod
    def current() -> "Random":
        return Random()

    def next_int(self, first: int | None = None, second: int | None = None) -> int:
        if first is None:
            return (self._next(32) + 2**31) % 2**32 - 2**31
        if second is not None:
            return first + self.next_int(second - first)
        if not 0 < first < 2**31:
            raise Thrown("IllegalArgumentException", "bound must be positive")
        if first & (first - 1) == 0:
            return first * self._next(31) >> 31
        while (drawn := self._next(31)) - drawn % first + first > 2**31:
            pass
        return drawn % first

    def next_double(self) -> float:
        return ((self._next(26) << 27) + self._next(27)) / 2**53

    def next_float(self) -> float:
        return self._next(24) / 2**24

    def next_boolean(self) -> bool:
        return bool(self._next(1))
