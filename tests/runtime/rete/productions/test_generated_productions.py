"""Seeded productions, against a matcher that starts from nothing, and against themselves."""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from fyke.model import productions as p
from fyke.model.expressions import Attr
from fyke.model.productions import Code, Match, Production, TimeBound
from fyke.model.rules import Controls, Emit, Focus, Pattern, Rule
from fyke.model.steps import Retraction, Step
from fyke.model.types import ANY, FactType, Field
from fyke.planner import plan
from fyke.runtime.batch import BatchRuntime
from fyke.runtime.rete import ReteRuntime
from fyke.runtime.rete.productions import retention
from tests.effort import seeds
from tests.runtime.rete.productions.sketching import (
    Run,
    Thing,
    effects,
    fact,
    field,
    keyed,
    logging,
    program,
    total,
)

READ = frozenset("kv")


def pattern(rng, width):
    kind, more = rng.choice("ABC"), {"listens": rng.choice([None, READ])}
    if rng.random() < 0.3:
        more["constants"] = (p.Constant("v", field("v"), frozenset(rng.sample(range(3), 2))),)
    if width and rng.random() < 0.4:
        slot = rng.randrange(width)
        more["tests"] = (Code(lambda row: row[-1].v >= row[slot].v),)
    if width and rng.random() < 0.7:
        return keyed(kind, rng.randrange(width), rng.choice("kv"), rng.choice("kv"), **more)
    return Match(kind, **more)


def element(rng, width, depth):
    choice, slot = rng.random(), rng.randrange(width or 1)
    if choice < 0.45 or not depth:
        return pattern(rng, width)
    if choice < 0.75:
        groups = (sequence(rng, width, depth - 1) for _ in range(rng.choice([1, 1, 2])))
        return p.Quantified(rng.random() < 0.6, tuple(groups))
    if choice < 0.88 or not width:
        inner = sequence(rng, width, depth - 1) if rng.random() < 0.3 else ()
        return total(*inner, pattern(rng, width + sum(each.width for each in inner)))
    if choice < 0.94:
        return p.Check(Code(lambda row: row[slot].k != 1))
    return p.Each(Code(lambda row: [Thing("Item", n, n, n) for n in range(row[slot].v % 3)]))


def sequence(rng, width, depth, most=2):
    elements = []
    for _ in range(rng.randint(1, most)):
        elements.append(element(rng, width, depth))
        width += elements[-1].width
    return tuple(elements)


def rows_of(elements, things, row=()):
    if not elements:
        return [row]
    match first := elements[0]:
        case Match(key=key):
            rows = [
                (*row, each)
                for each in things
                if each.type == first.type
                and all(c.read.function(each) in c.values for c in first.constants)
                and (not key or key.own.function(each) == key.other.function(row))
                and all(test.function((*row, each)) for test in first.tests)
            ]
        case p.Quantified(negated, groups):
            rows = [row] * (any(rows_of(each, things, row) for each in groups) != negated)
        case p.Accumulate((branch,), start):
            accumulator = start.function(row)
            for member in rows_of(branch.elements, things, row):
                accumulator.add(branch.value.function(member))
            rows = [(*row, accumulator.result())]
        case p.Check(test):
            rows = [row] * test.function(row)
        case p.Each(items):
            rows = [(*row, item) for item in items.function(row)]
    return [whole for each in rows for whole in rows_of(elements[1:], things, each)]


def carry_out(row, do):
    order, target = row
    do.delete(order)
    setattr(target, "kvw"[order.v % 3], order.v // 3)
    do.modify(target, frozenset("kvw"[order.v % 3]))


def ordering():
    """An `Order` sets a field of the fact that is named by its `k`."""
    return [
        Production(
            f"order {kind}",
            (Match("Order"), keyed(kind, 0, "n", "k")),
            carry_out,
            effects("", kind, "Order"),
        )
        for kind in "ABC"
    ]


def changes(rng, things, step):
    """Some changes, which are also made to `things`."""
    made, touched = [], set()
    for n in range(step * 10, step * 10 + rng.randint(1, 3)):
        choice, free = rng.random(), [each for each in things if each.n not in touched]
        if choice < 0.45 or not free:
            things.append(thing := Thing(rng.choice("ABC"), n, rng.randrange(3), rng.randrange(3)))
            made.append(fact(thing.type, n, thing.k, thing.v))
        elif choice < 0.7:
            things.remove(thing := rng.choice(free))
            made.append(Retraction(str(thing.n)))
        else:
            thing, order = rng.choice(free), rng.randrange(9)
            setattr(thing, "kvw"[order % 3], order // 3)
            made.append(fact("Order", n, thing.n, order))
        touched.add(thing.n)
    return made


def summary(name, row):
    return f"{name} {[(each.n, each.k, each.v) for each in row]}"


@pytest.mark.parametrize("seed", seeds(150))
def test_logical_facts_are_those_of_the_matches_that_hold(seed):
    rng = Random(seed)
    rules = [
        Production(
            name,
            sequence(rng, 0, 2, most=3),
            lambda row, do: do.insert_logical(Thing("Out", summary(do.rule, row))),
            effects(logical=True, unannounced=bool(seed % 2)),
            salience=rng.randint(-1, 1),
        )
        for name in "xyz"
    ]
    run, things, held = Run(*ordering(), *rules), [], Counter()
    for step in range(25):
        for name in run.step(*changes(rng, things, step)):
            held[name.removeprefix("-")] += -1 if name.startswith("-") else 1
        expected = {summary(r.name, row) for r in rules for row in rows_of(r.elements, things)}
        assert +held == Counter(expected)
        assert not run.output.faults


def meddle(rng):
    choice, group = rng.random(), rng.choice(["side", "MAIN"])

    def then(row, do):
        if choice < 0.3:
            do.delete(row[0])
        elif choice < 0.6 and row[0].v < 4:
            row[0].v += 1
            do.modify(row[0], frozenset("v"))
        elif choice > 0.8:
            do.focus(group)

    return then


def unruly(rng, name):
    by_value = p.Salience(Code(lambda row: row[0].v - 1), 1)
    controls = Controls(rng.choice(["MAIN", "MAIN", "side"]))
    if rng.random() < 0.3:
        flags = (rng.random() < 0.4 for _ in range(3))
        controls = Controls(controls.group, rng.choice([None, "one"]), *flags)
    return logging(
        name,
        Match(rng.choice("ABC"), listens=READ),
        *sequence(rng, 1, 1, most=3),
        then=meddle(rng),
        effects=effects("Out", "A B C", "A B C"),
        salience=rng.choice([-1, 0, 1, by_value]),
        controls=controls,
    )


@pytest.mark.parametrize("seed", seeds(100))
@pytest.mark.parametrize("stride", [1, 2, 64])
def test_joining_late_changes_nothing(seed, stride, monkeypatch):
    monkeypatch.setattr("fyke.runtime.rete.productions.join._STRIDE", stride)
    rng = Random(seed)
    lazy = [*ordering(), *(unruly(rng, name) for name in "wxyz")]
    eager = [replace(each, effects=replace(each.effects, unannounced=True)) for each in lazy]
    things = []
    steps = [Step(0, changes(rng, things, step)) for step in range(25)]
    first, second = (ReteRuntime(plan(program(*each))).apply(steps) for each in (lazy, eager))
    assert first == second


def echo(rng, name):
    kind = FactType("Echo", (Field("n", ANY),), declared=False)
    also = (Focus("side"),) * (rng.random() < 0.2)
    consequences = (Emit(kind, (Attr("e", "n", ANY),)), *also)
    return Rule(name, (Pattern("e", "E"),), (), consequences, salience=rng.randint(-1, 1))


@pytest.mark.parametrize("seed", seeds(30))
def test_productions_merge_with_rules_on_columns_as_on_one_agenda(seed):
    rng = Random(seed)
    timed = logging("late", Match("E"), timer=p.Timer(lambda row, now: now + 2))
    productions = [timed, *(unruly(rng, name) for name in "wxyz")]
    rules = tuple(echo(rng, name) for name in "abc")
    order = tuple(rng.sample([each.name for each in (*productions, *rules)], 8))
    network = plan(program(*productions, rules=rules, order=order))
    things = []
    steps = [Step(n, [*changes(rng, things, n), fact("E", -n, 0, n)]) for n in range(25)]
    expected = ReteRuntime(network).apply(steps).rows()
    runtime = BatchRuntime(network)
    assert [r for part in (steps[:7], steps[7:]) for r in runtime.apply(part).rows()] == expected


def event_pattern(rng, width):
    more = {"timed": True, "duration": rng.choice([None] * 6 + [5])}
    if not width:
        return Match(rng.choice("EFG"), **more)
    slot, low = rng.randrange(0, width, 2), rng.randint(-4, 2)
    own, other = (width, "start"), (slot, "end")
    bounds = [TimeBound(own, other, low + rng.randint(0, 5)), TimeBound(other, own, -low)]
    kept = tuple(rng.sample(bounds, rng.choice([2, 2, 2, 2, 1])))
    return keyed(rng.choice("EEFFG"), slot, bounds=kept, **more)


def temporal(rng, name):
    elements, width = [event_pattern(rng, 0)], 2
    for _ in range(rng.randint(0, 2)):
        if rng.random() < 0.5:
            elements.append(event_pattern(rng, width))
            width += 2
        else:
            inner = [event_pattern(rng, width)]
            if rng.random() < 0.3:
                inner.append(p.Quantified(True, ((event_pattern(rng, width + 2),),)))
            elements.append(p.Quantified(rng.random() < 0.6, (tuple(inner),)))
    if rng.random() < 0.3:
        counted = (p.Branch((event_pattern(rng, width),), Code(lambda row: 1)),)
        elements.append(replace(total(), branches=counted))
    if rng.random() < 0.1:
        elements.append(Match("A"))
    consumes = rng.random() < 0.1
    return logging(
        name,
        *elements,
        then=(lambda row, do: do.delete(row[0])) if consumes else None,
        effects=effects(deletes=elements[0].type if consumes else ""),
        deadlines=((0, 3),) * (rng.random() < 0.3),
        timer=p.Timer(lambda row, now: now + 2, longest=2) if rng.random() < 0.2 else None,
    )


@pytest.mark.parametrize("seed", seeds(150))
def test_freeing_events_changes_nothing(seed, monkeypatch):
    monkeypatch.setattr(retention, "_LEAST_ROOM", 1)
    rng = Random(seed)
    whole, clock, steps = program(*(temporal(rng, name) for name in "xyz")), 0, []
    for n in range(80):
        clock += rng.randrange(3)
        steps.append(Step(clock, [fact(rng.choice("EEEFFFGGA"), n, rng.randrange(2), clock)]))
    freeing, keeping = (ReteRuntime(plan(whole, each)) for each in (True, False))
    assert freeing.apply(steps) == keeping.apply(steps)
    assert freeing.pending() == keeping.pending()


def paths(avoiding):
    """From the first parameter, over the facts of A from `k` to `v`, to the second."""
    edge = Match("A", key=p.Key(field("k"), Code(lambda row: row[0][0])))
    start = (edge, *[p.Quantified(True, ((keyed("B", 1, "k", "v"),),))] * avoiding)
    onward = p.Ask("paths", (True, False), Code(lambda row: (row[1].v, None)))
    branches = (
        p.Branch(start, Code(lambda row: (row[1].k, row[1].v))),
        p.Branch((*start, onward), Code(lambda row: (row[1].k, row[2][1]))),
    )
    return p.ProductionQuery("paths", ("from", "to"), lambda bound: branches)


@pytest.mark.parametrize("seed", seeds(40))
def test_a_call_that_follows_changes_has_the_answers_of_a_search(seed):
    rng, avoiding = Random(seed), seed % 2
    rule = Production(
        "ends",
        (Match("C"), p.Ask("paths", (True, False), Code(lambda row: (row[0].k, None)))),
        lambda row, do: do.insert_logical(Thing("Out", f"{row[0].n} {row[1][1]}")),
        effects(logical=True),
    )
    run = Run(*ordering(), rule, production_queries=(paths(avoiding),))
    things, held = [], Counter()
    for step in range(60):
        for name in run.step(*changes(rng, things, step)):
            held[name.removeprefix("-")] += -1 if name.startswith("-") else 1
        shut = {each.k for each in things if each.type == "B" and avoiding}
        edges = [(each.k, each.v) for each in things if each.type == "A" and each.v not in shut]
        expected = Counter()
        for call in (each for each in things if each.type == "C"):
            ends = set()
            while more := {v for k, v in edges if k == call.k or k in ends} - ends:
                ends |= more
            expected.update(f"{call.n} {end}" for end in ends)
        assert +held == expected


def spelled_out(element):
    """With its time bounds as ordinary tests, of which the engine can make no use."""
    if isinstance(element, p.Quantified):
        groups = tuple(tuple(map(spelled_out, each)) for each in element.alternatives)
        return replace(element, alternatives=groups)
    if not isinstance(element, Match):
        return element

    def holds(row):
        return all(
            getattr(row[b.left[0] + 1], b.left[1]) - getattr(row[b.right[0] + 1], b.right[1])
            <= b.limit
            for b in element.bounds
        )

    return replace(element, bounds=(), tests=(Code(holds),))


@pytest.mark.parametrize("seed", seeds(60))
def test_searching_within_time_bounds_changes_nothing(seed):
    rng, steps = Random(seed), []
    bounded = [temporal(rng, name) for name in "xyz"]
    plain = [replace(each, elements=tuple(map(spelled_out, each.elements))) for each in bounded]
    for n in range(70):
        event = fact(rng.choice("EEEFFFGGA"), n, rng.randrange(2), n)
        if event.end is not None:
            event.start, event.end = n - rng.randrange(3), n + rng.choice([0, 0, 0, 4])
        steps.append(Step(n, [event]))
    first, second = (ReteRuntime(plan(program(*each), False)) for each in (bounded, plain))
    assert first.apply(steps) == second.apply(steps)
