"""Tests facts against the constants of many alpha nodes."""

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.kernels.intrinsics import prefetch
from fyke.runtime.batch.kernels.jit import IntsOut, kernel

LESS, EQUAL, GREATER = 1, 2, 4
_AHEAD = 48


@kernel
def find_by_value(values: Ints, first: int, by_value: Ints) -> tuple[Ints, Ints]:
    """The rows whose value has a code, and those codes.

    `by_value` starts at the value `first`, and its ends stand for all that lies beyond.
    """
    rows, last = np.empty(len(values), np.int64), first + (len(by_value) - 1)
    kept = 0
    for row in range(len(values)):
        prefetch(values, row + 8 * _AHEAD)
        rows[np.uint64(kept)] = row
        kept += by_value[np.uint64(min(max(values[row], first), last) - first)] >= 0
    codes = np.empty(kept, np.int64)
    for each in range(kept):
        codes[each] = by_value[np.uint64(values[np.uint64(rows[each])] - first)]
    return rows[:kept], codes


@kernel
def keep_passing(
    rows: IntsOut,
    nodes: IntsOut,
    owners: IntsOut,
    values: Ints,
    valid: Mask,
    constants: Ints,
    outcomes: int,
) -> int:
    """Moves to the front the pairs whose comparison has such an outcome, and gives their number.

    Each is a row of `values` and a node's place in `constants`. The rows mostly lie far apart, and
    to wait for each in turn would take most of the time.
    """
    kept, count = 0, len(rows)
    for each in range(count):
        prefetch(values, rows[np.uint64(min(each + _AHEAD, count - 1))])
        row, node = rows[each], nodes[each]
        value, constant = values[np.uint64(row)], constants[np.uint64(node)]
        outcome = LESS << ((value >= constant) + (value > constant))
        at = np.uint64(kept)
        rows[at], nodes[at], owners[at] = row, node, owners[each]
        kept += (outcome & outcomes != 0) & (len(valid) == 0 or valid[np.uint64(row)])
    return kept
