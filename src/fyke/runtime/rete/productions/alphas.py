"""Alpha memories: the facts that pass a pattern's own tests, hashed for the joins that read them.

A bucket also holds the tokens that have looked in it. So a change is told only to the nodes that
have a token with its key, and a rule with no partial match costs nothing.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from fyke.model.productions import Code, Match
from fyke.model.times import DAWN
from fyke.runtime.rete.productions.handles import Handle, message_of

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.store import Store
    from fyke.runtime.rete.productions.tokens import Reader, Token


class Bucket:
    """Beside each fact and token is a *mark*: no event before it here ends later than that.

    So a search within a time bound goes back from the newest, and stops at the first low mark.
    """

    __slots__ = ("facts", "index", "key", "readers")

    def __init__(self, index: "Index", key: Hashable) -> None:
        self.index, self.key = index, key
        self.facts: dict[Handle, int] = {}
        self.readers: dict[Reader, dict[Token, int]] = {}

    def forget(self, reader: "Reader", token: "Token") -> None:
        tokens = self.readers[reader]
        del tokens[token]
        if not tokens:
            del self.readers[reader]
            if not self.readers and not self.facts and self.index.key:
                del self.index.buckets[self.key]


class Index:
    """It remembers where each fact is, since by its removal the object may say something else."""

    def __init__(self, alpha: "AlphaMemory", key: Code[Any, Hashable] | None) -> None:
        """With no key, its one bucket is the memory's own."""
        self.buckets: dict[Hashable, Bucket] = {}
        self.alpha, self.key = alpha, key
        self._places: dict[Handle, Bucket] = {}

    def watch(self, key: Hashable, reader: "Reader", token: "Token", mark: int = 0) -> Bucket:
        bucket = self.buckets.get(key)
        if bucket is None:
            bucket = self.buckets[key] = Bucket(self, key)
        if tokens := bucket.readers.get(reader):
            tokens[token] = mark
        else:
            bucket.readers[reader] = {token: mark}
        return bucket

    def file(self, handle: Handle) -> None:
        """Takes a new fact, or one that has been modified."""
        assert self.key
        try:
            key = self.key.function(handle.item)
            bucket = self.buckets.get(key)
        except Exception as error:
            self.alpha.report(message_of(error, self.key), handle)
            self.remove(handle)
            return
        if bucket is None:
            bucket = self.buckets[key] = Bucket(self, key)
        if self._places.setdefault(handle, bucket) is not bucket:
            self.remove(handle)
            self._places[handle] = bucket
        bucket.facts[handle] = self.alpha.mark
        for reader in bucket.readers:
            reader.notice(bucket, handle, False)

    def remove(self, handle: Handle) -> None:
        if bucket := self._places.pop(handle, None):
            del bucket.facts[handle]
            for reader in bucket.readers:
                reader.notice(bucket, handle, True)
            if not bucket.facts and not bucket.readers:
                del self.buckets[bucket.key]

    def restore(self, key: Hashable, handles: Iterable[Handle]) -> None:
        bucket = self.buckets.setdefault(key, Bucket(self, key))
        places = self._places
        _append(bucket.facts, (h for h in handles if places.setdefault(h, bucket) is bucket))


class AlphaMemory:
    def __init__(self, store: "Store", match: Match, horizon: int | None) -> None:
        self.match, self.listens, self.horizon = match, match.listens, horizon
        self._unkeyed = Index(self, None)
        self._all = self._unkeyed.buckets[None] = Bucket(self._unkeyed, None)
        self.members = self._all.facts
        self.outside: dict[Handle, None] = {}
        """Of a length window: the events that were pushed out, and could return."""
        self.mark = DAWN
        self.users: dict[str, None] = {}
        """The names of the rules that read it."""
        self._alone = (self,)
        self._store = store
        self.indexes: list[Index] = []

    def index(self, key: Code[Any, Hashable] | None) -> Index:
        for index in (self._unkeyed, *self.indexes):
            if index.key == key:
                return index
        self.indexes.append(index := Index(self, key))
        for handle in self.members:
            index.file(handle)
        return index

    def passes(self, handle: Handle) -> bool:
        item, match = handle.item, self.match
        try:
            for constant in match.constants:
                code: Code[Any, Any] = constant.read
                if code.function(item) not in constant.values:
                    return False
            for code in match.filters:
                if not code.function(item):
                    return False
        except Exception as error:
            self.report(message_of(error, code), handle)
            return False
        return True

    def add(self, handle: Handle) -> None:
        if not handle.alphas:
            handle.alphas = self._alone  # Most facts are in one memory, and so need no list.
        elif type(handle.alphas) is list:
            handle.alphas.append(self)
        else:
            handle.alphas = [*handle.alphas, self]
        self._enter(handle)

    def touch(self, handle: Handle) -> None:
        """The fact has been modified, and passes still."""
        if handle in self.members:
            self._enter(handle)

    def remove(self, handle: Handle) -> None:
        handle.leaves(self)
        self._leave(handle)

    def restore(self, members: Sequence[Handle], outside: Sequence[Handle]) -> None:
        """Tests nothing, and leaves the handles and the indexes to the caller."""
        self.mark = _append(self.members, members)
        self.outside |= dict.fromkeys(outside)

    def report(self, message: str, handle: Handle) -> None:
        for name in self.users:
            self._store.report(name, message, (handle,))

    def _enter(self, handle: Handle) -> None:
        if handle.end > self.mark:
            self.mark = handle.end
        self.members[handle] = self.mark
        for reader in self._all.readers:
            reader.notice(self._all, handle, False)
        for index in self.indexes:
            index.file(handle)

    def _leave(self, handle: Handle) -> None:
        del self.members[handle]
        for reader in self._all.readers:
            reader.notice(self._all, handle, True)
        for index in self.indexes:
            index.remove(handle)


class TimeWindow(AlphaMemory):
    def add(self, handle: Handle) -> None:
        leaves = handle.start + (self.match.duration or 0)
        if leaves > self._store.now:
            super().add(handle)
            self._store.timers.when_at(leaves, partial(self._expire, handle))

    def restore(self, members: Sequence[Handle], outside: Sequence[Handle]) -> None:
        super().restore(members, outside)
        for handle in members:
            leaves = handle.start + (self.match.duration or 0)
            self._store.timers.when_at(leaves, partial(self._expire, handle))

    def _expire(self, handle: Handle, clock: int, step: int) -> None:
        if handle in self.members:
            self.remove(handle)
            self._store.retention.let_go(handle)


class LengthWindow(AlphaMemory):
    """An event that is taken away is as if it never came, so the one that it pushed out returns."""

    def add(self, handle: Handle) -> None:
        super().add(handle)
        if len(self.members) > (self.match.length or 0):
            oldest = next(iter(self.members))
            self._leave(oldest)
            if self._store.retention.can_change(oldest.kind):
                self.outside[oldest] = None
            else:
                oldest.leaves(self)
                self._store.retention.let_go(oldest)

    def remove(self, handle: Handle) -> None:
        if handle in self.outside:
            handle.leaves(self)
            del self.outside[handle]
            return
        super().remove(handle)
        if self.outside:
            back = self.outside.popitem()[0]
            newer = self.members.copy()
            self.members.clear()
            self.members.update({back: self.mark} | newer)
            self._enter(back)


def _append(facts: dict[Handle, int], handles: Iterable[Handle]) -> int:
    """Puts them there with their marks, and gives the last mark."""
    mark = next(reversed(facts.values()), DAWN)
    for handle in handles:
        mark = max(mark, handle.end)
        facts.setdefault(handle, mark)
    return mark


def memory_kind(match: Match) -> Callable[["Store", Match, int | None], AlphaMemory]:
    if match.duration is not None:
        return TimeWindow
    return AlphaMemory if match.length is None else LengthWindow
