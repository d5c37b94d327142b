"""Counts the distinct values of a key's windows, at the cost of how far each is from the last.

An event counts in a window if the last one with its key and value is before the window. The table
has a row for each event, and row 0 stands for none. The row of a key's first event has its cursor.
"""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.jit import Grid, IntsOut, kernel, part

FIRST, _PREVIOUS, _NEXT, _EQUAL_BEFORE, _EQUAL_AFTER, _BEFORE, _LAST, _COUNT = range(8)
LINKS = 8
"""The columns of the table."""
_NO_VALUE = 1 << 62


@kernel
def link_keys(links: Grid, first: int, previous: Ints) -> None:
    for each, before in enumerate(previous):
        row = first + each
        links[row, FIRST] = links[before, FIRST] if before else row
        links[row, _PREVIOUS], links[before, _NEXT] = before, row


@kernel
def link_values(links: Grid, first: int, codes: Ints, newest: IntsOut) -> None:
    """`codes` number the pairs of a key and a value, and `newest` has the last row of each."""
    for each, code in enumerate(codes):
        row = first + each
        if code < 0:
            links[row, _EQUAL_BEFORE] = _NO_VALUE
        else:
            links[row, _EQUAL_BEFORE], links[newest[code], _EQUAL_AFTER] = newest[code], row
            newest[code] = row


@part
def _is_last_equal(links: Grid, row: int, last: int) -> bool:
    return links[row, _EQUAL_BEFORE] != _NO_VALUE and not 0 < links[row, _EQUAL_AFTER] <= last


@kernel
def count_between(links: Grid, befores: Ints, lasts: Ints, order: Ints) -> Ints:
    """Among a key's events after one row and up to another. It takes them in that `order`."""
    counts = np.zeros(len(lasts), np.int64)
    for each in order:
        if not lasts[each]:
            continue
        key = links[lasts[each], FIRST]
        before, last, count = links[key, _BEFORE], links[key, _LAST], links[key, _COUNT]
        if befores[each] >= last or lasts[each] <= before:
            before, last, count = befores[each], befores[each], 0
        while last < lasts[each]:
            last = links[last, _NEXT] if last else key
            count += links[last, _EQUAL_BEFORE] <= before
        while before > befores[each]:
            count += _is_last_equal(links, before, last)
            before = links[before, _PREVIOUS]
        while last > lasts[each]:
            count -= links[last, _EQUAL_BEFORE] <= before
            last = links[last, _PREVIOUS]
        while before < befores[each]:
            before = links[before, _NEXT] if before else key
            count -= _is_last_equal(links, before, last)
        links[key, _BEFORE], links[key, _LAST], links[key, _COUNT] = before, last, count
        counts[each] = count
    return counts
