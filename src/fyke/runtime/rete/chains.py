"""Sorts facts by the values that a lookup limits, so that those within a token's limits are ranges.

It only narrows. Every fact that could pass or raise is left, for the tests to judge.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Any, Final, NamedTuple, TypeAlias

from fyke.model import types as t
from fyke.model.errors import EvaluationError
from fyke.model.expressions import Expr, aggregates_in, variables
from fyke.model.types import FactType
from fyke.model.values import is_missing
from fyke.network.limits import Limit, limits_of
from fyke.network.nodes import SELF, Lookup
from fyke.runtime.rete.entries import Entry, order_of
from fyke.runtime.rete.scope import Scope
from fyke.runtime.rete.source import Source

Ends: TypeAlias = Callable[[Entry], tuple[Any, Any]]
"""Gives the value of a fact that is limited from above, and the one that is limited from below."""
Range: TypeAlias = tuple[list[Entry], int, int]

_TYPES = (t.INT, t.FLOAT, t.DECIMAL, t.STRING, t.TIMESTAMP, t.DURATION)
_UNTYPED = (t.INT, t.FLOAT, t.ANY)
"""Between these, only ints and floats are sorted or limit anything. Other values are scanned."""
_OPEN: Final = object()
"""Stands for the limit that a lookup lacks."""
_SHORT = 8
"""Chains that are shorter than this on average are dearer to search than to scan."""


class Sides(NamedTuple):
    """The limits of a lookup that are to narrow it. It has at least one."""

    upper: Limit | None
    lower: Limit | None
    are_typed: bool

    def ends(self, kind: FactType) -> Ends:
        scope = Scope(Source("entry"))
        scope.bind(SELF, kind, "entry")
        limits = (self.upper, self.lower)
        owns = [scope.source.let(self._value(scope, each.own)) for each in limits if each]
        scope.source.line(f"return {owns[0]}, {owns[-1]}")
        return scope.source.build()

    def of_token(self, scope: Scope) -> str:
        """The source of `most` and `least`, which can raise."""
        return ", ".join(
            self._value(scope, each.other) if each else scope.source.bind(_OPEN)
            for each in (self.upper, self.lower)
        )

    def _value(self, scope: Scope, expr: Expr) -> str:
        value = scope.value(expr)
        return value if self.are_typed else f"{scope.source.bind(_number)}({value})"


def sides_of(lookup: Lookup) -> Sides | None:
    return _sides(lookup, are_typed=True) or _sides(lookup, are_typed=False)


def _sides(lookup: Lookup, are_typed: bool) -> Sides | None:
    """A band or an interval, if there is one. Limits that depend on the token come first."""
    types = _TYPES if are_typed else _UNTYPED
    limits = [each for each in limits_of(lookup, types) if not aggregates_in(each.other)]
    limits.sort(key=lambda each: not variables(each.other))
    if pairs := [(a, b) for a in limits if a.is_upper for b in limits if not b.is_upper]:
        best = max(pairs, key=lambda p: p[0].own == p[1].own or p[0].other == p[1].other)
        return Sides(*best, are_typed)
    if not limits:
        return None
    first = limits[0]
    return Sides(first, None, are_typed) if first.is_upper else Sides(None, first, are_typed)


def _number(value: object) -> object:
    if value is None or type(value) in (int, float):
        return value
    raise EvaluationError("this value has no place among ints and floats")


class Chains:
    """Some facts in as few chains as can be, along each of which both ends rise."""

    def __init__(self, entries: Iterable[Entry], ends_of: Ends) -> None:
        """Patience sorting."""
        self._chains: list[tuple[list[Any], list[Any], list[Entry]]] = []
        self._unsorted: list[Entry] = []
        found: list[tuple[Any, Any, Entry]] = []
        for entry in entries:
            try:
                low, high = ends_of(entry)
            except EvaluationError:
                self._unsorted.append(entry)
                continue
            if not (is_missing(low) or is_missing(high)):
                found.append((low, high, entry))
        found.sort(key=itemgetter(1))
        found.sort(key=itemgetter(0))
        tops: list[Any] = []
        for low, high, entry in found:
            if (at := bisect_right(tops, high) - 1) < 0:
                tops.insert(at := 0, None)
                self._chains.insert(0, ([], [], []))
            tops[at] = high
            lows, highs, members = self._chains[at]
            lows.append(low)
            highs.append(high)
            members.append(entry)
        if _SHORT * (len(self._chains) - 1) > len(found):
            self._chains = []
            self._unsorted += map(itemgetter(2), found)

    def ranges(self, most: Any, least: Any) -> list[Range]:
        """Of the facts whose first end is at `most` that, and whose second is at `least` that."""
        found = [(self._unsorted, 0, len(self._unsorted))] if self._unsorted else []
        if is_missing(most) or is_missing(least):
            return found
        for lows, highs, entries in self._chains:
            start = 0 if least is _OPEN else bisect_left(highs, least)
            stop = len(lows) if most is _OPEN else bisect_right(lows, most, start)
            if start < stop:
                found.append((entries, start, stop))
        return found


def size_of(ranges: list[Range]) -> int:
    return sum([stop - start for _, start, stop in ranges])


def in_order(ranges: list[Range]) -> list[Entry]:
    """Their facts in stream order."""
    found: list[Entry] = []
    for entries, start, stop in ranges:
        found += entries[start:stop]
    found.sort(key=order_of)
    return found
