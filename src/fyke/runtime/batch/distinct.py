"""Drops each derived event of a distinct type that an earlier one equals.

An event ends at the clock of its step, so only those of one instant can be equal, and only the
newest instant is remembered from one batch to the next.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Ints, Mask
from fyke.columns.blocks import Block, Origins
from fyke.model.times import DAWN
from fyke.model.types import INT, Field
from fyke.runtime.batch.column import NO_INTS, Column, column_of, concatenated
from fyke.runtime.batch.kernels.sharding import shards_of
from fyke.runtime.batch.kernels.sorting import alike
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.keys import Keys, keys_of
from fyke.runtime.batch.moments import order_by
from fyke.runtime.batch.report import Keyed, Report, positions_of, taken
from fyke.runtime.batch.state.tables import array_in
from fyke.runtime.snapshots.contents import START, Facts

_MANY = 1024
"""So many rows that share their intervals repay a look at one field, before all are hashed."""


class Distinct:
    def __init__(self, names: Collection[str]) -> None:
        self._codes = {name: code for code, name in enumerate(names)}
        self._types: dict[Origins, Ints] = {}
        self._instants: dict[tuple[Field, ...], _Instant] = defaultdict(_Instant)

    def export(self, clock: int) -> Iterator[Facts]:
        for instant in self._instants.values():
            for block in instant.blocks if instant.time == clock else ():
                kinds = {kind.name: kind for _, kind in block.origins.pairs}
                numbers = block.type_numbers()
                for number in np.unique(numbers).tolist():
                    own = block.take(np.flatnonzero(numbers == number))
                    kind = kinds[block.origins.type_names[number]]
                    yield Facts(kind, pa.table({START: own.start, **own.columns}))

    def restore(self, seen: Iterable[Facts], clock: int) -> None:
        """Takes those of its own types, as if they had just been derived."""
        report = Report()
        for kind, table, _ in seen:
            if size := len(table):
                zeros, blank = np.zeros(size, np.int64), pa.nulls(size)
                columns = {each.name: array_in(table, each.name) for each in kind.fields}
                origin = (zeros > 0, Origins([("", kind)]), zeros)
                block = Block(
                    NO_INTS, *origin, blank, array_in(table, START), blank, blank, columns
                )
                report.blocks.append(Keyed([zeros + clock, zeros, zeros], 0, block))
        self.sift(report, clock)

    def sift(self, report: Report, clock: int) -> None:
        """The report must have all that the batch derives of these types."""
        groups: dict[tuple[Field, ...], list[int]] = defaultdict(list)
        for at, part in enumerate(report.blocks if self._codes else ()):
            if part.rows.origins.type_names[0] in self._codes:
                groups[part.rows.fields].append(at)
        for fields, places in groups.items():
            parts = [report.blocks[at] for at in places]
            instant = self._instants[fields]
            if instant.unseen and any(instant.time in part.keys[0][:1] for part in parts):
                self._see(instant)
            suspects = _suspects(parts, instant.time)
            if any(map(len, suspects)):
                pairs = list(zip(parts, suspects, strict=True))
                positions = positions_of(
                    [replace(part, keys=[key[rows] for key in part.keys]) for part, rows in pairs]
                )
                new = self._new(pairs, np.concatenate(positions), instant)
                for at, part, rows, own in zip(places, parts, suspects, positions, strict=True):
                    if len(repeats := rows[~new[own]]):
                        kept = np.delete(np.arange(len(part.rows)), repeats)
                        report.blocks[at] = taken(part, kept)
            if is_later := instant.time != clock:
                instant.begin(clock)
            for part in map(report.blocks.__getitem__, places):
                if len(newest := np.arange(part.keys[0].searchsorted(clock), len(part.rows))):
                    instant.blocks.append(block := part.rows.take(newest))
                    instant.unseen += [block] if is_later else []
        if groups:
            report.blocks = [each for each in report.blocks if len(each.rows)]

    def _see(self, instant: "_Instant") -> None:
        for block in instant.unseen:
            columns = self._compared(
                block, np.full(len(block), instant.time), np.arange(len(block))
            )
            instant.seen.codes(_keys(columns, block.fields), add=True)
        instant.unseen = []

    def _new(
        self, suspects: Sequence[tuple[Keyed[Block], Ints]], positions: Ints, instant: "_Instant"
    ) -> Mask:
        """In firing order, which of those rows are the first of their kind."""
        order = np.empty_like(positions)
        order[positions] = np.arange(len(order))
        own = [self._compared(part.rows, part.keys[0], rows) for part, rows in suspects]
        columns = [concatenated(each).take(order) for each in zip(*own, strict=True)]
        if not (known := instant.seen.count):
            instant.seen = KeyTable(len(order))
        codes = instant.seen.codes(_keys(columns, suspects[0][0].rows.fields), add=True)
        new: Mask = codes > np.maximum.accumulate(np.concatenate([[known - 1], codes[:-1]]))
        return new

    def _compared(self, block: Block, ends: Ints, rows: Ints) -> list[Column]:
        """Of those rows: the end, the type, the start and the fields."""
        origins = block.origins
        if origins not in self._types:
            self._types[origins] = np.array([self._codes[kind.name] for _, kind in origins.pairs])
        types = Column(self._types[origins].take(block.origin[rows]))
        values = (column_of(block.columns[each.name], each.type) for each in block.fields)
        others = (each.take(rows) for each in (column_of(block.start, INT), *values))
        return [Column(ends[rows]), types, *others]


def _keys(columns: Sequence[Column], fields: Sequence[Field]) -> Keys:
    kinds = [INT, INT, INT, *(field.type for field in fields)]
    return keys_of(list(zip(columns, kinds, strict=True)), nulls_equal=True)


def _suspects(parts: Sequence[Keyed[Block]], earlier: int) -> list[Ints]:
    """Of each part, the rows that may have another's interval, or end at that time."""
    ends = concatenated([Column(each.keys[0]) for each in parts]).values
    starts = concatenated([column_of(each.rows.start, INT) for each in parts]).values
    order = order_by([ends]) if len(parts) > 1 else None
    if order is not None:
        ends, starts = ends.take(order), starts.take(order)
    rows = alike(np.ascontiguousarray(ends), starts)
    if len(parts) == 1 and len(rows) >= _MANY and (block := parts[0].rows).fields:
        rows = rows.take(alike(ends.take(rows), starts.take(rows) + _hashes(block, rows)))
    if again := int(ends.searchsorted(earlier, "right")):
        rows = np.concatenate([np.arange(again), rows[rows >= again]])
    rows = rows if order is None else np.sort(order.take(rows))
    firsts = list(accumulate((len(each.rows) for each in parts[:-1]), initial=0))
    own = np.split(rows, rows.searchsorted(firsts[1:]))
    return [each - first for each, first in zip(own, firsts, strict=True)]


def _hashes(block: Block, rows: Ints) -> Ints:
    """Of the first field. Where times are coarse, many events share only their interval."""
    name, kind = block.fields[0].name, block.fields[0].type
    keys = keys_of([(column_of(block.columns[name], kind).take(rows), kind)])
    hashes = shards_of(*keys.packed, 1 << 30)
    return hashes if keys.valid is None else hashes * keys.valid


class _Instant:
    """The events seen at one time, of the types that have the same fields."""

    def __init__(self) -> None:
        self.begin(DAWN)

    def begin(self, time: int) -> None:
        self.time, self.seen = time, KeyTable()
        self.blocks: list[Block] = []
        self.unseen: list[Block] = []
        """Those of the blocks that are hashed only once a later batch ends an event then too."""
