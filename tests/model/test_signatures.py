from decimal import Decimal
from math import nan

import pytest

from fyke.model import types as t
from fyke.model.errors import RuleError
from fyke.model.expressions import Apply, Attr, Before, Const, Edge, Gap, rename, variables
from fyke.model.signatures import aggregate, apply, constant

N, X, D, S, B, A = (
    Attr("v", str(kind), kind) for kind in (t.INT, t.FLOAT, t.DECIMAL, t.STRING, t.BOOL, t.ANY)
)
PLACE = Attr("v", "place", t.Record((t.Field("city", t.STRING),)))


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        ("add", (N, N), t.INT),
        ("div", (N, N), t.FLOAT),
        ("add", (N, D), t.DECIMAL),
        ("add", (X, D), t.FLOAT),
        ("mul", (D, constant(0.1)), t.DECIMAL),
        ("mul", (D, constant(1e-30)), t.FLOAT),
        ("add", (A, N), t.ANY),
        ("coalesce", (constant(None), S), t.STRING),
        ("if", (B, N, X), t.FLOAT),
        ("member", (PLACE, constant("city")), t.STRING),
    ],
)
def test_the_type_of_a_result(function, arguments, expected):
    assert apply(function, *arguments).type is expected


def test_an_int_is_never_rounded_to_be_compared():
    assert apply("eq", N, X).arguments == (N, X)
    assert apply("eq", N, constant(2.0)).arguments == (N, Const(2, t.INT))
    assert apply("eq", X, constant(2**53 + 1)).arguments == (X, Const(2**53 + 1, t.INT))
    assert apply("eq", X, D).arguments == (X, Apply("cast", (D,), t.FLOAT))


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        ("eq", (N, S), "cannot mix int and string"),
        ("sub", (S, S), "does not take string and string"),
        ("lt", (PLACE, PLACE), "have no order"),
        ("and", (B, N), "int is given where bool is needed"),
        ("one_of", (N, constant(["a"])), "cannot mix"),
        ("matches", (S, S), "only constants"),
        ("matches", (S, constant("(?=a)")), "RE2"),
        ("round", (X, constant(19)), "0 to 18 places"),
        ("hour", (Edge("v", "end"), constant("Mars/Olympus")), "not a time zone"),
        ("member", (PLACE, constant("citi")), "did you mean 'city'"),
    ],
)
def test_a_wrong_argument_is_refused(function, arguments, message):
    with pytest.raises(RuleError, match=message):
        apply(function, *arguments)


def test_the_types_of_aggregates():
    given = [("sum", B), ("sum", A), ("mean", N), ("mean", D), ("stddev", D), ("collect", S)]
    expected = [t.INT, t.FLOAT, t.FLOAT, t.DECIMAL, t.FLOAT, t.ListOf(t.STRING)]
    assert [aggregate("v", *each).type for each in given] == expected
    with pytest.raises(RuleError, match="sum does not take values of type string"):
        aggregate("v", "sum", S)


def test_constants_are_equal_only_if_they_mean_the_same():
    assert len({Const(value, t.ANY) for value in (1, 1.0, True, Decimal(1), [1], [1.0])}) == 6
    assert constant(nan) == constant(float("nan"))
    with pytest.raises(RuleError, match="cannot be a value"):
        constant(2**63)


def test_renaming_reaches_every_variable():
    gap = Gap(Edge("a", "end"), Edge("b", "start"), 1)
    total = aggregate("v", "sum", apply("add", N, Attr("a", "n", t.INT)))
    expr = apply("and", gap, Before("b", "c"), apply("gt", total, constant(0)))
    assert variables(expr) == set("abcv")
    assert variables(rename(expr, {"a": "b", "b": "x", "v": "w"})) == set("bxcw")
