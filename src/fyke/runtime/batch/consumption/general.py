"""The selection of any rule: its matches are made a few steps at a time, and taken in order.

Its events enter their memories only with their steps, and spent ones are soon taken out again. So
the candidates are those of the events that really wait. Where a `Walk` can tell, none is made.
"""

from collections.abc import Callable, Iterator, Mapping, MutableMapping

import numpy as np

from fyke.model.times import DAWN
from fyke.network.dress import BetaDCluster, DState, TerminalDCluster
from fyke.network.nodes import slot
from fyke.runtime.batch import memory
from fyke.runtime.batch.column import raised
from fyke.runtime.batch.consumption.marks import Marks, keys_at
from fyke.runtime.batch.consumption.order import arrival_mark, in_firing_order, oldest_first
from fyke.runtime.batch.consumption.walking import walk_for
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.index import CHUNK
from fyke.runtime.batch.kernels.consumption import SPENT, take_in_order
from fyke.runtime.batch.kernels.ordering import count_earlier
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.moments import Moments, order_by
from fyke.runtime.batch.stages import Stages
from fyke.runtime.batch.streams import Streams
from fyke.runtime.batch.tokens import Tokens, gathered

_WASTE = 1 << 12
"""So many dropped candidates cost about as much as taking fewer steps at a time."""


def joined_events(
    cluster: TerminalDCluster, joins: Mapping[int, BetaDCluster]
) -> dict[str, DState | None]:
    """The variables of the rule's joined events, each with its memory if it has one."""
    node, found = cluster.node, dict[str, DState | None]()
    for path, stream in zip(node.paths, cluster.inputs, strict=True):
        for var in path.variables[:0:-1]:
            join = joins[stream.id]
            stream = join.left
            if join.right.input.type.is_event:
                found[var] = join.right
        found.setdefault(path.variables[0], None)
    return {each.var: found[each.var] for each in node.rule.patterns if each.var in found}


class General:
    def __init__(
        self,
        cluster: TerminalDCluster,
        joins: Mapping[int, BetaDCluster],
        stages: Stages,
        check: Callable[[int], None],
    ) -> None:
        self._check = check
        self._cluster, self._joins, self._stages = cluster, joins, stages
        events, rule = joined_events(cluster, joins), cluster.node.rule
        self._events, self._states = list(events), {s.id: s for s in events.values() if s}
        self.replaces = frozenset(self._states)
        self._inputs = {path.start for path in cluster.node.paths}
        self._inputs |= {each.input.id for each in self._states.values()}
        self._delay = max((q.deadline.within for q in rule.quantifiers if q.deadline), default=0)
        self.marks = Marks()
        """Of events, until they are out of the memories and can no longer be released."""
        self._most, self._waste = 64, 0
        self._walk = walk_for(cluster, joins)

    def run(
        self, come: Streams, memories: MutableMapping[int, Memory], clock: int
    ) -> Iterator[Tokens]:
        starts = {id: each for id in self._inputs if (each := come.starts.get(id))}
        if self._walk:
            self._store(starts, memories)
            if not (arrivals := starts.get(self._walk.start)):
                return
            if walked := self._walk.run(arrivals, memories, self.marks):
                matches, read = walked
                yield from [matches] if matches else ()
                self._waste += read
                self._forget(memories, clock)
                return
        pieces = [(starts, bool(self._walk))]
        while pieces:
            starts, stored = pieces.pop()
            if not (size := sum(map(len, starts.values()))):
                continue
            halves = _halves(starts) if size > 1 else []
            if not halves or size <= self._most:
                if not stored:
                    self._store(starts, memories)
                chunks, stored = self._matches(starts, memories, bounded=bool(halves)), True
                if chunks is not None:
                    if chunks and (matches := self._taken(gathered(chunks))):
                        yield matches
                    self._forget(memories, max(int(s.now().time[-1]) for s in starts.values() if s))
                    continue
            pieces += ((each, stored) for each in reversed(halves))

    def partials(self, clock: int, limit: int) -> int:
        return 0

    def unspent(self, matches: Tokens) -> Tokens:
        *partners, arrival = map(keys_at, oldest_first(matches, self._events))
        used = self.marks.flags_of(arrival)
        for each in partners:
            used |= self.marks.flags_of(each) & SPENT
        return matches.take(np.flatnonzero(used == 0))

    def held(self, live: Mapping[int, Facts | None], clock: int) -> Mapping[int, Facts | None]:
        return {id: self.marks.unspent(events) for id in self._states if (events := live[id])}

    def restore(self, memories: MutableMapping[int, Memory], marks: Marks) -> None:
        self.marks = marks

    def _store(self, starts: Mapping[int, Tokens], memories: Mapping[int, Memory]) -> None:
        for id, state in self._states.items():
            if tokens := starts.get(state.input.id):
                arrival = tokens.arrival.moments() if state.input.delayed else None
                memories[id].add(tokens.facts[slot(0)], arrival)

    def _matches(
        self, starts: dict[int, Tokens], memories: Mapping[int, Memory], bounded: bool
    ) -> list[Tokens] | None:
        """None if they are too many to hold, and fewer steps can be taken instead."""
        streams, chunks, made, size = Streams(self._joins, memories), [], 0, 0
        streams.starts = starts
        for candidates in streams.of_rule(self._cluster):
            made += len(candidates)
            if matches := self.unspent(candidates):
                matches = self._stages.run(matches, memories)[0]
            if (size := size + len(matches)) > CHUNK and bounded:
                self._most = 1
                return None
            self._check(size)
            chunks += [self._stages.for_firing(matches, memories)] if matches else []
        arrived = sum(map(len, starts.values()))
        self._waste += made
        crowded = made > _WASTE + 8 * arrived
        self._most = max(1, arrived // 2) if crowded else max(self._most, 2 * arrived + 2)
        return chunks

    def _taken(self, matches: Tokens) -> Tokens:
        rule = self._cluster.node.rule
        assert rule.selection
        matches = in_firing_order(rule, matches, self._events)
        events = [self.marks.event_codes(matches.facts[var].moments()) for var in self._events]
        arrivals = self.marks.event_codes(oldest_first(matches, self._events)[-1])
        failed = np.zeros(len(matches), bool) if matches.failed is None else raised(matches.failed)
        grid, mark = np.array([*events, *matches.now()]), arrival_mark(rule.selection)
        taken = take_in_order(grid, len(events), arrivals, failed, self.marks.flags, mark)
        return matches.take(np.flatnonzero(taken))

    def _forget(self, memories: MutableMapping[int, Memory], clock: int) -> None:
        """Once the candidates since the last time have cost as much as this will."""
        held = sum(len(memories[id]) for id in self._states) + len(self.marks)
        if self._waste < max(held, memory.COMPACT_FROM):
            return
        for id in self._states:
            if len(own := memories[id]):
                flags = self.marks.flags_of(keys_at(own.facts().moments()))
                memories[id] = own.copy(np.flatnonzero(flags & SPENT == 0))
        self.marks, self._waste = self.marks.since(max(clock - self._delay, DAWN)), 0


def _halves(starts: Mapping[int, Tokens]) -> list[dict[int, Tokens]]:
    """The earlier steps and the later ones; nothing if there is only one."""
    own = {id: each.now() for id, each in starts.items()}
    steps = Moments(*map(np.concatenate, zip(*own.values(), strict=True)))
    steps = steps if (order := order_by(steps)) is None else steps.take(order)
    changes = np.flatnonzero(np.diff(steps.time) | np.diff(steps.tie)) + 1
    if not len(changes):
        return []
    cut = steps.take(changes[len(changes) // 2 :][:1])
    counts = {id: int(count_earlier(*each, cut.time, 0, cut.tie)[0]) for id, each in own.items()}
    return [
        {id: each.take(np.arange(counts[id])) for id, each in starts.items()},
        {id: each.take(np.arange(counts[id], len(each))) for id, each in starts.items()},
    ]
