"""Tests facts against the constants of many alpha nodes."""

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.kernels.jit import Grid, kernel, prefetch

LESS, EQUAL, GREATER = 1, 2, 4
_AHEAD = 48


@kernel
def codes_by_value(values: Ints, first: int, by_value: Ints) -> Ints:
    """`by_value` starts at the value `first`, and its ends stand for all that lies beyond."""
    codes, last = np.empty(len(values), np.int64), first + (len(by_value) - 1)
    for row in range(len(values)):
        codes[row] = by_value[min(max(values[row], first), last) - first]
    return codes


@kernel
def keep_passing(
    pairs: Grid, count: int, values: Ints, valid: Mask, constants: Ints, outcomes: int
) -> int:
    """Of the first `count` pairs, moves to the front those whose comparison has such an outcome.

    Each starts with a row of `values` and one of `constants`. Gives how many there are. The rows
    mostly lie far apart, and to wait for each in turn would take most of the time.
    """
    kept = 0
    for each in range(count):
        prefetch(values, pairs[min(each + _AHEAD, count - 1), 0])
        row, node = pairs[each, 0], pairs[each, 1]
        value, constant = values[row], constants[node]
        outcome = LESS * (value < constant) + EQUAL * (value == constant)
        outcome += GREATER * (value > constant)
        pairs[kept, 0], pairs[kept, 1], pairs[kept, 2] = row, node, pairs[each, 2]
        kept += (outcome & outcomes != 0) & (len(valid) == 0 or valid[row])
    return kept
