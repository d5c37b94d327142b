"""The objects that are facts, and their way into and out of the alpha memories.

Each is a fact of the one working memory too: what comes or goes there is passed on to here, and
what a consequence does here is done there, which is also how it is output.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fyke.model.changes import ChangeRow, Fault
from fyke.model.dependencies import reads, writes
from fyke.model.objects import DEFAULT_ENTRY, ObjectType
from fyke.model.productions import Match
from fyke.model.queries import queried_types
from fyke.model.steps import Fact
from fyke.model.times import DAWN
from fyke.runtime.rete.context import Context
from fyke.runtime.rete.entries import FACT, ORDER, Entry
from fyke.runtime.rete.productions.alphas import AlphaMemory, memory_kind
from fyke.runtime.rete.productions.handles import Handle, message_of
from fyke.runtime.rete.productions.inputs import InputKeeper
from fyke.runtime.rete.productions.listener import Listener
from fyke.runtime.rete.productions.logic import Logic
from fyke.runtime.rete.productions.register import Register
from fyke.runtime.rete.productions.retention import Retention
from fyke.runtime.rete.productions.sieve import Sieve
from fyke.runtime.rete.tables import Held, Origin
from fyke.runtime.rete.timers import Timers

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.rule import Rule
    from fyke.runtime.rete.productions.tokens import Token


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
        self.plain: dict[int, Handle] = {}
        """The facts that are in the working memory's tables too, by their stream order there."""
        self.alphas: dict[Hashable, AlphaMemory] = {}
        self._sieves: dict[tuple[ObjectType, str], Sieve] = {}
        self._is_writing = False
        self._reported: set[Fault] = set()
        self._reported_step = 0
        self.inlets: set[str] = set()
        """The types whose facts come here from the working memory."""
        self.keepers: dict[str, InputKeeper] = {}
        read_by_others = {name for name, kind in program.types.items() if kind.key}
        read_by_others.update(queried_types(program), *map(reads, program.rules))
        self._shared = read_by_others.union(*map(writes, program.rules))
        self.retention = Retention(self, read_by_others)

    @property
    def now(self) -> int:
        return self._dawn if self._memory.clock == DAWN else self._memory.clock

    def size(self) -> int:
        """The facts that are held here, and not in the working memory's tables too."""
        return len(self.handles) - len(self.plain)

    def alpha(self, match: Match, horizon: int | None) -> AlphaMemory:
        """The pattern's memory. A new one is filled, since a query can need one at any time."""
        own = (match.type, match.entry, match.constants, match.filters, match.listens)
        name = (*own, match.duration, match.length, horizon)
        if name not in self.alphas:
            alpha = self.alphas[name] = memory_kind(match)(self, match, horizon)
            self._sieves.clear()
            for handle in list(self.handles.values()):
                if _suits(match, handle.kind, handle.entry) and alpha.passes(handle):
                    alpha.add(handle)
        return self.alphas[name]

    def open_inlet(self, name: str) -> None:
        """Takes the facts of a type. If nothing else needs them, only this holds those of input."""
        self.inlets.add(name)
        table = self._memory.tables.get(name)
        if table and name not in self._shared:
            table.keeper = self.keepers[name] = InputKeeper(self)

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
            for alpha in self.alphas.values():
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
        file = self.sieve(handles[0]).file
        for handle in handles:
            file(handle)

    def depart(self, entry: Entry) -> None:
        if handle := self.plain.pop(entry[ORDER], None):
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
        unread = self.retention.is_output_only(kind)
        held = memory.add(None if unread else memory.tables.get(kind.name), fact, row, origin, ())
        if fact.start is not None and kind.name in memory.selectors:
            # To a flat rule, every event ends at the clock of its step.
            event = replace(fact, start=min(fact.start, self.now), end=self.now)
            memory.enter(event, memory.selectors[kind.name](event))
        self._is_writing = False
        handle = Handle(item, kind, entry, held.entry[ORDER], fact, held)
        if unread:
            self.handles.add(handle)
            self.retention.keep_unread(handle)
        else:
            self._enter(handle)
        return handle

    def modify(
        self, handle: Handle, fields: frozenset[str] | None, row: ChangeRow | None, origin: Origin
    ) -> None:
        memory = self._memory
        self._is_writing = True
        old = handle.held or self._hold(handle)
        self.plain.pop(old.entry[ORDER], None)
        held = handle.held = memory.update(old, row, origin, (), fields)
        self._is_writing = False
        handle.fact = held.entry[FACT]
        if held.table:
            self.plain[held.entry[ORDER]] = handle
        if handle.kind in self.logic.equals:
            self.logic.file(handle)

        before = handle.alphas[:]
        for alpha in before:
            if fields is None or alpha.listens is None or not fields.isdisjoint(alpha.listens):
                (alpha.touch if alpha.passes(handle) else alpha.remove)(handle)
        for alpha in self.sieve(handle).candidates(handle.item):
            if (
                (fields is None or alpha.listens is None or not fields.isdisjoint(alpha.listens))
                and alpha not in before
                and alpha.passes(handle)
            ):
                alpha.add(handle)
        if self.listener:
            self.listener.enters(handle)
        if before and handle.kind.is_event:
            self.retention.let_go(handle)

    def delete(self, handle: Handle) -> None:
        self.leave(handle)
        if held := handle.held:
            self.plain.pop(held.entry[ORDER], None)
            self._memory.take(held)
        elif handle.table is None:
            self.unlist(handle)

    def unlist(self, handle: Handle) -> None:
        """Frees the id of a fact from input that has been deleted."""
        if keeper := self.keepers.get(handle.fact.type):
            keeper.forget(handle)

    def holds(self, handle: Handle) -> bool:
        return self.handles.of(handle.item) is handle

    def report(self, rule: str, message: str, handles: Iterable[Handle]) -> None:
        """One change can have a match tested twice, so a step reports nothing twice."""
        fault = Fault(rule, message, tuple(each.fact.id for each in handles))
        if self._reported_step != self._memory.step:
            self._reported_step, self._reported = self._memory.step, set()
        if fault not in self._reported:
            self._reported.add(fault)
            self._memory.output.faults.append(fault)
            self.context.agenda.interrupted = True

    def leave(self, handle: Handle) -> None:
        if self.listener:
            self.listener.leaves(handle)
        self.handles.remove(handle)
        if handle.kind in self.logic.equals:
            self.logic.forget(handle)
        while handle.alphas:
            handle.alphas[0].remove(handle)

    def readmit(self, handle: Handle) -> None:
        """Takes a restored fact, but into no alpha memory."""
        self.handles.add(handle)
        if held := handle.held:
            if held.table:
                self.plain[held.entry[ORDER]] = handle
            if held.origin and held.origin.emits and not held.origin.maker:
                self.logic.ids.add(handle.fact.id)

    def sieve(self, handle: Handle) -> Sieve:
        sieve = self._sieves.get(name := (handle.kind, handle.entry))
        if sieve is None:
            alphas = [each for each in self.alphas.values() if _suits(each.match, *name)]
            sieve = self._sieves[name] = Sieve(alphas)
        return sieve

    def _hold(self, handle: Handle) -> Held:
        """A fact from input enters the working memory when it is first modified."""
        fact, table = handle.fact, None
        if keeper := self.keepers.get(fact.type):
            keeper.forget(handle)
            table = self._memory.tables[fact.type]
        return self._memory.add(table, fact, None, None, ())

    def _enter(self, handle: Handle) -> None:
        kind, held = handle.kind, handle.held
        self.handles.add(handle)
        if held and held.table:
            self.plain[held.entry[ORDER]] = handle
        if kind in self.logic.equals:
            self.logic.file(handle)
        (self._sieves.get((kind, handle.entry)) or self.sieve(handle)).file(handle)
        if self.listener:
            self.listener.enters(handle)
        if kind.is_event:
            self.retention.watch(handle)


def _suits(match: Match, kind: ObjectType, entry: str) -> bool:
    return match.entry == entry and (match.type == kind.name or match.type in kind.supertypes)
