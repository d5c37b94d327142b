"""Pairs off the events of keys that never have more than one waiting, with no node and no tree.

The events are as `consumption_nodes` describes them. A key is *crowded* from the moment that two
of its events would wait, and its events from then on are left to `consumption.pair_off`.
"""

import numpy as np
from numpy.typing import NDArray

from fyke.columns.arrays import Mask
from fyke.runtime.batch.kernels.consumption_nodes import END, HELD, KEY, next_event
from fyke.runtime.batch.kernels.consumption_trees import WAITS
from fyke.runtime.batch.kernels.jit import Grid, kernel, part

_CROWDED = -1


@part
def _is_alone(events: Grid, at: np.uint64) -> bool:
    """Whether no other of its side has its moment, as copies for the members of a family do."""
    for other in (np.int64(at) - 1, np.int64(at) + 1):
        beside = np.uint64(other)
        if (
            0 <= other < events.shape[1]
            and events[END, beside] == events[END, at]
            and events[END + 1, beside] == events[END + 1, at]
        ):
            return False
    return True


@part
def _agree(seekers: Grid, seeker: np.uint64, waiters: Grid, waiter: np.uint64) -> bool:
    agree = True
    for term in range(END + 2, len(seekers)):
        agree &= waiters[np.uint64(term), waiter] <= ~seekers[np.uint64(term), seeker]
    return agree


@kernel
def couple(
    a: Grid, b: Grid, known: int, keys: int, roles: int, spends_arrival: bool,
    pairs: Grid, count: int,
) -> tuple[int, Mask, Mask]:  # fmt: skip
    """Of the `keys` codes, those below `known` may have nodes already, and count as crowded.

    `pairs` is as for `pair_off`, and is filled from the column `count` on. Gives the next column,
    and which events of each side are left.
    """
    waiting = np.zeros(keys - known + 1, np.int32)  # Twice its column, plus its side, plus 1.
    left_a, left_b = np.ones(a.shape[1], np.bool_), np.ones(b.shape[1], np.bool_)
    waiting[0], in_a, in_b = _CROWDED, 0, 0
    while in_a < a.shape[1] or in_b < b.shape[1]:
        own = next_event(a, b, in_a, in_b)
        at_a, at_b = np.uint64(in_a), np.uint64(in_b)
        in_a, in_b = in_a + (own >> 1 & 1), in_b + (own & 1)
        if own == 0b1111:
            waiting[max(a[KEY, at_a] - known + 1, 0)] = _CROWDED
            waiting[max(b[KEY, at_b] - known + 1, 0)] = _CROWDED
        elif own & 1:
            count = _arrive(
                b, at_b, 1, a, left_b, left_a, waiting, known, roles, spends_arrival, pairs, count
            )
        else:
            count = _arrive(
                a, at_a, 0, b, left_a, left_b, waiting, known, roles, spends_arrival, pairs, count
            )
    return count, left_a, left_b


@part
def _arrive(
    events: Grid, at: np.uint64, side: int, others: Grid, left: Mask, others_left: Mask,
    waiting: NDArray[np.int32], known: int, roles: int, spends_arrival: bool,
    pairs: Grid, count: int,
) -> int:  # fmt: skip
    key, waits = np.uint64(max(events[KEY, at] - known + 1, 0)), roles >> (WAITS + side) & 1
    held = waiting[key]
    if held == _CROWDED:
        return count
    other = np.uint64(held - 1) >> np.uint64(1)
    takes = held != 0 and held & 1 == side and _agree(events, at, others, other)
    if not _is_alone(events, at) or (held and waits and not (takes and spends_arrival)):
        waiting[key] = _CROWDED
    elif takes:
        column = np.uint64(count)
        pairs[0, column], pairs[1, column] = 1 - side, events[HELD, at]
        pairs[2, column], pairs[3, column] = events[END, at], events[END + 1, at]
        pairs[4, column] = others[HELD, other]
        waiting[key], left[at], others_left[other] = 0, False, False
        return count + 1
    elif waits:
        waiting[key] = 2 * np.int64(at) + side + 1
    else:
        left[at] = False
    return count
