"""Answers a lookup for many tokens at once: what joins, quantifiers, waits and windows share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.model.expressions import Apply, Attr, rename, variables
from fyke.model.functions import can_fail
from fyke.model.types import BOOL
from fyke.network.nodes import SELF, Lookup
from fyke.runtime.batch.boxes import candidates
from fyke.runtime.batch.column import Messages, raised, rows_where
from fyke.runtime.batch.evaluation import evaluate_key, instants, sift
from fyke.runtime.batch.facts import TIE, TIME
from fyke.runtime.batch.index import Index, Ranges
from fyke.runtime.batch.kernels.slabs import expand
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.moments import Border
from fyke.runtime.batch.tokens import Tokens, tokens_of

_SWEEP_FROM = 256
_SWEPT = 4
"""For so many tokens, and up to so many rows for each, one pass is quicker than searching."""
_SAMPLE = 128
_WIDE = 3


@dataclass(slots=True)
class Found:
    """Pairs of a token and a fact, in order, for the tokens in `span`."""

    span: slice
    owners: Ints
    rows: Ints
    doubts: Messages | None = None
    """Where a test raised and none was false."""
    pairs: Tokens | None = None
    """As they were tested, with the columns that this gathered; unless some have failed."""

    def plain_owners(self) -> Ints:
        return self.owners if self.doubts is None else self.owners[~raised(self.doubts)]


@dataclass(frozen=True, slots=True)
class Search:
    lookup: Lookup
    memory: Memory
    sees_all: bool = False
    """Whether the ranges that it is given have only rows that their tokens see."""

    @property
    def is_exact(self) -> bool:
        """Whether every row in the ranges is found."""
        return not (self.lookup.tests or self._hides)

    @property
    def by_version(self) -> bool:
        """Whether it is not exact only because events were revised."""
        return self._hides and self.memory.is_revised and not self.lookup.tests

    @property
    def _hides(self) -> bool:
        return bool(self.memory.gone_count) and not self.sees_all

    def ranges(self, tokens: Tokens, any_pool: bool = False) -> Iterator[Ranges]:
        """The candidates. There is more than one set only where a key raised.

        They are ranges of the key's index, unless the caller takes `any_pool`.
        """
        if not self.lookup.index_key:
            yield self._in_time(tokens)
            return
        # Only `bounds` knows what a subclass asks; here it is the borders.
        by_borders = type(self) is Search
        is_many = by_borders and len(tokens) >= _SWEEP_FROM
        everything = None if is_many else self._in_time(tokens)
        if any_pool and (few := self._if_few(tokens, everything)) and not self._can_fail():
            yield self._compared(tokens, few)
            return
        index = self.memory.index(self.lookup.index_key)
        codes, unknown = self._codes(index, tokens)
        ranges = None
        if by_borders and unknown is None and not len(index.unknown):
            if any_pool and index.is_unique:
                ranges = self._sole(index, codes, tokens)
            elif is_many and len(self.memory) <= _SWEPT * len(tokens):
                ranges = index.swept(codes, self.memory.arrivals(), *self._borders(tokens))
        if ranges is None:
            everything = everything or self._in_time(tokens)
            ranges = index.ranges(codes, everything.firsts, everything.stops)
        yield ranges.newest(1) if self._is_by_key() else ranges
        if everything and unknown is not None:
            yield everything.only(unknown)
        if everything and len(rows := index.unknown):
            ranges = Ranges(rows, *(np.searchsorted(rows, each) for each in everything[1:]))
            yield ranges if unknown is None else ranges.only(~unknown)

    def _in_time(self, tokens: Tokens) -> Ranges:
        lows, highs = self.bounds(tokens)
        return Ranges(None, lows, np.maximum(lows, highs))

    def _sole(self, index: Index, codes: Ints, tokens: Tokens) -> Ranges:
        """In a unique index. Where most tokens' keys are not there, their times are never read."""
        there = codes >= 0
        if len(tokens) < _SWEEP_FROM or 2 * np.count_nonzero(there) > len(tokens):
            return index.sole(codes, self.memory.arrivals(), *self._borders(tokens))
        some, (firsts, stops) = rows_where(there), np.zeros((2, len(tokens)), np.int64)
        borders = self._borders(tokens.take(some))
        _, firsts[some], stops[some] = index.sole(codes[some], self.memory.arrivals(), *borders)
        return Ranges(None, firsts, stops)

    def _if_few(self, tokens: Tokens, in_time: Ranges | None) -> Ranges | None:
        """The rows within the time bounds, if they are few. Mostly a sample shows otherwise."""
        if in_time is None:
            sample = tokens.take(np.arange(0, len(tokens), len(tokens) // _SAMPLE + 1))
            if 4 * self._in_time(sample).sizes().sum() >= len(sample):
                return None
            in_time = self._in_time(tokens)
        return in_time if 8 * in_time.sizes().sum() < len(tokens) else None

    def _can_fail(self) -> bool:
        return any(map(can_fail, self.lookup.index_key + self.lookup.token_key))

    def _codes(self, index: Index, tokens: Tokens) -> tuple[Ints, Mask | None]:
        """Also gives the tokens whose key raised. Facts that look up their own key have a code."""
        lookup, newest = self.lookup, self.memory.newest()
        for var in [var for var, facts in tokens.facts.items() if facts is newest]:
            own = tuple(rename(each, {SELF: var}) for each in lookup.index_key)
            if own == lookup.token_key and not len(index.unknown):
                return index.codes[index.size - len(tokens) :], None
        keys, unknown = evaluate_key(lookup.token_key, tokens)
        return index.table.codes(keys), unknown

    def _compared(self, tokens: Tokens, in_time: Ranges) -> Ranges:
        """Where the time bounds leave few rows, their keys are compared, and no index is kept."""
        owners, rows = expand(in_time.firsts, in_time.stops)
        if not len(rows):
            return in_time
        table, facts = KeyTable(), tokens_of(SELF, self.memory.facts(rows))
        held = table.codes(evaluate_key(self.lookup.index_key, facts)[0], add=True)
        asked = table.codes(evaluate_key(self.lookup.token_key, tokens.take(owners))[0])
        same = np.flatnonzero((held == asked) & (held >= 0))
        owners, rows = owners[same], rows[same]
        sizes = np.bincount(owners, minlength=len(tokens))
        stops = np.cumsum(sizes)
        return Ranges(rows, stops - sizes, stops)

    def in_one_range(self, tokens: Tokens) -> "Search":
        """For keys that can raise: by them alone if none does here, and else by the tests alone."""
        lookup = self.lookup
        if not self._can_fail():
            return self
        _, unknown = evaluate_key(lookup.token_key, tokens)
        if unknown is not None or len(self.memory.index(lookup.index_key).unknown):
            return Search(replace(lookup, index_key=(), token_key=()), self.memory)
        own = (rename(each, {SELF: lookup.var}) for each in lookup.index_key)
        pairs = list(zip(own, lookup.token_key, strict=True))
        implied = {Apply("eq", sides, BOOL) for pair in pairs for sides in (pair, pair[::-1])}
        tests = tuple(test for test in lookup.tests if test not in implied)
        return Search(replace(lookup, tests=tests), self.memory)

    def find(self, tokens: Tokens, ranges: Ranges) -> Iterator[Found]:
        for span, owners, rows in candidates(self.lookup, self.memory, tokens, ranges):
            if self._hides:
                there = self.memory.seen(rows, tokens.arrival.take(owners))
                owners, rows = owners[there], rows[there]
            if not (self.lookup.tests and len(rows)):
                yield Found(span, owners, rows)
                continue
            pairs = self.paired(tokens, owners, rows)
            pairs.failed = None
            pairs, kept = sift(self.lookup.tests, pairs)
            if kept is not None:
                owners, rows = owners[kept], rows[kept]
            is_sound = tokens.failed is None and pairs.failed is None
            yield Found(span, owners, rows, pairs.failed, pairs if is_sound else None)

    def paired(self, tokens: Tokens, owners: Ints, rows: Ints) -> Tokens:
        # Where each token finds one fact, a wide one is spared the gathering of all its own.
        wide = len(tokens.facts) > _WIDE and len(owners) == len(tokens)
        if not (wide and (owners == np.arange(len(owners))).all()):
            tokens = tokens.take(owners)
        return tokens.bound(self.lookup.var, self.memory.facts(rows))

    def _is_by_key(self) -> bool:
        """Of the facts with one value of their type's key, only the newest can be live."""
        if not (key := self.memory.state.input.type.key):
            return False
        fields = {each.name for each in self.lookup.index_key if isinstance(each, Attr)}
        return fields.issuperset(key)

    def bounds(self, tokens: Tokens) -> tuple[Ints, Ints]:
        """The first row that each token may see, and the first that it may not."""
        lows, highs = self._borders(tokens)
        count = self.memory.count_until
        low = reduce(np.maximum, map(count, lows)) if lows else np.zeros(len(tokens), np.int64)
        return low, reduce(np.minimum, map(count, highs))

    def _borders(self, tokens: Tokens) -> tuple[list[Border], list[Border]]:
        """The lower, and the upper, of which there is at least one."""
        lookup = self.lookup

        def at(names: Iterable[str], included: bool) -> Iterator[Border]:
            for var in names:
                facts = tokens.facts[var]
                yield Border(facts.ints(TIME), 0, facts.ints(TIE), included)

        lows = [Border(instants(each.edge, tokens), each.offset) for each in lookup.earliest]
        if lookup.span is not None:
            lows.append(Border(tokens.arrival.ints(TIME), -lookup.span))
        lows = [*_tightest(lows, np.maximum), *at(lookup.after, included=True)]
        highs = [*at(lookup.before, included=False), *at(lookup.through, included=True)]
        if lookup.earlier_step or not highs:
            time, tie = tokens.now(later=0 if lookup.earlier_step else 1)
            highs.append(Border(time, 0, tie))
        # Nothing that a token sees ends after the event that it arises with.
        latest = [
            Border(instants(each.edge, tokens), each.offset + 1)
            for each in lookup.latest
            if each.offset < 0
            or each.edge.side != "end"
            or tokens.facts[each.edge.var] is not tokens.arrival
        ]
        return lows, highs + _tightest(latest, np.minimum)


def _tightest(borders: list[Border], nearest: np.ufunc) -> list[Border]:
    """Borders with no tie as one, since to compare times is quicker than to search for each."""
    if len(borders) < 2:
        return borders
    times = (each.time + each.offset if each.offset else each.time for each in borders)
    return [Border(reduce(nearest, times))]


def search_in(memory: Memory, lookup: Lookup) -> Search:
    """Leaves out the tests that all the facts pass.

    A filter that can raise stays in a lookup to find the facts in doubt, and there are mostly none.
    """
    tests = tuple(
        test
        for test in lookup.tests
        if variables(test) != {lookup.var} or not memory.all_pass(rename(test, {lookup.var: SELF}))
    )
    return Search(lookup if tests == lookup.tests else replace(lookup, tests=tests), memory)


def join(search: Search, tokens: Tokens) -> Iterator[Tokens]:
    """The beta DCluster."""
    if len(search.memory):
        for ranges in search.ranges(tokens, any_pool=True):
            for found in search.find(tokens, ranges):
                if len(found.rows):
                    yield found.pairs or search.paired(tokens, found.owners, found.rows)
