"""Sums, means and deviations of many ranges of values, none of them missing.

Values become wide integers, whose running totals are exact. So a range's sum is a difference of
two totals, and bears no trace of what has left the window.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, Ints, Mask
from fyke.model import types as t
from fyke.model.errors import OVERFLOW
from fyke.model.types import Type
from fyke.model.values import DECIMAL_PLACES
from fyke.runtime.batch.column import Column, arrow_of, failing
from fyke.runtime.batch.encoding import decimal_words
from fyke.runtime.batch.functions.decimals import fitted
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


def _widened(*terms: tuple[Ints, Ints | int]) -> Grid:
    """The sum of numbers, each shifted left by so many bits."""
    reach = max(int(np.max(shifts, initial=0)) for _, shifts in terms)
    rows = np.zeros((len(terms[0][0]), reach // limbs.BITS + 4), np.int64)
    for numbers, shifts in terms:
        limbs.add_shifted(
            rows, np.ascontiguousarray(numbers), np.full(len(numbers), shifts, np.int64)
        )
    return rows


def _exact(values: Any, kind: Type) -> _Exact:
    """Infinities count as 0."""
    if kind is t.DECIMAL:
        low, high = decimal_words(values).T
        return _Exact(_widened((low & 0xFFFFFFFF, 0), (low >> 32 & 0xFFFFFFFF, 32), (high, 64)))
    if kind is not t.FLOAT:
        return _Exact(_widened((values, 0)))
    fractions, exponents = np.frexp(np.where(np.isinf(values), 0.0, values))
    least = int(exponents.min(where=fractions != 0, initial=1024))
    shifts = np.maximum(exponents - least, 0) * (fractions != 0)
    return _Exact(_widened(((fractions * 2.0**53).astype(np.int64), shifts)), least - 53)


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


def _decimal_total(values: Column, firsts: Ints, stops: Ints) -> Array:
    sums = limbs.range_sums(_exact(values.values, t.DECIMAL).rows, firsts, stops)
    buffers = [None, pa.py_buffer(limbs.to_words(sums, 4))]
    return pa.Array.from_buffers(pa.decimal256(56, DECIMAL_PLACES), len(firsts), buffers)


def total(values: Column, kind: Type, firsts: Ints, stops: Ints) -> Column:
    if kind is t.FLOAT:
        return _float_total(values, kind, firsts, stops)
    if kind is t.DECIMAL:
        decimals, overflows = fitted(_decimal_total(values, firsts, stops))
        return Column(decimals, None, failing(overflows, OVERFLOW))
    low, high = limbs.to_words(
        limbs.range_sums(_exact(values.values, kind).rows, firsts, stops), 2
    ).T
    return Column(low.copy(), None, failing(high != low >> 63, OVERFLOW))


def mean(values: Column, kind: Type, firsts: Ints, stops: Ints) -> Column:
    counts = stops - firsts
    if kind is t.DECIMAL:
        divisors = arrow_of(counts, counts > 0).cast(pa.decimal256(19, 0))
        return Column(fitted(pc.divide(_decimal_total(values, firsts, stops), divisors))[0])
    totals = _float_total(values, kind, firsts, stops)
    return Column(totals.values / np.maximum(counts, 1), counts > 0, totals.failed)


def stddev(values: Column, kind: Type, firsts: Ints, stops: Ints) -> Column:
    counts = stops - firsts
    rows, exponent = _exact(values.values, kind)
    squares = limbs.range_sums(limbs.products(rows, rows, 2 * rows.shape[1]), firsts, stops)
    sums = limbs.range_sums(rows, firsts, stops)
    width = squares.shape[1] + 4
    spread = limbs.products(squares, _widened((counts, 0)), width) - limbs.products(
        sums, sums, width
    )
    scaled = limbs.to_floats(spread, 2 * exponent)
    infinite = _any_in(np.isinf(values.values), firsts, stops)
    deviations = np.sqrt(scaled / np.maximum(counts * (counts - 1), 1))
    overflows = np.isinf(scaled) & ~infinite
    return Column(np.where(infinite, np.nan, deviations), counts > 1, failing(overflows, OVERFLOW))
