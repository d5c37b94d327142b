"""BLAKE2b (RFC 7693) with a digest of 16 bytes and no key, for many messages in one call.

Messages are hashed several at a time, one to each lane, so that the compiler can use vectors.
"""

import numpy as np
from numpy.typing import NDArray

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.jit import Bytes, copy_bytes, kernel, part

_LANES = 64
_IV = np.array(
    [
        *(0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1),
        *(0x510E527FADE682D1, 0x9B05688C2B3E6C1F, 0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179),
    ],
    np.uint64,
)
_PARAMETERS = np.uint64(0x01010010)
_PERMUTATIONS = (
    *("0123456789abcdef", "ea489fd61c02b753", "b8c052fdae367194", "7931dcbe265a40f8"),
    *("905724afe1bc683d", "2c6a0b834d75fe19", "c51fed4a0763928b", "db7ec13950f4862a"),
    *("6fe9b308c2d714a5", "a2847615fb9e3cd0"),
)
_SIGMA = np.array([[int(digit, 16) for digit in _PERMUTATIONS[n % 10]] for n in range(12)])
_HEX = np.frombuffer(bytes(range(256)).hex().encode(), np.uint16)

_Words = NDArray[np.uint64]
_Word = np.uint64


@part
def _rotated(word: _Word, bits: int) -> _Word:
    return (word >> np.uint64(bits)) | (word << np.uint64(64 - bits))


@part
def _mix(v: _Words, a: int, b: int, c: int, d: int, x: _Words, y: _Words) -> None:
    """The function G, on every lane."""
    va, vb, vc, vd = v[a], v[b], v[c], v[d]
    for lane in range(len(x)):
        p = va[lane] + vb[lane] + x[lane]
        s = _rotated(vd[lane] ^ p, 32)
        r = vc[lane] + s
        q = _rotated(vb[lane] ^ r, 24)
        p = p + q + y[lane]
        s = _rotated(s ^ p, 16)
        r = r + s
        va[lane], vb[lane], vc[lane], vd[lane] = p, _rotated(q ^ r, 63), r, s


@kernel
def hex_digests(offsets: Ints, data: Bytes) -> NDArray[np.uint16]:
    """Thirty-two hexadecimal digits for each message."""
    count = len(offsets) - 1
    digits = np.empty(16 * count, np.uint16)
    state, v = np.empty((8, _LANES), np.uint64), np.zeros((16, _LANES), np.uint64)
    words, block = np.zeros((16, _LANES), np.uint64), np.empty(16, np.uint64)
    message, done = np.full(_LANES, -1), np.zeros(_LANES, np.int64)
    started = finished = 0
    while finished < count:
        for lane in range(_LANES):
            if message[lane] < 0 and started < count:
                message[lane], done[lane] = started, 0
                started += 1
                for n in range(8):
                    state[n, lane] = _IV[n]
                state[0, lane] ^= _PARAMETERS
            if message[lane] < 0:
                continue
            at = offsets[message[lane]] + done[lane]
            left = offsets[message[lane] + 1] - at
            for n in range(16):
                block[n] = 0
            copy_bytes(block, 0, data, at, min(left, 128))
            done[lane] += min(left, 128)
            for n in range(8):
                words[n, lane], words[n + 8, lane] = block[n], block[n + 8]
                v[n, lane], v[n + 8, lane] = state[n, lane], _IV[n]
            v[12, lane] ^= np.uint64(done[lane])
            if left <= 128:
                v[14, lane] = ~v[14, lane]
        for turn in range(96):
            # Four columns of the 4 by 4 matrix, then its four diagonals.
            a, skew, order = turn & 3, turn >> 2 & 1, _SIGMA[turn >> 3]
            b, c, d = 4 + (a + skew) % 4, 8 + (a + 2 * skew) % 4, 12 + (a + 3 * skew) % 4
            _mix(v, a, b, c, d, words[order[2 * turn & 15]], words[order[(2 * turn & 15) + 1]])
        for lane in range(_LANES):
            row = message[lane]
            if row < 0:
                continue
            for n in range(8):
                state[n, lane] ^= v[n, lane] ^ v[n + 8, lane]
            if offsets[row] + done[lane] == offsets[row + 1]:
                for n in range(16):
                    byte = state[n >> 3, lane] >> np.uint64(8 * (n & 7)) & np.uint64(255)
                    digits[16 * row + n] = _HEX[byte]
                message[lane] = -1
                finished += 1
    return digits
