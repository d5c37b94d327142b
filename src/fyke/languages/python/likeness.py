"""Tells whether two definitions are one, made twice because two rule files import its module.

Each import makes functions and classes anew, so these are compared by their source and contents.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from types import BuiltinMethodType, CellType, FunctionType, MethodType
from typing import Any


def alike(first: object, second: object) -> bool:
    """Whether nothing that can be seen tells them apart, their places in the source included."""
    unvisited, seen = [(first, second)], {}
    while unvisited:
        a, b = pair = unvisited.pop()
        if a is b or (id(a), id(b)) in seen:
            continue
        seen[id(a), id(b)] = pair  # Kept, so that no id is used again.
        if _name(type(a)) != _name(type(b)):
            return False
        own, other = _parts(a), _parts(b)
        if own is None or other is None:
            if type(a).__eq__ is not object.__eq__ and not _equal(a, b):
                return False
        elif len(own) == len(other):
            unvisited += zip(own, other, strict=True)
        else:
            return False
    return True


def _name(cls: type) -> tuple[str, str]:
    return cls.__module__, cls.__qualname__


def _equal(a: object, b: object) -> bool:
    return (a == b) is True or repr(a) == repr(b)


def _parts(value: Any) -> list[object] | None:
    match value:
        case type():
            return [*_name(value)]
        case FunctionType():
            code = value.__code__
            return [
                code,
                code.co_filename,
                value.__defaults__,
                value.__kwdefaults__,
                value.__closure__,
            ]
        case MethodType() | BuiltinMethodType():
            return [value.__name__, value.__self__]
        case CellType():
            return [] if value == CellType() else [value.cell_contents]
        case partial():
            return [value.func, value.args, value.keywords]
        case list() | tuple():
            return [*value]
        case Mapping():
            return [*value.items()]
    if is_dataclass(value):
        return [getattr(value, each.name, None) for each in fields(value)]
    return [vars(value)] if hasattr(value, "__dict__") else None
