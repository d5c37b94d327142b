"""What holds for values of every type: their range, their equality, and their conversion."""

import math
from collections.abc import Callable, Hashable, Mapping
from datetime import UTC, datetime, timedelta
from decimal import ROUND_HALF_EVEN, Context, Decimal
from enum import Enum
from typing import Any

from fyke.model import types as t
from fyke.model.errors import OVERFLOW, EvaluationError
from fyke.model.times import MICROSECOND
from fyke.model.types import Type, Value

MIN_INT, MAX_INT = -(2**63), 2**63 - 1

DECIMAL_DIGITS, DECIMAL_PLACES = 37, 18
"""Enough for every int64, and few enough that a product or quotient fits Arrow's decimal256."""

EXACT = Context(prec=120, rounding=ROUND_HALF_EVEN)
_LAST_PLACE = Decimal(1).scaleb(-DECIMAL_PLACES)
_DECIMAL_BOUND = Decimal(10 ** (DECIMAL_DIGITS - DECIMAL_PLACES))

SCALARS: dict[type, t.Scalar] = {
    bool: t.BOOL,
    int: t.INT,
    float: t.FLOAT,
    Decimal: t.DECIMAL,
    str: t.STRING,
    bytes: t.BYTES,
    datetime: t.TIMESTAMP,
    timedelta: t.DURATION,
}


def type_of(value: Value) -> Type:
    """The type of a held value; `any` for null, lists and dicts."""
    return SCALARS.get(type(value), t.ANY)


def fit_int(number: int) -> int:
    if MIN_INT <= number <= MAX_INT:
        return number
    raise EvaluationError(OVERFLOW)


def fit_decimal(number: Decimal) -> Decimal:
    """Rounded half to even at the last place, with no trailing zeros after the point."""
    if number.is_finite() and number.copy_abs() < _DECIMAL_BOUND:
        rounded = number.quantize(_LAST_PLACE, context=EXACT)
        if rounded.copy_abs() < _DECIMAL_BOUND:
            whole = int(rounded)
            return Decimal(whole) if whole == rounded else rounded.normalize(EXACT)
    raise EvaluationError(OVERFLOW)


def is_missing(value: Value) -> bool:
    """Null or NaN: what no comparison holds for, and what aggregates skip."""
    return value is None or value != value


def value_key(value: Value) -> Hashable:
    """A hashable stand-in, equal for equal values: 25, 25.0 and decimal 25.00, but not True and 1.

    Nulls get equal keys here, and so do NaNs. A join tests `is_missing` first.
    """
    kind = type(value)
    if kind is bool:
        return (bool, value)
    if kind is list:
        return (list, *map(value_key, value))
    if kind is dict:
        return (dict, *((name, value_key(value[name])) for name in sorted(value)))
    if kind is Decimal and value != int(value):
        return float(value) if Decimal(repr(float(value))) == value else value
    return (float,) if value != value else value


def key_value(key: Any) -> Value:
    """A value that has this `value_key`."""
    if type(key) is not tuple:
        return key
    kind, *parts = key
    if kind is list:
        return list(map(key_value, parts))
    if kind is dict:
        return {name: key_value(each) for name, each in parts}
    return parts[0] if kind is bool else float("nan")


def convert(value: object, to: Type) -> Value:
    """A Python object as a held value of this type: checked, copied, and never parsed from text.

    Raises EvaluationError if the object does not fit the type.
    """
    if isinstance(value, Enum):
        value = value.value
    if value is None:
        return None
    if isinstance(to, t.ListOf) or (to is t.ANY and isinstance(value, list | tuple)):
        if isinstance(value, list | tuple):
            item = to.item if isinstance(to, t.ListOf) else t.ANY
            return [convert(each, item) for each in value]
    elif isinstance(to, t.Record):
        if isinstance(value, Mapping):
            return {f.name: convert(value.get(f.name, f.default), f.type) for f in to.fields}
        if all(hasattr(value, f.name) for f in to.fields):
            return {f.name: convert(getattr(value, f.name), f.type) for f in to.fields}
    elif to is t.ANY and isinstance(value, Mapping):
        return {convert(str(name), t.STRING): convert(each, to) for name, each in value.items()}
    elif (scalar := _convert_scalar(_held(value), to)) is not None:
        return scalar
    raise EvaluationError(f"{value!r} is not of type {to}")


def _held(value: object) -> Value:
    """The scalar in its held form, or None if the object is of no scalar type."""
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        value = value.item()  # type: ignore[attr-defined]
    match value:
        case bool():
            return value
        case int():
            return fit_int(int(value))
        case float():
            return float(value)
        case Decimal():
            return fit_decimal(value)
        case str():
            return str.__str__(value) if value.isascii() or _is_unicode(value) else None
        case bytes() | bytearray():
            return bytes(value)
        case datetime():
            try:
                utc = value.astimezone(UTC) if value.tzinfo else value
            except OverflowError:
                raise EvaluationError(OVERFLOW) from None
            return datetime.combine(utc.date(), utc.time(), UTC)
        case timedelta():
            return MICROSECOND * fit_int(value // MICROSECOND)
    return None


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _convert_scalar(value: Value, to: Type) -> Value:
    given = type_of(value)
    if to is t.ANY or given is to:
        return value
    if given not in t.NUMBERS:
        return None
    if to is t.FLOAT:
        return float(value)
    if to is t.DECIMAL:
        return fit_decimal(Decimal(repr(value) if given is t.FLOAT else value))
    if to is t.INT and math.isfinite(value) and value == int(value):
        return fit_int(int(value))
    return None


def new_default(field: t.Field, held: Callable[[Any, Type], Value] = convert) -> Value:
    """`held` converts what the field's factory makes. Raises EvaluationError."""
    if field.factory is None:
        return field.default
    try:
        made = field.factory()
    except Exception as error:
        raise EvaluationError(
            f"the default_factory of {field.name} raised {type(error).__name__}: {error}"
        ) from None
    return held(made, field.type)
