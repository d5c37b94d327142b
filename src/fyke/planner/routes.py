"""Chooses which arrivals can complete a rule, and the order of the joins that follow each."""

from dataclasses import replace

from fyke.model.expressions import Expr, Gap, variables
from fyke.planner.constants import precedence
from fyke.planner.deadlines import PRIME
from fyke.planner.filters import tolerated
from fyke.planner.indexes import key_pair
from fyke.planner.outline import Outline, Route, Search, search_for


def make_routes(outline: Outline) -> Outline:
    """Of a match's events that arrive in its last step, the last in `starts` finds it."""
    if outline.standing:
        starts = [each.var for each in outline.all_patterns()]
    else:
        ordered = precedence(outline.links)
        starts = sorted(
            (each.var for each in outline.patterns if outline.type_of(each.var).is_event),
            key=lambda var: (var in outline.waits, sum(second == var for _, second in ordered)),
        )

    def route(position: int, start: str) -> Route:
        later = () if outline.standing else starts[position + 1 :]
        joins = [search_for(each) for each in outline.patterns if each.var != start]
        return Route(
            start,
            tuple(replace(j, lookup=replace(j.lookup, earlier_step=j.var in later)) for j in joins),
        )

    return replace(outline, routes=tuple(route(*each) for each in enumerate(starts)))


def drop_empty_routes(outline: Outline) -> Outline:
    """An event cannot find, in an earlier step, one that must follow it.

    Nor does a witness complete a match, if its anchor waits for it and so arrives with it.
    """
    ordered = precedence(outline.links)
    awaited = {each.var.rstrip(PRIME) for each in outline.partners()}
    routes = tuple(
        route
        for route in outline.routes
        if route.start not in awaited
        if route.start in outline.waits
        or not any(j.lookup.earlier_step and (route.start, j.var) in ordered for j in route.joins)
    )
    return replace(outline, routes=routes)


def order_joins(outline: Outline) -> Outline:
    """Takes the narrowest join next, and tests each link as soon as its facts are bound."""
    return replace(outline, routes=tuple(_ordered(route, outline) for route in outline.routes))


def _ordered(route: Route, outline: Outline) -> Route:
    untested = list(outline.links)
    for quantifier in outline.quantifiers:
        if quantifier.var == route.start:
            untested += map(tolerated, quantifier.lookup.tests)
    bound, unjoined, joins = {route.start}, list(route.joins), []
    while unjoined:
        choices = [
            join.with_tests(tuple(t for t in untested if variables(t) <= bound | {join.var}))
            for join in unjoined
        ]
        best = max(choices, key=lambda join: _narrowness(join, outline))
        joins.append(best)
        bound.add(best.var)
        unjoined = [join for join in unjoined if join.var != best.var]
        untested = [test for test in untested if test not in best.lookup.tests]
    return Route(route.start, tuple(joins))


def _narrowness(join: Search, outline: Outline) -> tuple[bool, int, bool, bool, int]:
    """With no statistics to go by: a whole key, then equalities, time bounds, and other tests."""
    tests = join.lookup.tests
    keys: list[Expr] = [pair[0] for test in tests if (pair := key_pair(test, join.var))]
    key_fields = set(outline.type_of(join.var).key)
    return (
        bool(key_fields) and key_fields <= {getattr(each, "name", None) for each in keys},
        len(keys),
        any(isinstance(test, Gap) for test in tests),
        bool(tests),
        len(outline.filters.get(join.var, ())),
    )
