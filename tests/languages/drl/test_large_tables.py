"""Facts that come as tables and are worked through in bulk, against the same one at a time."""

from random import Random

import pyarrow as pa
import pytest

import fyke
from fyke.runtime.rete.productions.firing import Firing
from fyke.runtime.rete.productions.inputs import LazyFacts
from fyke.runtime.rete.productions.probe import Probe
from fyke.runtime.rete.productions.rule import Rule
from tests.effort import seeds

TYPES = """
declare Band  low : double  high : double  end
declare Bin  name : String  total : long  end
declare Part  bin : String  size : Double  count : Long  good : boolean  end
declare Out  note : String  end
"""
TESTS = [
    "size >= $low && <= $high",
    "size > $low, 12 / count > $low",
    'size < $high || bin == "b1"',
    "Math.abs(size) > $low",
]
ADD = "$bin.setTotal(($bin.getTotal() * 3 + $part.getCount()) % 1000003);"
DEEDS = [
    f"{ADD} delete($part);",
    f"delete($part); {ADD}",
    f'{ADD} delete($part); if ($bin.getTotal() % 5 == 0) insert(new Out("at " + $bin));',
    f"{ADD} if ($bin.getTotal() % 7 == 0) delete($band); else delete($part);",
    f"{ADD} delete($part); if ($bin.getTotal() % 9 == 0) delete($bin);",
    f'{ADD} if ($bin.getTotal() % 4 == 0) insert(new Out("" + $part)); else delete($part);',
]
OTHERS = [
    "",
    'rule none when not Part(count == 2) then insert(new Out("none")); end',
    'rule last salience 1 when not Part(good == true) then insert(new Out("last")); end',
    """rule any when $any : java.io.Serializable(this instanceof Bin)
       then insert(new Out("" + $any)); end""",
    """rule shrink salience 1 when Out() $part : Part(count == 3, size > -1)
       then modify($part) { setSize($part.getSize() - 2) } end""",
]


def rules_of(path, test=TESTS[0], deed=DEEDS[0], other=""):
    path.write_text(f"""{TYPES} {other}
        rule work when
            $band : Band($low : low, $high : high)
            $part : Part(good == true, {test}, $name : bin)
            $bin : Bin(name == $name)
        then {deed} end
        rule sum salience -1 when $bin : Bin() then insert(new Out("" + $bin)); end
        rule left salience -1 when Band(low < 0) $part : Part(size > 8)
        then insert(new Out("" + $part)); end""")
    return fyke.load(path)


def tables(rng, parts):
    def column(*values):
        return [rng.choice(values) for _ in range(parts)]

    bins = ["b0", "b1", "b2", "é", None, *["b2"] * (rng.random() < 0.2)]
    given = {
        "bin": column(*bins, *bins, "nowhere"),
        "size": column(*map(float, range(10)), -0.0, None),
        "count": column(*[1, 2, 3] * 20, *[0, None] * rng.randrange(2)),
        "good": column(True, True, True, False),
    }
    if ids := rng.choice([0, 0, parts * parts, parts]):
        given["@id"] = [f"p{rng.randrange(ids)}" for _ in range(parts)]
    return {
        "Band": pa.table({"low": [2.0, -1.0], "high": [6.0, 7.5]}),
        "Bin": pa.table({"name": bins, "total": [0] * len(bins)}),
        "Part": pa.table(given),
    }


def one_at_a_time(patch):
    patch.setattr("fyke.runtime.rete.runtime.tables_in", lambda batch: [])
    patch.setattr(Rule, "ends_with", lambda *given: None)
    patch.setattr(Probe, "sifted", lambda *given: None)


@pytest.mark.parametrize("seed", seeds(40))
def test_the_output_is_the_same(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("fyke.runtime.rete.productions.join._STRIDE", 2)
    monkeypatch.setattr("fyke.runtime.rete.productions.inputs._CHUNK", 50)
    rng = Random(seed)
    rules = rules_of(tmp_path / "r.drl", *map(rng.choice, (TESTS, DEEDS, OTHERS)))
    facts = tables(rng, 300)
    ids = facts["Part"].to_pydict().get("@id") or [f"Part:{n}" for n in range(1, 301)]
    later = [
        *({"@op": "-", "@id": id} for id in ids[::9]),
        *({"@type": "Part", "@id": id, "bin": "b0", "size": 9.0, "count": 1} for id in ids[::7]),
        {"@type": "Band", "low": -2.0, "high": 9.0},
    ]

    def outcome():
        results = rules.run({"Part": later}, facts=facts)
        faults = sorted(map(repr, results.rejects))
        return results.table("Out").to_pylist(), faults, results.stats().redelivered

    quick = outcome()
    one_at_a_time(monkeypatch)
    assert quick[0]
    assert quick == outcome()


def test_a_row_that_is_only_used_up_becomes_no_fact_and_no_match(tmp_path, monkeypatch):
    taken, take, begun, begin = [], LazyFacts.take, [], Firing.begin
    monkeypatch.setattr(LazyFacts, "take", lambda *given: taken.append(given) or take(*given))
    monkeypatch.setattr(Firing, "begin", lambda *given: begun.append(begin(*given)))
    parts = {"bin": ["b"] * 3000, "size": [3.0] * 3000, "count": [1] * 3000, "good": [True] * 3000}
    facts = {
        "Band": pa.table({"low": [2.0], "high": [6.0]}),
        "Bin": pa.table({"name": ["b"], "total": [0]}),
        "Part": pa.table(parts),
    }
    rules = rules_of(tmp_path / "r.drl", deed="$bin.setTotal($bin.getTotal() + 1); delete($part);")
    results = rules.run(facts=facts, firing_limit=100)
    assert results.table("Out")["note"].to_pylist() == ["Bin( name=b, total=3000 )"]
    assert len(taken) == 1
    assert len(begun) < 100


def test_the_rows_that_are_left_outlast_a_restart(tmp_path, monkeypatch):
    rules, facts = rules_of(tmp_path / "r.drl"), tables(Random(3), 300)

    def outcome(state):
        with rules.session(facts=facts, state=tmp_path / state) as session:
            session.poll()
        with rules.session(state=tmp_path / state) as session:
            session.insert("Band", {"low": -2.0, "high": 0.0})
            return session.poll().table("Out").to_pylist()

    quick = outcome("quick")
    one_at_a_time(monkeypatch)
    assert len(quick) > 10
    assert quick == outcome("slow")


def test_firings_from_before_a_rule_could_wake_itself_do_not_count_as_a_loop(tmp_path):
    parts = {"bin": ["b"] * 290, "size": [3.0] * 290, "count": [1] * 290, "good": [True] * 290}
    facts = {
        "Band": pa.table({"low": [2.0], "high": [6.0]}),
        "Bin": pa.table({"name": ["b"], "total": [0]}),
        "Part": pa.table(parts),
    }
    deed = """$bin.setTotal($bin.getTotal() + 1); delete($part);
        if (%s) insert(new Part("b", 3.0, 1L, true));"""
    once = rules_of(tmp_path / "once.drl", deed=deed % "$bin.getTotal() == 280")
    results = once.run(facts=facts, firing_limit=100)
    assert results.table("Out")["note"].to_pylist() == ["Bin( name=b, total=291 )"]

    endless = rules_of(tmp_path / "endless.drl", deed=deed % "true")
    with pytest.raises(fyke.FykeError, match="the rules work fired more than 100 times"):
        endless.run(facts=facts, firing_limit=100)
