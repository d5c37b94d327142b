"""Byte strings that lie side by side, the nth from `offsets[n]` to `offsets[n + 1]`."""

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.kernels.jit import (
    Bytes,
    BytesOut,
    IntsOut,
    copy_bytes,
    kernel,
    load_word,
    part,
)

ANYWHERE, AT_START, AT_END = range(3)
_NULL = ord("n")
_QUADS = (np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10 + ord("0")).astype(np.uint8).ravel()
"""The four digits of each number below 10,000."""


@part
def _copy(out: BytesOut, to: int, data: Bytes, at: int, size: int) -> None:
    """A short string takes a few moves that overlap, and no call."""
    if 4 <= size <= 16:
        for offset in (0, min(4, size - 4), min(8, size - 4), size - 4):
            copy_bytes(out, to + offset, data, at + offset, 4)
    elif 16 < size <= 32:
        copy_bytes(out, to, data, at, 16)
        copy_bytes(out, to + size - 16, data, at + size - 16, 16)
    else:
        copy_bytes(out, to, data, at, size)


@kernel
def measure(sizes: IntsOut, head: int, valid: Mask, offsets: Ints) -> None:
    """Adds to each valid row's size that of its string, and `head`."""
    for row in range(len(sizes)):
        if not len(valid) or valid[row]:
            sizes[row] += head + offsets[row + 1] - offsets[row]


@kernel
def append(
    out: BytesOut, cursors: IntsOut, tag: int, valid: Mask, counts: Ints, offsets: Ints, data: Bytes
) -> None:
    """Writes at each row's cursor the tag unless 0, a count if there are any, and the string.

    Where a row is not valid, writes only the tag of null, or with no tag nothing.
    """
    heads = counts.view(np.uint8)
    for row in range(len(cursors)):
        at, start, size = cursors[row], offsets[row], offsets[row + 1] - offsets[row]
        present = not len(valid) or valid[row]
        if tag:
            out[np.uint64(at)] = tag if present else _NULL
            at += 1
        if present:
            if len(counts):
                copy_bytes(out, at, heads, 8 * row, 4)
                at += 4
            _copy(out, at, data, start, size)
            at += size
        cursors[row] = at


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
def numbered(offsets: Ints, labels: Bytes, which: Ints, numbers: Ints) -> tuple[Ints, Bytes]:
    """Each number, none negative, in digits behind its label; with no `which`, the first label."""
    ends = np.zeros(len(numbers) + 1, np.int64)
    for row, number in enumerate(numbers):
        label, digits, power = which[row] if len(which) else 0, 1, np.uint64(10)
        while np.uint64(number) >= power:
            digits, power = digits + 1, power * np.uint64(10)
        ends[row + 1] = ends[row] + offsets[label + 1] - offsets[label] + digits
    out, quad = np.empty(4 + ends[-1], np.uint8), np.uint64(10_000)
    # From the last byte to the first, since leading zeros spill over what lies before them.
    for row in range(len(numbers) - 1, -1, -1):
        label, left = which[row] if len(which) else 0, np.uint64(numbers[row])
        size = offsets[label + 1] - offsets[label]
        for at in range(ends[row + 1], ends[row] + size, -4):
            copy_bytes(out, at, _QUADS, 4 * int(np.int64(left % quad)), 4)
            left //= quad
        for at in range(size if size < 4 else 0):
            out[np.uint64(4 + ends[row] + at)] = labels[np.uint64(offsets[label] + at)]
        if size >= 4:
            _copy(out, 4 + ends[row], labels, offsets[label], size)
    return ends, out[4:]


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
def words_at(offsets: Ints, data: Bytes, rows: Ints) -> Ints:
    """The eight bytes after the first, of each of those strings."""
    words = np.empty(len(rows), np.int64)
    for at, row in enumerate(rows):
        words[at] = load_word(data, offsets[row] + 1)
    return words
