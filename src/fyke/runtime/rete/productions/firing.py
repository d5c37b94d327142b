"""Fires matches, and is the `Actions` that their consequences are handed.

An inserted fact's id is a `derived_id`. One match can fire many times, so after the values comes
the number of facts that the rule has inserted before, but not for a logical fact: that has the same
id whenever the same facts lead to it, unless a live one has taken it.
"""

from collections import Counter
from functools import cache, lru_cache
from itertools import count, filterfalse
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from fyke.model.changes import ChangeRow
from fyke.model.errors import EvaluationError
from fyke.model.ids import consequence_tag, derived_id
from fyke.model.objects import DEFAULT_ENTRY, ObjectType
from fyke.model.steps import Fact
from fyke.model.types import FactType, Value
from fyke.runtime.rete.productions.handles import Handle, message_of
from fyke.runtime.rete.productions.join import join_all
from fyke.runtime.rete.productions.store import Store
from fyke.runtime.rete.productions.tokens import Token
from fyke.runtime.rete.tables import Origin

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.rule import Rule

_ORDER, _FACT, _ID = map(attrgetter, ("order", "fact", "fact.id"))


class Firing:
    _rule: "Rule"
    _match: Token

    def __init__(self, store: Store) -> None:
        self._store, self._context = store, store.context
        self._memory, self._agenda = store.context.memory, store.context.agenda
        self.inserted: Counter[str] = Counter()
        self._tag, self._origin = cache(consequence_tag), lru_cache(4096)(self._origin_at)
        self._priority = 0
        self._causes: list[Fact] | None = None
        self._ids: tuple[str, ...] = ()
        self._start: int | None = None
        self._kept: dict[Handle, None] = {}

    def fire(self, rule: "Rule", match: Token, priority: int) -> None:
        production, store = rule.production, self._store
        if production.effective is not None and store.now < production.effective:
            return
        if production.expires is not None and store.now >= production.expires:
            return
        if store.listener:
            store.listener.fires(production, match)
        if rule.controls.activation_group is not None:
            self._agenda.cancel_rivals(rule)
        self._context.limit.count(rule.name, self._memory.step)
        rule.firings += 1
        if store.deferred and production.effects.unannounced:
            join_all(store.deferred)
        self.begin(rule, match, priority)
        try:
            production.consequence(match.row, self)
        except Exception as error:
            rule.report(message_of(error), match.handles())
        self.end()

    def begin(self, rule: "Rule", match: Token, priority: int) -> None:
        """The actions from now on are this match's."""
        self._rule, self._match, self._priority, self._causes = rule, match, priority, None

    def end(self) -> None:
        if self._kept or self._rule.supporters:
            self._support()
        if self._memory.broken or self._context.support.threats:
            self._context.support.settle()

    @property
    def rule(self) -> str:
        return self._rule.name

    @property
    def clock(self) -> int:
        return self._store.now

    def insert(self, item: Any, entry: str = DEFAULT_ENTRY) -> None:
        if handle := self._store.handles.of(item):
            handle.supports = None
        else:
            self._make(item, self._kind(item), entry, logical=False)

    def insert_logical(self, item: Any) -> None:
        kind = self._kind(item)
        equals = list(self._store.logic.equal_to(item, kind))
        if same := self._store.handles.of(item):
            equals = [same]
        if any(each.supports is None for each in equals):
            return
        handle = equals[0] if equals else self._make(item, kind, DEFAULT_ENTRY, logical=True)
        handle.supports = handle.supports or {}
        handle.supports[self._match] = self._kept[handle] = None

    def modify(self, item: Any, fields: frozenset[str] | None = None) -> None:
        handle = self._store.handles.of(item)
        if handle is None:
            raise EvaluationError(
                f"the {self._kind(item).name} to be modified is not a fact: it was never "
                "inserted, or has been deleted"
            )
        self._note()
        kind, row = handle.kind, None
        if kind.snapshot:
            interval = (handle.start, handle.end) if kind.is_event else None
            row = self._row(*kind.snapshot(item), handle.fact.id, interval)
        origin = self._origin(self._priority, handle.supports is not None)
        self._store.modify(handle, fields, row, origin)
        if self._store.listener:
            self._store.listener.made(handle)

    def delete(self, item: Any) -> None:
        if handle := self._store.handles.of(item, self._match):
            self._store.delete(handle)

    def focus(self, group: str) -> None:
        self._agenda.focus(group)

    def clear(self, group: str) -> None:
        for seat in self._agenda.seats.values():
            if isinstance(seat, type(self._rule)) and seat.controls.group == group:
                seat.cancel()

    def halt(self) -> None:
        self._agenda.halt()

    def _note(self) -> list[Fact]:
        """Keeps and gives the causes, as they are before the consequence modifies any."""
        if self._causes is not None:
            return self._causes
        handles = self._match.handles()
        self._causes, self._start = list(map(_FACT, handles)), None
        if len(handles) > 1:
            handles = sorted(set(handles), key=_ORDER)
        self._ids = tuple(map(_ID, handles))
        for handle in handles:
            if handle.kind.is_event and (self._start is None or handle.start < self._start):
                self._start = handle.start
        return self._causes

    def _kind(self, item: Any) -> ObjectType:
        if item is None:
            raise EvaluationError("null cannot be a fact")
        return self._store.model.type_of(item)

    def _make(self, item: Any, kind: ObjectType, entry: str, logical: bool) -> Handle:
        name, interval, causes = self._rule.name, None, self._note()
        shape, values = kind.snapshot(item) if kind.snapshot else (None, ())
        if kind.is_event:
            now = self._store.now
            interval = kind.interval(item, now) if kind.interval else (now, now)
        tag = self._tag(name, len(self._kept) if logical else 0, kind.name)
        if logical:
            ids = (derived_id(tag, causes, (*values, *[n] * bool(n))) for n in count())
            id = next(filterfalse(self._store.logic.ids.__contains__, ids))
            self._store.logic.ids.add(id)
        else:
            id = derived_id(tag, causes, (*values, self.inserted[name]))
            self.inserted[name] += 1
        fact = Fact(kind.name, id, values, *(interval or (None, None)))
        row = self._row(shape, values, id, interval) if shape else None
        origin = self._origin(self._priority, logical)
        handle = self._store.insert(item, kind, entry, fact, row, origin)
        if self._store.listener:
            self._store.listener.made(handle)
        return handle

    def _row(
        self, shape: FactType, values: tuple[Value, ...], id: str, interval: tuple[int, int] | None
    ) -> ChangeRow:
        """A plain fact that events led to spans them, as a flat rule's result does."""
        start, end = interval or (self._start, None)
        if start is not None and end is None:
            end = max(start, self._store.now)
        parts = ("+", shape, id, self._rule.name, start, end, self._ids, values)
        return tuple.__new__(ChangeRow, parts)

    def _origin_at(self, priority: int, logical: bool) -> Origin:
        return Origin(self._agenda.ranking.rank(priority), 0, emits=logical)

    def _support(self) -> None:
        """A match that fires again drops what it has not inserted again."""
        logic, supporters, kept, self._kept = (
            self._store.logic,
            self._rule.supporters,
            self._kept,
            {},
        )
        for handle in supporters.pop(self._match, ()):
            if handle not in kept:
                logic.unsupport(handle, self._match)
        if kept:
            supporters[self._match] = kept
        if logic.doubtful:
            logic.settle()
