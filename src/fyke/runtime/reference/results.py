"""The additions that have not been withdrawn, and the standing matches that keep them."""

from dataclasses import dataclass

from fyke.model.changes import ChangeRow
from fyke.runtime.reference.matches import Match
from fyke.runtime.reference.memory import Entry, Memory


@dataclass(slots=True, eq=False)
class Result:
    row: ChangeRow
    entry: Entry | None
    """None if its type is not declared."""
    turn: tuple[tuple[int, ...], int, int]
    """Its place among withdrawals: by match, then by consequence, then by age."""
    emitted: bool
    supports: set[Match] | None
    """The fired standing matches that keep it. None if it needs none."""

    @property
    def withdrawal(self) -> ChangeRow:
        return self.row._replace(op="-")


def unfounded(results: list[Result], memory: Memory) -> list[Result]:
    """Those that no chain of their supports leads to from the facts that need no support.

    All start under suspicion. One is cleared if a support of it holds without the suspects, so a
    cycle cannot clear itself, whether it runs through a join or through `exists`.
    """
    suspects = [each for each in results if each.supports is not None]
    while True:
        trusted = memory.without({each.entry for each in suspects if each.entry})
        left = [
            each
            for each in suspects
            if not any(match.holds(trusted) is True for match in each.supports or ())
        ]
        if len(left) == len(suspects):
            return left
        suspects = left
