"""Decides, change by change, which plain facts are live."""

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.kernels.jit import Grid, IntsOut, kernel


@kernel
def apply_changes(
    by_id: IntsOut, by_key: IntsOut, codes: Grid, count: int, ids: Ints, keys: Ints, inserts: Mask
) -> tuple[Mask, Ints]:
    """Inserts and retracts facts, given as the codes of their ids and keys (-1 if there is none).

    `by_id` and `by_key` have 1 more than the row of the live fact with each code, or 0. `codes` has
    both codes of the `count` rows so far, and gains a row for each insertion that is no redelivery.
    Gives which changes gained a row, and the row that each took away, or -1.
    """
    added, taken = np.zeros(len(ids), np.bool_), np.full(len(ids), -1)
    for each, id in enumerate(ids):
        key = keys[each]
        holder = by_id[id] if id >= 0 else 0
        if inserts[each]:
            if holder:
                continue
            holder = by_key[key] if key >= 0 else 0
        if holder:
            taken[each] = holder - 1
            by_id[codes[holder - 1, 0]] = 0
            if codes[holder - 1, 1] >= 0:
                by_key[codes[holder - 1, 1]] = 0
        if inserts[each]:
            added[each] = True
            codes[count, 0], codes[count, 1] = id, key
            count += 1
            by_id[id] = count
            if key >= 0:
                by_key[key] = count
    return added, taken
