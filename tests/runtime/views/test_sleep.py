"""Sleep changes nothing: generated views on long streams, against the plan that never sleeps."""

import random

from fyke.model import views as v
from fyke.model.rules import Program
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.times import DAWN
from fyke.model.types import STRING, FactType, Field
from fyke.planner import plan
from fyke.runtime.rete import ReteRuntime
from fyke.runtime.rete.views import Knowledge

X, Y, Z = map(v.Variable, "xyz")
EXTENTS = [
    v.Extent("time", 0),
    v.Extent("time", 12),
    v.Extent("packets", 1),
    v.Extent("packets", 9),
    v.Extent("triples", 5),
    v.Extent("all"),
]


def some_views(rng):
    views = [
        v.Given("given"),
        v.Unwindowed("default", frozenset("s"), "given"),
        *(v.Windowed(name, "s", rng.choice(EXTENTS)) for name in ("first", "second")),
    ]
    rare = [
        [v.Atom("first", (X, "rare", Y))],
        [
            v.Atom("first", (X, "at", Y)),
            v.Atom(rng.choice(["default", "given"]), (X, "is", "star")),
        ],
        [v.Atom("first", (X, "at", Y)), v.Atom("second", (X, "is", "star"))],
    ]
    others = [
        v.Atom("second", (Z, "at", Y)),
        v.Atom("second", (Z, "at", Y), negated=True),
        v.Atom("default", (Y, "at", Z)),
        v.Atom("first", (Z, "at", X)),
    ]
    for number in range(rng.randint(1, 2)):
        body = (*rng.choice(rare), other := rng.choice(others))
        head = (X, Y if other.negated else Z)
        views.append(v.Derived(f"v{number}", (v.Derivation(head, body),), rng.random() < 0.5))
    fields = (Field("first", STRING), Field("second", STRING))
    outlets = [v.Outlet(FactType(e.name, fields, declared=False), e.name) for e in views[4:]]
    return v.Views(tuple(views), tuple(outlets), frozenset(rng.choice(["s", "s", ""])))


def some_steps(rng):
    def triple():
        draw, (s, o) = rng.random(), rng.choices("abcd", k=2)
        if draw < 0.03:
            return rng.choice([(s, "rare", o), ("n", "at", o), (s, "is", "star"), (s, "at", "n")])
        return s, "at", o

    steps, clock = [Step(DAWN, [Fact(v.GRAPH.name, "g", (None, ["n", "is", "star"]))])], 0
    streams = rng.choice(["s", "s", "ssst"])
    for number in range(300):
        clock += rng.choice([0, 1, 1, 2])
        draw, earlier = rng.random(), f"p{number - rng.randint(1, 20)}"
        if draw < 0.04:
            steps.append(Step(clock, [Retraction(earlier)] if draw < 0.03 else []))
            continue
        terms = [cell for _ in range(rng.choice([0, 1, 1, 1, 2])) for cell in triple()]
        id = earlier if draw < 0.06 else f"p{number}"
        values = (rng.choice(streams), terms)
        steps.append(Step(clock, [Fact(v.PACKET.name, id, values, clock, clock)]))
    return steps


def observed(runtime, steps):
    output, held = runtime.apply(steps), runtime.export().knowledge
    packets = [(each.id, each.time, each.triples) for each in held.packets]
    return output.rows(), output.unknown, output.redelivered, packets, runtime.pending()


def test_sleep_changes_neither_the_output_nor_what_is_held(monkeypatch):
    slept, sleep_through, results = [], Knowledge.sleep_through, 0

    def counted(knowledge, steps):
        slept.append(len(steps))
        return sleep_through(knowledge, steps)

    monkeypatch.setattr(Knowledge, "sleep_through", counted)
    for seed in range(60):
        rng = random.Random(seed)
        types = {each.name: each for each in (v.PACKET, v.GRAPH)}
        program, steps = Program(types, (), views=some_views(rng)), some_steps(rng)
        lazy, eager = (ReteRuntime(plan(program, optimise=each)) for each in (True, False))
        while steps:
            size = rng.choice([1, 5, 40, 100])
            some, steps = steps[:size], steps[size:]
            expected = observed(eager, some)
            assert observed(lazy, some) == expected, seed
            results += len(expected[0])
    assert sum(slept) > 2_000
    assert results > 400
