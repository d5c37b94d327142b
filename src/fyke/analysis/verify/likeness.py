"""Tells which parts of a rule set are alike: the same but for their constants and their names."""

from collections.abc import Hashable, Mapping
from dataclasses import fields, is_dataclass

from fyke.model.expressions import Const
from fyke.model.rules import Rule
from fyke.model.types import FactType

_NUMBERED = frozenset({"id", "left", "memory", "source", "alpha", "node", "start", "rank", "type"})
"""The fields that name a node or a type. Only which of them are equal matters."""


def likeness(parts: object) -> Hashable:
    """Equal for alike rules, nodes or elements. Time bounds and sizes of windows must be equal."""
    numbers: dict[object, int] = {}

    def number(kind: str, name: object) -> int:
        return numbers.setdefault((kind == "rank", name), len(numbers))

    def shape(part: object, name: str = "") -> Hashable:
        if isinstance(part, Const):
            return part.type
        if isinstance(part, int | str):
            return number(name, part) if name in _NUMBERED else part
        if isinstance(part, tuple | list):
            return tuple([shape(each) for each in part])
        if isinstance(part, Mapping):
            return tuple([(number("id", id), shape(each)) for id, each in part.items()])
        if not is_dataclass(part):
            return part if isinstance(part, Hashable) else id(part)
        own = {f.name: getattr(part, f.name) for f in fields(part) if f.compare}
        if isinstance(part, Rule | FactType):
            own["name"] = number("type", own["name"])
        return type(part).__name__, *[shape(value, name) for name, value in own.items()]

    return shape(parts)
