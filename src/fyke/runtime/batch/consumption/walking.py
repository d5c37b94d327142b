"""The selection of a sequence of events, where keys and comparisons between two decide all.

No candidate is made: each arrival walks its partners from the end that the policy prefers.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fyke.columns.arrays import Ints
from fyke.model.expressions import Expr, rename, variables
from fyke.model.functions import can_fail
from fyke.model.rules import Selection
from fyke.network.dress import BetaDCluster, TerminalDCluster
from fyke.network.nodes import SELF, FilterNode, Lookup, slot
from fyke.runtime.batch.consumption.marks import Marks
from fyke.runtime.batch.consumption.order import arrival_mark
from fyke.runtime.batch.consumption.terms import UNSURE, Term, split_test, untolerated
from fyke.runtime.batch.evaluation import evaluate
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.gate import chain_to
from fyke.runtime.batch.kernels import walking
from fyke.runtime.batch.kernels.consumption import SPENT
from fyke.runtime.batch.kernels.slabs import expand
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.search import Search
from fyke.runtime.batch.tokens import Tokens, tokens_of

_ARRIVAL = slot(0)


@dataclass(frozen=True, slots=True)
class Walk:
    """Its variables are the slots of the rule's one path."""

    selection: Selection
    start: int
    """The stream of the arrivals."""
    variables: tuple[str, ...]
    """The rule's own."""
    lookups: Sequence[Lookup]
    """For each partner, what the arrival alone asks of it. Each names its DState."""
    tests: Sequence[Mapping[int, Term]]
    """Each by the two places that it is between."""
    guards: Sequence[tuple[int, Expr]]
    """Conditions on the event in one place that may have raised."""

    def run(
        self, arrivals: Tokens, memories: Mapping[int, Memory], marks: Marks
    ) -> tuple[Tokens | None, int] | None:
        """The matches in order, and how many events were read.

        None, with nothing spent, if a value raised or has no term that tells.
        """
        facts, firsts, stops = [arrivals.facts[_ARRIVAL]], [], []
        for lookup in self.lookups:
            if not len(memory := memories[lookup.memory]):
                return None, 0
            (ranges,) = Search(lookup, memory).ranges(arrivals)
            if not len(positions := expand(*ranges.covered())[1]):
                return None, 0
            own = np.searchsorted(positions, ranges.firsts)
            if self.selection.policy == "recent":
                own, positions = len(positions) - own - ranges.sizes(), positions[::-1]
            firsts.append(own + sum(map(len, facts)))
            stops.append(firsts[-1] + ranges.sizes())
            facts.append(memory.facts(ranges.rows(np.ascontiguousarray(positions))))
        starts = np.cumsum([0, *map(len, facts)])
        if (events := self._described(facts, starts, marks)) is None:
            return None
        gets = arrival_mark(self.selection)
        taken = np.empty((len(facts), len(facts[0 if gets else 1])), np.int64)
        later, earlier = (np.fromiter(map(side, self.tests), np.int64) for side in (max, min))
        spans = np.array(firsts), np.array(stops)
        count = walking.walk(events, *spans, later, earlier, marks.flags, SPENT, gets, taken)
        rows = taken[:, :count] - starts[:-1, None]
        bound = {v: each.take(r) for v, each, r in zip(self.variables, facts, rows, strict=True)}
        return Tokens(bound[self.variables[0]], bound), len(events)

    def _described(self, facts: Sequence[Facts], starts: Ints, marks: Marks) -> Ints | None:
        """As the kernel takes them."""
        events = np.zeros((starts[-1], walking.TERMS + len(self.tests)), np.int64)
        sign = -1 if self.selection.policy == "recent" else 1
        for place, each in enumerate(facts):
            own, tokens = events[starts[place] : starts[place + 1]], tokens_of(slot(place), each)
            if not all(evaluate(g, tokens).is_true().all() for at, g in self.guards if at == place):
                return None
            for column, test in enumerate(self.tests, walking.TERMS):
                if place in test:
                    own[:, column] = values = test[place].values(tokens, {})
                    if (values == UNSURE).any():
                        return None
            time, tie = moments = each.moments()
            own[:, walking.TIME], own[:, walking.TIE] = sign * time, sign * tie
            own[:, walking.CODE] = marks.event_codes(moments)
        return events


def walk_for(cluster: TerminalDCluster, joins: Mapping[int, BetaDCluster]) -> Walk | None:
    node, selection = cluster.node, cluster.node.rule.selection
    filters = [each for each in node.stages if isinstance(each, FilterNode)]
    if not selection or len(node.paths) != 1 or len(filters) < len(node.stages):
        return None
    (path,), chain = node.paths, chain_to(cluster.inputs[0], joins)
    streams = [cluster.inputs[0], *(each.right.input for each in chain)]
    if not chain or any(each.delayed or not each.type.is_event for each in streams):
        return None
    lookups = [replace(each.lookup, memory=each.right.id) for each in chain]
    if not _is_in_turn(lookups, selection) or not (of_arrival := _of_arrival(lookups)):
        return None
    slots = {var: slot(place) for place, var in enumerate(path.variables)}
    places = {slot(place): place for place in range(len(slots))}
    conditions = [rename(test, slots) for each in filters for test in each.tests]
    for lookup in lookups:
        conditions += (gap for gap in lookup.gaps() if _ARRIVAL not in variables(gap))
        conditions += map(untolerated, lookup.tests)
    tests, guards = [], []
    for test in dict.fromkeys(conditions):
        if len(read := variables(test)) == 1:
            guards.append((places[min(read)], test))
        elif len(read) == 2 and (split := split_test(test, read)) and split.exact:
            tests.append({places[var]: term for var, term in split.terms.items()})
        else:
            return None
    return Walk(selection, path.start, path.variables, of_arrival, tests, guards)


def _is_in_turn(lookups: Sequence[Lookup], selection: Selection) -> bool:
    """Whether all are before the arrival, and each lies beyond the last in the way of the walk."""
    for place, lookup in enumerate(lookups, 1):
        before, after = set(lookup.before) - {_ARRIVAL}, set(lookup.after)
        beyond, behind = (before, after) if selection.policy == "recent" else (after, before)
        if behind or lookup.through or _ARRIVAL in after or _ARRIVAL not in lookup.before:
            return False
        if place > 1 and slot(place - 1) not in beyond:
            return False
    return True


def _of_arrival(lookups: Sequence[Lookup]) -> list[Lookup] | None:
    """Less all that they ask of other partners. None unless the arrival gives every key."""
    equal: dict[Expr, Expr] = {}
    found = []
    for lookup in lookups:
        given = (equal.get(each, each) for each in lookup.token_key)
        pairs = dict.fromkeys(zip(lookup.index_key, given, strict=True))
        if any(variables(b) != {_ARRIVAL} or can_fail(a) or can_fail(b) for a, b in pairs):
            return None
        equal |= {rename(own, {SELF: lookup.var}): other for own, other in pairs}
        own = replace(
            lookup,
            index_key=tuple(own for own, _ in pairs),
            token_key=tuple(other for _, other in pairs),
            earliest=tuple(each for each in lookup.earliest if each.edge.var == _ARRIVAL),
            latest=tuple(each for each in lookup.latest if each.edge.var == _ARRIVAL),
            after=(),
            before=(_ARRIVAL,),
            tests=(),
        )
        found.append(own)
    return found
