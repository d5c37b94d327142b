"""The plain facts as they stood at any point within the horizon.

No event leads to a plain fact that is read, so their past is the same in every history. A replay
sees it through copies of only those buckets that it looks at and that have changed since. Queries
keep indexes of their own, so for a rule with goals all changes to the queried types are undone.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from fyke.runtime.rete.alpha import Alpha
from fyke.runtime.rete.entries import FACT, ORDER, Entry
from fyke.runtime.rete.memory import PlainIndex
from fyke.runtime.rete.tables import Held

_Bucket: TypeAlias = tuple[PlainIndex, Hashable]


class PlainChange(NamedTuple):
    place: int
    """As a stream order: the fact's own, if it came."""
    turn: tuple[float, int] | None
    """The priority and a serial of the firing that made it; None among the step's own changes."""
    held: Held
    came: bool
    buckets: list[_Bucket]


class Past:
    def __init__(self, live: dict[int, Held]) -> None:
        self.indexes: dict[Alpha, list[PlainIndex]] = {}
        """For every alpha node but those by which queries follow facts: what occurrences read."""
        self.queried: set[str] = set()
        self._live = live
        self._steps: deque[int] = deque()
        self._by_step: dict[int, list[PlainChange]] = {}
        self._by_bucket: dict[_Bucket, deque[PlainChange]] = defaultdict(deque)
        self._of_queries: deque[PlainChange] = deque()
        self._place: int | None = None
        """During a replay, how far it has come."""
        self._copies: dict[_Bucket, tuple[dict[int, Entry], list[PlainChange]]] = {}
        self._undone: list[PlainChange] = []
        """What a copy, and the queries, have yet to be given; the next is last."""
        self._borrowed: list[int] = []
        """Facts that have gone, and are live for the replay's sake."""

    def serve(self, alpha: Alpha, index: PlainIndex) -> None:
        self.indexes[alpha].append(index)
        index.find = lambda key, default: self._find(index, key) or default

    def record(
        self, step: int, place: int, turn: tuple[float, int] | None, held: Held, came: bool
    ) -> None:
        indexes = (index for alpha in held.alphas for index in self.indexes.get(alpha, ()))
        buckets = [(i, key) for i in indexes if (key := i.key_of(held.entry)) is not None]
        change, is_queried = PlainChange(place, turn, held, came, buckets), self._is_queried(held)
        if not (buckets or is_queried):
            return
        if step not in self._by_step:
            self._steps.append(step)
        self._by_step.setdefault(step, []).append(change)
        for bucket in buckets:
            self._by_bucket[bucket].append(change)
        if is_queried:
            self._of_queries.append(change)

    def forget(self, step: int) -> None:
        """Drops the changes of earlier steps."""
        while self._steps and self._steps[0] < step:
            for change in self._by_step.pop(self._steps.popleft()):
                for bucket in change.buckets:
                    self._by_bucket[bucket].popleft()
                    if not self._by_bucket[bucket]:
                        del self._by_bucket[bucket]
                if self._is_queried(change.held):
                    self._of_queries.popleft()

    def changes_of(self, step: int) -> list[PlainChange]:
        return self._by_step.get(step, [])

    @contextmanager
    def visit(self, place: int, with_queries: bool) -> Iterator[None]:
        """Shows the facts as of this place, and then as of wherever `advance` and `play` go."""
        self._place = place
        self._undone = _after(self._of_queries, place) if with_queries else []
        for change in self._undone:
            self._tell_queries(change.held, not change.came)
        try:
            yield
        finally:
            for change in reversed(self._undone):
                self._tell_queries(change.held, change.came)
            while self._borrowed:
                self._live.pop(self._borrowed.pop(), None)
            self._place = None
            self._copies.clear()

    def advance(self, place: int) -> None:
        self._place, undone = place, self._undone
        while undone and undone[-1].place <= place:
            change = undone.pop()
            self._tell_queries(change.held, change.came)

    def play(self, change: PlainChange) -> None:
        """Goes past a change of the step that is being taken, of which its matches must hear."""
        self.advance(change.place)
        if not change.came:
            self._live.pop(change.held.entry[ORDER], None)
        for index, key in change.buckets:
            index.changed(key)

    def _find(self, index: PlainIndex, key: Hashable) -> dict[int, Entry] | None:
        place, name = self._place, (index, key)
        if place is None or name not in self._by_bucket:
            return index.buckets.get(key)
        if name not in self._copies:
            if not (undone := _after(self._by_bucket[name], place)):
                return index.buckets.get(key)
            copy = dict(index.buckets.get(key, ()))
            for change in undone:
                self._put(copy, change.held, not change.came)
            self._copies[name] = dict(sorted(copy.items())), undone
        copy, undone = self._copies[name]
        while undone and undone[-1].place <= place:
            change = undone.pop()
            self._put(copy, change.held, change.came)
            if not change.came:
                self._live.pop(change.held.entry[ORDER], None)
        return copy

    def _put(self, copy: dict[int, Entry], held: Held, is_there: bool) -> None:
        order = held.entry[ORDER]
        if is_there:
            copy[order] = held.entry
            if order not in self._live:
                self._live[order] = held
                self._borrowed.append(order)
        else:
            del copy[order]

    def _is_queried(self, held: Held) -> bool:
        return held.entry[FACT].type in self.queried

    def _tell_queries(self, held: Held, is_there: bool) -> None:
        for alpha in held.alphas:
            if alpha not in self.indexes:
                for sink in alpha.arrivals if is_there else alpha.departures:
                    sink(held.entry)


def _after(changes: deque[PlainChange], place: int) -> list[PlainChange]:
    """Newest first."""
    return list(takewhile(lambda change: change.place > place, reversed(changes)))
