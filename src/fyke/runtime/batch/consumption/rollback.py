"""The selection of a two-event rule whose events can be retracted, or come late.

Where keys and terms decide, a revision follows the chain of pairs that change. Otherwise, as while
a compared value has raised, the keys that it touches are paired off anew from the horizon.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import pairwise, zip_longest
from typing import NamedTuple

import numpy as np

from fyke.columns.arrays import Ints
from fyke.model.times import DAWN
from fyke.network.dress import BetaDCluster, DState, TerminalDCluster
from fyke.network.nodes import FilterNode
from fyke.runtime.batch.column import NO_INTS, rows_where
from fyke.runtime.batch.consumption.lists import Lists
from fyke.runtime.batch.consumption.marks import Marks
from fyke.runtime.batch.consumption.order import arrival_mark
from fyke.runtime.batch.consumption.rounds import Rounds
from fyke.runtime.batch.consumption.shape import shape_of
from fyke.runtime.batch.evaluation import sift
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.kernels import consumption_trees as n
from fyke.runtime.batch.kernels.consumption_chains import SHELVES, follow_chains
from fyke.runtime.batch.kernels.consumption_nodes import by_age, locate
from fyke.runtime.batch.kernels.jit import Grid
from fyke.runtime.batch.kernels.ordering import count_earlier
from fyke.runtime.batch.moments import Moments, firsts_in, sorted_rows
from fyke.runtime.batch.store import with_room
from fyke.runtime.batch.tokens import Tokens

_LATE, _GONE = range(2)
"""The order of a step's changes. Its ordinary events are last."""


class Replayed(NamedTuple):
    fired: Tokens | None
    """The matches of the ordinary events, in order. Here and below, failed ones are marked."""
    lost: tuple[Tokens, Moments] | None
    gained: tuple[Tokens, Moments] | None
    """The past matches that revisions took away and added, with the steps of those revisions."""


class Rollback:
    """For a rule that `joins_two` events, and has only conditions besides."""

    def __init__(
        self, joins: Mapping[int, BetaDCluster], cluster: TerminalDCluster, horizon: int
    ) -> None:
        shape = shape_of(cluster, joins)
        assert shape
        self._shape, self._horizon, self._lists = shape, horizon, Lists(shape, revisable=True)
        self._alphas = [side.state.input.id for side in shape.sides]
        checks = [t for s in cluster.node.stages if isinstance(s, FilterNode) for t in s.tests]
        self._judge, self._rounds = partial(sift, checks), Rounds(shape)
        self._chains = shape.decided and arrival_mark(shape.selection) and not shape.is_symmetric
        self._planted = True
        """Whether the trees and mates are as the chains need them."""
        self._ordered, self._count = NO_INTS, 0
        """The nodes in stream order, and their count; but for those in `_late`."""
        self._late = NO_INTS
        self._live = np.zeros(1, np.bool_)
        """By node: whether it has entered, and not left."""

    def run(
        self,
        come: Mapping[int, Facts],
        late: Mapping[int, tuple[Facts, Moments]],
        gone: Mapping[int, tuple[Moments, Moments]],
        clock: int,
    ) -> Replayed:
        """All by alpha node; late and retracted events come with the steps of their revisions."""
        lists, own = self._lists, set(self._alphas)
        lates, _ = self._enter([late[id][0] if id in late else None for id in self._alphas])
        timely, moments = self._enter([come.get(id) for id in self._alphas])
        if len(lates):
            self._late = lists.in_order(np.concatenate([self._late, lates]))
        first, self._count = self._count, self._count + len(timely)
        self._ordered = with_room(self._ordered, self._count)
        self._ordered[first : self._count] = timely
        parts = [np.zeros((4, 0), np.int64)]
        parts += (self._turns(late[i][0].moments(), late[i][1], _LATE) for i in own & late.keys())
        parts += (self._turns(*gone[id], _GONE) for id in own & gone.keys())
        turns = np.concatenate(parts, axis=1)
        turns = turns.take(sorted_rows(list(turns)), axis=1)
        turns = turns.take(_firsts(turns), axis=1)  # An event may pass both alpha nodes.
        places = count_earlier(*moments, turns[0], 0, turns[1])
        chained = self._chains and lists.is_sure()
        pairs, changes = (self._chained if chained else self._redone)(timely, turns, places)
        replayed = self._replayed(pairs, turns, changes, judged=not chained)
        if lists.is_overgrown():
            self._forget(max(clock - self._horizon, DAWN))
        return replayed

    def restore(self, waiting: Callable[[DState], Facts | None], marks: Marks) -> None:
        """Takes the events that wait in each side's DState. No revision can reach them."""
        events = [waiting(side.state) if side.waits else None for side in self._shape.sides]
        given = self._lists.admit([each and marks.unspent(each) for each in events], {})
        self._all_live(self._lists.add(given, seek=False)[0])
        self._planted = False

    def sizes(self) -> Iterator[tuple[int, int]]:
        return self._lists.sizes()

    def partials(self, clock: int, limit: int) -> int:
        return self._lists.partials(clock, limit)

    def _enter(self, events: list[Facts | None]) -> tuple[Ints, Moments]:
        added = self._lists.add(self._lists.admit(events, {}))
        self._live = with_room(self._live, len(self._lists.nodes))
        return added

    def _turns(self, events: Moments, steps: Moments, change: int) -> Grid:
        """A column for each node of these events, at most four: its step, `change`, and itself."""
        nodes = self._lists.nodes
        held = self._ordered[: self._count], self._late
        firsts = np.maximum(*(locate(nodes, each, *events) for each in held))
        near = firsts[:, None] + np.arange(4)
        same = nodes[np.minimum(near, len(nodes) - 1), n.EVENT] == firsts[:, None]
        rows, _ = own = np.nonzero(same & (near < len(nodes)) & (firsts > 0)[:, None])
        signed = -near[own] if change == _GONE else near[own]
        return np.array([*steps.take(rows), np.full_like(rows, change), signed])

    def _chained(self, timely: Ints, turns: Grid, places: Ints) -> tuple[Grid, Grid]:
        """Each of the `turns` comes after so many of the `timely` nodes as `places` says.

        Gives the seekers and waiters of the ordinary matches; and a row for each change that a
        revision makes: its turn, the seeker, the waiter, and 1 or -1.
        """
        lists, shape = self._lists, self._shape
        grids, rule = (lists.nodes, lists.roots), (shape.near, shape.selection.spends_arrival)
        if not self._planted:
            live = lists.in_order(np.flatnonzero(self._live))
            follow_chains(*grids, live, NO_INTS, np.empty(len(lists.nodes), np.int64), *rule)
            self._planted = True
        first = len(lists.nodes) - len(timely)
        self._live[first : len(lists.nodes)] = True
        self._apply(turns[3])
        script = np.insert(timely, places, ~np.arange(len(places)))
        if shape.keeps_keys_apart and SHELVES < len(lists.roots) < len(script):
            # A key at a time, whose nodes then stay in the cache. NumPy is quick at short keys.
            codes = lists.nodes[:, n.LIST]
            keys = np.insert(codes[first:], places, codes[np.abs(turns[3])]) >> 1
            script = script.take(np.argsort(keys.astype(np.uint16), kind="stable"))
        mates = np.zeros(len(timely), np.int64)
        changes = follow_chains(*grids, script, turns[3], mates, *rule)
        seekers = rows_where(mates > 0)
        return np.array([seekers + first, mates.take(seekers)]), changes

    def _apply(self, nodes: Ints) -> None:
        self._live[nodes[nodes > 0]] = True
        self._live[-nodes[nodes < 0]] = False

    def _redone(self, timely: Ints, turns: Grid, places: Ints) -> tuple[Grid, Grid]:
        """As `_chained`, a revision or a stretch of ordinary events at a time."""
        nodes = self._lists.nodes
        nodes[:, n.TREE] = nodes[:, n.MATE] = self._lists.roots[:] = 0
        self._planted = False
        keys = nodes[:, n.LIST] >> 1 if self._shape.keeps_keys_apart else np.zeros(len(nodes))

        def touched(given: Ints) -> Ints:
            return np.flatnonzero(np.isin(keys, keys[np.abs(given)]))

        firsts = _firsts(turns[:2]).tolist()
        pairs, changes = [np.zeros((2, 0), np.int64)], [np.zeros((0, 4), np.int64)]
        steps = zip_longest(np.split(timely, places[firsts]), pairwise([*firsts, len(places)]))
        for before, revision in steps:
            if len(before):
                self._apply(before)
                pairs += (e[:, np.isin(e[0], before)] for e in self._anew(touched(before)))
            if revision:
                own = touched(given := turns[3, slice(*revision)])
                changes += (_rows(revision[0], each, -1) for each in self._anew(own))
                self._apply(given)
                changes += (_rows(revision[0], each, 1) for each in self._anew(own))
        return np.concatenate(pairs, axis=1), np.concatenate(changes)

    def _anew(self, nodes: Ints) -> Iterator[Grid]:
        """The seekers and waiters of the matches among those that are live."""
        nodes = self._lists.in_order(nodes[self._live[nodes]])
        for pairs in self._rounds.run(self._lists.only(nodes), 1, self._judge):
            yield nodes[pairs - 1]

    def _replayed(self, pairs: Grid, turns: Grid, changes: Grid, judged: bool) -> Replayed:
        def tokens(seekers: Ints, waiters: Ints) -> Tokens:
            found = self._lists.tokens(seekers, waiters)
            return self._judge(found)[0] if judged else found

        def side(rows: Ints) -> tuple[Tokens, Moments] | None:
            if not len(rows):
                return None
            turn, seekers, waiters, _ = changes.take(rows, axis=0).T
            return tokens(seekers, waiters), Moments(turns[0].take(turn), turns[1].take(turn))

        steps: Ints = np.cumsum(firsts_in(list(turns[:2])))
        keys: list[Ints] = [steps.take(changes[:, 0]), changes[:, 1].copy(), changes[:, 2].copy()]
        order = sorted_rows(keys)
        firsts = rows_where(firsts_in([key.take(order) for key in keys]))
        net, rows = np.add.reduceat(changes[:, 3].take(order), firsts), order.take(firsts)
        lost, gained = (side(rows.take(rows_where(each))) for each in (net < 0, net > 0))
        return Replayed(tokens(*pairs) if pairs.size else None, lost, gained)

    def _forget(self, earliest: int) -> None:
        """Keeps what can be revised, and what waited at the `earliest` such time."""
        lists = self._lists
        live = self._live[: len(lists.nodes)]
        kept, waited = by_age(lists.nodes, live, earliest)
        if not self._planted:
            before = lists.only(old := lists.in_order(np.flatnonzero(live & ~kept)))
            deque(self._rounds.run(before, 1, self._judge), maxlen=0)
            waited[old] = before.nodes[1:, n.TREE] == n.WAITING
        kept[lists.unexpired(np.flatnonzero(waited), earliest)] = True
        self._all_live(lists.keep(np.flatnonzero(kept)))

    def _all_live(self, ordered: Ints) -> None:
        """Those are all the nodes, in stream order."""
        self._live = np.arange(len(self._lists.nodes)) > 0
        self._ordered, self._late, self._count = ordered, NO_INTS, len(ordered)


def _rows(turn: int, pairs: Grid, sign: int) -> Grid:
    return np.column_stack([np.full_like(pairs[0], turn), *pairs, np.full_like(pairs[0], sign)])


def _firsts(columns: Grid) -> Ints:
    """The first of each run of equal columns."""
    return np.flatnonzero(firsts_in(list(columns)))
