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


class Exact(NamedTuple):
    """Each row times `2 ** exponent`."""

    rows: Grid
    exponent: int = 0


class Sums(NamedTuple):
    """Of each range."""

    counts: Ints
    totals: Grid
    exponent: int
    infinite: tuple[Mask, Mask] | None
    """Whether it has an infinity above, and one below. They count as 0 in the totals."""
    squares: Grid | None = None


def running_count(values: Mask | Ints) -> Ints:
    """The totals before each row, and after the last."""
    totals = np.zeros(len(values) + 1, np.int64)
    np.cumsum(values, out=totals[1:])
    return totals


def exact(values: Any, kind: Type, scale: int | None = None) -> Exact:
    """Infinities count as 0. For floats, the exponent is `scale` less whole limbs, if given."""
    if kind is t.DECIMAL:
        return Exact(wide.of_decimals(values))
    if kind is not t.FLOAT:
        return Exact(wide.of_shifted((values, 0)))
    fractions, exponents = np.frexp(np.where(np.isinf(values), 0.0, values))
    least = int(exponents.min(where=fractions != 0, initial=1024))
    if scale is not None:
        least = scale + 53 + min(least - 53 - scale, 0) // limbs.BITS * limbs.BITS
    shifts = np.maximum(exponents - least, 0) * (fractions != 0)
    return Exact(wide.of_shifted(((fractions * 2.0**53).astype(np.int64), shifts)), least - 53)


def squared(rows: Grid) -> Grid:
    return limbs.products(rows, rows, 2 * rows.shape[1])


def _any_in(rows: Mask, firsts: Ints, stops: Ints) -> Mask:
    totals = running_count(rows)
    return totals[stops] > totals[firsts]


def _summed(values: Any, kind: Type, firsts: Ints, stops: Ints, with_squares: bool = False) -> Sums:
    rows, exponent = exact(values, kind)
    infinite = None
    if kind is t.FLOAT and np.isinf(values).any():
        above, below = (_any_in(values == each, firsts, stops) for each in (np.inf, -np.inf))
        infinite = above, below
    squares = limbs.range_sums(squared(rows), firsts, stops) if with_squares else None
    return Sums(stops - firsts, limbs.range_sums(rows, firsts, stops), exponent, infinite, squares)


def _float_total(sums: Sums) -> Column:
    totals: Floats = limbs.to_floats(sums.totals, sums.exponent)
    overflows = np.isinf(totals)
    if sums.infinite:
        above, below = sums.infinite
        totals = np.select([above & below, above, below], [np.nan, np.inf, -np.inf], totals)
        overflows &= ~(above | below)
    return Column(totals, None, failing(overflows, OVERFLOW))


def _total(sums: Sums, kind: Type) -> Column:
    if kind is t.FLOAT:
        return _float_total(sums)
    return (wide.to_decimals if kind is t.DECIMAL else wide.to_ints)(sums.totals, None)


def _mean(sums: Sums, kind: Type) -> Column:
    counts = sums.counts
    if kind is t.DECIMAL:
        divisors = wide.of_shifted((np.maximum(counts, 1), 0))
        means, _ = wide.divided(sums.totals, divisors, nearest=True)
        return wide.to_decimals(means, counts > 0)
    totals = _float_total(sums)
    return Column(totals.values / np.maximum(counts, 1), counts > 0, totals.failed)


def _stddev(sums: Sums, kind: Type) -> Column:
    counts, totals, exponent, signs, squares = sums
    assert squares is not None
    width = max(squares.shape[1] + 4, 2 * totals.shape[1])
    spread = limbs.products(squares, wide.of_shifted((counts, 0)), width) - limbs.products(
        totals, totals, width
    )
    scaled = limbs.to_floats(spread, 2 * exponent)
    infinite = signs[0] | signs[1] if signs else np.zeros(len(counts), np.bool_)
    deviations = np.sqrt(scaled / np.maximum(counts * (counts - 1), 1))
    overflows = np.isinf(scaled) & ~infinite
    return Column(np.where(infinite, np.nan, deviations), counts > 1, failing(overflows, OVERFLOW))


FINISHED = {"sum": _total, "mean": _mean, "stddev": _stddev}
"""Each aggregate, from its sums."""


def total(values: Column, kind: Type, firsts: Ints, stops: Ints) -> Column:
    return _total(_summed(values.values, kind, firsts, stops), kind)


def mean(values: Column, kind: Type, firsts: Ints, stops: Ints) -> Column:
    return _mean(_summed(values.values, kind, firsts, stops), kind)


def stddev(values: Column, kind: Type, firsts: Ints, stops: Ints) -> Column:
    return _stddev(_summed(values.values, kind, firsts, stops, with_squares=True), kind)
