"""Integers of any width, one to a row, in limbs of 28 bits with the least significant first.

Limbs may be signed and too large, so sums and differences need no carry. A row is *carried* if
all its limbs but the last are within 28 bits and not negative.
"""

import math

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.jit import Floats, Grid, kernel, part

BITS = 28
_LIMB = (1 << BITS) - 1


@kernel
def add_shifted(rows: Grid, numbers: Ints, shifts: Ints) -> None:
    """Adds `numbers << shifts`, which reaches three limbs beyond the one that it starts in."""
    for row, number in enumerate(numbers):
        limb, bits = divmod(shifts[row], BITS)
        rest = number >> (BITS - bits)
        rows[row, limb] += (number & (_LIMB >> bits)) << bits
        rows[row, limb + 1] += rest & _LIMB
        rows[row, limb + 2] += (rest >> BITS) & _LIMB
        rows[row, limb + 3] += rest >> 2 * BITS


@kernel
def range_sums(rows: Grid, firsts: Ints, stops: Ints) -> Grid:
    """The sum of each range of rows, carried, and two limbs wider."""
    width = rows.shape[1]
    running = np.zeros((len(rows) + 1, width), np.int64)
    for row in range(len(rows)):
        for limb in range(width):
            running[row + 1, limb] = running[row, limb] + rows[row, limb]
    sums = np.zeros((len(firsts), width + 2), np.int64)
    for row in range(len(firsts)):
        for limb in range(width):
            sums[row, limb] = running[stops[row], limb] - running[firsts[row], limb]
        _carry(sums, row)
    return sums


@part
def _carry(rows: Grid, row: int) -> None:
    for limb in range(rows.shape[1] - 1):
        rows[row, limb + 1] += rows[row, limb] >> BITS
        rows[row, limb] &= _LIMB


@kernel
def products(a: Grid, b: Grid, width: int) -> Grid:
    """Row by row, carried. No limb given is beyond 28 bits, and one side has under 128 limbs."""
    result = np.zeros((len(a), width), np.int64)
    for row in range(len(a)):
        for i in range(a.shape[1]):
            for j in range(b.shape[1]):
                result[row, i + j] += a[row, i] * b[row, j]
        _carry(result, row)
    return result


@part
def _subtract(a: Grid, b: Grid, row: int, times: int, shift: int) -> None:
    for limb in range(b.shape[1]):
        a[row, limb + shift] -= times * b[row, limb]
    _carry(a, row)


@part
def _roughly(rows: Grid, row: int) -> float:
    value = 0.0
    for limb in range(rows.shape[1] - 1, -1, -1):
        value = value * (1 << BITS) + rows[row, limb]
    return value


@kernel
def divide(a: Grid, b: Grid, nearest: bool) -> Grid:
    """The quotients, rounded down or else half to even. If down, `a` becomes the remainders.

    `b` is positive, and `a` has as many limbs to spare as `b` has in all. Each digit is
    estimated in floats, and the next digit makes up for its error.
    """
    quotients = np.zeros((len(a), a.shape[1] - b.shape[1] + 1), np.int64)
    for row in range(len(a)):
        _carry(a, row)
        divisor = _roughly(b, row)
        for shift in range(quotients.shape[1] - 1, -1, -1):
            digit = round(_roughly(a, row) / math.ldexp(divisor, BITS * shift))
            if digit:
                quotients[row, shift] = digit
                _subtract(a, b, row, digit, shift)
        if a[row, -1] < 0:
            quotients[row, 0] -= 1
            _subtract(a, b, row, -1, 0)
        if nearest:
            a[row] *= 2
            _subtract(a, b, row, 1, 0)
            excess = _roughly(a, row)
            quotients[row, 0] += excess > 0 or (excess == 0 and quotients[row, 0] & 1 == 1)
        _carry(quotients, row)
    return quotients


@kernel
def to_floats(rows: Grid, exponent: int) -> Floats:
    """Each row times `2 ** exponent`, rounded once, half to even. The rows are spoilt."""
    floats = np.zeros(len(rows))
    for row in range(len(rows)):
        _carry(rows, row)
        top = rows.shape[1] - 1
        negative = rows[row, top] < 0
        if negative:
            for limb in range(top + 1):
                rows[row, limb] = -rows[row, limb]
            _carry(rows, row)
        while top and not rows[row, top]:
            top -= 1
        length = BITS * top + math.frexp(float(rows[row, top]))[1]
        # Keep what a float holds, subnormal or not, and then two more bits to round by.
        dropped = max(length - 53, -1074 - exponent) - 2
        kept = 0
        for limb in range(top + 1):
            digits, shift = rows[row, limb], BITS * limb - dropped
            if shift >= 0:
                kept |= digits << min(shift, 63)
            else:
                high = digits >> min(-shift, 63)
                kept |= high | (high << min(-shift, 63) != digits)
        rounded = math.ldexp(float((kept + 1 + (kept >> 2 & 1)) >> 2), exponent + dropped + 2)
        floats[row] = -rounded if negative else rounded
    return floats


@kernel
def to_words(rows: Grid, count: int) -> Grid:
    """The lowest `count` words of each row, in two's complement. The rows are carried."""
    words = np.zeros((len(rows), count), np.int64)
    top = rows.shape[1] - 1
    for row in range(len(rows)):
        _carry(rows, row)
        for limb in range((64 * count + BITS - 1) // BITS):
            digits = rows[row, min(limb, top)] >> min(BITS * max(limb - top, 0), 63) & _LIMB
            word, bits = divmod(BITS * limb, 64)
            words[row, word] |= digits << bits
            if bits > 64 - BITS and word + 1 < count:
                words[row, word + 1] |= digits >> (64 - bits)
    return words
