"""Deals keys to shards. A cluster's stored state depends on it, so it must never change."""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.hashing import digest, mixed
from fyke.runtime.batch.kernels.jit import Bytes, kernel, load_word, part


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
    rows = np.empty(len(offsets), np.int64)
    count = 0
    for row in range(len(offsets) - 1):
        rows[count] = row
        count += _shard(data, offsets[row], offsets[row + 1] - offsets[row], shards) == shard
    return rows[:count]
