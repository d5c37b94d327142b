"""Writes, for each row, its stretch of each of some parts, one after the other.

A part is a row of a grid, with the columns below. A stretch is the tag unless that is 0, a count of
four bytes if there are counts, and the body. Where a row is not valid, it is only the tag of null,
or with no tag nothing.
"""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.addresses import (
    byte_at,
    copy,
    set_byte,
    set_half,
    set_word,
    start_of,
    word_at,
)
from fyke.runtime.batch.kernels.jit import Bytes, Grid, IntsOut, kernel, part

TAG, VALID, COUNTS, OFFSETS, DATA, WIDTH, STRIDE = range(7)
"""`VALID` to `DATA` are addresses. With no offsets, the bodies have one width and one stride."""
SIZES = -1
"""In `COUNTS`: each is the size of its body."""
TOGETHER = 128
"""So many rows are written at a time, so that they stay in the cache."""
_NULL = ord("n")


@part
def measure(parts: Grid, first: int, sizes: IntsOut) -> None:
    """Of the rows from `first` on."""
    fixed = 0
    for row in range(len(sizes)):
        sizes[row] = 0
    for at in range(len(parts)):
        valid, offsets = parts[at, VALID], parts[at, OFFSETS]
        least = parts[at, WIDTH] + (4 if parts[at, COUNTS] else 0)
        fixed += (parts[at, TAG] != 0) + (0 if valid else least)
        for row in range(len(sizes) if valid else 0):
            if byte_at(valid, first + row):
                sizes[row] += least
                if offsets:
                    sizes[row] += word_at(offsets, first + row + 1) - word_at(offsets, first + row)
        for row in range(len(sizes) if offsets and not valid else 0):
            sizes[row] += word_at(offsets, first + row + 1) - word_at(offsets, first + row)
    for row in range(len(sizes)):
        sizes[row] += fixed


@part
def write(parts: Grid, first: int, cursors: IntsOut) -> None:
    """The rows from `first` on, each at its address in `cursors`, which it may change."""
    past = 0  # What all cursors have yet to move on by.
    for at in range(len(parts)):
        tag, valid, counts = parts[at, TAG], parts[at, VALID], parts[at, COUNTS]
        offsets, data = parts[at, OFFSETS], parts[at, DATA]
        size, stride = parts[at, WIDTH], parts[at, STRIDE]
        if not (valid or counts or offsets) and size & 7 == 0:
            for each in range(len(cursors) if tag else 0):
                set_byte(cursors[each] + past, 0, tag)
            past += tag != 0
            for word in range(size >> 3):
                for each in range(len(cursors)):
                    value = word_at(data + stride * (first + each), word)
                    set_word(cursors[each] + past, word, value)
            past += size
            continue
        if offsets and not valid and (counts == SIZES if tag else not counts):
            head, start = 5 if tag else 0, word_at(offsets, first)
            for each in range(len(cursors)):
                to, stop = cursors[each] + past, word_at(offsets, first + each + 1)
                if tag:
                    set_byte(to, 0, tag)
                    set_half(to + 1, 0, stop - start)
                copy(to + head, data + start, stop - start)
                cursors[each] += stop - start
                start = stop
            past += head
            continue
        for each in range(len(cursors)):
            row, to = first + each, cursors[each] + past
            present = not valid or byte_at(valid, row) != 0
            if tag:
                set_byte(to, 0, tag if present else _NULL)
                to += 1
            if present:
                start = stride * row
                if offsets:
                    start = word_at(offsets, row)
                    size = word_at(offsets, row + 1) - start
                if counts:
                    set_half(to, 0, size if counts == SIZES else word_at(counts, row))
                    to += 4
                copy(to, data + start, size)
                to += size
            cursors[each] = to - past


@kernel
def join_parts(parts: Grid, size: int) -> tuple[Ints, Bytes]:
    """The offsets and the bytes of all rows."""
    offsets, cursors = np.empty(size + 1, np.int64), np.empty(TOGETHER, np.int64)
    offsets[0] = end = 0
    measure(parts, 0, offsets[1:])
    for row in range(1, size + 1):
        offsets[row] = end = end + offsets[row]
    data = np.empty(end, np.uint8)
    for first in range(0, size, TOGETHER):
        count = min(TOGETHER, size - first)
        for each in range(count):
            cursors[each] = start_of(data) + offsets[first + each]
        write(parts, first, cursors[:count])
    return offsets, data
