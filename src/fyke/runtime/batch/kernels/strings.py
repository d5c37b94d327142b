"""Byte strings that lie side by side, the nth from `offsets[n]` to `offsets[n + 1]`."""

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.kernels.intrinsics import copy_bytes, load_word
from fyke.runtime.batch.kernels.jit import Bytes, Floats, kernel

ANYWHERE, AT_START, AT_END = range(3)


@kernel
def occurs(offsets: Ints, data: Bytes, part_offsets: Ints, parts: Bytes, where: int) -> Mask:
    """Whether each string has its row's part in it. In UTF-8 this holds of code points too."""
    found = np.zeros(len(offsets) - 1, np.bool_)
    for row in range(len(found)):
        start, size = part_offsets[row], part_offsets[row + 1] - part_offsets[row]
        first, last = offsets[row], offsets[row + 1] - size
        if first > last:
            continue
        for at in range(
            last if where == AT_END else first, first + 1 if where == AT_START else last + 1
        ):
            same = 0
            while same < size and data[at + same] == parts[start + same]:
                same += 1
            if same == size:
                found[row] = True
                break
    return found


@kernel
def pick(offsets: Ints, data: Bytes, rows: Ints) -> tuple[Ints, Bytes]:
    ends, starts, end = np.empty(len(rows) + 1, np.int64), np.empty(len(rows), np.int64), 0
    ends[0] = 0
    for at in range(len(rows)):
        row = rows[at]
        if not 0 <= row < len(offsets) - 1:
            raise IndexError("no such row")
        starts[at] = offsets[row]
        ends[at + 1] = end = end + offsets[row + 1] - offsets[row]
    out = np.empty(end + 32, np.uint8)
    for at in range(len(rows)):
        start, size = starts[at], ends[at + 1] - ends[at]
        if size <= 32 and start + 32 <= len(data):
            copy_bytes(out, ends[at], data, start, 16)  # One move, with no call.
            if size > 16:
                copy_bytes(out, ends[at] + 16, data, start + 16, 16)
        else:
            copy_bytes(out, ends[at], data, start, size)
    return ends, out[:end]


@kernel
def shortened(offsets: Ints, data: Bytes, tag: int, short_tag: int) -> Ints:
    """If every string is `tag` and an int that fits in seven bytes, those behind `short_tag`.

    Otherwise nothing.
    """
    words = np.empty(len(offsets) - 1, np.int64)
    for row in range(len(words)):
        if offsets[row + 1] - offsets[row] != 9 or data[offsets[row]] != tag:
            return words[:0]
        number = np.int64(load_word(data, offsets[row] + 1))
        words[row] = number << 8 | short_tag
        if words[row] >> 8 != number:
            return words[:0]
    return words


@kernel
def plain_floats(floats: Floats) -> Floats:
    """With one spelling of zero and one of NaN, so that equal ones have equal bytes."""
    plain = np.empty(len(floats), np.float64)
    for row in range(len(floats)):
        plain[row] = floats[row] + 0.0 if floats[row] == floats[row] else np.nan
    return plain


@kernel
def words_at(offsets: Ints, data: Bytes, rows: Ints) -> Ints:
    """The eight bytes after the first, of each of those strings."""
    words = np.empty(len(rows), np.int64)
    for at, row in enumerate(rows):
        words[at] = load_word(data, offsets[row] + 1)
    return words
