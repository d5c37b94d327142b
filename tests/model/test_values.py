from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum
from math import inf, nan
from types import SimpleNamespace

import numpy as np
import pytest

from fyke.model import types as t
from fyke.model.errors import EvaluationError
from fyke.model.values import MAX_INT, convert, value_key

POINT = t.Record((t.Field("x", t.FLOAT), t.Field("y", t.INT, default=7)))
NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)


class Colour(Enum):
    RED = "red"


@pytest.mark.parametrize(
    ("given", "to", "expected"),
    [
        (None, t.INT, None),
        (3.0, t.INT, 3),
        (Decimal("3.00"), t.INT, 3),
        (3, t.FLOAT, 3.0),
        (0.1, t.DECIMAL, Decimal("0.1")),
        (Decimal("2.50"), t.DECIMAL, Decimal("2.5")),
        (Decimal("1E+2"), t.DECIMAL, Decimal(100)),
        (Decimal("-0.0"), t.DECIMAL, Decimal(0)),
        (Decimal("2.5E-18"), t.DECIMAL, Decimal("2E-18")),
        (Decimal("3.5E-18"), t.DECIMAL, Decimal("4E-18")),
        (np.int32(3), t.ANY, 3),
        (np.float64(0.5), t.ANY, 0.5),
        (Colour.RED, t.STRING, "red"),
        (bytearray(b"a"), t.BYTES, b"a"),
        (datetime(2026, 1, 1, 12), t.TIMESTAMP, NOON),
        (datetime(2026, 1, 1, 14, tzinfo=timezone(timedelta(hours=2))), t.TIMESTAMP, NOON),
        ((1, None), t.ListOf(t.FLOAT), [1.0, None]),
        ({"x": 1, "extra": 2}, POINT, {"x": 1.0, "y": 7}),
        (SimpleNamespace(y=2, x=1), POINT, {"x": 1.0, "y": 2}),
        ({1: (True,)}, t.ANY, {"1": [True]}),
    ],
)
def test_conversion(given, to, expected):
    assert repr(convert(given, to)) == repr(expected)


@pytest.mark.parametrize(
    ("given", "to"),
    [
        ("1", t.INT),
        (True, t.INT),
        (1, t.BOOL),
        (1.5, t.INT),
        (nan, t.INT),
        (2.0**63, t.INT),
        (MAX_INT + 1, t.ANY),
        (inf, t.DECIMAL),
        (Decimal("NaN"), t.DECIMAL),
        (Decimal("9999999999999999999.9999999999999999995"), t.DECIMAL),
        ("\ud800", t.STRING),
        (timedelta.max, t.DURATION),
        (datetime.min.replace(tzinfo=timezone(timedelta(hours=1))), t.TIMESTAMP),
        ("ab", t.ListOf(t.STRING)),
        ({"x": "a"}, POINT),
        (object(), t.ANY),
    ],
)
def test_what_does_not_fit_is_refused(given, to):
    with pytest.raises(EvaluationError):
        convert(given, to)


def test_conversion_copies():
    given = {"a": [1]}
    held = convert(given, t.ANY)
    given["a"].append(2)
    assert held == {"a": [1]}


def test_keys_are_equal_within_each_group_and_not_between_groups():
    groups = [
        [1, 1.0, Decimal(1)],
        [True],
        ["1"],
        [0, 0.0, -0.0],
        [0.1, Decimal("0.1")],
        [Decimal("0.100000000000000001")],
        [2**53, 2.0**53],
        [2**53 + 1, Decimal(2**53 + 1)],
        [None],
        [nan, float("nan")],
        [[1, "a"], [1.0, "a"]],
        [[True, "a"]],
        [{"a": 1, "b": 2}, {"b": 2.0, "a": 1}],
    ]
    keys = [set(map(value_key, group)) for group in groups]
    assert [len(each) for each in keys] == [1] * len(groups)
    assert len(set().union(*keys)) == len(groups)
