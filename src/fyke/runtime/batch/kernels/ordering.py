"""Numbers and searches moments: pairs of a time and a tie, compared in that order."""

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.kernels.intrinsics import SPAN, count_below
from fyke.runtime.batch.kernels.jit import kernel, part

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
