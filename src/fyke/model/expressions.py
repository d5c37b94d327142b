"""Typed expressions over the facts of a match. Equal expressions mean the same thing.

Build `Apply` through `fyke.model.signatures.apply`, which checks types and inserts conversions.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from operator import is_not
from typing import ClassVar, Literal, TypeAlias

from fyke.model.ids import pack
from fyke.model.types import BOOL, STRING, TIMESTAMP, Type, Value


@dataclass(frozen=True, slots=True)
class Const:
    value: Value = field(compare=False)
    type: Type
    _spelling: bytes = field(init=False, repr=False)

    def __post_init__(self) -> None:
        # Python has 1 == 1.0 == True and NaN != NaN; neither suits the sharing of nodes.
        object.__setattr__(self, "_spelling", pack(self.value))


@dataclass(frozen=True, slots=True)
class Attr:
    """A field of the fact that `var` binds."""

    var: str
    name: str
    type: Type


@dataclass(frozen=True, slots=True)
class FactId:
    var: str
    type: ClassVar[Type] = STRING


@dataclass(frozen=True, slots=True)
class Edge:
    """The start or end of the event that `var` binds."""

    var: str
    side: Literal["start", "end"]
    type: ClassVar[Type] = TIMESTAMP


@dataclass(frozen=True, slots=True)
class Gap:
    """`left - right <= limit`, in microseconds."""

    left: Edge
    right: Edge
    limit: int
    type: ClassVar[Type] = BOOL


@dataclass(frozen=True, slots=True)
class Before:
    """`first` comes before `second` in stream order; with `or_same`, or is that very fact."""

    first: str
    second: str
    or_same: bool = False
    type: ClassVar[Type] = BOOL


@dataclass(frozen=True, slots=True)
class Distinct:
    """The two variables bind different facts."""

    first: str
    second: str
    type: ClassVar[Type] = BOOL


@dataclass(frozen=True, slots=True)
class Apply:
    """A function of `fyke.model.functions`, by name."""

    function: str
    arguments: tuple["Expr", ...]
    type: Type


@dataclass(frozen=True, slots=True)
class Opaque:
    """User code, given held values, nulls too. Its result is converted to `type`."""

    function: Callable[..., object]
    arguments: tuple["Expr", ...]
    type: Type


AggregateName: TypeAlias = Literal[
    "count", "sum", "mean", "min", "max", "distinct", "stddev", "first", "last", "collect"
]


@dataclass(frozen=True, slots=True)
class Aggregate:
    """A summary of the window that claims the variable `window`. `count` has no argument."""

    window: str
    function: AggregateName
    argument: "Expr | None"
    type: Type


@dataclass(frozen=True, slots=True)
class ResultId:
    """In a call's arguments: the id of the first fact that the firing emits or inserts.

    If it makes none, the `derived_id` of the call itself, with no values.
    """

    type: ClassVar[Type] = STRING


Expr: TypeAlias = (
    Const | Attr | FactId | Edge | Gap | Before | Distinct | Apply | Opaque | Aggregate | ResultId
)
_COMPOUND = (Apply, Opaque, Aggregate)
_OF_ONE_FACT = (Attr, FactId, Edge)


def parts_of(expr: Expr) -> tuple[Expr, ...]:
    """Its arguments, or an aggregate's."""
    if isinstance(expr, Aggregate):
        return () if expr.argument is None else (expr.argument,)
    return expr.arguments if isinstance(expr, _COMPOUND) else ()


def walk(expr: Expr) -> Iterator[Expr]:
    """The expression and all its parts, outermost and leftmost first."""
    unvisited = [expr]
    while unvisited:
        yield (part := unvisited.pop())
        if isinstance(part, _COMPOUND):
            unvisited += parts_of(part)[::-1]


def aggregates_in(*expressions: Expr) -> list[Aggregate]:
    """Each once, in the order in which they are written."""
    parts = (part for each in expressions for part in walk(each))
    return list(dict.fromkeys(part for part in parts if isinstance(part, Aggregate)))


def variables(expr: Expr) -> frozenset[str]:
    """The variables that the expression reads. An aggregate reads its window's."""
    found: list[str] = []
    parts = [expr]
    for part in parts:
        if isinstance(part, _OF_ONE_FACT):
            found.append(part.var)
        elif isinstance(part, _COMPOUND):
            parts += parts_of(part)
            if isinstance(part, Aggregate):
                found.append(part.window)
        elif isinstance(part, Gap):
            found += part.left.var, part.right.var
        elif isinstance(part, Before | Distinct):
            found += part.first, part.second
    return frozenset(found)


def rewrite(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """The expression with `change` applied to every part, innermost and leftmost first."""
    if isinstance(expr, _COMPOUND):
        parts = parts_of(expr)
        changed = tuple([rewrite(each, change) for each in parts])
        if any(map(is_not, changed, parts)):
            if isinstance(expr, Apply):
                expr = Apply(expr.function, changed, expr.type)
            elif isinstance(expr, Opaque):
                expr = replace(expr, arguments=changed)
            else:
                expr = replace(expr, argument=changed[0])
    return change(expr)


def rename(expr: Expr, names: dict[str, str]) -> Expr:
    """The expression over other variables. Those not in `names` stay."""

    def new(var: str) -> str:
        return names.get(var, var)

    def change(part: Expr) -> Expr:
        match part:
            case Attr():
                return Attr(new(part.var), part.name, part.type)
            case FactId() | Edge():
                return replace(part, var=new(part.var))
            case Aggregate():
                return replace(part, window=new(part.window))
            case Gap(left, right, limit):
                return Gap(Edge(new(left.var), left.side), Edge(new(right.var), right.side), limit)
            case Before() | Distinct():
                return replace(part, first=new(part.first), second=new(part.second))
        return part

    return rewrite(expr, change)
