"""Makes each revision step's output from what the rules gave on its two sides.

What is the same on both is dropped. The rest goes before all else of that step, sorted as
docs/semantics.md says, whichever component or runtime it came from.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pyarrow.compute as pc

from fyke.columns.arrays import Array, Ints, Mask
from fyke.columns.blocks import Block, Origins, joined
from fyke.model.changes import Fault, PendingCall
from fyke.model.ids import encode
from fyke.model.types import INT, STRING
from fyke.runtime.batch.column import Column, arrow_of, column_of, mask_of
from fyke.runtime.batch.encoding import body_of
from fyke.runtime.batch.moments import Moments, sorted_rows
from fyke.runtime.batch.report import Keyed, Report
from fyke.runtime.batch.revision.epochs import Epochs, is_old
from fyke.runtime.rete.trace import CORRECTION

_Rows = TypeVar("_Rows")
_Row = TypeVar("_Row", Fault, PendingCall)


class Corrections:
    def __init__(self, ranks: Mapping[str, int]) -> None:
        """`ranks` has the place in the order of firing of each rule's name."""
        self._ranks = ranks
        self._origins: dict[Origins, Ints] = {}

    def of(self, sides: Report, on_rows: Report, batch: Epochs) -> Report:
        """In `sides`, each row's last key is its epoch. Takes the corrections out of `on_rows`."""
        report = Report()
        alike: dict[Origins, list[Keyed[Block]]] = defaultdict(list)
        for part in sides.blocks:
            alike[part.rows.origins].append(part)
        for parts in alike.values():
            epochs = np.concatenate([each.keys[-1] for each in parts])
            block = replace(joined([each.rows for each in parts]), withdrawn=is_old(epochs) == 1)
            report.blocks += self._records(batch.steps.take(batch.revisions(epochs)), block)
        for part in _taken_from(on_rows.blocks, Block.take):
            report.blocks += self._records(Moments(*part.keys[:2]), part.rows)
        faults = _gained(sides.faults, batch, lambda each: (each.rule, each.facts))
        report.faults += self._in_order(faults, on_rows.faults)
        report.calls += self._in_order(_gained(sides.calls, batch, _call_key), on_rows.calls)
        return report

    def _records(self, steps: Moments, block: Block) -> Iterator[Keyed[Block]]:
        """`steps` are those of the revisions."""
        if block.origins not in self._origins:
            self._origins[block.origins] = np.array(
                [self._ranks[name] for name, _ in block.origins.pairs], np.int64
            )
        ends, ranks = column_of(block.end, INT).values, self._origins[block.origins][block.origin]
        keys = [*steps, CORRECTION + ~block.withdrawn, ends, ranks, *_id_words(block)]
        rows = sorted_rows(keys)
        if len(rows := rows[~_cancelled(keys, block)[rows]]):
            yield Keyed([key.take(rows) for key in keys], 0, block.take(rows))

    def _in_order(
        self, placed: list[tuple[int, int, _Row]], on_rows: list[Keyed[list[_Row]]]
    ) -> Iterator[Keyed[list[_Row]]]:
        """Faults or calls, each after the moment of its revision. They are objects anyway."""
        for part in _taken_from(on_rows, lambda items, rows: [items[n] for n in rows]):
            placed += zip(part.keys[0].tolist(), part.keys[1].tolist(), part.rows, strict=True)
        if placed:
            placed.sort(key=lambda each: (*each[:2], self._ranks[each[2].rule], each[2].facts))
            keys = [(time, tie, CORRECTION, n) for n, (time, tie, _) in enumerate(placed)]
            yield Keyed(list(np.array(keys, np.int64).T), 0, [row for _, _, row in placed])


def _taken_from(
    parts: list[Keyed[_Rows]], take: Callable[[_Rows, Ints], _Rows]
) -> list[Keyed[_Rows]]:
    """The corrections among what the RETE runtime gave. The rest stay."""

    def those(corrections: bool) -> Iterator[Keyed[_Rows]]:
        for part in parts:
            if len(rows := np.flatnonzero((part.keys[2] < CORRECTION // 2) == corrections)):
                yield replace(
                    part, keys=[key[rows] for key in part.keys], rows=take(part.rows, rows)
                )

    taken = list(those(True))
    if taken:
        parts[:] = list(those(False))
    return taken


def _id_words(block: Block) -> Ints:
    """Hex digits are ASCII, so as big-endian words they are positive and sort as text does."""
    ids = body_of(Column(block.id), STRING)
    words = ids.data[ids.offsets[0] : ids.offsets[-1]].view(">i8").reshape(-1, 4).T
    return np.ascontiguousarray(words, np.int64)


def _cancelled(keys: Sequence[Ints], block: Block) -> Mask:
    """The pairs of a `-` and a `+` that are one record. No side has an id and an end twice."""
    cancelled = np.zeros(len(block), np.bool_)
    if block.withdrawn.all() or not block.withdrawn.any():
        return cancelled
    identity = [*keys[:2], *keys[3:]]
    order = sorted_rows(identity)
    first, second = order[:-1], order[1:]
    for key in reversed(identity):
        twins = np.flatnonzero(key[first] == key[second])
        first, second = first[twins], second[twins]
    starts = column_of(block.start, INT).values
    same = (starts[first] == starts[second]) & _equal_lists(block.causes, first, second)
    cancelled[first[same]] = cancelled[second[same]] = True
    return cancelled


def _equal_lists(lists: Array, first: Ints, second: Ints) -> Mask:
    sizes = np.diff(column_of(lists.offsets.cast("int64"), INT).values)
    equal: Mask = sizes[first] == sizes[second]
    rows = np.flatnonzero(equal)
    items = (lists.take(arrow_of(each[rows])).flatten() for each in (first, second))
    equal[np.repeat(rows, sizes[first[rows]])[~mask_of(pc.equal(*items))]] = False
    return equal


def _call_key(call: PendingCall) -> Hashable:
    return call.rule, id(call.function), call.facts, *map(encode, call.arguments)


def _gained(
    parts: Sequence[Keyed[list[_Row]]], batch: Epochs, key: Callable[[_Row], Hashable]
) -> list[tuple[int, int, _Row]]:
    """Those of the new side that the old one lacked, in firing order, with their revisions."""
    placed = [
        (place, part.consequence, row)
        for part in parts
        for place, row in zip(np.transpose(part.keys).tolist(), part.rows, strict=True)
    ]
    placed.sort(key=lambda each: each[:2])
    old = Counter((place[-1] + 1, key(row)) for place, _, row in placed if place[-1] % 2)
    epochs, rows = [], []
    for place, _, row in placed:
        if place[-1] % 2 == 0:
            old[place[-1], key(row)] -= 1
            if old[place[-1], key(row)] < 0:
                epochs.append(place[-1])
                rows.append(row)
    time, tie = batch.steps.take(batch.revisions(np.array(epochs, np.int64)))
    return list(zip(time.tolist(), tie.tolist(), rows, strict=True))
