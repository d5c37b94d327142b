"""The waiting lists of a two-event rule: one for each key and side, all in one grid of nodes.

An event has a node for each list that it seeks or waits in; see `kernels.consumption_trees`. Nodes
are numbered anew only in `keep`.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.columns.counting import counting
from fyke.runtime.batch import memory
from fyke.runtime.batch.column import rows_where
from fyke.runtime.batch.consumption.described import Described, described, no_events
from fyke.runtime.batch.consumption.order import arrival_mark
from fyke.runtime.batch.consumption.reach import ReachTerm
from fyke.runtime.batch.consumption.shape import Shape, Side
from fyke.runtime.batch.consumption.terms import UNSURE
from fyke.runtime.batch.evaluation import evaluate_key
from fyke.runtime.batch.facts import Facts, facts_at
from fyke.runtime.batch.kernels import consumption_trees as n
from fyke.runtime.batch.kernels.consumption import pair_off
from fyke.runtime.batch.kernels.consumption_couples import couple
from fyke.runtime.batch.kernels.consumption_nodes import compact, lay_out, read, relabel
from fyke.runtime.batch.kernels.jit import Grid
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.moments import Moments, order_by
from fyke.runtime.batch.store import with_room
from fyke.runtime.batch.tokens import Tokens, tokens_of

_MANY_KEYS = 512
"""With fewer new keys, it does not pay to look for couples first."""
_TIME = 2
"""In a grid of pairs, the row of the seekers' times. Their ties are next."""


class Lists:
    def __init__(self, shape: Shape, revisable: bool = False) -> None:
        """If `revisable`, they are as `kernels.consumption_chains` needs them."""
        self._shape, self._revisable = shape, revisable
        self._tests = len(shape.sides[0].terms) + 2 * revisable
        self._nodes: Grid = np.zeros((1, n.OWN + 2 * self._tests), np.int64)
        self._size = self._kept = 1
        self.roots: Grid = np.zeros((2, 7 if revisable else 2), np.int64)
        self._table = KeyTable()
        self._known = 0
        """How many keys there were before the last events were admitted."""
        self._stores = [Memory(side.state) for side in shape.sides]
        self._facts = [each.facts() for each in self._stores]
        self._unsure: Ints = np.zeros(0, np.int64)

    @property
    def nodes(self) -> Grid:
        return self._nodes[: self._size]

    def admit(
        self, events: Sequence[Facts | None], memories: Mapping[int, Memory]
    ) -> list[Described]:
        """Holds each side's events, and gives those with a key.

        Of a side that never waits, only the newest events are held.
        """
        if not self._revisable:
            self._unsure = self._unsure[self.nodes[self._unsure, n.TREE] > 0]
        self._known = self._table.count
        given = [self._described(at, facts, memories) for at, facts in enumerate(events)]
        self.roots = with_room(self.roots, 2 * self._table.count + 2)
        return given

    def add(self, given: Sequence[Described], seek: bool = True) -> tuple[Ints, Moments]:
        """Gives new nodes for admitted events, in stream order but in no tree, and their moments.

        Unless they `seek`, the events have had their turn already, and only wait.
        """
        first, (roles, seekers, waiters) = self._size, self._roles(list(map(len, given)), seek)
        self._size += seekers + waiters
        if self._size > len(self._nodes):  # Room costs no memory until it is written to.
            self._nodes = with_room(self._nodes[:first], 2 * self._size)
        sides = np.array([each.addresses() for each in given]), np.array(list(map(len, given)))
        unsure, moments = lay_out(self.nodes, first, *sides, roles, self._revisable)
        self._unsure = np.append(self._unsure, unsure)
        return np.arange(first, self._size), Moments(*moments)

    def pair_off(self, given: Sequence[Described]) -> Tokens:
        """Lets admitted events arrive, if keys and terms decide all. Gives their matches."""
        shape, sizes, keys = self._shape, list(map(len, given)), self._table.count
        roles, seekers, waiters = self._roles(sizes, seek=True)
        if keys - self._known < max(_MANY_KEYS, seekers // 4):
            return self._tokens(*self._in_trees(*(each.grid() for each in given)))
        # The first columns are kept free for the pairs that the trees give.
        first = self._size + waiters
        pairs = np.empty((4, first + min(sizes)), np.int64)
        sides = np.array([each.addresses() for each in given])
        rule = roles, shape.selection.spends_arrival, shape.is_one_type
        stop, left = couple(sides, np.array(sizes), self._known, keys, *rule, pairs, first)
        rest = zip(given, np.split(left, sizes[:1]), strict=True)
        others = self._in_trees(*(events.grid(rows_where(own)) for events, own in rest))
        if count := len(times := others[_TIME]):
            last = first + int(pairs[_TIME, first:stop].searchsorted(times[-1], "right"))
            mixed = np.concatenate([pairs[:, first:last], others], axis=1)
            order, first = order_by(list(mixed[_TIME:])), first - count
            pairs[:, first:last] = mixed if order is None else mixed.take(order, axis=1)
        return self._tokens(*pairs[:, first:stop])

    def _in_trees(self, a: Grid, b: Grid) -> list[Ints]:
        """The pairs as `couple` gives them. Each spends a waiter."""
        roles, seekers, waiters = self._roles([a.shape[1], b.shape[1]], seek=True)
        self._nodes, shape = with_room(self._nodes, self._size + waiters + 2), self._shape
        every, spends = not arrival_mark(shape.selection), shape.selection.spends_arrival
        pairs = np.empty((5, self._size + waiters if every else seekers), np.int64)
        lists, rule = (self._nodes, self.roots, self._size), (shape.near, every, spends)
        self._size, count = pair_off(*lists, a, b, roles, *rule, pairs)
        return self._by_side(*pairs[:, :count])

    def _roles(self, sizes: Sequence[int], seek: bool) -> tuple[int, int, int]:
        """A bit for each role that nodes have; and how many of these seek, and how many wait."""
        lists = [at for at, side in enumerate(self._shape.sides) if side.waits]
        roles = sum((1 << (n.WAITS + at)) + (seek << at) for at in lists)
        return roles, sum(sizes[1 - at] for at in lists if seek), sum(sizes[at] for at in lists)

    def is_sure(self, given: Sequence[Described] = ()) -> bool:
        """Whether the terms are exact for all nodes that wait or were just added, and for these."""
        return not len(self._unsure) and all(each.unsure is None for each in given)

    def _hold(self, at: int, facts: Facts) -> Ints:
        if not (self._revisable or self._shape.sides[at].waits):
            self._facts[at] = facts
            return counting(0, len(facts))
        rows = self._stores[at].add(facts)
        self._facts[at] = self._stores[at].facts()
        return rows

    def _described(self, at: int, facts: Facts | None, memories: Mapping[int, Memory]) -> Described:
        side = self._shape.sides[at]
        if not facts:
            return no_events(side, self._revisable)
        if self._revisable and (order := order_by(facts.moments())) is not None:
            facts = facts.take(order)
        rows, events = self._hold(at, facts), tokens_of(side.var, facts)
        return described(side, events, self._codes(side, events), rows, memories, self._revisable)

    def _codes(self, side: Side, events: Tokens) -> Ints:
        if not side.key:
            return np.zeros(len(events), np.int64)
        return self._table.codes(evaluate_key(side.key, events)[0], add=True)

    def moments(self, nodes: Ints) -> Moments:
        return Moments(*self._read(nodes, n.TIME, n.TIE))

    def _read(self, nodes: Ints, first: int, last: int) -> Grid:
        return read(self._nodes, np.ascontiguousarray(nodes), first, last + 1)

    def sides(self, nodes: Ints) -> Ints:
        return _sides(self._nodes[nodes, n.ROLE])

    def tokens(self, seekers: Ints, waiters: Ints) -> Tokens:
        own, other = self._read(seekers, n.ROLE, n.TIE), self._read(waiters, n.ROW, n.ROW)
        return self._tokens(*self._by_side(*own, *other))

    def _by_side(self, roles: Ints, own: Ints, time: Ints, tie: Ints, other: Ints) -> list[Ints]:
        """From the seekers' `ROLE` to `TIE`, and the waiters' `ROW`."""
        first, second = (side.waits for side in self._shape.sides)
        if first and second:
            return [np.where(roles, own, other), np.where(roles, other, own), time, tie]
        return [own, other, time, tie] if second else [other, own, time, tie]

    def _tokens(self, first: Ints, second: Ints, time: Ints, tie: Ints) -> Tokens:
        sides = zip(self._shape.sides, self._facts, (first, second), strict=True)
        facts = {side.var: held.take(rows) for side, held, rows in sides}
        for side in self._shape.sides:
            if not side.waits:
                facts[side.var].note_moments(Moments(time, tie))
        return Tokens(facts_at(Moments(time, tie)), facts)

    def in_order(self, nodes: Ints) -> Ints:
        return nodes if (order := order_by(self.moments(nodes))) is None else nodes[order]

    def only(self, nodes: Ints) -> "Lists":
        """Revisable lists of just these nodes, numbered from 1, as if they had yet to arrive."""
        other = copy(self)
        other._nodes = np.zeros((len(nodes) + 1, self._nodes.shape[1]), np.int64)
        compact(self._nodes, nodes, np.zeros(self._size, np.int64), other._nodes)
        other._size, other._nodes[:, n.OWN + self._tests - 1] = len(nodes) + 1, UNSURE
        other.roots = np.zeros((len(self.roots), 2), np.int64)
        return other

    def sizes(self) -> Iterator[tuple[int, int]]:
        """The id of each side's DState, and how many events are held in its place."""
        return ((each.state.id, len(each)) for each in self._stores)

    def is_overgrown(self) -> bool:
        """Events with no key have no node, but they are held."""
        return max(self._size, *map(len, self._stores)) >= max(memory.COMPACT_FROM, 4 * self._kept)

    def waiting_at(self, clock: int) -> Ints:
        """The nodes that an event could still take at that time."""
        return self.unexpired(np.flatnonzero(self.nodes[:, n.TREE] == n.WAITING), clock)

    def waiting_events(self, clock: int) -> list[Facts]:
        """The events of those nodes, for each side."""
        nodes = self.waiting_at(clock)
        rows, sides = self._nodes[nodes, n.ROW], self.sides(nodes)
        return [store.facts(rows[sides == at]) for at, store in enumerate(self._stores)]

    def partials(self, clock: int, limit: int) -> int:
        """How many partial matches wait; 0 if that is plainly within the limit."""
        partial = np.array([side.state.input.type.partial for side in self._shape.sides])
        if self._size <= limit or not partial.any():
            return 0
        return int(partial[self.sides(self.waiting_at(clock))].sum())

    def unexpired(self, nodes: Ints, clock: int) -> Ints:
        spans = [side.state.lifetime.span for side in self._shape.sides]
        if all(side.state.lifetime.span is None for side in self._shape.sides if side.waits):
            return nodes
        earliest = np.array([UNSURE if s is None else max(clock - s, UNSURE) for s in spans])
        alive: Mask = self._nodes[nodes, n.TIME] >= earliest[self.sides(nodes)]
        return nodes[alive]

    def keep(self, kept: Ints) -> Ints:
        """Forgets all other nodes, their events and their keys. `kept` is ascending.

        It works out each `ReachTerm` anew. Gives the nodes in stream order.
        """
        # Where few keys have nodes, it is quicker to clear their roots than to make all anew.
        clears = 8 * self._size < len(self.roots) < 8 * self._table.count
        if clears:
            self.roots[self.nodes[:, n.LIST]] = 0
        numbers = np.zeros(self._size, np.int64)
        numbers[kept] = new = np.arange(1, len(kept) + 1)
        trees, roles, rows, *moments = compact(self._nodes, kept, numbers, self._nodes)
        if len(self._nodes) > 8 * self._size:
            self._nodes = self._nodes[: self._size].copy()
        self._size = self._kept = len(kept) + 1
        self._table, unsure = KeyTable(self._table.count), numbers[self._unsure]
        self._unsure, sides, codes = unsure[unsure > 0], _sides(roles), np.empty_like(rows)
        for at, side in enumerate(self._shape.sides):
            own = np.flatnonzero(sides == at)
            held = np.zeros(len(self._stores[at]), np.bool_)
            held[rows[own]] = True
            self._stores[at] = self._stores[at].copy(needed := rows_where(held))
            moved = np.empty(len(held), np.int64)
            moved[needed] = counting(0, len(needed))
            rows[own] = moved[rows[own]]
            self._facts[at] = self._stores[at].facts()
            if len(own):
                events = tokens_of(side.var, self._facts[at])
                codes[own] = self._codes(side, events)[rows[own]]
                for test, term in enumerate(side.terms, n.OWN):
                    if isinstance(term, ReachTerm):
                        self._nodes[own + 1, test] = term.values(events, {})[rows[own]]
        relabel(self.nodes, rows, codes)
        if not clears:
            self.roots = np.zeros((2 * self._table.count + 2, self.roots.shape[1]), np.int64)
        if self._revisable and (order := order_by(moments)) is not None:
            new, trees = new[order], trees[order]
        n.transplant(self.nodes, self.roots, new, trees)
        return new


def _sides(roles: Ints) -> Ints:
    sides: Ints = (roles ^ (roles < n.WAITS)) & 1
    return sides
