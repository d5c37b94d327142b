"""The syntax tree of the statements in consequences, functions and inline accumulates."""

from __future__ import annotations

from dataclasses import dataclass

from fyke.languages.drl.syntax.expressions import Expression, TypeName
from fyke.languages.drl.syntax.source import Node


@dataclass(frozen=True, slots=True)
class Block(Node):
    """Statements with a scope of their own. An empty statement is an empty block."""

    statements: tuple[Statement, ...] = ()


@dataclass(frozen=True, slots=True)
class Evaluate(Node):
    """An expression used as a statement."""

    expression: Expression


@dataclass(frozen=True, slots=True)
class Local(Node):
    """One variable: `int a = 1, b;` is two of these in a row. `var` has no type."""

    type: TypeName | None
    name: str
    value: Expression | None = None


@dataclass(frozen=True, slots=True)
class Modify(Node):
    """`modify(target) { setA(1), b = 2, getItems().add(x) }`.

    The changes are as written: the leftmost `Name`, or `Call` without a target, of each is a field
    or method of the target, while arguments and right-hand sides are in the enclosing scope.
    """

    target: Expression
    changes: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class If(Node):
    test: Expression
    then: Statement
    otherwise: Statement | None = None


@dataclass(frozen=True, slots=True)
class While(Node):
    test: Expression
    body: Statement


@dataclass(frozen=True, slots=True)
class DoWhile(Node):
    body: Statement
    test: Expression


@dataclass(frozen=True, slots=True)
class For(Node):
    setup: tuple[Statement, ...]
    test: Expression | None
    updates: tuple[Expression, ...]
    body: Statement


@dataclass(frozen=True, slots=True)
class ForEach(Node):
    """`for (T name : items)`, or mvel's `foreach (name : items)`, which needs no type."""

    type: TypeName | None
    name: str
    items: Expression
    body: Statement


@dataclass(frozen=True, slots=True)
class Case(Node):
    """`default` has no labels. A `case x ->` is given a closing `Break`."""

    labels: tuple[Expression, ...]
    statements: tuple[Statement, ...]


@dataclass(frozen=True, slots=True)
class Switch(Node):
    subject: Expression
    cases: tuple[Case, ...]


@dataclass(frozen=True, slots=True)
class Labelled(Node):
    label: str
    body: Statement


@dataclass(frozen=True, slots=True)
class Break(Node):
    label: str | None = None


@dataclass(frozen=True, slots=True)
class Continue(Node):
    label: str | None = None


@dataclass(frozen=True, slots=True)
class Return(Node):
    value: Expression | None = None


@dataclass(frozen=True, slots=True)
class Throw(Node):
    value: Expression


@dataclass(frozen=True, slots=True)
class Catch(Node):
    types: tuple[TypeName, ...]
    name: str
    body: Block


@dataclass(frozen=True, slots=True)
class Try(Node):
    body: Block
    catches: tuple[Catch, ...] = ()
    final: Block | None = None


Statement = (
    Block
    | Evaluate
    | Local
    | Modify
    | If
    | While
    | DoWhile
    | For
    | ForEach
    | Switch
    | Labelled
    | Break
    | Continue
    | Return
    | Throw
    | Try
)
