"""Turns a lookup's tests into what an index can answer: equal keys, and a range of the stream."""

from dataclasses import replace

from fyke.model import types as t
from fyke.model.expressions import Apply, Before, Edge, Expr, Gap, rename, variables
from fyke.model.functions import can_fail
from fyke.network.nodes import SELF, Bound, Lookup
from fyke.planner.outline import Outline, Route, Search


def choose_indexes(outline: Outline) -> Outline:
    def indexed(search: Search) -> Search:
        lookup = _keyed(search.lookup, fallible_keys=True)
        if outline.type_of(search.var).is_event and search.var not in outline.waits:
            lookup = _ranged(lookup, outline)
        return replace(search, lookup=lookup)

    waits = dict(outline.waits)
    for var, wait in waits.items():
        if partner := wait.partner:
            waits[var] = replace(wait, partner=replace(partner, lookup=_keyed(partner.lookup)))
    return replace(
        outline,
        routes=tuple(Route(r.start, tuple(map(indexed, r.joins))) for r in outline.routes),
        windows=tuple(map(indexed, outline.windows)),
        quantifiers=tuple(map(indexed, outline.quantifiers)),
        waits=waits,
    )


def key_pair(test: Expr, var: str) -> tuple[Expr, Expr] | None:
    """For an equality between `var` and other facts: its side over SELF, and theirs."""
    match test:
        case Apply("tolerate", (inner,)):
            return key_pair(inner, var)
        case Apply("eq", (left, right)):
            if left.type != right.type:  # An int and a float, which compare exactly.
                left, right = _whole(left), _whole(right)
            for own, other in ((left, right), (right, left)):
                if variables(own) == {var} and (read := variables(other)) and var not in read:
                    return rename(own, {var: SELF}), other
    return None


def _whole(number: Expr) -> Expr:
    return Apply("exact_int", (number,), t.INT) if number.type is t.FLOAT else number


def _keyed(lookup: Lookup, fallible_keys: bool = False) -> Lookup:
    pairs = {
        test: pair
        for test in lookup.tests
        if (pair := key_pair(test, lookup.var)) and (fallible_keys or not any(map(can_fail, pair)))
    }
    # One order of parts for all rules, so that they can share an index.
    keys = sorted(dict.fromkeys(pairs.values()), key=lambda pair: repr(pair[0]))
    exact = not any(can_fail(side) for pair in keys for side in pair)
    return replace(
        lookup,
        index_key=tuple(own for own, _ in keys),
        token_key=tuple(other for _, other in keys),
        tests=tuple(test for test in lookup.tests if not (exact and test in pairs)),
    )


def _ranged(lookup: Lookup, outline: Outline) -> Lookup:
    var = lookup.var

    def settled(edge: Edge) -> Edge:
        return Edge(edge.var, "end") if outline.is_point(edge.var) else edge

    end = Edge(var, "end")
    earliest: list[Bound] = []
    latest: list[Bound] = []
    after: list[str] = []
    before: list[str] = []
    through: list[str] = []
    tests: list[Expr] = []
    for test in lookup.tests:
        match test:
            case _ if var not in (read := variables(test)) or len(read) != 2:
                tests.append(test)
            case Gap(left, right, limit) if settled(left) == end:
                latest.append(Bound(settled(right), limit))
            case Gap(left, right, limit) if right.var == var:
                earliest.append(Bound(settled(left), -limit))
                if settled(right) != end:  # The test is of its start, which is no later.
                    tests.append(test)
            case Before(first, second, or_same) if first == var:
                (through if or_same else before).append(second)
            case Before(first, _, False):
                after.append(first)
            case _:
                tests.append(test)

    def follows(bound: Bound, others: list[str], sign: int) -> bool:
        return bound.edge.side == "end" and bound.edge.var in others and sign * bound.offset >= 0

    return replace(
        lookup,
        earliest=tuple(b for b in dict.fromkeys(earliest) if not follows(b, after, -1)),
        latest=tuple(b for b in dict.fromkeys(latest) if not follows(b, before + through, 1)),
        after=tuple(after),
        before=tuple(before),
        through=tuple(through),
        tests=tuple(tests),
    )
