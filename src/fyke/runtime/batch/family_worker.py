"""Runs a family of rules that join, as one component.

Seen from outside, each member still has nodes of its own: snapshots, sizes, profiles and the limit
on matches all go by those.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from fyke.columns.arrays import Ints
from fyke.model.times import DAWN
from fyke.network.dress import Element, TerminalDCluster
from fyke.network.nodes import MEMBER
from fyke.runtime.batch.compiled import CompiledFamily
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.moments import order_by
from fyke.runtime.batch.queries import ColumnQueries
from fyke.runtime.batch.report import Report
from fyke.runtime.batch.root import Arrivals
from fyke.runtime.batch.state.members import exported, supply_for
from fyke.runtime.batch.state.stock import Stock
from fyke.runtime.batch.streams import Streams
from fyke.runtime.batch.tokens import Tokens
from fyke.runtime.batch.worker import Worker
from fyke.runtime.meter import Meter, Reading, Stopwatch
from fyke.runtime.protocol import MATCH_LIMIT, MatchLimitError
from fyke.runtime.sizes import Place
from fyke.runtime.snapshots.contents import Snapshot

_TOGETHER = 4 * MATCH_LIMIT
"""The most matches that the members may have between them, unless one alone may have more."""


class FamilyWorker(Worker):
    def __init__(
        self,
        component: CompiledFamily,
        shard: int,
        shards: int,
        match_limit: int,
        queries: ColumnQueries,
    ) -> None:
        self._family, self._limit_of_each = component, match_limit
        self._size = len(component.rules)
        together = min(match_limit * self._size, max(match_limit, _TOGETHER))
        super().__init__(component, shard, shards, together, queries)

    def run(self, arrivals: Arrivals, passed: Mapping[int, Facts]) -> Report:
        own = {id: passed[given] for id, given in self._family.inputs.items() if given in passed}
        # A fact can come once for each member, which takes room as matches do.
        self.most_matches = max([self.most_matches, *map(len, own.values())])
        return super().run(arrivals, own)

    def sizes(self) -> Iterator[tuple[int, int]]:
        memories = {**self._memories, **{id: each.memory for id, each in self._waits.items()}}
        held: dict[int, Facts | None] = {id: each.facts() for id, each in memories.items()}
        for consumer in self._consumers.values():
            held |= {id: own for id, own in consumer.held(held, DAWN).items() if not held[id]}
        for id, size in super().sizes():
            if id not in self._family.own:
                yield id, size
            elif size:
                facts = held.get(id)
                weights = self._counts(facts) if facts else np.ones(self._size, np.int64)
                ends = np.cumsum(weights) * size // weights.sum()
                yield from zip(self._family.own[id], np.diff(ends, prepend=0).tolist(), strict=True)

    def export(self, clock: int) -> Snapshot:
        return exported(self._family, self._holdings(), clock)

    def restore(self, stock: Stock) -> None:
        self._holdings().restore(supply_for(self._family, stock, self._own))

    def _counts(self, facts: Facts) -> Ints:
        return np.bincount(facts.ints(MEMBER), minlength=self._size)

    def _matches(self, cluster: TerminalDCluster, streams: Streams) -> Iterator[Tokens]:
        family, counts = self._family.families[cluster.node.id], np.zeros(self._size, np.int64)
        chunks = super()._matches(cluster, streams)
        if fanned := self._family.fanned:
            joined = streams.of_rule(cluster, self._family.gates.get(cluster.node.id))
            chunks = (each for tokens in joined for each in fanned.run(tokens, streams.memories))
        # What is only pending is matched on trial, in other memories, and meets no limit.
        is_limited = streams.memories is self._memories
        for matches in chunks:
            counts += np.bincount(family.members(matches), minlength=self._size)
            if is_limited and counts.max() > self._limit_of_each:
                raise MatchLimitError(family.names[counts.argmax()], self._limit_of_each)
            yield matches

    def _occurrences(self, cluster: TerminalDCluster, come: Streams, clock: int) -> Tokens | None:
        """A selection has its own order within a rule, but the members of a step go by rank."""
        matches = super()._occurrences(cluster, come, clock)
        if not (matches and cluster.node.rule.selection):
            return matches
        family = self._family.families[cluster.node.id]
        order = order_by([*matches.now(), family.ranks[family.members(matches)]])
        return matches if order is None else matches.take(order)

    def _in_turn(self, elements: Iterable[Element], come: Streams) -> Iterator[Element]:
        """Under a profile, the members share each node's time by the facts that they were given."""
        if not (meter := self.meter):
            yield from elements
            return
        self.meter = own = _Tally(self._size)
        try:
            yield from super()._in_turn(elements, come)
        finally:
            self.meter = meter
        weights, readings = np.ones(self._size, np.int64), meter.stopwatch().readings
        for id in come.starts.keys() & self._family.own.keys():
            own.count(id, come.starts[id])
            weights += own.rows[id]
        shares = (weights / weights.sum()).tolist()
        for place, reading in own.watch.readings.items():
            if not (ids := self._family.own.get(place) if isinstance(place, int) else None):
                readings[place].seconds += reading.seconds
                readings[place].rows += reading.rows
                continue
            for node, share in zip(ids, shares, strict=True):
                readings[node].seconds += share * reading.seconds
            if reading.rows:  # Members that have one node between them count its rows once.
                for node, count in dict(zip(ids, own.rows[place].tolist(), strict=True)).items():
                    readings[node].rows += count


class _Tally(Meter):
    """A meter for one batch, which also counts each member's rows."""

    def __init__(self, size: int) -> None:
        self.rows: dict[Place, Ints] = defaultdict(lambda: np.zeros(size, np.int64))
        self.watch = _Watch(self)

    def stopwatch(self) -> Stopwatch:
        return self.watch

    def count(self, place: Place, tokens: Tokens) -> None:
        columns = (facts.optional(MEMBER) for facts in tokens.facts.values())
        if (members := next((each for each in columns if each is not None), None)) is not None:
            np.add.at(self.rows[place], members.values, 1)
        else:  # A join that runs once for all.
            self.rows[place] += len(tokens)


class _Watch(Stopwatch):
    def __init__(self, tally: _Tally) -> None:
        super().__init__(defaultdict(Reading))
        self._tally = tally

    def making(self, place: Place, chunks: Iterable[Any]) -> Iterator[Any]:
        for chunk in super().making(place, chunks):
            self._tally.count(place, chunk)
            yield chunk
