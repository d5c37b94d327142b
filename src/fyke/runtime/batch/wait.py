"""The wait DCluster: holds events until their deadline, or until a partner comes.

Events wait in order of their end and all wait equally long, so those that are due are a range of
rows, and there is no timer for each.
"""

from collections.abc import Callable

import numpy as np

from fyke.columns.arrays import Ints
from fyke.model.schedules import Grid
from fyke.model.times import DAWN
from fyke.network.dress import WaitDCluster
from fyke.network.nodes import SELF, slot
from fyke.runtime.batch.column import NO_INTS, rows_where
from fyke.runtime.batch.evaluation import evaluate_key
from fyke.runtime.batch.facts import TIME, Facts, facts_at
from fyke.runtime.batch.kernels.slabs import expand
from fyke.runtime.batch.memory import Glimpse, Memory
from fyke.runtime.batch.moments import TIMER, Moments, order_by
from fyke.runtime.batch.search import Search
from fyke.runtime.batch.tokens import Tokens, tokens_of

_NEVER = 2**63 - 1


class Wait:
    def __init__(self, cluster: WaitDCluster, check: Callable[[int], None]) -> None:
        """`check` raises if so many releases are too many."""
        self.memory = Memory(cluster.waiting)
        self._cluster, self._check = cluster, check
        self._clock = DAWN

    def run(self, events: Facts | None, partners: Facts | None, clock: int) -> Tokens | None:
        """What is released while the clock moves to `clock`, in order."""
        if events:
            self.memory.add(events)
        met = self._meet(partners) if partners and len(self.memory) else None
        if grid := self._cluster.grid:
            released = self._on_grid(grid, met, clock) if self.is_due(clock) else None
            self._clock = clock
            return released
        first, self._clock = self._first_waiting(), clock
        return met if self._cluster.releases else self._expiring(first, self._first_waiting())

    def restore(
        self, events: Facts | None, partners: Facts | None, clock: int, recall: bool
    ) -> Tokens | None:
        """Takes events of the past. With `recall`, it gives what it would have released of them."""
        self._clock = DAWN if recall else clock
        return self.run(events, partners, clock)

    def foreseen(self) -> Tokens | None:
        """What would be released if only the clock moved."""
        if self._cluster.releases:
            return None
        if grid := self._cluster.grid:
            return self._on_grid(grid, None, _NEVER)
        return self._expiring(self._first_waiting(), len(self.memory))

    def next_timer(self) -> int | None:
        """It may be that of an event which a partner has dropped."""
        if (first := self._first_waiting()) == len(self.memory):
            return None
        end, grid = int(self.memory.arrivals().time[first]), self._cluster.grid
        return grid.first_from(max(end, self._clock)) if grid else end + self._cluster.delay

    def is_due(self, clock: int) -> bool:
        return (instant := self.next_timer()) is not None and instant < clock

    def _first_waiting(self) -> int:
        return self.memory.count_before_time(self._clock - self._cluster.delay)

    def _waiting(self, first: int, stop: int) -> Ints:
        return rows_where(~self.memory.gone()[first:stop]) + first

    def _expiring(self, first: int, stop: int) -> Tokens | None:
        rows = self._waiting(first, stop)
        return self._at_deadline(self.memory.facts(rows)) if len(rows) else None

    def _at_deadline(self, events: Facts) -> Tokens:
        deadlines = Moments(events.ints(TIME) + self._cluster.delay, np.full(len(events), TIMER))
        return Tokens(facts_at(deadlines), {slot(0): events})

    def _on_grid(self, grid: Grid, met: Tokens | None, clock: int) -> Tokens | None:
        """Each event at each instant that it waits through. Instants with none cost nothing."""
        rows = self._waiting(self._first_waiting(), len(self.memory))
        stops = np.full(len(rows), clock)
        if met:
            rows = np.concatenate([rows, met.facts[slot(0)].rows])
            stops = np.concatenate([stops, met.arrival.ints(TIME)])
        ends = self.memory.arrivals().time[rows]
        firsts = np.maximum(ends, self._clock)
        firsts += (grid.origin - firsts) % grid.period
        lasts = np.minimum(stops - 1, ends + self._cluster.delay)
        counts = np.maximum((lasts - firsts) // grid.period + 1, 0)
        self._check(int(counts.sum(dtype=np.float64)))
        owners, numbers = expand(np.zeros_like(counts), counts)
        if not len(owners):
            return None
        deadlines, rows = firsts[owners] + numbers * grid.period, rows[owners]
        order = np.lexsort((rows, deadlines))
        steps = Moments(deadlines[order], np.full(len(rows), TIMER))
        return Tokens(facts_at(steps), {slot(0): self.memory.facts(rows[order])})

    def _meet(self, partners: Facts) -> Tokens | None:
        """Ends the wait of each event that has a partner. Gives them as of their first partners."""
        cluster = self._cluster
        assert cluster.partners and cluster.lookup
        if not len(rows := self._concerned(partners)):
            return None
        search = Search(cluster.lookup, Glimpse(cluster.partners, partners))
        tokens = self._at_deadline(self.memory.ascending(rows))
        (ranges,) = search.ranges(tokens)
        if search.is_exact:
            met, firsts = ranges.stops > ranges.firsts, ranges.firsts
        else:
            met, firsts = np.zeros(len(rows), np.bool_), np.zeros(len(rows), np.int64)
            for some in ranges.in_rounds(met, 2, newest_first=False):
                for found in search.find(tokens, some):
                    met[found.owners], firsts[found.owners[::-1]] = True, found.rows[::-1]
        self.memory.mark_gone(rows := rows.take(which := rows_where(met)))
        if not ((cluster.releases or cluster.grid) and len(rows)):
            return None
        firsts = firsts.take(which)
        firsts = ranges.rows(firsts) if search.is_exact else firsts
        if (order := order_by([firsts])) is not None:
            rows, firsts = rows[order], firsts[order]
        return Tokens(search.memory.facts(firsts), {slot(0): self.memory.facts(rows)})

    def _concerned(self, partners: Facts) -> Ints:
        """The waiting events worth a look. Where many wait, only those with a partner's key."""
        cluster, first = self._cluster, self._first_waiting()
        assert cluster.lookup
        waiting = len(self.memory) - max(first, self.memory.gone_count)
        if not cluster.waiting_key or waiting <= 4 * len(partners):
            return self._waiting(first, len(self.memory))
        index = self.memory.index(cluster.waiting_key)
        keys, _ = evaluate_key(cluster.lookup.index_key, tokens_of(SELF, partners))
        ranges = index.ranges(np.unique(index.table.codes(keys)), first)
        rows = np.sort(np.concatenate([NO_INTS, *(rows for _, _, rows in ranges.pairs())]))
        return rows[~self.memory.gone()[rows]]
