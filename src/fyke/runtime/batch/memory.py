"""A DState: the facts of a DStream, in order of arrival, for as long as they are needed.

A whole batch is added before any of it is looked up, so each lookup bounds the moments that it may
see. Rows move only in `forget`, between batches, and only when about half of them can go.
"""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple
from weakref import ref

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.columns.counting import counting
from fyke.model.expressions import Expr
from fyke.model.rules import Link
from fyke.network.dress import DState
from fyke.network.nodes import SELF
from fyke.runtime.batch import facts as f
from fyke.runtime.batch.column import NO_INTS, rows_where
from fyke.runtime.batch.evaluation import evaluate, evaluate_key
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.index import Index, Ranges
from fyke.runtime.batch.kernels.ordering import count_earlier
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.moments import Border, Moments
from fyke.runtime.batch.runs import Runs
from fyke.runtime.batch.store import Store, Tail
from fyke.runtime.batch.tokens import tokens_of

COMPACT_FROM = 4096
"""A smaller memory is not worth the copying that forgetting takes."""

_OWN = (f.TIME, f.TIE, f.VERSION, f.SOURCE, f.POSITION, f.GIVEN, f.CAUSES)
ARRIVAL = ("@arrival time", "@arrival tie")
_GONE, _DEPARTURE = "@gone", ("@departure time", "@departure tie")


class Departures(NamedTuple):
    """Plain facts that went: the moments that they came in, and those that they went in."""

    came: Moments
    went: Moments

    def outlasting(self, facts: Moments) -> Ints:
        """The rows of those facts that did not go in the very step that they came in."""
        brief = np.flatnonzero(self.went.precede(self.came.steps(1)))
        own, gone = (np.rec.fromarrays(list(each)) for each in (facts, self.came.take(brief)))
        return np.flatnonzero(~np.isin(own, gone))


class Memory:
    def __init__(self, state: DState, room: int = 0) -> None:
        self.state = state
        self.gone_count = 0
        self._store = Store(room, defers=state.input.type.is_event)
        self._store.only_points = True
        self._indexes: dict[tuple[Expr, ...], Index] = {}
        self._passed: dict[Expr, int | None] = {}
        self._runs: dict[tuple[Link, tuple[Expr, ...]], Runs] = {}
        self.notes: dict[Hashable, Any] = {}
        """What others have worked out from its rows. It is emptied whenever they move."""
        self._kept = 0
        self._newest: ref[Facts] | None = None
        """The last rows as they were given, while their batch lasts."""

    def __len__(self) -> int:
        return self._store.size

    def facts(self, rows: Ints | None = None) -> Facts:
        return Facts(self._store, len(self) if rows is None else len(rows), rows)

    def since(self, first: int) -> Facts:
        """The rows from `first` on, not copied, and so only until the memory next changes."""
        return Facts(Tail(self._store, first), len(self) - first)

    def ascending(self, rows: Ints) -> Facts:
        """`facts` of ascending rows, but `since` if they are all from some row on."""
        is_tail = len(rows) and rows[0] + len(rows) == len(self)
        return self.since(int(rows[0])) if is_tail else self.facts(rows)

    def add(self, facts: Facts, arrival: Moments | None = None) -> Ints:
        """Gives their rows. Only the facts of a delayed stream need an `arrival`."""
        first, store = len(self), self._store
        columns = {name: facts.optional(name) for name in _OWN + self.state.fields}
        start = facts.optional(f.START)
        if store.only_points and start is not columns[f.TIME]:
            store.only_points = False
            store.flat(f.START)[:] = store.flat(f.TIME)
        store.append(len(facts), columns if store.only_points else columns | {f.START: start})
        self._newest = ref(facts)
        store.labels = max(store.labels, facts.table.labels, key=len)
        if arrival is not None:
            for name, values in zip(ARRIVAL, arrival, strict=True):
                store.flat(name)[first:] = values
        return counting(first, len(self))

    def newest(self) -> Facts | None:
        """What was last added, if that is still at hand and its rows have not moved."""
        return None if self._newest is None else self._newest()

    def arrivals(self) -> Moments:
        names = ARRIVAL if self.state.input.delayed else (f.TIME, f.TIE)
        return Moments(*map(self._store.flat, names))

    def count_before(self, time: Ints, offset: int = 0, tie: Ints = NO_INTS) -> Ints:
        """How many rows arrived before each moment, or with no `tie` before each time."""
        return count_earlier(*self.arrivals(), time, offset, tie)

    def count_until(self, border: Border) -> Ints:
        time, offset, tie, included = border
        return self.count_before(time, offset, tie + 1 if included else tie)

    def count_before_time(self, time: int) -> int:
        return int(self.arrivals().time.searchsorted(time))

    def index(self, key: tuple[Expr, ...]) -> Index:
        """It catches up only when asked for."""
        index = self._indexes.get(key) or self._indexes.setdefault(key, Index())
        if index.size < len(self):
            news = self.newest()
            if news is None or index.size + len(news) != len(self):
                news = self.since(index.size)
            index.add(*evaluate_key(key, tokens_of(SELF, news)))
        return index

    def runs(self, link: Link, key: tuple[Expr, ...]) -> Runs:
        """Both are over SELF."""
        runs = self._runs.get((link, key)) or self._runs.setdefault((link, key), Runs(link))
        runs.catch_up(self, key)
        return runs

    def all_pass(self, test: Expr) -> bool:
        """Whether a test over SELF is true of every fact here. Each is tested only once."""
        passed = self._passed.get(test, 0)
        if passed is not None and passed < len(self):
            news = tokens_of(SELF, self.since(passed))
            passed = self._passed[test] = (
                len(self) if evaluate(test, news).is_true().all() else None
            )
        return passed is not None

    def gone(self) -> Mask:
        return self._store.flat(_GONE, np.bool_)

    def mark_gone(self, rows: Ints) -> None:
        self.gone()[rows] = True
        self.gone_count += len(rows)

    def depart(self, departures: Departures) -> tuple[Ints, Moments]:
        """Marks those that are here. Gives their rows, and the steps that they went in."""
        came, went = departures
        rows = self.count_before(came.time, tie=came.tie)
        here = np.flatnonzero(rows < self.count_before(came.time, tie=came.tie + 1))
        rows, steps = rows[here], went.take(here).steps()
        self.mark_gone(rows)
        for name, values in zip(_DEPARTURE, steps, strict=True):
            self._store.flat(name)[rows] = values
        return rows, steps

    def still_there(self, rows: Ints, steps: Moments) -> Mask:
        """Whether each plain fact had not gone by the end of that step."""
        return ~self.gone()[rows] | steps.precede(self.departures().take(rows))

    def departures(self) -> Moments:
        """For each plain fact that has gone, the step that it went in."""
        return Moments(*map(self._store.flat, _DEPARTURE))

    def seen(self, rows: Ints, arrivals: Facts) -> Mask:
        """Whether each row is there for the token that arose with that arrival."""
        return self.still_there(rows, arrivals.moments().steps())

    @property
    def is_revised(self) -> bool:
        return False

    def versions(
        self, ranges: Ranges, arrivals: Facts, count: int | None
    ) -> Iterator[tuple[Ints, Ranges]]:
        """Some tokens at a time, with the events in their ranges that they see, or the newest."""
        yield np.arange(len(arrivals)), ranges if count is None else ranges.newest(count)

    def rearrange(self, first: int, rows: Ints) -> None:
        """Puts these rows, none of them before `first`, in place of all those from `first` on."""
        self._runs, self.notes, self._newest = {}, {}, None
        if not first:
            self._indexes = {}
        for key, index in list(self._indexes.items()):
            if index.is_wasteful:
                del self._indexes[key]
            elif index.size > first:
                index.cut(first)
        self._passed = {test: min(count, first) for test, count in self._passed.items() if count}
        self._store.rearrange(first, rows)

    def forget(self, clock: int) -> None:
        size = len(self)
        if size < COMPACT_FROM or (size < 2 * self._kept and size >= 2 * self.gone_count):
            return
        rows = self._needed(clock)
        self._kept = len(rows)
        if len(rows) < size:
            self._store, self.gone_count = self.copy(rows, room=size + size // 4)._store, 0
            self._indexes = {key: index.only(rows) for key, index in self._indexes.items()}
            self._passed, self._runs, self.notes, self._newest = {}, {}, {}, None

    def live(self, clock: int) -> Facts:
        """Those that a step at that time or later can still find."""
        return self.facts(self._needed(clock) if len(self) else NO_INTS)

    def _needed(self, clock: int) -> Ints:
        span = self.state.lifetime.span
        expired = 0 if span is None else self.count_before_time(clock - span)
        rows = np.arange(expired, len(self))
        if len(older := self._newest_before(expired, clock)):
            rows = np.concatenate([older, rows])
        return rows[rows_where(~self.gone()[rows])] if self.gone_count else rows

    def copy(self, rows: Ints, room: int = 0) -> "Memory":
        """`rows` are ascending."""
        copy = Memory(self.state, room)
        if len(rows):
            arrival = self.arrivals().take(rows) if self.state.input.delayed else None
            copy.add(self.ascending(rows), arrival)
        return copy

    def _newest_before(self, row: int, clock: int) -> Ints:
        lifetime = self.state.lifetime
        if lifetime.link and not lifetime.newest:
            ranges = self.runs(lifetime.link, lifetime.key).needed(self, row, clock)
        elif not lifetime.newest:
            return NO_INTS
        elif lifetime.key:
            index = self.index(lifetime.key)
            ranges = index.ranges(np.arange(index.table.count), 0, row).newest(lifetime.newest)
        else:
            ranges = Ranges(None, np.zeros(1, np.int64), np.full(1, row)).newest(lifetime.newest)
        return np.sort(np.concatenate([NO_INTS, *(rows for _, _, rows in ranges.pairs())]))


class Glimpse(Memory):
    """Some facts of one batch, to be searched and then dropped. It copies nothing."""

    def __init__(self, state: DState, facts: Facts) -> None:
        super().__init__(state)
        self._facts = facts

    def __len__(self) -> int:
        return len(self._facts)

    def facts(self, rows: Ints | None = None) -> Facts:
        return self._facts if rows is None else self._facts.take(rows)

    def since(self, first: int) -> Facts:
        return self.facts(np.arange(first, len(self)))

    def arrivals(self) -> Moments:
        return self._facts.moments()

    def index(self, key: tuple[Expr, ...]) -> Index:
        if key not in self._indexes:
            keys, raised = evaluate_key(key, tokens_of(SELF, self._facts))
            self._indexes[key] = Index(KeyTable(len(self)))
            self._indexes[key].add(keys, raised)
        return self._indexes[key]
