"""Memories that are asked only about one instant keep few events, and no match is lost by that."""

from random import Random

import pytest

import fyke
from fyke.runtime.batch.compiled import compiled
from fyke.session.ruleset import plan_of

DECLARED = "".join(
    f"declare {name} @role(event) @timestamp(ts) ts : long key : String n : int end\n"
    for name in "AB"
)
CONDITIONS = {
    "$a : A(n < 2) $b : A(n > 0, key == $a.key, this after[0s, 9ms] $a)": 1,
    "$a : A() $b : B(key == $a.key, this after[0s, 9ms] $a)": 1,
    "$a : A() not B(key == $a.key, this after[0s, 9ms] $a)": 1,
    "$a : A(n < 2) not A(n > 0, key == $a.key, this after[0s, 9ms] $a)": 0,
    "$a : A() not B(key == $a.key, this after[-1ms, 9ms] $a)": 0,
    "$a : A() $b : B(key == $a.key, this after[-1ms, 9ms] $a)": 0,
}


@pytest.mark.parametrize(("conditions", "memories"), CONDITIONS.items())
def test_partners_in_one_instant_are_found_within_and_across_batches(
    tmp_path, conditions, memories
):
    path, rng, clock, records = tmp_path / "rules.drl", Random(1), 0, []
    rule = f"rule r when {conditions} then insert(new Out($a.getN())); end"
    path.write_text(f"{DECLARED}declare Out n : int end\n{rule}")
    for _ in range(600):
        clock += rng.choice([0, 1, 1, 2, 3, 5])
        fields = {"ts": clock, "key": rng.choice(["x", "", None]), "n": rng.randrange(3)}
        records.append({"@type": rng.choice("AB"), **fields})
    rules = fyke.load(path)
    [component] = compiled(plan_of(rules).network).components
    assert len(component.of_one_instant) == memories
    expected = list(rules.run(records, runtime="rete"))
    assert len(expected) > 50
    for size in (9, 600):
        assert list(rules.run(records, runtime="batch", batch_size=size)) == expected
