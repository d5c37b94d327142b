"""Occurrences whose plain facts change during their step."""

from random import Random

import pytest

from fyke.model import types as t
from fyke.model.errors import RuleError, RunError
from fyke.model.expressions import Opaque
from fyke.model.rules import Insert, Retract
from fyke.model.steps import Retraction
from tests.runtime.reference import sketch
from tests.runtime.reference.sketch import absent, emit, event, exists, fact, op, rule, term, update
from tests.runtime.rete.running import Run

COUNT = update("p", v=op("add", "p.v", 1))


def counting(calls):
    """A condition that the join tests."""
    return Opaque(lambda *values: not calls.append(values), (term("a.k"), term("p.v")), t.BOOL)


def test_the_events_of_a_packet_update_one_counter_in_linear_work():
    calls = []
    run = Run(rule("count", "a p", counting(calls), COUNT))
    assert run(fact("p"), *(event(f"a{n}", 0) for n in range(500)))[-1] == "+P 0 500"
    assert len(calls) < 5 * 500


@pytest.mark.parametrize("joined", ["a p", "p a"])
def test_a_loop_of_events_that_counts_itself_reaches_the_limit_in_linear_work(joined):
    calls = []
    run = Run(rule("loop", joined, counting(calls), emit("A", "p.v", 0), COUNT), firing_limit=500)
    with pytest.raises(RunError, match="loop"):
        run(fact("p"), event("a", 0))
    assert len(calls) < 5 * 500


def test_events_that_fired_with_one_fact_fire_with_another_in_their_order():
    run = Run(
        rule("count", "a p", op("eq", "p.k", 0), emit("X", "a.v", "p.v"), COUNT),
        rule("add", "b", emit("P", 0, 10, how=Insert)),
    )
    rows = run(fact("p"), *(event(f"a{n}", 0, v=n) for n in range(3)), event("b", 0))
    assert [row for row in rows if "X" in row] == [
        *("+X 0 0", "+X 1 1", "+X 2 2"),
        *("+X 0 10", "+X 1 11", "+X 2 12"),
    ]


def test_a_fact_whose_key_is_a_new_nan_each_time_can_go():
    nan = Opaque(lambda value: float("nan"), (term("p.k"),), t.FLOAT)
    run = Run(rule("r", "a p", op("eq", nan, op("div", "a.k", 1)), emit("X")))
    assert run(fact("p"), event("a", 0)) + run(Retraction("p")) == []


def tangled_rule(rng, name):
    """Few types and values, so that the rules get in each other's way."""
    joined = rng.choice(
        ["a p", "p a", "a k", "k a", "a p k", "a b", "a", "p", "k", "p k", "q"]
    ).split()

    def field(*variables):
        return f"{rng.choice(variables)}.{rng.choice('kv')}"

    def value():
        shifted = op("mod", op("add", field(*joined), 1), 3)
        return rng.choice([field(*joined), shifted, rng.randrange(3)])

    def condition(var):
        other = rng.choice([value(), value(), op("floordiv", 2, field(*joined))])
        return op(rng.choice(["eq", "eq", "le", "ne"]), field(var), other)

    has_event = "a" in joined
    parts = [condition(rng.choice(joined)) for _ in range(rng.randrange(2))]
    if rng.random() < 0.4:
        var = rng.choice(["p2", "k2", "q2", *["b2"] * has_event])
        after = ("a", rng.randrange(2)) if var == "b2" and rng.random() < 0.7 else None
        parts.append(rng.choice([absent, exists])(var, condition(var), after=after))
    for _ in range(rng.randint(1, 2)):
        kind = rng.choice("PKQX" + "B" * has_event)
        choices = [emit(kind, value(), value()), emit(kind, value(), value(), how=Insert)]
        for var in sorted({*joined} - {"a", "b"}):
            choices += [update(var, **{rng.choice("kvv"): value()})] * has_event * 2 + [
                Retract(var)
            ]
        parts.append(rng.choice(choices))
    return rule(name, " ".join(joined), *parts)


def tangled_packets(rng):
    for clock in range(4):
        packet = [event(f"a{clock}.{n}", clock, *rng.choices(range(3), k=2)) for n in range(3)]
        packet = packet[: rng.randrange(4)]
        for _ in range(rng.randrange(3)):
            id = rng.choice("pkq") + rng.choice("01")
            packet.append(
                rng.choice([*[fact(id, *rng.choices(range(3), k=2))] * 3, Retraction(id)])
            )
        yield packet


def outputs(run, packets):
    found = []
    try:
        for packet in packets:
            output = run.output(*packet)
            faults = [(each.rule, each.facts) for each in output.faults]
            found.append((output.rows(), faults, output.unknown, run.runtime.pending()))
            if sum(len(each[0]) for each in found) > 30:
                break
    except RunError as error:
        found.append(str(error))
    return found


def compare(seed):
    """False if the rule set is refused."""
    rng = Random(seed)
    rules = [tangled_rule(rng, f"r{n}") for n in range(rng.randint(1, 4))]
    packets = list(tangled_packets(rng))
    try:
        run = Run(*rules, firing_limit=25)
    except RuleError:
        return False
    assert outputs(run, packets) == outputs(sketch.Run(*rules, firing_limit=25), packets), seed
    return True


def test_tangled_rules_give_what_the_reference_does():
    assert sum(map(compare, range(300))) > 200
