"""Merges the clocks of two sources."""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.jit import kernel

_FAR_MORE = 12


@kernel
def interleave(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """Two ascending lists as one, and the places in it of each's numbers. `first` wins a tie.

    Unless `first` is far longer, the loop has no branch to mispredict: it places a number of both,
    and one of them for good.
    """
    merged = np.empty(len(first) + len(second), np.int64)
    firsts, seconds = np.empty(len(first), np.int64), np.empty(len(second), np.int64)
    a = b = 0
    while len(first) >= _FAR_MORE * len(second) and b < len(second):
        while a < len(first) and first[np.uint64(a)] <= second[np.uint64(b)]:
            merged[np.uint64(a + b)], firsts[np.uint64(a)] = first[np.uint64(a)], a + b
            a += 1
        merged[a + b], seconds[b] = second[b], a + b
        b += 1
    while a < len(first) and b < len(second):
        x, y = first[np.uint64(a)], second[np.uint64(b)]
        merged[np.uint64(a + b)] = min(x, y)
        firsts[np.uint64(a)] = seconds[np.uint64(b)] = a + b
        a, b = a + (x <= y), b + (x > y)
    for row in range(a, len(first)):
        merged[row + b], firsts[row] = first[row], row + b
    for row in range(b, len(second)):
        merged[a + row], seconds[row] = second[row], a + row
    return merged, firsts, seconds
