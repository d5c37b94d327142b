"""The row numbers of each key, ascending and side by side in one pool.

`slabs[code]` is the start and the size of a key's slab. Its room is the next power of two, and a
full slab moves to the end of the pool.
"""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.jit import Grid, IntsOut, kernel, part


@kernel
def add_rows(
    slabs: Grid, pool: IntsOut, used: int, codes: Ints, base: int, first: int
) -> tuple[int, int]:
    """Adds the row `base + n` under `codes[n]`, from n = `first` on, unless that is negative.

    Stops early if the pool is full. Gives the next n, and how much of the pool is used.
    """
    for each in range(first, len(codes)):
        code = codes[each]
        if code < 0:
            continue
        start, size = slabs[code, 0], slabs[code, 1]
        if size & (size - 1) == 0 and size != 1:
            room = max(2, 2 * size)
            if used + room > len(pool):
                return each, used
            for offset in range(size):
                pool[used + offset] = pool[start + offset]
            start = slabs[code, 0] = used
            used += room
        pool[start + size] = base + each
        slabs[code, 1] = size + 1
    return len(codes), used


@part
def _first_from(pool: Ints, start: int, size: int, row: int) -> int:
    """A binary search with no branch to mispredict."""
    while size > 1:
        half = size >> 1
        start += half if pool[start + half - 1] < row else 0
        size -= half
    return start + (1 if size and pool[start] < row else 0)


@kernel
def find_ranges(slabs: Grid, pool: Ints, codes: Ints, lows: Ints, highs: Ints) -> tuple[Ints, Ints]:
    """For each code, the part of the pool that has its rows from `lows` to just before `highs`."""
    firsts, stops = np.zeros(len(codes), np.int64), np.zeros(len(codes), np.int64)
    for each, code in enumerate(codes):
        if code >= 0 and lows[each] < highs[each]:
            start, size = slabs[code, 0], slabs[code, 1]
            firsts[each] = _first_from(pool, start, size, lows[each])
            stops[each] = _first_from(pool, start, size, highs[each])
    return firsts, stops


@kernel
def expand(firsts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every number of every range, in order, and before that which range each is of."""
    total = 0
    for each in range(len(firsts)):
        total += stops[each] - firsts[each]
    owners, numbers = np.empty(total, np.int64), np.empty(total, np.int64)
    at = 0
    for each in range(len(firsts)):
        for number in range(firsts[each], stops[each]):
            owners[at], numbers[at] = each, number
            at += 1
    return owners, numbers
