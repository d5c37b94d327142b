"""Finds the handle of an object that is a fact.

Hashing a million objects by identity takes a tenth of the time of working through them. So the rows
of a table wait in a list until one is looked for, other than among the facts of its own match.
"""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from fyke.runtime.rete.productions.handles import Handle

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.tokens import Token


class Register:
    def __init__(self) -> None:
        self._by_id: dict[int, Handle] = {}
        self._rows: dict[type, list[Handle | None]] = {}
        """By the class of their objects, with None for those that have gone."""
        self._waiting = 0

    def __len__(self) -> int:
        return len(self._by_id) + self._waiting

    def values(self) -> Collection[Handle]:
        """In stream order."""
        while self._rows:
            self._hash(next(iter(self._rows)))
        return self._by_id.values()

    def of(self, item: object, match: "Token | None" = None) -> Handle | None:
        """With a `match`, the handle is good only for `remove`."""
        handle = self._by_id.get(id(item))
        if handle or type(item) not in self._rows:
            return handle
        for each in match.handles() if match else ():
            if each.item is item and each.table:
                return self._rows[type(item)][each.order[0] - each.table.first]
        self._hash(type(item))
        return self._by_id.get(id(item))

    def add(self, handle: Handle) -> None:
        self._by_id[id(handle.item)] = handle

    def add_rows(self, handles: Sequence[Handle]) -> None:
        """The next rows of the only table that their class ever has."""
        self._rows.setdefault(type(handles[0].item), []).extend(handles)
        self._waiting += len(handles)

    def remove(self, handle: Handle) -> None:
        if handle.table and (rows := self._rows.get(type(handle.item))):
            rows[handle.order[0] - handle.table.first] = None
            self._waiting -= 1
        else:
            self._by_id.pop(id(handle.item), None)

    def _hash(self, kind: type) -> None:
        rows = list(filter(None, self._rows.pop(kind)))
        self._waiting -= len(rows)
        handles = sorted([*self._by_id.values(), *rows], key=lambda each: each.order)
        self._by_id = {id(each.item): each for each in handles}
