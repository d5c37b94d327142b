"""Makes the nodes of `consumption_trees` from events, and reads them.

Each side's events are a grid with a column for each, in stream order. Its rows are those named
below, and from `END` on they are a node's columns from `TIME` on.
"""

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.kernels.addresses import byte_at, word_at
from fyke.runtime.batch.kernels.consumption_trees import (
    EVENT,
    LIST,
    MATE,
    ROLE,
    ROW,
    TIE,
    TIME,
    TREE,
    WAITING,
    WAITS,
)
from fyke.runtime.batch.kernels.intrinsics import prefetch
from fyke.runtime.batch.kernels.jit import Grid, kernel, part

KEY, HELD, DOUBT, END = range(4)
"""The code of its key, its row among the facts of its side, whether it is unsure, and its time."""


@part
def next_event(a: Grid, b: Grid, in_a: int, in_b: int) -> int:
    """A bit for each role that the earliest event from these columns on could have."""
    has_a, has_b = in_a < a.shape[1], in_b < b.shape[1]
    if has_a and has_b:
        row = END + (a[END, in_a] == b[END, in_b])
        has_a, has_b = a[row, in_a] <= b[row, in_b], b[row, in_b] <= a[row, in_a]
    return int(0b0110 * has_a + 0b1001 * has_b)


@part
def side_of(role: int) -> int:
    return (role ^ (role < WAITS)) & 1


@part
def fill(nodes: Grid, node: int, event: int, role: int, events: Grid, at: int) -> None:
    nodes[node, TREE], nodes[node, LIST] = 0, 2 * events[KEY, at] + (role & 1)
    nodes[node, EVENT], nodes[node, MATE] = event, 0
    nodes[node, ROLE], nodes[node, ROW] = role, events[HELD, at]
    for row in range(END, len(events)):
        nodes[node, TIME - END + row] = events[row, at]


@kernel
def lay_out(
    nodes: Grid, node: int, sides: Grid, sizes: Ints, roles: int, timed: bool
) -> tuple[Ints, Grid]:
    """Fills the nodes from `node` on, for the `roles` whose bits are set.

    Each side's events are the addresses of their rows; that of `DOUBT` is of a mask, or 0. If
    `timed`, the last term is the event's time, and a seeker gets its complement. Gives the unsure
    nodes, and the moments of all.
    """
    first, moments = node, np.empty((2, len(nodes) - node), np.int64)
    unsure, count, in_a, in_b = np.empty(len(nodes) - node, np.int64), 0, 0, 0
    while in_a < sizes[0] or in_b < sizes[1]:
        has_a, has_b, event = in_a < sizes[0], in_b < sizes[1], node
        if has_a and has_b:
            row = END + (word_at(sides[0, END], in_a) == word_at(sides[1, END], in_b))
            a, b = word_at(sides[0, row], in_a), word_at(sides[1, row], in_b)
            has_a, has_b = a <= b, b <= a
        for role in range(4):
            side = side_of(role)
            if not (roles >> role & 1 and (has_b if side else has_a)):
                continue
            at, own = in_b if side else in_a, np.uint64(node)
            nodes[own, TREE], nodes[own, LIST] = 0, 2 * word_at(sides[side, KEY], at) + (role & 1)
            nodes[own, EVENT], nodes[own, MATE] = event, 0
            nodes[own, ROLE], nodes[own, ROW] = role, word_at(sides[side, HELD], at)
            for row in range(END, sides.shape[1]):
                nodes[own, np.uint64(TIME - END + row)] = word_at(sides[side, row], at)
            if timed and role < WAITS:
                nodes[own, TIME - END + sides.shape[1] - 1] ^= -1
            moments[0, node - first], moments[1, node - first] = nodes[own, TIME], nodes[own, TIE]
            if sides[side, DOUBT] and byte_at(sides[side, DOUBT], at):
                unsure[count] = node
                count += 1
            node += 1
        in_a, in_b = in_a + has_a, in_b + has_b
    return unsure[:count], moments


@kernel
def compact(nodes: Grid, kept: Ints, numbers: Ints, into: Grid) -> Grid:
    """Copies those nodes, in no tree, from row 1 on of a grid which may be their own.

    `numbers` has each node's new number, or 0. Gives their `TREE`, then `ROLE` to `TIE`.
    """
    columns = np.empty((2 + TIE - ROLE, len(kept)), np.int64)
    for at in range(len(kept)):
        node, old = at + 1, kept[at]
        for column in range(nodes.shape[1]):
            into[node, column] = nodes[old, column]
        columns[0, at] = into[node, TREE]
        for column in range(ROLE, TIE + 1):
            columns[1 + column - ROLE, at] = into[node, column]
        same = into[node, TIME] == into[at, TIME] and into[node, TIE] == into[at, TIE]
        into[node, EVENT] = into[at, EVENT] if same and at else node
        into[node, TREE], into[node, MATE] = 0, numbers[into[node, MATE]]
    return columns


@kernel
def relabel(nodes: Grid, rows: Ints, codes: Ints) -> None:
    """Gives the nodes from 1 on their events' new rows, and their keys' new codes."""
    for at in range(len(rows)):
        nodes[at + 1, ROW] = rows[at]
        nodes[at + 1, LIST] = 2 * codes[at] + (nodes[at + 1, ROLE] & 1)


@kernel
def by_age(nodes: Grid, live: Mask, earliest: int) -> tuple[Mask, Mask]:
    """Of the live nodes, those from that time on; and the older ones that waited then."""
    recent, waited = np.zeros(len(nodes), np.bool_), np.zeros(len(nodes), np.bool_)
    mates = np.zeros(len(nodes), np.int64)
    for node in range(1, len(nodes)):
        prefetch(nodes, min(node + 16, len(nodes) - 1) * nodes.shape[1] + MATE)
        recent[node] = live[node] and nodes[node, TIME] >= earliest
        if live[node] and not recent[node]:
            waited[node] = nodes[node, TREE] == WAITING
            mates[node] = nodes[node, MATE]
    for node in range(len(nodes)):
        waited[node] |= recent[mates[node]]
    return recent, waited


@kernel
def locate(nodes: Grid, ordered: Ints, times: Ints, ties: Ints) -> Ints:
    """For each moment, the first of the `ordered` nodes that has it, or 0."""
    found = np.zeros(len(times), np.int64)
    for each in range(len(times)):
        low, high, moment = 0, len(ordered), (times[each], ties[each])
        while low < high:
            middle = (low + high) >> 1
            if (nodes[ordered[middle], TIME], nodes[ordered[middle], TIE]) < moment:
                low = middle + 1
            else:
                high = middle
        if low < len(ordered) and (nodes[ordered[low], TIME], nodes[ordered[low], TIE]) == moment:
            found[each] = ordered[low]
    return found


@kernel
def read(nodes: Grid, which: Ints, first: int, stop: int) -> Grid:
    """A row for each of those columns. Each node is fetched from memory only once."""
    columns = np.empty((stop - first, len(which)), np.int64)
    for at, node in enumerate(which):
        prefetch(nodes, which[min(at + 16, len(which) - 1)] * nodes.shape[1] + first)
        for column in range(first, stop):
            columns[column - first, at] = nodes[node, column]
    return columns
