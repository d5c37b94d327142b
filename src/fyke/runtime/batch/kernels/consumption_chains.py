"""Keeps the pairs of a two-event selection right while events enter and leave the past.

The pairs are a stable matching: a waiter prefers the earliest seeker, and a seeker the nearest
waiter. One change unsettles one node, which takes the mate of at most one other, and so on (Blum,
Roth and Rothblum, "Vacancy chains and equilibration in senior-level labor markets"). So a revision
costs one search for each pair that changes, however far back it is.

Each list has three trees. The last two tests bound the times: a node's own, and its mate's. Most
revisions are of recent events, so new seekers are only stacked, and their mates are in no tree.
They are planted once a revision has too many of them to pass. Most waiters are soon taken, so
during a call a list's newest are on a *shelf* instead of in its tree: their count, then the nodes
in stream order.
"""

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.consumption_trees import (
    EVENT,
    LIST,
    MATE,
    NEWER,
    OLDER,
    OWN,
    ROLE,
    STACKED,
    TIME,
    TREE,
    WAITING,
    WAITS,
    ask,
    following,
    plant,
    precedes,
    stack,
    uproot,
    within,
)
from fyke.runtime.batch.kernels.intrinsics import prefetch
from fyke.runtime.batch.kernels.jit import Grid, IntsOut, kernel, part

TAKEN, SEEKERS = WAITING + 1, WAITING + 2
_NO_MATE = -(2**63)
_DEEPEST = 64
"""How many stacked seekers a search may pass."""
SHELVES, _SHELVED = 32, 31
"""Lists share so many shelves, each of so many nodes."""
_ON_SHELF = STACKED - 1


@part
def _nearer(nodes: Grid, a: int, b: int, near: int) -> bool:
    """Whether a seeker prefers `a` to `b`, which may be no node."""
    return not b or (precedes(nodes, b, a) if near == NEWER else precedes(nodes, a, b))


@part
def _clear(nodes: Grid, roots: Grid, shelves: Grid, shelf: int, left: int) -> None:
    """Plants all but the newest `left`."""
    gone = shelves[shelf, 0] - left
    for at in range(gone):
        plant(nodes, roots, shelves[shelf, 1 + at], WAITING)
    for at in range(left):
        shelves[shelf, 1 + at] = shelves[shelf, 1 + at + gone]
    shelves[shelf, 0] = left


@part
def _shelve(nodes: Grid, roots: Grid, shelves: Grid, node: int) -> bool:
    """Whether it could, which is if it follows all in its tree."""
    own = nodes[node, LIST]
    shelf = own & (SHELVES - 1)
    is_taken = nodes[shelves[shelf, 1], LIST] != own
    if is_taken or shelves[shelf, 0] == _SHELVED:
        _clear(nodes, roots, shelves, shelf, 0 if is_taken else _SHELVED - 8)
    if not _nearer(nodes, node, roots[own, 2 * WAITING - 1], NEWER):
        return False
    at = shelves[shelf, 0] = shelves[shelf, 0] + 1
    while at > 1 and precedes(nodes, node, shelves[shelf, at - 1]):
        shelves[shelf, at] = shelves[shelf, at - 1]
        at -= 1
    shelves[shelf, at], nodes[node, TREE] = node, _ON_SHELF
    return True


@part
def _lift(nodes: Grid, roots: Grid, shelves: Grid, node: int) -> None:
    """Takes it off its shelf, or out of its tree."""
    if nodes[node, TREE] != _ON_SHELF:
        uproot(nodes, roots, node)
        return
    shelf = nodes[node, LIST] & (SHELVES - 1)
    at = shelves[shelf, 0] = shelves[shelf, 0] - 1
    moved, nodes[node, TREE] = shelves[shelf, at + 1], 0
    while moved != node:
        moved, shelves[shelf, at] = shelves[shelf, at], moved
        at -= 1


@part
def _best_shelved(nodes: Grid, shelves: Grid, seeker: int, near: int, limits: IntsOut) -> int:
    shelf = nodes[seeker, LIST] & (SHELVES - 1)
    count = shelves[shelf, 0] if nodes[shelves[shelf, 1], LIST] == nodes[seeker, LIST] else 0
    for at in range(count):
        found = shelves[shelf, count - at if near == NEWER else at + 1]
        if (
            nodes[found, OWN] <= limits[0]
            and within(nodes, found, OWN, limits)
            and precedes(nodes, found, seeker)
        ):
            return int(found)
    return 0


@part
def _settle(nodes: Grid, roots: Grid, shelves: Grid, node: int, mate: int, near: int) -> None:
    """It must have been lifted."""
    waits, time = nodes[node, ROLE] & WAITS, nodes[mate, TIME]
    bound = time if near == NEWER and not waits else ~time
    nodes[node, MATE] = mate
    nodes[node, ((nodes.shape[1] + OWN) >> 1) - 1] = bound if mate else _NO_MATE
    is_shelved = waits and not mate and _shelve(nodes, roots, shelves, node)
    if not is_shelved and nodes[mate if waits else node, TREE] != STACKED:
        plant(nodes, roots, node, SEEKERS if not waits else TAKEN if mate else WAITING)


@part
def _is_willing(nodes: Grid, other: int, node: int, near: int) -> bool:
    """Whether `other` can have `node` as its mate, and prefers it to the one it has."""
    if nodes[node, ROLE] & WAITS:
        return precedes(nodes, node, other) and _nearer(nodes, node, nodes[other, MATE], near)
    return precedes(nodes, other, node) and _nearer(nodes, node, nodes[other, MATE], OLDER)


@part
def _plant_stack(nodes: Grid, roots: Grid, own: int) -> None:
    seeker, roots[own, -1] = roots[own, -1], 0
    while seeker:
        older, mate = nodes[seeker, OLDER], nodes[seeker, MATE]
        if nodes[seeker, TREE] == STACKED:
            for each in range(2 if mate and nodes[mate, MATE] == seeker else 1):
                plant(nodes, roots, mate if each else seeker, TAKEN if each else SEEKERS)
        seeker = older


@part
def _best_stacked(
    nodes: Grid, roots: Grid, node: int, near: int, revised: int, limits: IntsOut
) -> int:
    """Among the stacked seekers or their mates. None before the `revised` node can change."""
    waits, seeker, best = nodes[node, ROLE] & WAITS, roots[nodes[node, LIST], -1], 0
    for _ in range(_DEEPEST):
        if not seeker or precedes(nodes, seeker, revised):
            return best
        found = seeker if waits else nodes[seeker, MATE]
        if (
            nodes[seeker, TREE] == STACKED
            and seeker != node
            and within(nodes, found, OWN, limits)
            and _nearer(nodes, found, best, OLDER if waits else near)
            and _is_willing(nodes, found, node, near)
        ):
            best = found
        seeker = nodes[seeker, OLDER]
    _plant_stack(nodes, roots, nodes[node, LIST])
    return 0


@part
def _best_mate(
    nodes: Grid, roots: Grid, shelves: Grid, node: int, near: int, revised: int, limits: IntsOut
) -> int:
    """The one that it prefers, among the willing. Unless a node is `revised`, it is the newest."""
    waits, time = nodes[node, ROLE] & WAITS, nodes[node, TIME]
    ask(nodes, node, limits)
    limits[-1] = time if near == NEWER and waits else ~time
    best = _best_stacked(nodes, roots, node, near, revised, limits) if revised else 0
    preferred = OLDER if waits else near
    shelved = 0 if waits else _best_shelved(nodes, shelves, node, near, limits)
    if shelved and _nearer(nodes, shelved, best, near):
        best = shelved
    for tree in range(SEEKERS if waits else WAITING, SEEKERS + 1 if waits else SEEKERS):
        found, is_beaten = 0, shelved > 0 and near == NEWER
        while not is_beaten if tree == WAITING else revised > 0:
            found = following(nodes, roots, node, tree, found, preferred, limits)
            if not found or not _nearer(nodes, found, best, preferred):
                break
            if _is_willing(nodes, found, node, near):
                best = found
                break
    return best


@part
def _own_waiter(nodes: Grid, seeker: int) -> int:
    own = seeker + 1 < len(nodes) and nodes[seeker + 1, EVENT] == nodes[seeker, EVENT]
    return seeker + 1 if own else 0


@part
def _note(changes: Grid, count: int, turn: int, a: int, b: int, a_waits: int, sign: int) -> int:
    changes[count, 0], changes[count, 3] = turn, sign
    changes[count, 1], changes[count, 2] = (b, a) if a_waits else (a, b)
    return count + 1


@part
def _copy(rows: Grid, into: Grid) -> None:
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            into[row, column] = rows[row, column]


@kernel
def follow_chains(
    nodes: Grid, roots: Grid, script: Ints, turns: Ints, mates: IntsOut,
    near: int, spends_arrival: bool,
) -> Grid:  # fmt: skip
    """The script has nodes that follow all others of their lists, and complements of revisions.

    A revision is a place in `turns`, which has the node that enters, or if negated leaves. `mates`
    is for the last nodes, and gets the waiter that each takes on arrival. Gives a row for each
    change that a revision makes: that revision, the seeker, the waiter, and 1 or -1.
    """
    limits = np.empty((nodes.shape[1] - OWN) >> 1, np.int64)
    changes, count = np.empty((8 * len(turns) + 16, 4), np.int64), 0
    shelves = np.zeros((SHELVES, _SHELVED + 1), np.int64)
    for at in range(len(script)):
        given, coming = script[at], max(script[min(at + 8, len(script) - 1)], 0) * nodes.shape[1]
        for column in range(0, 24, 8):
            prefetch(nodes, coming + column)
        node = given if given > 0 else abs(turns[~given])
        revised, leaves = 0 if given > 0 else node, given < 0 and turns[~given] < 0
        if spends_arrival and not leaves and nodes[node, EVENT] != node:
            continue  # It waits only if its seeker finds nothing.
        if not (revised or nodes[node, ROLE] & WAITS):
            stack(nodes, roots, node)
        while node:
            if count + 2 > len(changes):
                full, changes = changes, np.empty((2 * len(changes), 4), np.int64)
                _copy(full, changes)
            waits, mate = nodes[node, ROLE] & WAITS, 0
            if not leaves and (revised or not waits):
                mate = _best_mate(nodes, roots, shelves, node, near, revised, limits)
            left, own, other = nodes[node if leaves else mate, MATE], node, mate
            for _ in range(2 if mate else 1):
                _lift(nodes, roots, shelves, own)
                if not leaves:
                    _settle(nodes, roots, shelves, own, other, near)
                own, other = other, own
            if leaves:
                nodes[node, TREE] = nodes[node, MATE] = 0
                if left:
                    count = _note(changes, count, ~given, node, left, waits, -1)
                node, leaves = left, False
                continue
            if not mate:
                node = _own_waiter(nodes, node) if spends_arrival and not waits else 0
                continue
            if revised:
                count = _note(changes, count, ~given, node, mate, waits, 1)
            else:
                mates[node - len(nodes)] = mate
            if left:
                count = _note(changes, count, ~given, left, mate, waits, -1)
            elif waits and spends_arrival:
                left, leaves = _own_waiter(nodes, mate), True
            node = left
    for shelf in range(SHELVES):
        _clear(nodes, roots, shelves, shelf, 0)
    return changes[:count]
