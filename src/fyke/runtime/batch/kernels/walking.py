"""Gives each arrival the first chain of partners that fits it, as the RETE runtime's walk does.

A row of `events` has an event's code among the marks, its moment, and its term of each test. The
arrivals come first. Each partner's candidates follow, in the order in which they are preferred, and
with moments that ascend in that order.
"""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.jit import Grid, IntsOut, kernel, part

CODE, TIME, TIE, TERMS = range(4)


@part
def _unspent(events: Grid, marks: IntsOut, spent: int, skips: IntsOut, at: int, stop: int) -> int:
    """The first from `at` on. All between a spent event and its entry in `skips` are spent too."""
    found = at
    while found < stop and marks[events[found, CODE]] & spent:
        found = skips[found]
    while at < found:
        following = skips[at]
        skips[at], at = found, following
    return found


@part
def _first_beyond(events: Grid, event: int, first: int, stop: int) -> int:
    time, tie = events[event, TIME], events[event, TIE]
    while first < stop:
        middle = (first + stop) >> 1
        own = events[middle, TIME]
        if own < time or (own == time and events[middle, TIE] <= tie):
            first = middle + 1
        else:
            stop = middle
    return first


@kernel
def walk(
    events: Grid, firsts: Grid, stops: Grid, laters: Ints, earliers: Ints,
    marks: IntsOut, spent: int, arrival_gets: int, taken: Grid,
) -> int:  # fmt: skip
    """Fills a column of `taken` with the events of each match, and gives their number.

    The nth partner of an arrival is in its range of the nth `firsts` and `stops`. A test is between
    two places of the chain, the arrival's being 0, and holds if its terms add up to less than 0.
    """
    depth, skips, count = len(firsts), np.arange(1, len(events) + 1), 0
    chain, refused = np.zeros(depth + 1, np.int64), np.zeros(depth + 1, np.bool_)
    for arrival in range(firsts.shape[1]):
        chain[0], place, at, refused[1] = arrival, 1, firsts[0, arrival], False
        while place:
            at = _unspent(events, marks, spent, skips, at, stops[place - 1, arrival])
            if at >= stops[place - 1, arrival]:
                # Unless a test was to blame, a later event in the place before would leave fewer.
                place -= 1
                at = chain[place] + 1 if refused[place + 1] else len(events)
                refused[place] |= refused[place + 1]
                continue
            fits, chain[place] = True, at
            for test in range(len(laters)):
                if laters[test] == place:
                    fits &= events[at, TERMS + test] < -events[chain[earliers[test]], TERMS + test]
            if not fits:
                refused[place], at = True, at + 1
            elif place < depth:
                at = _first_beyond(events, at, firsts[place, arrival], stops[place, arrival])
                place += 1
                refused[place] = False
            else:
                for each in range(depth + 1):
                    taken[each, count] = chain[each]
                    marks[events[chain[each], CODE]] |= spent if each else arrival_gets
                count, place, at = count + 1, 0 if arrival_gets else 1, chain[1] + 1
    return count
