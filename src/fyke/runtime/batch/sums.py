"""Sums, means and deviations of many ranges of values, none of them missing.

Values become wide integers, whose running totals are exact. So a range's sum is a difference of
two totals, and bears no trace of what has left the window.
"""

from typing import Any, NamedTuple

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.model import types as t
from fyke.model.errors import OVERFLOW
from fyke.model.types import Type
from fyke.runtime.batch import wide
from fyke.runtime.batch.column import Column, failing
from fyke.runtime.batch.kernels import limbs
from fyke.runtime.batch.kernels.jit import Floats, Grid


class _Exact(NamedTuple):
    """Each row times `2 ** exponent`."""

    rows: Grid
    exponent: int = 0


def running_count(values: Mask | Ints) -> Ints:
    """The totals before each row, and after the last."""
    totals = np.zeros(len(values) + 1, np.int64)
    np.cumsum(values, out=totals[1:])
    return totals


def _exact(values: Any, kind: Type) -> _Exact:
    """Infinities count as 0."""
    if kind is t.DECIMAL:
        return _Exact(wide.of_decimals(values))
    if kind is not t.FLOAT:
        return _Exact(wide.of_shifted((values, 0)))
    fractions, exponents = np.frexp(np.where(np.isinf(values), 0.0, values))
    least = int(exponents.min(where=fractions != 0, initial=1024))
    shifts = np.maximum(exponents - least, 0) * (fractions != 0)
    return _Exact(wide.of_shifted(((fractions * 2.0**53).astype(np.int64), shifts)), least - 53)


def _any_in(rows: Mask, firsts: Ints, stops: Ints) -> Mask:
    totals = running_count(rows)
    return totals[stops] > totals[firsts]


def _float_total(values: Column, kind: Type, firsts: Ints, stops: Ints) -> Column:
    rows, exponent = _exact(values.values, kind)
    totals: Floats = limbs.to_floats(limbs.range_sums(rows, firsts, stops), exponent)
    overflows = np.isinf(totals)
    if np.isinf(values.values).any():
        above, below = (_any_in(values.values == each, firsts, stops) for each in (np.inf, -np.inf))
        totals = np.select([above & below, above, below], [np.nan, np.inf, -np.inf], totals)
        overflows &= ~(above | below)
    return Column(totals, None, failing(overflows, OVERFLOW))


def _whole_total(values: Column, kind: Type, firsts: Ints, stops: Ints) -> Grid:
    return limbs.range_sums(_exact(values.values, kind).rows, firsts, stops)


def total(values: Column, kind: Type, firsts: Ints, stops: Ints) -> Column:
    if kind is t.FLOAT:
        return _float_total(values, kind, firsts, stops)
    narrow = wide.to_decimals if kind is t.DECIMAL else wide.to_ints
    return narrow(_whole_total(values, kind, firsts, stops), None)


def mean(values: Column, kind: Type, firsts: Ints, stops: Ints) -> Column:
    counts = stops - firsts
    if kind is t.DECIMAL:
        divisors = wide.of_shifted((np.maximum(counts, 1), 0))
        means, _ = wide.divided(_whole_total(values, kind, firsts, stops), divisors, nearest=True)
        return wide.to_decimals(means, counts > 0)
    totals = _float_total(values, kind, firsts, stops)
    return Column(totals.values / np.maximum(counts, 1), counts > 0, totals.failed)


def stddev(values: Column, kind: Type, firsts: Ints, stops: Ints) -> Column:
    counts = stops - firsts
    rows, exponent = _exact(values.values, kind)
    squares = limbs.range_sums(limbs.products(rows, rows, 2 * rows.shape[1]), firsts, stops)
    sums = limbs.range_sums(rows, firsts, stops)
    width = squares.shape[1] + 4
    spread = limbs.products(squares, wide.of_shifted((counts, 0)), width) - limbs.products(
        sums, sums, width
    )
    scaled = limbs.to_floats(spread, 2 * exponent)
    infinite = _any_in(np.isinf(values.values), firsts, stops)
    deviations = np.sqrt(scaled / np.maximum(counts * (counts - 1), 1))
    overflows = np.isinf(scaled) & ~infinite
    return Column(np.where(infinite, np.nan, deviations), counts > 1, failing(overflows, OVERFLOW))
