"""Sorts rows by several keys, and finds those that are alike."""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.addresses import word_at
from fyke.runtime.batch.kernels.jit import kernel, part

_FEW = 16


@part
def _precedes(keys: Ints, a: int, b: int) -> bool:
    for key in range(len(keys)):
        if word_at(keys[key], a) != word_at(keys[key], b):
            return word_at(keys[key], a) < word_at(keys[key], b)
    return False


@kernel
def sort_order(keys: Ints, size: int) -> Ints:
    """What sorts by the first key, then the second and so on, stably; empty if nothing need move.

    `keys` are addresses. It merges the runs that are in order already, which are mostly few.
    """
    bounds, runs, lead = np.empty(size + 2, np.int64), 1, keys[0]
    for row in range(1, size):
        if word_at(lead, row) <= word_at(lead, row - 1) and _precedes(keys, row, row - 1):
            bounds[runs] = row
            runs += 1
    if runs == 1:
        return np.empty(0, np.int64)
    bounds[0], order, spare = 0, np.arange(size), np.empty(size, np.int64)
    while runs > 1:
        bounds[runs] = bounds[runs + 1] = size
        for run in range(0, runs, 2):
            at, middle, stop = bounds[run], bounds[run + 1], bounds[run + 2]
            bounds[run >> 1], left, right = at, at, middle
            while left < middle and right < stop:
                a, b = order[np.uint64(left)], order[np.uint64(right)]
                swap = word_at(lead, b) < word_at(lead, a)
                if word_at(lead, b) == word_at(lead, a):
                    swap = _precedes(keys, b, a)
                spare[np.uint64(at)] = a + (b - a) * swap
                at, left, right = at + 1, left + 1 - swap, right + swap
            for rest in range(stop - at):
                spare[at + rest] = order[(left if left < middle else right) + rest]
        order, spare, runs = spare, order, (runs + 1) >> 1
    return order


@kernel
def alike(first: Ints, second: Ints, order: Ints) -> Ints:
    """The rows that may have both keys of another; in `order`, which sorts by the first.

    With no `order` they are sorted. Among many with one first key, the second is not compared.
    """
    rows, count, start = np.empty(len(first), np.int64), 0, 0
    while start < len(first):
        key, stop = first[order[start] if len(order) else start], start + 1
        while stop < len(first) and first[order[stop] if len(order) else stop] == key:
            stop += 1
        for at in range(start, stop if stop > start + 1 else 0):
            row, equals = order[at] if len(order) else at, 0
            for other in range(start, stop if stop - start <= _FEW else 0):
                equals += second[order[other] if len(order) else other] == second[row]
            rows[count] = row
            count += equals != 1
        start = stop
    return rows[:count]


@kernel
def in_mixed_runs(first: Ints, second: Ints, order: Ints, ends: Ints) -> Ints:
    """The places in `order`, which sorts stably, of each run of equal keys that spans an end."""
    places, count, start = np.empty(len(order), np.int64), 0, 0
    while start < len(order):
        row, stop = order[start], start + 1
        while stop < len(order) and first[order[stop]] == first[row]:
            if second[order[stop]] != second[row]:
                break
            stop += 1
        if stop > start + 1 and order[stop - 1] >= ends[_count_to(ends, row)]:
            for place in range(start, stop):
                places[count] = place
                count += 1
        start = stop
    return places[:count]


@part
def _count_to(values: Ints, limit: int) -> int:
    """How many of the sorted values are at most the limit."""
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if values[middle] <= limit else (low, middle)
    return low
