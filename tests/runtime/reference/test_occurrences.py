"""Matches with an event in them: when they fire, in what order, and what they record."""

from fyke.columns.batches import batch_of
from fyke.model.expressions import Before, Distinct, Edge, Gap, ResultId
from fyke.model.ids import consequence_tag, derived_id
from fyke.model.rules import MATCH, Call, Insert
from fyke.model.signatures import aggregate
from fyke.model.steps import Retraction, Step
from fyke.model.times import to_datetime
from tests.runtime.reference.sketch import (
    TYPES,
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

SAME_KEY = op("eq", "a.k", "b.k")


def test_every_combination_fires_once_in_stream_order():
    run = Run(rule("r", "a a2", Distinct("a", "a2"), emit("X", "a.v", "a2.v")))
    assert run(event("a1", 1, v=1)) == []
    assert run(event("a2", 1, v=2)) == ["+X 1 2", "+X 2 1"]
    assert run(event("a3", 2, v=3)) == ["+X 1 3", "+X 2 3", "+X 3 1", "+X 3 2"]


def test_a_sequence_takes_ties_by_arrival_and_its_bound_is_inclusive():
    within = Gap(Edge("b", "end"), Edge("a", "start"), 5)
    run = Run(rule("r", "a b", Before("a", "b"), within, emit("X", "b.v")))
    run(event("b0", 10))
    assert run(event("a1", 10, start=9)) == []
    assert run(event("b1", 10, v=1)) == ["+X 1"]
    assert run(event("b2", 14, v=2)) == ["+X 2"]
    assert run(event("b3", 15, v=3)) == []


def test_an_occurrence_sees_plain_facts_as_they_stand_and_is_never_reopened():
    run = Run(rule("r", "a p", emit("X", "a.v", "p.v")))
    assert run(event("a1", 1, v=1)) == []
    assert run(fact("p1", v=7)) == []
    assert run(event("a2", 2, v=2)) == ["+X 2 7"]
    assert run(event("a3", 3, v=3), Retraction("p1"), fact("p2", v=8)) == ["+X 3 8"]


def test_salience_then_definition_and_a_derived_fact_can_jump_the_queue():
    run = Run(
        rule("first", "a", emit("B", 0, "a.v")),
        rule("second", "a", emit("Y", "a.v")),
        rule("urgent", "b", emit("X", "b.v"), salience=1),
    )
    assert run(event("a1", 1, v=1), event("a2", 1, v=2)) == [
        *("+B 0 1", "+X 1", "+B 0 2", "+X 2", "+Y 1", "+Y 2")
    ]


def test_absent_waits_for_the_rules_that_emit_its_type():
    run = Run(
        rule("quiet", "a", absent("b", SAME_KEY), emit("X", "a.k"), salience=9),
        rule("loud", "a", op("gt", "a.v", 0), emit("B", "a.k", 0)),
    )
    assert run(event("a1", 1, k=1, v=1)) == ["+B 1 0"]
    assert run(event("a2", 2, k=2)) == ["+X 2"]


def test_a_timer_runs_once_the_clock_is_past_it_and_before_that_step():
    run = Run(
        rule("seen", "c", emit("Y")),
        rule("r", "a", absent("b", SAME_KEY, after=("a", 5)), emit("X", "a.k")),
    )
    run(event("b0", 10, k=2), event("a1", 10, k=1), event("a2", 10, k=2))
    assert run(clock=15) == []
    assert run.runtime.pending() == (2, 15)
    assert run(event("b1", 15, k=1)) == []
    assert run.runtime.pending() == (1, 15)
    rows = run.output(event("c1", 99)).rows()
    assert [(row.values, row.start, row.end) for row in rows] == [((2,), 10, 15), ((), 99, 99)]
    assert run.runtime.pending() == (0, None)


def test_an_event_derived_at_a_timer_is_settled_in_that_same_step():
    run = Run(
        rule("then", "c", absent("b", after=("c", 0)), emit("X")),
        rule("wait", "a", absent("b", after=("a", 3)), emit("C", 0, 0), emit("Y")),
        rule("last", "c", emit("Z")),
    )
    run(event("a1", 1))
    assert run(clock=5) == ["+C 0 0", "+Y", "+X", "+Z"]


def test_a_timed_exists_is_settled_by_its_first_event_which_is_no_cause():
    run = Run(rule("r", "a", exists("b", SAME_KEY, after=("a", 5)), emit("X")))
    run(event("a1", 10), event("a2", 10, k=2))
    assert run.runtime.pending() == (0, None)
    [row] = run.output(event("b1", 12)).rows()
    assert (row.start, row.end, row.causes) == (10, 12, ("a1",))
    assert run(event("b2", 13)) == []
    assert run(event("b3", 16, k=2)) == []


def test_the_last_timed_condition_completes_the_match():
    waits = absent("c", after=("a", 2)), exists("b", after=("a", 5))
    run = Run(rule("r", "a p", *waits, emit("X", "p.v", Edge(MATCH, "end"))))
    run(event("a1", 0))
    assert run(event("b1", 1)) == []
    assert run.runtime.pending() == (0, None)
    run(fact("p1", v=7))
    assert run.runtime.pending() == (1, 2)
    assert run(event("a2", 10)) == [f"+X 7 {to_datetime(2)}"]
    assert run(clock=13) == []
    assert run(event("b2", 14)) == [f"+X 7 {to_datetime(14)}"]


def test_a_window_ends_with_its_anchor_and_its_oldest_member_is_a_cause():
    values = aggregate("a2", "collect", term("a2.v"))
    run = Run(rule("r", "a", window("a2", at="a", duration=5), emit("X", values)))
    run(event("a1", 0, v=1))
    run(event("a2", 1, v=2, start=-4))
    rows = run.output(event("a3", 6, v=3), event("a4", 6, v=4)).rows()
    assert [(row.values, row.causes, row.start) for row in rows] == [
        (([2, 3],), ("a2", "a3"), -4),
        (([2, 3, 4],), ("a2", "a4"), -4),
    ]


def test_a_count_window_counts_only_those_that_meet_its_conditions():
    values = aggregate("b", "collect", term("b.v"))
    run = Run(rule("r", "a", window("b", SAME_KEY, at="a", count=2), emit("X", values)))
    assert run(event("a1", 0)) == ["+X []"]
    for number, key in enumerate([0, 0, 0, 1]):
        run(event(f"b{number}", number, k=key, v=number))
    assert run(event("a2", 1000)) == ["+X [1, 2]"]


def test_an_id_covers_the_joined_facts_then_the_windows_and_a_call_can_read_it():
    a, p = event("a1", 3), fact("p1")
    call = Call(print, (ResultId(),))
    run = Run(
        rule("r", "p a", window("b", at="a", count=1), call, emit("Q", 4, 5, how=Insert)),
        rule("bare", "a", call),
    )
    output = run.output(a, p)
    made = derived_id(consequence_tag("r", 1, "Q"), [p, a, None], [4, 5])
    own = derived_id(consequence_tag("bare", 0, ""), [a], [])
    assert [(row.id, row.causes) for row in output.rows()] == [(made, ("a1", "p1"))]
    assert output.calls == [("r", print, (made,), ("p1", "a1")), ("bare", print, (own,), ("a1",))]


def test_a_recursive_event_type_is_a_set_of_values_with_their_intervals():
    run = Run(rule("r", "a", emit("A", 0, op("mod", op("add", "a.v", 1), 2))))
    assert run(event("a1", 1)) == ["+A 0 1", "+A 0 0"]
    assert run(event("a2", 1)) == []
    assert run(event("a3", 2)) == ["+A 0 1", "+A 0 0"]


def test_a_batch_is_taken_as_its_steps():
    run = Run(rule("r", "a", absent("b", after=("a", 1)), emit("X", "a.v")))
    batch = batch_of([Step(1, [event("a1", 1, v=4)]), Step(3)], TYPES)
    assert [(row.values, row.end) for row in run.runtime.apply(batch).rows()] == [((4,), 2)]
