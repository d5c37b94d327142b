"""The state that is measured stays under the bound that `--rate` gave, on both runtimes."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pytest

import fyke
from benchmarks import etalis, rulebases, streams
from benchmarks.engine import load_text
from benchmarks.workloads import RULES, WORKLOADS
from examples.cqels.conference import STREAM, Conference
from fyke.analysis.checks.amounts import SECOND
from fyke.bench.flowers import Flowers
from fyke.bench.sona import Sona
from tests.analysis.inspecting.texts import load, python

RUNTIMES = ("rete", "batch")
EVENTS = 30_000
SLOWER = 20
"""The streams are stretched, so that even a small one outlasts its windows several times."""
STRETCHED = f"1/{streams.GAP_MS * SLOWER}ms"
PAIR = python("a: A, b: B", 'r.sequence(a, b, within="10m")', 'r.emit("Out")')


def held(rules, rate, inputs, counts=None, **settings):
    """The largest state of any rule, once each has been compared with its bound."""
    planned = {name: settings[name] for name in ("facts", "revise_within") if name in settings}
    bounds = rules.check(rate=rate, **planned)._bounds
    profile = rules.run(inputs, profile=True, **{"batch_size": 1024} | settings).profile
    for rule in profile.rules:
        assert rule.state <= bounds[rule.name].holds.at(counts or {}), rule.name
    return max(each.state for each in profile.rules)


def stretched(table):
    micros = table["ts"].cast(pa.int64()).to_numpy()
    times = pa.array(micros[0] + (micros - streams.START_MS * 1000) * SLOWER, table["ts"].type)
    return table.set_column(0, "ts", times)


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("name", ["fraud", "absence", "velocity"])
def test_the_streams(name, runtime):
    tables = streams.whole(WORKLOADS[name].source, EVENTS)
    rules = fyke.load(WORKLOADS[name].python_rules)
    assert rules.check(rate=STRETCHED)._bounds[name].holds.fixed < EVENTS / 2
    assert held(rules, STRETCHED, {n: stretched(t) for n, t in tables.items()}, runtime=runtime)


def test_filters_hold_nothing():
    rules, tables = fyke.load(RULES / "alerts.py"), streams.whole(streams.readings, 500)
    assert held(rules, STRETCHED, tables) == 0
    assert "each of 1,000 rules, such as sensor_0: holds nothing" in str(rules.check(rate=1))


@pytest.mark.parametrize("name", ["fraud", "absence"])
def test_the_streams_as_productions(name):
    rules = load_text(
        WORKLOADS[name].fyke_drl.replace("then", 'then System.out.print("");'), ".drl"
    )
    assert rules.plan().to_dict()["rules"][0]["runtime"] == "rete"
    tables = streams.whole(WORKLOADS[name].source, EVENTS // 2)
    assert held(rules, STRETCHED, {n: stretched(t) for n, t in tables.items()})


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_sona(runtime):
    sona = Sona(g=4, a=2, b=2, d=10_000, s=1_000)
    rules, table = load_text(sona.rules(), ".py"), pa.table(Flowers(sona).between(0, sona.d))
    assert held(rules, sona.s, {"Flower": table}, {SECOND: sona.d // sona.s}, runtime=runtime)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_complex_events(runtime):
    rate, seconds = f"1/{streams.GAP_MS}ms", {SECOND: 10_000 * streams.GAP_MS // 1000}
    rises, links = etalis.supply_chain(100, 200)
    assert held(fyke.load(RULES / "supply-chain.event"), rate, rises, facts=links, runtime=runtime)
    flows = etalis.flows(10_000).tables
    assert held(fyke.load(RULES / "two-step.event"), rate, flows, seconds, runtime=runtime)
    prices = {"stock": etalis.with_retractions(etalis.prices(10, 1_000), 10)}
    rules = fyke.load(RULES / "revision.event")
    assert held(rules, rate, prices, seconds, runtime=runtime, revise_within=etalis.HORIZON)


@pytest.mark.parametrize("base", [rulebases.manners(16), rulebases.banking(200)])
def test_the_rule_bases(base):
    rules, counts = load_text(base.drl, ".drl"), defaultdict(int)
    for name, table in base.facts.items():
        counts[f"{name} fact"] += len(table)
    for name, added in rules.run(facts=base.facts).stats().added.items():
        counts[f"{name} fact"] += added
    assert held(rules, 1, None, counts, facts=base.facts)


@pytest.mark.parametrize(("name", "most"), [("q1", 1), ("q2", 301), ("q3", 501), ("q4", 1501)])
def test_the_cqels_queries(tmp_path, name, most):
    conference, background = Conference(1_000), tmp_path / "background.trig"
    background.write_text("".join(conference.trig()))
    packets = [
        {"@time": time / 1000, "stream": STREAM, "turtle": f"{' '.join(triple)} ."}
        for time, triple in conference.readings(most + 200)
    ]
    rules = fyke.load(rulebases.EXAMPLES / "cqels" / f"{name}.rq")
    assert rules.check(rate="1/10ms")._bounds[name].holds.fixed == most
    assert held(rules, "1/10ms", {"Packet": packets}, facts=background) == most


WORST = {
    "pair": python("a: A, b: B", 'r.sequence(a, b, within="10m")', "r.where(a.n == b.n)"),
    "wait": python("a: A, b: B", 'r.absent(b, b.n == a.n, after=a, within="10m")'),
    "newest": python(
        "a: A, b: A", "r.where(r.window(b, b.key == a.key, last=3, at=a).count() > 5)"
    ),
    "tumbling": python("a: A", 'r.where(r.tumbling(a, by=a.n, every="10m").count() > 5)'),
    "throttled": python("a: A", 'r.once(by=a.n, cooldown="10m")'),
    "chosen": python("a: A, b: B", 'r.sequence(a, b, within="10m")').replace(
        "rules.rule", 'rules.rule(select="recent")'
    ),
}


@pytest.mark.parametrize("revised", [{}, {"revise_within": "5m"}])
@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("name", WORST)
def test_a_stream_of_which_all_is_kept_comes_near_its_bound(tmp_path, name, runtime, revised):
    rules, places = (
        load(tmp_path, "py", WORST[name] + '    r.emit("Out")\n'),
        np.arange(EVENTS // 2),
    )
    table = pa.table({"ts": places // 5, "key": (places % 7).astype(str), "n": places})
    counts = {"key of A": 7}
    state = held(rules, 5, {"A": table}, counts, runtime=runtime, **revised)
    assert state >= rules.check(rate=5)._bounds["one"].needs.at(counts) * 0.9


@pytest.mark.parametrize(
    ("rate", "facts"),
    [
        (100, 60_100),
        ("100", 60_100),
        ("1,000/min", 11_000),
        ("5/10m", 10),
        ("7/h", 7),
        (0.5, 301),
        ({"A": "2/s", None: 9}, 1_202),
    ],
)
def test_a_rate_is_the_most_events_in_any_such_time(tmp_path, rate, facts):
    assert load(tmp_path, "py", PAIR).check(rate=rate)._bounds["one"].needs.fixed == facts


@pytest.mark.parametrize("rate", ["fast", "-1", "1/0s", "1/parsec", True, float("inf"), "1e999"])
def test_a_bad_rate_is_refused(tmp_path, rate):
    with pytest.raises(fyke.UsageError, match="is not a rate"):
        load(tmp_path, "py", PAIR).check(rate=rate)


def test_a_type_that_is_unknown_or_has_no_rate_is_named(tmp_path):
    rules = load(tmp_path, "py", PAIR)
    with pytest.raises(fyke.UsageError, match=r"'AA'.*did you mean 'A'"):
        rules.check(rate={"AA": 1})
    with pytest.raises(fyke.UsageError, match="A has no rate"):
        rules.check(rate={"B": 1})


def test_derived_events_count_by_how_often_their_rule_can_fire(tmp_path):
    twice = python("b: B", *["r.emit(A, ts=b.ts, key=b.key, n=1)"] * 2, name="two")
    assert (
        load(tmp_path, "py", PAIR + twice).check(rate={"B": 1})._bounds["one"].needs.fixed == 1202
    )


def test_a_memory_that_is_never_freed_has_a_rate_of_growth(tmp_path):
    review = load(tmp_path, "event", "one(X) <- a(X) seq b(X).").check(rate=20)
    assert "one: no bound; it needs up to 20 + 20 for each second of the stream" in str(review)
    assert review.to_dict()["bounds"][0]["bounded"] is False
