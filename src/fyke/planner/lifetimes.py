"""Derives from a rule's time bounds how long each of its lookups needs an event.

The bounds are a system of difference constraints, `x - y <= limit`, over the starts, ends and
arrivals of the rule's events. Its shortest paths from "now" say how far back each can lie
(Dechter, Meiri and Pearl, "Temporal constraint networks").
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import TypeAlias

from fyke.model.expressions import Before, Expr, Gap, variables
from fyke.network.nodes import Lifetime, Lookup
from fyke.planner.outline import Outline, Route, Search

_Instant: TypeAlias = tuple[str, str]
Limit: TypeAlias = tuple[_Instant, _Instant, int]
_Lags: TypeAlias = dict[_Instant, int]

NOW = ("", "now")


def bound_lifetimes(outline: Outline) -> Outline:
    """Also drops the routes whose bounds contradict each other."""
    if outline.standing or len(list(outline.all_patterns())) == 1:
        return outline
    shared = {limit for each in outline.patterns for limit in _own_limits(each.var, outline)}
    shared |= set(_tested_limits(outline.links))
    routes, situations = [], []
    for route in outline.routes:
        limits = frozenset(shared | {(NOW, (route.start, "arrival"), 0)})
        if (lags := lags_of(limits)) is not None:
            joins = tuple(_spanning(j, lags.get((j.var, "arrival"))) for j in route.joins)
            routes.append(Route(route.start, joins))
            situations.append(limits)
    return replace(
        outline,
        routes=tuple(routes),
        windows=tuple(_bounded(s, s.count, situations, outline) for s in outline.windows),
        quantifiers=tuple(_bounded(s, 1, situations, outline) for s in outline.quantifiers),
    )


def _spanning(search: Search, span: int | None) -> Search:
    lookup = search.lookup if search.lookup.earliest else replace(search.lookup, span=span)
    return replace(search, lookup=lookup, lifetime=Lifetime(span))


def _bounded(
    search: Search, enough: int | None, situations: list[frozenset[Limit]], outline: Outline
) -> Search:
    """A window or quantifier, for which the newest `enough` facts found are as good as all."""
    if not outline.type_of(search.var).is_event:
        return search
    lookup = search.lookup
    own = {*_own_limits(search.var, outline), *_lookup_limits(lookup)}
    span = _longest([limits | own for limits in situations], [(search.var, "arrival")])
    # A fact that the alpha node let through is a window's member even if its own filter raises.
    sure = all(search.count and variables(test) == {search.var} for test in lookup.tests)
    if span is None and enough and sure and not lookup.latest:
        ends = [(var, "end") for var in (*lookup.before, *lookup.through)]
        if (reach := _longest(situations, ends)) is not None:
            return replace(search, lifetime=Lifetime(reach, enough, lookup.index_key))
    return _spanning(search, span)


def _longest(situations: list[frozenset[Limit]], instants: list[_Instant]) -> int | None:
    """How long before now any of the instants can be, in any situation that can arise."""
    possible = [lags for limits in situations if (lags := lags_of(limits)) is not None]
    if any(instant not in lags for lags in possible for instant in instants):
        return None
    return max((lags[instant] for lags in possible for instant in instants), default=0)


def _own_limits(var: str, outline: Outline) -> Iterator[Limit]:
    if not outline.type_of(var).is_event:
        return
    start, end, arrival = (var, "start"), (var, "end"), (var, "arrival")
    wait = outline.waits.get(var)
    yield start, end, 0
    if outline.is_point(var):
        yield end, start, 0
    yield arrival, NOW, 0
    yield arrival, end, wait.delay if wait else 0
    yield end, arrival, -wait.delay if wait and not wait.ends_early else 0


def _tested_limits(tests: Iterable[Expr]) -> Iterator[Limit]:
    for test in tests:
        if isinstance(test, Gap):
            yield (test.left.var, test.left.side), (test.right.var, test.right.side), test.limit
        elif isinstance(test, Before):
            yield (test.first, "end"), (test.second, "end"), 0


def _lookup_limits(lookup: Lookup) -> Iterator[Limit]:
    end = (lookup.var, "end")
    yield from _tested_limits(lookup.tests)
    yield from (((b.edge.var, b.edge.side), end, -b.offset) for b in lookup.earliest)
    yield from ((end, (b.edge.var, b.edge.side), b.offset) for b in lookup.latest)
    yield from (((var, "end"), end, 0) for var in lookup.after)
    yield from ((end, (var, "end"), 0) for var in (*lookup.before, *lookup.through))


@lru_cache(maxsize=1024)
def lags_of(limits: frozenset[Limit]) -> _Lags | None:
    """The most that `now - instant` can be, for each instant that has a most.

    None if the limits cannot all hold. This is Bellman and Ford's algorithm.
    """
    lags = {NOW: 0}
    for _ in range(len(limits) + 1):
        changed = False
        for x, y, limit in limits:
            if x in lags and (y not in lags or lags[x] + limit < lags[y]):
                lags[y], changed = lags[x] + limit, True
        if not changed:
            return lags
    return None
