"""Reads an annotation as a model type, and keeps what gives user code its own objects back."""

import typing
from collections import abc
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import Enum
from types import ModuleType, NoneType, UnionType
from typing import Any

from fyke.languages.python import classes
from fyke.languages.python.scopes import resolve
from fyke.model import types as t
from fyke.model.errors import EvaluationError, RuleError
from fyke.model.types import Type, Value
from fyke.model.values import SCALARS, convert, type_of

_PYDANTIC_MARKERS: dict[str, type] = {
    **dict.fromkeys(("AwareDatetime", "NaiveDatetime", "PastDatetime", "FutureDatetime"), datetime),
    **dict.fromkeys(("PastDate", "FutureDate"), date),
    "EmailStr": str,
}
_WRAPPERS = (typing.Annotated, typing.Final, typing.Required, typing.NotRequired)


@dataclass(frozen=True, slots=True)
class Shape:
    """A model type, and the Python class that its values were declared with."""

    type: Type
    cls: Any = None
    """A record class, an Enum, or another class that is not the one that values are held as."""
    item: "Shape | None" = None
    members: Mapping[str, "Shape"] = field(default_factory=dict)

    @property
    def is_held_form(self) -> bool:
        """Whether user code can be given the engine's own value."""
        return self.cls is None and isinstance(self.type, t.Scalar) and self.type is not t.ANY

    def revive(self, value: Value) -> object:
        """A held value as the user declared it, sharing nothing that can change."""
        if value is None or self.is_held_form:
            return value
        if self.cls and isinstance(self.type, t.Record):
            fields = {name: shape.revive(value[name]) for name, shape in self.members.items()}
            return classes.instantiate(self.cls, fields)
        if self.item:
            return (self.cls or list)(map(self.item.revive, value))
        if self.cls is date:
            return value.date()
        return self.cls(value) if self.cls else deepcopy(value)


def shape_of(annotation: Any, known: Mapping[str, type], inside: tuple[type, ...] = ()) -> Shape:
    """The shape of an evaluated annotation. `inside` are the record classes being read."""
    annotation = _bare(annotation)
    cls, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if cls in (typing.Union, UnionType):
        return _either(
            [shape_of(each, known, inside) for each in arguments if each is not NoneType]
        )
    if cls is typing.Literal:
        return _either([Shape(_type_of(each)) for each in arguments if each is not None])
    if cls in (Any, object) or cls in inside or isinstance(cls, typing.TypeVar):
        return Shape(t.ANY)
    if classes.is_record_class(cls):
        return _record(cls, known, (*inside, cls))
    if isinstance(cls, type):
        if scalar := _scalar(cls):
            return scalar
        if issubclass(cls, abc.Mapping):
            return Shape(t.ANY)
        if issubclass(cls, list | tuple | abc.Set) or cls in (abc.Sequence, abc.Collection):
            item = _either([shape_of(each, known, inside) for each in arguments if each is not ...])
            return Shape(t.ListOf(item.type), cls if cls in (tuple, set, frozenset) else None, item)
    if isinstance(annotation, ModuleType):
        raise RuleError(
            f"{annotation.__name__} is a module here, not a class; import the class, as in "
            "`from datetime import datetime`"
        )
    raise RuleError(
        f"{getattr(annotation, '__name__', annotation)} is not a type that a field can have; use "
        "bool, int, float, Decimal, str, bytes, datetime, date, timedelta, an Enum, a list, "
        "a dict, a dataclass or Any"
    )


def _bare(annotation: Any) -> Any:
    """The annotation without the wrappers and aliases that say nothing about its values."""
    if typing.get_origin(annotation) in _WRAPPERS:
        return _bare(typing.get_args(annotation)[0])
    if isinstance(annotation, typing.NewType):
        return _bare(annotation.__supertype__)
    if type(annotation).__name__ == "TypeAliasType":
        return _bare(annotation.__value__)
    if isinstance(annotation, type) and annotation.__module__.startswith("pydantic."):
        return _PYDANTIC_MARKERS.get(annotation.__name__, annotation)
    return annotation


def _type_of(value: object) -> Type:
    return type_of(classes.plain(value))


def _either(choices: list[Shape]) -> Shape:
    kinds = {each.type for each in choices}
    if kinds == {t.INT, t.FLOAT}:
        return Shape(t.FLOAT)
    if len(kinds) != 1:
        return Shape(t.ANY)
    return choices[0] if choices.count(choices[0]) == len(choices) else Shape(kinds.pop())


def _scalar(cls: type) -> Shape | None:
    if issubclass(cls, Enum):
        return Shape(_either([Shape(_type_of(each)) for each in cls]).type, cls)
    if cls is date:
        return Shape(t.TIMESTAMP, date)
    if issubclass(cls, classes.TEXTUAL):
        return Shape(t.STRING, cls)
    return next((Shape(kind) for base, kind in SCALARS.items() if issubclass(cls, base)), None)


def _record(cls: type, known: Mapping[str, type], inside: tuple[type, ...]) -> Shape:
    fields, shapes = [], {}
    for member in classes.members(cls):
        try:
            annotation = resolve(member.annotation, member.owner, known)
            shape = shapes[member.name] = shape_of(annotation, known, inside)
            default, factory = _default(member, shape)
            default = convert(classes.plain(default), shape.type)
        except RuleError as error:
            raise RuleError(f"{cls.__name__}.{member.name}: {error.message}") from None
        except EvaluationError as error:
            raise RuleError(f"{cls.__name__}.{member.name}: its default {error}") from None
        optional = _is_optional(annotation, member.required)
        fields.append(
            t.Field(member.name, shape.type, optional, default, factory=factory, alias=member.alias)
        )
    return Shape(t.Record(tuple(fields)), cls, members=shapes)


def _default(member: classes.Member, shape: Shape) -> tuple[object, Callable[[], object] | None]:
    """A value; or a factory, since one of scalars, such as `uuid4`, has no one value to give."""
    if (factory := member.factory) is None:
        return member.default, None
    is_scalar = isinstance(shape.type, t.Scalar) and shape.type is not t.ANY
    if is_scalar and not isinstance(factory, type):
        return None, lambda: classes.plain(factory())
    return factory(), None


def _is_optional(annotation: Any, required: bool) -> bool:
    # A TypedDict cannot see these two markers in annotations that are text.
    marker = typing.get_origin(annotation)
    if marker in (typing.Required, typing.NotRequired):
        required = marker is typing.Required
    bare = _bare(annotation)
    is_choice = typing.get_origin(bare) in (typing.Union, UnionType, typing.Literal)
    return not required or (is_choice and any(a in (None, NoneType) for a in typing.get_args(bare)))
