"""Held values as JSON, one at a time. `column_text` gives the same bytes for whole columns."""

import math
from base64 import b64encode
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from json.encoder import encode_basestring as quoted

from fyke.model import types as t
from fyke.model.times import MICROSECOND, format_instant, to_micros
from fyke.model.types import Type, Value
from fyke.model.values import EXACT

__all__ = ["json_text", "quoted"]


def json_text(value: Value, kind: Type = t.ANY) -> str:
    """In an `any` value names are sorted and zero has no sign, which is how columns hold them."""
    if value is None:
        return "null"
    if isinstance(value, list):
        item = kind.item if isinstance(kind, t.ListOf) else t.ANY
        return f"[{', '.join([json_text(each, item) for each in value])}]"
    if isinstance(value, dict):
        members = (
            [(each.name, each.type) for each in kind.fields]
            if isinstance(kind, t.Record)
            else [(name, t.ANY) for name in sorted(value)]
        )
        pairs = [f"{quoted(name)}: {json_text(value[name], inner)}" for name, inner in members]
        return f"{{{', '.join(pairs)}}}"
    if kind is t.ANY and type(value) is float:
        value += 0.0
    return _SCALARS[type(value)](value)


def _float(value: float) -> str:
    if math.isfinite(value):
        return repr(value)
    return '"NaN"' if math.isnan(value) else '"Infinity"' if value > 0 else '"-Infinity"'


def _decimal(value: Decimal) -> str:
    return f"{value.normalize(EXACT):f}" if value else "0"


def _duration(value: timedelta) -> str:
    return f'"{_decimal(Decimal(value // MICROSECOND).scaleb(-6, EXACT))}s"'


_SCALARS: dict[type, Callable[[Value], str]] = {
    bool: lambda value: "true" if value else "false",
    int: str,
    float: _float,
    Decimal: _decimal,
    str: quoted,
    bytes: lambda value: f'"{b64encode(value).decode()}"',
    datetime: lambda value: f'"{format_instant(to_micros(value))}"',
    timedelta: _duration,
}
