"""The plain facts that some dropped steps left live. It holds no more than an engine does."""

from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from fyke.ingress import Steps
from fyke.model.dependencies import derived_types
from fyke.model.packets import PacketRun
from fyke.model.rules import Program
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.times import DAWN
from fyke.model.values import value_key
from fyke.model.views import PACKET

if TYPE_CHECKING:
    from fyke.columns.batches import Batch, Inserts
    from fyke.runtime.snapshots.knowledge import HeldPacket


class Fold:
    def __init__(self, program: Program, limit: float, below: int = 0) -> None:
        """`below` is how many facts a snapshot has, which these steps may take away."""
        self._program, self._limit, self._below = program, limit, below
        self._changed = derived_types(program) if program.productions else frozenset()
        self._transient = program.views.transient if program.views else frozenset()
        self._tables: list[Batch] = []
        """Facts that stay in their columns. They count as `below`."""
        self._live: dict[str, dict[str, tuple[int, Fact]]] = {}
        """By type and id, each with its clock."""
        self._keys: dict[Hashable, str] = {}
        self._undone: dict[Hashable, Sequence[Fact | Retraction]] = {}
        """What takes away facts that are below."""
        self._packets: dict[str, list[Step]] = {}
        """By id: those that last until they are removed, each in a step at its own time."""
        self.clock = DAWN
        self.has_lost = False
        """Whether it was given an event, or has had to let go of a fact."""

    def take(self, steps: Steps) -> None:
        if not isinstance(steps, Sequence):
            self._take_columns(steps)
        elif type(steps) is PacketRun and self._transient.issuperset(steps.streams):
            self.has_lost, self.clock = True, steps.times[-1]
        elif steps:
            self._take_rows(steps)
        self._forget()

    def steps(self, has_clock: bool) -> list[Steps]:
        """What brings the facts back. A fact that expires comes at its own time."""
        types = self._program.types
        lasting = [change for own in self._undone.values() for change in own]
        mortal = [each for own in self._packets.values() for each in own]
        for name, own in self._live.items():
            if types[name].ttl is None:
                lasting += (fact for _, fact in own.values())
            else:
                mortal += (Step(clock, (fact,)) for clock, fact in own.values())
        mortal.sort(key=lambda each: each.clock)
        mortal += [Step(self.clock)] * bool(self._packets)
        first = DAWN if not has_clock else mortal[0].clock if mortal else self.clock
        tables = (replace(each, clock=each.clock * 0 + first) for each in self._tables)
        return [*tables, [Step(first, lasting), *mortal]]

    def under(self, program: Program) -> "Fold":
        """A copy, with the facts of the types that are the same in that program."""
        same = {n for n, kind in self._program.types.items() if program.types.get(n) == kind}
        other = Fold(program, self._limit, self._below)
        other._live = {name: dict(own) for name, own in self._live.items() if name in same}
        other._keys, other.clock, other.has_lost = copy(self._keys), self.clock, self.has_lost
        for key, own in self._undone.items():
            if all(each.type is None or each.type in same for each in own):
                other._undone[key] = own
        for table in self._tables:
            inserts = [each for each in table.inserts if each.type.name in same]
            other._tables.append(replace(table, inserts=inserts))
        return other

    def hold(self, packets: Iterable["HeldPacket"], clock: int) -> None:
        """Takes the packets that are live at this clock."""
        self.clock = max(self.clock, clock)
        for id, time, stream, triples, *_ in packets:
            if id is not None:
                fact = Fact(PACKET.name, id, (stream, [*chain(*triples)]), time, time)
                self._packets.setdefault(id, []).append(Step(time, (fact,)))

    def _take_rows(self, steps: Iterable[Step]) -> None:
        for clock, changes in steps:
            for change in changes:
                if change.end is not None:
                    is_packet = isinstance(change, Fact) and change.type == PACKET.name
                    if is_packet and change.values[0] not in self._transient:  # type: ignore[union-attr]
                        self._packets.setdefault(change.id, []).append(Step(clock, (change,)))
                    else:
                        self.has_lost = True
                elif isinstance(change, Fact):
                    self._add(change, clock)
                else:
                    self._retract(change)
        self.clock = max(self.clock, clock)

    def _take_columns(self, batch: "Batch") -> None:
        import numpy as np

        from fyke.columns.batches import Batch

        if any(each.type.name == PACKET.name for each in batch.inserts) or self._packets:
            self._take_rows(batch.steps())
            return
        plain = [each for each in batch.inserts if not each.type.is_event]
        self.has_lost |= len(plain) < len(batch.inserts)
        gone = batch.retractions.of_plain_facts()
        is_first = not (self._tables or self._live) and batch.clock[-1] == DAWN
        if plain and not gone and (is_first or all(map(self._only_grows, plain))):
            self._tables.append(Batch(batch.clock, plain, continues=np.arange(len(batch)) > 0))
            self._below += len(batch)
        elif plain or gone:
            steps = Batch(batch.clock, list(map(_newest_of_each_key, plain)), gone).steps()
            self._take_rows(steps)
        self.clock = int(batch.clock[-1])

    def _only_grows(self, inserts: "Inserts") -> bool:
        kind = inserts.type
        return not (kind.key or kind.ttl or kind.name in self._changed or inserts.ids.given)

    def _add(self, fact: Fact, clock: int) -> None:
        if fact.type not in self._program.types:
            self.has_lost = True
            return
        own = self._live.setdefault(fact.type, {})
        if fact.id not in own:
            if (key := self._key_of(fact)) is not None:
                own.pop(self._keys.get(key, ""), None)
                self._keys[key] = fact.id
            own[fact.id] = clock, fact

    def _retract(self, retraction: Retraction) -> None:
        if retraction.type in (None, PACKET.name):
            self._packets.pop(retraction.id, None)
        names = (each for each in self._live if retraction.type in (None, each))
        found = [
            self._drop(name, retraction.id) for name in names if retraction.id in self._live[name]
        ]
        if self._below and not found:
            self._undone[retraction.id] = (retraction,)
        for fact in found if self._below else ():
            if (key := self._key_of(fact)) is not None:  # It may have replaced one below.
                self._undone[key] = fact, Retraction(fact.id, fact.type)

    def _drop(self, name: str, id: str) -> Fact:
        _, fact = self._live[name].pop(id)
        self._keys.pop(self._key_of(fact), None)
        return fact

    def _key_of(self, fact: Fact) -> Hashable:
        kind = self._program.types[fact.type]
        if not kind.key:
            return None
        return fact.type, *(value_key(fact.values[kind.position(name)]) for name in kind.key)

    def _forget(self) -> None:
        """Drops what has expired, and the oldest of the facts that productions may have deleted."""
        for name, own in self._live.items():
            ttl, excess = self._program.types[name].ttl, len(own) - self._limit
            doomed: list[str] = []
            for id, (clock, _) in own.items():
                if name in self._changed and len(doomed) < excess:
                    self.has_lost = True
                elif ttl is None or self.clock == DAWN or clock + ttl >= self.clock:
                    break
                doomed.append(id)
            for id in doomed:
                self._drop(name, id)
        while len(self._undone) > self._below + self._limit:
            del self._undone[next(iter(self._undone))]
            self.has_lost = True


def _newest_of_each_key(inserts: "Inserts") -> "Inserts":
    """The others were replaced within the batch, and need not become rows."""
    import numpy as np
    import pyarrow as pa

    if not inserts.type.key or inserts.ids.given is not None:
        return inserts
    codes = np.zeros(len(inserts.place), np.int64)
    for name in inserts.type.key:
        if pa.types.is_nested((column := inserts.columns[name]).type):
            return inserts
        own = column.dictionary_encode(null_encoding="encode").indices.to_numpy()
        codes = np.unique(codes * len(codes) + own, return_inverse=True)[1]
    newest = np.zeros(codes.max(initial=-1) + 1, np.int64)
    np.maximum.at(newest, codes, np.arange(len(codes)))
    return inserts.take(np.sort(newest))
