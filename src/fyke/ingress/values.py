"""Reads one raw value as a held value. This is the authority; `casts` only takes short cuts."""

import base64
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from typing import TypeAlias
from uuid import UUID

from fyke.ingress.catalogue import keys_for
from fyke.ingress.instants import Context, read_instant, scaled
from fyke.ingress.rejects import Invalid, shown
from fyke.ingress.untyped import plainly, shaped, typed
from fyke.io.jsonl import EXACT_JSON, Spelled
from fyke.io.records import Element, Text, too_deep
from fyke.model import types as t
from fyke.model.errors import OVERFLOW, EvaluationError
from fyke.model.times import EARLIEST, LATEST, MICROSECOND, parse_duration, to_datetime
from fyke.model.types import Type, Value
from fyke.model.values import MAX_INT, MIN_INT, convert

Read: TypeAlias = Callable[[object, int], Value]
"""Takes a value that is not None, and the position of its record. Raises Invalid."""

TRUE, FALSE = ("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0")
NOTHING = ("null", "none", "na", "n/a", "#n/a", "-")
"""What people write for no value. It is null in an optional field that holds no text."""

_UNBOUNDED = re.compile(r"[+-]?(nan|inf|infinity)", re.IGNORECASE | re.ASCII)
_CLOCK = re.compile(r"(\d{1,7}):([0-5]\d):([0-5]\d(?:\.\d{1,9})?)", re.ASCII)
_ISO_DURATION = re.compile(r"P(\d+D)?(?:T(\d+H)?(\d+M)?([\d.]+S)?)?", re.ASCII)
"""Not years or months, which have no fixed length."""
_EXAMPLES: dict[Type, str] = {
    t.BOOL: "true or false",
    t.INT: "a whole number, or declare the field as float",
    t.FLOAT: "a number",
    t.DECIMAL: "a number",
    t.STRING: "text in quotes, or declare the field with the value's own type",
    t.BYTES: "Base64 text",
    t.DURATION: 'a number with a unit, such as "90s"',
    t.ANY: "a number, text, a time, a list or a mapping",
}


def reader_of(kind: Type, context: Context, optional: bool = False) -> Read:
    def read(value: object, position: int) -> Value:
        if isinstance(value, Enum):
            value = value.value
        if type(value) is Text or type(value) is Element:
            value = shaped(value, kind)
        if isinstance(value, str) and kind not in (t.STRING, t.BYTES, t.ANY):
            value = value.strip()
            if not value or (optional and context.spelling.textual and value.lower() in NOTHING):
                return None
        elif _is_nothing(value, kind):
            return None
        try:
            return specific(value, position)
        except (EvaluationError, ValueError, ArithmeticError, RecursionError) as error:
            if str(error) == OVERFLOW or isinstance(error, ArithmeticError):
                raise Invalid(f"{shown(value)} is outside the range of {kind}; check it") from None
            example = _EXAMPLES.get(kind, "it as JSON")
            raise Invalid(f"{shown(value)} is not of type {kind}; write {example}") from None

    def read_int(value: object, position: int) -> Value:
        fits = type(value) is int and MIN_INT <= value <= MAX_INT
        return value if fits else read(value, position)

    def read_float(value: object, position: int) -> Value:
        return value if type(value) is float else read(value, position)

    def read_string(value: object, position: int) -> Value:
        if type(value) is Text:
            return str(value)
        return value if type(value) is str and value.isascii() else read(value, position)

    def read_timestamp(value: object, position: int) -> Value:
        return value if type(value) is datetime and value.tzinfo is UTC else read(value, position)

    specific = _specific(kind, context)
    quick: dict[Type, Read] = {
        t.INT: read_int,
        t.FLOAT: read_float,
        t.STRING: read_string,
        t.TIMESTAMP: read_timestamp,
    }
    return quick.get(kind, read)


def spelled_decimal(value: object, context: Context) -> Decimal:
    """With the places that it was written with, for a value that reads as a decimal."""
    number = _number(value.strip() if isinstance(value, str) else value, t.DECIMAL, context)
    return Decimal(str(number))


def natural_reader(context: Context) -> Read:
    """As for `any`, but a cell can be a bool or JSON too, and a decimal keeps its places."""
    read = reader_of(t.ANY, context)

    def read_cell(value: object, position: int) -> Value:
        if isinstance(value, str) and value.lower() in ("true", "false"):
            return value.lower() == "true"
        if isinstance(value, str) and value.startswith(("[", "{")):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        return read(value, position)

    def read_value(value: object, position: int) -> Value:
        held = read(value, position)
        return value if type(value) is Decimal else held

    return read_cell if context.spelling.textual else read_value


def default_of(field: t.Field, read: Read, position: int) -> Value:
    """For a record that does not mention the field."""
    if field.factory is None:
        return field.default
    try:
        made = field.factory()
    except Exception as error:
        raise Invalid(f"its default_factory raised {type(error).__name__}: {error}") from None
    return None if made is None else read(made, position)


def _is_nothing(value: object, kind: Type) -> bool:
    """Also what pandas puts in a cell that has no value."""
    if isinstance(value, float):
        return value != value and kind not in (t.FLOAT, t.ANY)
    return value is None or type(value).__name__ in ("NaTType", "NAType")


def _specific(kind: Type, context: Context) -> Read:
    if isinstance(kind, t.ListOf):
        return _list_reader(kind, context)
    if isinstance(kind, t.Record):
        return _record_reader(kind, context)
    if kind is t.TIMESTAMP:
        return lambda value, position: to_datetime(read_instant(value, context, position))
    if kind in t.NUMBERS:
        return lambda value, position: convert(_number(value, kind, context), kind)
    if kind is t.DURATION:
        return lambda value, position: convert(_duration(value, context), kind)
    if kind is t.ANY:
        return lambda value, position: convert(_anything(value, context), kind)
    prepare = {t.BOOL: _bool, t.STRING: _string, t.BYTES: _bytes}[kind]
    return lambda value, position: convert(prepare(value), kind)


def _number(value: object, kind: Type, context: Context) -> object:
    if isinstance(value, Spelled) and kind is t.DECIMAL:
        return Decimal(value.text)
    if type(value) is int and kind is not t.INT and not MIN_INT <= value <= MAX_INT:
        return float(value) if kind is t.FLOAT else Decimal(value)
    if not isinstance(value, str):
        return value
    if kind is t.FLOAT and _UNBOUNDED.fullmatch(value):
        return float(value)
    if not (value.isascii() and value.isdigit()):
        value = context.spelling.bare_number(value, context.column, whole=kind is t.INT)
    if kind is t.FLOAT:
        return float(value)
    number = Decimal(value)
    if kind is t.INT and number != number.to_integral_value():
        raise ValueError
    return number


def _bool(value: object) -> object:
    if isinstance(value, str) and value.lower() in TRUE + FALSE:
        return value.lower() in TRUE
    return bool(value) if type(value) is int and value in (0, 1) else value


def _string(value: object) -> object:
    return str(value) if isinstance(value, UUID) else value


def _bytes(value: object) -> object:
    return base64.b64decode(value, validate=True) if isinstance(value, str) else value


def _duration(value: object, context: Context) -> object:
    if isinstance(value, str):
        sign, text = (-1, value[1:]) if value[0] == "-" else (1, value)
        if clock := _CLOCK.fullmatch(text):
            text = "{}h{}m{}s".format(*clock.groups())
        elif parts := _ISO_DURATION.fullmatch(text):
            text = "".join(parts.groups("")).lower() or text
        if text[-1:].isalpha():
            return MICROSECOND * sign * parse_duration(text)
        value = Decimal(context.spelling.bare_number(value, context.column, whole=False))
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return value
    if abs(micros := scaled(value, context.unit)) > LATEST - EARLIEST:
        raise OverflowError
    return MICROSECOND * micros


def _anything(value: object, context: Context) -> object:
    """A cell has no type of its own, so it is a number if it is written plainly as one."""
    if isinstance(value, str) and context.spelling.textual:
        return plainly(value)
    if isinstance(value, list | tuple | dict):
        _check_depth(value, context.spelling.max_depth)
    if type(value) is date:
        return datetime(value.year, value.month, value.day)
    return _string(typed(value))


def _check_depth(value: Value, most: int) -> None:
    level = [value]
    for _ in range(most):
        nested = (each.values() if isinstance(each, dict) else each for each in level)
        inner = {id(v): v for own in nested for v in own if isinstance(v, list | tuple | dict)}
        if not (level := list(inner.values())):
            return
    raise Invalid(too_deep(most))


def _list_reader(kind: t.ListOf, context: Context) -> Read:
    item = reader_of(kind.item, context.inside("[]"))

    def read(value: object, position: int) -> Value:
        if isinstance(value, str):
            value = EXACT_JSON.decode(value)
        elif hasattr(value, "tolist"):
            value = value.tolist()
        if not isinstance(value, list | tuple | set | frozenset):
            raise ValueError
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        return [None if each is None else item(each, position) for each in items]

    return read


def _record_reader(kind: t.Record, context: Context) -> Read:
    members = [(each, reader_of(each.type, context.inside(each.name))) for each in kind.fields]

    def read(value: object, position: int) -> Value:
        if isinstance(value, str):
            value = EXACT_JSON.decode(value)
        if not isinstance(value, Mapping):
            if not all(hasattr(value, each.name) for each in kind.fields):
                raise ValueError
            value = {each.name: getattr(value, each.name) for each in kind.fields}
        held = {}
        for field, member in members:
            name = field.name
            if field.alias or name not in value:
                name = next(iter(keys_for(kind, field, value)), name)
            try:
                if name not in value:
                    held[field.name] = default_of(field, member, position)
                else:
                    held[field.name] = (
                        None if value[name] is None else member(value[name], position)
                    )
            except Invalid as error:
                raise Invalid(f"{field.name}: {error}") from None
        return held

    return read
