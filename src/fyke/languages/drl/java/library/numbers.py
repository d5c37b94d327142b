"""Boxed numbers and booleans, the atomic counters, and Math."""

import math
import random
import re
import sys
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from fyke.languages.drl.java.library.shelves import ANYTHING, SHELVES, Shelf, shelved
from fyke.languages.drl.java.types import (
    BOOLEAN,
    DOUBLE,
    INT,
    LONG,
    OBJECT,
    SCALARS,
    STRING,
)
from fyke.languages.drl.java.values import numbers as n
from fyke.languages.drl.java.values.comparison import compare
from fyke.languages.drl.java.values.exceptions import Thrown
from fyke.languages.drl.java.values.text import text

_DOUBLE = re.compile(r"[-+]?(NaN|Infinity|([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?[dDfF]?)")


def _malformed(given: object) -> Thrown:
    return Thrown("NumberFormatException", f'For input string: "{text(given)}"')


def to_whole(given: Any, radix: int = 10) -> int:
    if not isinstance(given, str | None):
        return n.truncate(given)
    try:
        if given and re.fullmatch(r"[-+]?[^\W_]+", given):
            return n.fit(int(given, radix))
    except (ValueError, Thrown):
        pass
    raise _malformed(given)


def to_real(given: Any) -> float:
    if not isinstance(given, str):
        return float(n.number(given))
    if not _DOUBLE.fullmatch(given.strip()):
        raise _malformed(given)
    return float(given.strip().rstrip("dDfF"))


def to_boolean(given: object) -> bool:
    return text(given).lower() == "true"


def _extreme(pick: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def run(a: Any, b: Any) -> Any:
        a, b = n.number(a), n.number(b)
        if float in (type(a), type(b)):
            return float(pick(a, b)) if a == a and b == b else math.nan
        return pick(a, b)

    return run


def _absolute(value: object) -> Any:
    if type(value) is float:
        return abs(value)
    return n.negate(value) if n.number(value) < 0 else value


def _round(value: object) -> int:
    real = to_real(value) if type(value) is not int else value
    if real != real:
        return 0
    below = math.floor(real)
    return n.fit(below + (real - below >= 0.5))


def _real(run: Callable[..., float]) -> Callable[[Any], float]:
    """A function of one double, which is NaN outside its domain."""

    def guarded(value: object) -> float:
        real = float(n.number(value))
        try:
            return float(run(real))
        except ValueError:
            return -math.inf if real == 0 else math.nan

    return guarded


def _rounded(run: Callable[[float], int]) -> Callable[[Any], float]:
    return _real(lambda x: math.copysign(run(x), x) if math.isfinite(x) else x)


def _unsigned(style: str, bits: int) -> Callable[[int], str]:
    return lambda whole: format(whole % 2**bits, style)


_least, _most = _extreme(min), _extreme(max)

NUMBER = Shelf("Number", extends=ANYTHING)
NUMBER.held = (int, float, Decimal)
NUMBER.has(INT, intValue=n.truncate)
NUMBER.has(LONG, longValue=n.truncate)
NUMBER.has(INT, shortValue=lambda v: n.narrow(int(v), 16), byteValue=lambda v: n.narrow(int(v), 8))
NUMBER.has(DOUBLE, doubleValue=lambda v: float(v), floatValue=lambda v: float(v))

for _name, _parse, _bits in (
    ("Integer", "Int", 32),
    ("Long", "Long", 64),
    ("Short", "Short", 16),
    ("Byte", "Byte", 8),
):
    _box, _type = Shelf(_name, int, extends=NUMBER), SCALARS[_parse.lower()]
    _box.makes(to_whole)
    _box.constants.update(MAX_VALUE=2 ** (_bits - 1) - 1, MIN_VALUE=-(2 ** (_bits - 1)))
    _box.offers(_box.type, valueOf=to_whole)
    _box.offers(_type, **{f"parse{_parse}": to_whole}, max=_most, min=_least, sum=n.add)
    _box.offers(INT, compare=compare, signum=lambda whole: compare(whole, 0))
    _box.offers(STRING, toString=text, toHexString=_unsigned("x", _bits))
    _box.offers(STRING, toBinaryString=_unsigned("b", _bits))

for _name, _largest, _smallest in (
    ("Double", sys.float_info.max, 5e-324),
    ("Float", 3.4028235e38, 1.4e-45),
):
    _box = Shelf(_name, float, extends=NUMBER)
    _box.makes(to_real)
    _box.constants.update(MAX_VALUE=_largest, MIN_VALUE=_smallest, NaN=math.nan)
    _box.constants.update(POSITIVE_INFINITY=math.inf, NEGATIVE_INFINITY=-math.inf)
    _box.has(BOOLEAN, isNaN=math.isnan, isInfinite=math.isinf)
    _box.offers(BOOLEAN, isNaN=math.isnan, isInfinite=math.isinf, isFinite=math.isfinite)
    _box.offers(DOUBLE, **{f"parse{_name}": to_real}, sum=lambda a, b: float(n.add(a, b)))
    _box.offers(DOUBLE, max=lambda a, b: float(_most(a, b)), min=lambda a, b: float(_least(a, b)))
    _box.offers(_box.type, valueOf=to_real)
    _box.offers(INT, compare=compare)
    _box.offers(STRING, toString=lambda value: text(to_real(value)))

INTEGER = SHELVES["Integer"]

_boolean = Shelf("Boolean", bool, extends=ANYTHING)
_boolean.makes(to_boolean)
_boolean.constants.update(TRUE=True, FALSE=False)
_boolean.has(BOOLEAN, booleanValue=to_boolean)
_boolean.offers(BOOLEAN, valueOf=to_boolean, parseBoolean=to_boolean)
_boolean.offers(STRING, toString=text)
_boolean.offers(INT, compare=compare)

_math = Shelf("Math")
_math.constants.update(PI=math.pi, E=math.e)
_math.offers(OBJECT, abs=_absolute, max=_most, min=_least)
_math.offers(
    LONG,
    round=_round,
    floorDiv=lambda a, b: n.fit(n.truncate(a) // n.truncate(b)),
    floorMod=lambda a, b: n.truncate(a) % n.truncate(b),
    addExact=n.add,
    subtractExact=n.subtract,
    multiplyExact=n.multiply,
    toIntExact=n.truncate,
)
_math.offers(
    DOUBLE,
    pow=n.power,
    random=lambda: random.random(),
    atan2=math.atan2,
    hypot=math.hypot,
    floor=_rounded(math.floor),
    ceil=_rounded(math.ceil),
    rint=_rounded(round),
    signum=_real(lambda x: math.copysign(1, x) if abs(x) > 0 else x),
    toRadians=_real(math.radians),
    toDegrees=_real(math.degrees),
    **{name: _real(getattr(math, name)) for name in ("sqrt", "cbrt", "exp", "log", "log10")},
    **{name: _real(getattr(math, name)) for name in ("sin", "cos", "tan", "asin", "acos", "atan")},
    **{name: _real(getattr(math, name)) for name in ("sinh", "cosh", "tanh", "log1p", "expm1")},
)


@shelved(*(f"java.util.concurrent.atomic.Atomic{name}" for name in ("Integer", "Long")))
class Counter:
    def __init__(self, value: int = 0) -> None:
        self._value = value

    def __str__(self) -> str:
        return str(self._value)

    def get(self) -> int:
        return self._value

    int_value = long_value = get

    def set(self, value: int) -> None:
        self._value = n.truncate(value)

    def add_and_get(self, step: int) -> int:
        self.set(self._value + step)
        return self._value

    def get_and_add(self, step: int) -> int:
        return self.add_and_get(step) - step

    def increment_and_get(self) -> int:
        return self.add_and_get(1)

    def get_and_increment(self) -> int:
        return self.get_and_add(1)

    def decrement_and_get(self) -> int:
        return self.add_and_get(-1)

    def get_and_decrement(self) -> int:
        return self.get_and_add(-1)
