"""A selection of a sequence of three or more events walks its partners, and makes no candidates."""

from itertools import combinations, pairwise
from random import Random

import pytest

from fyke.model.expressions import Before, Edge, Gap
from fyke.model.rules import Emit, Pattern, Program, Rule, Selection
from fyke.model.signatures import apply, constant
from tests.effort import seeds
from tests.runtime.batch.test_consumption import (
    OUT,
    TYPES,
    agree,
    feed,
    field,
    less,
    same_key,
    stream,
)


def sequence(types, conditions, selection):
    names = "abcd"[: len(types)]
    order = (Before(*pair) for pair in pairwise(names))
    made = (Emit(OUT, (field("a", "v"),)),)
    patterns = tuple(map(Pattern, names, types))
    return Program(TYPES, (Rule("r", patterns, (*order, *conditions), made, selection=selection),))


def between(rng, first, second):
    a, b = field(first, "v"), field(second, "v")
    return rng.choice(
        [
            apply(rng.choice(["lt", "le", "gt", "ge"]), a, b),
            apply("lt", apply("mul", a, constant(0.5)), b),
            Gap(Edge(second, "end"), Edge(first, "start"), rng.choice([6, 15])),
            less(first, second),
        ]
    )


@pytest.mark.parametrize("seed", seeds(60))
def test_sequences_are_selected_as_on_rete(seed):
    rng = Random(seed)
    types = rng.choice(["ABA", "AAA", "AAB", "ABC", "AABA"])
    names = "abcd"[: len(types)]
    conditions = [Gap(Edge(names[-1], "end"), Edge("a", "end"), rng.choice([12, 30]))]
    pairs = list(combinations(names, 2))
    conditions += (between(rng, *pair) for pair in rng.sample(pairs, rng.randint(0, 3)))
    keyed = rng.choice([names, names, "", names[0] + names[-1]])
    conditions += (same_key(*pair) for pair in pairwise(keyed))
    selection = Selection(["recent", "chronological", "all"][seed % 3], rng.random() < 0.3)
    agree(f"seed {seed}", sequence(types, conditions, selection), stream(rng, 100))


@pytest.mark.parametrize("policy", ["recent", "chronological"])
def test_many_that_wait_under_one_key_are_not_all_combined(policy):
    """The candidates of the first arrival alone would be beyond the match limit."""
    rules = sequence("ABC", [same_key("a", "b"), same_key("b", "c")], Selection(policy))
    assert feed(rules, ((name, 0, 0) for name in "ABC" for _ in range(3_000))) == 3_000
