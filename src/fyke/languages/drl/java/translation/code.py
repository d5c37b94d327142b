"""Translated expressions, and the variables that they can name."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fyke.languages.drl.java.types import JavaType
from fyke.languages.drl.syntax.expressions import Temporal

THIS = "this"
ALL_FIELDS = "*"


@dataclass(slots=True)
class Code:
    """A Python expression that can stand as an operand as it is."""

    source: str
    type: JavaType
    variables: frozenset[str] = frozenset()
    """The scope's variables that it uses, and `this`."""
    reads: frozenset[tuple[str, str]] = frozenset()
    """Pairs of such a variable and a field that is read through it, or `*` for any field."""
    guard: str | None = None
    """False where a `!.` meets null or a `#` another type. The value is then null."""
    root: str | None = None
    """The variable that the expression is, if it is nothing more."""
    within: tuple[str, str] | None = None
    """The variable and the field that the expression is, if it is nothing more."""
    present: bool = False
    """Whether it is known not to be null, though its type could be."""


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    type: JavaType
    source: str
    local: bool = False
    """Whether `source` is a Python variable of the function that is being written."""


class Scope:
    """Variables by name. In a pattern there is also `this`, whose fields go by bare names."""

    def __init__(self, parent: "Scope | None" = None) -> None:
        self.parent = parent
        self.own: dict[str, Variable] = {}
        self.this: Variable | None = parent.this if parent else None
        self.operator: Callable[[Temporal, Scope], Code | None] | None = (
            parent.operator if parent else None
        )
        """Translates the temporal operators."""

    def __iter__(self) -> Iterator[str]:
        yield from self.own
        yield from self.parent or ()

    def declare(self, name: str, type: JavaType, source: str, *, local: bool = False) -> Variable:
        """Every value that `source` gives must be of the type; OBJECT is always right."""
        self.own[name] = Variable(name, type, source, local)
        return self.own[name]

    def get(self, name: str) -> Variable | None:
        return self.own.get(name) or (self.parent.get(name) if self.parent else None)

    def child(self) -> "Scope":
        return Scope(self)

    def as_it_is(self) -> "Scope":
        """A copy, which later declarations do not change."""
        copy = Scope(self.parent.as_it_is() if self.parent else None)
        copy.own, copy.this, copy.operator = dict(self.own), self.this, self.operator
        return copy

    def within(self, type: JavaType, source: str) -> "Scope":
        """The scope of a pattern's constraints."""
        inner = Scope(self)
        inner.this = Variable(THIS, type, source)
        return inner
