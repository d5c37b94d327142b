"""Writes a syntax tree in one line, as a Lisp would, leaving out fields that have their default."""

from dataclasses import fields

from fyke.languages.drl.syntax import expressions as ex
from fyke.languages.drl.syntax import parse
from fyke.languages.drl.syntax.source import Node
from fyke.languages.drl.syntax.statements import Evaluate


def form(node):
    match node:
        case ex.Name(name) | (str() as name):
            return name
        case ex.Literal(value):
            return repr(value)
        case ex.TypeName(name, arguments, dimensions):
            return (
                name + (f"<{','.join(map(form, arguments))}>" * bool(arguments)) + "[]" * dimensions
            )
        case ex.Binary(operator, left, right):
            return f"({operator} {form(left)} {form(right)})"
        case ex.Member(target, name, null_safe):
            return f"{form(target)}{'!.' if null_safe else '.'}{name}"
        case Evaluate(expression):
            return form(expression)
        case tuple():
            return f"[{' '.join(map(form, node))}]"
        case Node():
            values = [(each, getattr(node, each.name)) for each in fields(node)[1:]]
            parts = [f.name if v is True else form(v) for f, v in values if v != f.default]
            return f"({' '.join([type(node).__name__, *parts])})"
    return "_" if node is None else str(node)


def when(text):
    return parse(f"rule r when\n{text}\nthen end").rules[0].when.items


def inside(text):
    return when(f"T({text})")[0].constraints
