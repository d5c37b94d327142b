"""Arithmetic on decimals, worked out in Arrow's decimal256 and then rounded to fit."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, Mask, arrow_type
from fyke.model import types as t
from fyke.model.types import Type
from fyke.model.values import DECIMAL_DIGITS, DECIMAL_PLACES
from fyke.runtime.batch.column import Column, arrow_of, column_of, mask_of
from fyke.runtime.batch.functions.protocol import Arguments, ColumnFunction, Outcome

_WIDE = pa.decimal256(DECIMAL_DIGITS, DECIMAL_PLACES)
_ROOMY = pa.decimal256(60, DECIMAL_PLACES)
_BOUND = Decimal(10 ** (DECIMAL_DIGITS - DECIMAL_PLACES))


def fitted(exact: Array, places: int = DECIMAL_PLACES) -> tuple[Array, Mask]:
    """Rounded half to even, and which rows overflow; those are null."""
    if exact.type.scale > places:
        exact, _ = _rounded(exact, places)
    exact = exact.cast(_ROOMY)
    large = pc.greater_equal(pc.abs(exact), pa.scalar(_BOUND, _ROOMY))
    return pc.if_else(large, None, exact).cast(arrow_type(t.DECIMAL)), mask_of(large)


def _rounded(exact: Array, places: int) -> tuple[Array, Mask]:
    """Half to even, and the ties. Arrow's own rounding to the nearest misses some ties."""
    exact = exact.cast(pa.decimal256(min(75, 40 + exact.type.scale), exact.type.scale))
    floor = pc.round(exact, places, "down")
    excess = pc.subtract(exact, floor)
    half = pa.scalar(Decimal(5).scaleb(-places - 1), excess.type)
    floor = floor.cast(pa.decimal256(40 + places, places))
    odd = (
        np.frombuffer(floor.buffers()[1], np.uint8)[32 * floor.offset :: 32][: len(floor)] & 1 == 1
    )
    ties = mask_of(pc.equal(excess, half))
    up = mask_of(pc.greater(excess, half)) | (ties & odd)
    next_up = pc.add(floor, pa.scalar(Decimal(1).scaleb(-places), floor.type)).cast(floor.type)
    return pc.if_else(arrow_of(up), next_up, floor), ties


def _outcome(exact: Array, places: int = DECIMAL_PLACES) -> Outcome:
    values, overflows = fitted(exact, places)
    return Outcome(Column(values), overflows)


def _wide(given: Arguments) -> list[Array]:
    return [each.cast(_WIDE) for each in given.values]


def _divide(given: Arguments) -> Outcome:
    a, b = _wide(given)
    zero = pc.equal(b, pa.scalar(0, _WIDE))
    b = pc.if_else(zero, None, b)
    quotient = pc.divide(a, b)  # Cut off after 38 places, so only an apparent tie is in doubt.
    if given.function == "div":
        rounded, ties = _rounded(quotient, DECIMAL_PLACES)
        values, overflows = fitted(rounded)
        unsure = overflows | ties
    else:
        whole = pc.round(quotient, 0, "down").cast(pa.decimal256(38, 0))
        if given.function == "mod":
            whole = pc.subtract(a, pc.multiply(b, whole).cast(_ROOMY))
        values, unsure = fitted(whole)
    return Outcome(Column(values, None, given.dividing_by(mask_of(zero))[0]), unsure)


def _whole(given: Arguments) -> Outcome:
    """Also the cast to int, which fails where it would round."""
    values = given[0].values.cast(_ROOMY)
    whole = pc.round(values, 0, "up" if given.function == "ceil" else "down")
    unsure = pc.greater_equal(pc.abs(whole), pa.scalar(Decimal(2**63), _ROOMY))
    if given.function == "cast":
        unsure = pc.or_(unsure, pc.not_equal(whole, values))
    ints = pc.if_else(unsure, None, whole).cast(pa.int64())
    return Outcome(column_of(ints, t.INT), mask_of(unsure))


def _to_float(given: Arguments) -> Column:
    """By way of text, since Arrow's direct cast does not round correctly."""
    return column_of(given[0].values.cast(pa.string()).cast(pa.float64()), t.FLOAT)


def _from_float(given: Arguments) -> Outcome:
    """A float is read as it is written. Within these limits that has at most 18 places."""
    values, valid = given[0].values, given[0].valid
    plain = (values == 0) | ((np.abs(values) >= 0.1) & (np.abs(values) < 1e18))
    written = arrow_of(values, plain if valid is None else plain & valid).cast(pa.string())
    return Outcome(Column(written.cast(arrow_type(t.DECIMAL))), ~plain)


FUNCTIONS: dict[str, ColumnFunction] = {
    "add": lambda given: _outcome(pc.add(*_wide(given))),
    "sub": lambda given: _outcome(pc.subtract(*_wide(given))),
    "mul": lambda given: _outcome(pc.multiply(*_wide(given))),
    "div": _divide,
    "floordiv": _divide,
    "mod": _divide,
    "neg": lambda given: Column(pc.negate(given[0].values)),
    "abs": lambda given: Column(pc.abs(given[0].values)),
    "floor": _whole,
    "ceil": _whole,
    "round": lambda given: _outcome(given[0].values.cast(_ROOMY), given.constant(1)),
}
CASTS: dict[tuple[Type, Type], ColumnFunction] = {
    (t.INT, t.DECIMAL): lambda given: Column(given[0].to_arrow(t.INT).cast(arrow_type(t.DECIMAL))),
    (t.FLOAT, t.DECIMAL): _from_float,
    (t.DECIMAL, t.INT): _whole,
    (t.DECIMAL, t.FLOAT): _to_float,
}
