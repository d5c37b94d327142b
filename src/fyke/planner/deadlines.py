"""Turns `absent` and `exists` with a deadline into waits, joins and plain quantifiers."""

from dataclasses import replace

from fyke.model.expressions import Before, Edge, Gap, rename, variables
from fyke.model.functions import can_fail
from fyke.model.rules import Pattern
from fyke.planner.filters import tolerated
from fyke.planner.outline import Outline, Wait, search_for

EARLIER = "'"
"""Ends the name of the variable that looks for an earlier witness of a timed `exists`."""


def pair_waits(outline: Outline) -> Outline:
    """The common case: the anchor waits for a partner, and the partner need not be remembered."""
    if len(outline.timed) != 1:
        return outline
    quantifier = outline.timed[0]
    assert quantifier.deadline
    anchor, var = quantifier.deadline.anchor, quantifier.pattern.var
    if not outline.is_input(var) or any(
        can_fail(each) or not variables(each) <= {anchor, var} for each in quantifier.conditions
    ):
        return outline
    partner = search_for(quantifier.pattern, quantifier.conditions, quantifier.negated)
    return replace(outline, timed=(), waits={anchor: Wait(quantifier.deadline.within, partner)})


def lower_deadlines(outline: Outline) -> Outline:
    """Every other case.

    For `absent`, the anchor waits out the deadline, and the rule then looks back. For `exists`, a
    witness is joined, and there must be none before it.
    """
    patterns, checks = outline.patterns, outline.checks
    quantifiers, waits = outline.quantifiers, dict(outline.waits)
    for quantifier in outline.timed:
        assert quantifier.deadline
        anchor, within = quantifier.deadline.anchor, quantifier.deadline.within
        var = quantifier.pattern.var
        in_time = Gap(Edge(var, "end"), Edge(anchor, "end"), within)
        tests = (*quantifier.conditions, Before(anchor, var), in_time)
        if quantifier.negated:
            waits[anchor] = Wait(max(within, waits.get(anchor, Wait(0)).delay))
            quantifiers += (search_for(quantifier.pattern, tests, negated=True),)
        else:
            earlier = Pattern(var + EARLIER, quantifier.pattern.type)
            same = [rename(tolerated(test), {var: earlier.var}) for test in tests]
            patterns += (quantifier.pattern,)
            checks += tests
            quantifiers += (search_for(earlier, (*same, Before(earlier.var, var)), negated=True),)
    return replace(
        outline, patterns=patterns, checks=checks, quantifiers=quantifiers, waits=waits, timed=()
    )
