"""The declared types as flat rules see them: which fields have the same value on columns."""

from dataclasses import dataclass
from functools import cached_property

from fyke.languages.drl.flat.obstacles import Obstacle
from fyke.languages.drl.flat.operators import Term, Unfit
from fyke.languages.drl.java.types import Kind
from fyke.languages.drl.java.values.names import accessor
from fyke.languages.drl.java.values.objects import Class, Field
from fyke.languages.drl.rulebase import RuleBase
from fyke.languages.drl.syntax.expressions import Literal
from fyke.model import types as t
from fyke.model.expressions import Attr
from fyke.model.rules import Program
from fyke.model.signatures import constant

_HELD = {
    Kind.WHOLE: t.INT,
    Kind.REAL: t.FLOAT,
    Kind.DECIMAL: t.DECIMAL,
    Kind.BOOLEAN: t.BOOL,
    Kind.TEXT: t.STRING,
}


@dataclass(frozen=True, eq=False)
class Shape:
    kind: t.FactType
    java: Class
    enums: dict[str, str]
    """For each field that holds a constant, its enum."""
    computed: frozenset[str]
    """The fields whose default is worked out for each new object."""
    life: int | None
    """How long after its end an event is still held, if not for ever."""

    @property
    def name(self) -> str:
        return self.kind.name

    @cached_property
    def output(self) -> t.FactType:
        return t.FactType(self.name, self.kind.fields, declared=False, span=self.kind.span)

    def has(self, name: str) -> bool:
        return self.java.find(name) is not None

    def field(self, name: str | None) -> Field:
        """Raises Unfit unless the object would hold just what the record does."""
        if name is None or (found := self.java.find(name)) is None:
            raise Unfit
        held = t.TIMESTAMP if found.type.name == "Date" else _HELD.get(found.type.kind)
        if found.held is not held and found.name not in self.enums:
            raise Unfit
        return found


@dataclass(frozen=True)
class Bound:
    """The fact that a pattern matches."""

    var: str
    shape: Shape

    def read(self, name: str | None) -> Term:
        field = self.shape.field(name)
        attr = Attr(self.var, field.name, field.held)
        return Term(attr, not field.type.primitive, self.shape.enums.get(field.name))

    def got(self, getter: str) -> Term:
        return self.read(accessor(getter, 0))


class Shapes:
    def __init__(self, program: Program, base: RuleBase) -> None:
        self.globals = base.globals
        self._program, self._base = program, base
        declared = base.java.classes.declared
        self._enums = {name: each for name, each in declared.items() if each.constants}
        self._parents = {up for each in declared.values() for up in each.lineage[1:]}
        self._made: dict[str, Shape] = {}

    def read(self, name: str) -> Shape:
        if name in self._base.queries:
            raise Obstacle(f"it calls the query {name}")
        shape = self._shape(name)
        if name in self._parents:
            raise Obstacle(f"{name} has subtypes")
        if len(shape.kind.entries) > 1:
            raise Obstacle(f"{name} is read from several entry points")
        if (timing := shape.kind.timing) and timing.duration and not timing.time:
            raise Obstacle(f"{name} has a duration but no timestamp")
        return shape

    def made(self, name: str) -> Shape:
        shape = self._shape(name)
        if shape.kind.is_event:
            raise Obstacle(f"it inserts the event {name}, which has times of its own")
        if name in self._base.foreign:
            raise Obstacle(f"it inserts {name}, which is not declared in DRL")
        return shape

    def constant(self, enum: str, name: str) -> Term:
        if enum not in self._enums or name not in self._enums[enum].constants:
            raise Unfit
        return Term(constant(name), enum=enum)

    def _shape(self, name: str) -> Shape:
        if name not in self._made:
            kind, own = self._program.types.get(name), self._base.java.classes.declared.get(name)
            if kind is None or own is None or kind.open:
                raise Obstacle(f"the fields of {name} are not declared")
            types = {field.name: field.type.name for field in own.fields.values()}
            enums = {field: each for field, each in types.items() if each in self._enums}
            computed = frozenset(
                field.name
                for each in self._base.declares
                if each.simple in own.lineage
                for field in each.fields
                if field.default and not isinstance(field.default, Literal)
            )
            role = self._base.roles.get(name)
            self._made[name] = Shape(kind, own, enums, computed, role.expires if role else None)
        return self._made[name]
