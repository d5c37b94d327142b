"""An outlet's answer, and what each step adds to it and withdraws from it."""

from collections.abc import Callable
from itertools import repeat
from typing import TypeAlias

from fyke.model.views import Outlet, Row
from fyke.runtime.rete.views.nodes import Bag, Node
from fyke.runtime.rete.views.order import in_order_of_text, sort_key
from fyke.runtime.rete.views.tables import Table

Difference: TypeAlias = tuple[list[tuple[Row, int]], list[tuple[Row, int]]]
"""The records that were withdrawn, and those that were added, both in order. Each copy of a record
comes with its number among its equals, from 1."""
Report: TypeAlias = tuple[str, list[tuple[Row, int]], list[tuple[Row, int]]]
"""An outlet's name, and then a `Difference`."""


class Answer(Node):
    """The node of an outlet. On its turn it reports how the answer has changed."""

    def __init__(
        self,
        wake: Callable[[], None],
        outlet: Outlet,
        table: Table,
        width: int,
        report: Callable[[Report], None],
    ) -> None:
        """`width` is that of the table's rows."""
        super().__init__(wake)
        self.outlet, self._table, self._report = outlet, table, report
        self._name, self._stands = outlet.name, outlet.writes == "changes"
        self.copies: dict[Row, int] = {}
        self.is_muted = False
        """While it is, a change of the answer is no event."""
        self._width, self._key = len(outlet.type.fields), sort_key(outlet.order)
        self._is_closing = False
        self._needs_netting = bool(outlet.order) or width > self._width

    def close(self) -> None:
        """Has the whole answer written in this step."""
        self._is_closing = True
        self.wake()

    def records(self) -> list[tuple[Row, int]]:
        """The whole answer."""
        rows, counted, records = self._table.copies(), dict[Row, int](), []
        for row in sorted(rows, key=self._key):
            values = row[: self._width]
            first = counted.get(values, 0)
            counted[values] = last = first + rows[row]
            records += [(values, number) for number in range(first + 1, last + 1)]
        return records

    def recount(self, before: dict[Row, int]) -> None:
        """Has the next turn give the difference from this answer to what the view has now."""
        self.copies, self.pending = dict(before), self._table.copies()
        for values, copies in before.items():
            self.pending[values] = self.pending.get(values, 0) - copies
        self.wake()

    def absorb(self, bag: Bag) -> bool:
        """Between steps, for the bag's only follower. If the answer is just its rows, and no join
        reads those, it takes its changes and keeps its table from now on. Says whether it does."""
        table, outlet = bag.relation.table, self.outlet
        is_all = not (bag.relation.alphas or table.base or self._needs_netting)
        if not is_all or outlet.stream or outlet.writes == "whole":
            return False
        self.pending, self.copies = bag.pending, table.rows
        return True

    def take_turn(self) -> None:
        pending, copies = self.pending, self.copies
        withdrawn: list[tuple[Row, int]] = []
        added: list[tuple[Row, int]] = []
        changes = self._netted() if self._needs_netting else in_order_of_text(pending)
        for values, weight in changes:
            if weight == 1:
                copies[values] = number = copies.get(values, 0) + 1
                added.append((values, number))
            elif weight == -1:
                if (number := copies.pop(values)) > 1:
                    copies[values] = number - 1
                withdrawn.append((values, number))
            elif weight:
                held = copies.pop(values, 0)
                added += zip(repeat(values), range(held + 1, held + weight + 1))
                withdrawn += zip(repeat(values), range(held, held + weight, -1))
                if held + weight:
                    copies[values] = held + weight
        pending.clear()
        if not self._stands:
            withdrawn, added = [], self._events(withdrawn, added)
        if added or withdrawn:
            self._report((self._name, withdrawn, added))

    def _events(
        self, withdrawn: list[tuple[Row, int]], added: list[tuple[Row, int]]
    ) -> list[tuple[Row, int]]:
        is_closing, self._is_closing = self._is_closing, False
        if self.is_muted:
            return []
        if self.outlet.writes != "whole":
            return added if self.outlet.writes == "added" else withdrawn
        is_due = is_closing or ((added or withdrawn) and not self.outlet.windows)
        return self.records() if is_due else []

    def _netted(self) -> list[tuple[Row, int]]:
        """The changes in order, less those of rows that differ only in what orders them."""
        pending, width, changes = self.pending, self._width, []
        rows = [row for row, weight in pending.items() if weight]
        net: dict[Row, int] = {}
        for row in rows:
            values = row[:width]
            net[values] = net.get(values, 0) + pending[row]
        if len(rows) > 1:
            rows.sort(key=self._place if self.outlet.order else self._key)
        for row in rows:
            values, weight = row[:width], pending[row]
            if (left := net[values]) * weight > 0:
                weight = min(weight, left, key=abs)
                net[values] = left - weight
                changes.append((values, weight))
        return changes

    def _place(self, row: Row) -> tuple[object, ...]:
        """What `recount` takes away may lack the columns that would give it a place."""
        has_place = all(each.column < len(row) for each in self.outlet.order)
        return (True, self._key(row)) if has_place else (False, sort_key(())(row))
