"""Spells the ids of facts, and lists each firing's causes in stream order."""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.addresses import byte_at, copy, move, set_word, start_of, word_at
from fyke.runtime.batch.kernels.intrinsics import lowest_bit
from fyke.runtime.batch.kernels.jit import Bytes, Grid, kernel, part

VALID, BOUNDS, TIME, TIE, OFFSETS, DATA = range(6)
"""The addresses of one variable's causes. With no bounds, each firing has one; else a list."""
SLACK = 16
"""So many bytes are moved at once, whatever a label's size."""

_QUADS = np.frombuffer(b"".join(b"%04d" % number for number in range(10_000)), np.uint32)
_ZEROS, _EIGHT_DIGITS = 0x3030303030303030, 10**8


@part
def _digits(number: int) -> int:
    """Eight of them, with zeros in front."""
    high = np.uint32(number) // np.uint32(10_000)
    return int(np.int64(_QUADS[high]) | np.int64(_QUADS[np.uint64(number - 10_000 * high)]) << 32)


@kernel
def numbered(offsets: Ints, labels: Bytes, which: Ints, numbers: Ints) -> tuple[Ints, Bytes]:
    """Each number, none negative, in digits behind its label; with no `which`, the first label.

    `labels` goes on for `SLACK` bytes after the last.
    """
    room, most = 0 if len(which) else offsets[1] * len(numbers), 0
    for label in which:
        room += offsets[label + 1] - offsets[label]
    for row in range(len(numbers)):
        most = max(most, numbers[row])
    while most:
        room, most = room + len(numbers), most // 10
    ends = np.empty(len(numbers) + 1, np.int64)
    out = np.empty(room + len(numbers) + SLACK, np.uint8)
    ends[0], to = 0, start_of(out)
    for row in range(len(numbers)):
        label, number, scale = np.uint64(which[row] if len(which) else 0), numbers[row], 1
        size = offsets[label + np.uint64(1)] - offsets[label]
        move(to, start_of(labels) + offsets[label], SLACK)
        if size > SLACK:
            move(to, start_of(labels) + offsets[label], size)
        head = number
        while head >= _EIGHT_DIGITS:
            head, scale = head // _EIGHT_DIGITS, scale * _EIGHT_DIGITS
        word = _digits(head)
        zeros = lowest_bit(word ^ _ZEROS | 1 << 56) >> 3
        set_word(to + size, 0, word >> 8 * zeros)
        to += size + 8 - zeros
        while scale > 1:
            scale //= _EIGHT_DIGITS
            set_word(to, 0, _digits(number // scale % _EIGHT_DIGITS))
            to += 8
        ends[row + 1] = to - start_of(out)
    return ends, out[: ends[-1]]


@kernel
def list_causes(
    causes: Grid, size: int, count: int, length: int, timed: bool
) -> tuple[Ints, Ints, Bytes, Grid]:
    """For `size` firings, which have at most `count` causes of `length` bytes between them.

    Gives the bounds of the lists, the offsets and bytes of the ids, and if `timed` their moments.
    """
    bounds, ends = np.empty(size + 1, np.int64), np.empty(count + 1, np.int64)
    out, moments = np.empty(length, np.uint8), np.empty((2, count * timed), np.int64)
    own = np.empty((count, 4), np.int64)  # A time, a tie, and the address and size of an id.
    bounds[0] = ends[0] = listed = end = 0
    are_two = len(causes) == 2 and not timed
    for var in range(len(causes)):
        are_two &= not (causes[var, VALID] or causes[var, BOUNDS])
    for row in range(size if are_two else 0):
        # Most rules join two events, and this loop does not branch on which came first.
        time, tie = word_at(causes[0, TIME], row), word_at(causes[0, TIE], row)
        other, other_tie = word_at(causes[1, TIME], row), word_at(causes[1, TIE], row)
        swap = (other < time) | ((other == time) & (other_tie < tie))
        for turn in range(2 - ((other == time) & (other_tie == tie))):
            which = np.uint64(turn ^ swap)
            start = word_at(causes[which, OFFSETS], row)
            width = word_at(causes[which, OFFSETS], row + 1) - start
            copy(start_of(out) + end, causes[which, DATA] + start, width)
            listed, end = listed + 1, end + width
            ends[np.uint64(listed)] = end
        bounds[row + 1] = listed
    for row in range(0 if are_two else size):
        held = 0
        for var in range(len(causes)):
            if causes[var, VALID] and not byte_at(causes[var, VALID], row):
                continue
            first, stop, lists = row, row + 1, causes[var, BOUNDS]
            if lists:
                first, stop = word_at(lists, row), word_at(lists, row + 1)
            for new in range(first, stop):
                time, tie = word_at(causes[var, TIME], new), word_at(causes[var, TIE], new)
                at = held
                while at > 0 and _is_later(own, at - 1, time, tie):
                    at -= 1
                if at > 0 and own[at - 1, 0] == time and own[at - 1, 1] == tie:
                    continue
                for later in range(held, at, -1):
                    for column in range(4):
                        own[np.uint64(later), column] = own[np.uint64(later - 1), column]
                start, slot = word_at(causes[var, OFFSETS], new), np.uint64(at)
                own[slot, 0], own[slot, 1], own[slot, 2] = time, tie, causes[var, DATA] + start
                own[slot, 3] = word_at(causes[var, OFFSETS], new + 1) - start
                held += 1
        for at in range(held):
            copy(start_of(out) + end, own[at, 2], own[at, 3])
            if timed:
                moments[0, listed], moments[1, listed] = own[at, 0], own[at, 1]
            listed, end = listed + 1, end + own[at, 3]
            ends[np.uint64(listed)] = end
        bounds[row + 1] = listed
    return bounds, ends[: listed + 1], out[:end], moments


@part
def _is_later(own: Grid, at: int, time: int, tie: int) -> bool:
    return bool(own[at, 0] > time or (own[at, 0] == time and own[at, 1] > tie))
