"""Held values as JSON, exactly. What JSON has no form for is an object with one tag."""

import math
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

from fyke.model.times import MICROSECOND
from fyke.model.types import Value


def _moment(value: datetime) -> str:
    zone = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else None
    return f"{value.isoformat()} {zone}" if zone else value.isoformat()


def _read_moment(text: str) -> datetime:
    moment, _, zone = text.partition(" ")
    value = datetime.fromisoformat(moment)
    return value.astimezone(ZoneInfo(zone)) if zone else value


Form: TypeAlias = tuple[str, Callable[[Any], Any], Callable[[Any], Any]]
"""A tag, and the ways there and back."""

SCALARS: dict[type, Form] = {
    float: ("float", repr, float),
    Decimal: ("decimal", str, Decimal),
    bytes: ("bytes", bytes.hex, bytes.fromhex),
    datetime: ("datetime", _moment, _read_moment),
    date: ("date", date.isoformat, date.fromisoformat),
    time: ("time", time.isoformat, time.fromisoformat),
    timedelta: ("duration", lambda value: value // MICROSECOND, MICROSECOND.__mul__),
}
_READERS = {tag: read for tag, _, read in SCALARS.values()}


def is_json(value: object) -> bool:
    """Whether it is a scalar that needs no tag."""
    if type(value) is float:
        return math.isfinite(value)
    return value is None or type(value) in (str, int, bool)


def literal_of(value: Value) -> Any:
    if is_json(value):
        return value
    if isinstance(value, list | tuple):
        return [literal_of(each) for each in value]
    if isinstance(value, dict):
        return {"record": {name: literal_of(each) for name, each in value.items()}}
    for kind in type(value).__mro__:
        if kind in SCALARS:
            tag, write, _ = SCALARS[kind]
            return {tag: write(value)}
    return value  # A subclass of int or str.


def value_of(literal: Any) -> Value:
    if isinstance(literal, list):
        return [value_of(each) for each in literal]
    if not isinstance(literal, dict):
        return literal
    ((tag, given),) = literal.items()
    if tag == "record":
        return {name: value_of(each) for name, each in given.items()}
    return _READERS[tag](given)
