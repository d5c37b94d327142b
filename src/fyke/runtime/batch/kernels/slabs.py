"""The row numbers of each key, ascending and side by side in one pool.

`slabs[code]` is the start and the size of a key's slab. Its room is the next power of two, and a
full slab moves to the end of the pool.
"""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.intrinsics import SPAN, count_below, prefetch
from fyke.runtime.batch.kernels.jit import Grid, IntsOut, kernel, part

_AHEAD = 16
_LOW = (1 << 32) - 1
_FIRST = -(2**63)


@part
def _room(size: int) -> int:
    room = size - 1
    room |= room >> 1
    room |= room >> 2
    room |= room >> 4
    room |= room >> 8
    return (room | room >> 16) + 1


@kernel
def first_rows(count: int, codes: Ints) -> tuple[Grid, Ints, int]:
    """The slabs of `count` codes with the row `n` under `codes[n]`, their pool, and its used size.

    It is a counting sort, whose counters are narrow so that they stay in the cache. The rows with
    no code all go to one spare place.
    """
    cursors, slabs, used = np.zeros(count + 1, np.uint32), np.empty((count, 2), np.int64), 0
    for code in codes:
        cursors[np.uint64(code + 1)] += 1
    for code in range(count):
        size = int(np.int64(cursors[code + 1]))
        slabs[code, 0], slabs[code, 1], cursors[code + 1] = used, size, used
        used += _room(size)
    pool, cursors[0] = np.zeros(used + SPAN, np.int64), used
    for row in range(len(codes)):
        soon = codes[np.uint64(min(row + _AHEAD, len(codes) - 1))]
        prefetch(pool, int(np.int64(cursors[np.uint64(soon + 1)])))
        own = np.uint64(codes[row] + 1)
        pool[cursors[own]] = row
        cursors[own] += own != 0
    return slabs, pool, used


@kernel
def add_rows(slabs: Grid, pool: IntsOut, used: int, codes: Ints, base: int) -> tuple[Ints, int]:
    """Adds the row `base + n` under `codes[n]`, unless that is negative. No slab moves twice.

    Gives the pool, which may be a larger one, and how much of it is used.
    """
    touched, count = np.empty(len(codes) + 1, np.uint64), 0
    for code in codes:  # For now, the high half of a size counts the rows to come.
        if code >= 0:
            touched[np.uint64(count)] = code
            count += slabs[code, 1] <= _LOW
            slabs[code, 1] += _LOW + 1
    needed = used + SPAN
    for own in touched[:count]:
        size = slabs[own, 1] & _LOW
        room = _room(size + (slabs[own, 1] >> 32))
        needed += room if room > _room(size) else 0
    if needed > len(pool):
        larger = np.zeros(max(needed, 2 * len(pool)), np.int64)
        for at in range(used):
            larger[at] = pool[at]
        pool = larger
    for own in touched[:count]:
        start, size = slabs[own, 0], slabs[own, 1] & _LOW
        room, slabs[own, 1] = _room(size + (slabs[own, 1] >> 32)), size
        if room > _room(size):
            for offset in range(size):
                pool[np.uint64(used + offset)] = pool[np.uint64(start + offset)]
            slabs[own, 0] = used
            used += room
    for each in range(len(codes)):
        code = codes[each]
        if code >= 0:
            pool[np.uint64(slabs[code, 0] + slabs[code, 1])] = base + each
            slabs[code, 1] += 1
    return pool, used


@part
def _first_from(pool: Ints, start: int, size: int, row: int) -> int:
    """A binary search with no branch to mispredict, which ends by counting."""
    while size > SPAN:
        half = size >> 1
        start += half if pool[np.uint64(start + half - 1)] < row else 0
        size -= half
    if start + SPAN <= len(pool):
        return start + count_below(pool, start, size, row)
    while size and pool[start] < row:
        start, size = start + 1, size - 1
    return start


@kernel
def find_ranges(slabs: Grid, pool: Ints, codes: Ints, lows: Ints, highs: Ints) -> tuple[Ints, Ints]:
    """For each code, the part of the pool that has its rows from `lows` to just before `highs`."""
    firsts, stops = np.zeros(len(codes), np.int64), np.zeros(len(codes), np.int64)
    for each in range(len(codes) if len(slabs) else 0):
        code, asked = (
            np.uint64(max(codes[each], 0)),
            (codes[each] >= 0) & (lows[each] < highs[each]),
        )
        firsts[each], stops[each] = slabs[code, 0] * asked, slabs[code, 1] * asked
    for each in range(len(codes)):
        soon = firsts[np.uint64(min(each + _AHEAD, len(codes) - 1))]
        for offset in (0, SPAN // 2, SPAN - 1):
            prefetch(pool, soon + offset)
        start, size = firsts[each], stops[each]
        firsts[each] = _first_from(pool, start, size, lows[each])
        stops[each] = _first_from(pool, start, size, highs[each])
    return firsts, stops


@kernel
def sweep(
    slabs: Grid, held: Ints, times: Ints, ties: Ints,
    codes: Ints, at: Ints, offset: int, at_ties: Ints, later: bool,
) -> Ints:  # fmt: skip
    """For each code, where its rows from `(at + offset, at_ties + later)` on start in the pool.

    `held`, `times` and `ties` are of each row. With no `at_ties`, the time alone counts. It passes
    over all rows once and never reads the pool, so it gives nothing if it would have to go back.
    """
    cursors, found = np.zeros(len(slabs) + 1, np.int64), np.empty(len(codes), np.int64)
    for code in range(len(slabs)):
        cursors[code + 1] = slabs[code, 0]
    row, size, one, reached = np.uint64(0), np.uint64(len(times)), np.uint64(1), _FIRST
    for each in range(len(codes)):
        time = at[each] + offset
        if time <= reached and row and times[row - one] >= time:
            tie = at_ties[each] + later if len(at_ties) else _FIRST
            if times[row - one] > time or ties[row - one] >= tie:
                return found[:0]
        reached = time
        while row < size and times[row] < time:
            cursors[np.uint64(held[row] + 1)] += 1
            row += one
        if len(at_ties):
            while row < size and times[row] == time and ties[row] < at_ties[each] + later:
                cursors[np.uint64(held[row] + 1)] += 1
                row += one
        cursors[0] = 0
        found[each] = cursors[np.uint64(codes[each] + 1)]
    return found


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


@kernel
def pass_sole(
    times: Ints, ties: Ints, codes: Ints, at: Ints, offset: int, at_ties: Ints, later: bool
) -> Ints:
    """As `sweep`, where each code is the number of its only row, and the pool counts from 0."""
    found = np.zeros(len(codes), np.int64)
    for each in range(len(codes) if len(times) else 0):
        row, time = np.uint64(max(codes[each], 0)), at[each] + offset
        passed = times[row] < time
        if times[row] == time and len(at_ties):
            passed = ties[row] < at_ties[each] + later
        found[each] = (codes[each] + passed) * (codes[each] >= 0)
    return found
