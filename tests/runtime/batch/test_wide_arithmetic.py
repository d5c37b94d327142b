"""Arithmetic beyond 64 bits, against Python's integers and fractions."""

import math
from decimal import Decimal
from fractions import Fraction
from random import Random

import numpy as np
import pytest

from fyke.columns.arrays import to_values
from fyke.model import types as t
from fyke.model.errors import EvaluationError
from fyke.model.expressions import Attr, Const
from fyke.model.functions import row_function
from fyke.model.signatures import apply, cast
from fyke.model.values import EXACT, fit_decimal
from fyke.runtime.batch import sums
from fyke.runtime.batch.column import Column, column_from
from fyke.runtime.batch.evaluation import evaluate
from fyke.runtime.batch.facts import Columns, Facts
from fyke.runtime.batch.tokens import tokens_of

A, B = Attr("x", "a", t.DECIMAL), Attr("x", "b", t.DECIMAL)


def decimals(rng, count):
    """Runs of nines, powers of two and ties are where long division goes wrong."""
    for _ in range(count):
        digits = rng.randint(0, 37)
        units = rng.choice(
            [
                rng.randrange(10**digits),
                10**digits - rng.randint(1, 2),
                5 * 10 ** min(digits, 36),
                2 ** (3 * digits) - rng.randint(0, 1),
            ]
        )
        yield fit_decimal(Decimal(rng.choice([1, -1]) * units).scaleb(-18, EXACT))


@pytest.mark.parametrize(
    "expr",
    [
        *(apply(name, A, B) for name in ("add", "sub", "mul", "div", "floordiv", "mod")),
        *(apply("round", A, Const(places, t.INT)) for places in (0, 2, 17, 18)),
        *(apply(name, A) for name in ("floor", "ceil")),
        *(cast(A, kind) for kind in (t.INT, t.FLOAT)),
    ],
    ids=lambda expr: expr.function,
)
def test_decimals_on_columns_equal_decimals_on_rows(expr):
    rng, count = Random(expr.function), 4000
    rows = {"a": list(decimals(rng, count)), "b": list(decimals(rng, count))}
    table = Columns({name: column_from(values, t.DECIMAL) for name, values in rows.items()})
    column = evaluate(expr, tokens_of("x", Facts(table, count)))
    values = to_values(column.to_arrow(expr.type), expr.type)
    errors = [None] * count if column.failed is None else column.failed
    for n in range(count):
        given = [x.value if isinstance(x, Const) else rows[x.name][n] for x in expr.arguments]
        try:
            wanted = row_function(expr)(*given)
        except EvaluationError as error:
            wanted = str(error)
        assert (errors[n] or values[n]) == wanted, given


@pytest.mark.parametrize("exponents", [(-3, 3), (-1074, -1000), (-1074, 480), (40, 70)])
def test_sums_and_deviations_are_rounded_once(exponents):
    rng = Random(str(exponents))
    floats = [math.ldexp(rng.uniform(-1, 1), rng.randint(*exponents)) for _ in range(200)]
    firsts = np.array([rng.randrange(190) for _ in range(300)])
    stops = firsts + [rng.randint(2, 10) for _ in firsts]
    totals = sums.total(Column(np.array(floats)), t.FLOAT, firsts, stops).values
    deviations = sums.stddev(Column(np.array(floats)), t.FLOAT, firsts, stops).values
    for first, stop, total, deviation in zip(firsts, stops, totals, deviations, strict=True):
        exact = list(map(Fraction, floats[first:stop]))
        spread = len(exact) * sum(each * each for each in exact) - sum(exact) ** 2
        assert total == math.fsum(floats[first:stop])
        assert deviation == math.sqrt(float(spread) / (len(exact) * (len(exact) - 1)))
