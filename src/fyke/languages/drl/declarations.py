"""Which types are events, and the fact type that each DRL type is to the rest of fyke."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from fyke.languages.drl import java
from fyke.languages.drl.syntax import milliseconds
from fyke.languages.drl.syntax.conditions import Annotation, Pattern
from fyke.languages.drl.syntax.declarations import Declare, Field
from fyke.languages.drl.syntax.expressions import Literal, Name, Temporal, TypeName
from fyke.languages.drl.temporal import MILLISECOND
from fyke.model import types as t
from fyke.model.errors import NOWHERE, suggestion
from fyke.model.types import FactType, Timing

if TYPE_CHECKING:
    from fyke.languages.drl.rulebase import RuleBase

ANY_OBJECT = "Object"

_ACCESSOR = re.compile(r"(?:get|set|is)([^a-z].*)")
_MILLIS_OF = re.compile(r"(\(\))?(\.time|\.getTime\(\))?$")
_MAY_BE_TIMED = re.compile("window|after|before|during|includes|overlap|coinc|me+t|start|finish")
"""It spares most rules a walk of their trees."""
_JAVA_NAMES: dict[t.Type, str] = {
    t.BOOL: "Boolean",
    t.INT: "Long",
    t.FLOAT: "Double",
    t.DECIMAL: "BigDecimal",
    t.STRING: "String",
    t.TIMESTAMP: "Date",
}


class Role(NamedTuple):
    """What makes a type an event."""

    timing: Timing = Timing(unit=MILLISECOND, clocked=True)
    expires: int | None = None
    """How long after its end an event is still held, in microseconds."""


def field_of(name: str) -> str:
    """The field that a getter or a setter stands for; any other name as it is."""
    if (found := _ACCESSOR.fullmatch(name)) is None:
        return name
    return (
        found[1] if found[1][:2].isupper() and found[1][1:] else found[1][0].lower() + found[1][1:]
    )


def as_declaration(kind: FactType) -> Declare:
    """A type of another language, as DRL would declare it. Any of its fields can be null."""

    def java_type(held: t.Type) -> TypeName:
        return TypeName("List" if isinstance(held, t.ListOf) else _JAVA_NAMES.get(held, ANY_OBJECT))

    return Declare(kind.name, fields=tuple(Field(f.name, java_type(f.type)) for f in kind.fields))


def roles_of(base: "RuleBase") -> dict[str, Role]:
    """A subtype has the role of its parent, as far as its own annotations do not change it."""
    written: dict[str, list[Annotation]] = {}
    for each in base.declares:
        written.setdefault(each.name.rpartition(".")[2], []).extend(each.annotations)
    roles = {name: Role(kind.timing) for name, kind in base.foreign.items() if kind.timing}
    for name in written:
        lineage = base.java.classes[name].lineage
        notes = {note.name.lower(): note for up in lineage[::-1] for note in written.get(up, ())}
        inherited = next((roles[up] for up in lineage if up in base.foreign and up in roles), None)
        if role := _role(base, name, notes, inherited):
            roles[name] = role
    for name in _used_as_events(base):
        if name != ANY_OBJECT and base.java.classes[name].open:
            roles.setdefault(name, Role())
    return roles


def _role(
    base: "RuleBase", name: str, notes: dict[str, Annotation], role: Role | None
) -> Role | None:
    if note := notes.get("role"):
        word = _argument(note).rpartition(".")[2].lower()
        if word not in ("event", "fact"):
            base.error("write @role(event) or @role(fact)", note)
        elif word == "event" and role is None and name in base.foreign:
            base.error(f"{name} is declared as a plain fact at {base.foreign[name].span}", note)
        elif word == "event":
            role = role or Role()
    if role is None:
        return None
    if name not in base.foreign:
        time, duration = (_field(base, name, notes.get(each)) for each in ("timestamp", "duration"))
        if time or duration:
            role = Role(Timing(time, unit=MILLISECOND, duration=duration, clocked=time is None))
    if (note := notes.get("expires")) is not None:
        text = _argument(note).partition(",")[0].removeprefix("value").strip(' ="')
        if (life := milliseconds(text)) is None:
            base.error(f"{text!r} is not a duration; write it as in @expires(1h30m)", note)
        elif life >= 0:
            role = role._replace(expires=int(life) * MILLISECOND)
    return role


def _argument(note: Annotation) -> str:
    return (note.argument or "").strip("\"' ")


def _field(base: "RuleBase", name: str, note: Annotation | None) -> str | None:
    if note is None:
        return None
    kind, field = base.java.classes[name], _MILLIS_OF.sub("", _argument(note))
    field = field if field in kind.fields else field_of(field)
    if not field.isidentifier():
        base.error(f"@{note.name} takes the name of one field", note)
    elif not kind.open and field not in kind.fields:
        base.error(f"{name} has no field {field!r}; {suggestion(field, kind.fields)}", note)
    else:
        return field
    return None


def _used_as_events(base: "RuleBase") -> Iterator[str]:
    """An imported class can have its role in its Java source, where only its use shows it."""
    for file in base.files:
        for owner in (*file.rules, *file.queries, *file.windows):
            if not _MAY_BE_TIMED.search(owner.text):
                continue
            nodes = list(owner.walk())
            patterns = [each for each in nodes if isinstance(each, Pattern)]
            operands = {
                side.name
                for each in nodes
                if isinstance(each, Temporal)
                for side in (each.left, each.right)
                if isinstance(side, Name)
            }
            for pattern in patterns:
                if pattern.windows or pattern.variable in operands or _times_itself(pattern):
                    yield pattern.type.simple


def _times_itself(pattern: Pattern) -> bool:
    return any(
        isinstance(node, Temporal) and Name("this") in (node.left, node.right)
        for constraint in pattern.constraints
        for node in constraint.walk()
    )


def fact_types(base: "RuleBase") -> dict[str, FactType]:
    """Those of other languages, the declared ones, and the others that are named, as open."""
    spans = {each.name.rpartition(".")[2]: each.span for each in reversed(base.declares)}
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


def _fields(base: "RuleBase", name: str, role: Role | None) -> Iterator[t.Field]:
    own = base.java.classes[name]
    written = {
        field.name: field.default
        for each in base.declares
        if each.name.rpartition(".")[2] in own.lineage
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
