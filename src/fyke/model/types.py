"""The types of values and of facts.

A value is held as the Python object named beside its type, or as None for null. The engine owns
its lists and dicts and never changes them, so they are copied on the way in and out.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, TypeAlias

from fyke.model.errors import NOWHERE, Span
from fyke.model.schedules import Schedule

Value: TypeAlias = Any


class Scalar(Enum):
    BOOL = "bool"
    INT = "int"  # int, within int64
    FLOAT = "float"
    DECIMAL = "decimal"  # Decimal, as `values.fit_decimal` leaves it
    STRING = "string"
    BYTES = "bytes"
    TIMESTAMP = "timestamp"  # datetime in UTC
    DURATION = "duration"  # timedelta
    ANY = "any"  # any of the above, a list of them, or a dict of them with string keys

    def __str__(self) -> str:
        return self.value


BOOL, INT, FLOAT, DECIMAL, STRING, BYTES, TIMESTAMP, DURATION, ANY = Scalar
NUMBERS = (INT, FLOAT, DECIMAL)


@dataclass(frozen=True, slots=True)
class ListOf:
    """Held as a list."""

    item: "Type"

    def __str__(self) -> str:
        return f"list of {self.item}"


@dataclass(frozen=True, slots=True)
class Field:
    """A named value. Any field can be null; an input table may lack only an `optional` one."""

    name: str
    type: "Type"
    optional: bool = field(default=False, compare=False)
    default: Value = field(default=None, compare=False)
    """What the field holds when a record does not mention it."""
    nullable: bool = field(default=True, compare=False)
    """If not, input that gives it null gets the default too."""
    factory: Callable[[], object] | None = field(default=None, compare=False)
    """Gives each record that does not mention the field a value of its own, read as input is."""
    check: Callable[[Value], object] | None = field(default=None, compare=False)
    """Raises EvaluationError for input that is of the type, yet is no value of the field."""
    alias: str | None = field(default=None, compare=False)
    """In a nested record, a name that input may use instead."""


@dataclass(frozen=True, slots=True)
class Record:
    """A nested record, held as a dict with exactly these keys, in this order."""

    fields: tuple[Field, ...]

    def __str__(self) -> str:
        return f"record({', '.join(each.name for each in self.fields)})"


Type: TypeAlias = Scalar | ListOf | Record


def holds_any(kind: Type) -> bool:
    if isinstance(kind, Record):
        return any(holds_any(each.type) for each in kind.fields)
    return holds_any(kind.item) if isinstance(kind, ListOf) else kind is ANY


@dataclass(frozen=True, slots=True)
class Timing:
    """Where an event's interval comes from. With no `time` field, from the record's envelope."""

    time: str | None = None
    end: str | None = None
    unit: int = 1_000_000
    """Microseconds in one unit of a time that is given as a number."""
    format: str | None = None
    """The `strptime` format of times given as text."""
    duration: str | None = None
    """The field that says how long after `time` the event ends, in `unit`s; instead of `end`."""
    clocked: bool = False
    """Whether an event that comes with no time gets the clock's, rather than being invalid."""

    @property
    def is_point(self) -> bool:
        """Whether every event that is read from input has `start == end`."""
        return self.time is not None and self.end is None and self.duration is None


@dataclass(frozen=True, slots=True)
class FactType:
    """A type of fact: an event type if it has a `timing`, else a plain one."""

    name: str
    fields: tuple[Field, ...]
    timing: Timing | None = None
    key: tuple[str, ...] = ()
    """Plain types only. A new fact replaces the one with equal values here, nulls included."""
    id: str | None = None
    """The field whose value, as text, is the fact's id."""
    columns: tuple[tuple[str, str], ...] = ()
    """Pairs of a field and the input column that fills it."""
    line: str | None = None
    """A regular expression whose named groups are the fields, for text logs."""
    declared: bool = True
    """False for a type that `emit` only names. Its facts are output, and feed no rule."""
    open: bool = False
    """Whether a fact may have any fields. They are then its `subject`, and `fields` is empty."""
    entries: tuple[str, ...] = field(default=(), compare=False)
    """The entry points from which productions read it. The default one is the empty name."""
    span: Span = field(default=NOWHERE, compare=False)
    partial: bool = False
    """Its events are partial matches that only rules make. They are not output, and in a list of
    causes their own causes stand in their place."""
    distinct: bool = False
    """Its emitted events are a set: a second with equal values and interval is dropped."""
    queued: bool = False
    """Each of its events enters in a round of its own, once all that came before it has fired."""
    schedule: Schedule | None = None
    """Its events are points with no fields, which only a timer makes: ticks."""
    ttl: int | None = None
    """Plain types only: how long after it entered a fact expires."""

    @property
    def is_event(self) -> bool:
        return self.timing is not None

    @property
    def entry(self) -> str | None:
        """Where a record goes that names no entry point; None for the default one."""
        return (self.entries[0] or None) if len(self.entries) == 1 else None

    def position(self, name: str) -> int:
        """Where a field's value stands in a fact's values."""
        return [each.name for each in self.fields].index(name)
