"""Finds the plain facts of a large bucket that lie between a token's limits, without a scan.

It only narrows. Every fact that could pass or raise is left, in order, for the tests to judge.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable
from operator import itemgetter
from typing import Any, TypeAlias

from fyke.model import types as t
from fyke.model.errors import EvaluationError
from fyke.model.expressions import aggregates_in
from fyke.model.types import FactType
from fyke.model.values import is_missing
from fyke.network.limits import limits_of
from fyke.network.nodes import SELF, Lookup
from fyke.runtime.rete.entries import ORDER, Entry
from fyke.runtime.rete.scope import Scope
from fyke.runtime.rete.source import Source

_Bucket: TypeAlias = dict[int, Entry]
_Ends: TypeAlias = Callable[[Entry], tuple[Any, Any]]

_TYPES = (t.INT, t.FLOAT, t.DECIMAL, t.STRING, t.TIMESTAMP, t.DURATION)
_LARGE = 32
_REPAID = 16
"""Sorting a bucket costs about as much as so many scans of it."""


def write_narrowing(scope: Scope, lookup: Lookup, kind: FactType, key: str, bucket: str) -> None:
    """If the lookup has limits on both sides, leaves fewer facts in the local `bucket`."""
    limits = [each for each in limits_of(lookup, _TYPES) if not aggregates_in(each.other)]
    pairs = [(a, b) for a in limits if a.is_upper for b in limits if not b.is_upper]
    if not pairs:
        return
    upper, lower = max(pairs, key=lambda p: p[0].own == p[1].own or p[0].other == p[1].other)
    own = Scope(Source("entry"))
    own.bind(SELF, kind, "entry")
    own.source.line(f"return {own.value(upper.own)}, {own.value(lower.own)}")
    source, narrowed = scope.source, _Intervals(own.source.build()).narrowed
    with source.block(f"if len({bucket}) >= {_LARGE}"):
        given = f"{key}, {bucket}, {scope.value(upper.other)}, {scope.value(lower.other)}"
        source.line(f"try: {bucket} = {source.bind(narrowed)}({given})")
        source.line("except EvaluationError: pass")


class _Chains:
    """A bucket as it stands, in as few chains as can be, along each of which both ends rise."""

    def __init__(self, bucket: _Bucket) -> None:
        self.bucket, self.scans = bucket, 0
        self._size, self._newest = len(bucket), next(reversed(bucket.values()))
        self.chains: list[tuple[list[Any], list[Any], list[Entry]]] = []
        self.raising: list[Entry] = []

    def are_of(self, bucket: _Bucket) -> bool:
        """A fact that comes is put last, and one that only goes leaves it shorter."""
        same = bucket is self.bucket and len(bucket) == self._size
        return same and next(reversed(bucket.values())) is self._newest

    def sort(self, ends_of: _Ends) -> None:
        """Patience sorting."""
        found: list[tuple[Any, Any, Entry]] = []
        for entry in self.bucket.values():
            try:
                low, high = ends_of(entry)
            except EvaluationError:
                self.raising.append(entry)
                continue
            if not (is_missing(low) or is_missing(high)):
                found.append((low, high, entry))
        tops: list[Any] = []
        for item in sorted(found, key=itemgetter(0, 1)):
            if (at := bisect_right(tops, item[1]) - 1) < 0:
                tops.insert(at := 0, None)
                self.chains.insert(0, ([], [], []))
            tops[at] = item[1]
            for column, value in zip(self.chains[at], item, strict=True):
                column.append(value)


class _Intervals:
    def __init__(self, ends_of: _Ends) -> None:
        self._ends_of = ends_of
        self._known: dict[Hashable, _Chains] = {}
        self._most = _LARGE

    def narrowed(self, key: Hashable, bucket: _Bucket, most: Any, least: Any) -> _Bucket:
        """To the facts whose first end is at `most` that, and whose second is at `least` that."""
        known = self._known.get(key)
        if known is None or not known.are_of(bucket):
            known = self._known[key] = _Chains(bucket)
            if len(self._known) > self._most:
                self._known = {k: each for k, each in self._known.items() if each.bucket}
                self._most = 2 * len(self._known) + _LARGE
        known.scans += 1
        if known.scans < _REPAID:
            return bucket
        if known.scans == _REPAID:
            known.sort(self._ends_of)
        if 8 * len(known.chains) > len(bucket):
            return bucket
        found = list(known.raising)
        if not (is_missing(most) or is_missing(least)):
            for lows, highs, entries in known.chains:
                found += entries[bisect_left(highs, least) : bisect_right(lows, most)]
        if 4 * len(found) > len(bucket):
            return bucket
        return {entry[ORDER]: entry for entry in sorted(found, key=itemgetter(ORDER))}
