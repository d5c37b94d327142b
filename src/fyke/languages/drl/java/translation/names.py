"""What a name means: a variable, a field, a global, a class's constant, or one left to the host."""

from collections.abc import Callable, Sequence

from fyke.languages.drl.java import members
from fyke.languages.drl.java.hosts import HostName
from fyke.languages.drl.java.library import SHELVES, Shelf, shelf_of
from fyke.languages.drl.java.library.session import Session
from fyke.languages.drl.java.library.shelves import ANYTHING, ENUM
from fyke.languages.drl.java.library.system import ClassName
from fyke.languages.drl.java.translation.code import THIS, Code
from fyke.languages.drl.java.translation.coercions import SCALARS, checked, numeric
from fyke.languages.drl.java.translation.context import Context, translates
from fyke.languages.drl.java.types import BOOLEAN, DOUBLE, INT, LONG, OBJECT, JavaType, Kind
from fyke.languages.drl.java.values.containers import item
from fyke.languages.drl.java.values.names import property_name, snake_case
from fyke.languages.drl.syntax.conditions import Binding
from fyke.languages.drl.syntax.expressions import (
    Binary,
    Call,
    ClassLiteral,
    Expression,
    Index,
    Literal,
    Member,
    Name,
    Relation,
)
from fyke.languages.drl.syntax.source import Node
from fyke.model.errors import Span, suggestion
from fyke.model.objects import DEFAULT_ENTRY

SESSION_NAMES = ("drools", "kcontext")
_PACKAGE_ROOTS = ("java", "javax", "com", "org", "net", "io")
_CONSTANT_TYPES: dict[type, JavaType] = {int: LONG, float: DOUBLE, bool: BOOLEAN}


def shelf_for(cx: Context, of: JavaType) -> Shelf | None:
    """The library's methods for values of this type; None unless those are all that they have."""
    if closed := cx.classes.closed(of):
        return ENUM if closed.constants else ANYTHING
    if of.kind is Kind.ARRAY:
        return SHELVES["List"]
    return SHELVES[of.boxed().name] if of.kind in (*SCALARS, Kind.LIBRARY) else None


def is_value(cx: Context, name: str) -> bool:
    """Whether the name is something other than a field, a class or a package."""
    known = cx.scope.get(name) or name in cx.environment.globals or name in cx.environment.statics
    return (
        bool(known)
        or name[0] == "$"
        or name == THIS
        or (name in SESSION_NAMES and not cx.constraint)
    )


def _has_field(cx: Context, name: str) -> bool | None:
    """Whether `this` has it; None if it may have any."""
    if not cx.scope.this or name[0] == "$" or name == THIS:
        return False
    of = cx.scope.this.type
    shelf, closed = shelf_for(cx, of), cx.classes.closed(of)
    if closed and name in closed.fields:
        return True
    if not shelf or "containsKey" in shelf.methods:
        return None
    return bool(closed and closed.find(name)) or not {*members.getters_of(name)}.isdisjoint(
        shelf.methods
    )


def is_foreign(cx: Context, constraint: Binding | Expression) -> bool:
    """Whether the constraint begins with a field that `this` cannot have."""
    node = constraint.value if isinstance(constraint, Binding) else constraint
    while isinstance(node, Binary | Relation):
        node = node.left
    return (
        isinstance(node, Name)
        and not is_value(cx, node.name)
        and _has_field(cx, node.name) is False
    )


def field_first(cx: Context, node: Expression) -> Code:
    """In `id : id` and `id == id`, the first `id` is the field though a variable has its name."""
    this = cx.scope.this
    if (
        this
        and isinstance(node, Name)
        and cx.scope.get(node.name)
        and _has_field(cx, node.name) is not False
    ):
        return read(cx, cx.use(this), node.name, node)
    return cx.value(node)


@translates(Name)
def _name(cx: Context, node: Name) -> Code:
    name, environment, this = node.name, cx.environment, cx.scope.this
    if cx.subject and cx.subject[0] is node:
        return read(cx, cx.subject[1], name, node)
    if variable := this if name == THIS else cx.scope.get(name):
        return cx.use(variable)
    has_field = _has_field(cx, name)
    if not has_field:
        if name in environment.globals:
            return _global(cx, name)
        if name in SESSION_NAMES and cx.actions:
            return _session(cx)
        if found := _imported_constant(cx, node, sure=has_field is False):
            return found
    if this and name[0] != "$":
        return read(cx, cx.use(this), name, node)
    known = dict.fromkeys([*cx.scope, *environment.globals])
    hint = suggestion(name, known)
    if name[0] != "$" and not hint.startswith("did you"):
        hint = "declare it, or if it is a global of another file, load that file too"
    return cx.refuse(node, f"the variable {name} is not bound; {hint}")


def _session(cx: Context) -> Code:
    cx.traces.sessions += 1
    entry, package = cx.literal(DEFAULT_ENTRY), cx.literal(cx.environment.package)
    return Code(cx.call(Session, str(cx.actions), entry, package), shelf_of(Session).type)


def _global(cx: Context, name: str) -> Code:
    declaration = cx.environment.globals[name]
    code = host_value(cx, cx.environment.hosts.need(name, declaration.span))
    of = cx.classes.type(declaration.type)
    # The host may bind any object that has the methods which the rules call.
    return code if of.kind is Kind.LIBRARY or cx.classes.is_unknown(of) else checked(cx, code, of)


def host_value(cx: Context, name: HostName) -> Code:
    return Code(f"{cx.unit.constant(name)}.value", OBJECT)


def host_name(cx: Context, path: Sequence[str], place: Node, *others: str) -> HostName:
    """It goes by its path from the class on, its full name, or the path from an inner class."""
    start = next((at for at, part in enumerate(path) if part[0].isupper()), 0)
    full = ".".join([cx.classes.imported.get(path[0], path[0]), *path[1:]])
    inner = (".".join(path[at:]) for at in range(start + 1, len(path) - 1))
    return cx.environment.hosts.need(".".join(path[start:]), place.span, (full, *inner, *others))


def imported_host_name(cx: Context, name: str, place: Node) -> HostName | None:
    """For a method or a constant that a static import may mean."""
    environment, plain = cx.environment, (name, snake_case(name))
    if name in environment.statics:
        return host_name(cx, [*environment.statics[name].split("."), name], place, *plain)
    owners = [each for each in environment.static_classes if not known_class(cx, each)]
    aliases = [f"{each}.{name}" for full in owners for each in (full, full.rpartition(".")[2])]
    return environment.hosts.need(name, place.span, (*plain, *aliases)) if owners else None


def known_class(cx: Context, name: str) -> Shelf | None:
    """The shelf for the library's class of this name, or for a declared one."""
    of = cx.classes.type(name)
    return SHELVES.get(of.name) if of.kind is Kind.UNKNOWN else shelf_for(cx, of)


def static_owners(cx: Context, name: str) -> list[str]:
    environment = cx.environment
    return (
        [environment.statics[name]] if name in environment.statics else environment.static_classes
    )


def _imported_constant(cx: Context, node: Name, *, sure: bool) -> Code | None:
    for owner in static_owners(cx, node.name):
        if found := _constant(cx, cx.classes.type(owner), node.name):
            return found
    likely = node.name.isupper() or (sure and node.name[0].isupper())
    if likely or node.name in cx.environment.statics:
        name = imported_host_name(cx, node.name, node)
        return host_value(cx, name) if name else None
    return None


def _constant(cx: Context, owner: JavaType, name: str) -> Code | None:
    if closed := cx.classes.closed(owner):
        found = closed.constants.get(name)
        return Code(cx.unit.constant(found), owner, present=True) if found else None
    shelf = shelf_for(cx, owner)
    if not shelf or name not in shelf.constants:
        return None
    value = shelf.constants[name]
    of = _CONSTANT_TYPES.get(type(value)) or shelf_of(type(value)).type
    return Code(cx.unit.constant(value), of, present=True)


def class_path(cx: Context, node: Expression) -> list[str] | None:
    """The parts of `a.b.Class.Inner` if the node is a class's name, which is followed by a dot."""
    path: list[str] = []
    while isinstance(node, Member) and not node.null_safe:
        path.insert(0, node.name)
        node = node.target
    if not isinstance(node, Name) or (cx.subject and cx.subject[0] is node):
        return None
    path.insert(0, node.name)
    has_field = _has_field(cx, node.name)
    imported = node.name in cx.classes.imported or node.name in cx.classes.declared
    if (has_field and not imported) or is_value(cx, node.name):
        return None
    start = 0 if imported else next((at for at, p in enumerate(path) if p[0].isupper()), None)
    if start is None or (start == 1 and has_field is None and node.name not in _PACKAGE_ROOTS):
        return None
    inner = path[start + 1 :]
    if inner and known_class(cx, ".".join(path[: start + 1])):
        return None
    if (
        not imported
        and path[start].isupper()
        and len(path[start]) > 1
        and static_owners(cx, path[start])
    ):
        return None
    return path if all(part[0].isupper() and not part.isupper() for part in inner) else None


@translates(Member)
def _member(cx: Context, node: Member) -> Code:
    path = class_path(cx, node.target)
    if path is None:
        return through(cx, node, lambda target: read(cx, target, node.name, node))
    owner = cx.classes.type(".".join(path))
    if found := _constant(cx, owner, node.name):
        return found
    if closed := cx.classes.closed(owner):
        hint = suggestion(node.name, closed.constants)
        return cx.refuse(node, f"{owner} has no constant {node.name}; {hint}")
    return host_value(cx, host_name(cx, [*path, node.name], node))


def through(cx: Context, node: Member | Call, use: Callable[[Code], Code]) -> Code:
    """A use of the node's target, which `!.` skips if that is null."""
    assert node.target
    target = cx.value(node.target)
    if not node.null_safe or target.type.primitive or target.present:
        return use(target)
    if cx.constraint:
        cx.guards.append(f"{target.source} is not None")
        return use(target)
    first, again = cx.kept(target)
    code = use(Code(again, target.type, root=target.root))
    return Code(f"(None if {first} is None else {code.source})", code.type.boxed())


def read(cx: Context, target: Code, name: str, place: Node | Span) -> Code:
    """The field of this name, or what its getter gives."""
    closed, shelf = cx.classes.closed(target.type), shelf_for(cx, target.type)
    field = closed and closed.find(name)
    within = (target.root, field_name(cx, target.type, name)) if target.root else None
    if within:
        cx.reads.add(within)
    if field:
        return Code(f"{target.source}.{field.attribute}", field.type, within=within)
    if target.type.kind is Kind.ARRAY and name == "length":
        return Code(cx.call(len, target.source), INT)
    of = OBJECT
    if shelf and "containsKey" not in shelf.methods:
        method = next(filter(None, map(shelf.methods.get, members.getters_of(name))), None)
        if not method:
            return no_field(cx, target.type, name, place)
        of = method.result
    elif name.startswith("__"):
        return cx.refuse(place, f"a rule cannot use the name {name}")
    return Code(cx.call(cx.unit.once(members.getter, name), target.source), of, within=within)


def field_name(cx: Context, of: JavaType, name: str) -> str:
    """The one spelling by which reads and changes of a field are matched."""
    declared = cx.classes.declared.get(of.name)
    field = declared and declared.find(name)
    return field.name if field else property_name(name)


def no_field(cx: Context, of: JavaType, name: str, place: Node | Span) -> Code:
    closed = cx.classes.closed(of)
    hint = f"; {suggestion(name, closed.fields)}" if closed else ""
    return cx.refuse(place, f"{of} has no field {name!r}{hint}")


@translates(Index)
def _index(cx: Context, node: Index) -> Code:
    if node.target == Name("channels") and not is_value(cx, "channels") and not cx.constraint:
        if isinstance(node.index, Literal) and isinstance(name := node.index.value, str):
            return host_value(cx, cx.environment.hosts.need(f"channels.{name}", node.span, [name]))
        target = host_value(cx, cx.environment.hosts.need("channels", node.span))
    else:
        target = cx.value(node.target)
    index = subscript(cx, target, node)
    return Code(cx.call(item, target.source, index.source), target.type.element or OBJECT)


def subscript(cx: Context, target: Code, node: Index) -> Code:
    if target.type.primitive or cx.classes.closed(target.type):
        cx.refuse(node, f"a value of type {target.type} has no elements")
    index = cx.value(node.index)
    return numeric(cx, index) if target.type.element else index


@translates(ClassLiteral)
def _class_literal(cx: Context, node: ClassLiteral) -> Code:
    return Code(cx.literal(ClassName(node.type.simple)), shelf_of(ClassName).type)
