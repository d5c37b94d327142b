"""Functions, keys and encodings of `any` columns give what they give on rows."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import product
from unittest.mock import patch

import pytest

from fyke.columns.arrays import to_values
from fyke.model import types as t
from fyke.model.errors import EvaluationError
from fyke.model.expressions import Attr
from fyke.model.functions import row_function
from fyke.model.ids import encode, pack
from fyke.model.signatures import ARITHMETIC, COMPARISONS, apply, cast, constant
from fyke.model.values import is_missing, value_key
from fyke.runtime.batch.column import column_from
from fyke.runtime.batch.encoding import joined, part_of
from fyke.runtime.batch.evaluation import evaluate
from fyke.runtime.batch.facts import Columns, Facts
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.keys import keys_of
from fyke.runtime.batch.tokens import tokens_of

PLAIN = [None, 0, 1, -3, 25, 25.0, -0.0, 0.1, 2.5, float("nan")]
VALUES = [
    *PLAIN,
    *(2**53 + 1, 2.0**53, 2**63 - 1, -(2**63), 2.0**63, -(2.0**63), float("inf"), 1e308),
    *(True, False, "", "a", "25", b"a", Decimal(25), Decimal("0.1"), Decimal(2**63)),
    *(
        Decimal("0.123456789012345678"),
        datetime(2020, 1, 1, tzinfo=UTC),
        timedelta(0),
        timedelta(1),
    ),
    *([], [1, None], [1.0, None], [-0.0], {"a": 1, "b": 2}, {"b": 2.0, "a": 1}),
]
X, Y = Attr("r", "x", t.ANY), Attr("r", "y", t.ANY)
EXPRESSIONS = [
    *(apply(name, X, Y) for name in (*COMPARISONS, *ARITHMETIC, "contains")),
    *(apply(name, X) for name in ("neg", "abs", "floor", "ceil", "length")),
    *(apply(name, X, constant(c)) for name in ("ne", "lt", "mul") for c in (2, 0.1, "a", None)),
    *(cast(X, kind) for kind in t.Scalar if kind is not t.ANY),
    apply("round", X, constant(1)),
    apply("one_of", X, constant([1, 0.1, 2**53 + 1])),
    apply("one_of", X, constant(["a", True])),
]


def on_columns(expr, rows):
    columns = zip("xy", zip(*rows, strict=True), strict=True)
    table = Columns({name: column_from(values, t.ANY) for name, values in columns})
    found = evaluate(expr, tokens_of("r", Facts(table, len(rows))))
    errors = [None] * len(rows) if found.failed is None else found.failed
    arrays = (found.to_arrow(expr.type).slice(row, 1) for row in range(len(rows)))
    return [e or pack(*to_values(a, expr.type)) for e, a in zip(errors, arrays, strict=True)]


def on_row(expr, x, y):
    try:
        arguments = ({X: x, Y: y}[a] if a in (X, Y) else a.value for a in expr.arguments)
        return pack(row_function(expr)(*arguments))
    except EvaluationError as error:
        return str(error)


@pytest.mark.parametrize("expr", EXPRESSIONS)
def test_mixed_columns(expr):
    rows = list(product(VALUES, VALUES if Y in expr.arguments else [0]))
    found = zip(rows, on_columns(expr, rows), strict=True)
    assert [(row, value) for row, value in found if value != on_row(expr, *row)] == []


@pytest.mark.parametrize("name", [*COMPARISONS, *ARITHMETIC])
def test_ints_and_floats_need_no_row_function(name):
    expr, rows = apply(name, X, Y), list(product(PLAIN, PLAIN))
    with patch("fyke.runtime.batch.evaluation._by_row", side_effect=AssertionError):
        assert on_columns(expr, rows) == [on_row(expr, *row) for row in rows]


@pytest.mark.parametrize("nulls_equal", [True, False])
def test_keys_are_equal_by_value_whatever_batch_they_come_in(nulls_equal):
    table = KeyTable()

    def codes(values):
        keys = keys_of([(column_from(values, t.ANY), t.ANY)], nulls_equal)
        return table.codes(keys, add=True).tolist()

    together = codes(VALUES)
    assert [codes([each])[0] for each in VALUES] == together
    for (a, first), (b, second) in product(zip(VALUES, together, strict=True), repeat=2):
        equal = value_key(a) == value_key(b) and (nulls_equal or not is_missing(a))
        assert (first == second >= 0) == equal, (a, b)


def test_ids_hash_the_same_bytes():
    packed = joined([part_of(column_from(VALUES, t.ANY), t.ANY)], len(VALUES))
    assert packed.data.tobytes() == b"".join(map(encode, VALUES))
