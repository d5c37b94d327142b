"""A rule that joins many facts on one value: the gate spares joins, and changes no output."""

import random
from dataclasses import dataclass
from unittest.mock import patch

import pytest

import fyke
from fyke import Rule
from fyke.runtime.batch import streams


@dataclass
class Part:
    ts: int
    kind: int
    lot: str | None
    spare: str | None


@dataclass
class Lot:
    name: str


def assembled(r: Rule, a: Part, b: Part, c: Part, d: Part, e: Part, f: Part, lot: Lot):
    r.where(a.kind == 0, b.kind == 1, c.kind == 2, d.kind == 3, e.kind >= 4, f.kind >= 4)
    r.where(b.lot == a.lot, c.spare == b.lot, d.lot == a.lot, e.lot == d.lot, f.spare == e.lot)
    r.where(lot.name == f.spare)
    r.emit("Assembled", lot=lot.name)


def begun(r: Rule, a: Part, b: Part):
    """It shares its joins with `assembled`."""
    r.where(a.kind == 0, b.kind == 1, b.lot == a.lot)
    r.emit("Begun", lot=a.lot)


def run(functions, parts, **settings):
    rules = fyke.RuleSet()
    rules.event(time="ts")(Part), rules.fact(Lot)
    for function in functions:
        rules.rule(function)
    lots = [{"name": str(n)} for n in range(1, 30)]
    return list(rules.run({"Part": parts}, facts={"Lot": lots}, **settings))


@pytest.mark.parametrize("batch_size", [7, 1_000])
def test_the_output_is_that_of_the_rete_runtime(batch_size):
    rng, lots = random.Random(1), [None, *map(str, range(30))]
    parts = [
        {"ts": n // 3, "kind": rng.randrange(6), "lot": rng.choice(lots), "spare": rng.choice(lots)}
        for n in range(240)
    ]
    expected = run([assembled, begun], parts, runtime="rete")
    assert {change.type for change in expected} == {"Assembled", "Begun"}
    assert run([assembled, begun], parts, runtime="batch", batch_size=batch_size) == expected


def test_only_the_arrival_that_completes_a_match_is_joined():
    kinds = [(kind, "1") for kind in (4, 5, 0, 3, 1, 2)] + [(kind, "2") for kind in (0, 1, 3, 4, 5)]
    parts = [{"ts": n, "kind": k, "lot": lot, "spare": lot} for n, (k, lot) in enumerate(kinds)]
    with patch.object(streams, "join", wraps=streams.join) as join:
        assert len(run([assembled], parts, runtime="batch")) == 2
    assert join.call_count == 3  # Of its path's six. The first three find one fact each.


def in_time(r: Rule, a: Part, b: Part, c: Part, d: Part, e: Part, f: Part):
    r.where(*(each.kind == kind for kind, each in enumerate((a, b, c, d, e, f))))
    r.where(b.lot == a.lot, c.spare == b.lot, d.lot == a.lot, e.lot == d.lot, f.lot == e.lot)
    r.sequence(a, b, within="5s")
    r.where(d.ts != e.ts)
    r.emit("InTime", lot=a.lot)


@pytest.mark.parametrize("batch_size", [5, 1_000])
def test_joins_that_find_one_fact_keep_their_bounds_and_tests(batch_size):
    rng, parts = random.Random(2), []
    for lot in map(str, range(60)):
        kinds = [*range(6), *rng.sample(range(6), rng.randrange(2))]
        for kind in rng.sample(kinds, len(kinds)):
            ts = rng.randrange(4) + (parts[-1]["ts"] if parts else 0)
            parts.append({"ts": ts, "kind": kind, "lot": lot, "spare": lot})
    expected = run([in_time], parts, runtime="rete")
    assert 5 < len(expected) < 40
    assert run([in_time], parts, runtime="batch", batch_size=batch_size) == expected
