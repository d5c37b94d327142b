"""A profile counts alike on both runtimes, and changes no result. No test here reads a time."""

import pyarrow as pa
import pytest

import fyke
from fyke.runtime.meter import Stopwatch
from tests.analysis.inspecting.texts import load, python

RUNTIMES = [{"runtime": "rete"}, {"runtime": "batch"}, {"runtime": "batch", "threads": 2}]
EVENTS = {
    "A": [{"ts": 2 * n, "key": f"k{n}", "n": n % 4} for n in range(100)],
    "B": [{"ts": 2 * n + 1, "key": f"k{n}", "n": 0} for n in range(0, 100, 5)],
}
OUT = 'r.emit("Out")'
RULES = (
    python("a: A, b: B", 'r.sequence(a, b, within="1h")', "r.where(a.key == b.key, a.n > 1)", OUT)
    + python("a: A, b: B", 'r.absent(b, b.key == a.key, after=a, within="1s")', OUT, name="lone")
    + python("a: A", "r.where(a.n == 0)", OUT, name="zero")
    + python("a: A", "r.where(a.n == 3)", OUT, name="three")
)


def figures(results):
    return {each.name: (each.rows, each.firings) for each in results.profile.rules}


@pytest.mark.parametrize("settings", RUNTIMES)
def test_rows_and_firings_are_exact(tmp_path, settings):
    rules = load(tmp_path, "py", RULES)
    results = rules.run(EVENTS, profile=True, drain=True, batch_size=32, **settings)
    assert list(results) == list(rules.run(EVENTS, drain=True))
    expected = {"one": (70, 10), "lone": (120, 80), "zero": (25, 25), "three": (25, 25)}
    assert figures(results) == expected
    own = [each for each in results.profile.nodes if "one" in each.rules]
    assert sorted((each.kind, each.rows, each.state) for each in own) == [
        ("alpha", 20, None),
        ("alpha", 50, None),
        ("join", 10, None),
        ("memory", 50, 50),
        ("rule", 10, None),
        ("type", 20, None),
        ("type", 100, None),
    ]
    assert all(each.seconds > 0 for each in results.profile.nodes if each.kind != "alpha")
    by_rule, by_node = (
        sum(e.seconds for e in own) for own in (results.profile.rules, results.profile.nodes)
    )
    assert by_rule == pytest.approx(by_node)


@pytest.mark.parametrize("settings", RUNTIMES)
@pytest.mark.parametrize("revised", [{}, {"revise_within": "1m"}])
def test_a_complex_event_counts_its_stages_once(tmp_path, settings, revised):
    rules = load(tmp_path, "event", "one(X) <- (a(X) seq b(X) seq c(X)).10.")
    events = {e: [{"@time": 3 * n + at, "arg1": n} for n in range(9)] for at, e in enumerate("abc")}
    assert figures(rules.run(events, profile=True, **settings, **revised)) == {"one": (36, 9)}


@pytest.mark.parametrize("settings", RUNTIMES[:2])
def test_a_goal_still_hears_of_its_facts(tmp_path, settings):
    rules = load(tmp_path, "event", "one(X) <- a(X) and known(X).\n:- dynamic known/1.")
    events, facts = [{"@time": n, "arg1": n} for n in range(5)], [{"arg1": 2}, {"arg1": 3}]
    results = rules.run({"a": events}, facts={"known": facts}, profile=True, **settings)
    assert figures(results) == {"one": (5, 2)}


@pytest.mark.parametrize("settings", RUNTIMES[:2])
def test_a_production_has_its_patterns_and_partial_matches(tmp_path, settings):
    text = "rule one when $p : P(n < 3) Q(key == $p.key) then $p.setN(0); insert(new Out(1)); end"
    rows = [{"key": f"k{n}", "n": n} for n in range(5)]
    results = load(tmp_path, "drl", text).run(
        facts={"P": rows, "Q": rows}, profile=True, **settings
    )
    (rule,) = results.profile.rules
    assert (rule.rows, rule.firings, rule.state, rule.matches) == (8, 3, 8, 6)
    assert rule.seconds > 0


@pytest.mark.parametrize("settings", RUNTIMES[:2])
def test_a_query_has_its_windows_and_views(tmp_path, settings):
    rules = load(tmp_path, "rq", "SELECT ?s { STREAM :s [COUNT 3] { ?s :n ?n } }")
    triples = (f"<urn:s{n}> <http://example.org/n> 1 ." for n in range(10))
    stream = "http://example.org/s"
    packets = [{"@time": n, "stream": stream, "turtle": e} for n, e in enumerate(triples)]
    (rule,) = rules.run({"Packet": packets}, profile=True, **settings).profile.rules
    assert (rule.rows, rule.firings, rule.state) == (17, 10, 3)
    assert rule.seconds > 0


@pytest.mark.parametrize("settings", RUNTIMES)
def test_nothing_is_measured_unless_it_is_asked_for(tmp_path, monkeypatch, settings):
    monkeypatch.delattr(Stopwatch, "switch")
    results = load(tmp_path, "py", RULES).run(EVENTS, **settings)
    assert len(results) > 0
    with pytest.raises(fyke.UsageError, match="profile=True"):
        _ = results.profile


@pytest.mark.parametrize("settings", RUNTIMES)
def test_the_limit_on_state_names_the_largest_rule(tmp_path, settings):
    rules = load(tmp_path, "py", RULES)
    assert len(rules.run(EVENTS, max_state=150, **settings)) == len(rules.run(EVENTS))
    with pytest.raises(fyke.RunError, match=r"more than 40; the largest rules are .*one \(50\)"):
        rules.run(EVENTS, max_state=40, **settings)


def test_a_session_meets_the_limit_on_state_one_record_at_a_time(tmp_path):
    with load(tmp_path, "py", RULES).session(max_state=20) as session:
        with pytest.raises(fyke.RunError, match="--max-state"):
            [session.insert("A", each) for each in EVENTS["A"]]
        assert session.stats().read < 50


@pytest.mark.parametrize("settings", RUNTIMES[:2])
@pytest.mark.parametrize("given", [list, pa.Table.from_pylist], ids=["rows", "table"])
def test_the_facts_that_only_productions_read_are_counted(tmp_path, settings, given):
    text = "rule one when $p : P(n < 3) then delete($p); end"
    rows = given([{"key": f"k{n}", "n": n} for n in range(5)])
    results = load(tmp_path, "drl", text).run(facts={"P": rows}, profile=True, **settings)
    assert [each.rows for each in results.profile.nodes if each.kind == "type"] == [5]
