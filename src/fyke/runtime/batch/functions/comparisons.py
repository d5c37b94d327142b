"""Comparisons on columns. All are false of null and NaN."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Mask, to_array
from fyke.model import types as t
from fyke.model.functions import NULL_OPERAND
from fyke.model.types import Type
from fyke.runtime.batch.column import Column, both, column_from, failing, flat_value, mask_of
from fyke.runtime.batch.functions.protocol import Arguments, ColumnFunction
from fyke.runtime.batch.keys import keys_of

_NAMES = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}


def compared(function: str, a: Column, b: Column, kind: Type) -> Mask:
    """Of two columns of one type, or of an int and a float."""
    if not a.is_flat:
        left, right = _comparable(a, kind), _comparable(b, kind)
        holds = mask_of(pc.call_function(_NAMES[function], [left, right]))
    elif a.values.dtype == b.values.dtype:
        holds = getattr(np, _NAMES[function])(a.values, b.values)
    else:
        sign = _excess(a.values, b.values) if kind is t.INT else -_excess(b.values, a.values)
        holds = getattr(np, _NAMES[function])(sign, 0)
    present = (
        both(a.present(), b.present()) if function == "ne" else both(a.not_null(), b.not_null())
    )
    return holds if present is None else holds & present


def _comparable(column: Column, kind: Type) -> Any:
    if isinstance(kind, t.Scalar):
        return column.values
    return keys_of([(column, kind)]).packed.to_arrow(pa.large_binary())


def _excess(ints: Any, floats: Any) -> Any:
    """Floats with the sign of the exact difference, which beyond 2**53 a conversion would lose."""
    rough = ints.astype(np.float64) - floats
    fine = np.where(floats < 2.0**63, ints - floats.astype(np.int64), -1)
    return np.where(rough == 0, fine, rough)


def _compare(given: Arguments) -> Column:
    function, kind, a = given.function, given.types[0], given[0]
    constant = given.constant(1)
    if (
        constant is None
        or function == "ne"
        or kind != given.types[1]
        or not isinstance(kind, t.Scalar)
    ):
        return Column(compared(function, a, given[1], kind))
    if not a.is_flat:
        scalar = to_array([constant], kind)[0]
        return Column(mask_of(pc.call_function(_NAMES[function], [a.values, scalar])))
    holds = getattr(np, _NAMES[function])(a.values, flat_value(constant, kind))
    return Column(holds if a.valid is None else holds & a.valid)


def is_null(given: Arguments) -> Column:
    valid = given[0].not_null()
    return Column(np.zeros(len(given[0]), np.bool_) if valid is None else ~valid)


def required(given: Arguments) -> Column:
    column, valid = given[0], given[0].not_null()
    if valid is None:
        return column
    return Column(column.values, column.valid, failing(~valid, NULL_OPERAND))


def _one_of(given: Arguments) -> Column:
    column, kind = given[0], given.types[0]
    choices = column_from(given.constant(1), kind)
    if column.is_flat:
        found = np.isin(column.values, choices.values)
    else:
        found = mask_of(pc.is_in(_comparable(column, kind), _comparable(choices, kind)))
    return Column(both(found, column.not_null()))


FUNCTIONS: dict[str, ColumnFunction] = {
    **dict.fromkeys(_NAMES, _compare),
    "one_of": _one_of,
    "not": lambda given: Column(~given[0].is_true()),
}
