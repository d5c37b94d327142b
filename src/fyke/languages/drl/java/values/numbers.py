"""Java's arithmetic on values of any type. Overflow and division by zero are errors."""

import math
import operator
from collections.abc import Callable
from decimal import ROUND_HALF_EVEN, Context, Decimal, Inexact, InvalidOperation, Overflow
from numbers import Integral, Real
from typing import Any

from fyke.languages.drl.java.values.exceptions import Thrown, null_pointer
from fyke.languages.drl.java.values.text import shown, text
from fyke.model.errors import DIVISION_BY_ZERO, OVERFLOW
from fyke.model.values import MAX_INT, MIN_INT

EXACT = Context(prec=4000, Emax=4000, Emin=-4000, traps=[Inexact, InvalidOperation, Overflow])
"""BigDecimal never rounds unasked. The bound on digits keeps each operation quick."""
DECIMAL128 = Context(prec=34, rounding=ROUND_HALF_EVEN)


def fit(whole: int) -> int:
    if MIN_INT <= whole <= MAX_INT:
        return whole
    raise Thrown("ArithmeticException", OVERFLOW)


def number(value: object) -> Any:
    """The int, float or Decimal that an operand stands for."""
    if type(value) is int or type(value) is float or isinstance(value, Decimal):
        return value
    if isinstance(value, Real) and not isinstance(value, bool):
        return int(value) if isinstance(value, Integral) else float(value)
    if value is None:
        raise null_pointer("compute with")
    raise Thrown("ClassCastException", f"{shown(value)} is not a number")


def decimal(value: object) -> Decimal:
    """As `BigDecimal.valueOf`, or from text."""
    if isinstance(value, str):
        try:
            found = Decimal(value) if "_" not in value and value == value.strip() else None
        except InvalidOperation:
            found = None
    else:
        given = number(value)
        found = Decimal(text(given) if type(given) is float else given)
    if found is None or not found.is_finite():
        raise Thrown("NumberFormatException", f"{shown(value)} is not a decimal number")
    return EXACT.plus(found)


def truncate(value: object) -> int:
    """The cast to `int` or `long`."""
    given = number(value)
    return fit(int(given)) if given == given else 0


def narrow(whole: int, bits: int) -> int:
    """The low bits, with a sign."""
    half = 1 << (bits - 1)
    return (whole + half) % (2 * half) - half


def _nonzero(divisor: Any) -> Any:
    if not divisor:
        raise Thrown("ArithmeticException", DIVISION_BY_ZERO)
    return divisor


def quotient(a: int, b: int) -> int:
    """Of whole numbers, toward zero."""
    return a // b if a >= 0 and b > 0 else fit((a - rest(a, b)) // b)


def rest(a: int, b: int) -> int:
    """Of whole numbers, with the dividend's sign."""
    return a % abs(b) if a >= 0 else -(-a % abs(b))


def _arithmetic(
    wholes: Callable[[int, int], int],
    reals: Callable[[float, float], float],
    decimals: Callable[[Decimal, Decimal], Decimal],
) -> Callable[[Any, Any], Any]:
    def compute(a: Any, b: Any) -> Any:
        kind = type(a)
        if kind is not type(b) or kind not in (int, float):
            a, b = number(a), number(b)
            if isinstance(a, Decimal) or isinstance(b, Decimal):
                return decimals(decimal(a), decimal(b))
            kind = type(a) if type(a) is type(b) else float
        if kind is int:
            return fit(wholes(a, b))
        result = reals(a, b)
        if result - result != 0 and math.isfinite(a) and math.isfinite(b):
            raise Thrown("ArithmeticException", OVERFLOW)
        return result

    return compute


add = _arithmetic(operator.add, operator.add, EXACT.add)
subtract = _arithmetic(operator.sub, operator.sub, EXACT.subtract)
multiply = _arithmetic(operator.mul, operator.mul, EXACT.multiply)
divide = _arithmetic(quotient, operator.truediv, lambda a, b: DECIMAL128.divide(a, _nonzero(b)))
remainder = _arithmetic(
    rest,
    lambda a, b: math.fmod(a, _nonzero(b)) if math.isfinite(a) else math.nan,
    lambda a, b: EXACT.remainder(a, _nonzero(b)),
)


def plus(a: object, b: object) -> Any:
    """`+` where it is not known whether an operand is a String."""
    return text(a) + text(b) if isinstance(a, str) or isinstance(b, str) else add(a, b)


def negate(value: object) -> Any:
    given = number(value)
    if isinstance(given, Decimal):
        return EXACT.minus(given)
    return fit(-given) if type(given) is int else -given


def power(base: object, exponent: object) -> float:
    try:
        return math.pow(number(base), number(exponent))
    except ValueError:
        _nonzero(base)
        return math.nan


def shift_left(whole: int, by: int) -> int:
    return fit(whole << (by & 63))


def shift_right(whole: int, by: int) -> int:
    return whole >> (by & 63)


def shift_unsigned(whole: int, by: int, bits: int) -> int:
    """`>>>`, for which the width of a negative number matters."""
    if whole >= 0:
        return shift_right(whole, by)
    by %= bits
    return (whole % (1 << bits)) >> by if by else whole
