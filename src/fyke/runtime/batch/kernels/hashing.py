"""A hash table from byte strings to dense codes, after Abseil's Swiss tables.

Slots come in groups of eight, which fill from the first on. `tags` has a word for each group, with
a byte for each slot: 0 if it is free, and else a set bit and seven of the key's hash. So one load
tells which slot may hold a key, and mostly that none does. `held` has each slot's code.

`entries[code]` is the key as two words. One of up to 15 bytes is all there, with its size in the
last byte. A longer one has its digest, and then the complement of where the heap has its size and
its bytes.
"""

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.kernels.intrinsics import (
    copy_bytes,
    load_word,
    lowest_bit,
    prefetch,
    store_word,
)
from fyke.runtime.batch.kernels.jit import Bytes, BytesOut, Grid, HalvesOut, IntsOut, kernel, part

_ODD = np.uint64(0x9E3779B97F4A7C15)
_ONES = np.uint64(0x0101010101010101)
_HIGHS = ~0x7F7F7F7F7F7F7F7F
_SHORT, _LONG = 15, -1
_MASKS = np.array([divmod((1 << 8 * size) - 1, 1 << 64) for size in range(_SHORT + 1)], np.uint64)
"""For each size of a short key, its bytes in the second word and in the first."""
_TOGETHER, _AHEAD = 256, 12


@part
def mixed(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(32))) * _ODD
    word = (word ^ (word >> np.uint64(29))) * _ODD
    return word ^ (word >> np.uint64(32))


@part
def digest(data: Bytes, at: int, size: int, seed: int) -> np.uint64:
    """Of eight bytes or more."""
    word = np.uint64(seed)
    for offset in range(at, at + size - 8, 8):
        word = mixed(word ^ load_word(data, offset))
    return mixed(word ^ load_word(data, at + size - 8))


@part
def words_of(data: Bytes, at: int, size: int, seed: int) -> tuple[int, int]:
    if size > _SHORT:
        return int(np.int64(digest(data, at, size, seed + size))), _LONG
    low = high = np.uint64(0)
    if at + 16 <= len(data):
        low = load_word(data, at) & _MASKS[size & _SHORT, 1]
        high = load_word(data, at + 8) & _MASKS[size & _SHORT, 0]
    else:
        for offset in range(min(size, 8)):
            low |= np.uint64(data[at + offset]) << np.uint64(8 * offset)
        for offset in range(size - 8):
            high |= np.uint64(data[at + 8 + offset]) << np.uint64(8 * offset)
    return int(np.int64(low)), int(np.int64(high)) | size << 56


@part
def _hash(low: int, high: int, seed: int) -> int:
    return int(np.int64(mixed(mixed(np.uint64(low ^ seed)) ^ np.uint64(high))))


@part
def _tag(hash: int) -> int:
    return hash >> 56 & 0x7F | 0x80


@part
def _alike(tags: int, hash: int) -> int:
    """The high bit of each byte that is the hash's tag, and rarely of another that is taken."""
    unlike = np.uint64(tags) ^ np.uint64(_tag(hash)) * _ONES
    return int(np.int64((unlike - _ONES) & ~unlike)) & _HIGHS


@part
def _same(heap: Bytes, start: int, data: Bytes, at: int, size: int) -> bool:
    if np.int64(load_word(heap, start)) != size:
        return False
    differs = load_word(heap, start + size) ^ load_word(data, at + size - 8)
    for offset in range(0, size - 8, 8):
        differs |= load_word(heap, start + 8 + offset) ^ load_word(data, at + offset)
    return not differs


@part
def _fetch(tags: Ints, held: HalvesOut, group: int) -> None:
    prefetch(tags, group)
    prefetch(held, 4 * group)


@part
def _put(tags: IntsOut, held: HalvesOut, group: int, hash: int, code: int) -> None:
    """The group has a free slot."""
    slot = lowest_bit(~tags[np.uint64(group)] & _HIGHS) >> 3
    tags[np.uint64(group)] |= _tag(hash) << 8 * slot
    held[np.uint64(8 * group + slot)] = code


@kernel
def find_codes(
    tags: IntsOut, held: HalvesOut, entries: Grid, heap: BytesOut, count: int, used: int, seed: int,
    offsets: Ints, data: Bytes, valid: Mask, add: bool, codes: IntsOut,
) -> tuple[int, int, int]:  # fmt: skip
    """Fills `codes`, with -1 for a key that is not valid or not there.

    Stops early if `entries` or the heap is full. Gives the next row, the new count of keys, and how
    much of the heap is used.
    """
    words, last = np.zeros((3, _TOGETHER + _AHEAD), np.int64), len(tags) - 1
    for first in range(0, len(codes), _TOGETHER):
        found, bounds = codes[first : first + _TOGETHER], offsets[first:]
        for row in range(len(found)):
            size = bounds[row + 1] - bounds[row]
            words[0, row], words[1, row] = words_of(data, bounds[row], size, seed)
        for row in range(len(found)):
            words[2, row] = _hash(words[0, row], words[1, row], seed)
        for row in range(_AHEAD):
            _fetch(tags, held, words[2, row] & last)
        for row in range(len(found)):
            _fetch(tags, held, words[2, row + _AHEAD] & last)
            if len(valid) and not valid[first + row]:
                found[row] = -1
                continue
            low, high, hash, code = words[0, row], words[1, row], words[2, row], -1
            at, size, group = bounds[row], bounds[row + 1] - bounds[row], hash & last
            while True:
                alike = _alike(tags[np.uint64(group)], hash)
                while alike:
                    other = np.uint64(held[np.uint64(8 * group + (lowest_bit(alike) >> 3))])
                    if (
                        entries[other, 0] == low
                        and max(entries[other, 1], _LONG) == high
                        and (high != _LONG or _same(heap, ~entries[other, 1], data, at, size))
                    ):
                        code = int(np.int64(other))
                        break
                    alike ^= 1 << lowest_bit(alike)
                if code >= 0 or tags[np.uint64(group)] >= 0:
                    break
                group = (group + 1) & last
            if add and code < 0:
                if count == len(entries) or (high == _LONG and used + 8 + size > len(heap)):
                    return first + row, count, used
                if high == _LONG:
                    store_word(heap, used, size)
                    copy_bytes(heap, used + 8, data, at, size)
                    high, used = ~used, used + 8 + size
                entries[np.uint64(count), 0], entries[np.uint64(count), 1] = low, high
                _put(tags, held, group, hash, count)
                code, count = count, count + 1
            found[row] = code
    return len(codes), count, used


@kernel
def rehash(tags: IntsOut, held: HalvesOut, entries: Grid, seed: int) -> None:
    """Puts the entries in an empty table."""
    hashes, last = np.empty(_TOGETHER, np.int64), len(tags) - 1
    for first in range(0, len(entries), _TOGETHER):
        some = entries[first : first + _TOGETHER]
        for row in range(len(some)):
            hashes[row] = _hash(some[row, 0], max(some[row, 1], _LONG), seed)
            _fetch(tags, held, hashes[row] & last)
        for row in range(len(some)):
            group = hashes[row] & last
            while tags[group] < 0:
                group = (group + 1) & last
            _put(tags, held, group, hashes[row], first + row)
