"""Tables with a row for each event, made from the row of its key's event before it.

Row 0 stands for no event, and is all zeros.
"""

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.kernels.jit import Grid, kernel

_NEWEST, _RANK, _PARENT, _JUMP, _DEPTH = range(5)
STEPS = 5
"""The columns of a staircase."""


@kernel
def accumulate(totals: Grid, first: int, previous: Ints) -> None:
    """Adds to each row from `first` on the totals of the row before it."""
    for each, before in enumerate(previous):
        for column in range(totals.shape[1]):
            totals[first + each, column] += totals[before, column]


@kernel
def add_stairs(stairs: Grid, first: int, previous: Ints, ranks: Ints, present: Mask) -> None:
    """An event's parent is the newest before it whose rank is no greater.

    Jumps are those of Myers, *An Applicative Random-Access Stack* (1983).
    """
    for each, before in enumerate(previous):
        row, parent = first + each, stairs[before, _NEWEST]
        stairs[row, _NEWEST] = row if present[each] else parent
        if not present[each]:
            continue
        while parent and stairs[parent, _RANK] > ranks[each]:
            parent = stairs[parent, _PARENT]
        jump, depth = stairs[parent, _JUMP], stairs[parent, _DEPTH]
        further = stairs[jump, _JUMP]
        even = depth - stairs[jump, _DEPTH] == stairs[jump, _DEPTH] - stairs[further, _DEPTH]
        stairs[row, _RANK], stairs[row, _PARENT] = ranks[each], parent
        stairs[row, _JUMP], stairs[row, _DEPTH] = further if even else parent, depth + 1


@kernel
def lowest_stairs(stairs: Grid, befores: Ints, lasts: Ints) -> Ints:
    """Of a key's events after one row and up to another, the first of least rank; 0 if none."""
    found = np.zeros(len(lasts), np.int64)
    for each in range(len(lasts)):
        row, before = stairs[lasts[each], _NEWEST], befores[each]
        while stairs[row, _PARENT] > before:
            jump = stairs[row, _JUMP]
            row = jump if jump > before else stairs[row, _PARENT]
        found[each] = row if row > before else 0
    return found
