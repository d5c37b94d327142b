"""Finds a key that splits a component's events so that no match spans two parts."""

from collections.abc import Iterator, Mapping, Sequence

from fyke.model.dependencies import reads
from fyke.model.expressions import Apply, Expr, rename, variables
from fyke.model.functions import can_fail
from fyke.model.rules import Rule
from fyke.network.nodes import SELF
from fyke.planner.constants import simplified
from fyke.planner.deadlines import PRIME
from fyke.planner.outline import Outline, Tests
from fyke.planner.placement import connected


def partition_key(
    outlines: Sequence[Outline], alphas: Sequence[Mapping[str, int]]
) -> tuple[tuple[int, Expr], ...]:
    """`alphas` has, for each rule, the alpha node of each variable."""
    if any(outline.standing or reads(outline.rule) & outline.derived for outline in outlines):
        return ()
    chosen: dict[int, Expr] = {}
    for outline, alpha in zip(outlines, alphas, strict=True):
        for keys in _agreed(outline):
            pairs = [(alpha[var], key) for var, key in keys.items()]
            merged = dict(pairs) | chosen
            if all(merged[node] == key for node, key in pairs):
                chosen = merged
                break
        else:
            return ()
    return tuple(chosen.items())


def _agreed(outline: Outline) -> Iterator[dict[str, Expr]]:
    """Each way to give all the rule's event variables keys that its conditions make equal."""
    rule = outline.rule
    events = [each.var for each in outline.all_patterns() if outline.type_of(each.var).is_event]
    links = [*_equalities(rule.conditions), *((side,) for side in _outer_sides(outline))]
    for group in connected(links, links):
        equal = [side for link in group for side in link]
        sides = {min(variables(side)): side for side in equal}
        for var, conditions in _searches(rule):
            for own, other in _equalities(conditions):
                if variables(own) == {var} and other in equal:
                    sides[var] = own
        bare = {var: var.rstrip(PRIME) for var in events}
        if all(name in sides for name in bare.values()):
            yield {var: rename(sides[name], {name: SELF}) for var, name in bare.items()}


def _outer_sides(outline: Outline) -> Iterator[Expr]:
    """What the windows and quantifiers ask their own facts to equal."""
    joined = {each.var for each in outline.rule.patterns}
    for _, conditions in _searches(outline.rule):
        yield from (side for side, _ in _equalities(conditions) if variables(side) <= joined)


def _searches(rule: Rule) -> Iterator[tuple[str, Tests]]:
    yield from ((each.pattern.var, each.conditions) for each in rule.windows)
    yield from ((each.pattern.var, each.conditions) for each in rule.quantifiers)


def _equalities(conditions: Tests) -> Iterator[tuple[Expr, Expr]]:
    """Both ways round, those between two facts that cannot raise."""
    for condition in simplified(conditions):
        if isinstance(condition, Apply) and condition.function == "eq" and not can_fail(condition):
            left, right = condition.arguments
            if left.type == right.type and len(variables(left)) == len(variables(right)) == 1:
                yield left, right
                yield right, left
