"""Conditions between two events as pairs of *terms*, each of which reads only one of them.

A term gives each event an integer, and a condition holds if the two add up to less than 0. An event
for which no integer can tell, as where its value raises, gets `UNSURE`, which agrees with all.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.columns.boxing import NULL_TAG, TAGS, tags_of
from fyke.model import types as t
from fyke.model.expressions import Apply, Edge, Expr, Gap, variables
from fyke.model.functions import can_fail
from fyke.network.nodes import Lookup
from fyke.network.pairs import opposed
from fyke.runtime.batch.column import NO_INTS, Column, float_ranks, raised
from fyke.runtime.batch.encoding import numbers_at
from fyke.runtime.batch.evaluation import evaluate, instants
from fyke.runtime.batch.facts import START, TIME
from fyke.runtime.batch.kernels.consumption import latest_starts
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.search import Search
from fyke.runtime.batch.tokens import Tokens

UNSURE, _NEVER = -(2**63), 2**63 - 1
_FAR = 2**60
"""More than any two instants are apart."""


class Term(Protocol):
    def values(self, events: Tokens, memories: Mapping[int, Memory]) -> Ints: ...


class Split(NamedTuple):
    terms: Mapping[str, Term]
    """By the variable that each reads."""
    exact: bool = True
    """If not, the terms only rule pairs out."""


@dataclass(frozen=True, slots=True)
class _Ranked:
    expr: Expr
    sign: int
    offset: int = 0
    as_float: bool = False

    def values(self, events: Tokens, memories: Mapping[int, Memory]) -> Ints:
        if isinstance(self.expr, Edge):
            edges, offset = instants(self.expr, events), self.offset
            return offset - edges if self.sign < 0 else edges + offset if offset else edges
        column, unsure = evaluate(self.expr, events), np.zeros(len(events), np.bool_)
        failed = column.failed
        if self.expr.type is t.ANY:
            column, unsure = _floats(column)
        elif self.expr.type is not t.FLOAT:
            most = 2**53 if self.as_float else 2**62
            unsure = (column.values > most) | (column.values < -most)
        ranks = float_ranks(column.values) if self.as_float else column.values
        values: Ints = self.sign * ranks + self.offset
        if (present := column.present()) is not None:
            values[~present] = _NEVER
        values[unsure if failed is None else unsure | raised(failed)] = UNSURE
        return values


def _floats(column: Column) -> tuple[Column, Mask]:
    """Of `any` values, with the rows that no float equals."""
    tags = tags_of(column.values)
    floats, unsure = np.full(len(tags), np.nan), tags != NULL_TAG
    for kind in (t.INT, t.FLOAT):
        if len(rows := np.flatnonzero(tags == TAGS[kind])):
            floats[rows] = numbers = numbers_at(column.values, rows, kind)
            unsure[rows] = kind is t.INT and (numbers > 2**53) | (numbers < -(2**53))
    return Column(floats), unsure


def untolerated(test: Expr) -> Expr:
    """A lookup's test as it was written, before the planner let its errors pass."""
    return test.arguments[0] if isinstance(test, Apply) and test.function == "tolerate" else test


def split_test(test: Expr, pair: frozenset[str]) -> Split | None:
    """None unless it compares a number or a time of one of the `pair` with one of the other."""
    if variables(test) != pair:
        return None
    if isinstance(test, Gap):
        left, right, limit = test.left, test.right, max(-_FAR, min(test.limit, _FAR))
        return Split({left.var: _Ranked(left, 1), right.var: _Ranked(right, -1, -limit - 1)})
    if not isinstance(test, Apply) or not (sides := opposed(test)):
        return None
    as_float = any(each.type in (t.FLOAT, t.ANY) for each in sides)
    lower = _Ranked(sides[0], 1, 0, as_float)
    upper = _Ranked(sides[1], -1, -test.function.endswith("e"), as_float)
    return Split({min(variables(each.expr)): each for each in (lower, upper)})


@dataclass(frozen=True, slots=True)
class _Latest:
    """The latest start or end among the events that a lookup finds, plus an offset."""

    lookup: Lookup
    state: int
    edge: str
    offset: int

    def values(self, events: Tokens, memories: Mapping[int, Memory]) -> Ints:
        memory = memories[self.state]
        if not len(memory):
            return np.full(len(events), -2 * _FAR)
        (ranges,) = Search(self.lookup, memory).ranges(events, any_pool=True)
        facts, pool = memory.facts(), NO_INTS if ranges.pool is None else ranges.pool
        edges = facts.ints(self.edge), facts.ints(TIME)
        return latest_starts(*edges, pool, ranges.firsts, ranges.stops, -2 * _FAR) + self.offset


def split_absence(
    lookup: Lookup, state: int, waiter: str, seeker: str, equal: Mapping[Expr, Expr]
) -> Split | None:
    """For an `absent` of events between the two: the waiter must follow the latest of them.

    `equal` has, for values of the waiter, the values of the seeker that they equal.
    """
    gaps = [each for each in lookup.gaps() if waiter in variables(each)]
    gaps += (each for each in lookup.tests if isinstance(each, Gap))
    own = replace(
        lookup,
        token_key=tuple(equal.get(each, each) for each in lookup.token_key),
        earliest=tuple(each for each in lookup.earliest if each.edge.var != waiter),
        after=tuple(var for var in lookup.after if var != waiter),
        tests=tuple(each for each in lookup.tests if each not in gaps),
    )
    edge = Edge(waiter, "end")
    follows = [Gap(edge, Edge(lookup.var, "end"), -1)] if waiter in lookup.after else []
    read = {*own.after, *own.before, *own.through}.union(
        *map(variables, (*own.token_key, *own.gaps()))
    )
    if (
        own.tests
        or not (gaps or follows)
        or not read <= {seeker, lookup.var}
        or any(map(can_fail, lookup.index_key + lookup.token_key))
        or any(g.left != edge or g.right.var != lookup.var or abs(g.limit) > _FAR for g in gaps)
    ):
        return None
    side = START if any(each.right.side == "start" for each in gaps) else TIME
    limit = min(each.limit for each in gaps + follows)
    strictest = Gap(edge, Edge(lookup.var, "start" if side == START else "end"), limit)
    terms: dict[str, Term] = {waiter: _Ranked(edge, -1), seeker: _Latest(own, state, side, limit)}
    return Split(terms, strictest in gaps and not follows)
