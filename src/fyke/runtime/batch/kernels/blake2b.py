"""BLAKE2b (RFC 7693) with a digest of 16 bytes and no key, for many messages in one call.

Messages are hashed several at a time, one to each lane of a vector. Numba has no vectors, so the
rounds are written in LLVM's terms, which it lowers to whatever the processor has.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from fyke.runtime.batch.kernels.addresses import set_word, start_of
from fyke.runtime.batch.kernels.encoding import TOGETHER, measure, write
from fyke.runtime.batch.kernels.jit import BytesOut, Grid, kernel

_LANES = 8 if "+avx512f" in get_host_cpu_features() else 4
_IV = (
    *(0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1),
    *(0x510E527FADE682D1, 0x9B05688C2B3E6C1F, 0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179),
)
_FIRST_STATE = (_IV[0] ^ 0x01010010, *_IV[1:])
_BLOCK = 128
_AT, _DONE, _LAST, _STATE = range(4)
"""Rows of the lanes' grid: a block's address, the bytes up to its end, -1 if that is all, and h."""
_PERMUTATIONS = (
    *("0123456789abcdef", "ea489fd61c02b753", "b8c052fdae367194", "7931dcbe265a40f8"),
    *("905724afe1bc683d", "2c6a0b834d75fe19", "c51fed4a0763928b", "db7ec13950f4862a"),
    *("6fe9b308c2d714a5", "a2847615fb9e3cd0"),
)
_VECTOR = ir.VectorType(ir.IntType(64), _LANES)


def _all(word: int) -> Any:
    return _VECTOR([word] * _LANES)


def _mix(code: Any, v: list[Any], places: list[int], x: Any, y: Any) -> None:
    """The function G."""

    def rotated(word: Any, bits: int) -> Any:
        return code.or_(code.lshr(word, _all(bits)), code.shl(word, _all(64 - bits)))

    a, b, c, d = places
    for word, first, second in ((x, 32, 24), (y, 16, 63)):
        v[a] = code.add(code.add(v[a], word), v[b])
        v[d] = rotated(code.xor(v[d], v[a]), first)
        v[c] = code.add(v[c], v[d])
        v[b] = rotated(code.xor(v[b], v[c]), second)


def _shuffled(code: Any, a: Any, b: Any, places: list[int]) -> Any:
    return code.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(places))(places))


def _transposed(code: Any, rows: list[Any]) -> list[Any]:
    half = _LANES // 2
    zips = [[n + side for n in range(at, at + half) for side in (0, _LANES)] for at in (0, half)]
    for _ in range(half.bit_length()):
        rows = [_shuffled(code, rows[n], rows[n + half], z) for n in range(half) for z in zips]
    return rows


def _compression(_: Any, lanes: Any) -> Any:
    def generate(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        grid = context.make_array(signature.args[0])(context, code, arguments[0]).data
        index, vectors = ir.IntType(32), _VECTOR.as_pointer()
        rows = [code.gep(code.bitcast(grid, vectors), [index(n)]) for n in range(_STATE + 8)]
        starts = (code.load(code.gep(grid, [index(lane)])) for lane in range(_LANES))
        blocks, m = [code.inttoptr(each, vectors) for each in starts], []
        for n in range(16 // _LANES):
            m += _transposed(code, [code.load(code.gep(b, [index(n)]), align=1) for b in blocks])
        done, last, *held = (code.load(row, align=8) for row in rows[_DONE:])
        later = code.icmp_signed(">", done, _all(_BLOCK))
        h = [code.select(later, *each) for each in zip(held, map(_all, _FIRST_STATE), strict=True)]
        v = [*h, *map(_all, _IV)]
        v[12], v[14] = code.xor(v[12], done), code.xor(v[14], last)
        for turn in range(96):
            # Four columns of the 4 by 4 matrix, then its four diagonals.
            places = [4 * row + (turn + row * (turn >> 2 & 1)) % 4 for row in range(4)]
            digits = _PERMUTATIONS[turn // 8 % 10][2 * turn % 16 :]
            _mix(code, v, places, m[int(digits[0], 16)], m[int(digits[1], 16)])
        for n, row in enumerate(rows[_STATE:]):
            code.store(code.xor(h[n], code.xor(v[n], v[n + 8])), row, align=8)

    return types.void(lanes), generate


def _spelling(_: Any, target: Any, low: Any, high: Any) -> Any:
    def generate(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        words, text = ir.VectorType(ir.IntType(64), 2)(None), ir.VectorType(ir.IntType(8), 32)
        for n in range(2):
            words = code.insert_element(words, arguments[1 + n], ir.IntType(32)(n))
        data = code.bitcast(words, ir.VectorType(ir.IntType(8), 16))
        upper, lower = code.lshr(data, data.type([4] * 16)), code.and_(data, data.type([15] * 16))
        values = _shuffled(code, upper, lower, [n + side for n in range(16) for side in (0, 16)])
        letters = code.icmp_signed(">", values, text([9] * 32))
        zeros = code.select(letters, text([ord("a") - 10] * 32), text([ord("0")] * 32))
        code.store(code.add(values, zeros), code.inttoptr(arguments[0], text.as_pointer()), align=1)

    return types.void(types.int64, types.int64, types.int64), generate


_compress = intrinsic(_compression)
"""The function F, on a grid with a column for each lane."""
_spell = intrinsic(_spelling)
"""At an address, the hexadecimal digits of two words."""


@kernel
def hex_digests(parts: Grid, digits: BytesOut) -> None:
    """Writes thirty-two digits for each row's message, which `encoding.join_parts` would give."""
    size, room = len(digits) >> 5, np.empty(_BLOCK * TOGETHER, np.uint8)
    sizes, starts, cursors = np.empty((3, TOGETHER), np.int64)
    lanes, message = np.zeros((_STATE + 8, _LANES), np.int64), np.full(_LANES, -1)
    for first in range(0, size, TOGETHER):
        count, needed = min(TOGETHER, size - first), 0
        measure(parts, first, sizes[:count])
        for each in range(count):
            starts[each] = needed
            needed += (max(sizes[each], 1) + _BLOCK - 1) & -_BLOCK
        if needed > len(room):
            room = np.empty(needed, np.uint8)
        for word in range(needed >> 3):
            set_word(start_of(room), word, 0)
        for each in range(count):
            cursors[each] = start_of(room) + starts[each]
        write(parts, first, cursors[:count])
        started = finished = 0
        while needed == _BLOCK * count and finished + _LANES <= count:
            # Each message is one block, so the lanes keep in step.
            for lane in range(_LANES):
                lanes[_AT, lane] = start_of(room) + _BLOCK * (finished + lane)
                lanes[_DONE, lane], lanes[_LAST, lane] = sizes[np.uint64(finished + lane)], -1
            _compress(lanes)
            for lane in range(_LANES):
                to = start_of(digits) + 32 * (first + finished + lane)
                _spell(to, lanes[_STATE, lane], lanes[_STATE + 1, lane])
            started = finished = finished + _LANES
        while finished < count:
            for lane in range(_LANES):
                if message[lane] < 0 and started < count:
                    message[lane], lanes[_DONE, lane] = started, 0
                    started += 1
                own, done = np.uint64(max(message[lane], 0)), lanes[_DONE, lane]
                lanes[_AT, lane] = start_of(room) + starts[own] + done * (message[lane] >= 0)
                lanes[_DONE, lane] = min(done + _BLOCK, sizes[own])
                lanes[_LAST, lane] = -1 if sizes[own] <= done + _BLOCK else 0
            _compress(lanes)
            for lane in range(_LANES):
                if message[lane] >= 0 and lanes[_LAST, lane]:
                    to = start_of(digits) + 32 * (first + message[lane])
                    _spell(to, lanes[_STATE, lane], lanes[_STATE + 1, lane])
                    message[lane] = -1
                    finished += 1
