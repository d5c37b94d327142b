"""The text of a plan, and the warnings of a check."""

import re
from datetime import timedelta

import fyke
from fyke import Rule
from fyke.analysis.checks import findings
from fyke.analysis.description.components import describe
from tests.planner.test_complex_events import etalis
from tests.planner.test_plans import A, B, Owner, network_of, pair


def score(n: int) -> int:
    return n


def scored(r: Rule, a: A, o: Owner, b: B):
    r.where(o.key == a.key, fyke.opaque(score, a.n) > 2 * (o.n + 1))
    r.absent(b, b.key == a.key, b.n > a.n, after=a, within="90s")
    r.call(print, a.n)


def lines_of(*rules, runtime="batch"):
    text = describe(network_of(*rules), runtime)
    return [re.sub(r" \(\S+\.py:\d+\)", "", line.strip()) for line in text.splitlines()]


def test_a_plan_gives_each_memory_its_lifetime_and_each_rule_its_steps():
    assert lines_of(pair) == [
        "component 1, divisible between threads by key",
        "memory 2: A where n < 2; kept for 10m",
        "rule pair: batch runtime",
        "on b: B",
        "join a in memory 2: by key a.key == b.key; from b.@end - 10m; before b",
        "emit Pair",
    ]


def test_a_plan_shows_waits_and_what_runs_a_row_at_a_time():
    assert lines_of(scored)[1:] == [
        "memory 3: A; waits for up to 1m30s",
        "memory 4: Owner; kept until retracted or replaced",
        "rule scored: batch runtime",
        "on a: from memory 3, after 1m30s without B; by key it.key == a.key; testing it.n > a.n",
        "join o in memory 4: by key o.key == a.key; testing score(a.n) > (2 * (o.n + 1))",
        "where score(a.n) > (2 * (o.n + 1))",
        "call print, row-at-a-time",
        "row-at-a-time: score(a.n)",
    ]


def test_a_plan_says_why_a_rule_leaves_the_columns():
    def counting(r: Rule, b: B, o: Owner):
        r.update(o, n=o.n + 1)

    assert "rule counting: rete runtime, since counting uses update" in lines_of(counting)
    assert "rule pair: rete runtime" in lines_of(pair, runtime="rete")


def test_only_the_rule_that_needs_events_for_ever_is_warned_of():
    def endless(r: Rule, a: A, b: B):
        r.sequence(a, b)
        r.where(a.n < 2)
        r.emit("Endless")

    (warning,) = map(str, findings(network_of(pair, endless)))
    assert "test_description.py:" in warning
    assert "rule endless: nothing bounds how old a can be" in warning


def test_bounds_that_contradict_each_other_are_warned_of():
    def never(r: Rule, a: A, b: A):
        r.sequence(a, b, within="1m")
        r.where(b.ts - a.ts > timedelta(minutes=2))
        r.emit("Never")

    (warning,) = map(str, findings(network_of(never)))
    assert "rule never: it can never fire" in warning


def test_a_plan_gives_panes_and_throttles_without_their_stand_ins():
    def panes(r: Rule, a: A):
        r.emit("Pane", n=r.hopping(a, by=a.key, last="10s", every="5s").count())
        r.once(by=a.key, cooldown="1m")

    text = "\n".join(lines_of(panes))
    assert "when a window of 10s closes, every 5s, without A; by key it.key == a.key\n" in text
    assert "fire once for each a.key, and again only after 1m" in text
    assert not re.search("coalesce|is_null|999", text)


def test_a_plan_gives_the_stages_of_a_pattern_and_its_goals():
    text = describe(
        etalis("""
            d(X) <- (a(X) seq b(Y) seq c(Y)).9 where path(X, Y).
            path(X, Y) :- link(X, Y); path(X, Z), path(Z, Y).
            link(1, 2).
        """)
    )
    for words in (
        "rule d, stage 2 of 2",
        "the partial matches of d part 1; kept for 9s, unless used up",
        "path(arg1=a.arg1, arg2=b.arg1)",
        "select the newest partners that fit, and use them up",
        "a transitive closure",
    ):
        assert words in text


def test_a_pattern_with_no_window_and_a_run_that_never_breaks_are_warned_of():
    def again(r: Rule, a: A):
        r.repeat(a, at_least=3)
        r.emit("Again")

    (warning,) = map(str, findings(etalis("d <- a seq b. e <- (a seq b cnot c).5.")))
    assert "rule d: no window bounds it, so its a events are kept until a match uses" in warning
    (warning,) = map(str, findings(network_of(again)))
    assert "rule again: nothing bounds how long its run can be" in warning
