"""Aggregates of long windows, from figures that a memory keeps for each row, key by key.

A window then costs the same whatever it holds. The figures are made only once reading the members
anew has cost more, so short windows never have them.
"""

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.model import types as t
from fyke.model.expressions import Aggregate, Expr, rename
from fyke.network.nodes import SELF
from fyke.runtime.batch import sums
from fyke.runtime.batch.column import FLAT, Column, float_ranks, raised, taken_or_null
from fyke.runtime.batch.evaluation import evaluate
from fyke.runtime.batch.index import Ranges
from fyke.runtime.batch.kernels import limbs
from fyke.runtime.batch.kernels.counting_distinct import (
    FIRST,
    LINKS,
    count_between,
    link_keys,
    link_values,
)
from fyke.runtime.batch.kernels.jit import Grid
from fyke.runtime.batch.kernels.running import STEPS, accumulate, add_stairs, lowest_stairs
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.keys import keys_of, present
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.store import with_room
from fyke.runtime.batch.tokens import tokens_of

_REPAID = 4
"""A row's figures cost about as much as reading it so many times."""


class _Figures:
    """Its tables have a row more than the memory, at the start."""

    def __init__(self, function: str, argument: Expr, key: tuple[Expr, ...]) -> None:
        self._function, self._argument, self._key = function, argument, key
        self._previous: Ints = np.zeros(1, np.int64)
        self._size = self._read = 0
        self._has_raised = False

    def summarise(self, memory: Memory, ranges: Ranges, members: int) -> Column | None:
        self._read += members
        if self._has_raised or self._read < _REPAID * (len(memory) - self._size):
            return None
        if self._size < len(memory):
            self._catch_up(memory)
        if self._has_raised:
            return None
        self._read, some = 0, np.flatnonzero(ranges.sizes() > 0)
        befores, lasts = np.zeros((2, len(ranges.firsts)), np.int64)
        befores[some] = self._previous[ranges.rows(ranges.firsts[some]) + 1]
        lasts[some] = ranges.rows(ranges.stops[some] - 1) + 1
        return self._between(memory, befores, lasts)

    def _catch_up(self, memory: Memory) -> None:
        rows = np.arange(self._size, len(memory))
        news, previous = tokens_of(SELF, memory.facts(rows)), rows
        values = evaluate(self._argument, news)
        if values.failed is not None and raised(values.failed).any():
            self._has_raised = True
            return
        if self._key:
            index = memory.index(self._key)
            earlier = index.ranges(index.codes[rows], 0, rows)
            some, previous = np.flatnonzero(earlier.sizes() > 0), np.zeros_like(rows)
            previous[some] = earlier.rows(earlier.stops[some] - 1) + 1
        first, self._size = self._size + 1, len(memory)
        self._previous = with_room(self._previous, self._size + 1)
        self._previous[first : self._size + 1] = previous
        counted = present(values, self._argument.type)
        self._add(first, previous, values, np.ones(len(rows), bool) if counted is None else counted)

    def _add(self, first: int, previous: Ints, values: Column, counted: Mask) -> None:
        raise NotImplementedError

    def _between(self, memory: Memory, befores: Ints, lasts: Ints) -> Column:
        """For the members after one row of the tables, and up to another."""
        raise NotImplementedError


class _Totals(_Figures):
    """Exact running totals: of the counts, of the values, and perhaps of their squares."""

    def __init__(self, function: str, argument: Expr, key: tuple[Expr, ...]) -> None:
        super().__init__(function, argument, key)
        self._tables: list[Grid] = [np.zeros((1, 0), np.int64)] * (2 + (function == "stddev"))
        self._exponent = -2 * limbs.BITS if argument.type is t.FLOAT else 0

    def _add(self, first: int, previous: Ints, values: Column, counted: Mask) -> None:
        rows = np.flatnonzero(counted)
        terms: list[Grid] = []
        finer = 0
        if len(rows):
            given = values.take(rows).values
            exact = sums.exact(given, self._argument.type, self._exponent)
            finer, self._exponent = (self._exponent - exact.exponent) // limbs.BITS, exact.exponent
            marks = [np.ones(len(rows), np.int64)]
            if self._argument.type is t.FLOAT:
                marks += (given == np.inf, given == -np.inf)
            terms = [np.column_stack(marks), exact.rows]
            terms += [sums.squared(exact.rows)] if self._function == "stddev" else []
        for power, table in enumerate(self._tables):
            new = terms[power] if terms else np.zeros((0, 1), np.int64)
            below = power * finer
            if (above := max(new.shape[1] - below - table.shape[1], 0)) or below:
                table = np.pad(table, [(0, 0), (below, above)])
            self._tables[power] = table = with_room(table, self._size + 1)
            table[first + rows, : new.shape[1]] = new
            accumulate(table, first, previous)

    def _between(self, memory: Memory, befores: Ints, lasts: Ints) -> Column:
        marks, *powers = (each[lasts] - each[befores] for each in self._tables)
        each = np.arange(len(lasts))
        totals, *squares = (limbs.range_sums(rows, each, each + 1) for rows in powers)
        infinite = (marks[:, 1] > 0, marks[:, 2] > 0) if marks[:, 1:].any() else None
        found = sums.Sums(marks[:, 0].copy(), totals, self._exponent, infinite, *squares)
        return sums.FINISHED[self._function](found, self._argument.type)


class _Stairs(_Figures):
    """For an aggregate that is one member's value: that of the first member of least rank."""

    def __init__(self, function: str, argument: Expr, key: tuple[Expr, ...]) -> None:
        super().__init__(function, argument, key)
        self._stairs: Grid = np.zeros((1, STEPS), np.int64)

    def _add(self, first: int, previous: Ints, values: Column, counted: Mask) -> None:
        if self._function in ("first", "last"):
            ranks = np.arange(first, self._size + 1)
        elif self._argument.type is t.FLOAT:
            ranks = float_ranks(values.values)
        else:
            ranks = np.array(values.values, np.int64)
        self._stairs = with_room(self._stairs, self._size + 1)
        ranks = ranks if self._function in ("first", "min") else ~ranks
        add_stairs(self._stairs, first, previous, ranks, np.ascontiguousarray(counted))

    def _between(self, memory: Memory, befores: Ints, lasts: Ints) -> Column:
        rows = lowest_stairs(self._stairs, befores, lasts)
        values = evaluate(self._argument, tokens_of(SELF, memory.facts(np.maximum(rows - 1, 0))))
        return taken_or_null(values, np.arange(len(rows)), rows > 0)


class _Distinct(_Figures):
    """Each key has a cursor with the count of its last window, which moves on to the next."""

    def __init__(self, function: str, argument: Expr, key: tuple[Expr, ...]) -> None:
        super().__init__(function, argument, key)
        self._links: Grid = np.zeros((1, LINKS), np.int64)
        self._table, self._newest = KeyTable(), np.zeros(0, np.int64)

    def _add(self, first: int, previous: Ints, values: Column, counted: Mask) -> None:
        self._links = with_room(self._links, self._size + 1)
        link_keys(self._links, first, previous)
        keys = Column(self._links[first : self._size + 1, FIRST].copy())
        codes = self._table.codes(keys_of([(keys, t.INT), (values, self._argument.type)]), add=True)
        self._newest = with_room(self._newest, self._table.count)
        link_values(self._links, first, np.where(counted, codes, -1), self._newest)

    def _between(self, memory: Memory, befores: Ints, lasts: Ints) -> Column:
        return Column(count_between(self._links, befores, lasts, np.lexsort((befores, lasts))))


def running(
    wanted: Aggregate, memory: Memory, key: tuple[Expr, ...], ranges: Ranges, members: int
) -> Column | None:
    """None where the members are to be read instead, of which there are so many.

    The argument reads only the member, and `ranges` are of the memory's index on `key`.
    """
    assert wanted.argument
    function, argument = wanted.function, rename(wanted.argument, {wanted.window: SELF})
    picks = function in ("first", "last") or (function in ("min", "max") and argument.type in FLAT)
    if not (picks or function in sums.FINISHED or function == "distinct"):
        return None
    if (name := (function, argument, key)) not in memory.notes:
        kind = _Stairs if picks else _Totals if function in sums.FINISHED else _Distinct
        memory.notes[name] = kind(*name)
    figures: _Figures = memory.notes[name]
    return figures.summarise(memory, ranges, members)
