"""Deals keys to shards. A cluster's stored state depends on `shards_of`, which must not change."""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.hashing import digest, mixed, words_of
from fyke.runtime.batch.kernels.intrinsics import load_word
from fyke.runtime.batch.kernels.jit import Bytes, kernel, part

_FACTORS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


@part
def _shard(data: Bytes, at: int, size: int, shards: int) -> int:
    word = np.uint64(0)
    if size > 8:
        word = digest(data, at, size, 0)
    elif size and at + 8 <= len(data):
        word = load_word(data, at) & (~np.uint64(0) >> np.uint64(64 - 8 * size))
    else:
        for offset in range(size):
            word |= np.uint64(data[at + offset]) << np.uint64(8 * offset)
    return (int(np.int64(mixed(word) & np.uint64((1 << 31) - 1))) * shards) >> 31


@kernel
def shards_of(offsets: Ints, data: Bytes, shards: int) -> Ints:
    found = np.empty(len(offsets) - 1, np.int64)
    for row in range(len(found)):
        found[row] = _shard(data, offsets[row], offsets[row + 1] - offsets[row], shards)
    return found


@kernel
def rows_of_shard(offsets: Ints, data: Bytes, shard: int, shards: int) -> Ints:
    """For threads, each of which goes through all keys. No stored state depends on its hash."""
    rows, count = np.empty(len(offsets), np.int64), 0
    for row in range(len(offsets) - 1):
        low, high = words_of(data, offsets[row], offsets[row + 1] - offsets[row], 0)
        word = np.uint64(low) * _FACTORS[0] + np.uint64(high) * _FACTORS[1]
        word = (word ^ word >> np.uint64(32)) * _FACTORS[0]
        rows[np.uint64(count)] = row
        count += np.int64(word >> np.uint64(33)) * shards >> 31 == shard
    return rows[:count]
