"""Finds the events of a large bucket that lie within a token's limits, without a scan.

A bucket is covered by *blocks*: stretches of it, each sorted once and never changed. Small ones are
merged, so there are few (Bentley and Saxe's logarithmic method), and one goes when its last event
has. The newest events are in none, and are scanned. What is found is in the bucket's own order.

Every event of the bucket, up to the last that a block covers, is in a block. A revision that would
break this drops blocks from the newest end.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple, TypeAlias

from fyke.model.types import FactType
from fyke.network.nodes import Lookup
from fyke.runtime.rete.chains import Chains, Ends, Range, in_order, sides_of, size_of
from fyke.runtime.rete.entries import ORDER, Entry, order_of
from fyke.runtime.rete.memory import EventIndex
from fyke.runtime.rete.scope import Scope
from fyke.runtime.rete.spendable import Spendable, SpendableIndex

_Limits: TypeAlias = tuple[Any, Any]

_LARGE = 64
"""Fewer events than this are scanned."""
_REPAID = 24
"""The lookups that scan the newest events before those are sorted, and the fewest that are."""
_MERGED = 3
"""A block is merged with those after it once they are so many times its size."""
_SHARE = 4
"""Narrowing must leave at most one event in so many."""
_TRIED = 32
"""A search that may stop early tries so many events before it asks for the blocks."""


class Narrowing(NamedTuple):
    """The names of the `Bands`, and of the token's limits. Those are None for a scan."""

    bands: str
    limits: str


def write_limits(
    scope: Scope, lookup: Lookup, kind: FactType, index: EventIndex, size: str
) -> Narrowing | None:
    """The index's buckets must be in stream order."""
    if not (sides := sides_of(lookup)):
        return None
    source = scope.source
    limits = source.let("None")
    with source.block(f"if {size} >= {_LARGE}"):
        source.line(f"try: {limits} = {sides.of_token(scope)}")
        source.line("except EvaluationError: pass")
    return Narrowing(source.bind(Bands(index, sides.ends(kind))), limits)


class _Block(NamedTuple):
    first: int
    last: int
    """The stream orders that it covers."""
    entries: list[Entry]
    chains: Chains

    @property
    def size(self) -> int:
        return len(self.entries)

    def has(self, entry: Entry) -> bool:
        at = bisect_left(self.entries, entry[ORDER], key=order_of)
        return at < self.size and self.entries[at] is entry


class _Cover:
    """The blocks of one bucket, oldest first. They may have events that it no longer has."""

    def __init__(self, bucket: list[Entry]) -> None:
        self.bucket = bucket
        self.blocks: list[_Block] = []
        self._scans, self._since = 0, bucket[-1][ORDER]

    def update(self, ends_of: Ends) -> int:
        """Gives where the events begin that no block has."""
        bucket, blocks = self.bucket, self.blocks
        head = bucket.head if isinstance(bucket, Spendable) else 0
        oldest, newest = bucket[head][ORDER], bucket[-1][ORDER]
        while blocks and blocks[0].last < oldest:
            del blocks[0]
        if self._since < oldest:  # Events that meet so few lookups in their life repay no sorting.
            self._scans, self._since = 0, newest
        self._scans += 1
        start = bisect_right(bucket, blocks[-1].last, head, key=order_of) if blocks else head
        if min(self._scans, size := len(bucket) - start) < _REPAID:
            return start
        kept = len(blocks)
        for at in reversed(range(kept)):
            if size >= _MERGED * blocks[at].size:
                kept = at
            size += blocks[at].size
        if kept < len(blocks):
            start = bisect_left(bucket, blocks[kept].first, head, key=order_of)
        entries = bucket[start:]
        blocks[kept:] = [_Block(entries[0][ORDER], newest, entries, Chains(entries, ends_of))]
        self._scans, self._since = 0, newest
        return len(bucket)

    def drop_from(self, entry: Entry) -> None:
        while self.blocks and self.blocks[-1].last >= entry[ORDER]:
            self.blocks.pop()


class Bands:
    """For one lookup. Each method is given a key, its bucket, and a range of that."""

    def __init__(self, index: EventIndex, ends_of: Ends) -> None:
        self._index, self._ends_of = index, ends_of
        self._covers: dict[Hashable, _Cover] = {}
        self._most = _LARGE
        index.annexes.append(self._covers)
        index.rewinders.append(self._rewind)
        if isinstance(index, SpendableIndex):
            index.restorers.append(self._restore)

    def all(
        self, key: Hashable, bucket: list[Entry], low: int, high: int, limits: _Limits
    ) -> list[Entry]:
        ranges, covered = self._ranges(key, bucket, low, high, limits)
        return _narrowed(bucket, low, high, ranges, covered)

    def lazily(
        self, key: Hashable, bucket: list[Entry], low: int, high: int, limits: _Limits, back: bool
    ) -> Iterator[Entry]:
        """It scans for as long as narrowing would take, as the search may well stop before."""
        places = range(high - 1, low - 1, -1) if back else range(low, high)
        yield from map(bucket.__getitem__, places[:_TRIED])
        if len(places) <= _TRIED:
            return
        ranges, covered = self._ranges(key, bucket, low, high, limits)
        tried = _TRIED + size_of(ranges)
        yield from map(bucket.__getitem__, places[_TRIED:tried])
        if len(places) <= tried:
            return
        if back:
            yield from reversed(_narrowed(bucket, low, high - tried, ranges, covered))
        else:
            yield from _narrowed(bucket, low + tried, high, ranges, covered)

    def _ranges(
        self, key: Hashable, bucket: list[Entry], low: int, high: int, limits: _Limits
    ) -> tuple[list[Range], int]:
        """What the blocks leave, and where in the bucket they end."""
        cover = self._covers.get(key)
        if cover is None or cover.bucket is not bucket:
            cover = self._covers[key] = _Cover(bucket)
            if len(self._covers) > self._most:  # An index with no lifetime never sweeps.
                for gone in self._covers.keys() - self._index.buckets.keys():
                    del self._covers[gone]
                self._most = 2 * len(self._covers) + _LARGE
        covered = cover.update(self._ends_of)
        oldest, newest = bucket[low][ORDER], bucket[high - 1][ORDER]
        ranges: list[Range] = []
        for first, last, _, chains in cover.blocks:
            if first <= newest and oldest <= last:
                ranges += chains.ranges(*limits)
        return ranges, covered

    def _rewind(self, key: Hashable, _: list[Entry], entry: Entry) -> None:
        if cover := self._covers.get(key):
            cover.drop_from(entry)

    def _restore(self, key: Hashable, entry: Entry) -> None:
        """A block that was sorted before the event was spent still has it."""
        cover = self._covers.get(key)
        if cover and not any(block.has(entry) for block in cover.blocks):
            cover.drop_from(entry)


def _narrowed(
    bucket: list[Entry], low: int, high: int, ranges: list[Range], covered: int
) -> list[Entry]:
    """Of that range of the bucket: the events that are in the `ranges`, or are not `covered`."""
    stop = min(covered, high)
    if stop <= low or _SHARE * size_of(ranges) > stop - low:
        return bucket[low:high]
    oldest, newest = bucket[low][ORDER], bucket[stop - 1][ORDER]
    found = [each for each in in_order(ranges) if oldest <= each[ORDER] <= newest]
    if isinstance(bucket, Spendable):
        found = [
            each
            for each in found
            if bucket[bisect_left(bucket, each[ORDER], low, stop, key=order_of)] is each
        ]
    return found + bucket[stop:high]
