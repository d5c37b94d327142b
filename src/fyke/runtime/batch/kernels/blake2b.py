"""BLAKE2b (RFC 7693) with a digest of 16 bytes and no key, for many messages in one call.

Messages are hashed several at a time, one to each lane of a vector. Numba has no vectors, so the
rounds are written in LLVM's terms, which it lowers to whatever the processor has.
"""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic
from numpy.typing import NDArray

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.jit import Bytes, copy_bytes, kernel

_LANES = 8 if "+avx512f" in get_host_cpu_features() else 4
_IV = (
    *(0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1),
    *(0x510E527FADE682D1, 0x9B05688C2B3E6C1F, 0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179),
)
_FIRST_STATE = (_IV[0] ^ 0x01010010, *_IV[1:])
_DONE, _LAST, _WIDTH = range(16, 19)
"""After the 16 words of a block: the message's bytes up to its end, and -1 if that is all."""
_PERMUTATIONS = (
    *("0123456789abcdef", "ea489fd61c02b753", "b8c052fdae367194", "7931dcbe265a40f8"),
    *("905724afe1bc683d", "2c6a0b834d75fe19", "c51fed4a0763928b", "db7ec13950f4862a"),
    *("6fe9b308c2d714a5", "a2847615fb9e3cd0"),
)
_HEX = np.frombuffer(bytes(range(256)).hex().encode(), np.uint16)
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


def _compression(_: Any, state: Any, blocks: Any) -> Any:
    def generate(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        typed, index = zip(signature.args, arguments, strict=True), ir.IntType(32)
        held, words = (context.make_array(kind)(context, code, each).data for kind, each in typed)
        rows = [code.gep(code.bitcast(held, _VECTOR.as_pointer()), [index(n)]) for n in range(8)]
        m = [_all(0)] * _WIDTH
        for lane, n in product(range(_LANES), range(_WIDTH)):
            word = code.load(code.gep(words, [index(lane * _WIDTH + n)]))
            m[n] = code.insert_element(m[n], word, index(lane))
        later = code.icmp_signed(">", m[_DONE], _all(128))
        h = [
            code.select(later, code.load(row, align=8), _all(first))
            for row, first in zip(rows, _FIRST_STATE, strict=True)
        ]
        v = [*h, *map(_all, _IV)]
        v[12], v[14] = code.xor(v[12], m[_DONE]), code.xor(v[14], m[_LAST])
        for turn in range(96):
            # Four columns of the 4 by 4 matrix, then its four diagonals.
            places = [4 * row + (turn + row * (turn >> 2 & 1)) % 4 for row in range(4)]
            digits = _PERMUTATIONS[turn // 8 % 10][2 * turn % 16 :]
            _mix(code, v, places, m[int(digits[0], 16)], m[int(digits[1], 16)])
        for n, row in enumerate(rows):
            code.store(code.xor(h[n], code.xor(v[n], v[n + 8])), row, align=8)

    return types.void(state, blocks), generate


_compress = intrinsic(_compression)
"""The function F. For each lane, the state has a column and the blocks have a row."""


@kernel
def hex_digests(offsets: Ints, data: Bytes) -> NDArray[np.uint16]:
    """Thirty-two hexadecimal digits for each message."""
    count = len(offsets) - 1
    digits = np.empty((count, 16), np.uint16)
    state, blocks = np.zeros((8, _LANES), np.int64), np.zeros((_LANES, _WIDTH), np.int64)
    message, started, finished = np.full(_LANES, -1), 0, 0
    while finished < count:
        for lane in range(_LANES):
            if message[lane] < 0 and started < count:
                message[lane], blocks[lane, _DONE] = started, 0
                started += 1
            if message[lane] >= 0:
                at = offsets[message[lane]] + blocks[lane, _DONE]
                left = offsets[message[lane] + 1] - at
                for n in range(16):
                    blocks[lane, n] = 0
                copy_bytes(blocks, 8 * _WIDTH * lane, data, at, min(left, 128))
                blocks[lane, _DONE] += min(left, 128)
                blocks[lane, _LAST] = -1 if left <= 128 else 0
        _compress(state, blocks)
        for lane in range(_LANES):
            if message[lane] >= 0 and blocks[lane, _LAST]:
                row, low, high = message[lane], state[0, lane], state[1, lane]
                for n in range(8):
                    digits[row, n] = _HEX[low >> 8 * n & 255]
                    digits[row, n + 8] = _HEX[high >> 8 * n & 255]
                message[lane] = -1
                finished += 1
    return digits.reshape(-1)
