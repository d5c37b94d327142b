"""Spares a lookup the pairs that its comparisons rule out: a packed R-tree over its candidates.

It only narrows. Every pair that could pass or raise is left, in order, for the tests to judge.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fyke.columns.arrays import Ints
from fyke.model import types as t
from fyke.model.expressions import Expr
from fyke.network.limits import Limit, limits_of
from fyke.network.nodes import SELF, Lookup
from fyke.runtime.batch import index
from fyke.runtime.batch.column import Column, float_ranks, raised
from fyke.runtime.batch.evaluation import evaluate
from fyke.runtime.batch.index import Ranges
from fyke.runtime.batch.kernels.boxes import find_within, least_below
from fyke.runtime.batch.kernels.jit import Grid
from fyke.runtime.batch.kernels.slabs import expand
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.tokens import Tokens, tokens_of

Pairs = Iterator[tuple[slice, Ints, Ints]]

_Scales = Mapping[Expr, NDArray[np.object_]]
"""For a text or a decimal of the facts: its values in order, among which any other is ranked."""

_SCALED = (t.STRING, t.DECIMAL)
_TYPES = (t.INT, t.FLOAT, t.TIMESTAMP, t.DURATION, *_SCALED)
_FEW = 1 << 14
"""So many pairs are judged sooner than a tree is looked at."""
_REPAID = 32
"""A tree costs about this many pairs for each fact in it, and for each token."""
_SAMPLE, _SHARE = 256, 1 / 4
"""A tree gains nothing if more than this share of the pairs are within the limits."""
_LEAST, _MOST = np.iinfo(np.int64).min, np.iinfo(np.int64).max


@dataclass(slots=True)
class _Kept:
    """A tree of all of a memory's plain facts, which serves until another comes."""

    size: int
    pairs: int = 0
    """Those that were judged for want of it."""
    scales: _Scales | None = None
    tree: tuple[Grid, Grid] | None = None


def candidates(lookup: Lookup, memory: Memory, tokens: Tokens, ranges: Ranges) -> Pairs:
    """As `ranges.pairs()`, but perhaps fewer."""
    pairs = int(ranges.sizes().sum()) if lookup.tests else 0
    if pairs < max(_FEW, _REPAID * len(tokens)) or not (limits := _limits(lookup)):
        return ranges.pairs()
    if ranges.pool is None and not memory.state.input.type.is_event:
        name = (_Kept, *((each.own, each.is_upper) for each in limits))
        if (kept := memory.notes.get(name)) is None or kept.size != len(memory):
            kept = memory.notes[name] = _Kept(len(memory))
        firsts, stops = np.zeros(1, np.int64), np.full(1, len(memory))
    else:
        kept, (firsts, stops) = _Kept(0), ranges.covered()
    kept.pairs += pairs
    if kept.pairs < _REPAID * (stops - firsts).sum():
        return ranges.pairs()

    def facts_at(positions: Ints) -> Tokens:
        return tokens_of(SELF, memory.facts(ranges.rows(positions)))

    def rows_at(positions: Ints) -> Grid:
        """A position is limited from both sides too, which takes care of keys and of time."""
        own = _sides(limits, scales, facts_at(positions), True)
        return np.column_stack([positions, -positions, *own])

    if kept.scales is None:
        scaled = {each.own for each in limits if each.own.type in _SCALED}
        kept.scales = {own: _scale(own, facts_at(expand(firsts, stops)[1])) for own in scaled}
    scales = kept.scales
    others = _sides(limits, scales, tokens, False)
    bounds = np.column_stack([ranges.stops - 1, -ranges.firsts, *others])
    some, positions = _sample(ranges)
    if (rows_at(positions) <= bounds[some]).all(axis=1).mean() > _SHARE:
        return ranges.pairs()
    if kept.tree is None:
        rows = rows_at(expand(firsts, stops)[1])
        rows = rows[_order(limits, rows, kept.size or -(-pairs // len(tokens)))]
        kept.tree = least_below(rows), rows
    tree, rows = kept.tree
    return _found(tree, rows, bounds, ranges)


def _limits(lookup: Lookup) -> list[Limit]:
    return [
        each
        for each in limits_of(lookup, _TYPES)
        if each.own.type is each.other.type or {each.own.type, each.other.type}.isdisjoint(_SCALED)
    ]


def _scale(own: Expr, facts: Tokens) -> NDArray[np.object_]:
    values = evaluate(own, facts).values.drop_null().unique().sort()
    return np.asarray(values.to_numpy(zero_copy_only=False), object)


def _ranks(column: Column, scale: NDArray[np.object_] | None) -> Ints:
    if scale is None:
        return float_ranks(column.values.astype(np.float64))
    ranks, present = np.zeros(len(column), np.int64), column.present()
    values = column.values.drop_null().to_numpy(zero_copy_only=False)
    ranks[slice(None) if present is None else present] = np.searchsorted(scale, values)
    return ranks


def _sides(limits: Sequence[Limit], scales: _Scales, tokens: Tokens, own: bool) -> Iterator[Ints]:
    """Integers such that a fact's are nowhere above those of a token that it can pair with.

    Rounding to a float never reverses an order, and lets an int be compared with a float.
    """
    for limit in limits:
        column = evaluate(limit.own if own else limit.other, tokens)
        ranks = _ranks(column, scales.get(limit.own))
        ranks = ranks if limit.is_upper else ~ranks
        if (present := column.present()) is not None:
            ranks[~present] = _MOST if own else _LEAST
        if column.failed is not None:
            ranks[raised(column.failed)] = _LEAST if own else _MOST
        yield ranks


def _sample(ranges: Ranges) -> tuple[Ints, Ints]:
    """The tokens and the positions of some pairs."""
    ends = np.cumsum(ranges.sizes())
    pairs = np.random.default_rng(0).integers(ends[-1], size=_SAMPLE)
    some = np.searchsorted(ends, pairs, "right")
    return some, ranges.stops[some] - (ends[some] - pairs)


def _order(limits: Sequence[Limit], rows: Grid, reach: int) -> Ints:
    """Puts like rows together: in stretches of a token's `reach`, and there along a Z-curve."""
    size = len(rows)
    own = {each.own: (rows[:, n], each.is_upper) for n, each in enumerate(limits, 2)}
    stretches, bits = np.arange(size) // reach, size.bit_length()
    ranks = np.empty((len(own), size), np.int64)
    for each, (values, is_upper) in zip(ranks, own.values(), strict=True):
        each[np.argsort(values if is_upper else ~values)] = np.arange(size)
    if len(own) == 1:
        return np.argsort(stretches << bits | ranks[0])
    curve = stretches
    for bit in range(bits - 1, -1, -1)[: (62 - int(stretches[-1]).bit_length()) // len(own)]:
        for each in ranks:
            curve = curve << 1 | each >> bit & 1
    return np.argsort(curve)


def _found(tree: Grid, rows: Grid, bounds: Grid, ranges: Ranges) -> Pairs:
    room, first = np.empty(index.CHUNK + len(rows), np.int64), 0
    width = int(ranges.stops.max())
    while first < len(bounds):
        counts = find_within(tree, rows, bounds, first, room, index.CHUNK)
        span = slice(first, first := first + len(counts))
        owners = np.repeat(np.arange(span.start, span.stop), counts)
        positions = np.sort(owners * width + room[: len(owners)]) - owners * width
        yield span, owners, ranges.rows(positions)
