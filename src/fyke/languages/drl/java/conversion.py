"""Values into the static types of fields and variables, and out again as the model's values."""

import dataclasses
from collections.abc import Callable, Collection, Mapping, Set
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cache
from numbers import Real
from typing import Any

from fyke.languages.drl.java.library import SHELVES, shelf_of
from fyke.languages.drl.java.library.dates import CONVERSIONS
from fyke.languages.drl.java.library.numbers import to_boolean, to_real, to_whole
from fyke.languages.drl.java.library.shelves import ANYTHING
from fyke.languages.drl.java.types import JavaType, Kind
from fyke.languages.drl.java.values.containers import HashSet, elements
from fyke.languages.drl.java.values.exceptions import Thrown, null_pointer
from fyke.languages.drl.java.values.numbers import decimal, fit, number
from fyke.languages.drl.java.values.objects import Constant, Instance, Record, fields_of
from fyke.languages.drl.java.values.relations import truth
from fyke.languages.drl.java.values.text import shown, text
from fyke.model import types as t
from fyke.model.values import MAX_INT, MIN_INT, convert

Convert = Callable[[Any], Any]

_HELD_AS_IT_IS = frozenset({str, float, bool, type(None)})
_HELD: dict[Kind, t.Type] = {
    Kind.WHOLE: t.INT,
    Kind.REAL: t.FLOAT,
    Kind.DECIMAL: t.DECIMAL,
    Kind.BOOLEAN: t.BOOL,
    Kind.CHAR: t.STRING,
    Kind.TEXT: t.STRING,
}
PYTHON_CLASSES: dict[Kind, type] = {
    Kind.WHOLE: int,
    Kind.REAL: float,
    Kind.DECIMAL: Decimal,
    Kind.BOOLEAN: bool,
    Kind.CHAR: str,
    Kind.TEXT: str,
    Kind.ARRAY: list,
}


def held_type(of: JavaType) -> t.Type:
    if of.kind is Kind.LIBRARY and of.name in CONVERSIONS:
        return t.STRING if of.name in ("LocalDate", "LocalTime") else t.TIMESTAMP
    return _HELD.get(of.kind, t.ANY)


def mismatch(value: object, to: object) -> Thrown:
    return Thrown("ClassCastException", f"{shown(value)} is not of type {to}")


def _whole(value: object) -> int | None:
    given = number(value)
    return fit(int(given)) if given % 1 == 0 else None


def _string(value: object) -> str | None:
    return str.__str__(value) if isinstance(value, str) else None


_STRICT: dict[Kind, Convert] = {
    Kind.WHOLE: _whole,
    Kind.REAL: lambda value: float(number(value)),
    Kind.DECIMAL: decimal,
    Kind.BOOLEAN: truth,
    Kind.CHAR: lambda value: value if isinstance(value, str) and len(value) == 1 else None,
    Kind.TEXT: _string,
}
_LENIENT = _STRICT | {
    Kind.WHOLE: to_whole,
    Kind.REAL: to_real,
    Kind.BOOLEAN: lambda value: to_boolean(value) if isinstance(value, str) else truth(value),
    Kind.TEXT: text,
}


@cache
def scalar_converter(to: JavaType, lenient: bool = False) -> Convert:
    """Checks and widens a value. If `lenient`, it also cuts, parses and prints, as mvel does."""
    change = (_LENIENT if lenient else _STRICT)[to.kind]
    ready = None if to.kind is Kind.CHAR else PYTHON_CLASSES[to.kind]

    def converted(value: object) -> object:
        if type(value) is ready:
            return value
        if value is None:
            if to.primitive and to.kind is not Kind.BOOLEAN:
                raise null_pointer(f"get a value of type {to} from")
            return to.zero
        if (result := change(value)) is None:
            raise mismatch(value, to)
        return result

    return converted


@cache
def library_converter(to: JavaType) -> Convert:
    shelf = SHELVES[to.name]

    def converted(value: Any) -> object:
        if value is None:
            return None
        if to.name in CONVERSIONS:
            return CONVERSIONS[to.name](value)
        if isinstance(value, shelf.held or object):
            return value
        if isinstance(value, str) and value in shelf.constants:
            return shelf.constants[value]
        if isinstance(value, list) and Set in shelf.held:
            return HashSet(value)
        if shelf_of(type(value)) is ANYTHING or (list in shelf.held and _is_sequence(value)):
            return value  # A host's object may stand in for one of Java's.
        raise mismatch(value, to)

    return converted


def _is_sequence(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | Mapping | Set)


def array_converter(to: JavaType, element: Convert) -> Convert:
    def converted(value: Any) -> object:
        if value is None:
            return None
        if not _is_sequence(value):
            raise mismatch(value, to)
        items = [element(each) for each in value]
        unchanged = type(value) is list and all(a is b for a, b in zip(items, value, strict=True))
        return value if unchanged else items

    return converted


def snapshot(value: object) -> dict[str, t.Value]:
    """An object's fields as held values. A reference back to an enclosing object is null."""
    found = export(value)
    return found if isinstance(found, dict) else {"value": found}


def export(value: object, enclosing: tuple[int, ...] = ()) -> t.Value:
    """Any value as a held one, which shares nothing with it that can change.

    A nested object says its `@type`, unless that is the declared type of its field.
    """
    if type(value) in _HELD_AS_IT_IS or (type(value) is int and MIN_INT <= value <= MAX_INT):
        return value
    if isinstance(value, Instance | Record) and not isinstance(value, Constant):
        return _export_object(value, enclosing)
    match value:
        case Constant() | Enum():
            return text(value)
        case str() | bytes() | int() | float() | Decimal() | datetime() | timedelta():
            return convert(value, t.ANY)
        case Real():
            return number(value)
        case date() | time():
            return text(value)
    if isinstance(value, Mapping):
        return _export_fields(value, {text(name): value[name] for name in value}, enclosing)
    if (fields := _fields(value)) is not None:
        return _export_fields(value, fields, enclosing)
    if not isinstance(value, Collection):
        return text(value)
    inside = (*enclosing, id(value))
    return None if id(value) in enclosing else [export(each, inside) for each in elements(value)]


def _export_object(value: Instance | Record, enclosing: tuple[int, ...]) -> t.Value:
    fields = _export_fields(value, fields_of(value), enclosing)
    if fields is None:
        return None
    for name, each in value._class.fields.items():
        if type(nested := fields.get(name)) is dict and nested.get("@type") == each.type.name:
            del nested["@type"]
    return {"@type": value._class.name, **fields} if enclosing else fields


def _export_fields(
    owner: object, fields: Mapping[str, object], enclosing: tuple[int, ...]
) -> t.Value:
    if id(owner) in enclosing:
        return None
    inside = (*enclosing, id(owner))
    return {
        name: each if type(each) in _HELD_AS_IT_IS else export(each, inside)
        for name, each in fields.items()
    }


def _fields(value: Any) -> Mapping[str, object] | None:
    """None unless the value is a host's object that has fields."""
    if type(value).__module__.startswith(__package__) or callable(value):
        return None
    if dataclasses.is_dataclass(value):
        names = [each.name for each in dataclasses.fields(value)]
    elif isinstance(value, Collection):
        names = list(getattr(value, "_fields", ()))
    else:
        slots = (name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()))
        names = [*getattr(value, "__dict__", ()), *slots]
    public = {name: getattr(value, name, None) for name in names if not name.startswith("_")}
    return public or None
