"""Scales and divides durations as `timedelta` does, out of functions that the runtimes have.

A duration goes through a float of microseconds, which is exact up to 285 years. A product with a
float is rounded twice, and so can be a microsecond from that of `timedelta`.
"""

from fyke.model import types as t
from fyke.model.expressions import Expr
from fyke.model.signatures import apply, constant
from fyke.model.times import MICROSECOND

_UNIT = constant(MICROSECOND)


def calculate(function: str, a: Expr, b: Expr) -> Expr:
    """As `apply`, for an operator."""
    match function, a.type, b.type:
        case "mul", t.FLOAT | t.DECIMAL, t.DURATION:
            return calculate(function, b, a)
        case ("mul" | "div", t.DURATION, t.FLOAT | t.DECIMAL) | ("div", t.DURATION, t.INT):
            nearest = apply("round", apply(function, _micros(a), b), constant(0))
            return apply("mul", _UNIT, apply("floor", nearest))
        case "floordiv", t.DURATION, t.INT:
            return apply("mul", _UNIT, apply(function, _whole_micros(a), b))
        case "floordiv", t.DURATION, t.DURATION:
            return apply(function, _whole_micros(a), _whole_micros(b))
        case "mod", t.DURATION, t.DURATION:
            return apply("mul", _UNIT, apply(function, _whole_micros(a), _whole_micros(b)))
    return apply(function, a, b)


def _micros(duration: Expr) -> Expr:
    return apply("div", duration, _UNIT)


def _whole_micros(duration: Expr) -> Expr:
    return apply("floor", _micros(duration))
