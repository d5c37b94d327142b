"""Runs of consecutive numbers, as views of one array that nobody can change."""

import numpy as np

from fyke.columns.buffers import Ints

_MOST = 1 << 20
_numbers: Ints = np.arange(0)


def counting(start: int, stop: int) -> Ints:
    """`np.arange`, which for a large batch is a pass over memory. Neither end may be negative."""
    global _numbers
    if stop > len(numbers := _numbers):
        if stop > _MOST:
            return np.arange(start, stop)
        numbers = np.arange(1 << (stop - 1).bit_length())
        numbers.flags.writeable = False
        _numbers = numbers
    return numbers[start:stop]


def is_counting(values: Ints) -> bool:
    """True only if each value is its own position, and mostly if `counting` made them."""
    return values.base is _numbers and len(values) > 1 and values[0] == 0 and values[1] == 1
