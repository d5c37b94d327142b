"""Generated views, kept up to date, against the same views worked out afresh after every step."""

import gc
import random
from collections import Counter, deque
from dataclasses import dataclass, replace
from types import FunctionType, ModuleType

import pytest

from fyke.model import views as v
from fyke.model.rules import Program
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.times import DAWN
from fyke.model.types import STRING, FactType, Field
from fyke.planner import plan
from fyke.runtime.batch import BatchRuntime
from fyke.runtime.reference.views import ReferenceViews
from fyke.runtime.rete import ReteRuntime
from tests.effort import seeds

CELLS, LINKS = "abcd", "pq"
VARIABLES = [v.Variable(name) for name in "xyz"]


@dataclass
class Count:
    total: int = 0

    def change(self, value, weight):
        self.total += weight

    def result(self):
        return str(self.total)


def differ(a, b):
    return a != b


def least(a, b):
    return min(a, b)


def some_triples(rng, most):
    count = rng.randint(0, most)
    return [(rng.choice(CELLS), rng.choice(LINKS), rng.choice(CELLS)) for _ in range(count)]


def some_derivation(rng, readable, negatable):
    def atom(names, negated=False):
        ends = [rng.choice([*VARIABLES * 3, "a"]) for _ in range(2)]
        link = rng.choice([*LINKS * 3, v.Variable("link")])
        return v.Atom(rng.choice(names), (ends[0], link, ends[1]), negated)

    body = [atom(readable) for _ in range(rng.randint(1, 3))]
    terms = [*sorted(v.bound_by(*body), key=repr), "b"]
    if rng.random() < 0.3:
        body.append(v.Test(v.Computed(differ, tuple(rng.choices(terms, k=2)))))
    if rng.random() < 0.3:
        body.append(v.Let(rng.choice(VARIABLES), v.Computed(least, tuple(rng.choices(terms, k=2)))))
    if rng.random() < 0.4:
        body.append(atom(negatable, negated=True))
    terms = [*sorted(v.bound_by(*body), key=repr), "c"]
    return v.Derivation((rng.choice(terms), rng.choice(LINKS), rng.choice(terms)), tuple(body))


def some_views(rng):
    extent = rng.choice(
        [
            v.Extent("time", 3),
            v.Extent("packets", 2),
            v.Extent("triples", 3),
            v.Extent("time", 4, 3),
        ]
    )
    views = [v.Given("given"), v.Unwindowed("default", frozenset("s"), "given")]
    views.append(v.Windowed("window", "s", extent))
    for number in range(4):
        below, name, kind = [each.name for each in views], f"v{number}", rng.random()
        if kind < 0.15:
            order = (v.Ordering(2, str, rng.random() < 0.5),)
            views.append(v.Sliced(name, below[-1], order, rng.randint(0, 2), rng.choice([None, 2])))
        elif kind < 0.25:
            views.append(v.Grouped(name, below[-1], (0, 1), (v.Summary(Count, None),)))
        else:
            readable = below + [name] * 3 if kind > 0.65 else below
            own = [some_derivation(rng, each, below) for each in (below, readable, readable)]
            views.append(v.Derived(name, tuple(own[: rng.randint(1, 3)]), kind > 0.55))
    fields = (Field("first", STRING), Field("second", STRING))
    outlets = [v.Outlet(FactType(e.name, fields, declared=False), e.name) for e in views[2:]]
    return v.Views(tuple(views), tuple(outlets))


def flat(triples):
    return [cell for triple in triples for cell in triple]


@pytest.mark.parametrize("seed", seeds(120))
def test_every_step_leaves_the_answers_that_recomputing_gives(seed):
    rng = random.Random(seed)
    views, background = some_views(rng), some_triples(rng, 6)
    network = plan(Program({each.name: each for each in (v.PACKET, v.GRAPH)}, (), views=views))
    runtime, live, steps, written = ReteRuntime(network), {}, [], []
    reference, packets, clock = ReferenceViews(views), [], 0
    step = Step(DAWN, [Fact(v.GRAPH.name, "background", (None, flat(background)))])
    for number in range(25):
        steps.append(step)
        for change in (rows := runtime.apply([step]).rows()):
            if change.op == "+":
                assert live.setdefault(change.id, change) is change
            else:
                assert live.pop(change.id).values == change.values
        written += rows
        answers = Counter((each.type.name, each.values) for each in live.values())
        reference.take(step)
        recomputed = (
            (e.name, row) for e in views.outlets for row in reference.answer(e).elements()
        )
        assert answers == Counter(recomputed)
        if rng.random() < 0.15:
            snapshot, runtime = runtime.export(carry=rng.random() < 0.5), ReteRuntime(network)
            runtime.restore(snapshot)

        clock += rng.choice([0, 1, 1, 3])
        if packets and rng.random() < 0.4:
            packets.remove(id := rng.choice(packets))
            step = Step(clock, [Retraction(id)])
        else:
            packets.append(id := f"p{number}")
            values = (rng.choice("st"), flat(some_triples(rng, 3)))
            step = Step(clock, [Fact(v.PACKET.name, id, values, clock, clock)])
    assert ReteRuntime(network).apply_traced(steps)[0].rows() == written
    assert BatchRuntime(network).apply(steps).rows() == written
    assert ReteRuntime(plan(network.program, optimise=False)).apply(steps).rows() == written


def entries_in(*roots):
    """How much all that can be reached from these holds, but for code and what modules own."""
    seen, left, entries = set(), list(roots), 0
    while left:
        each = left.pop()
        if id(each) not in seen and not isinstance(each, type | ModuleType):
            seen.add(id(each))
            entries += len(each) if isinstance(each, dict | list | set | deque) else 0
            is_function = isinstance(each, FunctionType)
            left += (each.__closure__ or ()) if is_function else gc.get_referents(each)
    return entries


@pytest.mark.parametrize("seed", seeds(8))
def test_packets_that_have_gone_leave_nothing_behind(seed):
    rng = random.Random(seed)
    views = replace(some_views(rng), transient=frozenset("s"))
    network = plan(Program({each.name: each for each in (v.PACKET, v.GRAPH)}, (), views=views))
    runtime, sizes = ReteRuntime(network), []
    for number in range(600):
        triples = [(f"{s}{number}", p, f"{o}{number}") for s, p, o in some_triples(rng, 4)]
        values = (rng.choice("st"), flat(triples))
        packet = Fact(v.PACKET.name, f"p{number}", values, number, number)
        runtime.apply([Step(number, [packet, Retraction(f"p{number - 9}")])])
        if number % 300 == 299:
            runtime.apply([Step(number, [Retraction(f"p{number - n}") for n in range(9)])])
            sizes.append(entries_in(runtime.knowledge))
    assert sizes[1] - sizes[0] < 30  # Some joins may have been compiled meanwhile.
