"""Finds a key that splits a component's events so that no part bears on another.

All events of a match have one key. So do two matches that compete for an event, a throttle or a
place in a set, and an event that a match derives has the key of that match.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import islice, product
from typing import TypeAlias

from fyke.model.dependencies import control, reads
from fyke.model.expressions import Apply, Attr, Const, Expr, FactId, rename, rewrite, variables
from fyke.model.functions import can_fail
from fyke.model.graphs import connected
from fyke.model.rules import Emit, Insert, Rule
from fyke.network.nodes import SELF
from fyke.planner.constants import equalities
from fyke.planner.deadlines import PRIME
from fyke.planner.outline import Outline, Tests
from fyke.planner.placement import flows

_Choice: TypeAlias = dict[Hashable, Expr]
"""Keys over SELF: by alpha node, and by whatever else must have only one."""

_FAIR = ("coalesce", "is_null", "if", "eq")
"""What gives nulls a stand-in. Each takes equal values, such as 1 and 1.0, to equal values."""
_BEAM = 32
"""How many choices are carried from one rule to the next."""


def partition_key(
    outlines: Sequence[Outline], alphas: Sequence[Mapping[str, int]], revising: bool
) -> tuple[tuple[int, Expr], ...]:
    """`alphas` has, for each rule, the alpha node of each variable."""
    types = outlines[0].program.types
    read = {name for each in outlines for name in reads(each.rule) | each.asked}
    fed = read & outlines[0].derived
    if (fed and not revising) or not all(types[name].is_event for name in fed):
        return ()
    if any(outline.standing or control(outline.rule) for outline in outlines):
        return ()
    keyed = fed | {name for each in outlines for name in flows(each) if types[name].distinct}
    choices: list[_Choice] = [{}]
    for outline, alpha in zip(outlines, alphas, strict=True):
        own = list(_choices(outline, alpha, keyed, revising))
        merged = (_merged(chosen, pairs) for chosen in choices for pairs in own)
        if not (choices := list(islice(filter(None, merged), _BEAM))):
            return ()
    return tuple((node, key) for node, key in choices[0].items() if isinstance(node, int))


def fragment_keys(outline: Outline) -> dict[str, Expr]:
    """Keys over SELF for as many of one rule's variables as can share one; empty if none can.

    The facts of the others are copied to every part. A joined variable is among those with a key,
    so just one part finds each match. The rule must have no selection and no throttle.
    """
    own = [
        each.var
        for each in outline.all_patterns()
        if outline.type_of(each.var).is_event != outline.standing
    ]
    joined = [each.var for each in outline.rule.patterns if each.var in own]

    def keys(equal: list[Expr]) -> dict[str, Expr]:
        sides = _sides(outline.rule, equal)
        bare = {var: name for var in own if (name := var.rstrip(PRIME)) in sides}
        found = {var: rename(sides[name], {name: SELF}) for var, name in bare.items()}
        return found if any(var in found for var in joined) else {}

    def worth(found: dict[str, Expr]) -> tuple[bool, int, int]:
        """Most is saved where no filter thins out what would be copied."""
        return len(found) > 1, sum(not outline.filters.get(var) for var in found), len(found)

    by_id = [keys([FactId(var)]) for var in reversed(joined)]
    best = max([*by_id, *map(keys, _equal_values(outline, (), False))], key=worth)
    # Every part would go through all of a window that is copied, and no join's work is divided.
    return {} if len(best) == len(joined) == 1 and len(own) > 1 else best


def _merged(chosen: _Choice, pairs: list[tuple[Hashable, Expr]]) -> _Choice | None:
    merged = dict(pairs) | chosen
    return merged if all(merged[owner] == key for owner, key in pairs) else None


def _choices(
    outline: Outline, alphas: Mapping[str, int], keyed: set[str], revising: bool
) -> Iterator[list[tuple[Hashable, Expr]]]:
    """Each way to key one rule. A type in `keyed` has one key, whoever makes or reads it."""
    rule = outline.rule
    made = [c for c in rule.consequences if isinstance(c, Emit | Insert) and c.type.name in keyed]
    for equal in _equal_values(outline, made, revising):
        keys = _keys(outline, equal)
        if keys is None:
            continue
        if rule.throttle and not any(_follow(equal, each, each) for each in rule.throttle.key):
            continue
        pairs: list[tuple[Hashable, Expr]] = [(alphas[var], key) for var, key in keys.items()]
        kinds = [(outline.type_of(var).name, var, key) for var, key in keys.items()]
        pairs += ((name, key) for name, _, key in kinds if name in keyed)
        pairs += (((outline.rank, name), key) for name, var, key in kinds if outline.spends(var))
        carriers = (
            [
                (each.type.name, key)
                for field, value in zip(each.type.fields, each.values, strict=True)
                for key in _follow(equal, value, Attr(SELF, field.name, field.type))
            ]
            for each in made
        )
        yield from ([*pairs, *fields] for fields in islice(product(*carriers), _BEAM))


def _follow(equal: list[Expr], value: Expr, held: Expr) -> list[Expr]:
    """Those of `equal` that follow from the value, in terms of where it is `held`."""

    def follows(part: Expr) -> bool:
        if part == value or isinstance(part, Const):
            return True
        return (
            isinstance(part, Apply) and part.function in _FAIR and all(map(follows, part.arguments))
        )

    moved = (rewrite(side, lambda p: held if p == value else p) for side in equal if follows(side))
    return list(dict.fromkeys(moved))


def _equal_values(
    outline: Outline, made: Sequence[Emit | Insert], revising: bool
) -> Iterator[list[Expr]]:
    """The values of single joined facts, in groups that the rule's conditions make equal."""
    rule = outline.rule
    joined = {each.var for each in rule.patterns}
    alone = [side for _, tests in _searches(rule) for side, _ in equalities(tests)]
    alone += rule.throttle.key if rule.throttle else ()
    alone += (value for each in made for value in each.values)
    if revising:  # A rule that relates no two events can be revised one event at a time.
        alone += (FactId(each.var) for each in rule.patterns)
    links = [
        link
        for link in (*equalities(rule.conditions), *((side,) for side in alone))
        if all(len(read := variables(s)) == 1 and read <= joined and not can_fail(s) for s in link)
    ]
    return ([side for link in group for side in link] for group in connected(links, links))


def _keys(outline: Outline, equal: list[Expr]) -> dict[str, Expr] | None:
    """For each event variable, its value that is one of `equal`. None if one has none."""
    sides = _sides(outline.rule, equal)
    events = [each.var for each in outline.all_patterns() if outline.type_of(each.var).is_event]
    # An alarm waits for a partial type that no rule makes. With no events, any key will do.
    unmade = (var for var in events if outline.type_of(var).partial and outline.is_input(var))
    sides |= {var: FactId(var) for var in unmade}
    bare = {var: var.rstrip(PRIME) for var in events}
    if any(name not in sides or outline.type_of(var).schedule for var, name in bare.items()):
        return None
    return {var: rename(sides[name], {name: SELF}) for var, name in bare.items()}


def _sides(rule: Rule, equal: list[Expr]) -> dict[str, Expr]:
    """For each variable that has one, a value that is one of `equal`, or must equal one."""
    sides = {min(variables(side)): side for side in equal}
    for var, conditions in _searches(rule):
        for own, other in equalities(conditions):
            if variables(own) == {var} and other in equal:
                sides[var] = own
    return sides


def _searches(rule: Rule) -> Iterator[tuple[str, Tests]]:
    yield from ((each.pattern.var, each.conditions) for each in rule.windows)
    yield from ((each.pattern.var, each.conditions) for each in rule.quantifiers)
