"""Sessions that are stopped and resumed."""

from dataclasses import astuple, dataclass

import pytest

import fyke
from fyke import Rule
from tests.session.shop import Order, Paid, Stock, rules


def news(session):
    return [(each.op, each.type, *each.data.values()) for each in session.poll()]


@pytest.mark.parametrize("runtimes", [("rete", "batch"), ("batch", "rete"), ("auto", "auto")])
def test_timers_and_standing_results_outlast_a_restart(tmp_path, runtimes):
    with rules.session(state=tmp_path, runtime=runtimes[0]) as session:
        for each in (Order(1, "a"), Order(2, "b"), Paid(3, "a"), Stock("nut", 1)):
            session.insert(each)
        (low,) = session.poll()
    with rules.session(state=tmp_path, runtime=runtimes[1]) as session:
        assert session.stats().pending == 1
        session.insert(Stock("nut", 9))
        session.advance(60)
        gone, unpaid = session.poll()
    assert (gone.op, gone.id, gone.causes) == ("-", low.id, low.causes)
    assert unpaid.data == {"ref": "b"}


@pytest.mark.parametrize("runtime", ["rete", "batch"])
def test_what_was_not_polled_is_polled_once_after_a_restart(tmp_path, runtime):
    def feed(session):
        session.insert(Order(1, "a", 500.0))
        session.insert(Stock("nut", 1))
        session.insert("Order", {"ts": "soon", "ref": {1, 2}})

    with rules.session() as unbroken:
        feed(unbroken)
        wanted = unbroken.poll()
    with rules.session(state=tmp_path, runtime=runtime) as session:
        feed(session)
    rules.session(state=tmp_path).close()
    with rules.session(state=tmp_path) as session:
        got = session.poll()
    assert list(got) == list(wanted)
    assert got.table("Low") == wanted.table("Low")
    assert [astuple(e)[:4] for e in got.rejects] == [astuple(e)[:4] for e in wanted.rejects]
    assert got.rejects[0].record == {"ts": "soon", "ref": "{1, 2}"}
    with rules.session(state=tmp_path) as session:
        assert not session.poll()


def test_held_events_stay_held_and_ids_go_on_counting(tmp_path):
    with rules.session(state=tmp_path, max_delay="5s") as session:
        first = session.insert(Order(10, "later", 500.0))
    assert session.stats().held == 1
    with rules.session(state=tmp_path, max_delay="5s") as session:
        assert session.insert(Order(8, "earlier", 500.0)) != first
        session.advance(16)
        assert news(session) == [("+", "Dear", "earlier"), ("+", "Dear", "later")]


def test_an_exception_leaves_the_last_checkpoint(tmp_path):
    with pytest.raises(KeyError), rules.session(state=tmp_path) as session:
        session.insert(Stock("nut", 1))
        session.checkpoint()
        session.insert(Stock("bolt", 2))
        raise KeyError
    with rules.session(state=tmp_path) as session:
        assert news(session) == [("+", "Low", "nut", 1)]


def test_reference_facts_are_read_only_the_first_time(tmp_path):
    facts = {Stock: [{"item": "nut", "left": 1}]}
    with rules.session(state=tmp_path, facts=facts) as session:
        session.insert(Stock("nut", 9))
        assert [each[0] for each in news(session)] == ["+", "-"]
    with rules.session(state=tmp_path, facts=facts) as session:
        assert news(session) == []


@pytest.mark.usefixtures("columns_are_never_slow")
def test_auto_moves_to_columns_after_a_resume(tmp_path):
    with rules.session(state=tmp_path) as session:
        session.insert(Order(0, "waits"))
    with rules.session(state=tmp_path) as session:
        session.insert(Paid, [{"ts": 20, "ref": "other"}] * 70_000)
        assert (news(session), session.stats().runtime) == ([("+", "Unpaid", "waits")], "batch")


def test_an_event_is_retracted_after_a_restart(tmp_path):
    with rules.session(state=tmp_path, revise_within="1m") as session:
        session.insert(Order(1, "a"))
        paid = session.insert(Paid(2, "a"))
        session.advance(30)
    with rules.session(state=tmp_path, revise_within="1m") as session:
        session.retract(paid)
        assert news(session) == [("+", "Unpaid", "a")]


def test_another_horizon_is_refused_and_harms_nothing(tmp_path):
    rules.session(state=tmp_path, revise_within="1m").close()
    with pytest.raises(fyke.UsageError, match="made with --revise-within 60s"):
        rules.session(state=tmp_path)
    rules.session(state=tmp_path, revise_within="60s").close()


def test_a_checkpoint_needs_a_state_and_whole_steps(tmp_path):
    with rules.session() as session, pytest.raises(fyke.UsageError, match="keeps no state"):
        session.checkpoint()
    with rules.session(state=tmp_path) as session:
        with pytest.raises(fyke.UsageError, match="part of a packet"), session.packet():
            session.checkpoint()
        with pytest.raises(fyke.UsageError, match="another run is using"):
            rules.session(state=tmp_path)


@pytest.mark.parametrize("runtime", ["rete", "batch"])
def test_a_spent_event_is_still_there_for_exists_and_for_other_rules(tmp_path, runtime):
    own = fyke.RuleSet()
    own.event(time="ts")(Order), own.event(time="ts")(Paid)

    @own.rule(select="chronological")
    def twice(r: Rule, a: Order, b: Order, again: Order) -> None:
        r.together(a, b, within="1m")
        r.exists(again, after=a, within="1m")
        r.emit("Twice")

    @own.rule
    def paid(r: Rule, o: Order, p: Paid) -> None:
        r.sequence(o, p, within="1m")
        r.emit("Settled", ref=o.ref)

    with own.session(state=tmp_path, runtime=runtime) as session:
        session.insert(Order(1, "a")), session.insert(Order(2, "b"))
        assert news(session) == [("+", "Twice")]
    with own.session(state=tmp_path, runtime=runtime) as session:
        session.insert(Paid(3, "a"))
        assert news(session) == [("+", "Settled", "a"), ("+", "Settled", "b")]


def test_no_checkpoint_leaves_out_a_call(tmp_path):
    calling, made = fyke.RuleSet(), []

    @calling.fact
    @dataclass
    class Job:
        name: str

    @calling.rule
    def start(r: Rule, job: Job) -> None:
        r.emit("Started", name=job.name)
        r.call(made.append, job.name)

    with calling.session(state=tmp_path) as session:
        session.subscribe("Started", lambda _: session.checkpoint())
        with pytest.raises(fyke.UsageError, match="calls that have yet to be made"):
            session.insert(Job("a"))
    calling.session(state=tmp_path).close()
    assert made == ["a"]
