"""Truth maintenance on graphs that change, where most facts have several derivations."""

from random import Random

import pytest

from fyke.model.steps import Retraction
from tests.runtime.reference import sketch
from tests.runtime.reference.sketch import absent, emit, exists, fact, op, rule
from tests.runtime.rete.running import Run

COPY = rule("copy", "p", emit("Q", "p.k", "p.v"))
LINEAR = rule("extend", "q p", op("eq", "q.v", "p.k"), emit("Q", "q.k", "p.v"))
DOUBLING = rule("double", "q q2", op("eq", "q.v", "q2.k"), emit("Q", "q.k", "q2.v"))
ROOT = rule("root", "p", op("eq", "p.k", 0), emit("Q", 0, "p.v"))
WITNESSED = rule("reach", "p", exists("q", op("eq", "q.v", "p.k")), emit("Q", 0, "p.v"))
THERE = rule("there", "q p", op("eq", "q.v", "p.k"), emit("R", "q.k", "p.v"))
BACK = rule("back", "r", emit("Q", "r.k", "r.v"))
UNREACHED = rule("unreached", "p", absent("q", op("eq", "q.v", "p.k")), emit("X", "p.k"))


def changes(rng, nodes, count):
    """Packets of edges that come and go."""
    edges = {}
    for number in range(count):
        packet = []
        for part in range(rng.choice([1, 1, 3])):
            if len(edges) > rng.uniform(0.5, 2) * nodes:
                packet.append(Retraction(gone := rng.choice(sorted(edges))))
                del edges[gone]
            else:
                edges[id := f"p{number}.{part}"] = (rng.randrange(nodes), rng.randrange(nodes))
                packet.append(fact(id, *edges[id]))
        yield packet, set(edges.values())


@pytest.mark.parametrize(
    "rules",
    [
        (COPY, LINEAR),
        (COPY, DOUBLING),
        (ROOT, WITNESSED, UNREACHED),
        (BACK, THERE, ROOT, WITNESSED),
    ],
)
def test_every_change_is_the_references(rules):
    for seed in range(3):
        run, reference = Run(*rules), sketch.Run(*rules)
        for packet, _ in changes(Random(seed), 3, 20):
            assert run.output(*packet) == reference.output(*packet)


@pytest.mark.parametrize("rules", [(COPY, LINEAR), (DOUBLING, COPY), (COPY, THERE, BACK)])
def test_what_stands_is_the_closure(rules):
    run, standing = Run(*rules), set()
    for packet, edges in changes(Random(1), 14, 200):
        for row in run.output(*packet).rows():
            if row.type.name == "Q":
                assert (row.values in standing) == (row.op == "-")
                standing ^= {row.values}
        closure = set(edges)
        while more := {(a, d) for a, b in closure for c, d in edges if b == c} - closure:
            closure |= more
        assert standing == closure


def test_a_long_chain_is_withdrawn_without_recursion():
    run = Run(ROOT, LINEAR)
    assert len(run(*(fact(f"p{n}", n, n + 1) for n in range(5000)))) == 5000
    assert run(Retraction("p1")) == [f"-Q 0 {n}" for n in range(2, 5001)]


def test_a_ring_does_not_keep_itself():
    run = Run(ROOT, WITNESSED)
    assert run(fact("p0", 0, 1), fact("p1", 1, 2), fact("p2", 2, 1)) == ["+Q 0 1", "+Q 0 2"]
    assert run(Retraction("p0")) == ["-Q 0 1", "-Q 0 2"]
