"""The syntax tree of a rule's or query's conditions: patterns and conditional elements."""

from __future__ import annotations

from dataclasses import dataclass

from fyke.languages.drl.syntax.expressions import Expression, TypeName
from fyke.languages.drl.syntax.source import Node
from fyke.languages.drl.syntax.statements import Block


@dataclass(frozen=True, slots=True)
class Annotation(Node):
    """`@name(argument)`. The argument is its trimmed text: unknown ones may hold anything."""

    name: str
    argument: str | None = None


@dataclass(frozen=True, slots=True)
class Binding(Node):
    """`$v : value`, or with `unify`, `$v := value`."""

    variable: str
    value: Expression
    unify: bool = False


@dataclass(frozen=True, slots=True)
class Window(Node):
    """`over window:time(size)`, in milliseconds, or `over window:length(size)`."""

    kind: str
    size: int


@dataclass(frozen=True, slots=True)
class Pattern(Node):
    """`$v : Type(positional; constraints) over window:.. from source`, or a call of a query.

    Only the name tells a call from a pattern. Bindings are taken out of tests, and go before them:
    `$a : age > 5` is `$a : age, age > 5`. Grouped accessors are written out: `a.(b == 1, c == 2)`
    is `a.b == 1 && a.c == 2`. `eval(x)` among the constraints is a `Call`.
    """

    type: TypeName
    variable: str | None = None
    positional: tuple[Expression, ...] = ()
    constraints: tuple[Binding | Expression, ...] = ()
    windows: tuple[Window, ...] = ()
    source: PatternSource | None = None
    annotations: tuple[Annotation, ...] = ()
    unify: bool = False  # `$v := Type()`
    pull: bool = False  # `?query(..)`


@dataclass(frozen=True, slots=True)
class And(Node):
    """Prefix, infix or implied; the items of an empty `when` are none."""

    items: tuple[Condition, ...] = ()


@dataclass(frozen=True, slots=True)
class Or(Node):
    """Prefix or infix. In `$v : (A() or B())` each pattern is given the variable."""

    items: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Not(Node):
    condition: Condition


@dataclass(frozen=True, slots=True)
class Exists(Node):
    condition: Condition


@dataclass(frozen=True, slots=True)
class Forall(Node):
    """Every match of the first pattern matches the rest; one alone holds for all of its type."""

    patterns: tuple[Pattern, ...]


@dataclass(frozen=True, slots=True)
class Eval(Node):
    test: Expression


@dataclass(frozen=True, slots=True)
class Aggregate(Node):
    """`$v : function(arguments)` in an accumulate. After `from` there is no variable."""

    variable: str | None
    function: str
    arguments: tuple[Expression, ...]
    unify: bool = False


@dataclass(frozen=True, slots=True)
class Accumulate(Node):
    """`accumulate(condition; aggregates; constraints)`: an element, or a pattern's source."""

    condition: Condition
    aggregates: tuple[Aggregate, ...]
    constraints: tuple[Binding | Expression, ...] = ()


@dataclass(frozen=True, slots=True)
class InlineAccumulate(Node):
    """`from accumulate(condition, init(..), action(..), reverse(..), result(..))`."""

    condition: Condition
    init: Block
    action: Block
    reverse: Block | None
    result: Expression


@dataclass(frozen=True, slots=True)
class Collect(Node):
    """`from collect(pattern)`."""

    pattern: Pattern


@dataclass(frozen=True, slots=True)
class From(Node):
    """`from expression`."""

    expression: Expression


@dataclass(frozen=True, slots=True)
class EntryPoint(Node):
    """`from entry-point "name"`."""

    name: str


@dataclass(frozen=True, slots=True)
class NamedWindow(Node):
    """`from window Name`, which a `declare window` defines."""

    name: str


PatternSource = From | EntryPoint | NamedWindow | Collect | Accumulate | InlineAccumulate
Condition = Pattern | And | Or | Not | Exists | Forall | Eval | Accumulate
