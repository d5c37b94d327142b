"""Numbers, searches and sorts moments: pairs of a time and a tie, compared in that order."""

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.kernels.jit import SPAN, Grid, count_below, kernel, part

_FIRST = -(2**63)
_TOGETHER = 64


@kernel
def number_places(clock: Ints, continues: Mask, time: int, tie: int, step: int) -> Ints:
    """Each place's tie: its step's number within the instant, times `step`, plus the place.

    `time` and `tie` are of the step before the first.
    """
    ties = np.empty(len(clock), np.int64)
    for place in range(len(clock)):
        if not (len(continues) and continues[place]):
            tie = tie + step if clock[place] == time else 0
        time = clock[place]
        ties[place] = tie + place
    return ties


@part
def _earlier(times: Ints, ties: Ints, row: int, time: int, tie: int) -> bool:
    return bool(times[row] < time or (times[row] == time and ties[row] < tie))


@part
def _galloped(times: Ints, ties: Ints, low: int, time: int, tie: int) -> int:
    """How many are earlier. The search starts at `low`."""
    high, stride = low, 1
    while high < len(times) and _earlier(times, ties, high, time, tie):
        low, high, stride = high + 1, min(high + stride, len(times)), 2 * stride
    while low and not _earlier(times, ties, low - 1, time, tie):
        low, high, stride = max(low - stride, 0), low - 1, 2 * stride
    while low < high:
        middle = (low + high) >> 1
        if _earlier(times, ties, middle, time, tie):
            low = middle + 1
        else:
            high = middle
    return low


@part
def _counted(times: Ints, ties: Ints, low: int, time: int, tie: int) -> int:
    """The same, but with no branch to mispredict if the answer is just after `low`."""
    if low + SPAN < len(times) and (not low or times[np.uint64(low - 1)] < time):
        low += count_below(times, low, SPAN - 1, time)
        row = np.uint64(low)
        low += 1 if (times[row] == time) & (ties[row] < tie) else 0
        row = np.uint64(low)
        if (times[row] > time) | ((times[row] == time) & (ties[row] >= tie)):
            return low
    return _galloped(times, ties, low, time, tie)


@kernel
def count_earlier(times: Ints, ties: Ints, at: Ints, offset: int, at_ties: Ints) -> Ints:
    """How many of the sorted moments are before each `(at + offset, at_ties)`.

    With no `at_ties`, before that time. The search starts from a recent answer, since the
    questions mostly come in order. Times that do not are bisected side by side, with no branch.
    """
    counts, low = np.empty(len(at), np.int64), 0
    for first in range(0, len(at), _TOGETHER):
        asked, found = at[first : first + _TOGETHER], counts[first : first + _TOGETHER]
        falls = 0
        for each in range(1, 0 if len(at_ties) else len(asked)):
            falls += asked[each] < asked[each - 1]
        if 8 * falls < len(asked):
            older = old = low  # From an answer that is ready, searches overlap.
            for each in range(len(asked)):
                tie = at_ties[np.uint64(first + each)] if len(at_ties) else _FIRST
                older, old, low = old, low, _counted(times, ties, older, asked[each] + offset, tie)
                found[each] = low
            continue
        found[:] = low = _galloped(times, ties, low, asked.min() + offset, _FIRST)
        span = _galloped(times, ties, low, asked.max() + offset, _FIRST) - low
        while span:
            step, span = (span + 1) >> 1, span >> 1
            for each in range(len(asked)):
                found[each] += step * (times[found[each] + step - 1] < asked[each] + offset)
    return counts


@part
def _precedes(keys: Grid, a: int, b: int) -> bool:
    for key in range(len(keys)):
        if keys[key, a] != keys[key, b]:
            return bool(keys[key, a] < keys[key, b])
    return False


@kernel
def sort_order(keys: Grid) -> Ints:
    """What sorts by the first key, then the second and so on, stably; empty if nothing need move.

    It merges the runs that are in order already, of which there are mostly few.
    """
    size = keys.shape[1]
    bounds = np.zeros(size + 2, np.int64)
    runs = 1
    for row in range(1, size):
        if _precedes(keys, row, row - 1):
            bounds[runs] = row
            runs += 1
    if runs == 1:
        return np.empty(0, np.int64)
    order, spare = np.arange(size), np.empty(size, np.int64)
    while runs > 1:
        bounds[runs] = bounds[runs + 1] = size
        for run in range(0, runs, 2):
            start, middle, stop = bounds[run], bounds[run + 1], bounds[run + 2]
            left, right = start, middle
            for at in range(start, stop):
                if left == middle or (right < stop and _precedes(keys, order[right], order[left])):
                    spare[at] = order[right]
                    right += 1
                else:
                    spare[at] = order[left]
                    left += 1
            bounds[run >> 1] = start
        order, spare, runs = spare, order, (runs + 1) >> 1
    return order


@kernel
def sort_each_row(
    times: Ints, ties: Ints, bounds: Ints, valid: Mask, size: int
) -> tuple[Ints, Ints]:
    """For columns of `size` lists laid end to end: each row's moments, in order, once each.

    The nth list is from `bounds[n]` to `bounds[n + 1]`, and counts only if it is valid. Gives the
    offsets of the rows' lists, and the positions in those lists.
    """
    offsets, listed = np.zeros(size + 1, np.int64), np.empty(len(times), np.int64)
    count = 0
    for row in range(size):
        for cell in range(row, len(valid), size):
            for new in range(bounds[cell], bounds[cell + 1] if valid[cell] else 0):
                at = count
                while at > offsets[row] and _earlier(
                    times, ties, new, times[listed[at - 1]], ties[listed[at - 1]]
                ):
                    at -= 1
                if at == offsets[row] or _earlier(
                    times, ties, listed[at - 1], times[new], ties[new]
                ):
                    for later in range(count, at, -1):
                        listed[later] = listed[later - 1]
                    listed[at] = new
                    count += 1
        offsets[row + 1] = count
    return offsets, listed[:count]
