"""Gives a join on an `|` of equalities a route for each side, so that each has a key.

A route finds the facts that meet its own side and no earlier one, so each match is found once.
"""

from collections.abc import Iterator
from dataclasses import replace

from fyke.model.expressions import Apply, Expr
from fyke.model.functions import can_fail
from fyke.model.types import BOOL
from fyke.planner.constants import operands
from fyke.planner.indexes import key_pair
from fyke.planner.outline import Outline, Route, Search

_MOST_ROUTES = 9
"""That one route may become."""


def split_alternatives(outline: Outline) -> Outline:
    """A standing rule and a selection each need one route to find all that an arrival matches."""
    if outline.standing or outline.rule.selection:
        return outline
    return replace(outline, routes=tuple(each for r in outline.routes for each in _routes(r)))


def _routes(route: Route) -> list[Route]:
    ways: list[tuple[Search, ...]] = [()]
    for join in route.joins:
        sides = list(_sides(join))
        if not 0 < len(ways) * len(sides) <= _MOST_ROUTES:
            sides = [join]
        ways = [(*way, side) for way in ways for side in sides]
    return [Route(route.start, way) for way in ways]


def _sides(join: Search) -> Iterator[Search]:
    """None if it has a key already, or no such test."""
    tests = join.lookup.tests
    if any(key_pair(test, join.var) for test in tests):
        return
    for test in tests:
        sides = list(operands("or", test))
        if all(_is_key(side, join.var) for side in sides):
            rest = [each for each in tests if each is not test]
            for side in sides:
                yield join.with_tests((*operands("and", side), *rest))
                rest.append(Apply("not", (side,), BOOL))
            return


def _is_key(side: Expr, var: str) -> bool:
    parts = operands("and", side)
    return not can_fail(side) and all(key_pair(each, var) for each in parts)
