"""Pairs events off where conditions beyond the terms have a say, without making all pairs.

In a round some arrivals list their nearest candidates, which are judged on columns and taken in
order. Those whose lists prove too short list more, and all are taken again, until none is short.
How many arrive in a round adapts to the work that it took, and never shows in the output.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from fyke.columns.arrays import Ints
from fyke.runtime.batch.column import raised
from fyke.runtime.batch.consumption.lists import Lists
from fyke.runtime.batch.consumption.order import arrival_mark
from fyke.runtime.batch.consumption.shape import Shape
from fyke.runtime.batch.evaluation import sift
from fyke.runtime.batch.index import CHUNK
from fyke.runtime.batch.kernels import consumption
from fyke.runtime.batch.kernels.consumption_trees import EVENT, NEWER, transplant
from fyke.runtime.batch.kernels.jit import Grid
from fyke.runtime.batch.moments import sorted_rows
from fyke.runtime.batch.store import with_room
from fyke.runtime.batch.tokens import Tokens

_WORTHWHILE = 1 << 15
"""A round with far fewer candidates than this is mostly overhead."""

Judge: TypeAlias = Callable[[Tokens], tuple[Tokens, Ints | None]]
"""Gives the matches among candidates, failed ones too, and their rows (None if all)."""


class Rounds:
    def __init__(self, shape: Shape) -> None:
        self._shape, self._most = shape, 256
        self._marks: Ints = np.zeros(0, np.int64)

    def run(self, lists: Lists, first: int, judge: Judge) -> Iterator[Grid]:
        """Lets the events from node `first` on arrive. Gives the seekers and waiters taken."""
        while first < len(lists.nodes):
            first, taken = self._round(lists, first, judge)
            spent = taken[0 if self._shape.selection.spends_arrival else 1 : 2, taken[2] == 0]
            consumption.spend(lists.nodes, lists.roots, spent.ravel())
            if taken.size:
                yield taken[:2]

    def _round(self, lists: Lists, first: int, judge: Judge) -> tuple[int, Grid]:
        """Gives the first node that it did not get through, and the matches taken before it."""
        nodes, roots, near = lists.nodes, lists.roots, self._shape.near
        reached, seekers, nexts = consumption.arrive(nodes, roots, first, self._most, near)
        matches = taken = np.zeros((3, 0), np.int64)
        short, listed, made, stop = np.arange(len(seekers)), np.zeros_like(seekers), 0, first
        while len(short) and (made < CHUNK or stop == first):
            width = 2 + 2 * int(listed[short].mean())
            short = short[: max(1, CHUNK // width)]
            own, listed[short] = nexts[short], listed[short] + width
            pairs = consumption.propose(nodes, roots, seekers[short], own, near, width)
            nexts[short], made = own, made + pairs.shape[1]
            matches = np.concatenate([matches, self._judged(lists, pairs, judge)], axis=1)
            taken, short = self._taken(nodes, matches, seekers, nexts)
            stop = int(nodes[seekers[short[0]], EVENT]) if len(short) else reached
        if len(short):
            undone, taken = np.arange(stop, reached), taken[:, taken[0] < stop]
            transplant(nodes, roots, undone, np.zeros_like(undone))
        if made > 2 * _WORTHWHILE + 4 * len(seekers):
            self._most = max(16, self._most // 2)
        elif made < _WORTHWHILE and reached < len(nodes):
            self._most = min(CHUNK, 2 * self._most)
        return stop if len(short) else reached, taken

    def _judged(self, lists: Lists, pairs: Grid, judge: Judge) -> Grid:
        """A column for each pair that matches: its two nodes, and 1 if all its answers failed."""
        matches, kept = sift(self._shape.tests, lists.tokens(*pairs))
        rows = np.arange(pairs.shape[1]) if kept is None else kept
        if matches:
            matches, kept = judge(matches)
            rows = rows if kept is None else rows[kept]
        verdicts = np.full(pairs.shape[1], -1)
        verdicts[rows] = 1
        verdicts[rows if matches.failed is None else rows[~raised(matches.failed)]] = 0
        rows = np.flatnonzero(verdicts >= 0)
        return np.array([*pairs.take(rows, axis=1), verdicts[rows]])

    def _taken(self, nodes: Grid, matches: Grid, seekers: Ints, nexts: Ints) -> tuple[Grid, Ints]:
        """The matches that are not dropped, in order, and which seekers' lists were too short.

        The end of a list is taken like a failed match: only if its arrival is still free.
        """
        cut, known = np.flatnonzero(nexts), matches.shape[1]
        rows = np.concatenate([matches, [seekers[cut], nexts[cut], np.ones_like(cut)]], axis=1)
        events = nodes[rows[:2], EVENT]
        keys = [events[0], -events[1] if self._shape.near == NEWER else events[1], rows[0]]
        order = sorted_rows(keys)
        events[1, known:] = events[0, known:]
        grid, mark = np.array([*events, rows[0]]), arrival_mark(self._shape.selection)
        grid, self._marks = grid.take(order, axis=1), with_room(self._marks, len(nodes))
        failed = rows[2, order] > 0
        order = order[consumption.take_in_order(grid, 2, grid[0], failed, self._marks, mark)]
        self._marks[events] = 0
        return matches[:, order[order < known]], np.sort(cut[order[order >= known] - known])
