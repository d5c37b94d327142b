"""Where a fact or a step stands in the stream: a *moment*, which is a time and a tie.

The time is the clock. The tie is the step's number among those of that instant, times `STEP`, plus
the fact's turn within the step. A step's own moment has the turn 0. All timers of an instant are
its last step, so their moment is known as soon as they are set. Each round of a queued event has
a number as a step has.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.columns.buffers import address_of
from fyke.runtime.batch.column import NO_INTS
from fyke.runtime.batch.kernels.sorting import sort_order

STEP = 1 << 28
TIMER = STEP << 34
DERIVED = STEP // 2
"""The first turn of a derived fact. No fact of the input has this bit."""
TICKS = 1 << 20
"""The turns and rounds at the start of a step that are kept for ticks."""
_FEW = 512
"""So many rows are copied sooner than the address of each key is found."""


class Moments(NamedTuple):
    time: Ints
    tie: Ints

    def take(self, rows: Ints) -> "Moments":
        return Moments(self.time[rows], self.tie[rows])

    def steps(self, later: int = 0) -> "Moments":
        """The moments of their steps, or of so many steps later in the same instant."""
        return Moments(self.time, (self.tie & -STEP) + later * STEP if later else self.tie & -STEP)

    def precede(self, others: "Moments") -> Mask:
        tied: Mask = (self.time == others.time) & (self.tie < others.tie)
        return tied | (self.time < others.time)


class Border(NamedTuple):
    """For each token, where a range of moments starts or stops: just before the one given."""

    time: Ints
    offset: int = 0
    """Is added to the time."""
    tie: Ints = NO_INTS
    """With none, the border is before all of that time."""
    included: bool = False
    """Whether the border is just after the moment instead."""


def earliest(instants: Iterable[int | None]) -> int | None:
    return min((each for each in instants if each is not None), default=None)


def order_by(keys: Sequence[Ints]) -> Ints | None:
    """What sorts rows by these keys, stably; None if they are in order."""
    if (size := len(keys[0])) < 2:
        return None
    if size < _FEW:
        first = address_of(grid := np.array(keys, np.int64), np.int64)
        addresses = np.arange(first, first + grid.nbytes, 8 * size)
    else:
        held = [np.ascontiguousarray(key, np.int64) for key in keys]
        addresses = np.array([address_of(key, np.int64, size) for key in held])
    order = sort_order(addresses, size)
    return order if len(order) else None


def sorted_rows(keys: Sequence[Ints]) -> Ints:
    """`order_by`, but all the rows even if they are in order."""
    return np.arange(len(keys[0])) if (order := order_by(keys)) is None else order


def firsts_in(keys: Sequence[Ints]) -> Mask:
    """The first row of each run with equal keys."""
    firsts = np.zeros(len(keys[0]), np.bool_)
    firsts[:1] = True
    for key in keys:
        firsts[1:] |= key[1:] != key[:-1]
    return firsts
