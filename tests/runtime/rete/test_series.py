"""Rules that differ only by a threshold give the same output as ever, and cost like a few."""

from dataclasses import replace
from random import Random

import pytest

from fyke.model import types as t
from fyke.model.expressions import Apply
from fyke.model.rules import Halt, Program, Throttle
from fyke.model.signatures import aggregate
from fyke.model.steps import Step
from fyke.runtime.meter import Meter
from fyke.runtime.protocol import MatchLimitError
from tests.laws.cases import Case
from tests.laws.checking import check, rete
from tests.laws.outcomes import by_rete
from tests.laws.restarts import restarting
from tests.runtime.reference.sketch import TYPES, absent, emit, event, op, rule, term, window
from tests.runtime.rete.running import Run, sequence, steps_of, work_of

PAIR = (*sequence("a2", "a", 9), op("eq", "a.k", "a2.k"))
RECENT = window("a2", op("eq", "a.k", "a2.k"), at="a", count=3)
EITHER = op("or", op("eq", "a.k", "a2.k"), op("eq", "a.v", "a2.k"))

SHAPES = {
    "rise": lambda c: ("a a2", *PAIR, op("gt", "a.v", op("add", "a2.v", c))),
    "product": lambda c: ("a a2", *PAIR, op("gt", "a.v", op("mul", "a2.v", c))),
    "earlier": lambda c: ("a a2", *PAIR, op("gt", "a2.v", c)),
    "window": lambda c: ("a", RECENT, op("lt", c, aggregate("a2", "sum", term("a2.v")))),
    "raising": lambda c: ("a", op("ge", op("floordiv", 30, "a.v"), c)),
    "either": lambda c: ("a a2", *PAIR[:2], EITHER, op("gt", "a.v", op("add", "a2.v", c))),
    "absent": lambda c: ("a", absent("b", op("eq", "a.v", "b.v")), op("gt", op("neg", "a.v"), c)),
    "joined": lambda c: ("a a2", *PAIR, op("gt", op("mul", "a.v", 2), c)),
    "same key": lambda c: ("a", op("eq", "a.k", 0), op("gt", "a.v", c)),
    "same floor": lambda c: ("a", op("gt", "a.v", -9), op("gt", "a.v", c)),
    "any": lambda c: ("a", op("gt", Apply("cast", (term("a.v"),), t.ANY), c)),
}


def rules(shape, thresholds, **options):
    return [
        rule(f"r{n}", *SHAPES[shape](c), emit("X", n), **options) for n, c in enumerate(thresholds)
    ]


def unoptimised(program, steps):
    return by_rete(program, steps, optimise=False)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_output_is_that_of_each_rule_alone(shape):
    """Events share steps, some sums overflow, and a rule among them derives more events."""
    rng = Random(shape)
    own = rules(shape, rng.sample([*range(-3, 30, 3), 3, 2**63 - 2, 2 - 2**63], 14))
    own[5] = replace(own[5], throttle=Throttle((), 4))
    own.insert(7, rule("more", "c", emit("A" if shape == "rise" else "Y", "c.k", "c.v")))
    values = [None, 0, 1, 2, 5, 11, 23, -4, -20, 2**62]

    def drawn(id, end):
        return event(rng.choice("aaaabc") + id, end, rng.randrange(3), rng.choice(values))

    steps = [Step(n, [drawn(f"{n}.{m}", n) for m in range(1 + n % 2)]) for n in range(30)]
    case = Case(shape, Program(TYPES, tuple(own)), steps, unoptimised)
    assert len(case.expected) == len(steps)
    assert len({row.rule for each in case.expected for row in each.rows}) > 3
    check(case, restarting(rete()) if shape == "earlier" else rete())


@pytest.mark.parametrize("shape", SHAPES)
def test_an_event_that_passes_few_costs_little_more_for_many_rules(shape):
    def work(count):
        run = Run(*rules(shape, [-8, *range(100, 99 + count)]))
        steps = steps_of([event(f"a{n}", n, v=1 + n % 5) for n in range(20)])
        run.runtime.apply(steps[:10])
        rows = []
        lines = work_of(lambda: rows.extend(run.runtime.apply(steps[10:]).rows()))
        assert {row.rule for row in rows} == {"r0"}
        return lines

    assert work(100) < 1.2 * work(10)


def test_a_profile_counts_the_joins_of_every_rule():
    run, meter = Run(*rules("rise", range(12))), Meter()
    run.runtime.measure(meter)
    woken = []
    for terminal in run.runtime._wiring.terminals.values():
        (route,) = terminal.routes
        route.tokens = lambda *_, name=terminal.name: woken.append(name)
    assert run(event("a", 0)) == []
    assert woken == [f"r{n}" for n in range(12)]


def test_the_first_rule_to_meet_the_limit_on_matches_is_named():
    run = Run(*rules("rise", [50, 3, *range(10)]), match_limit=4)
    run(*(event(f"a{n}", 0) for n in range(3)))
    run(*(event(f"a{n}", 1, v=-1) for n in range(3, 6)))
    with pytest.raises(MatchLimitError, match=r"\br1\b"):
        run(event("a", 2, v=9))


def test_a_halt_reports_every_rule_that_it_stops():
    run = Run(rule("stop", "a", Halt(), salience=1), *rules("raising", range(12)))
    assert run(event("a", 0, v=10)) == [f"!r{n} a" for n in range(4)]
