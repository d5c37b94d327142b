"""The plain facts from input that only productions read, which the working memory leaves to them.

Rules see objects. So of a large table only those are made at once: a row's `Fact` and its id wait
until it is a cause, is modified or exported, or until more input of its type comes.
"""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from fyke.model.objects import DEFAULT_ENTRY
from fyke.model.steps import Fact
from fyke.runtime.rete.productions.handles import Handle

if TYPE_CHECKING:
    from fyke.columns.batches import Batch, Inserts
    from fyke.runtime.rete.productions.store import Store

_CHUNK = 4096
"""The rows that are read from columns at a time."""


class InputKeeper:
    """A `Keeper`: the facts of one type that came from input and have not been modified."""

    def __init__(self, store: "Store") -> None:
        self._store = store
        self._by_id: dict[str, Handle | None] | None = None
        self._table: LazyFacts | None = None

    @property
    def by_id(self) -> dict[str, Handle | None]:
        """None stands for a fact that made no object of its own."""
        if self._by_id is None:
            table, self._table = self._table, None
            handles = self._store.handles.values() if table else ()
            self._by_id = {}
            for handle in (each for each in handles if each.table is table):
                self._by_id[handle.fact.id], handle.table = handle, None
        return self._by_id

    def admit(self, fact: Fact, order: int) -> bool:
        if fact.id in (by_id := self.by_id):
            return False
        by_id[fact.id] = self._store.admit(fact, order)
        return True

    def admit_table(self, rows: "Inserts", orders: Iterator[int]) -> bool:
        from fyke.columns.arrays import to_values

        store, fields = self._store, rows.type.fields
        make = store.model.types[rows.type.name].of_values
        is_first = self._by_id is None and self._table is None
        if not (is_first and make and fields and rows.whole is None):
            return False
        if rows.ids.given is not None and len(rows.ids.strings().unique()) < len(rows.place):
            return False
        table = self._table = LazyFacts(rows, next(orders))
        orders, entry = chain([table.first], orders), rows.type.entry or DEFAULT_ENTRY
        for start in range(0, len(rows.place), _CHUNK):
            columns = (to_values(rows.columns[f.name].slice(start, _CHUNK), f.type) for f in fields)
            items = list(map(make, *columns))
            # The items go first, so that no order is drawn after the last of them.
            kind, given = store.model.type_of(items[0]), zip(items, orders, strict=False)
            store.enter_all([Handle(item, kind, entry, n, None, None, table) for item, n in given])
        return True

    def retract(self, id: str) -> bool:
        if id not in self.by_id:
            return False
        if handle := self.by_id.pop(id):
            self._store.leave(handle)
        return True

    def forget(self, handle: Handle) -> None:
        """For a fact that a rule has deleted, or is about to modify."""
        if self._by_id:
            self._by_id.pop(handle.fact.id, None)


class LazyFacts:
    """The facts of a table, by stream order. Each can be taken once."""

    def __init__(self, rows: "Inserts", first: int) -> None:
        import numpy as np

        self._numbers = np.arange
        # A copy, since the columns may be views of arrays that their owner goes on to change.
        self._rows = rows.take(np.arange(len(rows.place)))
        self._made: dict[int, Fact] = {}
        self.first = first

    def take(self, order: int) -> Fact:
        if (row := order - self.first) not in self._made:
            start = row - row % _CHUNK
            stop = min(start + _CHUNK, len(self._rows.place))
            chunk = self._rows.take(self._numbers(start, stop))
            self._made.update(enumerate(chunk.facts(chunk.place), start))
        return self._made.pop(row)


def tables_in(batch: "Batch") -> "list[Inserts]":
    """Its types in order, if it is one step of plain facts, a type after the other; else none."""
    is_packet = batch.continues is not None and batch.continues[1:].all()
    tables = [each for each in batch.inserts if len(each.place)]
    if not is_packet or len(batch.retractions):
        return []
    if any(e.type.is_event or e.place[-1] - e.place[0] >= len(e.place) for e in tables):
        return []
    return sorted(tables, key=lambda each: each.place[0])
