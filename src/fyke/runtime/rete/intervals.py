"""Finds the plain facts of a large bucket that lie between a token's limits, without a scan.

A bucket is sorted once it has stood unchanged for as many scans as would repay that.
"""

from collections.abc import Hashable
from typing import Any, TypeAlias

from fyke.model.types import FactType
from fyke.network.nodes import Lookup
from fyke.runtime.rete.chains import Chains, Ends, in_order, sides_of, size_of
from fyke.runtime.rete.entries import ORDER, Entry
from fyke.runtime.rete.scope import Scope

_Bucket: TypeAlias = dict[int, Entry]

_LARGE = 32
_REPAID = 16
"""Sorting a bucket costs about as much as so many scans of it."""


def write_narrowing(scope: Scope, lookup: Lookup, kind: FactType, key: str, bucket: str) -> None:
    """If the lookup has typed limits on both sides, leaves fewer facts in the local `bucket`."""
    if not (sides := sides_of(lookup)) or not (sides.upper and sides.lower and sides.are_typed):
        return
    source, narrowed = scope.source, _Intervals(sides.ends(kind)).narrowed
    with source.block(f"if len({bucket}) >= {_LARGE}"):
        given = f"{key}, {bucket}, {sides.of_token(scope)}"
        source.line(f"try: {bucket} = {source.bind(narrowed)}({given})")
        source.line("except EvaluationError: pass")


class _Standing:
    """A bucket as it stands."""

    def __init__(self, bucket: _Bucket) -> None:
        self.bucket, self.scans = bucket, 0
        self._size, self._newest = len(bucket), next(reversed(bucket.values()))
        self.chains: Chains | None = None

    def is_of(self, bucket: _Bucket) -> bool:
        """A fact that comes is put last, and one that only goes leaves it shorter."""
        same = bucket is self.bucket and len(bucket) == self._size
        return same and next(reversed(bucket.values())) is self._newest


class _Intervals:
    def __init__(self, ends_of: Ends) -> None:
        self._ends_of = ends_of
        self._known: dict[Hashable, _Standing] = {}
        self._most = _LARGE

    def narrowed(self, key: Hashable, bucket: _Bucket, most: Any, least: Any) -> _Bucket:
        known = self._known.get(key)
        if known is None or not known.is_of(bucket):
            known = self._known[key] = _Standing(bucket)
            if len(self._known) > self._most:
                self._known = {k: each for k, each in self._known.items() if each.bucket}
                self._most = 2 * len(self._known) + _LARGE
        known.scans += 1
        if known.scans < _REPAID:
            return bucket
        known.chains = known.chains or Chains(bucket.values(), self._ends_of)
        if 4 * size_of(ranges := known.chains.ranges(most, least)) > len(bucket):
            return bucket
        return {entry[ORDER]: entry for entry in in_order(ranges)}
