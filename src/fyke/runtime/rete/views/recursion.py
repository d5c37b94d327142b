"""Keeps sets that are made from each other at their least fixed point.

A row gets a rank when it enters, above all before it. It counts its derivations, and apart from
that the *founded* ones, which use only rows of lower rank. Founded derivations form no cycle, so a
row stays while it has one. Without, it is taken out, and enters again if any derivation is left
once that has run its course. This is delete and rederive (Gupta, Mumick and Subrahmanian), with
counts in place of the search for other derivations.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeAlias

from fyke.model.views import Row
from fyke.runtime.protocol import FiringLimitError, MatchLimitError
from fyke.runtime.rete.views.nodes import Limits, Node
from fyke.runtime.rete.views.relations import Relation

Derive: TypeAlias = Callable[[Row, int, int], None]
"""Takes a row, how many derivations it gains, and the highest rank that those use."""

_ALL, _FOUNDED = 0, 1
_RANKS = None
"""The key, in the state of the first table, of the last rank given."""


class Recursion(Node):
    def __init__(
        self, wake: Callable[[], None], relations: Sequence[Relation], limits: Limits
    ) -> None:
        super().__init__(wake)
        self._first, self._limits = relations[0], limits
        self._doubtful: list[tuple[Relation, Row]] = []
        self._candidates: deque[tuple[Relation, Row]] = deque()
        self._is_due = False
        self._invented: dict[str, int] = {}

    def deriver(self, relation: Relation, rule: str, invents: bool) -> Derive:
        """If the rule `invents` values, its recursion may have no end."""
        table, doubtful, candidates = relation.table, self._doubtful, self._candidates
        ranks, supports, base = table.rows, table.state, table.base.rows if table.base else ()
        limit = self._limits.matches

        def derive(row: Row, weight: int, rank: int) -> None:
            if row in base:
                return
            if (counts := supports.get(row)) is None:
                counts = supports[row] = [0, 0]
                candidates.append((relation, row))
                if invents:
                    self._count(rule)
                if len(candidates) > limit:
                    raise MatchLimitError(rule, limit)
            counts[_ALL] += weight
            if rank < ranks.get(row, 0):
                counts[_FOUNDED] += weight
                if not counts[_FOUNDED]:
                    doubtful.append((relation, row))
            if not self._is_due:
                self._is_due = True
                self.wake()

        return derive

    def take_turn(self) -> None:
        self.settle(None)

    def settle(self, most: int | None) -> bool:
        """False if it gave up at that many rows. It is then of no further use."""
        doubtful, candidates = self._doubtful, self._candidates
        while doubtful:
            relation, row = each = doubtful.pop()
            if row in relation.table.rows and not relation.table.state[row][_FOUNDED]:
                relation.lose(row, -1, 0)
                candidates.append(each)
        rank = self._first.table.state.get(_RANKS, 0)
        while candidates:
            if rank == most:
                return False
            relation, row = candidates.popleft()
            if (counts := relation.table.state[row])[_ALL]:
                rank, counts[_FOUNDED] = rank + 1, counts[_ALL]
                relation.gain(row, 1, rank)
            else:
                del relation.table.state[row]
        self._first.table.state[_RANKS] = rank
        self._is_due = False
        self._invented.clear()
        return True

    def _count(self, rule: str) -> None:
        self._invented[rule] = count = self._invented.get(rule, 0) + 1
        if count > self._limits.firings:
            raise FiringLimitError(
                f"the rule {rule} made more than {self._limits.firings:,} new values in one step; "
                "add a condition that ends its loop, or raise --firing-limit (firing_limit=)"
            )
