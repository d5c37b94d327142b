"""Deep fans of queued events, with many steps to an instant, come out in the reference's order."""

from random import Random

import pytest

from fyke.model import types as t
from fyke.model.expressions import Attr, Edge, Gap
from fyke.model.rules import Deadline, Emit, Pattern, Program, Quantifier, Rule
from fyke.model.schedules import Once
from fyke.model.signatures import apply, constant
from fyke.model.steps import Fact, Step
from fyke.network.levels import levels
from fyke.planner import plan
from tests.effort import seeds
from tests.laws.cases import Case
from tests.laws.checking import batch, check

FIELDS = (t.Field("n", t.INT),)
TYPES = {
    name: t.FactType(name, FIELDS, t.Timing(), queued=True, distinct=name != "r")
    for name in "abpqrsuvw"
} | {
    "part": t.FactType("part", FIELDS, t.Timing(), partial=True),
    "tick": t.FactType("tick", (), t.Timing(), queued=True, schedule=Once(2)),
}


def rule(head, *body, tests=(), wait=None):
    """It adds 1 to its last operand's number, modulo 3, so recursion ends."""
    patterns = tuple(Pattern(f"x{n}", name) for n, name in enumerate(body))
    last = constant(0) if body[-1] == "tick" else Attr(patterns[-1].var, "n", t.INT)
    value = apply("mod", apply("add", last, constant(1)), constant(3))
    never = (Pattern("y", "a"), (constant(False),))
    waits = (Quantifier(True, *never, Deadline("x0", wait)),) if wait else ()
    name = f"{head} <- {' '.join(body)} {wait}"
    return Rule(name, patterns, tuple(tests), (Emit(TYPES[head], (value,)),), waits)


def fan(seed):
    rng, rules = Random(seed), []
    close = [Gap(Edge(a, "end"), Edge(b, "start"), 0) for a, b in (("x0", "x1"), ("x1", "x0"))]
    for head, sources in {"p": "ab", "q": "ap", "r": "pq", "s": "bqr", "u": "ab"}.items():
        for source in rng.sample(sources, rng.randint(1, 2)):
            rules.append([rule(head, source, wait=rng.choice([None, None, None, 1]))])
    rules += [[rule(rng.choice("pu"), "tick")], [rule("v", "u")], [rule("v", "v")] * (seed % 2)]
    operands = rng.sample("apq", 2)
    rules += [[rule("part", *operands, tests=close), rule("w", "part", "s", tests=close)]]
    rng.shuffle(rules)
    steps, clock = [], 0
    for number in range(7):
        clock += rng.choice([0, 0, 1, 1, 2])
        names = rng.choices("aabbpq", k=rng.choice([1, 1, 1, 2]))
        facts = [
            Fact(name, f"{number}.{n}", (rng.randrange(2),), clock, clock)
            for n, name in enumerate(names)
        ]
        steps.append(Step(clock, facts))
    program = Program(TYPES, tuple(each for own in rules for each in own))
    return Case(f"fan({seed})", program, steps)


@pytest.mark.parametrize("seed", seeds(12))
def test_rounds_are_breadth_first(seed):
    case = fan(seed)
    runtimes = {each.runtime for each in plan(case.program).components}
    assert runtimes == ({"batch", "rete"} if seed % 2 else {"batch"})
    assert sum(len(each.rows) for each in case.expected) > 15
    check(case, batch())


def test_a_partial_match_is_made_in_the_level_that_reads_it():
    rules = [rule("part", "a", "b"), rule("w", "part", "q"), rule("q", "p"), rule("p", "a")]
    assert levels(rules, TYPES) == [2, 2, 1, 0]
    assert levels([*rules, rule("a", "w")], TYPES) is None
