"""Productions: rules over mutable objects, whose tests and consequence a front end has compiled.

A production's conditions are a sequence of *elements*, matched from left to right. A partial match
is a **row**: a tuple, to which each element appends its `width` of *slots*. So a front end knows
the slot of every variable, and a binding is just an expression over the row, read when it is used.
The elements nested in a `Quantified` or an `Accumulate` extend the row as it is at that point, and
their slots are gone afterwards.

Times are microseconds. An exception from compiled code is an error of that rule on that match.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, Protocol, TypeAlias, TypeVar

from fyke.model.errors import NOWHERE, Span
from fyke.model.objects import DEFAULT_ENTRY, Actions, Effects
from fyke.model.rules import UNCONTROLLED, Controls
from fyke.model.types import Value

Row: TypeAlias = tuple[Any, ...]

_Given = TypeVar("_Given")
_Result = TypeVar("_Result")


@dataclass(frozen=True, slots=True)
class Code(Generic[_Given, _Result]):
    """A compiled function of one argument: a row, or one object.

    Patterns share memories and indexes where their code has the very same function objects.
    """

    function: Callable[[_Given], _Result]
    text: str = field(default="", compare=False)
    span: Span = field(default=NOWHERE, compare=False)


@dataclass(frozen=True, slots=True)
class Constant:
    """A test of one object: what `read` gives is in `values`. It is hashed, never run rule by rule.

    On one type, all constants and thresholds with the same `name` must read the same thing.
    """

    name: str
    read: Code[Any, Hashable] = field(compare=False)
    values: frozenset[Hashable]


@dataclass(frozen=True, slots=True)
class Threshold:
    """A hint: the filters fail unless `read` gives at least `bound`, or at most if not `above`."""

    name: str
    read: Code[Any, Any] = field(compare=False)
    bound: int | float
    above: bool


@dataclass(frozen=True, slots=True)
class Key:
    """An equality join, by hash: `own` of the object equals `other` of the row before the pattern.

    Several equalities make one key, of tuples. None is a value like any other.
    """

    own: Code[Any, Hashable]
    other: Code[Row, Hashable]


class Interval(Protocol):
    """What the second slot of a `timed` pattern holds."""

    start: int
    end: int


Instant: TypeAlias = tuple[int, Literal["start", "end"]]
"""The first slot of a `timed` pattern, and an edge of its event."""


@dataclass(frozen=True, slots=True)
class TimeBound:
    """`left - right <= limit`. The engine tests it, and infers from it when events can be freed."""

    left: Instant
    right: Instant
    limit: int


@dataclass(frozen=True, slots=True)
class Match:
    """A pattern: each fact of `type` or a subtype that passes. Its slot holds the object.

    The order of testing is `constants`, `filters`, the window, `key`, `bounds`, `tests`.
    """

    type: str
    entry: str = DEFAULT_ENTRY
    constants: tuple[Constant, ...] = ()
    filters: tuple[Code[Any, object], ...] = ()
    """Given the object alone, when it is inserted or modified. Each passes if truthy."""
    thresholds: tuple[Threshold, ...] = ()
    key: Key | None = None
    tests: tuple[Code[Row, object], ...] = ()
    """Given the row with this pattern's slots already on it."""
    sift: Callable[[Row, Iterable[Any]], Iterable[object]] | None = field(
        default=None, compare=False
    )
    """A quicker way to ask whether each of many objects passes `tests`, given the row before the
    pattern. It has no effects, and may raise. Not for a `timed` pattern."""
    listens: frozenset[str] | None = None
    """A modify matches the fact again only if it sets one of these fields. None is all of them."""
    timed: bool = False
    """For events only: a second slot follows the object's, and holds its `Interval`."""
    bounds: tuple[TimeBound, ...] = ()
    """Between this pattern and earlier ones, all of them `timed`."""
    duration: int | None = None
    """A time window: an event leaves when the clock reaches its start plus this."""
    length: int | None = None
    """A length window: only the newest so many that pass `constants` and `filters`."""
    text: str = field(default="", compare=False)
    span: Span = field(default=NOWHERE, compare=False)
    variable: str = field(default="", compare=False)
    written: tuple["Check", ...] = field(default=(), compare=False)
    """For explanations: all its tests once more, one for each that the user wrote, in order."""

    @property
    def width(self) -> int:
        return 1 + self.timed


class Operands(Protocol):
    """What an explanation shows of a test. Neither method raises."""

    def values(self, row: Row) -> dict[str, Value]:
        """Those that it compares, each by its text."""

    def gap(self, row: Row) -> float:
        """How far apart its sides are, if it compares two numbers; else 0."""


@dataclass(frozen=True, slots=True)
class Check:
    """Keeps the rows for which `test` is truthy."""

    test: Code[Row, object]
    operands: Operands | None = field(default=None, compare=False)
    bounds: tuple[TimeBound, ...] = field(default=(), compare=False)
    """For explanations: what it amounts to, if it relates two events in time."""
    width: ClassVar[int] = 0


@dataclass(frozen=True, slots=True)
class Each:
    """One row for each item, which its slot holds. Tests of the item follow as `Check`s.

    With one item, this keeps a computed value. If the row is matched again, an item that is equal
    to one of the last time is the same match.
    """

    items: Code[Row, Iterable[Any]]
    width: ClassVar[int] = 1


@dataclass(frozen=True, slots=True)
class Quantified:
    """Keeps a row if some alternative has a match, or, if `negated`, if none has."""

    negated: bool
    alternatives: tuple[tuple["Element", ...], ...]
    text: str = field(default="", compare=False)
    """The negation within a `forall` has none."""
    span: Span = field(default=NOWHERE, compare=False)
    width: ClassVar[int] = 0


@dataclass(frozen=True, slots=True)
class Branch:
    """One alternative of an accumulate or a query, and what each of its complete rows gives."""

    elements: tuple["Element", ...]
    value: Code[Row, Any]


class Accumulator(Protocol):
    def add(self, value: Any) -> None: ...

    def remove(self, value: Any) -> bool:
        """Undoes the `add` of this very value. If it says False, a new accumulator is filled."""

    def result(self) -> Any:
        """Must not change with later calls of `add` or `remove`."""

    def residue(self) -> Any:
        """For a checkpoint: whatever of its state does not follow from the values that it has."""

    def resume(self, values: Sequence[Any], residue: Any) -> None:
        """Makes a new one like the one that had these values, oldest first, and that residue."""


@dataclass(frozen=True, slots=True)
class Accumulate:
    """One slot: the result over the values of all matches of the branches, even if there are none.

    Any change among those matches the row again. Tests of the result follow as `Check`s.
    """

    branches: tuple[Branch, ...]
    start: Code[Row, Accumulator]
    ordered: bool = False
    """Whether values must be added oldest first. Otherwise a modified one is added last."""
    width: ClassVar[int] = 1


@dataclass(frozen=True, slots=True)
class Ask:
    """One row for each answer of a query. Its slot holds a tuple: the value of each parameter."""

    query: str
    bound: tuple[bool, ...]
    arguments: Code[Row, Row]
    """Gives a value for each parameter: None for those that are not `bound`."""
    follows: bool = True
    """Whether later changes to the facts change the answers."""
    width: ClassVar[int] = 1


Element: TypeAlias = Match | Check | Each | Quantified | Accumulate | Ask


@dataclass(frozen=True, slots=True)
class Salience:
    """A salience for each match. `value` reads, and may be given, only the first `width` slots."""

    value: Code[Row, int]
    width: int


@dataclass(frozen=True, slots=True)
class Timer:
    """A match fires when the clock reaches each of some instants, while it holds, and not before.

    Both functions take the row and the clock, and give an instant, or None for no more. `first` is
    called when the match is made; `then`, at each instant, and must give a later one.
    """

    first: Callable[[Row, int], int | None]
    then: Callable[[Row, int], int | None] | None = None
    longest: int | None = None
    """If it fires once, at most this long after the match: lets the engine free events."""
    text: str = field(default="", compare=False)
    repeats: int | None = None
    """The most firings of one match."""


@dataclass(frozen=True, slots=True, eq=False)
class Production:
    """The branches of an `or` are productions with the same name, one after the other."""

    name: str
    elements: tuple[Element, ...]
    """With none, it matches once, in the first step."""
    consequence: Callable[[Row, Actions], object]
    effects: Effects = field(default_factory=Effects)
    salience: int | Salience = 0
    controls: Controls = UNCONTROLLED
    deadlines: tuple[tuple[int, int], ...] = ()
    """For a `not` that looks ahead: pairs of a `timed` pattern's slot and a duration. A match waits
    until the clock is past that long after the end of each such event."""
    timer: Timer | None = None
    effective: int | None = None
    expires: int | None = None
    """A match whose turn comes before `effective`, or at or after `expires`, is dropped."""
    text: str = ""
    """Of the consequence."""
    why: Callable[[], str] = str
    span: Span = NOWHERE

    @property
    def reason(self) -> str:
        """Why its front end could not make it a `Rule`. That is worked out only when asked."""
        return self.why()


@dataclass(frozen=True, slots=True, eq=False)
class ProductionQuery:
    """It has an answer for each match. If it is recursive, equal ones are one, so that it ends."""

    name: str
    parameters: tuple[str, ...]
    body: Callable[[tuple[bool, ...]], tuple[Branch, ...]]
    """The alternatives, for a call that binds these parameters. Their rows start with one slot: the
    tuple of arguments. Each `value` gives a tuple: every parameter, then every one of `outputs`.
    Raises RuleError if a parameter is needed yet not bound; never if all are bound."""
    outputs: tuple[str, ...] = ()
    """Further variables, which only a caller from outside the rules sees."""
    receive: Callable[[int, Value], Any] | None = None
    """Makes the nth argument of such a caller into what the body expects."""
    span: Span = NOWHERE
    reason: str = ""
    """Why it has no flat form among `Program.queries`."""


def alternatives(element: Element) -> tuple[tuple[Element, ...], ...]:
    """The sequences that are nested directly in the element."""
    if isinstance(element, Accumulate):
        return tuple(branch.elements for branch in element.branches)
    return element.alternatives if isinstance(element, Quantified) else ()


def walk(elements: Iterable[Element]) -> Iterator[Element]:
    """The elements and all that are nested in them."""
    for element in elements:
        yield element
        for nested in alternatives(element):
            yield from walk(nested)
