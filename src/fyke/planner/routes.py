"""Chooses which arrivals can complete a rule, and the order of the joins that follow each."""

from dataclasses import replace

from fyke.model.expressions import Apply, Before, Expr, Gap, variables
from fyke.model.graphs import connected
from fyke.model.types import BOOL
from fyke.planner.constants import equalities, precedence
from fyke.planner.deadlines import PRIME
from fyke.planner.filters import tolerated
from fyke.planner.indexes import key_pair
from fyke.planner.outline import Outline, Route, Search, Tests, search_for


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
    """Takes the narrowest join next, and tests each link as soon as its facts are bound.

    A selection joins its partners first instead, in the order in which it compares them, so that a
    runtime can stop at the first that fit. But it gives up no key for that.
    """

    def best(route: Route) -> Route:
        choices = [_ordered(route, outline, in_turn=True)] if outline.rule.selection else []
        choices.append(_ordered(route, outline, in_turn=False))
        return max(choices, key=lambda each: sum(bool(_keys(join)) for join in each.joins))

    return replace(outline, routes=tuple(map(best, outline.routes)))


def _ordered(route: Route, outline: Outline, in_turn: bool) -> Route:
    untested = list(outline.links)
    for quantifier in outline.quantifiers:
        if quantifier.var == route.start:
            untested += map(tolerated, quantifier.lookup.tests)
    bound, joins = {route.start}, []
    # Only the joins that the last one gave new tests are judged anew, as a rule may have hundreds.
    choices = {join.var: join.with_tests(()) for join in route.joins}
    scores = {var: _narrowness(join, outline) for var, join in choices.items()}
    waiting = [(test, variables(test)) for test in untested]
    while choices:
        ready: dict[str, list[Expr]] = {var: [] for var in choices}
        for test, read in waiting:
            if len(lacking := read - bound) <= 1:
                for var in lacking & choices.keys() if lacking else choices:
                    ready[var].append(test)
        for var, tests in ready.items():
            if tuple(tests) != choices[var].lookup.tests:
                choices[var] = choices[var].with_tests(tuple(tests))
                scores[var] = _narrowness(choices[var], outline)
        if in_turn:
            best = choices[max(choices, key=lambda var: (_turn(var, outline), scores[var]))]
            best = _with_implied(best, route.start, bound, outline.links)
        else:
            best = choices[max(choices, key=scores.__getitem__)]
        joins.append(best)
        bound.add(best.var)
        del choices[best.var]
        waiting = [(test, read) for test, read in waiting if not read <= bound]
    return Route(route.start, tuple(joins))


def _turn(var: str, outline: Outline) -> tuple[bool, int]:
    """Highest for the partner that the selection compares first."""
    assert outline.rule.selection
    earlier = sum(second == var for _, second in precedence(outline.links))
    return outline.spends(var), earlier if outline.rule.selection.policy == "recent" else -earlier


def _with_implied(join: Search, start: str, bound: set[str], links: Tests) -> Search:
    """With the order and the keys that it has through variables which are joined later."""
    tests = list(join.lookup.tests)
    if (join.var, start) in precedence(links):
        tests.append(Before(join.var, start))
    pairs = list(equalities(links))
    for group in connected(pairs, pairs):
        own = [side for side, _ in group if variables(side) == {join.var}]
        known = [side for side, _ in group if variables(side) <= bound]
        if own and known and not any(a in own and b in known for a, b in group):
            tests.append(Apply("eq", (own[0], known[0]), BOOL))
    return join.with_tests(tuple(dict.fromkeys(tests)))


def _keys(join: Search) -> list[Expr]:
    return [pair[0] for test in join.lookup.tests if (pair := key_pair(test, join.var))]


def _narrowness(join: Search, outline: Outline) -> tuple[bool, int, bool, bool, int]:
    """With no statistics to go by: a whole key, then equalities, time bounds, and other tests."""
    tests, keys = join.lookup.tests, _keys(join)
    key_fields = set(outline.type_of(join.var).key)
    return (
        bool(key_fields) and key_fields <= {getattr(each, "name", None) for each in keys},
        len(keys),
        any(isinstance(test, Gap) for test in tests),
        bool(tests),
        len(outline.filters.get(join.var, ())),
    )
