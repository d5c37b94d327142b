"""Pairs off the events of keys that have at most one on each side, with no node and no tree.

Each side's events are the addresses of the rows that `consumption_nodes` describes. Any other key
is *crowded*, and its events are left to `consumption.pair_off`. Which of two events comes first is
hard to foresee, so no loop here branches on it.
"""

import numpy as np
from numpy.typing import NDArray

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.kernels.addresses import word_at
from fyke.runtime.batch.kernels.consumption_nodes import END, HELD, KEY
from fyke.runtime.batch.kernels.consumption_trees import WAITS
from fyke.runtime.batch.kernels.jit import Grid, kernel, part

_CROWDED = -1


@part
def _precedes(a: Ints, in_a: int, b: Ints, in_b: int) -> bool:
    first, second = word_at(a[END], in_a), word_at(b[END], in_b)
    is_before = word_at(a[END + 1], in_a) < word_at(b[END + 1], in_b)
    return (first < second) | ((first == second) & is_before)


@part
def _slot(events: Ints, at: int, known: int) -> np.uint64:
    """All the keys that were known have the slot 0."""
    return np.uint64(max(word_at(events[KEY], at) - known + 1, 0))


@part
def _note(events: Ints, size: int, known: int, sole: NDArray[np.int32]) -> None:
    """Events with one moment, as copies for the members of a family have, are spent together."""
    sole[0] = _CROWDED
    for at in range(size):
        slot = _slot(events, at, known)
        sole[slot] = (at + 1) | -np.int64(sole[slot] != 0)
        if at and not _precedes(events, at - 1, events, at):
            sole[slot] = sole[_slot(events, at - 1, known)] = _CROWDED


@part
def _agreeing(
    own: int, other: int, seekers: NDArray[np.int32], waiters: NDArray[np.int32], count: int
) -> int:
    """Of so many pairs, moves to the front those that the terms at these addresses allow."""
    kept = 0
    for each in range(count):
        seeker, waiter = seekers[each], waiters[each]
        seekers[np.uint64(kept)], waiters[np.uint64(kept)] = seeker, waiter
        kept += word_at(other, waiter) <= ~word_at(own, seeker)
    return kept


@kernel
def couple(
    sides: Grid, sizes: Ints, known: int, keys: int, roles: int, spends_arrival: bool,
    is_one_type: bool, pairs: Grid, count: int,
) -> tuple[int, Mask]:  # fmt: skip
    """Of the `keys` codes, those below `known` may have nodes already, and count as crowded.

    From the column `count` on, `pairs` gets each side's `HELD` and the later one's moment, in the
    order of that. Gives the next column, and which events are left, side after side.
    """
    sole = np.zeros((2, keys - known + 1), np.int32)  # For each side and key, its event plus 1.
    for side in range(2):
        _note(sides[side], sizes[side], known, sole[side])
    a, b, in_a, in_b = sides[0], sides[1], 0, 0
    while is_one_type and in_a < sizes[0] and in_b < sizes[1]:
        before, after = _precedes(a, in_a, b, in_b), _precedes(b, in_b, a, in_a)
        if before == after:
            sole[0, _slot(a, in_a, known)] = sole[1, _slot(b, in_b, known)] = _CROWDED
        in_a, in_b = in_a + 1 - after, in_b + 1 - before

    left, room = np.ones(sizes[0] + sizes[1], np.bool_), min(sizes[0], sizes[1])
    seekers, waiters = np.empty((2, room + 1), np.int32), np.empty((2, room + 1), np.int32)
    found = np.zeros(2, np.int64)
    for side in range(2):
        events, others, waits = sides[side], sides[1 - side], roles >> (WAITS + side) & 1
        own, other = left[sizes[0] * side :], left[sizes[0] * (1 - side) :]
        mine, theirs, taken = seekers[side], waiters[side], 0
        may_take = roles >> (WAITS + 1 - side) & 1 and (spends_arrival or not waits)
        for at in range(sizes[side] if may_take and room else 0):
            slot = _slot(events, at, known)
            mate = int(np.int64(sole[1 - side, slot]))
            is_free, waiter = (sole[side, slot] > 0) & (mate >= 0), max(mate - 1, 0)
            mine[np.uint64(taken)], theirs[np.uint64(taken)] = at, waiter
            own[at] &= (not is_free) | (waits != 0)
            taken += is_free & (mate > 0) & _precedes(others, waiter, events, at)
        for term in range(END + 2, len(events)):
            taken = _agreeing(events[term], others[term], mine, theirs, taken)
        for each in range(taken):
            own[np.uint64(mine[each])] = other[np.uint64(theirs[each])] = False
        found[side] = taken

    in_a = in_b = 0
    while in_a < found[0] or in_b < found[1]:
        is_second = in_a == found[0]
        if in_a < found[0] and in_b < found[1]:
            is_second = _precedes(b, seekers[1, np.uint64(in_b)], a, seekers[0, np.uint64(in_a)])
        side = int(np.int64(is_second))
        later, earlier, column = np.uint64(side), np.uint64(1 - side), np.uint64(count)
        pair = np.uint64(in_a + ((in_b - in_a) & -side))
        seeker = seekers[later, pair]
        pairs[later, column] = word_at(sides[later, HELD], seeker)
        pairs[earlier, column] = word_at(sides[earlier, HELD], waiters[later, pair])
        pairs[2, column] = word_at(sides[later, END], seeker)
        pairs[3, column] = word_at(sides[later, END + 1], seeker)
        in_a, in_b, count = in_a + 1 - side, in_b + side, count + 1
    return count, left
