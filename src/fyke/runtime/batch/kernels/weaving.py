"""Takes rows from several columns as if those lay end to end. Each is given by its addresses.

`order` has each next row's number among all, and `which` the column that it is in. So the address
of a column's words, offsets or bounds is where its row 0 would be, were all earlier rows its own.
"""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.addresses import copy, start_of, word_at
from fyke.runtime.batch.kernels.jit import Bytes, Grid, kernel

OFFSETS, DATA, BOUNDS = range(3)
"""The addresses of a column of strings, and the third of one of lists of strings."""


@kernel
def weave_words(addresses: Ints, which: Bytes, order: Ints) -> Ints:
    words = np.empty(len(order), np.int64)
    for row in range(len(order)):
        words[row] = word_at(addresses[which[row]], order[row])
    return words


@kernel
def weave_strings(columns: Grid, which: Bytes, order: Ints, length: int) -> tuple[Ints, Bytes]:
    """They have `length` bytes between them."""
    ends, out = np.empty(len(order) + 1, np.int64), np.empty(length, np.uint8)
    ends[0] = end = 0
    for row in range(len(order)):
        offsets = columns[which[row], OFFSETS]
        start = word_at(offsets, order[row])
        size = word_at(offsets, order[row] + 1) - start
        copy(start_of(out) + end, columns[which[row], DATA] + start, size)
        ends[np.uint64(row + 1)] = end = end + size
    return ends, out


@kernel
def weave_lists(
    columns: Grid, which: Bytes, order: Ints, count: int, length: int
) -> tuple[Ints, Ints, Bytes]:
    """They have `count` strings of `length` bytes between them. Gives the bounds too."""
    bounds, ends = np.empty(len(order) + 1, np.int64), np.empty(count + 1, np.int64)
    out = np.empty(length, np.uint8)
    bounds[0] = ends[0] = listed = end = 0
    for row in range(len(order)):
        lists, offsets = columns[which[row], BOUNDS], columns[which[row], OFFSETS]
        first, stop = word_at(lists, order[row]), word_at(lists, order[row] + 1)
        start = word_at(offsets, first)
        size = word_at(offsets, stop) - start
        copy(start_of(out) + end, columns[which[row], DATA] + start, size)
        for item in range(first, stop):
            listed += 1
            ends[np.uint64(listed)] = end + word_at(offsets, item + 1) - start
        bounds[np.uint64(row + 1)], end = listed, end + size
    return bounds, ends, out
