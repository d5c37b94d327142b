"""Calls of methods, of static methods, and of the rule files' functions."""

from collections.abc import Sequence

from fyke.languages.drl.java import members
from fyke.languages.drl.java.library import Method, Shelf
from fyke.languages.drl.java.translation.actions import ACTIONS, action
from fyke.languages.drl.java.translation.assignments import field_place
from fyke.languages.drl.java.translation.code import ALL_FIELDS, Code
from fyke.languages.drl.java.translation.coercions import (
    SCALARS,
    checked,
    condition,
    numeric,
    typed,
)
from fyke.languages.drl.java.translation.comparisons import check_pattern
from fyke.languages.drl.java.translation.context import Context, Signature, translates
from fyke.languages.drl.java.translation.names import (
    SESSION_NAMES,
    class_path,
    field_name,
    host_name,
    imported_host_name,
    known_class,
    read,
    shelf_for,
    static_owners,
    through,
)
from fyke.languages.drl.java.translation.operators import promoted
from fyke.languages.drl.java.translation.outside import host_call
from fyke.languages.drl.java.types import CHAR, INT, OBJECT, STRING, JavaType, Kind
from fyke.languages.drl.java.values.exceptions import spend
from fyke.languages.drl.java.values.names import accessor, capitalised, snake_case
from fyke.languages.drl.syntax.expressions import Call, Cast, Name
from fyke.model.errors import suggestion

_READERS = frozenset(
    {"get", "getOrDefault", "size", "length", "isEmpty", "equals", "hashCode", "toString", "name"}
    | {"contains", "containsKey", "containsAll", "indexOf", "keySet", "values", "entrySet"}
    | {"compareTo", "intValue", "longValue", "doubleValue", "equalsIgnoreCase", "startsWith"}
)
"""Methods that change nothing, whatever the class."""
_USUAL_RESULTS = {
    ("size", 0): INT,
    ("length", 0): INT,
    ("charAt", 1): CHAR,
    ("toString", 0): STRING,
}
_REGULAR = ("matches", "split", "replaceAll", "replaceFirst")
_SESSIONS = ("KieRuntime", "KieSession", "RuleContext", "KnowledgeHelper")
_INERT = (*_SESSIONS, "PrintStream", "AgendaGroup", "Rule")
"""Classes whose methods change no object."""
_HARMLESS = ("getRule", "setFocus", "getCurrentTime")
"""A chain of calls from `drools` that leads to one of these does nothing to facts."""
_JOINED = "".join
_PRINTING_ROUNDS = 20


@translates(Call)
def call(cx: Context, node: Call, *, statement: bool = False) -> Code:
    target = node.target
    if target is None:
        return _bare_call(cx, node, statement=statement)
    if (
        isinstance(target, Name)
        and target.name in SESSION_NAMES
        and node.name in ACTIONS
        and cx.actions
    ):
        return _action(cx, node, statement=statement)
    if path := class_path(cx, target):
        return _static_call(cx, ".".join(path), node) or _class_call(cx, path, node, statement)
    direct, sessions = statement and not node.null_safe, cx.traces.sessions

    def use(receiver: Code) -> Code:
        if node.name in _HARMLESS and receiver.type.name in _INERT and not receiver.root:
            cx.traces.sessions = sessions
        return _method(cx, receiver, node, statement=direct)

    return through(cx, node, use)


def _action(cx: Context, node: Call, *, statement: bool) -> Code:
    return _dear(cx, action(cx, node, statement=statement))


def _dear(cx: Context, code: Code) -> Code:
    """In a loop, what leaves a fact or a line behind counts for several rounds."""
    if not cx.loops:
        return code
    return Code(f"({cx.call(spend, cx.fuel(), str(_PRINTING_ROUNDS))} or {code.source})", code.type)


def _bare_call(cx: Context, node: Call, *, statement: bool) -> Code:
    environment, name = cx.environment, node.name
    if cx.subject and cx.subject[0] is node:
        return _method(cx, cx.subject[1], node, statement=statement)
    if name in environment.functions:
        return _function_call(cx, environment.functions[name], node)
    if name in ACTIONS and not cx.constraint and name not in environment.statics:
        return _action(cx, node, statement=statement)
    if name == "eval" and cx.constraint and len(node.arguments) == 1:
        return condition(cx, node.arguments[0])
    for owner in static_owners(cx, name):
        if found := _static_call(cx, owner, node):
            return found
    this = cx.scope.this
    shelf = this and shelf_for(cx, this.type)
    own = accessor(name, len(node.arguments)) or (shelf and name in shelf.methods)
    likely_own = this and (own or not (shelf or node.arguments)) and name not in environment.statics
    if not likely_own and (host := imported_host_name(cx, name, node)):
        return host_call(cx, host, _lent(cx, node), statement=statement)
    if this and (own or not shelf):
        return _method(cx, cx.use(this), node, statement=False)
    return cx.refuse(
        node, f"there is no function {name}; {suggestion(name, environment.functions)}"
    )


def _lent(cx: Context, node: Call) -> list[str]:
    """The arguments for code that may read them, change them or keep them."""
    arguments = [cx.value(each) for each in node.arguments]
    lend(cx, arguments)
    return [each.source for each in arguments]


def lend(cx: Context, arguments: Sequence[Code]) -> None:
    cx.escapes(*arguments)
    cx.traces.silent.add(None)
    cx.traces.assigned.add(ALL_FIELDS)
    for each in arguments:
        if each.root and each.type.kind not in SCALARS:
            cx.changes(each, ALL_FIELDS)


def _function_call(cx: Context, function: Signature, node: Call) -> Code:
    if len(node.arguments) != len(function.parameters):
        wanted = ", ".join(map(str, function.parameters))
        return cx.refuse(
            node, f"{node.name} takes {len(function.parameters)} arguments: ({wanted})"
        )
    arguments = [typed(cx, *pair) for pair in zip(node.arguments, function.parameters, strict=True)]
    lend(cx, arguments)
    sources = ", ".join([cx.fuel(), *(each.source for each in arguments)])
    return Code(f"{function.source}({sources})", function.result)


def _class_call(cx: Context, path: list[str], node: Call, statement: bool) -> Code:
    if cx.classes.closed(owner := cx.classes.type(".".join(path))):
        return cx.refuse(node, f"{owner} has no static method {node.name}")
    host = host_name(cx, [*path, node.name], node)
    return host_call(cx, host, _lent(cx, node), statement=statement)


def _static_call(cx: Context, owner: str, node: Call) -> Code | None:
    """None unless the library or a declared enum has the method."""
    of, count = cx.classes.type(owner), len(node.arguments)
    if closed := cx.classes.closed(of):
        if closed.constants and (node.name, count) == ("values", 0):
            return Code(f"[*{cx.unit.constant(closed.constants)}.values()]", of.array())
        if closed.constants and (node.name, count) == ("valueOf", 1):
            return Code(cx.call(cx.unit.once(getattr, closed, "value_of"), *_lent(cx, node)), of)
        return None
    shelf = known_class(cx, owner)
    method = shelf and shelf.statics.get(node.name)
    if not method:
        return None
    if not method.takes(count):
        return cx.refuse(node, f"{of}.{node.name} with {count} arguments is not supported")
    arguments = [cx.value(each) for each in node.arguments]
    result = method.result
    if of.name == "Math":
        arguments = [numeric(cx, each) for each in arguments]
        if result is OBJECT:
            result = promoted(*(each.type for each in arguments))
    elif of.name in ("Collections", "Arrays") and arguments:
        cx.changes(arguments[0], ALL_FIELDS)
    cx.escapes(*arguments)
    sources = [each.source for each in arguments]
    only = arguments[0].type if count == 1 else OBJECT
    # Lists and arrays are held alike, so only their types can choose among these overloads.
    if (
        node.name in ("asList", "of")
        and only.kind is Kind.LIBRARY
        and result.name in ("List", "Set")
    ):
        sources = [f"[{sources[0]}]"]
    elif node.name == "valueOf" and only.element is CHAR:
        sources = [cx.call(_JOINED, *sources)]
    return Code(cx.call(method.run, *sources), result)


def _method(cx: Context, target: Code, node: Call, *, statement: bool) -> Code:
    name, count = node.name, len(node.arguments)
    closed, shelf = cx.classes.closed(target.type), shelf_for(cx, target.type)
    field = accessor(name, count)
    if closed and field and closed.find(field):
        if not count:
            return read(cx, target, field, node)
        place = field_place(cx, target, field, node)
        value = typed(cx, node.arguments[0], place.type)
        cx.traces.fresh.discard(value.root or "")
        return place.store(value, statement=statement)
    if name.startswith("__"):
        return cx.refuse(node, f"a rule cannot use the name {name}")
    arguments = [cx.value(each) for each in node.arguments]
    if name == "remove" and count == 1:
        name = _overload(cx, arguments[0], node)
    method = shelf.methods.get(name) if shelf else None
    if not method and target.type.name in _SESSIONS:
        # Such as jBPM's, which the host may supply.
        lend(cx, arguments)
        host = host_name(cx, ["KieRuntime", name], node, name, snake_case(name))
        return host_call(cx, host, [each.source for each in arguments], statement=statement)
    if shelf and not (method and method.takes(1 + count)):
        return _no_method(cx, target.type, shelf, node)
    if node.name in _REGULAR and count and target.type is STRING:
        check_pattern(cx, node.arguments[0])
    within = _note(cx, target, field, method, node, arguments)
    run = cx.unit.once(members.caller, name, count)
    source = cx.call(run, target.source, *(each.source for each in arguments))
    code = Code(source, method.result if method else OBJECT, within=within)
    if not method and (usual := _USUAL_RESULTS.get((name, count))):
        return checked(cx, code, usual)
    return _dear(cx, code) if target.type.name == "PrintStream" else code


def _overload(cx: Context, argument: Code, node: Call) -> str:
    if argument.type.primitive and argument.type.kind is Kind.WHOLE:
        return "remove(int)"
    undecided = cx.is_unknown(argument) and not isinstance(node.arguments[0], Cast)
    return "remove" if undecided else "remove(Object)"


def _note(
    cx: Context,
    target: Code,
    field: str | None,
    method: Method | None,
    node: Call,
    arguments: list[Code],
) -> tuple[str, str] | None:
    """Notes what the call reads and changes. Gives the variable and field if it is a getter."""
    cx.escapes(*arguments)
    if field and not method:
        name = field_name(cx, target.type, field)
        if arguments:
            cx.changes(target, name)
        elif target.root:
            cx.reads.add((target.root, name))
            return target.root, name
        return None
    if target.root:
        cx.reads.add((target.root, ALL_FIELDS))
    inert = target.type.kind in SCALARS or target.type.name in _INERT
    if not inert and node.name not in _READERS and not (field and not arguments):
        cx.changes(target, ALL_FIELDS)
    return None


def _no_method(cx: Context, of: JavaType, shelf: Shelf, node: Call) -> Code:
    if node.name in shelf.methods:
        count = len(node.arguments)
        return cx.refuse(node, f"{of}.{node.name} with {count} arguments is not supported")
    closed = cx.classes.closed(of)
    own = [
        verb + capitalised(name)
        for name in (closed.fields if closed else ())
        for verb in ("get", "set")
    ]
    hint = suggestion(node.name, [*own, *(name for name in shelf.methods if "(" not in name)])
    lack = "has no method" if closed else "has no supported method"
    return cx.refuse(node, f"{of} {lack} {node.name}; {hint}")
