"""The state of a family in a snapshot, where each member has its own, as if it ran alone."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from fyke.columns.arrays import Ints
from fyke.network.dress import DState, DStream, WaitDCluster
from fyke.network.nodes import MEMBER, SELF
from fyke.runtime.batch.column import arrow_of
from fyke.runtime.batch.compiled import CompiledFamily
from fyke.runtime.batch.evaluation import sift
from fyke.runtime.batch.facts import TIME, Facts
from fyke.runtime.batch.inlets import by_number, tagged
from fyke.runtime.batch.state.holdings import Holdings, Supply
from fyke.runtime.batch.state.parts import Part, joined_tables
from fyke.runtime.batch.state.stock import Stock
from fyke.runtime.batch.state.tables import column_in
from fyke.runtime.batch.tokens import tokens_of
from fyke.runtime.snapshots.contents import RuleState, Snapshot, name_of
from fyke.runtime.snapshots.places import Place


def exported(family: CompiledFamily, holdings: Holdings, clock: int) -> Snapshot:
    part = Part(family.holders)
    memories = {**holdings.memories, **{id: each.memory for id, each in holdings.waits.items()}}
    held: dict[int, Facts | None] = {
        id: each.live(clock) for id, each in memories.items() if id in family.holders.events
    }
    for consumer in holdings.consumers.values():
        held |= consumer.held(held, clock)
    for id, events in held.items():
        kind = family.types[memories[id].state.input.type.name]
        if id not in family.own:
            part.hold(id, kind, events)
        elif events:
            # Members that have one node between them hold the same events there.
            own = {family.own[id][n]: rows for n, rows in by_number(events.ints(MEMBER))}
            for node, rows in own.items():
                # New rules are given all that a snapshot has, so it must not have too much.
                if (span := family.shorter.get(node)) is not None:
                    rows = rows[events.ints(TIME)[rows] >= clock - span]
                part.hold(node, kind, events.take(rows))
    for consumer in holdings.consumers.values():
        for rule in family.rules:
            part.mark(rule, consumer.marks)
    for throttler in holdings.throttlers.values():
        if (keys := throttler.export(clock)) is not None:
            name = _member_column(family)
            for member, rows in by_number(column_in(keys, name).values):
                own_keys = keys.take(arrow_of(rows)).drop_columns([name])
                part.state_of(family.rules[member]).throttled = own_keys
    return part.snapshot


def supply_for(
    family: CompiledFamily, stock: Stock, own: Callable[[DStream, Facts | None], Facts | None]
) -> Supply:
    """Its stock has the marks and the throttles of all the members under the first one's name."""
    states = list(map(stock.state_of, family.rules))
    throttled = (
        keys.append_column(_member_column(family), arrow_of(np.full(len(keys), member)))
        for member, keys in enumerate(each.throttled for each in states)
        if keys is not None
    )
    state = RuleState(
        spent=joined_tables(each.spent for each in states),
        served=joined_tables(each.served for each in states),
        throttled=joined_tables(throttled),
    )
    as_one = copy(stock)
    as_one.snapshot = replace(stock.snapshot, rules={name_of(family.rules[0]): state})
    return _Supply(as_one, family, own, family, Supply(stock, family, own))


@dataclass(frozen=True, slots=True)
class _Supply(Supply):
    family: CompiledFamily
    shared: Supply
    """For the nodes that all the members have."""

    def facts(self, state: DState) -> Facts | None:
        if state.input.id not in self.family.own:
            return self.shared.facts(state)
        return self._of_members(state.input, state.id, self.family.holders.events)

    def partners(self, wait: WaitDCluster) -> Facts | None:
        id, places = wait.output.id, self.family.holders.partners
        if not wait.partners or id not in self.family.own:
            return self.shared.partners(wait)
        if (stream := wait.partners.input).id in self.family.own:
            return self._of_members(stream, id, places)
        return self._passing(stream, self._of_any(id, places))

    def listed(self, node: int) -> Facts | None:
        return self._of_any(node, self.family.holders.events)

    def _of_any(self, node: int, places: Mapping[int, list[Place]]) -> Facts | None:
        ids = self.family.own.get(node, [node])
        return self.shared.stock.events(each for id in ids for each in places.get(id, ()))

    def _of_members(
        self, stream: DStream, node: int, places: Mapping[int, list[Place]]
    ) -> Facts | None:
        family, stock = self.family, self.shared.stock
        shares: list[tuple[Facts, Ints]] = []
        for member, id in enumerate(family.own[node]):
            is_event, name = stream.type.is_event, stream.type.name
            if facts := stock.events(places.get(id, ())) if is_event else stock.plain.get(name):
                tests = family.filters[family.own[stream.id][member]]
                if facts := sift(tests, tokens_of(SELF, facts))[0].facts[SELF]:
                    shares.append((facts, np.full(len(facts), member)))
        return self.own(stream, tagged(shares, family.constants)) if shares else None


def _member_column(family: CompiledFamily) -> str:
    """The member is the last part of the family's key."""
    throttle = family.rules[0].throttle
    assert throttle
    return str(len(throttle.key))
