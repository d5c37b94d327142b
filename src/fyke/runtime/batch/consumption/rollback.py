"""The selection of a two-event rule whose events can be retracted, or come late.

Where keys and terms decide, a revision follows the chain of pairs that change. Otherwise, as while
a compared value has raised, the keys that it touches are paired off anew from the horizon.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fyke.columns.arrays import Ints
from fyke.model.times import DAWN
from fyke.network.dress import BetaDCluster, DState, TerminalDCluster
from fyke.network.nodes import FilterNode
from fyke.runtime.batch.column import NO_INTS
from fyke.runtime.batch.consumption.lists import Lists
from fyke.runtime.batch.consumption.marks import Marks
from fyke.runtime.batch.consumption.order import arrival_mark
from fyke.runtime.batch.consumption.rounds import Rounds
from fyke.runtime.batch.consumption.shape import shape_of
from fyke.runtime.batch.evaluation import sift
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.kernels import consumption_trees as n
from fyke.runtime.batch.kernels.consumption_chains import follow_chains
from fyke.runtime.batch.kernels.consumption_nodes import by_age, locate
from fyke.runtime.batch.kernels.jit import Grid
from fyke.runtime.batch.kernels.ordering import count_earlier
from fyke.runtime.batch.moments import Moments, firsts_in, sorted_rows
from fyke.runtime.batch.store import with_room
from fyke.runtime.batch.tokens import Tokens

_LATE, _GONE, _TIMELY = range(3)
"""The order of a step's changes."""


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
        turns, _ = _sorted(np.concatenate(parts, axis=1))
        turns = turns.take(_firsts(turns), axis=1)  # An event may pass both alpha nodes.
        script = _script(timely, moments.steps(), turns)
        chained = self._chains and lists.is_sure()
        changes = self._chained(script) if chained else self._redone(script)
        replayed = self._replayed(script, changes, judged=not chained)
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
        """Columns of the script, for the nodes of these events. Each has at most four."""
        nodes = self._lists.nodes
        held = self._ordered[: self._count], self._late
        firsts = np.maximum(*(locate(nodes, each, *events) for each in held))
        near = firsts[:, None] + np.arange(4)
        same = nodes[np.minimum(near, len(nodes) - 1), n.EVENT] == firsts[:, None]
        rows, _ = own = np.nonzero(same & (near < len(nodes)) & (firsts > 0)[:, None])
        signed = -near[own] if change == _GONE else near[own]
        return np.array([*steps.take(rows), np.full_like(rows, change), signed])

    def _chained(self, script: Grid) -> Grid:
        """The script has a column for each turn: its step, its kind of change, and its node.

        Gives a row for each change: its turn, the seeker, the waiter, and 1 or -1.
        """
        lists, shape = self._lists, self._shape
        rule = shape.near, shape.selection.spends_arrival
        if not self._planted:
            live = lists.in_order(np.flatnonzero(self._live))
            follow_chains(lists.nodes, lists.roots, live, np.ones(len(live), np.bool_), *rule)
            self._planted = True
        self._apply(script[3])
        return follow_chains(lists.nodes, lists.roots, script[3], script[2] == _TIMELY, *rule)

    def _apply(self, nodes: Ints) -> None:
        self._live[nodes[nodes > 0]] = True
        self._live[-nodes[nodes < 0]] = False

    def _redone(self, script: Grid) -> Grid:
        """As `_chained`, a revision or a stretch of ordinary events at a time."""
        nodes, timely = self._lists.nodes, script[2] == _TIMELY
        nodes[:, n.TREE] = nodes[:, n.MATE] = self._lists.roots[:] = 0
        self._planted = False
        keys = nodes[:, n.LIST] >> 1 if self._shape.keeps_keys_apart else np.zeros(len(nodes))
        firsts = _firsts(np.array([*(script[:2] * ~timely), timely])).tolist()
        changes = [np.zeros((0, 4), np.int64)]
        for first, stop in pairwise([*firsts, len(timely)]):
            given = script[3, first:stop]
            touched = np.flatnonzero(np.isin(keys, keys[np.abs(given)]))
            if not timely[first]:
                changes += (_rows(first, each, -1) for each in self._anew(touched))
            self._apply(given)
            for pairs in self._anew(touched):
                new = pairs[:, np.isin(pairs[0], given)] if timely[first] else pairs
                changes.append(_rows(first, new, 1))
        return np.concatenate(changes)

    def _anew(self, nodes: Ints) -> Iterator[Grid]:
        """The seekers and waiters of the matches among those that are live."""
        nodes = self._lists.in_order(nodes[self._live[nodes]])
        for pairs in self._rounds.run(self._lists.only(nodes), 1, self._judge):
            yield nodes[pairs - 1]

    def _replayed(self, script: Grid, changes: Grid, judged: bool) -> Replayed:
        def tokens(seekers: Ints, waiters: Ints) -> Tokens:
            found = self._lists.tokens(seekers, waiters)
            return self._judge(found)[0] if judged else found

        is_timely = (script[2] == _TIMELY).take(changes[:, 0])
        ordinary = changes.take(np.flatnonzero(is_timely), axis=0)
        fired = tokens(ordinary[:, 1], ordinary[:, 2]) if len(ordinary) else None
        turns, seekers, waiters, signs = changes.take(np.flatnonzero(~is_timely), axis=0).T
        pairs, order = _sorted(np.array([*script[:2].take(turns, axis=1), seekers, waiters]))
        net = np.add.reduceat(signs[order], firsts := _firsts(pairs))
        lost, gained = (pairs.take(firsts[each], axis=1) for each in (net < 0, net > 0))
        return Replayed(
            fired, *((tokens(*e[2:]), Moments(*e[:2])) if e.size else None for e in (lost, gained))
        )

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


def _script(timely: Ints, steps: Moments, revisions: Grid) -> Grid:
    """The turns of the ordinary nodes, with those of the revisions among them."""
    places = count_earlier(*steps, revisions[0], 0, revisions[1]) + np.arange(revisions.shape[1])
    script = np.empty((len(revisions), len(timely) + len(places)), np.int64)
    ordinary = np.delete(np.arange(script.shape[1]), places)
    own: list[Ints | int] = [*steps, _TIMELY, timely]
    for row, revised, values in zip(script, revisions, own, strict=True):
        row[places], row[ordinary] = revised, values
    return script


def _rows(turn: int, pairs: Grid, sign: int) -> Grid:
    return np.column_stack([np.full_like(pairs[0], turn), *pairs, np.full_like(pairs[0], sign)])


def _sorted(columns: Grid) -> tuple[Grid, Ints]:
    order = sorted_rows(list(columns))
    return columns.take(order, axis=1), order


def _firsts(columns: Grid) -> Ints:
    """The first of each run of equal columns."""
    return np.flatnonzero(firsts_in(list(columns)))
