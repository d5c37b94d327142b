"""A join leaves out the events from before the newest that an `absent` between would find."""

from random import Random
from unittest.mock import patch

import pytest

from fyke.model.expressions import Before, Edge, Gap
from fyke.model.rules import Pattern, Quantifier, Selection
from fyke.runtime.batch import fences, stages
from tests.effort import seeds
from tests.runtime.batch.test_consumption import agree, feed, program, same_key, stream


def absent(first, last, *conditions, kind="C"):
    between = Before(first, "x"), Before("x", last)
    return [Quantifier(True, Pattern("x", kind), (*between, *conditions))]


@pytest.mark.parametrize("seed", seeds(30))
def test_fences_change_no_output(seed):
    rng = Random(seed)
    types = rng.choice(["AB", "AA", "ABA"])
    last = "abc"[len(types) - 1]
    conditions = [Before("a", "b"), Before("b", "c")][: len(types) - 1]
    conditions += [Gap(Edge(last, "end"), Edge("a", "end"), 15)]
    conditions += [same_key("a", last)] * (seed % 3 > 0)
    keys = rng.choice([[], [same_key("x", "a")], [same_key("x", last)]])
    blockers = absent("a", rng.choice(["b", last]), *keys, kind=rng.choice("AC"))
    selection = rng.choice([None, None, Selection("chronological")])
    with patch.object(fences, "FENCE_FROM", -(10**9)):
        agree(f"seed {seed}", program(types, conditions, selection, blockers), stream(rng, 100))


def test_events_before_a_blocker_are_not_paired():
    conditions = [Before("a", "b"), same_key("a", "b")]
    rules = program("AB", conditions, quantifiers=absent("a", "b", same_key("x", "a")))
    with patch.object(stages, "quantify", wraps=stages.quantify) as quantify:
        assert feed(rules, ((name, 0, 0) for name in "ACAB" * 1_000)) == 1_000
    assert sum(len(call.args[1]) for call in quantify.call_args_list) == 1_000
