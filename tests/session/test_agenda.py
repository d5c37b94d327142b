from dataclasses import dataclass

import pytest

import fyke
from fyke import Rule


@dataclass
class Order:
    ref: str
    total: int
    visits: int = 0


@dataclass
class Ping:
    ts: int
    kind: str = ""


@pytest.fixture
def rules():
    rules = fyke.RuleSet()
    rules.fact(Order)
    rules.event(Ping, time="ts")
    return rules


def say(rules, name, **options):
    """Adds a rule that outputs its name for each order."""

    @rules.rule(name=name, **options)
    def rule(r: Rule, o: Order) -> None:
        r.insert("Said", ref=o.ref)


def fired(session):
    return [change.rule for change in session.poll() if change.op == "+"]


def test_a_group_waits_across_steps_for_the_focus(rules, runtime):
    say(rules, "audit", group="late")
    say(rules, "urgent", group="early", auto_focus=True)
    say(rules, "usual", salience=9)

    @rules.rule
    def open_late(r: Rule, p: Ping) -> None:
        r.focus("late")

    with rules.session(runtime=runtime) as s:
        s.insert(Order("a", 1))
        assert fired(s) == ["urgent", "usual"]
        s.insert(Ping(1))
        assert fired(s) == ["audit"]
        s.insert(Order("b", 1))
        assert fired(s) == ["urgent", "usual"]


def test_one_firing_cancels_its_activation_group(rules, runtime):
    say(rules, "second", activation_group="offer")
    say(rules, "first", activation_group="offer", salience=1)
    with rules.session(runtime=runtime, facts={Order: [Order("a", 1), Order("b", 1)]}) as s:
        assert fired(s) == ["first"]
        s.insert(Order("c", 1))
        assert fired(s) == ["first"]


@pytest.mark.parametrize(
    ("options", "totals"),
    [({}, [50, 25, 12, 6]), ({"no_loop": True}, [50]), ({"lock_on_active": True}, [50])],
)
def test_loop_guards(rules, runtime, options, totals):
    @rules.rule(**options)
    def halve(r: Rule, o: Order) -> None:
        r.where(o.total > 10)
        r.update(o, total=o.total // 2)

    results = rules.run({Order: [Order("a", 100)]}, runtime=runtime)
    assert [each.data["total"] for each in results if each.op == "+"] == totals


def test_an_update_of_a_field_that_no_condition_reads_makes_no_new_match(rules, runtime):
    @rules.rule
    def label(r: Rule, o: Order) -> None:
        r.emit("Label", visits=o.visits)

    @rules.rule
    def visit(r: Rule, o: Order) -> None:
        r.where(o.total > 10)
        r.update(o, visits=o.visits + 1)

    results = rules.run({Order: [Order("a", 100)]}, runtime=runtime)
    assert [(each.op, each.rule, each.data["visits"]) for each in results] == [
        ("+", "label", 0),
        ("+", "visit", 1),
        ("-", "label", 0),
        ("+", "label", 1),
    ]


@pytest.mark.parametrize("how", ["halt", "group"])
def test_an_occurrence_that_misses_its_step_is_reported(rules, runtime, how):
    @rules.rule(salience=1)
    def stop(r: Rule, p: Ping) -> None:
        r.where(p.kind == "halt")
        r.halt()

    @rules.rule(group="other" if how == "group" else "MAIN")
    def echo(r: Rule, p: Ping) -> None:
        r.emit("Echo")

    results = rules.run({Ping: [Ping(1, how)]}, runtime=runtime)
    [reject] = results.rejects
    assert (len(results), reject.reason) == (0, "rule_error")
    assert "rule echo: the step of its event ended before its turn" in reject.message


def test_a_halt_lasts_through_a_timer_that_completes_nothing(rules, runtime):
    @rules.rule(salience=1)
    def stop(r: Rule, o: Order) -> None:
        r.halt()

    @rules.rule
    def quiet(r: Rule, p: Ping, later: Ping, o: Order) -> None:
        r.where(o.ref == p.kind)
        r.absent(later, later.kind == "never", after=p, within="5s")
        r.emit("Quiet")

    @rules.rule
    def pinged(r: Rule, p: Ping) -> None:
        r.emit("Pinged")

    say(rules, "left")
    with rules.session(runtime=runtime) as s:
        s.insert(Ping(1))
        s.insert(Order("a", 1))
        assert fired(s) == ["pinged"]
        s.insert(Ping(60))
        assert fired(s) == ["pinged", "left"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": ""}, "the name of a group must be a line of text"),
        ({"activation_group": 3}, "the name of a group must be a line of text"),
        ({"no_loop": "yes"}, "no_loop must be True or False"),
    ],
)
def test_a_wrong_option_is_refused(rules, options, message):
    with pytest.raises(fyke.RuleError, match=f"rule wrong: {message}"):
        say(rules, "wrong", **options)


def test_a_focus_on_no_group_is_refused(rules):
    say(rules, "audit", group="late")

    @rules.rule
    def opener(r: Rule, p: Ping) -> None:
        r.focus("lat")

    with pytest.raises(fyke.RuleError, match=r"rule opener: it focuses .* did you mean 'late'"):
        rules.session()
