"""Fills a new working memory from a snapshot. No rule is woken, but for what is left to fire.

Facts go straight into the nodes that hold them. They are numbered in the order of their moments,
before all that is to come.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from fyke.model.steps import Fact
from fyke.model.types import Field
from fyke.model.values import value_key
from fyke.network.nodes import Memory, WaitNode
from fyke.runtime.rete.alpha import Alpha
from fyke.runtime.rete.entries import FACT, ORDER, Composite, Entry, Token, order_of
from fyke.runtime.rete.memory import EventIndex
from fyke.runtime.rete.results import Results
from fyke.runtime.rete.standing import Standing
from fyke.runtime.rete.wait import released
from fyke.runtime.rete.wiring import Wiring
from fyke.runtime.snapshots import contents as c
from fyke.runtime.snapshots.carrying import Change
from fyke.runtime.snapshots.contents import Facts, Moment, RuleState, Snapshot, name_of
from fyke.runtime.snapshots.places import Place, holders_of, tables_of
from fyke.runtime.snapshots.rows import column_in, moment_in, moments_in, values_in

_GONE = Fact("", "", ())


class Restorer:
    def __init__(
        self, wiring: Wiring, snapshot: Snapshot, change: Change, types: Collection[str] | None
    ) -> None:
        """If `types` are given, it leaves out the plain facts of other declared types."""
        self._wiring, self._snapshot, self._change = wiring, snapshot, change
        self._memory, self._network = wiring.context.memory, wiring.context.network
        self._terminals = {name_of(each.node.rule): each for each in wiring.terminals.values()}
        self._states = {n: snapshot.rules.get(n) or RuleState() for n in self._terminals}
        self._holders = holders_of(self._network, (e.node for e in self._terminals.values()))
        self._plain = [each for each in snapshot.plain if self._is_wanted(each, types)]
        tables = {n for own in self._states.values() for each in own.held.values() for n in each}
        needs_all = change.fresh or change.productions
        self._tables = range(len(snapshot.events)) if needs_all else sorted(tables)

        moments = sorted(set(self._mentioned()))
        first = self._memory.resume(snapshot.clock, len(moments))
        self._orders = {moment: order for order, moment in enumerate(moments, first)}
        self._entries: dict[int, Entry] = {}
        self._events_in = cache(lambda number: self._entries_of(snapshot.events[number]))

    def restore(self) -> None:
        self._wiring.resume_timers(self._snapshot.clock)
        self._restore_events()
        results = Results(self._wiring, self._change, self._token)
        results.restore((each, self._entries_of(each)) for each in self._plain)
        for name, terminal in self._terminals.items():
            state = self._states[name]
            if (throttling := terminal.throttling) and (table := state.throttled) is not None:
                key = [Field(str(at), each.type) for at, each in enumerate(throttling.throttle.key)]
                keys = (tuple(map(value_key, each)) for each in values_in(table, key))
                throttling.keys.resume(zip(keys, column_in(table, c.TIME), strict=True))
            if isinstance(terminal, Standing) and terminal.name in self._change.fresh:
                terminal.start(results.passing)
            elif isinstance(terminal, Standing):
                waiting = [] if state.waiting is None else column_in(state.waiting, c.MATCH)
                terminal.resume(results.passing, list(map(self._token, waiting)))
        self._restore_claims()

    def events(self) -> list[Fact]:
        """Those that were restored, in stream order."""
        held = {each[ORDER]: each[FACT] for n in self._tables for each in self._events_in(n)}
        return [held[order] for order in sorted(held)]

    def _is_wanted(self, facts: Facts, types: Collection[str] | None) -> bool:
        kind, _, maker = facts
        if types is None or kind.declared:
            return types is None or kind.name in types
        return maker is not None and (maker.rule, maker.branch) in self._states

    def _mentioned(self) -> Iterator[Moment]:
        for _, rows, _ in (*self._plain, *(self._snapshot.events[n] for n in self._tables)):
            yield from moments_in(rows)
            for name in {c.PARTS, c.MATCH}.intersection(rows.column_names):
                yield from (moment_in(each) for own in column_in(rows, name) for each in own)
            if c.SUPPORTS in rows.column_names:
                supports = (each for own in column_in(rows, c.SUPPORTS) for each in own)
                yield from (moment_in(each) for own in supports for each in own["match"])

    def _entries_of(self, facts: Facts) -> list[Entry]:
        kind, rows, _ = facts
        columns = [column_in(rows, name) for name in (c.ID, c.START, c.ENTRY, c.PARTS)]
        columns += column_in(rows, c.VERSION, 0), moments_in(rows), [*values_in(rows, kind.fields)]
        entries, is_event = [], kind.is_event and kind.declared
        for id, start, point, parts, version, moment, values in zip(*columns, strict=True):
            order, (time, _) = self._orders[moment], moment
            start, end = (start, time) if is_event else (None, None)
            if kind.partial or kind.schedule:
                listed = [(self._orders[moment_in(e)], e["ids"], e["time"]) for e in parts or ()]
                fact: Fact = Composite(kind.name, id, values, start, end, listed=tuple(listed))
            else:
                fact = Fact(kind.name, id, values, start, end, version, point or kind.entry)
            entry = (order, self._step_at(time), time, values, fact)
            entries.append(self._entries.setdefault(order, entry) if kind.declared else entry)
        return entries

    def _step_at(self, time: int) -> int:
        """Of the steps that are past, only the order of their instants still matters."""
        return self._memory.step + time - self._snapshot.clock - 1

    def _token(self, moments: Iterable[dict[str, int]]) -> Token:
        """A fact that has gone has a stand-in, as it still decides the order of withdrawals."""
        token = []
        for time, tie in map(moment_in, moments):
            order = self._orders[time, tie]
            token.append(self._entries.get(order) or (order, self._step_at(time), time, (), _GONE))
        return tuple(token)

    def _held(self, places: Iterable[Place], alpha: Alpha) -> list[Entry]:
        """The events of those variables that pass the node, in stream order."""
        tables = map(self._events_in, tables_of(self._snapshot, places))
        held = {each[ORDER]: each for table in tables for each in table}
        return sorted((each for each in held.values() if alpha.passes(each[FACT])), key=order_of)

    def _marked(self, table: c.Table | None) -> list[int]:
        return [self._orders[each] for each in moments_in(table) if each in self._orders]

    def _spent_at(self, place: Place) -> list[int]:
        """`absent`, `exists` and windows still see spent events."""
        is_joined = place.variable < len(self._terminals[place.rule].node.rule.patterns)
        return self._marked(self._states[place.rule].spent) if is_joined else []

    def _restore_events(self) -> None:
        arrived = {id: self._restore_wait(id) for id in self._wiring.waits}
        indexes = defaultdict(list)
        for id, index in self._wiring.context.lookups.indexes():
            if isinstance(index, EventIndex):
                indexes[id].append(index)
        for id, own in indexes.items():
            memory, places = self._network.nodes[id], self._holders.events[id]
            assert isinstance(memory, Memory)
            source = self._network.nodes[memory.source]
            entries = self._held(
                places,
                self._wiring.alphas[source.alpha if isinstance(source, WaitNode) else source.id],
            )
            if source.id in arrived:
                orders = set(map(order_of, entries))
                entries = [each for each in arrived[source.id] if each[ORDER] in orders]
            spent = {order for each in places for order in self._spent_at(each)}
            for index in own:
                for entry in entries:
                    if entry[ORDER] not in spent:
                        index.add(entry)
        for name, terminal in self._terminals.items():
            if spending := terminal.spending:
                spent_events = map(self._entries.get, self._marked(self._states[name].spent))
                spending.resume(filter(None, spent_events), self._marked(self._states[name].served))

    def _restore_wait(self, id: int) -> list[Entry]:
        """Gives the events that it has released, as they arrived."""
        node, alphas, clock = self._network.nodes[id], self._wiring.alphas, self._snapshot.clock
        assert isinstance(node, WaitNode)
        places = self._holders.events[id]
        # A fresh rule has every held event, even one whose wait has been ended for the others.
        places = [each for each in places if each.rule[0] not in self._change.fresh] or places
        events, wait = self._held(places, alphas[node.alpha]), self._wiring.waits[id]
        partners = node.partner and self._held(
            self._holders.partners[id], alphas[node.partner.alpha]
        )
        done = wait.resume(events, partners or [], clock)
        return [released(entry, at, self._step_at(at)) for at, entry in done]

    def _restore_claims(self) -> None:
        for id in self._snapshot.members:
            self._memory.claim(id)
        for kind, rows, _ in self._snapshot.distinct:
            for start, values in zip(
                column_in(rows, c.START), values_in(rows, kind.fields), strict=True
            ):
                self._memory.claim(
                    (kind.name, start, self._snapshot.clock, *map(value_key, values))
                )
