"""The syntax tree of expressions: Java's, mvel's and those of constraints.

Parentheses leave no node. Names are not resolved: `a.b.C.d` is a chain of `Member`s, whether it
means fields, a package or a constant.
"""

from __future__ import annotations

import typing
from dataclasses import dataclass
from decimal import Decimal

from fyke.languages.drl.syntax.source import Node

LiteralKind = typing.Literal[
    "null",
    "boolean",
    "int",
    "long",
    "float",
    "double",
    "BigInteger",
    "BigDecimal",
    "char",
    "String",
]


@dataclass(frozen=True, slots=True)
class TypeName(Node):
    """`java.util.List<String>[]`. A wildcard is its upper bound, or `Object`."""

    name: str
    arguments: tuple[TypeName, ...] = ()
    dimensions: int = 0

    @property
    def simple(self) -> str:
        return self.name.rpartition(".")[2]


@dataclass(frozen=True, slots=True)
class Literal(Node):
    """A constant. `-1` is one literal. `'x'` is a char only in Java code; elsewhere a String."""

    value: bool | int | float | Decimal | str | None
    kind: LiteralKind


@dataclass(frozen=True, slots=True)
class Name(Node):
    """A variable, field, global or type; also `this` and `drools`."""

    name: str


@dataclass(frozen=True, slots=True)
class Member(Node):
    """`target.name`; null-safe as `target!.name` or mvel's `target.?name`."""

    target: Expression
    name: str
    null_safe: bool = False


@dataclass(frozen=True, slots=True)
class Call(Node):
    """`target.name(arguments)`, or with no target `name(arguments)`, such as `insert(x)`."""

    target: Expression | None
    name: str
    arguments: tuple[Expression, ...] = ()
    null_safe: bool = False


@dataclass(frozen=True, slots=True)
class Index(Node):
    """`target[index]`."""

    target: Expression
    index: Expression


@dataclass(frozen=True, slots=True)
class Unary(Node):
    """One of `!`, `-`, `+` and `~`."""

    operator: str
    operand: Expression


@dataclass(frozen=True, slots=True)
class Increment(Node):
    """`++` or `--`, before its target or after it."""

    operator: str
    target: Expression
    prefix: bool


@dataclass(frozen=True, slots=True)
class Binary(Node):
    """One of `|| && | ^ & == != < <= > >= << >> >>> + - * / %`, or mvel's `**`.

    An abbreviated restriction is written out: `n > 5 && < 9` is `n > 5 && n < 9`.
    """

    operator: str
    left: Expression
    right: Expression


@dataclass(frozen=True, slots=True)
class Relation(Node):
    """A DRL operator on values, or with `negated` its `not` form.

    The operator is `matches`, `contains`, `memberOf`, `soundslike`, `startsWith`, `endsWith` or
    `length`; the last three are written `str[..]`. `excludes` is a negated `contains`.
    """

    operator: str
    left: Expression
    right: Expression
    negated: bool = False


@dataclass(frozen=True, slots=True)
class In(Node):
    """`operand in (values)`; negated as `not in` or `notin`."""

    operand: Expression
    values: tuple[Expression, ...]
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Temporal(Node):
    """`left after[x, y] right` and the twelve others, with bounds as written, in milliseconds.

    A bound is an int, or `math.inf` for `*` and `-math.inf` for `-*`.
    """

    operator: str
    left: Expression
    right: Expression
    bounds: tuple[int | float, ...] = ()
    negated: bool = False


@dataclass(frozen=True, slots=True)
class InstanceOf(Node):
    """`operand instanceof Type`, which in Java may go on to name a variable."""

    operand: Expression
    type: TypeName
    variable: str | None = None


@dataclass(frozen=True, slots=True)
class Conditional(Node):
    """`test ? then : otherwise`."""

    test: Expression
    then: Expression
    otherwise: Expression


@dataclass(frozen=True, slots=True)
class Assign(Node):
    """`target = value`, or `+=` and the like. The target is a `Name`, `Member` or `Index`."""

    operator: str
    target: Expression
    value: Expression


@dataclass(frozen=True, slots=True)
class Cast(Node):
    """`(Type) operand`."""

    type: TypeName
    operand: Expression


@dataclass(frozen=True, slots=True)
class InlineCast(Node):
    """`operand#Type`: the constraint that holds it is false if the value is of another type."""

    operand: Expression
    type: TypeName


@dataclass(frozen=True, slots=True)
class ClassLiteral(Node):
    """`Type.class`."""

    type: TypeName


@dataclass(frozen=True, slots=True)
class New(Node):
    """`new Type(arguments)`."""

    type: TypeName
    arguments: tuple[Expression, ...] = ()


@dataclass(frozen=True, slots=True)
class NewArray(Node):
    """`new int[n][]` or `new int[] {1, 2}`. The type is the array's own, with every dimension."""

    type: TypeName
    sizes: tuple[Expression, ...] = ()
    initializer: ArrayLiteral | None = None


@dataclass(frozen=True, slots=True)
class ArrayLiteral(Node):
    """`{1, 2}`."""

    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class ListLiteral(Node):
    """mvel's `[1, 2]`."""

    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class MapLiteral(Node):
    """mvel's `["a": 1]`. Keys and values pair up in order."""

    keys: tuple[Expression, ...]
    values: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class With(Node):
    """mvel's `with (target) { a = 1, setB(2) }` or `target.{ a = 1 }`. Its value is the target.

    Each change starts from a field or method of the target, as those of `Modify` do.
    """

    target: Expression
    changes: tuple[Expression, ...]


Expression = (
    Literal
    | Name
    | Member
    | Call
    | Index
    | Unary
    | Increment
    | Binary
    | Relation
    | In
    | Temporal
    | InstanceOf
    | Conditional
    | Assign
    | Cast
    | InlineCast
    | ClassLiteral
    | New
    | NewArray
    | ArrayLiteral
    | ListLiteral
    | MapLiteral
    | With
)
