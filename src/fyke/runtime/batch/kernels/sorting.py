"""Sorts rows by several keys, and finds those that are alike."""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.addresses import start_of, word_at
from fyke.runtime.batch.kernels.jit import IntsOut, kernel, part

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
    bounds[0], order, spare, is_first = 0, np.empty(size, np.int64), np.empty(size, np.int64), True
    while runs > 1:
        bounds[runs] = bounds[runs + 1] = size
        for run in range(0, runs, 2):
            start, middle, stop = bounds[run], bounds[run + 1], bounds[run + 2]
            bounds[run >> 1] = start
            if is_first:
                _merge(keys, 0, start, middle, stop, spare)
            else:
                _merge(keys, start_of(order), start, middle, stop, spare)
        order, spare, runs, is_first = spare, order, (runs + 1) >> 1, False
    return order


@part
def _merge(keys: Ints, order: int, left: int, middle: int, stop: int, merged: IntsOut) -> None:
    """Two runs of the order at that address; with none, of the rows as they lie."""
    lead, at, right = keys[0], left, middle
    while left < middle and right < stop:
        a, b = (word_at(order, left), word_at(order, right)) if order else (left, right)
        swap = word_at(lead, b) < word_at(lead, a)
        if word_at(lead, b) == word_at(lead, a):
            swap = _precedes(keys, b, a)
        merged[np.uint64(at)] = a + (b - a) * swap
        at, left, right = at + 1, left + 1 - swap, right + swap
    for rest in range(stop - at):
        row = (left if left < middle else right) + rest
        merged[at + rest] = word_at(order, row) if order else row


@kernel
def merge_two(
    first: Ints, second: Ints, other_first: Ints, other_second: Ints
) -> tuple[Ints, Ints, Ints]:
    """Two lists that are sorted by two keys, as one: the order of their rows, and those keys.

    It gives nothing if a row of one has both keys of a row of the other.
    """
    count, size, a, b = len(first), len(first) + len(other_first), 0, 0
    order, firsts, seconds = (
        np.empty(size, np.int64),
        np.empty(size, np.int64),
        np.empty(size, np.int64),
    )
    while a < count and b < size - count:
        x, y = first[np.uint64(a)], other_first[np.uint64(b)]
        x_next, y_next = second[np.uint64(a)], other_second[np.uint64(b)]
        if (x ^ y) | (x_next ^ y_next) == 0:
            return order[:0], firsts[:0], seconds[:0]
        swap, at = int(np.int64((y < x) | ((y == x) & (y_next < x_next)))), np.uint64(a + b)
        order[at], firsts[at] = a + ((count + b - a) & -swap), min(x, y)
        seconds[at] = x_next ^ ((x_next ^ y_next) & -swap)
        a, b = a + 1 - swap, b + swap
    for row in range(a + b, size):
        if a < count:
            order[row], firsts[row], seconds[row] = row - b, first[row - b], second[row - b]
        else:
            order[row], firsts[row], seconds[row] = row, other_first[row - a], other_second[row - a]
    return order, firsts, seconds


@kernel
def alike(first: Ints, second: Ints) -> Ints:
    """The rows that may have both keys of another. They are sorted by the first.

    Among many with one first key, the second is not compared.
    """
    rows, count, stop, size = np.empty(len(first), np.int64), 0, 1, len(first)
    while True:
        while stop < size and first[np.uint64(stop)] != first[np.uint64(stop - 1)]:
            stop += 1
        if stop >= size:
            return rows[:count]
        start = stop - 1
        while stop < size and first[stop] == first[start]:
            stop += 1
        for row in range(start, stop):
            equals, other = 0, start
            while other < stop and stop - start <= _FEW:
                equals, other = equals + (second[other] == second[row]), other + 1
            rows[count] = row
            count += equals != 1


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
