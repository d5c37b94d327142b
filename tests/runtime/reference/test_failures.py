"""Errors: which make a match fail, which are guarded, and when they are reported."""

import pytest

from fyke.model import types as t
from fyke.model.expressions import Apply, Opaque
from fyke.model.signatures import aggregate
from fyke.model.steps import Retraction
from tests.runtime.reference.sketch import (
    Run,
    absent,
    emit,
    event,
    exists,
    fact,
    op,
    rule,
    term,
    window,
)


def risky(var):
    """True for v = 1, false for v = -1, and raises for v = 0."""
    return op("gt", op("floordiv", 1, f"{var}.v"), 0)


TRUE, FALSE = op("eq", "a.k", 0), op("ne", "a.k", 0)


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ([risky("a"), TRUE], ["!r a1"]),
        ([risky("a"), FALSE], []),
        ([risky("a"), exists("p")], []),
        ([op("or", risky("a"), TRUE)], ["+X"]),
        ([op("or", risky("a"), FALSE)], ["!r a1"]),
        ([op("not", op("and", risky("a"), FALSE))], ["+X"]),
        ([op("not", op("and", risky("a"), None))], ["+X"]),
        ([op("if", FALSE, risky("a"), TRUE)], ["+X"]),
        ([op("if", risky("a"), TRUE, TRUE)], ["!r a1"]),
        ([op("coalesce", None, TRUE, risky("a"))], ["+X"]),
        ([Apply("tolerate", (risky("a"),), t.BOOL)], ["+X"]),
        ([Opaque(lambda v: 1 / v, (term("a.v"),), t.BOOL)], ["!r a1"]),
    ],
)
def test_an_error_stands_unless_the_answer_is_known_without_it(conditions, expected):
    assert Run(rule("r", "a", *conditions, emit("X")))(event("a1", 1)) == expected


def test_a_value_that_raises_stops_all_consequences_of_that_match_only():
    run = Run(rule("r", "a", emit("X"), emit("Y", op("floordiv", 6, "a.v"))))
    assert run(event("a1", 1), event("a2", 1, v=2)) == ["+X", "+Y 3", "!r a1"]


@pytest.mark.parametrize(("quantifier", "with_witness"), [(absent, []), (exists, ["+X"])])
def test_a_fact_in_doubt_fails_the_match_unless_another_plainly_meets(quantifier, with_witness):
    run = Run(rule("r", "a", quantifier("b", risky("b")), emit("X")))
    run(event("b1", 1), event("b2", 1, v=-1))
    assert run(event("a1", 2)) == ["!r a1"]
    run(event("b3", 3, v=1))
    assert run(event("a2", 4)) == with_witness


def test_a_timed_exists_is_decided_by_its_first_event_even_one_in_doubt():
    run = Run(rule("r", "a", exists("b", risky("b"), after=("a", 9)), emit("X")))
    run(event("a1", 1))
    assert run(event("b1", 2), event("b2", 2, v=1)) == ["!r a1"]
    assert run(event("b3", 3, v=1)) == []


def test_a_failed_match_is_pending_and_is_reported_at_its_timer():
    run = Run(rule("r", "a", risky("a"), absent("b", after=("a", 2)), emit("X")))
    assert run(event("a1", 1)) == []
    assert run.runtime.pending() == (1, 3)
    assert run(clock=4) == ["!r a1"]


def test_a_standing_match_is_reported_each_time_it_starts_to_fail():
    run = Run(rule("r", "p", absent("q", risky("q")), emit("X")))
    assert run(fact("p1")) == ["+X"]
    assert run(fact("q1")) == ["-X", "!r p1"]
    assert run(fact("q2")) == []
    assert run(fact("q3", v=1)) == []
    assert run(Retraction("q3")) == ["!r p1"]
    assert run(Retraction("q1"), Retraction("q2")) == ["+X"]


def test_a_member_in_doubt_matters_only_where_an_aggregate_is_read():
    members = window("b", risky("b"), at="a", count=1)
    run = Run(
        rule("reads", "a", members, emit("X", aggregate("b", "count", None))),
        rule("ignores", "a", members, emit("Y")),
    )
    output = run.output(event("b1", 1), event("a1", 1))
    assert [(row.rule, row.causes) for row in output.rows()] == [("ignores", ("b1", "a1"))]
    assert output.faults == [("reads", "division by zero", ("a1",))]
    assert run(event("b2", 2, v=1), event("a2", 2)) == ["+X 1", "+Y"]


def test_an_aggregate_raises_if_its_argument_does_for_any_member():
    newest = aggregate("a2", "last", op("floordiv", 6, "a2.v"))
    run = Run(rule("r", "a", window("a2", at="a", count=2), emit("X", newest)))
    assert run(event("a1", 1), event("a2", 1, v=2), event("a3", 1, v=3)) == [
        *("+X 2", "!r a1", "!r a2")
    ]
