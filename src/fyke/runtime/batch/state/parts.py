"""Each worker's part of a snapshot, and how the parts are put together."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from fyke.model.rules import Program, Rule, Throttle
from fyke.model.types import FactType
from fyke.runtime.batch.consumption.marks import Marks, keys_at
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.kernels.consumption import FIRED, SPENT
from fyke.runtime.batch.state.tables import exported, moment_columns, united
from fyke.runtime.batch.throttle import Throttler
from fyke.runtime.snapshots.contents import RuleName, RuleState, Snapshot, Table, name_of
from fyke.runtime.snapshots.places import Holders


class Part:
    def __init__(self, holders: Holders) -> None:
        self.snapshot, self._holders = Snapshot(), holders
        self._events: list[Facts] = []

    def state_of(self, rule: Rule) -> RuleState:
        return self.snapshot.rules.setdefault(name_of(rule), RuleState())

    def hold(self, node: int, kind: FactType, events: Facts | None) -> None:
        """A memory behind a grid has an event once for each release, and a table only once."""
        if events := united([events]):
            for rule, place in self._holders.events[node]:
                held = self.snapshot.rules.setdefault(rule, RuleState()).held
                held.setdefault(place, []).append(len(self._events))
            self._events.append(events)
            self.snapshot.events.append(exported(events, kind))

    def mark(self, rule: Rule, marks: Marks) -> None:
        """After all that the rule holds is here."""
        state = self.state_of(rule)
        numbers = {number for own in state.held.values() for number in own}
        if len(marks) and (events := united([self._events[number] for number in numbers])):
            flags = marks.flags_of(keys_at(moments := events.moments()))
            state.spent, state.served = (
                pa.table(moment_columns(moments.take(rows))) if len(rows) else None
                for rows in (np.flatnonzero(flags & SPENT), np.flatnonzero(flags & FIRED))
            )


def add_parts(whole: Snapshot, parts: Iterable[Snapshot], program: Program) -> None:
    """Their ties must agree. A rule is in several parts if its component has shards."""
    states: dict[RuleName, list[RuleState]] = defaultdict(list)
    for part in parts:
        for name, state in part.rules.items():
            states[name].append(state)
            held = whole.rules.setdefault(name, RuleState()).held
            for place, numbers in state.held.items():
                held.setdefault(place, []).extend(len(whole.events) + each for each in numbers)
        whole.plain += part.plain
        whole.events += part.events
        whole.distinct += part.distinct
    throttles = {name_of(rule): rule.throttle for rule in program.rules}
    for name, own in states.items():
        state = whole.rules[name]
        state.spent = joined_tables(each.spent for each in own)
        state.served = joined_tables(each.served for each in own)
        state.waiting = joined_tables(each.waiting for each in own)
        state.throttled = joined_tables(each.throttled for each in own)
        if len(own) > 1 and (throttle := throttles[name]) and state.throttled is not None:
            state.throttled = _latest(state.throttled, throttle, whole.clock)


def joined_tables(tables: Iterable[Table | None]) -> Table | None:
    some = [each for each in tables if each is not None]
    return pa.concat_tables(some) if some else None


def _latest(throttled: Table, throttle: Throttle, clock: int) -> Table | None:
    """Each key once. After a restore every shard has all keys, and only one keeps each current."""
    throttler = Throttler(throttle, lasting=True)
    throttler.restore(throttled)
    return throttler.export(clock)
