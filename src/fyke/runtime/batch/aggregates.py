"""The aggregates of many ranges of one column of values."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Ints, arrow_type
from fyke.model import types as t
from fyke.model.expressions import Aggregate
from fyke.model.types import Type
from fyke.runtime.batch import sums
from fyke.runtime.batch.column import (
    Column,
    Messages,
    arrow_of,
    both,
    column_from,
    column_of,
    failing,
    first_errors,
    float_ranks,
    raised,
    taken_or_null,
)
from fyke.runtime.batch.kernels import sliding
from fyke.runtime.batch.kernels.slabs import expand
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.keys import keys_of, present


def aggregated(wanted: Aggregate, values: Column | None, firsts: Ints, stops: Ints) -> Column:
    """`values` may be None if all ranges are empty."""
    assert wanted.argument
    kind = wanted.argument.type
    values = column_from([], kind) if values is None else values
    failed = first_error_in(values.failed, firsts, stops)
    sound = None if values.failed is None else ~raised(values.failed)
    counted = both(present(values, kind), sound)
    if counted is not None:
        before = sums.running_count(counted)
        values = Column(values.values).take(np.flatnonzero(counted))
        firsts, stops = before[firsts], before[stops]
    result = _AGGREGATES[wanted.function](values, kind, firsts, stops)
    return Column(result.values, result.valid, first_errors(failed, result.failed))


def first_error_in(failed: Messages | None, firsts: Ints, stops: Ints) -> Messages | None:
    if failed is None or not len(rows := np.flatnonzero(raised(failed))):
        return None
    found = rows[np.minimum(np.searchsorted(rows, firsts), len(rows) - 1)]
    return failing((firsts <= found) & (found < stops), failed[found])


def _ranks(values: Column, kind: Type) -> Ints:
    """Integers in the order of the values."""
    if kind is t.FLOAT:
        return float_ranks(values.values)
    if not values.is_flat:
        values = column_of(pc.rank(values.values, tiebreaker="dense").cast(pa.int64()), t.INT)
    return np.asarray(values.values, np.int64)


def _min(values: Column, kind: Type, firsts: Ints, stops: Ints) -> Column:
    return taken_or_null(values, sliding.least(_ranks(values, kind), firsts, stops), stops > firsts)


def _max(values: Column, kind: Type, firsts: Ints, stops: Ints) -> Column:
    return taken_or_null(
        values, sliding.least(~_ranks(values, kind), firsts, stops), stops > firsts
    )


def _distinct(values: Column, kind: Type, firsts: Ints, stops: Ints) -> Column:
    table = KeyTable()
    codes = table.codes(keys_of([(values, kind)]), add=True)
    return Column(sliding.count_distinct(codes, table.count, firsts, stops))


def _collect(values: Column, kind: Type, firsts: Ints, stops: Ints) -> Column:
    items = values.take(expand(firsts, stops)[1]).to_arrow(kind)
    offsets = arrow_of(sums.running_count(stops - firsts))
    return Column(pa.LargeListArray.from_arrays(offsets, items, arrow_type(t.ListOf(kind))))


_AGGREGATES: dict[str, Callable[[Column, Type, Ints, Ints], Column]] = {
    "sum": sums.total,
    "mean": sums.mean,
    "stddev": sums.stddev,
    "min": _min,
    "max": _max,
    "first": lambda values, _, firsts, stops: taken_or_null(values, firsts, stops > firsts),
    "last": lambda values, _, firsts, stops: taken_or_null(values, stops - 1, stops > firsts),
    "distinct": _distinct,
    "collect": _collect,
}
