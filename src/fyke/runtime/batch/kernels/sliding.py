"""Summaries of many ranges of one array. One that slides on from the last costs only its news."""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.jit import kernel


@kernel
def least(values: Ints, firsts: Ints, stops: Ints) -> Ints:
    """Where each range has its first least value; -1 if it is empty."""
    found = np.full(len(firsts), -1)
    rising = np.empty(len(values), np.int64)
    head = tail = first = stop = 0
    for each in range(len(firsts)):
        if not first <= firsts[each] <= stop <= stops[each]:
            head, tail, stop = 0, 0, firsts[each]
        for new in range(stop, stops[each]):
            while head < tail and values[rising[tail - 1]] > values[new]:
                tail -= 1
            rising[tail] = new
            tail += 1
        first, stop = firsts[each], stops[each]
        while head < tail and rising[head] < first:
            head += 1
        if head < tail:
            found[each] = rising[head]
    return found


@kernel
def count_distinct(codes: Ints, code_count: int, firsts: Ints, stops: Ints) -> Ints:
    found = np.empty(len(firsts), np.int64)
    counts = np.zeros(code_count, np.int64)
    distinct = first = stop = 0
    for each in range(len(firsts)):
        slides = first <= firsts[each] <= stop <= stops[each]
        for old in range(first, firsts[each] if slides else stop):
            counts[codes[old]] -= 1
            distinct -= counts[codes[old]] == 0
        for new in range(stop if slides else firsts[each], stops[each]):
            distinct += counts[codes[new]] == 0
            counts[codes[new]] += 1
        first, stop = firsts[each], stops[each]
        found[each] = distinct
    return found
