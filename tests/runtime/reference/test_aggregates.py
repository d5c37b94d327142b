from datetime import timedelta
from decimal import Decimal
from math import inf, nan

import pytest

from fyke.model import types as t
from fyke.model.errors import EvaluationError
from fyke.model.values import MAX_INT
from fyke.runtime.reference.aggregates import summarise


@pytest.mark.parametrize(
    ("function", "values", "result", "expected"),
    [
        ("count", [None, nan, 1.0], t.INT, 3),
        ("sum", [None], t.INT, 0),
        ("sum", [nan], t.FLOAT, 0.0),
        ("sum", [], t.DECIMAL, Decimal(0)),
        ("sum", [], t.DURATION, timedelta(0)),
        ("sum", [MAX_INT, 1, -2], t.INT, MAX_INT - 1),
        ("sum", [1e18, 1.0, -1e18], t.FLOAT, 1.0),
        ("sum", [1e308, 1e308, -1e308], t.FLOAT, 1e308),
        ("sum", [-0.0], t.FLOAT, 0.0),
        ("sum", [1e308, 1e308, -inf], t.FLOAT, -inf),
        ("sum", [inf, -inf], t.FLOAT, nan),
        ("sum", [Decimal("0.25"), Decimal("0.75")], t.DECIMAL, Decimal(1)),
        ("mean", [None], t.FLOAT, None),
        ("mean", [1, None, 2], t.FLOAT, 1.5),
        ("mean", [MAX_INT, MAX_INT], t.FLOAT, 2.0**63),
        ("mean", [Decimal(2), Decimal(0), Decimal(0)], t.DECIMAL, Decimal("0.666666666666666667")),
        ("stddev", [inf], t.FLOAT, None),
        ("stddev", [inf, 1.0], t.FLOAT, nan),
        ("stddev", [1e15 + 1, 1e15 + 3, 1e15 + 5], t.FLOAT, 2.0),
        ("min", [nan, 0.0, -0.0], t.FLOAT, 0.0),
        ("max", [-0.0, 0.0, None], t.FLOAT, -0.0),
        ("max", ["z", "é", "Z"], t.STRING, "é"),
        ("min", [], t.INT, None),
        ("first", [None, 1, 2], t.INT, 1),
        ("last", [1.0, 2.0, nan], t.FLOAT, 2.0),
        ("last", [None], t.INT, None),
        ("distinct", [1, 1.0, Decimal(1), True, "1", None, nan], t.INT, 3),
        ("collect", [2.0, None, nan, 1.0], t.ListOf(t.FLOAT), [2.0, 1.0]),
    ],
)
def test_value(function, values, result, expected):
    assert repr(summarise(function, values, result)) == repr(expected)


@pytest.mark.parametrize(
    ("function", "values", "result"),
    [
        ("sum", [MAX_INT, 1], t.INT),
        ("sum", [1e308, 1e308], t.FLOAT),
        ("sum", [Decimal(9 * 10**18)] * 2, t.DECIMAL),
        ("sum", [timedelta(microseconds=MAX_INT)] * 2, t.DURATION),
        ("mean", [1e308, 1e308], t.FLOAT),
        ("stddev", [1e200, 0.0], t.FLOAT),
    ],
)
def test_overflow(function, values, result):
    with pytest.raises(EvaluationError, match="overflow"):
        summarise(function, values, result)
