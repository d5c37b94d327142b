"""Keys, retraction, standing matches, recursion, and the consequences that change memory."""

import pytest

from fyke.model.errors import RunError
from fyke.model.ids import consequence_tag, derived_id, set_member_id
from fyke.model.rules import Insert, Retract
from fyke.model.steps import Fact, Retraction
from tests.runtime.reference.sketch import Run, absent, emit, event, exists, fact, op, rule, update

COPY = rule("copy", "p", emit("Q", "p.k", "p.v"))
CLOSURE = rule("closure", "q p", op("eq", "q.v", "p.k"), emit("Q", "q.k", "p.v"))


def test_a_withdrawal_repeats_its_addition():
    run = Run(COPY)
    [added] = run.output(fact("p1", 1, 2)).rows()
    assert (added.start, added.end, added.causes) == (None, None, ("p1",))
    assert run.output(Retraction("p1")).rows() == [added._replace(op="-")]


def test_a_live_id_is_a_redelivery_even_with_a_key():
    run = Run(rule("r", "k", emit("X", "k.v")))
    run(fact("k1", v=1))
    output = run.output(fact("k1", v=2))
    assert (output.rows(), output.redelivered) == ([], 1)
    assert run(Retraction("k1"), fact("k1", v=3)) == ["-X 1", "+X 3"]


def test_a_key_replaces_and_nulls_are_equal_there():
    run = Run(rule("r", "k", emit("X", "k.v")))
    run(fact("k1", k=None, v=1))
    assert run(fact("k2", k=None, v=2)) == ["-X 1", "+X 2"]
    assert run.output(Retraction("k1")).unknown == [Retraction("k1")]


def test_a_retraction_takes_its_id_from_every_plain_type_unless_it_names_one():
    run = Run(rule("r", "p", emit("X")), rule("s", "q", emit("Y")))
    twins = Fact("Q", "id", (0, 0)), Fact("P", "id", (0, 0))
    run(*twins)
    assert run(Retraction("id")) == ["-X", "-Y"]
    run(*twins)
    assert run(Retraction("id", "Q")) == ["-Y"]


def test_a_retraction_takes_inserted_facts_but_no_emitted_fact_or_event():
    run = Run(rule("r", "a", emit("P", 1, 1), emit("P", 2, 2, how=Insert)))
    emitted, inserted = run.output(event("a1", 1)).rows()
    output = run.output(*map(Retraction, ["a1", emitted.id, inserted.id]))
    assert output.rows() == [inserted._replace(op="-")]
    assert [each.id for each in output.unknown] == ["a1", emitted.id]


def test_rules_look_only_at_the_result_of_a_packet():
    run = Run(rule("r", "p", absent("q"), emit("X")))
    assert run(fact("p1")) == ["+X"]
    assert run(fact("q1"), Retraction("q1")) == []
    assert run(fact("q1")) == ["-X"]
    assert run(Retraction("q1")) == ["+X"]


def test_withdrawals_come_first_and_in_the_order_of_firing_not_of_cause():
    run = Run(rule("later", "q", emit("X", "q.v"), emit("Y", "q.v")), COPY)
    run(fact("p1", v=1), fact("p2", v=2))
    assert run(fact("p3", v=3), Retraction("p2"), Retraction("p1")) == [
        *("-X 1", "-Y 1", "-X 2", "-Y 2", "-Q 0 1", "-Q 0 2", "+Q 0 3", "+X 3", "+Y 3")
    ]


def test_a_replaced_result_is_withdrawn_once_and_does_not_come_back():
    run = Run(rule("r", "p", emit("K", 0, "p.v")))
    run(fact("p1", v=1))
    assert run(fact("p2", v=2)) == ["-K 0 1", "+K 0 2"]
    assert run(Retraction("p2")) == ["-K 0 2"]
    assert run(Retraction("p1")) == []


def test_recursion_ends_on_a_cycle_and_the_cycle_does_not_support_itself():
    run = Run(COPY, CLOSURE)
    [first] = run.output(fact("p12", 1, 2)).rows()
    assert first.id == set_member_id("Q", None, None, (1, 2))
    assert run(fact("p22", 2, 2)) == ["+Q 2 2"]
    assert run(fact("p23", 2, 3)) == ["+Q 2 3", "+Q 1 3"]
    assert run(Retraction("p12")) == ["-Q 1 2", "-Q 1 3"]


def test_a_second_support_keeps_a_fact_whose_record_shows_the_first():
    run = Run(COPY, CLOSURE)
    run(fact("p1", 1, 2), fact("p2", 1, 2))
    assert run(Retraction("p1")) == []
    assert [(row.op, row.causes) for row in run.output(Retraction("p2")).rows()] == [("-", ("p1",))]


def test_a_cycle_through_exists_does_not_support_itself():
    run = Run(COPY, rule("echo", "r", exists("q"), emit("Q", 9, 9)))
    assert run(fact("r1"), fact("p1")) == ["+Q 0 0", "+Q 9 9"]
    assert run(Retraction("p1")) == ["-Q 0 0", "-Q 9 9"]


def test_support_from_an_occurrence_never_ends():
    run = Run(COPY, CLOSURE, rule("seen", "a", emit("Q", 1, 2)))
    run(fact("p1", 1, 2))
    assert run(event("a1", 1)) == []
    assert run(Retraction("p1")) == []


@pytest.mark.parametrize(
    "bump", [update("k", v=op("add", "k.v", 1)), emit("K", 0, op("add", "k.v", 1), how=Insert)]
)
def test_a_successor_does_not_make_an_occurrence_new(bump):
    run = Run(rule("count", "a k", bump), rule("show", "a k", emit("X", "k.v")))
    run(fact("k1"))
    assert run(event("a1", 1)) == ["+K 0 1", "+X 1"]
    assert run(event("a2", 1)) == ["-K 0 1", "+K 0 2", "+X 2"]


def test_an_update_keeps_the_id_counts_versions_and_is_newest():
    run = Run(
        rule("bump", "p", op("eq", "p.v", 0), update("p", v=1), update("p", v=2), Retract("p")),
        rule("show", "p", emit("X")),
    )
    updated, other, shown = run.output(fact("p1"), fact("p2", v=5)).rows()
    assert (updated.id, updated.values, other.causes) == ("p1", (0, 1), ("p2",))
    version = Fact("P", "p1", (0, 1), version=1)
    assert shown.id == derived_id(consequence_tag("show", 0, "X"), [version], [])


def test_an_updated_fact_outlives_the_match_that_emitted_it():
    run = Run(COPY, rule("bump", "q", op("eq", "q.v", 0), update("q", v=1)))
    assert run(fact("p1")) == ["+Q 0 0", "-Q 0 0", "+Q 0 1"]
    assert run(Retraction("p1")) == []


def test_a_firing_that_ends_its_own_match_keeps_only_what_it_inserted():
    run = Run(rule("r", "p", Retract("p"), emit("X", "p.v"), emit("Q", 0, "p.v", how=Insert)))
    assert run(fact("p1", v=3)) == ["+X 3", "+Q 0 3", "-X 3"]


def test_an_insert_finds_a_free_id():
    run = Run(rule("r", "p", emit("Q", 1, 2, how=Insert)))
    ids = [run.output(Retraction("p1"), fact("p1")).rows()[0].id for _ in range(3)]
    tag = consequence_tag("r", 0, "Q")
    assert ids == [derived_id(tag, [fact("p1")], [1, 2, *more]) for more in ([], [1], [2])]


def test_the_firing_limit_counts_looping_rules_in_one_step():
    down = rule("down", "p", op("gt", "p.v", 0), update("p", v=op("sub", "p.v", 1)))
    run = Run(down, rule("bystander", "p", emit("X"), salience=1), firing_limit=3)
    assert run(fact("p1", v=3))[-2:] == ["-X", "+X"]
    run(fact("p2", v=3))
    with pytest.raises(RunError, match="the rules down fired more than 3 times"):
        run(fact("p3", v=4))
