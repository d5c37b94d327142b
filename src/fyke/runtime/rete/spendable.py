"""The memories of a rule with a selection, which a spent event leaves."""

from bisect import bisect_left, insort
from collections.abc import Callable, Hashable, Iterator

from fyke.network.nodes import Lifetime
from fyke.runtime.rete.entries import ARRIVAL, ORDER, Entry, arrival_of, order_of
from fyke.runtime.rete.memory import EventIndex, KeyOf

_SHIFT = 32
"""How much dearer it is to copy an item of a list than to let the list close a gap."""


class Spendable(list[Entry]):
    """A bucket whose events start at `head`."""

    head = 0

    def compact(self) -> None:
        del self[: self.head]
        self.head = 0


class SpendableIndex(EventIndex):
    """An event can leave it at the cost of its distance from the nearer end of its bucket."""

    bucket_of = Spendable

    def __init__(self, key_of: KeyOf, lifetime: Lifetime) -> None:
        super().__init__(key_of, lifetime)
        self.restorers: list[Callable[[Hashable, Entry], None]] = []
        """Each mends an annex, given a key and the event that was put back."""

    def discard(self, entry: Entry, is_in_order: bool) -> bool:
        """Says whether the event was there."""
        key = self.key_of(entry)
        if not isinstance(bucket := self.buckets.get(key), Spendable):
            return False
        order, size = entry[ORDER], len(bucket)
        if is_in_order:
            at = bisect_left(bucket, order, bucket.head, key=order_of)
        else:
            at = next((n for n in range(bucket.head, size) if bucket[n][ORDER] == order), size)
        if at == size or bucket[at][ORDER] != order:
            return False
        if (at - bucket.head) * _SHIFT > size and (span := self._lifetime.span) is not None:
            horizon = bucket[-1][ARRIVAL] - span
            head = bisect_left(bucket, horizon, bucket.head, at, key=arrival_of)
            self._full -= head - bucket.head
            bucket.head = head
        self._full -= 1
        if (at - bucket.head) * _SHIFT < size - at:
            bucket[bucket.head + 1 : at + 1] = bucket[bucket.head : at]
            bucket.head += 1
        else:
            del bucket[at]
        if 2 * bucket.head >= len(bucket):
            bucket.compact()
            if not bucket:
                del self.buckets[key]
        return True

    def restore(self, entry: Entry) -> None:
        """Undoes a `discard` from a bucket that is in stream order."""
        bucket = self.buckets.setdefault(key := self.key_of(entry), Spendable())
        assert isinstance(bucket, Spendable)
        insort(bucket, entry, bucket.head, key=order_of)
        self._full += 1
        for mend in self.restorers:
            mend(key, entry)

    def either(self, first: Hashable, second: Hashable) -> list[Entry]:
        if second not in self.buckets:
            return self.buckets.get(first, Spendable())
        self._compact(first, second)
        return Spendable(super().either(first, second))

    def needed(self, clock: int) -> Iterator[Entry]:
        self._compact(*self.buckets)
        return super().needed(clock)

    def _size_of(self, bucket: Spendable) -> int:
        return len(bucket) - bucket.head

    def _compact(self, *keys: Hashable) -> None:
        for bucket in map(self.buckets.get, keys):
            if isinstance(bucket, Spendable) and bucket.head:
                bucket.compact()

    def _sweep(self, horizon: int) -> None:
        self._compact(*self.buckets)
        super()._sweep(horizon)
