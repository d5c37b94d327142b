"""Which types are events: by their annotations or, if they are not declared here, by their use."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from fyke.languages.drl.declarations import ANY_OBJECT
from fyke.languages.drl.java.values.names import field_of
from fyke.languages.drl.syntax import milliseconds
from fyke.languages.drl.syntax.conditions import Annotation, Pattern
from fyke.languages.drl.syntax.expressions import Name, Temporal
from fyke.languages.drl.temporal import MILLISECOND
from fyke.model.errors import suggestion
from fyke.model.types import Timing

if TYPE_CHECKING:
    from fyke.languages.drl.rulebase import RuleBase

_MILLIS_OF = re.compile(r"(\(\))?(\.time|\.getTime\(\))?$")
_MAY_BE_TIMED = re.compile("window|after|before|during|includes|overlap|coinc|me+t|start|finish")
"""It spares most rules a walk of their trees."""


class Role(NamedTuple):
    """What makes a type an event."""

    timing: Timing = Timing(unit=MILLISECOND, clocked=True)
    expires: int | None = None
    """How long after its end an event is still held, in microseconds."""


def roles_of(base: "RuleBase") -> dict[str, Role]:
    """A subtype has the role of its parent, as far as its own annotations do not change it."""
    written: dict[str, list[Annotation]] = {}
    for each in base.declares:
        written.setdefault(each.simple, []).extend(each.annotations)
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
