"""A semi-join before the paths of a rule that joins many facts on one value.

Such a rule has a path for each pattern, and most arrivals get a few joins along theirs before they
fail. The gate takes the arrivals of all paths together, and asks each memory once whether it had
their value by then. What passes is few tokens before many joins, so those joins in which each
finds just one fact share one key, and copy no token.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fyke.model.expressions import Attr
from fyke.model.graphs import connected
from fyke.network.dress import BetaDCluster, DStream, TerminalDCluster
from fyke.network.nodes import SELF, slot
from fyke.runtime.batch.column import concatenated
from fyke.runtime.batch.keys import keys_of
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.search import Search
from fyke.runtime.batch.tokens import Tokens

GATE_FROM = 6
"""With fewer patterns, the joins that it spares are no more than its own lookups."""


class Gate:
    def __init__(self, fields: Mapping[str, Attr], states: Mapping[str, int]) -> None:
        """By variable: its field that has the value, over SELF, and the memory of its facts."""
        self._fields = fields
        self._sieves = [(states[var], (field,)) for var, field in fields.items() if var in states]
        self._type = next(iter(fields.values())).type

    def passed(
        self, starts: dict[str, Tokens], memories: Mapping[int, Memory]
    ) -> dict[str, Tokens]:
        """Of the arrivals of each variable, those that may complete a match, if any may."""
        own = {var: tokens for var, tokens in starts.items() if var in self._fields}
        passed = {var: tokens for var, tokens in starts.items() if var not in own}
        if not own:
            return passed
        values = concatenated([own[v].facts[slot(0)].column(self._fields[v].name) for v in own])
        time, tie = map(np.concatenate, zip(*(t.now(later=1) for t in own.values()), strict=True))
        rows, keys = np.arange(len(time)), keys_of([(values, self._type)])
        for state, key in self._sieves:
            if not len(memory := memories[state]):
                return passed
            index = memory.index(key)
            seen = index.ranges(index.table.codes(keys), 0, memory.count_before(time, tie=tie))
            if len(kept := seen.sizes().nonzero()[0]) < len(rows):
                if not len(kept):
                    return passed
                rows, time, tie = rows[kept], time[kept], tie[kept]
                keys = keys_of([(values.take(rows), self._type)])
        firsts = np.cumsum([0, *map(len, own.values())])
        parts = np.split(rows, np.searchsorted(rows, firsts[1:-1]))
        for var, part, first in zip(own, parts, firsts, strict=False):
            if len(part):
                passed[var] = own[var].take(part - first)
        return passed

    def ahead(
        self,
        tokens: Tokens,
        variables: Sequence[str],
        joins: Sequence[BetaDCluster],
        memories: Mapping[int, Memory],
    ) -> tuple[Tokens, int]:
        """Takes arrivals through the first joins of their path. Also gives how many those were."""
        if (field := self._fields.get(variables[0])) is None:
            return tokens, 0
        keys = keys_of([(tokens.facts[slot(0)].column(field.name), self._type)])
        facts, equal = dict(tokens.facts), {(Attr(slot(0), field.name, field.type),)}
        tokens = replace(tokens, facts=facts)
        for var, join in zip(variables[1:], joins, strict=True):
            lookup, memory, field = join.lookup, memories[join.right.id], self._fields.get(var)
            search = Search(lookup, memory)
            is_by_value = lookup.index_key == (field,) and lookup.token_key in equal
            if not (field and is_by_value and search.is_exact and len(memory)):
                break
            index = memory.index(lookup.index_key)
            found = index.ranges(index.table.codes(keys), *search.bounds(tokens))
            if np.count_nonzero(found.sizes() != 1):
                break
            facts[lookup.var] = memory.facts(found.rows(found.firsts))
            equal.add((Attr(lookup.var, field.name, field.type),))
        return tokens, len(facts) - 1


def gate_for(cluster: TerminalDCluster, joins: Mapping[int, BetaDCluster]) -> Gate | None:
    node = cluster.node
    if node.standing or node.rule.selection or len(node.paths) < GATE_FROM:
        return None
    if len({path.variables[0] for path in node.paths}) < len(node.paths):
        return None  # They are the sides of an `|`, whose keys need not all be equal.
    states: dict[str, int] = {}
    links: list[list[tuple[str, Attr]]] = []
    # Two paths, since neither looks up the variable that it starts from.
    for path, stream in zip(node.paths[:2], cluster.inputs, strict=False):
        names = {slot(position): var for position, var in enumerate(path.variables)}
        for join in chain_to(stream, joins):
            if stream.delayed or join.right.input.delayed:
                return None
            var, lookup = names[join.lookup.var], join.lookup
            states[var] = join.right.id
            links += (
                [(var, own), (names[other.var], Attr(SELF, other.name, other.type))]
                for own, other in zip(lookup.index_key, lookup.token_key, strict=True)
                if isinstance(own, Attr) and isinstance(other, Attr) and own.type == other.type
            )
    groups = (dict(side for link in group for side in link) for group in connected(links, links))
    fields = max(groups, key=len, default={})
    return Gate(fields, states) if len(fields) >= GATE_FROM else None


def chain_to(stream: DStream, joins: Mapping[int, BetaDCluster]) -> list[BetaDCluster]:
    """The joins that lead to the stream, first to last."""
    found = []
    while join := joins.get(stream.id):
        found.append(join)
        stream = join.left
    return found[::-1]
