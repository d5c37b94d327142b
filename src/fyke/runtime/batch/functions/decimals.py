"""Arithmetic on decimals: exact, and then rounded half to even at the last place."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import arrow_type
from fyke.model import types as t
from fyke.model.types import Type
from fyke.model.values import DECIMAL_PLACES
from fyke.runtime.batch import wide
from fyke.runtime.batch.column import Column, arrow_of, both, column_of, first_errors, raised
from fyke.runtime.batch.functions.protocol import Arguments, ColumnFunction, Outcome
from fyke.runtime.batch.kernels.jit import Grid


def _unit(given: Arguments, places: int = 0) -> Grid:
    """One, or one in the last of so many places."""
    return wide.power_of_ten(DECIMAL_PLACES - places, len(given[0]))


def _arithmetic(given: Arguments) -> Column:
    a, b = map(wide.of_decimals, given.values)
    if given.function == "mul":
        exact, _ = wide.divided(wide.multiplied(a, b), _unit(given), nearest=True)
    else:
        exact = a + b if given.function == "add" else a - b
    return wide.to_decimals(exact, given.valid)


def _divide(given: Arguments) -> Column:
    a, b = map(wide.of_decimals, given.values)
    zero = np.count_nonzero(b, axis=1) == 0
    b[zero, 0] = 1
    if given.function == "div":
        exact, _ = wide.divided(wide.multiplied(a, _unit(given)), b, nearest=True)
    else:
        whole, rest = wide.divided(a, b)
        exact = rest if given.function == "mod" else wide.multiplied(whole, _unit(given))
    column = wide.to_decimals(exact, given.valid)
    return replace(column, failed=first_errors(given.dividing_by(zero)[0], column.failed))


def _round(given: Arguments) -> Column:
    unit = _unit(given, given.constant(1))
    count, _ = wide.divided(wide.of_decimals(given[0].values), unit, nearest=True)
    return wide.to_decimals(wide.multiplied(count, unit), given[0].not_null())


def _whole(given: Arguments) -> Column:
    sign = -1 if given.function == "ceil" else 1
    whole, _ = wide.divided(sign * wide.of_decimals(given[0].values), _unit(given))
    return wide.to_ints(sign * whole, given.valid)


def _to_int(given: Arguments) -> Outcome:
    whole, rest = wide.divided(wide.of_decimals(given[0].values), _unit(given))
    column, inexact = wide.to_ints(whole, given.valid), np.count_nonzero(rest, axis=1) > 0
    return Outcome(column, inexact if column.failed is None else inexact | raised(column.failed))


def _to_float(given: Arguments) -> Column:
    """By way of text, since Arrow's direct cast does not round correctly."""
    return column_of(given[0].values.cast(pa.string()).cast(pa.float64()), t.FLOAT)


def _from_float(given: Arguments) -> Outcome:
    """A float is read as it is written. Within these limits that has at most 18 places."""
    values = given[0].values
    plain = (values == 0) | ((np.abs(values) >= 0.1) & (np.abs(values) < 1e18))
    written = arrow_of(values, both(plain, given.valid)).cast(pa.string())
    return Outcome(Column(written.cast(arrow_type(t.DECIMAL))), ~plain)


FUNCTIONS: dict[str, ColumnFunction] = {
    **dict.fromkeys(("add", "sub", "mul"), _arithmetic),
    **dict.fromkeys(("div", "floordiv", "mod"), _divide),
    "neg": lambda given: Column(pc.negate(given[0].values)),
    "abs": lambda given: Column(pc.abs(given[0].values)),
    "floor": _whole,
    "ceil": _whole,
    "round": _round,
}
CASTS: dict[tuple[Type, Type], ColumnFunction] = {
    (t.INT, t.DECIMAL): lambda given: Column(given[0].to_arrow(t.INT).cast(arrow_type(t.DECIMAL))),
    (t.FLOAT, t.DECIMAL): _from_float,
    (t.DECIMAL, t.INT): _to_int,
    (t.DECIMAL, t.FLOAT): _to_float,
}
