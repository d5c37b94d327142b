"""A table from keys of eight bytes to dense codes, with no hashing: each key has its own slot.

The slot `n` is for the word `least + (n << shift)`, and has its code plus 1, or 0. Keys that come
nearly in order, as serial numbers do, then touch memory nearly in order too.
"""

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.kernels.intrinsics import load_word, lowest_bit
from fyke.runtime.batch.kernels.jit import Bytes, HalvesOut, IntsOut, kernel, part

_GLANCE = 256
"""So many keys are read before it is checked that they still lie close together."""


@part
def _slot(word: int, least: int, shift: int) -> np.uint64:
    """A rotation, so that a word between those of two slots is far beyond all."""
    above = np.uint64(word) - np.uint64(least)
    return above >> np.uint64(shift) | above << np.uint64(-shift & 63)


@kernel
def find_codes(
    slots: HalvesOut, least: int, shift: int, count: int,
    offsets: Ints, data: Bytes, valid: Mask, add: bool, codes: IntsOut,
) -> tuple[int, int]:  # fmt: skip
    """Fills `codes`, with -1 for a key that is not valid or not there.

    Stops early at a key to add that has no slot. Gives the next row, and the new count of keys.
    """
    for row in range(len(codes)):
        codes[row] = -1
        if len(valid) and not valid[row]:
            continue
        slot = np.uint64(len(slots))
        if offsets[row + 1] - offsets[row] == 8:
            slot = _slot(int(np.int64(load_word(data, offsets[row]))), least, shift)
        if slot < np.uint64(len(slots)):
            if add and not slots[slot]:
                slots[slot] = count = count + 1
            codes[row] = np.int64(slots[slot]) - 1
        elif add:
            return row, count
    return len(codes), count


@kernel
def extent(held: Ints, offsets: Ints, data: Bytes, valid: Mask, most: int) -> tuple[int, int, int]:
    """The least, the shift and the number of slots for these words and these keys together.

    The first key is valid. No slots if one is no word, or if more than `most` would be needed.
    """
    low, high, ones, zeros, count = 2**63 - 1, -(2**63), 0, 0, len(offsets) - 1
    for word in held:
        low, high, ones, zeros = min(low, word), max(high, word), ones | word, zeros | ~word
    shift, last = 0, np.uint64(0)
    for first in range(0, count, _GLANCE):
        for row in range(first, min(first + _GLANCE, count)):
            at = np.uint64(row)
            if len(valid) and not valid[at]:
                continue
            if offsets[at + np.uint64(1)] - offsets[at] != 8:
                return 0, 0, 0
            key = int(np.int64(load_word(data, offsets[at])))
            low, high, ones, zeros = min(low, key), max(high, key), ones | key, zeros | ~key
        shift = lowest_bit(ones & zeros) if ones & zeros else 0
        last = _slot(high, low, shift)
        if last >= np.uint64(most):
            return 0, 0, 0
    return low, shift, int(np.int64(last)) + 1


@kernel
def words_in(slots: HalvesOut, least: int, shift: int, count: int) -> Ints:
    """The keys, by code."""
    words = np.empty(count + 1, np.int64)
    for slot in range(len(slots)):
        words[slots[slot]] = least + (slot << shift)
    return words[1:]


@kernel
def fill(slots: HalvesOut, least: int, shift: int, words: Ints) -> None:
    """Puts the keys in an empty table that has a slot for each."""
    for code in range(len(words)):
        slots[_slot(words[code], least, shift)] = code + 1
