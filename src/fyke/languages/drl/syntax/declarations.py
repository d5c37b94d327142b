"""The syntax tree of a DRL file and of what stands at its top level."""

from dataclasses import dataclass

from fyke.languages.drl.syntax.conditions import And, Annotation, Pattern
from fyke.languages.drl.syntax.expressions import Expression, TypeName
from fyke.languages.drl.syntax.source import Node
from fyke.languages.drl.syntax.statements import Block


@dataclass(frozen=True, slots=True)
class Import(Node):
    """The kind is `type`, `static`, `function` or `accumulate`, which alone has an alias.

    A wildcard's name is without its `.*`.
    """

    name: str
    kind: str = "type"
    wildcard: bool = False
    alias: str | None = None


@dataclass(frozen=True, slots=True)
class Global(Node):
    type: TypeName
    name: str


@dataclass(frozen=True, slots=True)
class Parameter(Node):
    type: TypeName | None
    name: str


@dataclass(frozen=True, slots=True)
class Function(Node):
    """The result is `void`, a type, or absent."""

    result: TypeName | None
    name: str
    parameters: tuple[Parameter, ...]
    body: Block


@dataclass(frozen=True, slots=True)
class Field(Node):
    name: str
    type: TypeName
    default: Expression | None = None
    annotations: tuple[Annotation, ...] = ()


@dataclass(frozen=True, slots=True)
class EnumConstant(Node):
    name: str
    arguments: tuple[Expression, ...] = ()


@dataclass(frozen=True, slots=True)
class Declare(Node):
    """`declare Name`, whose name may be qualified; with constants, `declare enum Name`."""

    name: str
    extends: TypeName | None = None
    annotations: tuple[Annotation, ...] = ()
    fields: tuple[Field, ...] = ()
    constants: tuple[EnumConstant, ...] = ()

    @property
    def simple(self) -> str:
        """The name without its package, by which types go."""
        return self.name.rpartition(".")[2]


@dataclass(frozen=True, slots=True)
class DeclareEntryPoint(Node):
    name: str
    annotations: tuple[Annotation, ...] = ()


@dataclass(frozen=True, slots=True)
class DeclareWindow(Node):
    name: str
    pattern: Pattern
    annotations: tuple[Annotation, ...] = ()


@dataclass(frozen=True, slots=True)
class Timer(Node):
    """The kind is `int`, `expr` or `cron`; `duration(d)` is an `int` with no period.

    The delay and period of an `int` are literals, in milliseconds. `start` and `end` are as
    written, a date being a String literal.
    """

    kind: str
    delay: Expression | None = None
    period: Expression | None = None
    cron: str | None = None
    start: Expression | None = None
    end: Expression | None = None
    repeat_limit: int | None = None


@dataclass(frozen=True, slots=True)
class Attribute(Node):
    """An attribute under its name as written, such as `no-loop`; `duration` is named `timer`.

    `salience` and `enabled` hold any expression and `timer` a `Timer`. The flags hold a boolean
    `Literal`, and the groups, dates and `dialect` (`java` or `mvel`) a String `Literal`.
    """

    name: str
    value: Expression | Timer


@dataclass(frozen=True, slots=True)
class Rule(Node):
    """The attributes include those of the file that the rule does not set itself, each once."""

    name: str
    extends: str | None
    annotations: tuple[Annotation, ...]
    attributes: tuple[Attribute, ...]
    when: And
    then: Block
    dialect: str = "java"


@dataclass(frozen=True, slots=True)
class Query(Node):
    name: str
    parameters: tuple[Parameter, ...]
    annotations: tuple[Annotation, ...]
    when: And


@dataclass(frozen=True, slots=True)
class File(Node):
    """Each kind of declaration in the order of the file."""

    package: str = ""
    imports: tuple[Import, ...] = ()
    globals: tuple[Global, ...] = ()
    functions: tuple[Function, ...] = ()
    types: tuple[Declare, ...] = ()
    entry_points: tuple[DeclareEntryPoint, ...] = ()
    windows: tuple[DeclareWindow, ...] = ()
    queries: tuple[Query, ...] = ()
    rules: tuple[Rule, ...] = ()
    dialect: str = "java"
