"""The objects that are facts, and their way into and out of the alpha memories.

Each is a fact of the one working memory too: what comes or goes there is passed on to here, and
what a consequence does here is done there, which is also how it is output.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from sys import getrefcount
from typing import TYPE_CHECKING, Any

from fyke.model.changes import ChangeRow, Fault
from fyke.model.dependencies import ObjectFlows, reads, writes
from fyke.model.objects import DEFAULT_ENTRY, ObjectType
from fyke.model.productions import Match
from fyke.model.queries import queried_types
from fyke.model.steps import Fact
from fyke.model.times import DAWN
from fyke.runtime.rete.context import Context
from fyke.runtime.rete.entries import FACT, ORDER, Entry
from fyke.runtime.rete.productions.alphas import AlphaMemory, Index, memory_kind
from fyke.runtime.rete.productions.handles import Handle, message_of
from fyke.runtime.rete.productions.inputs import InputKeeper
from fyke.runtime.rete.productions.listener import Listener
from fyke.runtime.rete.productions.logic import Logic
from fyke.runtime.rete.productions.register import Register
from fyke.runtime.rete.productions.sieve import Sieve
from fyke.runtime.rete.tables import Held, Origin
from fyke.runtime.rete.timers import Timers

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.rule import Rule
    from fyke.runtime.rete.productions.tokens import Token

_LEAST_ROOM = 32


class Store:
    def __init__(self, context: Context, timers: Timers, now: int) -> None:
        program = context.network.program
        assert program.objects
        self.context, self.timers, self.model = context, timers, program.objects
        self.handles = Register()
        self.logic = Logic(self)
        self.listener: Listener | None = None
        self.deferred: dict[Token, Rule] = {}
        """The tokens that wait to be joined."""
        self._memory, self._dawn = context.memory, now
        self._plain: dict[int, Handle] = {}
        """By the stream order of the newest version."""
        self._alphas: dict[Hashable, AlphaMemory] = {}
        self._sieves: dict[tuple[ObjectType, str], Sieve] = {}
        self._is_writing = False
        self._reported: set[Fault] = set()
        self._reported_step = 0
        self._room = _LEAST_ROOM

        flows, effects = ObjectFlows(program), {each.effects for each in program.productions}
        touched = [names for each in effects for names in (each.modifies, each.deletes)]
        touched += (each.inserts for each in effects if each.logical)
        self._changing = None if None in touched else set().union(*map(flows.family, touched))
        self._modified = set().union(*(flows.family(each.modifies) for each in effects))
        self._needed = {name for name, kind in program.types.items() if kind.key}
        self._needed.update(queried_types(program), *map(reads, program.rules))
        self._written = {name for rule in program.rules for name in writes(rule)}
        self._inlets: set[str] = set()
        self._keepers: dict[str, InputKeeper] = {}
        self._is_output_only = cache(self._nothing_needs)
        self._unread: dict[Handle, None] = {}
        """Facts in no pattern, kept while a rule can reach them, to insert or to modify."""

    @property
    def now(self) -> int:
        return self._dawn if self._memory.clock == DAWN else self._memory.clock

    def size(self) -> int:
        """The facts that are held here, and not in the working memory's tables too."""
        return len(self.handles) - len(self._plain)

    def alpha(self, match: Match, horizon: int | None) -> AlphaMemory:
        """A query can need a new one at any time."""
        own = (match.type, match.entry, match.constants, match.filters, match.listens)
        name = (*own, match.duration, match.length, horizon)
        if name not in self._alphas:
            alpha = self._alphas[name] = memory_kind(match)(self, match, horizon)
            self._sieves.clear()
            for handle in list(self.handles.values()):
                if _suits(match, handle.kind, handle.entry) and alpha.passes(handle):
                    alpha.add(handle)
        return self._alphas[name]

    def keep(self, name: str) -> None:
        """Takes the input facts of a type straight from the working memory, if that is safe."""
        self._inlets.add(name)
        table = self._memory.tables.get(name)
        if table and name not in self._needed | self._written:
            table.keeper = self._keepers[name] = InputKeeper(self)

    def arrive(self, entry: Entry) -> None:
        """Takes a fact from input, or from a flat rule."""
        if not self._is_writing:
            held = self._memory.live[entry[ORDER]] if entry[FACT].end is None else None
            self.admit(entry[FACT], entry[ORDER], held)

    def admit(
        self, fact: Fact, order: int, held: Held | None = None, is_matched: bool = True
    ) -> Handle | None:
        """Gives None if it makes no object, or one that is a fact already."""
        declared = self.model.types[fact.type]
        assert declared.make
        try:
            item = declared.make(fact)
            kind = self.model.type_of(item)
        except Exception as error:
            for alpha in self._alphas.values():
                if _suits(alpha.match, declared, fact.entry or DEFAULT_ENTRY):
                    stand_in = Handle(None, declared, DEFAULT_ENTRY, 0, fact, None)
                    alpha.report(message_of(error), stand_in)
            return None
        if self.handles.of(item):
            return None
        handle = Handle(item, kind, fact.entry or DEFAULT_ENTRY, order, fact, held)
        if is_matched:
            self._enter(handle)
        else:
            self.readmit(handle)
        return handle

    def enter_all(self, handles: Sequence[Handle]) -> None:
        """Takes the next rows of a table."""
        if self.listener or handles[0].kind in self.logic.equals:
            for handle in handles:
                self._enter(handle)
            return
        self.handles.add_rows(handles)
        file = self._sieve(handles[0]).file
        for handle in handles:
            file(handle)

    def depart(self, entry: Entry) -> None:
        if handle := self._plain.pop(entry[ORDER], None):
            self.leave(handle)

    def insert(
        self,
        item: Any,
        kind: ObjectType,
        entry: str,
        fact: Fact,
        row: ChangeRow | None,
        origin: Origin,
    ) -> Handle:
        memory, self._is_writing = self._memory, True
        unread = self._is_output_only(kind)
        held = memory.add(None if unread else memory.tables.get(kind.name), fact, row, origin, ())
        if fact.start is not None and kind.name in memory.selectors:
            # To a flat rule, every event ends at the clock of its step.
            event = replace(fact, start=min(fact.start, self.now), end=self.now)
            memory.enter(event, memory.selectors[kind.name](event))
        self._is_writing = False
        handle = Handle(item, kind, entry, held.entry[ORDER], fact, held)
        if unread:
            self.handles.add(handle)
            self._unread[handle] = None
            self._use_room()
        else:
            self._enter(handle)
        return handle

    def modify(
        self, handle: Handle, fields: frozenset[str] | None, row: ChangeRow | None, origin: Origin
    ) -> None:
        memory = self._memory
        self._is_writing = True
        old = handle.held or self._hold(handle)
        self._plain.pop(old.entry[ORDER], None)
        held = handle.held = memory.update(old, row, origin, (), fields)
        self._is_writing = False
        handle.fact = held.entry[FACT]
        if held.table:
            self._plain[held.entry[ORDER]] = handle
        if handle.kind in self.logic.equals:
            self.logic.file(handle)

        before = handle.alphas[:]
        for alpha in before:
            if fields is None or alpha.listens is None or not fields.isdisjoint(alpha.listens):
                (alpha.touch if alpha.passes(handle) else alpha.remove)(handle)
        for alpha in self._sieve(handle).candidates(handle.item):
            if (
                (fields is None or alpha.listens is None or not fields.isdisjoint(alpha.listens))
                and alpha not in before
                and alpha.passes(handle)
            ):
                alpha.add(handle)
        if self.listener:
            self.listener.enters(handle)
        if before and handle.kind.is_event:
            self.let_go(handle)

    def delete(self, handle: Handle) -> None:
        self.leave(handle)
        if held := handle.held:
            self._plain.pop(held.entry[ORDER], None)
            self._memory.take(held)
        elif handle.table is None:
            self.unlist(handle)

    def unlist(self, handle: Handle) -> None:
        """For a fact from input that has been deleted."""
        if keeper := self._keepers.get(handle.fact.type):
            keeper.forget(handle)

    def holds(self, handle: Handle) -> bool:
        return self.handles.of(handle.item) is handle

    def can_change(self, kind: ObjectType) -> bool:
        """Whether a consequence might modify its facts, or take them away."""
        return self._changing is None or _is_among(kind, self._changing)

    def let_go(self, handle: Handle) -> None:
        """Frees an event that is in no pattern, unless what a rule could do to it would show."""
        kind = handle.kind
        if handle.alphas or not kind.is_event or kind in self.logic.equals:
            return
        if not self.can_change(kind) or not (handle.held or _is_among(kind, self._modified)):
            self.handles.remove(handle)
        elif not (handle.held and handle.held.table):
            self._unread[handle] = None
            self._use_room()

    def report(self, rule: str, message: str, handles: Iterable[Handle]) -> None:
        """One change can have a match tested twice, so a step reports nothing twice."""
        fault = Fault(rule, message, tuple(each.fact.id for each in handles))
        if self._reported_step != self._memory.step:
            self._reported_step, self._reported = self._memory.step, set()
        if fault not in self._reported:
            self._reported.add(fault)
            self._memory.output.faults.append(fault)
            self.context.agenda.interrupted = True

    def free_unread(self) -> None:
        unread, self._unread = self._unread, {}
        for handle in unread:
            if handle.alphas or not self.holds(handle) or handle.kind in self.logic.equals:
                continue
            # The handle's reference, the argument, and that of the fact if it came as an object.
            if getrefcount(handle.item) > 2 + (handle.fact.subject is handle.item):
                self._unread[handle] = None
            else:
                self.handles.remove(handle)

    def kept(self) -> Iterator[Handle]:
        """The facts from input that the working memory has left to this."""
        return (h for each in self._keepers.values() for h in each.by_id.values() if h)

    def ignored(self) -> list[tuple[str, str]]:
        """The type and id of each live plain fact that has made no object of its own."""
        others = (h.entry[FACT] for n, h in self._memory.live.items() if n not in self._plain)
        found = [(each.type, each.id) for each in others if each.type in self._inlets]
        for name, keeper in self._keepers.items():
            found += ((name, id) for id, handle in keeper.by_id.items() if handle is None)
        return found

    def readmit(self, handle: Handle) -> None:
        """Takes a restored fact, but into no alpha memory."""
        self.handles.add(handle)
        if held := handle.held:
            if held.table:
                self._plain[held.entry[ORDER]] = handle
            if held.origin and held.origin.emits and not held.origin.maker:
                self.logic.ids.add(handle.fact.id)

    def stranger(self, event: Fact, order: int) -> Handle | None:
        """Takes an event that came before a change of rules, but into no alpha memory."""
        return self.admit(event, order, is_matched=False) if event.type in self._inlets else None

    def fill(self, restored: Mapping[AlphaMemory, Collection[Index]], live: list[Handle]) -> None:
        """Ends a restore: fills the memories and indexes that it has not, and sets the timers."""
        for alpha, done in restored.items():
            for index in (each for each in alpha.indexes if each not in done):
                for handle in alpha.members:
                    index.file(handle)
        is_whole = len(restored) == len(self._alphas)
        for handle in sorted(live, key=lambda each: each.order):
            for alpha in () if is_whole else self._sieve(handle).candidates(handle.item):
                if alpha not in restored and alpha.passes(handle):
                    alpha.add(handle)
            if handle.held and not handle.held.table and self._is_output_only(handle.kind):
                self._unread[handle] = None
            elif handle.kind.is_event:
                self._time(handle)

    def adopt(self, ignored: Iterable[Sequence[str]]) -> None:
        """Takes the restored plain facts that no production has read before."""
        known = set(map(tuple, ignored))
        for order, held in list(self._memory.live.items()):
            fact = held.entry[FACT]
            is_new = order not in self._plain and (fact.type, fact.id) not in known
            if is_new and fact.type in self._inlets:
                self.admit(fact, order, held)
        for name, id in known:
            if name in self._keepers and id not in self._memory.tables[name].by_id:
                self._keepers[name].by_id[id] = None

    def _hold(self, handle: Handle) -> Held:
        """A fact from input enters the working memory when it is first modified."""
        fact, table = handle.fact, None
        if keeper := self._keepers.get(fact.type):
            keeper.forget(handle)
            table = self._memory.tables[fact.type]
        return self._memory.add(table, fact, None, None, ())

    def _sieve(self, handle: Handle) -> Sieve:
        sieve = self._sieves.get(name := (handle.kind, handle.entry))
        if sieve is None:
            alphas = [each for each in self._alphas.values() if _suits(each.match, *name)]
            sieve = self._sieves[name] = Sieve(alphas)
        return sieve

    def _enter(self, handle: Handle) -> None:
        kind, held = handle.kind, handle.held
        self.handles.add(handle)
        if held and held.table:
            self._plain[held.entry[ORDER]] = handle
        if kind in self.logic.equals:
            self.logic.file(handle)
        (self._sieves.get((kind, handle.entry)) or self._sieve(handle)).file(handle)
        if self.listener:
            self.listener.enters(handle)
        if kind.is_event:
            self._time(handle)

    def _time(self, handle: Handle) -> None:
        kind = handle.kind
        if handle.alphas:
            self._use_room()
        else:
            self.let_go(handle)
        if kind.expires is not None and self.holds(handle):
            gone = max(handle.end + kind.expires, self.now + 1)
            self.timers.when_at(gone, partial(self._expire, handle))

    def leave(self, handle: Handle) -> None:
        if self.listener:
            self.listener.leaves(handle)
        self.handles.remove(handle)
        if handle.kind in self.logic.equals:
            self.logic.forget(handle)
        while handle.alphas:
            handle.alphas[0].remove(handle)

    def _expire(self, handle: Handle, clock: int, step: int) -> None:
        if self.holds(handle):
            self.leave(handle)

    def _nothing_needs(self, kind: ObjectType) -> bool:
        needed = self._needed.union(alpha.match.type for alpha in self._alphas.values())
        return not (self.can_change(kind) or _is_among(kind, needed))

    def _use_room(self) -> None:
        self._room -= 1
        if not self._room:
            self.context.agenda.later(self._sweep)

    def _sweep(self) -> None:
        """Frees the unread facts that no rule can reach, and the events past their `Horizons`."""
        self.free_unread()
        kept, clock = len(self._alphas) + len(self._unread), self._memory.clock
        for alpha in self._alphas.values():
            if alpha.horizon is not None:
                for handle in [h for h in alpha.members if h.end + alpha.horizon < clock]:
                    if handle.kind.is_event:
                        alpha.remove(handle)
                        self.let_go(handle)
                kept += len(alpha.members)
        self._room = max(kept // 2, _LEAST_ROOM)


def _is_among(kind: ObjectType, names: set[str]) -> bool:
    return kind.name in names or not names.isdisjoint(kind.supertypes)


def _suits(match: Match, kind: ObjectType, entry: str) -> bool:
    return match.entry == entry and (match.type == kind.name or match.type in kind.supertypes)
