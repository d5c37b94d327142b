"""Revisions that reach back across a restart, or across a change of rules."""

from contextlib import closing
from dataclasses import dataclass

import pytest

import fyke
from fyke.runtime.snapshots.stored import snapshot_in
from fyke.session.horizon.recorded import steps_in
from fyke.session.ruleset import plan_of
from fyke.store.checkpoints import StateDirectory

pytestmark = pytest.mark.parametrize("runtime", ["rete", "batch"])


def rules(*names):
    rule_set = fyke.RuleSet()

    @rule_set.event(time="ts", id="ref")
    @dataclass
    class Order:
        ts: int
        ref: str

    def report(r: fyke.Rule, o: Order) -> None:
        r.emit("Seen", ref=o.ref)

    def last(r: fyke.Rule, o: Order, later: Order) -> None:
        r.absent(later, after=o, within="20s")
        r.emit("Last", ref=o.ref)

    for name in names:
        rule_set.rule(name=name)(last if name == "last" else report)
    return rule_set


def news(session):
    return [(each.op, each.rule, each.causes) for each in session.poll()]


def order(session, ts, ref):
    session.insert("Order", {"ts": ts, "ref": ref})


def test_a_new_rule_withdraws_only_what_it_reported(runtime, tmp_path):
    options = {"runtime": runtime, "revise_within": "1m", "state": tmp_path}
    with rules("old").session(**options) as session:
        for ref in "ab":
            order(session, 1, ref)
        session.replace_rules(rules("old", "new"))
        order(session, 2, "c")
        assert len(news(session)) == 4
        session.retract("a")
        assert news(session) == [("-", "old", ("a",))]
    with rules("old", "new").session(**options) as session:
        session.retract("b")
        session.retract("c")
        gone = [("old", "b"), ("old", "c"), ("new", "c")]
        assert news(session) == [("-", rule, (ref,)) for rule, ref in gone]


def test_a_checkpoint_keeps_only_the_horizon(runtime, tmp_path):
    with rules("old").session(runtime=runtime, revise_within="10s", state=tmp_path) as session:
        session.insert("Order", [{"ts": n, "ref": str(n)} for n in range(100)])
        session.retract("95")
    with closing(StateDirectory(tmp_path)) as state:
        snapshot = snapshot_in(state.restored)
    (batch,) = steps_in(snapshot.history, plan_of(rules("old")).program)
    kept = [fact.id for step in batch.steps() for fact in step.changes]
    assert kept == [str(n) for n in range(89, 100) if n != 95]


def test_a_restored_wait_is_revised_with_its_own_rule(runtime, tmp_path):
    """The other rule has the same filter, and a working memory of its own."""
    options = {"runtime": runtime, "revise_within": "8s", "state": tmp_path}
    with rules("last", "seen").session(**options) as session:
        order(session, 4, "a")
        order(session, 20, "b")
        session.advance(27)
        session.poll()
    with rules("last", "seen").session(**options) as session:
        session.retract("b")
        assert news(session) == [("-", "seen", ("b",)), ("+", "last", ("a",))]
