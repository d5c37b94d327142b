"""A case is a rule set and its steps. Each follows from one number.

The generators use a plain `Random`, whose even spread fills far more of a case with matches than
Hypothesis's own draws do; `shrinking` then reduces a failure on the model itself.

Every test takes the first so many numbers, so the reference, which costs most, judges a case once
for them all. FYKE_LAWS_EXAMPLES sets how many, and FYKE_LAWS_SEED moves the first.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from random import Random
from zlib import crc32

import hypothesis
from hypothesis import HealthCheck
from hypothesis import strategies as st

from fyke.model.rules import Program
from fyke.model.steps import Retraction, Step
from tests import effort
from tests.laws.chains import draw_chain
from tests.laws.formulas import draw_formulas
from tests.laws.outcomes import by_reference, by_rete
from tests.laws.patterns import PatternDraft
from tests.laws.query_sets import draw_harmless_queries
from tests.laws.revisions import with_revisions
from tests.laws.rule_sets import draw_program
from tests.laws.streams import draw_options, draw_stream
from tests.laws.worlds import AGENDA, ALLOWED, PATTERNS, World

_remembered = lru_cache(maxsize=300)


@dataclass(frozen=True, repr=False)
class Case:
    origin: str
    """The call that makes it again."""
    program: Program
    steps: list[Step]
    judge: Callable = by_reference
    options: dict = field(default_factory=dict)
    """`now` and `revise_within`, if they are given."""

    @cached_property
    def expected(self):
        """The outcome of each step, for as many as the judge takes."""
        outcomes = self.judge(self.program, self.steps, **self.options)
        if "revise_within" in self.options:  # How often a revision fires again is left open.
            return [each for each in outcomes if each.pending is not None]
        return outcomes

    def __repr__(self):
        return self.origin

    def _repr_pretty_(self, printer, cycle):
        """Or Hypothesis would print every field, unshrunk."""
        printer.text(self.origin)


@_remembered
def rule_set_case(number):
    world = World(Random(number))
    case = _fertile(f"rule_set_case({number})", world, lambda _: world.rng.choice([14, 22, 30]))
    return _retracting_results(world.rng, case) if world.chance(0.3) else case


@_remembered
def agenda_case(number):
    """The agenda's controls keep rules off the columns, so most other cases do without them."""
    rng = Random(number)
    needed = rng.sample(AGENDA, rng.choice([1, 2, 2, 4])) + ["changes"] * (rng.random() < 0.5)
    return _fertile(f"agenda_case({number})", World(rng, needed), lambda _: rng.choice([14, 22]))


@_remembered
def pattern_case(number):
    world = _world_of_patterns(number, [1, 1, 2, 2, 3])
    return _fertile(f"pattern_case({number})", world, lambda _: world.rng.choice([14, 22, 30]))


@_remembered
def revision_case(number):
    world = _world_of_patterns(number, [0, 0, 1, 1, 1, 2], "revision")
    return _fertile(f"revision_case({number})", world, lambda _: world.rng.choice([12, 18, 24]))


def _world_of_patterns(number, counts, *needed):
    rng = Random(number)
    some = rng.sample(ALLOWED, min(rng.choice(counts), len(ALLOWED)))
    some += ["selection"] * ("selection" in ALLOWED and bool(some) and rng.random() < 0.2)
    if "chains" in some and "selection" in ALLOWED and rng.random() < 0.6:
        some.append("selection")
    if "revision" in needed and rng.random() < 0.8:  # Where a revision can both give and take.
        some.append(rng.choice(["quantifiers", "timers", "windows", "windows", "windows"]))
    if "selection" in some and rng.random() < 0.3:
        some.append("plain")
    world = World(rng, [*some, *needed])
    if "goals" in some:
        world.queries = draw_harmless_queries(world)
    return world


def _program(world):
    if "chains" in world.features:
        return draw_program(world, draw_chain)
    if world.features.isdisjoint(PATTERNS):
        return draw_program(world)
    return draw_program(world, lambda _, earlier, name: [PatternDraft(world, earlier).rule(name)])


def _fertile(origin, world, length_for, judge=by_reference):
    """A case in which few rules fire is drawn again in the same world, with falling demands."""
    for enough in (3, 3, 1, 1, 0):
        program = _program(world)
        steps, draw_event = draw_stream(world, program, length_for(program))
        case = Case(origin, program, steps, judge, draw_options(world, steps))
        fired = {each.rule for outcome in case.expected for each in outcome.rows + outcome.calls}
        if len(fired) >= min(len({rule.name for rule in program.rules}) / 2, enough):
            break
    return case if world.horizon is None else _revised(world, case, draw_event)


def _revised(world, case, draw_event):
    causes = {id for outcome in case.expected for row in outcome.rows for id in row.causes}
    steps = with_revisions(world, case.steps, draw_event, causes) if draw_event else case.steps
    return replace(case, steps=steps, options={**case.options, "revise_within": world.horizon})


def _retracting_results(rng, case):
    """The case, with a few retractions of plain facts that its rules made shortly before."""
    steps, ids = [], []
    for step, outcome in zip(case.steps, case.expected, strict=False):
        steps.append(step)
        ids += [row.id for row in outcome.rows if row.type.declared and not row.type.is_event]
        if ids and rng.random() < 0.2:
            steps.append(Step(step.clock, [Retraction(rng.choice(ids[-3:]))]))
    return replace(case, steps=steps) if ids else case


@_remembered
def long_case(number):
    """Too long for the reference; long enough that tables grow and state is freed many times."""
    return _long(f"long_case({number})", World(Random(number)), 1)


def long_pattern_case(number):
    return _long(f"long_pattern_case({number})", _world_of_patterns(number, [1, 1, 2]), 2)


def long_revision_case(number):
    world = _world_of_patterns(number, [0, 1, 1], "revision")
    return _long(f"long_revision_case({number})", world, 4)


def _long(origin, world, cost):
    world.features -= {"recursion", "changes", "loop guards"}
    world.palette.widen(world.rng.choice([3, 20, 200]))
    return _fertile(origin, world, lambda program: _affordable_length(program) // cost, by_rete)


def _affordable_length(program):
    """With no key or time bound, a rule's work grows with the length to the power of its width."""
    width = max(len(list(rule.all_patterns())) for rule in program.rules)
    return {1: 1500, 2: 1500, 3: 300}.get(width, 150)


@_remembered
def formula_case(number):
    return Case(f"formula_case({number})", *draw_formulas(Random(number)))


def for_all(make, examples):
    """Runs a test on what `make` gives for each of so many numbers, the same ones each time."""
    examples = effort.examples(examples, "FYKE_LAWS_EXAMPLES")
    first = crc32(os.environ.get("FYKE_LAWS_SEED", "").encode()) << 20
    strategy = st.integers(first, first + examples - 1).map(make)

    def decorate(test):
        settings = hypothesis.settings(
            max_examples=examples,
            deadline=None,
            database=None,
            phases=[hypothesis.Phase.generate],
            report_multiple_bugs=False,
            suppress_health_check=[HealthCheck.too_slow],
        )
        return hypothesis.seed(0)(settings(hypothesis.given(strategy)(test)))

    return decorate
