"""Memories, each held as the hash indexes that its lookups need. Buckets keep order of arrival."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from itertools import chain
from operator import itemgetter
from typing import Any, TypeAlias

from fyke.network.nodes import Lifetime
from fyke.runtime.rete.entries import (
    ARRIVAL,
    ORDER,
    STEP,
    Entry,
    Linked,
    Sink,
    arrival_of,
)

KeyOf: TypeAlias = Callable[[Entry], Hashable]
"""Gives None for a fact that no lookup can find."""

_LEAST_ROOM = 64


class _Index:
    def __init__(self, key_of: KeyOf) -> None:
        self.key_of = key_of
        self.watchers: dict[Hashable, dict[Callable[[], None], None]] = {}
        """What to call, once, when the bucket of a key changes; see `Watch`."""

    def changed(self, key: Hashable) -> None:
        for retry in self.watchers.pop(key, ()):
            retry()


class PlainIndex(_Index):
    """A bucket has its facts by their stream order, so that any of them can go at once."""

    def __init__(self, key_of: KeyOf) -> None:
        super().__init__(key_of)
        self.buckets: dict[Hashable, dict[int, Entry]] = {}
        self.find: Callable[[Hashable, dict[int, Entry]], dict[int, Entry]] = self.buckets.get
        """How lookups read a bucket, or else the default. A revision shows them the past here."""
        self._keys: dict[int, Hashable] = {}
        """A key that is worked out again, such as a NaN, may not be equal."""

    def add(self, entry: Entry) -> None:
        if (key := self.key_of(entry)) is None:
            return
        self._keys[entry[ORDER]] = key
        if bucket := self.buckets.get(key):
            bucket[entry[ORDER]] = entry
        else:
            self.buckets[key] = {entry[ORDER]: entry}
        if self.watchers:
            self.changed(key)

    def remove(self, entry: Entry) -> None:
        if (key := self._keys.pop(entry[ORDER], None)) is None:
            return
        bucket = self.buckets[key]
        del bucket[entry[ORDER]]
        if not bucket:
            del self.buckets[key]
        if self.watchers:
            self.changed(key)

    def size(self) -> int:
        return len(self._keys)

    def when_sized(self, size: int, sink: Sink) -> Sink:
        """A sink for the facts whose bucket has this size. The index must hear of each first."""

        def filtered(entry: Entry) -> None:
            if (key := self.key_of(entry)) is not None and len(self.buckets.get(key, ())) == size:
                sink(entry)

        return filtered

    def either(self, first: Hashable, second: Hashable) -> dict[int, Entry]:
        own, other = self.find(first, {}), self.find(second, {})
        return dict(sorted((own | other).items())) if other else own


class EventIndex(_Index):
    """Frees the events that have outlived the memory's lifetime, and their keys with them.

    It sweeps when it has taken half as many events again as it kept the last time. That is constant
    work for each event, and no lookup minds the few that stay longer than they need.
    """

    bucket_of: type[list[Entry]] | None = None

    def __init__(self, key_of: KeyOf, lifetime: Lifetime, linked: Linked | None = None) -> None:
        super().__init__(key_of)
        self.buckets: dict[Hashable, list[Entry]] = {}
        self.annexes: list[dict[Hashable, Any]] = []
        """What others keep for a key, which is freed with it."""
        self.rewinders: list[Callable[[Hashable, list[Entry], Entry], None]] = []
        """Each mends an annex, given a key, what is left of its bucket, and what was taken back."""
        self._lifetime, self._linked = lifetime, linked
        self._room = self._full = _LEAST_ROOM
        """How many more events it takes before it sweeps, and how many it will then have."""

    def add(self, entry: Entry) -> None:
        if (key := self.key_of(entry)) is None:
            return
        if bucket := self.buckets.get(key):
            bucket.append(entry)
        else:
            self.buckets[key] = self.bucket_of((entry,)) if self.bucket_of else [entry]
        if self.watchers:
            self.changed(key)
        self._room -= 1
        if not self._room and self._lifetime.span is not None:
            self._sweep(entry[ARRIVAL] - self._lifetime.span)

    def take_back(self, entry: Entry) -> None:
        """Undoes the latest `add` to the event's bucket."""
        key = self.key_of(entry)
        if (bucket := self.buckets.get(key)) and bucket[-1][ORDER] == entry[ORDER]:
            bucket.pop()
            self._full -= 1
            if not self._size_of(bucket):
                del self.buckets[key]
            for rewind in self.rewinders:
                rewind(key, bucket, entry)

    def needed(self, clock: int) -> Iterator[Entry]:
        """The events that have not outlived the lifetime, in no order. It frees the others."""
        if self._lifetime.span is not None:
            self._sweep(clock - self._lifetime.span)
        return chain.from_iterable(self.buckets.values())

    def size(self) -> int:
        return self._full - self._room

    def _size_of(self, bucket: Any) -> int:
        return len(bucket)

    def _run_start(self, bucket: list[Entry], stop: int, horizon: int) -> int:
        """Where the newest unbroken run before `stop` begins, unless nothing can join it."""
        assert self._linked
        idle = self._lifetime.idle
        if idle is not None and bucket[-1][ARRIVAL] < horizon - idle:
            return stop
        first = stop - 1
        while first and self._linked(bucket[first - 1], bucket[first]) is not False:
            first -= 1
        return first

    def _sweep(self, horizon: int) -> None:
        newest, kept, idle = self._lifetime.newest, 0, []
        for key, bucket in self.buckets.items():
            if not (newest or self._linked) and bucket[-1][ARRIVAL] < horizon:
                idle.append(key)
                continue
            if bucket[0][ARRIVAL] < horizon and len(bucket) > newest:
                old = bisect_left(bucket, horizon, key=arrival_of)
                if self._linked:
                    old = self._run_start(bucket, old, horizon)
                del bucket[: max(old - newest, 0)]
                if not bucket:
                    idle.append(key)
            kept += len(bucket)
        for key in idle:
            del self.buckets[key]
        for annex in self.annexes:
            for key in annex.keys() - self.buckets.keys():
                del annex[key]
        self._room = max(kept // 2, _LEAST_ROOM)
        self._full = kept + self._room

    def either(self, first: Hashable, second: Hashable) -> list[Entry]:
        own, other = self.buckets.get(first, []), self.buckets.get(second)
        return sorted(own + other, key=itemgetter(STEP, ORDER)) if other else own

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Frees nothing meanwhile, and afterwards forgets what was added."""
        sizes = {key: len(bucket) for key, bucket in self.buckets.items()}
        room, full = self._room, self._full
        self._room, self._full = -1, full - room - 1
        try:
            yield
        finally:
            self._room, self._full = room, full
            for key in self.buckets.keys() - sizes.keys():
                del self.buckets[key]
            for key, size in sizes.items():
                del self.buckets[key][size:]


Index: TypeAlias = PlainIndex | EventIndex


class Watch:
    """Lets an occurrence be tried again if a later firing of its step changes what it looked at."""

    def __init__(self) -> None:
        self.read: list[tuple[Index, Hashable]] = []
        """Lookups add here each bucket that they read, if a firing could change it."""
        self.armed: set[Index] = set()

    def arm(self, retry: Callable[[], None]) -> None:
        """Has this called when one of those buckets changes."""
        for index, key in self.read:
            index.watchers.setdefault(key, {})[retry] = None
            self.armed.add(index)

    def disarm(self) -> None:
        self.read.clear()
        while self.armed:
            self.armed.pop().watchers.clear()
