"""`new`, arrays, and mvel's lists and maps."""

from fyke.languages.drl.java.library.system import new_exception
from fyke.languages.drl.java.translation.calls import lend
from fyke.languages.drl.java.translation.code import Code
from fyke.languages.drl.java.translation.coercions import typed
from fyke.languages.drl.java.translation.context import Context, translates
from fyke.languages.drl.java.translation.names import host_name, known_class
from fyke.languages.drl.java.types import LONG, OBJECT, JavaType, named
from fyke.languages.drl.java.values.containers import new_array
from fyke.languages.drl.java.values.exceptions import is_exception
from fyke.languages.drl.java.values.objects import Class, Field
from fyke.languages.drl.syntax.expressions import (
    ArrayLiteral,
    ListLiteral,
    MapLiteral,
    New,
    NewArray,
)


@translates(New)
def _new(cx: Context, node: New) -> Code:
    of, count = cx.classes.type(node.type), len(node.arguments)
    declared = cx.classes.declared.get(of.name)
    if declared and (not declared.open or (count and count == len(declared.fields))):
        return _new_declared(cx, declared, of, node)
    arguments = [cx.value(each) for each in node.arguments]
    sources = [each.source for each in arguments]
    cx.escapes(*arguments)
    if is_exception(of.name) and not declared and count <= 2:
        return Code(cx.call(new_exception, cx.literal(of.name), *sources), named("Throwable"))
    if shelf := known_class(cx, node.type.name):
        if not shelf.new or not shelf.new.takes(count):
            return cx.refuse(node, f"new {of} with {count} arguments is not supported")
        return Code(cx.call(shelf.new.run, *sources), of, present=True)
    if not count:
        return Code(cx.call(cx.classes[of.name].build, "{}"), of, present=True)
    lend(cx, arguments)
    path = node.type.name.split(".")
    host = host_name(cx, path, node, path[-1])
    return Code(cx.call(host, *sources), of)


def _new_declared(cx: Context, declared: Class, of: JavaType, node: New) -> Code:
    """The constructors take no field, every field, or the `@key` ones."""
    if declared.constants:
        return cx.refuse(node, f"{of} is an enum; use one of its constants")
    fields = list(declared.fields.values())
    choices: list[list[Field]] = [fields, declared.keys, []]
    taken = next((each for each in choices if len(each) == len(node.arguments)), None)
    if taken is None:
        lists = dict.fromkeys(", ".join(f"{f.type} {f.name}" for f in each) for each in choices)
        return cx.refuse(node, f"new {of} takes {' or '.join(f'({each})' for each in lists)}")
    given = {f.name: typed(cx, each, f.type) for f, each in zip(taken, node.arguments, strict=True)}
    cx.escapes(*given.values())
    if declared.open:
        record = ", ".join(f"{cx.literal(name)}: {code.source}" for name, code in given.items())
        return Code(cx.call(declared.build, f"{{{record}}}"), of, present=True)
    sources = (given[f.name].source if f.name in given else _default(cx, f) for f in fields)
    return Code(cx.call(declared.python, *sources), of, present=True)


def _default(cx: Context, field: Field) -> str:
    return f"{cx.unit.constant(field)}.default()"


@translates(NewArray)
def _new_array(cx: Context, node: NewArray) -> Code:
    of = cx.classes.type(node.type)
    if node.initializer:
        return typed(cx, node.initializer, of)
    innermost = of
    for _ in node.sizes:
        innermost = innermost.element or innermost
    sizes = (typed(cx, each, LONG).source for each in node.sizes)
    return Code(cx.call(new_array, cx.literal(innermost.zero), *sizes), of, present=True)


@translates(ArrayLiteral, ListLiteral)
def _items(cx: Context, node: ArrayLiteral | ListLiteral) -> Code:
    items = [cx.value(each) for each in node.items]
    cx.escapes(*items)
    of = named("List") if isinstance(node, ListLiteral) else OBJECT.array()
    return Code(f"[{', '.join(each.source for each in items)}]", of, present=True)


@translates(MapLiteral)
def _map(cx: Context, node: MapLiteral) -> Code:
    pairs = [(cx.value(k), cx.value(v)) for k, v in zip(node.keys, node.values, strict=True)]
    cx.escapes(*(value for _, value in pairs))
    inside = ", ".join(f"{name.source}: {value.source}" for name, value in pairs)
    return Code(f"{{{inside}}}", named("Map"), present=True)
