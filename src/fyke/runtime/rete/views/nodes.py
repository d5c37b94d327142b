"""What views and outlets have in common: changes add up, until it is their turn."""

from collections.abc import Callable
from typing import NamedTuple

from fyke.model.views import Row
from fyke.runtime.rete.views.relations import Relation


class Limits(NamedTuple):
    firings: int
    matches: int


class Node:
    """`pending` has, for each row, how many copies have come since its last turn, or gone."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self.wake = wake
        """Asks for a turn."""
        self.pending: dict[Row, int] = {}

    def note(self, row: Row, weight: int) -> None:
        if not (pending := self.pending):
            self.wake()
        pending[row] = pending.get(row, 0) + weight

    def note_all(self, changes: dict[Row, int]) -> None:
        if pending := self.pending:
            for row, weight in changes.items():
                pending[row] = pending.get(row, 0) + weight
        else:
            self.wake()
            pending.update(changes)

    def take_turn(self) -> None:
        """No change comes for it meanwhile."""
        raise NotImplementedError


class Keeper(Node):
    """A node that keeps the rows of one view up to date."""

    def __init__(self, wake: Callable[[], None], relation: Relation) -> None:
        super().__init__(wake)
        self.relation = relation


class Bag(Keeper):
    """Its table holds how many copies there are of each row."""

    def __init__(self, wake: Callable[[], None], relation: Relation) -> None:
        super().__init__(wake, relation)
        self.followers: list[Node] = []
        """They join nothing, so they can be given all of a turn's changes at once."""

    def take_turn(self) -> None:
        pending, relation = self.pending, self.relation
        if relation.alphas:
            for row, weight in pending.items():
                if weight:
                    relation.change(row, weight)
        else:
            rows = relation.table.rows
            for row, weight in pending.items():
                if held := rows.pop(row, 0) + weight:
                    rows[row] = held
        for follower in self.followers:
            follower.note_all(pending)
        pending.clear()


class CountedSet(Keeper):
    """A row is there while it has more than no support, which is what the table holds for it."""

    def take_turn(self) -> None:
        relation = self.relation
        rows, base = relation.table.rows, relation.table.base
        for row, weight in self.pending.items():
            if not weight or (base and row in base.rows):
                continue
            if not (before := rows.get(row)):
                relation.gain(row, 1, weight)
            elif before + weight:
                rows[row] = before + weight
            else:
                relation.lose(row, -1, 0)
        self.pending.clear()
