"""The functions on one row, reached as a front end reaches them: through `apply`."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from math import inf, nan, pi

import pytest

from fyke.model import types as t
from fyke.model.errors import EvaluationError
from fyke.model.expressions import Apply, Attr, Const, Opaque
from fyke.model.functions import EARTH_RADIUS_KM, can_fail, row_function
from fyke.model.signatures import aggregate, apply, cast, constant
from fyke.model.values import MAX_INT, MIN_INT

SPRING = datetime(2024, 3, 31, 1, tzinfo=UTC)  # a Sunday; London's clocks go forward
SECOND = timedelta(seconds=1)


def evaluate(expr):
    if isinstance(expr, Const):
        return expr.value
    return row_function(expr)(*map(evaluate, expr.arguments))


def run(function, *arguments):
    given = (each if isinstance(each, Const) else constant(each) for each in arguments)
    return evaluate(apply(function, *given))


def untyped(value):
    return Const(value, t.ANY)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (("eq", 25, Decimal("25.00")), True),
        (("eq", 2**53 + 1, 2.0**53), False),
        (("gt", 2**53 + 1, 2.0**53), True),
        (("eq", Decimal("0.1"), 0.1), True),
        (("ne", 1, None), False),
        (("ne", 1.0, nan), False),
        (("eq", None, None), False),
        (("lt", "Z", "a"), True),
        (("quotient", -7, 2), -3),
        (("quotient", 7, -2), -3),
        (("remainder", -7, 2), -1),
        (("remainder", 7, -2), 1),
        (("remainder", MIN_INT, -1), 0),
        (("digits", -12), "-12"),
        (("required", ""), ""),
        (("lt", "\uffff", "🐟"), True),
        (("eq", untyped(True), 1), False),
        (("lt", untyped("a"), 1), False),
        (("not", Const(None, t.BOOL)), True),
        (("is_null", nan), False),
        (("one_of", 2, [1.5, 2.0]), True),
        (("one_of", Const(None, t.INT), [None]), False),
        (("add", 1, Const(None, t.INT)), None),
        (("add", inf, 1.0), inf),
        (("add", "a", "b"), "ab"),
        (("add", untyped(1), Decimal("0.5")), Decimal("1.5")),
        (("mul", Decimal("0.1"), 0.2), Decimal("0.02")),
        (("div", 1, 2), 0.5),
        (("div", Decimal(2), 3), Decimal("0.666666666666666667")),
        (("div", SECOND, 4 * SECOND), 0.25),
        (("floordiv", -7, 2), -4),
        (("floordiv", Decimal("-7.5"), 2), Decimal(-4)),
        (("mod", -7, 2), 1),
        (("mod", 7.5, -2), -0.5),
        (("mod", Decimal("-7.5"), 2), Decimal("0.5")),
        (("mod", MIN_INT, -1), 0),
        (("sub", SPRING + SECOND, SPRING), SECOND),
        (("neg", 0.0), -0.0),
        (("abs", -SECOND), SECOND),
        (("floor", -0.5), -1),
        (("ceil", Decimal("0.1")), 1),
        (("floor", nan), None),
        (("round", 2.5, 0), 2.0),
        (("round", 1e300, 18), 1e300),
        (("round", Decimal("2.675"), 2), Decimal("2.68")),
        (("sqrt", -1), nan),
        (("upper", "Straße"), "STRASSE"),
        (("casefold", "Straße"), "strasse"),
        (("strip", "\u2003a\t"), "a"),
        (("length", "🐟é"), 2),
        (("slice", "🐟abc", 1, -1), "ab"),
        (("contains", [1, 2], 2.0), True),
        (("contains", "abc", None), False),
        (("starts_with", None, "a"), False),
        (("matches", "xaby", "a.y$"), True),
        (("hour", SPRING - SECOND, "Europe/London"), 0),
        (("hour", SPRING, "Europe/London"), 2),
        (("minute", SPRING, "Asia/Kathmandu"), 45),
        (("weekday", SPRING, "UTC"), 6),
        (("weekday", SPRING, "America/New_York"), 5),
        (("weekday", datetime.min, "UTC"), 0),
        (("seconds", timedelta(milliseconds=-1500)), -1.5),
        (("units", datetime(1969, 12, 31, 23, 59, 59, 5), 1_000_000), -1),
        (("item", [1, 2], -1), 2),
        (("item", [1, 2], 2), None),
        (("member", {"a": 1}, "b"), None),
        (("distance", inf, 0, 0, 0), nan),
    ],
)
def test_value(call, expected):
    assert repr(run(*call)) == repr(expected)


def test_distance_is_along_the_great_circle():
    assert run("distance", 0, 10, 90, 77) == pytest.approx(pi / 2 * EARTH_RADIUS_KM)
    assert run("distance", 0, 179.5, 0, -179.5) == pytest.approx(pi / 180 * EARTH_RADIUS_KM)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (("add", MAX_INT, 1), "overflow"),
        (("neg", MIN_INT), "overflow"),
        (("floordiv", MIN_INT, -1), "overflow"),
        (("mul", 1e308, 10), "overflow"),
        (("mul", Decimal(10**18), 10), "overflow"),
        (("floor", inf), "overflow"),
        (("add", datetime.max, SECOND), "overflow"),
        (("div", 1.0, -0.0), "division by zero"),
        (("mod", Decimal(1), 0), "division by zero"),
        (("div", SECOND, timedelta(0)), "division by zero"),
        (("add", untyped("a"), 1), "cannot add"),
        (("abs", untyped(True)), "does not take"),
    ],
)
def test_error(call, message):
    with pytest.raises(EvaluationError, match=message):
        run(*call)


def test_opaque_code_has_its_result_converted_and_its_exception_named():
    assert evaluate(Opaque(len, (constant("ab"),), t.BOOL)) is True
    assert repr(evaluate(Opaque(len, (constant("ab"),), t.FLOAT))) == "2.0"
    with pytest.raises(EvaluationError, match="TypeError"):
        evaluate(Opaque(len, (constant(None),), t.INT))


def test_which_expressions_can_fail():
    n, s, a = Attr("v", "n", t.INT), Attr("v", "s", t.STRING), Attr("v", "a", t.ANY)
    risky = apply("gt", apply("add", n, n), n)
    safe = [
        apply("lt", a, n),
        apply("mod", n, constant(2)),
        apply("add", s, s),
        cast(n, t.DECIMAL),
        Apply("tolerate", (risky,), t.BOOL),
    ]
    unsafe = [
        risky,
        apply("mod", n, n),
        apply("mod", n, constant(0)),
        apply("length", a),
        cast(a, t.INT),
        Opaque(abs, (n,), t.INT),
        aggregate("v", "count", None),
    ]
    assert list(filter(can_fail, safe + unsafe)) == unsafe
