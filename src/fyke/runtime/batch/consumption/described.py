"""One side's events, as the numbers that kernels decide on. Only those for the trees are copied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.columns.buffers import address_of
from fyke.runtime.batch.column import NO_INTS
from fyke.runtime.batch.consumption.shape import Side
from fyke.runtime.batch.consumption.terms import UNSURE
from fyke.runtime.batch.evaluation import evaluate
from fyke.runtime.batch.kernels.consumption_nodes import DOUBT
from fyke.runtime.batch.kernels.jit import Grid
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.tokens import Tokens


@dataclass(frozen=True, slots=True)
class Described:
    rows: Sequence[Ints]
    """Those that `kernels.consumption_nodes` names, but `DOUBT`."""
    unsure: Mask | None = None
    """None if no event is."""

    def __len__(self) -> int:
        return len(self.rows[0])

    def grid(self, events: Ints | None = None) -> Grid:
        """Of those events, or of all."""
        grid = np.empty((len(self.rows) + 1, len(self if events is None else events)), np.int64)
        for at, row in enumerate([*self.rows[:DOUBT], self.unsure, *self.rows[DOUBT:]]):
            grid[at] = 0 if row is None else row if events is None else row.take(events)
        return grid

    def addresses(self) -> list[int]:
        own = [address_of(row, np.int64, len(self)) for row in self.rows]
        doubt = 0 if self.unsure is None else address_of(self.unsure, np.bool_, len(self))
        return [*own[:DOUBT], doubt, *own[DOUBT:]]


def no_events(side: Side, timed: bool) -> Described:
    return Described([NO_INTS] * (4 + len(side.terms) + timed))


def described(
    side: Side, events: Tokens, codes: Ints, held: Ints, memories: Mapping[int, Memory], timed: bool
) -> Described:
    """Leaves out those with no code. If `timed`, their time is one more term."""
    if codes.min() < 0:
        keyed = np.flatnonzero(codes >= 0)
        events, codes, held = events.take(keyed), codes[keyed], held[keyed]
    moments = events.arrival.moments()
    terms = [term.values(events, memories) for term in side.terms]
    doubts = [each == UNSURE for each in terms if each.min(initial=0) == UNSURE]
    doubts += (~evaluate(guard, events).is_true() for guard in side.guards)
    unsure = np.logical_or.reduce(doubts) if any(each.any() for each in doubts) else None
    rows = [codes, held, *moments, *terms, *[moments.time] * timed]
    return Described(list(map(np.ascontiguousarray, rows)), unsure)
