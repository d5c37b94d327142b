"""The four kinds of class that can describe a record, behind one face.

They are dataclasses, pydantic models, TypedDicts and NamedTuples. Pydantic is never imported.
"""

import dataclasses
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv6Address
from pathlib import PurePath
from typing import Any, NamedTuple
from uuid import UUID

TEXTUAL = (UUID, PurePath, IPv4Address, IPv6Address)
"""Classes that are held as their text, and made again from it."""

_PLAIN = frozenset({type(None), bool, int, float, Decimal, str, bytes, datetime, timedelta})


class Member(NamedTuple):
    """A field as its class declares it."""

    name: str
    annotation: object
    owner: type
    """The class, perhaps a base, in whose scope the annotation stands."""
    required: bool = True
    default: object = None
    factory: Callable[..., object] | None = None
    alias: str | None = None


def is_record_class(cls: object) -> bool:
    return isinstance(cls, type) and (
        dataclasses.is_dataclass(cls) or _is_model(cls) or _is_typed_dict(cls) or _is_tuple(cls)
    )


def _is_model(cls: type) -> bool:
    return hasattr(cls, "model_construct")


def _is_typed_dict(cls: type) -> bool:
    return issubclass(cls, dict) and hasattr(cls, "__required_keys__")


def _is_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def members(cls: Any) -> Iterator[Member]:
    """The fields of a record class, in order."""
    owners = {name: base for base in cls.__mro__[::-1] for name in inspect.get_annotations(base)}
    if _is_model(cls):
        for name, info in cls.model_fields.items():
            alias = info.validation_alias if isinstance(info.validation_alias, str) else None
            required, factory = info.is_required(), info.default_factory
            default = None if required or factory else info.default
            yield Member(name, info.annotation, owners[name], required, default, factory, alias)
    elif _is_typed_dict(cls):
        for name, annotation in cls.__annotations__.items():
            yield Member(name, annotation, cls, name in cls.__required_keys__)
    elif _is_tuple(cls):
        for name in cls._fields:
            owner, defaults = owners.get(name, cls), cls._field_defaults
            annotation = inspect.get_annotations(owner).get(name, Any)
            yield Member(name, annotation, owner, name not in defaults, defaults.get(name))
    else:
        for each in dataclasses.fields(cls):
            member = Member(each.name, each.type, owners[each.name], required=each.init)
            if each.default is not dataclasses.MISSING:
                member = member._replace(required=False, default=each.default)
            elif each.default_factory is not dataclasses.MISSING:
                member = member._replace(required=False, factory=each.default_factory)
            yield member


def instantiate(cls: Any, values: dict[str, object]) -> object:
    """An object of a record class. A model is not validated, as any field may be null."""
    if _is_model(cls):
        return cls.model_construct(**values)
    if not dataclasses.is_dataclass(cls):
        return cls(**values)
    later = {each.name: values.pop(each.name) for each in dataclasses.fields(cls) if not each.init}
    made = cls(**values)  # type: ignore[operator]
    for name, value in later.items():
        if value is not None or not hasattr(made, name):
            object.__setattr__(made, name, value)
    return made


def plain(value: Any) -> Any:
    """A user's object as the scalars, lists and dicts that `fyke.model.values.convert` takes.

    A date becomes its midnight in UTC. An object that has no such form is left for the caller.
    """
    cls = type(value)
    if cls in _PLAIN:
        return value
    if issubclass(cls, Enum):
        return plain(value.value)
    if issubclass(cls, date) and not issubclass(cls, datetime):
        return datetime.combine(value, time(), UTC)
    if issubclass(cls, TEXTUAL):
        return str(value)
    if issubclass(cls, Mapping):
        return {plain(name): plain(each) for name, each in value.items()}
    if is_record_class(cls):
        return {name: plain(getattr(value, name, None)) for name in _names(cls)}
    if issubclass(cls, set | frozenset):
        # A set's own order changes from run to run, and ids are hashed from values.
        return sorted(map(plain, value), key=repr)
    if issubclass(cls, list | tuple):
        return [plain(each) for each in value]
    return value


def parts(value: object) -> Iterable[object]:
    """The items or the fields of an object, if it has any."""
    if isinstance(value, list | tuple | dict):
        return value.values() if isinstance(value, dict) else value
    cls = type(value)
    return [getattr(value, name, None) for name in _names(cls)] if is_record_class(cls) else ()


def _names(cls: Any) -> list[str]:
    if dataclasses.is_dataclass(cls):
        return [each.name for each in dataclasses.fields(cls)]
    return list(cls.model_fields if _is_model(cls) else cls._fields)
