"""Assignments to variables, fields and elements, as statements and as expressions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from fyke.languages.drl.java import members
from fyke.languages.drl.java.translation.code import ALL_FIELDS, Code
from fyke.languages.drl.java.translation.coercions import assigned, cast, typed
from fyke.languages.drl.java.translation.context import Context, translates
from fyke.languages.drl.java.translation.names import (
    class_path,
    field_name,
    is_value,
    no_field,
    read,
    shelf_for,
    subscript,
)
from fyke.languages.drl.java.translation.operators import operation
from fyke.languages.drl.java.types import INT, OBJECT, JavaType
from fyke.languages.drl.java.values.containers import item, set_item
from fyke.languages.drl.syntax.expressions import (
    Assign,
    Call,
    Expression,
    Increment,
    Index,
    Member,
    Name,
    With,
)
from fyke.languages.drl.syntax.source import Node


@dataclass(frozen=True, slots=True)
class Place:
    """Where a value can be stored. In the templates, `{}` stands for that value."""

    type: JavaType
    current: Code
    expression: str
    statement: str

    def store(self, value: Code, *, statement: bool) -> Code:
        before, _, after = (self.statement if statement else self.expression).rpartition("{}")
        return Code(before + value.source + after, self.type)


def _set(owner: object, attribute: str, value: Any) -> Any:
    setattr(owner, attribute, value)
    return value


def field_place(cx: Context, target: Code, name: str, node: Node, *, again: bool = False) -> Place:
    """If the field is to be read `again`, the target is still evaluated only once."""
    first, later = cx.kept(target) if again else (target.source, target.source)
    closed = cx.classes.closed(target.type)
    field = closed and closed.find(name)
    cx.changes(target, field_name(cx, target.type, name))
    if (closed and not field) or (shelf_for(cx, target.type) and target.type.primitive):
        return _nowhere(no_field(cx, target.type, name, node))
    current = read(cx, replace(target, source=later), name, node)
    if not field:
        source = cx.call(cx.unit.once(members.setter, name), first, "{}")
        return Place(OBJECT, current, source, source)
    source = cx.call(_set, first, cx.literal(field.attribute), "{}")
    direct = f"{first}.{field.attribute} = {{}}"
    return Place(field.type, current, source, direct if first == later else source)


def _nowhere(refused: Code) -> Place:
    return Place(OBJECT, refused, "{}", "{}")


def _place(cx: Context, node: Expression, *, again: bool) -> Place:
    if isinstance(node, Name):
        return _variable_place(cx, node, again=again)
    if isinstance(node, Member) and not class_path(cx, node.target):
        return field_place(cx, cx.value(node.target), node.name, node, again=again)
    if not isinstance(node, Index):
        return _nowhere(cx.refuse(node, "only a variable, a field or an element can be assigned"))
    target = cx.value(node.target)
    cx.changes(target, ALL_FIELDS)
    (first, later), (index, same) = cx.kept(target), cx.kept(subscript(cx, target, node))
    of, source = target.type.element or OBJECT, cx.call(set_item, first, index, "{}")
    return Place(of, Code(cx.call(item, later, same), of), source, source)


def _variable_place(cx: Context, node: Name, *, again: bool) -> Place:
    if cx.subject and cx.subject[0] is node:
        return field_place(cx, cx.subject[1], node.name, node, again=again)
    if cx.prologue is None:
        return _nowhere(cx.refuse(node, "a condition cannot assign; to compare, write =="))
    if not cx.scope.get(node.name):
        if node.name in cx.environment.globals:
            return _nowhere(cx.refuse(node, f"the global {node.name} cannot be assigned"))
        if not cx.mvel or again:
            return _nowhere(cx.value(node))
        cx.prologue.append(f"{cx.declare(node.name, OBJECT).source} = None")
    code = cx.value(node)
    cx.traces.fresh.discard(node.name)
    return Place(code.type, code, f"({code.source} := {{}})", f"{code.source} = {{}}")


def _combined(cx: Context, place: Place, operator: str, old: Code, by: Code, node: Node) -> Code:
    value = operation(cx, operator, old, by, node)
    if place.type.primitive and place.type != value.type:
        return cast(cx, value, place.type, node)
    return assigned(cx, value, place.type, node)


@translates(Assign)
def assignment(cx: Context, node: Assign, *, statement: bool = False) -> Code:
    place = _place(cx, node.target, again=node.operator != "=")
    if node.operator == "=":
        value = typed(cx, node.value, place.type)
        cx.traces.fresh.discard(value.root or "")
    else:
        value = _combined(cx, place, node.operator[:-1], place.current, cx.value(node.value), node)
    return place.store(value, statement=statement)


@translates(Increment)
def increment(cx: Context, node: Increment, *, statement: bool = False) -> Code:
    place, one = _place(cx, node.target, again=True), Code("1", INT)
    if node.prefix or statement:
        value = _combined(cx, place, node.operator[0], place.current, one, node)
        return place.store(value, statement=statement)
    old = cx.temporary()
    current = Code(f"({old} := {place.current.source})", place.current.type)
    stored = place.store(
        _combined(cx, place, node.operator[0], current, one, node), statement=False
    )
    return Code(f"({stored.source}, {old})[1]", place.type)


def _leftmost(node: Expression) -> Expression:
    while isinstance(node, Assign | Increment | Member | Index | Call) and node.target:
        node = node.target
    return node


def changes_of(cx: Context, target: Code, changes: tuple[Expression, ...]) -> Iterator[Expression]:
    """Each change of a `modify` or a `with`, to be translated while it is the current one."""
    outer = cx.subject
    for change in changes:
        first = _leftmost(change)
        # `modify($a) { $a.setB(1) }` says the same as `modify($a) { setB(1) }`.
        spelled_out = (
            isinstance(first, Name)
            and is_value(cx, first.name)
            and (first.name[0] == "$" or (first.name == target.root and isinstance(change, Call)))
        )
        cx.subject = None if spelled_out else (first, target)
        yield change
    cx.subject = outer


@translates(With)
def _with(cx: Context, node: With) -> Code:
    target = cx.value(node.target)
    first, again = cx.kept(target)
    subject = replace(target, source=again)
    steps = "".join(f", {cx.value(each).source}" for each in changes_of(cx, subject, node.changes))
    return Code(f"({first}{steps},)[0]", target.type)
