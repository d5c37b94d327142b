"""The fact type that each DRL type is to the rest of fyke, and the other way round."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from fyke.languages.drl import java
from fyke.languages.drl.syntax.declarations import Declare, Field
from fyke.languages.drl.syntax.expressions import Literal, TypeName
from fyke.model import types as t
from fyke.model.errors import NOWHERE
from fyke.model.types import FactType

if TYPE_CHECKING:
    from fyke.languages.drl.roles import Role
    from fyke.languages.drl.rulebase import RuleBase

ANY_OBJECT = "Object"

_JAVA_NAMES: dict[t.Type, str] = {
    t.BOOL: "Boolean",
    t.INT: "Long",
    t.FLOAT: "Double",
    t.DECIMAL: "BigDecimal",
    t.STRING: "String",
    t.TIMESTAMP: "Date",
}


def as_declaration(kind: FactType) -> Declare:
    """A type of another language, as DRL would declare it. Any of its fields can be null."""

    def java_type(held: t.Type) -> TypeName:
        return TypeName("List" if isinstance(held, t.ListOf) else _JAVA_NAMES.get(held, ANY_OBJECT))

    return Declare(kind.name, fields=tuple(Field(f.name, java_type(f.type)) for f in kind.fields))


def fact_types(base: "RuleBase") -> dict[str, FactType]:
    """Those of other languages, the declared ones, and the others that are named, as open."""
    spans = {each.simple: each.span for each in reversed(base.declares)}
    types = {}
    for name in (*base.foreign, *reversed(spans), *sorted(base.entries), *_imported(base)):
        own = base.java.classes[name]
        if name in types or own.constants:
            continue
        lineage = (*own.lineage, ANY_OBJECT)
        entries = tuple(sorted({entry for up in lineage for entry in base.entries.get(up, ())}))
        role = base.roles.get(name)
        if kind := base.foreign.get(name):
            types[name] = replace(kind, entries=entries)
            continue
        read = sorted({field for up in lineage for field in base.fields.get(up, ())})
        types[name] = FactType(
            name,
            () if own.open else tuple(_fields(base, name, role)),
            role.timing if role else None,
            columns=tuple((field, field) for field in read) if own.open else (),
            open=own.open,
            entries=entries,
            span=spans.get(name, NOWHERE),
        )
    return types


def _imported(base: "RuleBase") -> list[str]:
    program = base.java
    return [name for name in program.classes.imported if program.type(name).kind is java.Kind.CLASS]


def _fields(base: "RuleBase", name: str, role: "Role | None") -> Iterator[t.Field]:
    own = base.java.classes[name]
    written = {
        field.name: field.default
        for each in base.declares
        if each.simple in own.lineage
        for field in each.fields
    }
    for field in own.fields.values():
        held = t.Field(field.name, field.held, True, nullable=not field.type.primitive)
        if _is_narrower(base, field):
            held = replace(held, check=partial(_check, base.java, field))
        if role and field.name == role.timing.time:
            yield t.Field(field.name, field.held)
        elif isinstance(written.get(field.name), Literal | None):
            yield replace(held, default=_default(field))
        else:
            yield replace(held, default=field.type.zero, factory=partial(_default, field))


def _is_narrower(base: "RuleBase", field: java.Field) -> bool:
    """Whether the field takes only some values of the type that it is held as."""
    if field.type.kind in (java.Kind.LIBRARY, java.Kind.ARRAY, java.Kind.CHAR):
        return field.held is not t.TIMESTAMP
    return base.java.classes.closed(field.type) is not None


def _check(program: java.Program, field: java.Field, value: t.Value) -> None:
    if value is not None:
        field.convert(program.classes.received(value))


def _default(field: java.Field) -> t.Value:
    return java.export(field.default())
