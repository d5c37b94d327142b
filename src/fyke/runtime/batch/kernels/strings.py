"""Byte strings that lie side by side, the nth from `offsets[n]` to `offsets[n + 1]`."""

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.kernels.jit import Bytes, BytesOut, IntsOut, copy_bytes, kernel

ANYWHERE, AT_START, AT_END = range(3)
_NULL = ord("n")


@kernel
def append(
    out: BytesOut, cursors: IntsOut, tag: int, valid: Mask, counts: Ints, offsets: Ints, data: Bytes
) -> None:
    """Writes at each row's cursor the tag unless 0, a count if there are any, and the string.

    Where a row is not valid, writes only the tag of null, or with no tag nothing.
    """
    for row in range(len(cursors)):
        at = cursors[row]
        present = not len(valid) or valid[row]
        if tag:
            out[at] = tag if present else _NULL
            at += 1
        if present:
            if len(counts):
                for byte in range(4):
                    out[at + byte] = counts[row] >> 8 * byte
                at += 4
            size = offsets[row + 1] - offsets[row]
            if size == 8:
                copy_bytes(out, at, data, offsets[row], 8)  # One move, with no call.
            else:
                copy_bytes(out, at, data, offsets[row], size)
            at += size
        cursors[row] = at


@kernel
def occurs(offsets: Ints, data: Bytes, part_offsets: Ints, parts: Bytes, where: int) -> Mask:
    """Whether each string has its row's part in it. In UTF-8 this holds of code points too."""
    found = np.zeros(len(offsets) - 1, np.bool_)
    for row in range(len(found)):
        part, size = part_offsets[row], part_offsets[row + 1] - part_offsets[row]
        first, last = offsets[row], offsets[row + 1] - size
        if first > last:
            continue
        for at in range(
            last if where == AT_END else first, first + 1 if where == AT_START else last + 1
        ):
            same = 0
            while same < size and data[at + same] == parts[part + same]:
                same += 1
            if same == size:
                found[row] = True
                break
    return found
