"""Lookups that are narrowed by their comparisons find just what a scan finds, from fewer pairs."""

import random
from contextlib import ExitStack
from dataclasses import dataclass
from decimal import Decimal
from unittest.mock import patch

import pytest

import fyke
from fyke import Rule
from fyke.runtime.batch import boxes, index, search
from fyke.runtime.rete import intervals
from tests.runtime.rete.running import work_of


@dataclass
class Probe:
    ts: int
    site: int
    x: float | None
    n: int | None
    code: str | None = None
    price: Decimal | None = None


@dataclass
class Zone:
    name: int
    site: int
    low: int | None
    high: float | None
    scale: int
    code: str | None = None


def between(r: Rule, p: Probe, z: Zone):
    r.where(z.low <= p.x, p.x < z.high)
    r.emit("Out", zone=z.name)


def keyed(r: Rule, p: Probe, z: Zone):
    r.where(z.site == p.site, p.n > z.low, z.high >= p.n)
    r.emit("Out", zone=z.name)


def raising(r: Rule, p: Probe, z: Zone):
    r.where(z.low / z.scale <= p.x, p.x + 1 / p.n <= z.high, z.high < 1e9)
    r.emit("Out", zone=z.name)


def outside(r: Rule, p: Probe, z: Zone):
    r.absent(z, z.low // z.scale <= p.n, p.n <= z.high, z.high < 1e9)
    r.emit("Out", n=p.n)


def near(r: Rule, a: Probe, b: Probe):
    r.sequence(a, b, within="200s")
    r.where(a.x > b.x - 9, a.x < b.x + 9, a.n <= b.n + 300)
    r.emit("Out", x=a.x)


def close(r: Rule, a: Probe, b: Probe):
    r.sequence(a, b, within="200s")
    r.where(abs(a.x / 10 - b.x / 10) <= 0.7, b.n - a.n > -300.5)
    r.emit("Out", x=a.x)


def sums(r: Rule, a: Probe, b: Probe):
    r.sequence(a, b, within="200s")
    r.where(a.x + b.x > 700, b.n + a.n <= 100.5)
    r.emit("Out", x=a.x)


def apart(r: Rule, a: Probe, b: Probe):
    r.sequence(a, b, within="400s")
    r.where(b.n - a.n == 3)
    r.emit("Out", x=a.x)


def texts(r: Rule, p: Probe, z: Zone):
    r.where(z.code <= p.code, p.code < z.code + "é")
    r.emit("Out", zone=z.name)


def prefixes(r: Rule, p: Probe, z: Zone):
    r.where(fyke.starts_with(p.code, z.code))
    r.emit("Out", zone=z.name)


def longer(r: Rule, a: Probe, b: Probe):
    r.sequence(a, b, within="200s")
    r.where(fyke.starts_with(a.code, b.code), b.code != "")
    r.emit("Out", x=a.x)


def decimals(r: Rule, a: Probe, b: Probe):
    r.sequence(a, b, within="200s")
    r.where(a.price >= b.price, a.price < b.price + 1 + b.price / b.n)
    r.emit("Out", x=a.x)


def overflowing(r: Rule, p: Probe, z: Zone):
    r.where(abs(z.low * 9 * 2**50 - p.n * 9 * 2**50) < 5, z.low - p.n < 700)
    r.emit("Out", zone=z.name)


def crowd(r: Rule, p: Probe, q: Probe):
    close = r.window(q, q.site == p.site, q.x >= p.x - 20, q.x <= p.x, last="300s", at=p)
    r.emit("Out", first=close.first(q.n), last=close.last(q.n), count=close.count())


def outcome(rule, runtime):
    rules, rng = fyke.RuleSet(), random.Random(1)
    rules.event(time="ts")(Probe)
    rules.fact(key="name")(Zone)
    rules.rule(rule)

    def spoilt(value, *others):
        return rng.choice((None, *others)) if rng.random() < 0.03 else value

    def zone(name):
        low = rng.randrange(-500, 500)
        high = spoilt(float(low + rng.randrange(9)), float("nan"), float("inf"))
        return Zone(name, name % 2, spoilt(low), high, int(name != 7), spoilt(f"zone-ü-{low}", ""))

    with rules.session(facts=[zone(n) for n in range(200)], runtime=runtime) as session:
        found = []
        for ts in range(600):
            x = spoilt(rng.randrange(-1000, 1000) / 2, float("nan"), -0.0)
            n = rng.randrange(-500, 500)
            code, price = (
                spoilt(f"zone-ü-{n}" + "\U0010ffff." * (n % 20 == 0), ""),
                spoilt(Decimal(n) / 4),
            )
            session.insert(Probe(ts, ts % 2, x, spoilt(n, 0), code, price))
            if ts % 170 == 0:
                session.insert(zone(rng.randrange(200)))
            if ts % 100 == 99:
                results = session.poll()
                found += [*map(repr, results), *map(repr, results.rejects)]
    return found


OF_ZONES = (between, keyed, raising, outside, texts, prefixes, overflowing)
OF_EVENTS = (near, close, sums, apart, longer, decimals, crowd)


@pytest.mark.parametrize("rule", OF_ZONES + OF_EVENTS)
def test_narrowing_changes_no_output(rule):
    with patch.object(intervals, "_LARGE", 10**9), patch("fyke.runtime.rete.bands._LARGE", 10**9):
        scanned = outcome(rule, "rete")
    assert len(scanned) > 100
    with ExitStack() as stack:
        for name, value in {"_FEW": 1, "_REPAID": 0, "_SHARE": 1}.items():
            stack.enter_context(patch.object(boxes, name, value))
        stack.enter_context(patch.object(index, "CHUNK", 50))
        searched = stack.enter_context(patch.object(boxes, "find_within", wraps=boxes.find_within))
        assert outcome(rule, "batch") == scanned
    assert searched.called
    assert outcome(rule, "rete") == scanned


def bands(runtime):
    rules = fyke.RuleSet()
    rules.event(time="ts")(Probe)
    rules.fact(Zone)
    rules.rule(between)
    zones = [Zone(n, 0, n, n + 1.0, 1) for n in random.Random(1).sample(range(1000), 1000)]
    probes = [Probe(n, 0, n + 0.5, 0) for n in range(1000)]
    assert len(rules.run(probes, facts=zones, runtime=runtime)) == 1000


def test_columns_judge_few_pairs_of_a_table_of_ranges():
    with patch.object(search, "sift", wraps=search.sift) as sift:
        bands("batch")
    assert sum(len(call.args[1]) for call in sift.call_args_list) == 1000


def test_rows_judge_few_pairs_of_a_table_of_ranges():
    sizes, narrowed = [], intervals._Intervals.narrowed

    def watched(*given):
        sizes.append(len(found := narrowed(*given)))
        return found

    with patch.object(intervals._Intervals, "narrowed", watched):
        bands("rete")
    assert len(sizes) == 1000
    assert sum(sizes) < 20_000


def test_rows_do_not_try_null_keys_against_each_other():
    rules = fyke.RuleSet()
    rules.event(time="ts")(Probe)

    @rules.rule
    def follows(r: Rule, a: Probe, b: Probe):
        r.sequence(a, b, within="1h")
        r.where(a.n + 1 == b.n)
        r.emit("Out", n=a.n)

    def work(nulls):
        probes = [Probe(0, 0, 0, n) for n in [1, *[None] * nulls, 2]]
        assert len(rules.run(probes, runtime="rete")) == 1
        return work_of(lambda: rules.run(probes, runtime="rete"))

    assert work(400) < 5 * work(100)
