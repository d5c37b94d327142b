"""A tree of rows of integers, which finds those that are nowhere above a given row.

The tree is a heap: node 1 is the root, and each node has each column's least value below it.
The last `len(tree) // 2` nodes each stand for `LEAF` rows.
"""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.jit import Grid, IntsOut, kernel, part

LEAF = 4


@kernel
def least_below(rows: Grid) -> Grid:
    leaves = 1
    while leaves * LEAF < len(rows):
        leaves *= 2
    tree = np.full((2 * leaves, rows.shape[1]), np.iinfo(np.int64).max)
    for row in range(len(rows)):
        node = leaves + row // LEAF
        for column in range(rows.shape[1]):
            tree[node, column] = min(tree[node, column], rows[row, column])
    for node in range(leaves - 1, 0, -1):
        for column in range(rows.shape[1]):
            tree[node, column] = min(tree[2 * node, column], tree[2 * node + 1, column])
    return tree


@part
def _within(rows: Grid, row: int, limits: Grid, each: int) -> bool:
    within = True
    for column in range(rows.shape[1]):
        within &= rows[row, column] <= limits[each, column]
    return within


@kernel
def find_within(
    tree: Grid, rows: Grid, limits: Grid, first: int, found: IntsOut, enough: int
) -> Ints:
    """Puts in `found` the first column of the rows within each row of `limits`, from `first` on.

    Gives how many each has. It stops once there are `enough`, beyond which all rows must fit.
    """
    counts, leaves, used = np.zeros(len(limits) - first, np.int64), len(tree) // 2, 0
    for each in range(first, len(limits)):
        node, before = 1, used
        while node:
            if _within(tree, node, limits, each):
                if node < leaves:
                    node *= 2
                    continue
                start = (node - leaves) * LEAF
                for row in range(start, min(start + LEAF, len(rows))):
                    if _within(rows, row, limits, each):
                        found[used] = rows[row, 0]
                        used += 1
            while node & 1:
                node >>= 1
            node += 1 if node else 0
        counts[each - first] = used - before
        if used >= enough:
            return counts[: each + 1 - first]
    return counts
