"""A rule that fires as it joins, against the same rule with all its joins made beforehand."""

from dataclasses import replace
from random import Random

import pytest

from fyke.model.productions import Code, Match
from fyke.model.steps import Retraction, Step
from fyke.planner import plan
from fyke.runtime.rete import ReteRuntime
from fyke.runtime.rete.productions.firing import Firing
from tests.effort import seeds
from tests.runtime.rete.productions.sketching import (
    Thing,
    effects,
    fact,
    keyed,
    logging,
    program,
)

V = frozenset("v")


def meddle(rng):
    """Mostly deletes the second fact, and otherwise does what may end a sprint."""
    deeds = [rng.randrange(12) if rng.random() < 0.4 else None for _ in range(7)]
    keeps = rng.choice([0, 0, 3, 1])

    def then(row, do):
        first, item, partner = row
        match deeds[item.n % 7]:
            case 0 if partner.v < 4:
                partner.v += 1
                do.modify(partner, V)
            case 1 if item.v < 4:
                item.v += 1
                do.modify(item, V)
                return
            case 2:
                do.delete(partner)
            case 3 if item.n < 1000:
                do.insert(Thing("B", item.n + 1000, item.k, item.v))
            case 4 if item.n % 5 == 0:
                do.delete(first)
            case 5:
                do.insert(Thing("Order", item.n))
            case 6:
                do.insert_logical(Thing("Out", f"while {item.n}"))
            case 7 if item.n % 5 == 0:
                do.clear("MAIN")
            case 8 if item.n % 5 == 0:
                do.halt()
            case 9:
                raise ValueError(item.n)
        if not keeps or item.n % keeps:
            do.delete(item)

    return then


def working(rng, name):
    tests = (Code(lambda row: row[1].v != row[0].v),) * rng.randrange(2)
    last_tests = (Code(lambda row: row[2].v <= row[1].v + 1),) * rng.randrange(2)
    return logging(
        name,
        Match("A"),
        rng.choice([Match("B", tests=tests), keyed("B", 0, "v", "v")]),
        keyed("C", 1, tests=last_tests),
        then=meddle(rng),
        effects=effects("Out B Order", "B C", "A B C", logical=True, halts=True),
        salience=rng.randrange(2),
    )


@pytest.mark.parametrize("seed", seeds(120))
def test_firing_while_joining_changes_nothing(seed, monkeypatch):
    monkeypatch.setattr("fyke.runtime.rete.productions.join._STRIDE", 2)
    rng = Random(seed)
    urgent = logging("urgent", Match("Order"), salience=2)
    lazy = [urgent, *(working(rng, name) for name in "xy"[: rng.randint(1, 2)])]
    eager = [replace(each, effects=replace(each.effects, unannounced=True)) for each in lazy]
    steps = []
    for first in range(0, 300, 100):
        kinds = ["A"] * rng.randint(1, 2) + ["B"] * 40 + ["C"] * rng.choice([0, 2, 8])
        rng.shuffle(kinds)
        facts = [fact(k, n, rng.randrange(8), rng.randrange(3)) for n, k in enumerate(kinds, first)]
        gone = [Retraction(str(n)) for n in range(max(first - 100, 0), first, 3)]
        steps.append(Step(0, [*gone, *facts]))
    first, second = (ReteRuntime(plan(program(*each))).apply(steps) for each in (lazy, eager))
    assert first == second


def test_a_test_that_raises_is_reported_once_and_holds_up_no_other_fact(monkeypatch):
    queued, fire = [], Firing.fire
    monkeypatch.setattr(Firing, "fire", lambda *given: queued.append(fire(*given)))
    rule = logging(
        "x",
        Match("A"),
        Match("B", tests=(Code(lambda row: 1 / (row[1].n - 100)),)),
        keyed("C", 1),
        then=lambda row, do: do.delete(row[1]),
        effects=effects(deletes="B"),
    )
    facts = [fact("A", "a"), fact("C", "c"), *(fact("B", n) for n in range(400))]
    output = ReteRuntime(plan(program(rule))).apply([Step(0, facts)])
    assert [row.values[0] for row in output.changes] == [
        f"x a {n} c" for n in range(400) if n - 100
    ]
    assert [each.facts for each in output.faults] == [("a", "100")]
    assert len(queued) < 199
