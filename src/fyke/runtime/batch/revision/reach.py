"""Finds the matches of the past that a batch's revisions can have changed.

A *trigger* is the event that a path of joins starts from. A match changes if a revised event is its
trigger or one of its joins, or if a window or quantifier looks at it. In the first two cases only
the matches with that event are made, on the one side of the revision where it is there. In the
last, the triggers of its key that came within its lifetime are taken on both sides.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fyke.columns.arrays import Ints
from fyke.model.expressions import Expr, rename, variables
from fyke.model.functions import can_fail
from fyke.model.times import LATEST
from fyke.network.dress import BetaDCluster, TerminalDCluster
from fyke.network.nodes import SELF, Lookup, Path, QuantifierNode, WindowNode, slot
from fyke.runtime.batch.evaluation import evaluate_key
from fyke.runtime.batch.index import CHUNK, Ranges
from fyke.runtime.batch.moments import Moments
from fyke.runtime.batch.revision.epochs import Epochs, as_of, is_old, overlaid
from fyke.runtime.batch.revision.history import History
from fyke.runtime.batch.search import Search, join
from fyke.runtime.batch.tokens import Tokens, tokens_of

_PIN = "@pin"
_Key = tuple[tuple[Expr, ...], tuple[Expr, ...]]


class Sweep(NamedTuple):
    """Ranges of a route's triggers, each to be joined in an epoch."""

    route: "Route"
    ranges: Ranges
    epochs: Ints
    join: int | None = None
    pins: Ints | None = None
    """For each range, the one row that the join with that number may find."""

    def take(self, some: Ints) -> "Sweep":
        pins = None if self.pins is None else self.pins[some]
        return self._replace(ranges=self.ranges.take(some), epochs=self.epochs[some], pins=pins)

    def tokens(self) -> Iterator[Tokens]:
        triggers = self.route.triggers
        for _, owners, rows in self.ranges.pairs():
            alive = triggers.alive(rows, self.epochs[owners])
            owners, rows = owners[alive], rows[alive]
            if len(rows):
                arrival = as_of(triggers.arrivals().take(rows), self.epochs[owners])
                if self.pins is not None:
                    arrival = overlaid(arrival, {_PIN: self.pins[owners]})
                start = Tokens(arrival, {slot(0): triggers.facts(rows)})
                yield from self.route.joined(start, self.join)


class Route:
    """One path of a rule, with the histories that it reads."""

    def __init__(
        self,
        cluster: TerminalDCluster,
        path: Path,
        joins: Sequence[BetaDCluster],
        triggers: History,
        histories: Mapping[int, History],
    ) -> None:
        self.triggers, self._variables = triggers, path.variables
        self._joins = [(each.lookup, histories[each.right.id]) for each in joins]
        names = {slot(n): var for n, var in enumerate(path.variables)}
        read = [(lookup.renamed(names), history) for lookup, history in self._joins]
        read += [
            (stage.lookup, histories[cluster.states[stage.lookup.memory].id])
            for stage in cluster.node.stages
            if isinstance(stage, WindowNode | QuantifierNode)
        ]
        keys = _shared_keys(path.variables[0], [lookup for lookup, _ in read])
        self._read = [(*each, key) for each, key in zip(read, keys, strict=True)]

    def joined(self, tokens: Tokens, pinned: int | None, done: int = 0) -> Iterator[Tokens]:
        if done == len(self._joins):
            yield tokens.renamed(self._variables)
            return
        search = (_PinnedSearch if done == pinned else Search)(*self._joins[done])
        for chunk in join(search, tokens):
            yield from self.joined(chunk, pinned, done + 1)

    def sweeps(self, batch: Epochs) -> Iterator[Sweep]:
        triggers = self.triggers

        def before_revision(epochs: Ints) -> Ints:
            time, tie = batch.steps.take(batch.revisions(epochs))
            return triggers.count_before(time, tie=tie)

        rows, epochs = triggers.revised
        if len(rows):
            ranges = Ranges(None, rows, rows + 1).only(rows < before_revision(epochs))
            yield Sweep(self, ranges, epochs)
        for number, (lookup, history, key) in enumerate(self._read):
            rows, epochs = history.revised
            if not (len(rows) and len(triggers)):
                continue
            time, tie = history.arrivals().take(rows).steps()
            lows, highs = triggers.count_before(time, tie=tie), before_revision(epochs)
            if (last := _last_needed(lookup, history, rows)) is not None:
                highs = np.minimum(highs, triggers.count_before(last, 1))
            ranges = Ranges(None, lows, np.maximum(lows, highs))
            if key[0]:
                index, events = triggers.index(key[1]), tokens_of(SELF, history.facts(rows))
                ranges = index.ranges(
                    index.table.codes(evaluate_key(key[0], events)[0]), lows, highs
                )
            if number < len(self._joins):
                yield Sweep(self, ranges, epochs, number, rows)
            else:
                old = epochs - 1 + is_old(epochs)
                yield from (Sweep(self, ranges, each) for each in (old, old + 1))

    def whole(self, steps: Moments, epochs: Ints) -> Sweep:
        """All the triggers of those steps."""
        bounds = (
            self.triggers.count_before(time, tie=tie) for time, tie in (steps, steps.steps(1))
        )
        return Sweep(self, Ranges(None, *bounds), epochs)


def in_parts(sweeps: Sequence[Sweep], batch: Epochs) -> Iterator[Sequence[Sweep]]:
    """For some whole revisions at a time, so that what cancels out is never all held at once."""
    revisions = [batch.revisions(each.epochs) for each in sweeps]
    sizes = np.zeros(len(batch.steps.time), np.int64)
    for sweep, own in zip(sweeps, revisions, strict=True):
        np.add.at(sizes, own, sweep.ranges.sizes())
    parts = np.cumsum(sizes) // CHUNK
    for part in np.unique(parts[sizes > 0]):
        pairs = zip(sweeps, revisions, strict=True)
        yield [sweep.take(np.flatnonzero(parts[own] == part)) for sweep, own in pairs]


@dataclass(frozen=True, slots=True)
class _PinnedSearch(Search):
    def bounds(self, tokens: Tokens) -> tuple[Ints, Ints]:
        (lows, highs), pins = Search.bounds(self, tokens), tokens.arrival.ints(_PIN)
        return np.maximum(lows, pins), np.minimum(highs, pins + 1)


def _shared_keys(start: str, lookups: Sequence[Lookup]) -> Iterator[_Key]:
    """For each lookup: values of what it finds, and values of the trigger that equal them."""
    equals: dict[Expr, Expr] = {}
    for lookup in lookups:
        pairs = []
        for own, other in zip(lookup.index_key, lookup.token_key, strict=True):
            other = equals.get(other, other)
            if variables(other) == {start} and not (can_fail(own) or can_fail(other)):
                equals[rename(own, {SELF: lookup.var})] = other
                pairs.append((own, rename(other, {start: SELF})))
        yield tuple(own for own, _ in pairs), tuple(other for _, other in pairs)


def _last_needed(lookup: Lookup, history: History, rows: Ints) -> Ints | None:
    """For each row, the last clock at which the lookup can depend on it; None if there is none."""
    lifetime, times = history.state.lifetime, history.arrivals().time
    if lookup.span is not None:
        return times[rows] + lookup.span
    if lifetime.span is None:
        return None
    if not lifetime.newest:
        return times[rows] + lifetime.span
    # It is displaced by so many newer events of its key, counting those that no revision touches.
    newer = Ranges(None, rows + 1, np.full(len(rows), len(history)))
    if lifetime.key:
        keys, _ = evaluate_key(lifetime.key, tokens_of(SELF, history.facts(rows)))
        index = history.index(lifetime.key)
        newer = index.ranges(index.table.codes(keys), rows + 1)
    last, counts = np.full(len(rows), LATEST), np.zeros(len(rows), np.int64)
    done = np.zeros(len(rows), np.bool_)
    for some in newer.in_rounds(done, lifetime.newest, newest_first=False):
        for _, owners, found in some.pairs():
            sure = history.is_settled(found)
            owners, found = owners[sure], found[sure]
            ordinals = counts[owners] + np.arange(len(owners)) - np.searchsorted(owners, owners)
            enough = ordinals + 1 == lifetime.newest
            last[owners[enough]] = times[found[enough]] + lifetime.span
            np.add.at(counts, owners, 1)
        done |= counts >= lifetime.newest
    return last
