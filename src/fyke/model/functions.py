"""The functions of expressions, on one row of held values.

These definitions are the meaning; the batch runtime's columns must agree with them bit for bit.
Each also works on `any` values, where it finds out the types as it goes.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from fyke.model import types as t
from fyke.model.errors import DIVISION_BY_ZERO, OVERFLOW, EvaluationError
from fyke.model.expressions import Aggregate, Apply, Const, Expr, Opaque, walk
from fyke.model.times import MICROSECOND, to_datetime, to_micros
from fyke.model.types import Type, Value
from fyke.model.values import (
    EXACT,
    convert,
    fit_decimal,
    fit_int,
    is_missing,
    type_of,
    value_key,
)

EARTH_RADIUS_KM = 6371.0088
NULL_OPERAND = "NullPointerException: an operand is null"

LAZY = frozenset({"and", "or", "if", "coalesce", "tolerate"})
"""Functions that can have a value though an argument raises, so each evaluator has its own.

- `and` is False if any argument is not True; `or` is True if any is. Otherwise an error stands.
- `if(c, a, b)` evaluates `a` where `c` is True, else `b`.
- `coalesce` evaluates its arguments up to the first that is not null.
- `tolerate(c)` is True where `c` is True or raises.
"""


@dataclass(frozen=True, slots=True)
class Function:
    run: Callable[..., Value]
    can_fail: bool = False
    """Whether it can raise on arguments of the right types."""


def _strict(
    run: Callable[..., Value], *kinds: type | tuple[type, ...], on_null: Value = None
) -> Any:
    """`run` for arguments of these kinds, with a fixed answer if any is null."""

    def checked(*arguments: Value) -> Value:
        if None in arguments:
            return on_null
        for argument, kind in zip(arguments, kinds, strict=False):
            if type(argument) is bool or not isinstance(argument, kind):
                raise EvaluationError(f"this operation does not take the value {argument!r}")
        try:
            return run(*arguments)
        except OverflowError:
            raise EvaluationError(OVERFLOW) from None

    return checked


_NUMBER = (int, float, Decimal)


def _equal(a: Value, b: Value) -> bool:
    return not is_missing(a) and value_key(a) == value_key(b)


def _unequal(a: Value, b: Value) -> bool:
    return not is_missing(a) and not is_missing(b) and value_key(a) != value_key(b)


def _ordering(compare: Callable[[Value, Value], bool]) -> Callable[[Value, Value], bool]:
    def run(a: Value, b: Value) -> bool:
        if is_missing(a) or is_missing(b):
            return False
        kinds = {type_of(a), type_of(b)}
        if kinds == {t.FLOAT, t.DECIMAL}:
            return compare(float(a), float(b))
        return t.ANY not in kinds and (len(kinds) == 1 or kinds <= {*t.NUMBERS}) and compare(a, b)

    return run


def _finite(result: float, a: float, b: float) -> float:
    if math.isinf(result) and math.isfinite(a) and math.isfinite(b):
        raise EvaluationError(OVERFLOW)
    return result


def _arithmetic(name: str, run: Callable[[Value, Value], Value], exact: Callable[..., Any]) -> Any:
    def compute(a: Value, b: Value) -> Value:
        kinds = {type_of(a), type_of(b)}
        if name in ("div", "floordiv", "mod") and t.ANY not in kinds and b in (0, timedelta(0)):
            raise EvaluationError(DIVISION_BY_ZERO)
        if kinds <= {*t.NUMBERS}:
            if t.FLOAT in kinds or (name == "div" and kinds == {t.INT}):
                return _finite(run(float(a), float(b)), a, b)
            if t.DECIMAL in kinds:
                return fit_decimal(exact(Decimal(a), Decimal(b)))
            return fit_int(run(a, b))
        result = TIME_AND_TEXT_ARITHMETIC.get((name, type_of(a), type_of(b)))
        if result is None:
            raise EvaluationError(f"cannot {name} {a!r} and {b!r}")
        if result is t.FLOAT:
            return float(a // MICROSECOND) / float(b // MICROSECOND)
        return convert(run(a, b), result)

    return _strict(compute)


TIME_AND_TEXT_ARITHMETIC: dict[tuple[str, Type, Type], Type] = {
    ("add", t.STRING, t.STRING): t.STRING,
    ("add", t.TIMESTAMP, t.DURATION): t.TIMESTAMP,
    ("add", t.DURATION, t.TIMESTAMP): t.TIMESTAMP,
    ("add", t.DURATION, t.DURATION): t.DURATION,
    ("sub", t.TIMESTAMP, t.DURATION): t.TIMESTAMP,
    ("sub", t.TIMESTAMP, t.TIMESTAMP): t.DURATION,
    ("sub", t.DURATION, t.DURATION): t.DURATION,
    ("mul", t.DURATION, t.INT): t.DURATION,
    ("mul", t.INT, t.DURATION): t.DURATION,
    ("div", t.DURATION, t.DURATION): t.FLOAT,
}


def _decimal_floordiv(a: Decimal, b: Decimal) -> Decimal:
    return Decimal(math.floor(EXACT.divide(a, b)))


def _decimal_mod(a: Decimal, b: Decimal) -> Decimal:
    return EXACT.subtract(a, EXACT.multiply(b, _decimal_floordiv(a, b)))


def _remainder(a: int, b: int) -> int:
    if not b:
        raise EvaluationError(DIVISION_BY_ZERO)
    return a % abs(b) if a >= 0 else -(-a % abs(b))


def _required(value: Value) -> Value:
    if value is None:
        raise EvaluationError(NULL_OPERAND)
    return value


def _signed(run: Callable[[Value], Value], exact: Callable[[Decimal], Decimal]) -> Any:
    def compute(a: Value) -> Value:
        return convert(exact(a) if isinstance(a, Decimal) else run(a), type_of(a))

    return _strict(compute, (*_NUMBER, timedelta))


def _whole(run: Callable[[Value], int]) -> Any:
    return _strict(lambda a: None if a != a else fit_int(run(a)), _NUMBER)


def round_float(value: float, places: int) -> float:
    """Half to even after scaling, so that a column can do exactly the same."""
    scaled = value * 10.0**places
    return float(round(scaled)) / 10.0**places if abs(scaled) < 2.0**52 else value


def _round(value: Value, places: int) -> Value:
    if isinstance(value, Decimal):
        return fit_decimal(value.quantize(Decimal(1).scaleb(-places), context=EXACT))
    return round_float(value, places) if isinstance(value, float) else value


def _contains(whole: Value, part: Value) -> bool:
    if isinstance(whole, list):
        return any(_equal(each, part) for each in whole)
    return isinstance(whole, str) and isinstance(part, str) and part in whole


@lru_cache(maxsize=4096)
def regex(pattern: str) -> Any:
    """A compiled RE2 pattern. Raises ValueError if it is not one."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode() if isinstance(error.args[0], bytes) else error.args[0]
        raise ValueError(
            f"{pattern!r} is not a regular expression in RE2 syntax, which has no look-around "
            f"and no back-references: {reason}"
        ) from None


def utc_offset(micros: int, zone: str) -> int:
    """Microseconds that the zone is ahead of UTC at an instant."""
    # The first and last days of the calendar may have no local date; no offset changed then.
    inside = min(max(micros, -62_135_000_000_000_000), 253_402_000_000_000_000)
    offset = to_datetime(inside).astimezone(ZoneInfo(zone)).utcoffset()
    return (offset or timedelta()) // MICROSECOND


LOCAL_PARTS = {
    # name: (microseconds in one, its value at the epoch, how many there are)
    "minute": (60_000_000, 0, 60),
    "hour": (3_600_000_000, 0, 24),
    "weekday": (86_400_000_000, 3, 7),
}


def _local(size: int, first: int, count: int) -> Any:
    def part(instant: datetime, zone: str) -> int:
        micros = to_micros(instant)
        return ((micros + utc_offset(micros, zone)) // size + first) % count

    return _strict(part, datetime)


def great_circle_km(lat1: float, lon1: float, lat2: float, lon2: float) -> float:
    """The haversine distance between two points given in degrees."""
    if not abs(lat1) + abs(lon1) + abs(lat2) + abs(lon2) < 1e300:
        return math.nan
    radian = math.pi / 180
    north = math.sin((lat2 - lat1) * radian / 2)
    east = math.sin((lon2 - lon1) * radian / 2)
    chord = north * north + math.cos(lat1 * radian) * math.cos(lat2 * radian) * (east * east)
    return 2 * EARTH_RADIUS_KM * math.asin(math.sqrt(min(max(chord, 0.0), 1.0)))


def _item(items: list[Value], index: int) -> Value:
    return items[index] if -len(items) <= index < len(items) else None


def _exact_int(value: float) -> int | None:
    return int(value) if -(2.0**63) <= value < 2.0**63 and value == int(value) else None


FUNCTIONS: dict[str, Function] = {
    "eq": Function(_equal),
    "ne": Function(_unequal),
    "lt": Function(_ordering(operator.lt)),
    "le": Function(_ordering(operator.le)),
    "gt": Function(_ordering(operator.gt)),
    "ge": Function(_ordering(operator.ge)),
    "not": Function(lambda a: a is not True),
    "is_null": Function(lambda a: a is None),
    "one_of": Function(lambda a, choices: _contains(choices, a)),
    "add": Function(_arithmetic("add", operator.add, EXACT.add), can_fail=True),
    "sub": Function(_arithmetic("sub", operator.sub, EXACT.subtract), can_fail=True),
    "mul": Function(_arithmetic("mul", operator.mul, EXACT.multiply), can_fail=True),
    "div": Function(_arithmetic("div", operator.truediv, EXACT.divide), can_fail=True),
    "floordiv": Function(
        _arithmetic("floordiv", operator.floordiv, _decimal_floordiv), can_fail=True
    ),
    "mod": Function(_arithmetic("mod", operator.mod, _decimal_mod), can_fail=True),
    # Division of ints toward zero, as in Java, and what it leaves.
    "quotient": Function(_strict(lambda a, b: fit_int((a - _remainder(a, b)) // b)), can_fail=True),
    "remainder": Function(_strict(_remainder), can_fail=True),
    "required": Function(_required, can_fail=True),
    "digits": Function(_strict(str)),
    "neg": Function(_signed(operator.neg, EXACT.minus), can_fail=True),
    "abs": Function(_signed(abs, EXACT.abs), can_fail=True),
    "floor": Function(_whole(math.floor), can_fail=True),
    "ceil": Function(_whole(math.ceil), can_fail=True),
    "round": Function(_strict(_round, _NUMBER), can_fail=True),
    "sqrt": Function(_strict(lambda a: math.sqrt(a) if a >= 0 else math.nan, _NUMBER)),
    "lower": Function(_strict(str.lower, str)),
    "upper": Function(_strict(str.upper, str)),
    "casefold": Function(_strict(str.casefold, str)),
    "strip": Function(_strict(str.strip, str)),
    "length": Function(_strict(len, (str, bytes, list))),
    "slice": Function(_strict(lambda text, start, stop: text[start:stop], str)),
    "contains": Function(_contains),
    "starts_with": Function(_strict(str.startswith, str, str, on_null=False)),
    "ends_with": Function(_strict(str.endswith, str, str, on_null=False)),
    "matches": Function(
        _strict(lambda text, pattern: regex(pattern).search(text) is not None, str, on_null=False)
    ),
    **{name: Function(_local(*shape)) for name, shape in LOCAL_PARTS.items()},
    "seconds": Function(_strict(lambda a: float(a // MICROSECOND) / 1e6, timedelta)),
    "distance": Function(_strict(lambda *a: great_circle_km(*map(float, a)), *[_NUMBER] * 4)),
    "member": Function(_strict(dict.get, dict)),
    "item": Function(_strict(_item, list, int)),
    "units": Function(_strict(lambda instant, unit: to_micros(instant) // unit)),
    "exact_int": Function(_strict(_exact_int)),
}
"""Also `cast`, which is `values.convert` to the expression's own type; see `row_function`."""


def row_function(expr: Apply | Opaque) -> Callable[..., Value]:
    """What gives the expression's value from its arguments' values. Not for those in `LAZY`."""
    if isinstance(expr, Apply):
        if expr.function == "cast":
            return lambda value: convert(value, expr.type)
        return FUNCTIONS[expr.function].run

    def call(*arguments: Value) -> Value:
        try:
            result = expr.function(*arguments)
            return (
                bool(result)
                if expr.type is t.BOOL and result is not None
                else convert(result, expr.type)
            )
        except EvaluationError:
            raise
        except Exception as error:
            raise EvaluationError(f"{type(error).__name__}: {error}") from error

    return call


_DIVISIONS = ("div", "floordiv", "quotient", "mod", "remainder")
_TOTAL = LAZY | {"eq", "ne", "lt", "le", "gt", "ge", "not", "is_null", "one_of", "contains"}


def can_fail(expr: Expr) -> bool:
    """Whether evaluating the expression can raise. Any aggregate is taken to."""
    if isinstance(expr, Apply) and expr.function == "tolerate":
        return False
    return any(map(_raises, walk(expr)))


def _raises(part: Expr) -> bool:
    if not isinstance(part, Apply):
        return isinstance(part, Opaque | Aggregate)
    given = [argument.type for argument in part.arguments]
    if part.function in _TOTAL or given == [t.TIMESTAMP, t.TIMESTAMP]:
        return False
    if part.function == "cast":
        return not (
            part.type is t.ANY or given == [t.INT] or (given, part.type) == ([t.DECIMAL], t.FLOAT)
        )
    if t.ANY in given:
        return True
    if part.function in _DIVISIONS and isinstance(divisor := part.arguments[1], Const):
        enlarges = given[1] in t.NUMBERS and part.function not in ("mod", "remainder")
        return not divisor.value or (enlarges and divisor.value < 1)
    return FUNCTIONS[part.function].can_fail and (part.function, part.type) != ("add", t.STRING)
