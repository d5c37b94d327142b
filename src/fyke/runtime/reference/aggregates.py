"""The aggregates of a window, in exact arithmetic, from its members' values alone."""

import math
from decimal import Decimal
from fractions import Fraction
from functools import reduce

from fyke.model import types as t
from fyke.model.errors import OVERFLOW, EvaluationError
from fyke.model.expressions import AggregateName
from fyke.model.times import MICROSECOND
from fyke.model.types import Type, Value
from fyke.model.values import EXACT, fit_decimal, fit_int, is_missing, value_key


def summarise(function: AggregateName, given: list[Value], result: Type) -> Value:
    """`given` has one value for each member, oldest first."""
    values = [each for each in given if not is_missing(each)]
    match function:
        case "count":
            return len(given)
        case "sum":
            return _sum(values, result)
        case "mean":
            return _mean(values, result) if values else None
        case "stddev":
            return _stddev(values) if len(values) > 1 else None
        case "min":
            return min(values, default=None)
        case "max":
            return max(values, default=None)
        case "first":
            return values[0] if values else None
        case "last":
            return values[-1] if values else None
        case "distinct":
            return len(set(map(value_key, values)))
        case "collect":
            return values


def _sum(values: list[Value], result: Type) -> Value:
    if result is t.INT:
        return fit_int(sum(values))
    if result is t.DURATION:
        return MICROSECOND * fit_int(sum(each // MICROSECOND for each in values))
    if result is t.DECIMAL:
        return fit_decimal(reduce(EXACT.add, values, Decimal(0)))
    if infinities := set(filter(math.isinf, values)):
        return infinities.pop() if len(infinities) == 1 else math.nan
    return _rounded(sum(map(Fraction, values), Fraction()))


def _mean(values: list[Value], result: Type) -> Value:
    if result is t.DECIMAL:
        return fit_decimal(EXACT.divide(reduce(EXACT.add, values), len(values)))
    return _sum(values, t.FLOAT) / len(values)


def _stddev(values: list[float]) -> float:
    if any(map(math.isinf, values)):
        return math.nan
    n, exact = len(values), list(map(Fraction, values))
    spread = n * sum(x * x for x in exact) - sum(exact, Fraction()) ** 2
    return math.sqrt(_rounded(spread) / (n * (n - 1)))


def _rounded(exact: Fraction) -> float:
    try:
        return float(exact)
    except OverflowError:
        raise EvaluationError(OVERFLOW) from None
