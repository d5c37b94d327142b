"""Frees the events and results that no pattern holds and no rule can reach, and expires events.

Freeing never shows: a fact stays while a consequence could still modify, delete or insert it again.
"""

from functools import cache, partial
from sys import getrefcount
from typing import TYPE_CHECKING

from fyke.model.dependencies import ObjectFlows
from fyke.model.objects import ObjectType
from fyke.runtime.rete.productions.handles import Handle

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.store import Store

_LEAST_ROOM = 32


class Retention:
    def __init__(self, store: "Store", read_by_others: set[str]) -> None:
        """Those are the types that flat rules and their queries read, or that have a key."""
        program = store.context.network.program
        flows, effects = ObjectFlows(program), {each.effects for each in program.productions}
        touched = [names for each in effects for names in (each.modifies, each.deletes)]
        touched += (each.inserts for each in effects if each.logical)
        self._changing = None if None in touched else set().union(*map(flows.family, touched))
        self._modified = set().union(*(flows.family(each.modifies) for each in effects))
        self._store, self._read_by_others = store, read_by_others
        self.is_output_only = cache(self._nothing_needs)
        self.unread: dict[Handle, None] = {}
        """Facts in no pattern, kept while a rule can reach them, to insert or to modify."""
        self._room = _LEAST_ROOM
        """How many more facts it takes before it sweeps."""

    def can_change(self, kind: ObjectType) -> bool:
        """Whether a consequence might modify its facts, or take them away."""
        return self._changing is None or _is_among(kind, self._changing)

    def watch(self, event: Handle) -> None:
        """Takes an event that has just been filed, and sets the timer of its `@expires`."""
        store, expires = self._store, event.kind.expires
        if event.alphas:
            self._use_room()
        else:
            self.let_go(event)
        if expires is not None and store.holds(event):
            gone = max(event.end + expires, store.now + 1)
            store.timers.when_at(gone, partial(self._expire, event))

    def let_go(self, handle: Handle) -> None:
        """Frees an event that is in no pattern, unless what a rule could do to it would show."""
        kind = handle.kind
        if handle.alphas or not kind.is_event or kind in self._store.logic.equals:
            return
        if not self.can_change(kind) or not (handle.held or _is_among(kind, self._modified)):
            self._store.handles.remove(handle)
        elif not (handle.held and handle.held.table):
            self.keep_unread(handle)

    def keep_unread(self, handle: Handle) -> None:
        self.unread[handle] = None
        self._use_room()

    def free_unread(self) -> None:
        """Frees those to whose objects nothing else refers."""
        store, unread, self.unread = self._store, self.unread, {}
        for handle in unread:
            if handle.alphas or not store.holds(handle) or handle.kind in store.logic.equals:
                continue
            # The handle's reference, the argument, and that of the fact if it came as an object.
            if getrefcount(handle.item) > 2 + (handle.fact.subject is handle.item):
                self.unread[handle] = None
            else:
                store.handles.remove(handle)

    def _expire(self, event: Handle, clock: int, step: int) -> None:
        if self._store.holds(event):
            self._store.leave(event)

    def _nothing_needs(self, kind: ObjectType) -> bool:
        matched = (alpha.match.type for alpha in self._store.alphas.values())
        return not (self.can_change(kind) or _is_among(kind, self._read_by_others.union(matched)))

    def _use_room(self) -> None:
        self._room -= 1
        if not self._room:
            self._store.context.agenda.later(self._sweep)

    def _sweep(self) -> None:
        """Frees the unread facts that no rule can reach, and the events past their `Horizons`."""
        self.free_unread()
        alphas, clock = self._store.alphas.values(), self._store.context.memory.clock
        kept = len(alphas) + len(self.unread)
        for alpha in alphas:
            if alpha.horizon is not None:
                for handle in [h for h in alpha.members if h.end + alpha.horizon < clock]:
                    if handle.kind.is_event:
                        alpha.remove(handle)
                        self.let_go(handle)
                kept += len(alpha.members)
        self._room = max(kept // 2, _LEAST_ROOM)


def _is_among(kind: ObjectType, names: set[str]) -> bool:
    return kind.name in names or not names.isdisjoint(kind.supertypes)
