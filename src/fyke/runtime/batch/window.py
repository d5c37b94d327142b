"""The members of a window, for each token, and the values that its aggregates are made from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fyke.columns.arrays import Ints
from fyke.model.expressions import Aggregate, variables
from fyke.model.rules import Link
from fyke.model.types import INT
from fyke.runtime.batch.aggregates import aggregated, first_error_in
from fyke.runtime.batch.column import Column, Messages, concatenated, first_errors, taken_or_null
from fyke.runtime.batch.evaluation import evaluate
from fyke.runtime.batch.index import Ranges
from fyke.runtime.batch.kernels.slabs import expand
from fyke.runtime.batch.running import running
from fyke.runtime.batch.runs import Runs, over_self
from fyke.runtime.batch.search import Found, Search
from fyke.runtime.batch.tokens import Tokens, tokens_of

_SHARED_ABOVE = 8
"""The mean number of members above which overlapping windows share their values."""


def oldest_of(var: str) -> Aggregate:
    """Stands for the row of a window's oldest member, which is null if it has none."""
    return Aggregate(var, "first", None, INT)


@dataclass(frozen=True, slots=True)
class Window:
    search: Search
    count: int | None
    aggregates: Sequence[Aggregate]
    """All that the rule reads."""
    ranges: Ranges
    """The members; if the lookup has tests, the candidates."""
    doubts: Messages | None = None
    """Where a link between two members raised."""

    def take(self, rows: Ints) -> "Window":
        doubts = None if self.doubts is None else self.doubts[rows]
        return replace(self, ranges=self.ranges.take(rows), doubts=doubts)

    def summarise(self, tokens: Tokens, wanted: Aggregate) -> Mapping[Aggregate, Column]:
        return {
            each: replace(column, failed=first_errors(self.doubts, column.failed))
            for each, column in self._summaries(tokens, wanted).items()
        }

    def linked(self, link: Link, tokens: Tokens) -> "Window":
        """Only the newest unbroken run of its members."""
        lookup, memory = self.search.lookup, self.search.memory
        link = over_self(link, lookup.var)
        if self.search.is_exact:
            ranges, doubts = memory.runs(link, lookup.index_key).cut(memory, self.ranges)
        else:
            members = ((found.owners, found.rows) for found in self._members(tokens))
            ranges, doubts = Runs(link).cut_listed(memory, members, len(tokens))
        return replace(self, ranges=ranges, doubts=doubts)

    def _summaries(self, tokens: Tokens, wanted: Aggregate) -> Mapping[Aggregate, Column]:
        var, ranges = self.search.lookup.var, self.ranges
        if self.search.by_version and len(tokens):
            return self._by_version(tokens, [oldest_of(var), *self.aggregates])
        if not self.search.is_exact:
            return self._pairwise(tokens, [oldest_of(var), *self.aggregates])
        if wanted.argument is None:
            return {wanted: _bare(wanted, ranges)}
        if variables(wanted.argument) <= {var} and ranges.sizes().mean() > _SHARED_ABOVE:
            return {wanted: self._shared(wanted)}
        return self._pairwise(tokens, [wanted])

    def _by_version(self, tokens: Tokens, wanted: Sequence[Aggregate]) -> dict[Aggregate, Column]:
        """Tokens that see the same events share a list of them, and are then like any others."""
        search, parts = replace(self.search, sees_all=True), []
        back, done = np.empty(len(tokens), np.int64), 0
        for own, ranges in search.memory.versions(self.ranges, tokens.arrival, self.count):
            window, some = Window(search, None, (), ranges), tokens.take(own)
            parts.append([window._summaries(some, each)[each] for each in wanted])
            back[own], done = np.arange(done, done + len(own)), done + len(own)
        columns = (concatenated(each).take(back) for each in zip(*parts, strict=True))
        return dict(zip(wanted, columns, strict=True))

    def _shared(self, wanted: Aggregate) -> Column:
        """Evaluates each member once. Sorted by where they start, a key's windows slide."""
        assert wanted.argument
        order = np.argsort(self.ranges.firsts * (self.ranges.stops.max() + 1) + self.ranges.stops)
        _, firsts, stops = self.ranges.take(order)
        reach = np.maximum.accumulate(stops)
        news = np.maximum(firsts, np.concatenate([[0], reach[:-1]]))
        if not (search := self.search).sees_all:
            key, read = search.lookup.index_key, int((reach - news).sum())
            if (found := running(wanted, search.memory, key, self.ranges, read)) is not None:
                return found
        _, positions = expand(news, reach)
        members = self.search.memory.facts(self.ranges.rows(positions))
        values = evaluate(wanted.argument, tokens_of(wanted.window, members))
        shift = reach - np.cumsum(reach - news)
        back = np.empty_like(order)
        back[order] = np.arange(len(order))
        return aggregated(wanted, values, firsts - shift, stops - shift).take(back)

    def _pairwise(self, tokens: Tokens, wanted: Sequence[Aggregate]) -> dict[Aggregate, Column]:
        """Evaluates each member once for each token."""
        chunks: dict[Aggregate, list[Column]] = {each: [] for each in wanted}
        for found in self._members(tokens):
            ends = np.searchsorted(found.owners, np.arange(found.span.start, found.span.stop + 1))
            ranges = Ranges(found.rows, ends[:-1], ends[1:])
            doubts = first_error_in(found.doubts, ranges.firsts, ranges.stops)
            pairs = self.search.paired(tokens, found.owners, found.rows)
            for each, parts in chunks.items():
                if each.argument is None:
                    column = _bare(each, ranges)
                elif len(pairs):
                    column = aggregated(each, evaluate(each.argument, pairs), *ranges[1:])
                else:
                    column = aggregated(each, None, *ranges[1:])
                parts.append(replace(column, failed=first_errors(doubts, column.failed)))
        return {each: concatenated(parts) for each, parts in chunks.items()}

    def _members(self, tokens: Tokens) -> Iterator[Found]:
        for found in self.search.find(tokens, self.ranges):
            if self.count is None or self.search.is_exact:
                yield found
                continue
            newer = np.searchsorted(found.owners, found.owners, "right") - np.arange(
                len(found.rows)
            )
            kept = newer <= self.count
            doubts = None if found.doubts is None else found.doubts[kept]
            yield Found(found.span, found.owners[kept], found.rows[kept], doubts)


def _bare(wanted: Aggregate, ranges: Ranges) -> Column:
    """The count, or the oldest member."""
    if wanted.function == "count":
        return Column(ranges.sizes())
    some = ranges.stops > ranges.firsts
    if ranges.pool is None:
        return Column(ranges.firsts, some)
    return taken_or_null(Column(ranges.pool), ranges.firsts, some)


def open_window(
    search: Search,
    count: int | None,
    aggregates: Sequence[Aggregate],
    tokens: Tokens,
    link: Link | None = None,
) -> Tokens:
    search = search.in_one_range(tokens)
    (ranges,) = search.ranges(tokens)
    if count is not None and count < len(search.memory) and (link or not search.by_version):
        ranges = ranges.newest(count) if search.is_exact else _enough(search, count, ranges, tokens)
    window = Window(search, count, aggregates, ranges)
    if link and len(search.memory):
        window = window.linked(link, tokens)
    return replace(tokens, windows={**tokens.windows, search.lookup.var: window})


def _enough(search: Search, count: int, ranges: Ranges, tokens: Tokens) -> Ranges:
    """Cuts each range not long before the `count` newest rows that pass the tests."""
    passed, done = np.zeros(len(tokens), np.int64), np.zeros(len(tokens), np.bool_)
    firsts = ranges.stops
    for some in ranges.in_rounds(done, 2 * count, newest_first=True):
        for found in search.find(tokens, some):
            passed += np.bincount(found.owners, minlength=len(tokens))
        done |= passed >= count
        firsts = some.firsts
    return Ranges(ranges.pool, firsts, ranges.stops)
