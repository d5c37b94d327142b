"""Makes each revision step's output from what the rules gave on its two sides.

What is the same on both is dropped. The rest goes before all else of that step, sorted as
docs/semantics.md says, whichever component or runtime it came from.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fyke.columns.arrays import Array, Ints, Mask
from fyke.columns.blocks import Block, Origins, joined
from fyke.model.changes import Fault, PendingCall
from fyke.model.ids import encode
from fyke.model.types import INT, STRING
from fyke.runtime.batch.column import Column, arrow_of, column_of, mask_of, rows_where
from fyke.runtime.batch.encoding import body_of
from fyke.runtime.batch.moments import Moments, sorted_rows
from fyke.runtime.batch.report import MANY, Keyed, Report
from fyke.runtime.batch.revision.epochs import Epochs, is_old
from fyke.runtime.batch.weaving import MOST_PARTS, Weave
from fyke.runtime.rete.trace import CORRECTION

_Rows = TypeVar("_Rows")
_Row = TypeVar("_Row", Fault, PendingCall)


class Corrections:
    def __init__(self, ranks: Mapping[str, int]) -> None:
        """`ranks` has the place in the order of firing of each rule's name."""
        self._ranks = ranks
        self._origins: dict[Origins, Ints] = {}

    def of(self, sides: Report, on_rows: Report, batch: Epochs) -> Report:
        """In `sides`, each row's last key is its epoch, or 0 if it does not count.

        Takes the corrections out of `on_rows`.
        """
        report = Report()
        alike: dict[Origins, list[Keyed[Block]]] = defaultdict(list)
        for part in sides.blocks:
            alike[part.rows.origins].append(part)
        for parts in alike.values():
            epochs = np.concatenate([each.keys[-1] for each in parts])
            blocks = [replace(p.rows, withdrawn=is_old(p.keys[-1]) == 1) for p in parts]
            rows = rows_where(epochs > 0)
            steps = batch.steps.take(batch.revisions(epochs.take(rows)))
            report.blocks += self._records(steps, blocks, rows)
        for part in _taken_from(on_rows.blocks, Block.take):
            steps, rows = Moments(*part.keys[:2]), np.arange(len(part.rows))
            report.blocks += self._records(steps, [part.rows], rows)
        faults = _gained(sides.faults, batch, lambda each: (each.rule, each.facts))
        report.faults += self._in_order(faults, on_rows.faults)
        report.calls += self._in_order(_gained(sides.calls, batch, _call_key), on_rows.calls)
        return report

    def _records(self, steps: Moments, blocks: list[Block], rows: Ints) -> Iterator[Keyed[Block]]:
        """Of those rows of the blocks, which have one `origins`. `steps` are of their revisions."""

        def own(read: Callable[[Block], NDArray[Any]]) -> NDArray[Any]:
            return np.concatenate(list(map(read, blocks))).take(rows, axis=0)

        if (origins := blocks[0].origins) not in self._origins:
            ranks = [self._ranks[name] for name, _ in origins.pairs]
            self._origins[origins] = np.array(ranks, np.int64)
        withdrawn, ends = own(lambda e: e.withdrawn), own(lambda e: column_of(e.end, INT).values)
        keys = [*steps, CORRECTION + ~withdrawn, ends]
        keys.append(self._origins[origins].take(own(lambda each: each.origin)))
        keys += list(np.ascontiguousarray(own(_id_words).T, np.int64))
        order = sorted_rows(keys)
        if withdrawn.any() and not withdrawn.all():
            order = order[~_cancelled(keys, blocks, rows).take(order)]
        if len(order):
            block = replace(_taken(blocks, rows.take(order)), withdrawn=withdrawn.take(order))
            yield Keyed([key.take(order) for key in keys], 0, block)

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


def _taken(blocks: Sequence[Block], rows: Ints) -> Block:
    """Of the blocks end to end. No row comes twice."""
    if len(rows) < MANY or len(blocks) > MOST_PARTS:
        return joined(blocks).take(rows)
    return Weave(list(map(len, blocks)), rows).block(blocks)


def _id_words(block: Block) -> Ints:
    """Hex digits are ASCII, so as big-endian words they are positive and sort as text does."""
    ids = body_of(Column(block.id), STRING)
    return ids.data[ids.offsets[0] : ids.offsets[-1]].view(">i8").reshape(-1, 4)


def _cancelled(keys: Sequence[Ints], blocks: Sequence[Block], rows: Ints) -> Mask:
    """Those that are the `-` and the `+` of one record. No side has an id and an end twice."""
    cancelled = np.zeros(len(rows), np.bool_)
    identity = [*keys[:2], *keys[3:]]
    order = sorted_rows(identity)
    first, second = order[:-1], order[1:]
    for key in reversed(identity):
        twins = np.flatnonzero(key[first] == key[second])
        first, second = first[twins], second[twins]
    if len(first):
        starts = np.concatenate([column_of(each.start, INT).values for each in blocks])
        causes, a, b = pa.concat_arrays([each.causes for each in blocks]), rows[first], rows[second]
        same = (starts[a] == starts[b]) & _equal_lists(causes, a, b)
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
