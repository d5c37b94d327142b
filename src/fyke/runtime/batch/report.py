"""Collects what the rules gave in a batch, each rule apart, and merges it into firing order."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Any, Generic, TypeVar

import numpy as np

from fyke.columns.arrays import Ints
from fyke.columns.blocks import Block, Blocks, Spread
from fyke.columns.counting import counting
from fyke.model.changes import Fault, Output, PendingCall
from fyke.runtime.batch.column import NO_INTS
from fyke.runtime.batch.kernels.sorting import in_mixed_runs, merge_two
from fyke.runtime.batch.moments import sorted_rows
from fyke.runtime.batch.weaving import MOST_PARTS, Weave

MANY = 4096
"""So many rows are put in order sooner while they are still in the cache."""

_Rows = TypeVar("_Rows")
_Row = TypeVar("_Row")


@dataclass(frozen=True, slots=True)
class Keyed(Generic[_Rows]):
    """Rows in firing order, with what places them among other rules' rows."""

    keys: Sequence[Ints]
    """The step's time and tie, the rule's rank, and then what orders one rule's matches."""
    consequence: int
    rows: _Rows
    withdrawn: bool = False
    """Withdrawals come before all of their step's firings."""
    in_rounds: bool = False
    """Whether the keys are those that `rounds` describes."""


@dataclass(slots=True)
class Report:
    blocks: list[Keyed[Block]] = field(default_factory=list)
    faults: list[Keyed[list[Fault]]] = field(default_factory=list)
    calls: list[Keyed[list[PendingCall]]] = field(default_factory=list)
    fired: list[tuple[Ints, int]] = field(default_factory=list)
    """The ranks of rules, perhaps repeated, and how many firings each stands for."""

    def parts(self) -> list[Keyed[Any]]:
        return [*self.blocks, *self.faults, *self.calls]

    def extend(self, other: "Report") -> None:
        self.blocks += other.blocks
        self.faults += other.faults
        self.calls += other.calls
        self.fired += other.fired


def taken(part: Keyed[Block], rows: Ints) -> Keyed[Block]:
    return replace(part, keys=[key[rows] for key in part.keys], rows=part.rows.take(rows))


def positions_of(parts: Sequence[Keyed[Block]]) -> list[Ints]:
    """Where each part's rows stand in firing order. None of them is a withdrawal."""
    return _positions(parts, 0)


def merged(
    reports: Sequence[Report], rule_count: int, ordered: bool, spread: Spread = map
) -> Output:
    """If not `ordered`, additions may stay grouped by rule, where there is no withdrawal."""
    blocks = [each for report in reports for each in report.blocks]
    if len(blocks) == 1:
        positions = [counting(0, len(blocks[0].rows))]
    else:
        blocks = interleaved(blocks, rule_count, spread) if ordered else blocks
        ordered = ordered or any(each.rows.withdrawn.any() for each in blocks)
        positions = _positions(blocks, rule_count if ordered else None)
    placed = [b.rows.at(p) for b, p in zip(blocks, positions, strict=True)]
    return Output(
        Blocks(placed),
        _in_order([each for report in reports for each in report.faults], rule_count),
        _in_order([each for report in reports for each in report.calls], rule_count),
    )


def interleaved(blocks: list[Keyed[Block]], rule_count: int, spread: Spread) -> list[Keyed[Block]]:
    """All of a batch's blocks, as one if they are branches. That has only its steps for keys."""
    if not _are_branches(blocks):
        return blocks
    order, steps = NO_INTS, list[Ints]()
    if len(blocks) == 2:  # Unless both fire in one step, the steps alone tell the order.
        order, *steps = merge_two(*(np.ascontiguousarray(k) for e in blocks for k in e.keys[:2]))
    sizes = [len(each.rows) for each in blocks]
    if len(order):
        weave = Weave(sizes, order)
    else:
        weave = Weave(sizes, _order(blocks, rule_count))
        steps = [weave.ints([each.keys[n] for each in blocks]) for n in range(2)]
    return [Keyed(steps, 0, weave.block([each.rows for each in blocks], spread))]


def _are_branches(blocks: Sequence[Keyed[Block]]) -> bool:
    """Whether they are one rule's many additions, which a table would have to interleave later."""
    if not 1 < len(blocks) <= MOST_PARTS or sum(len(each.rows) for each in blocks) < MANY:
        return False
    times, pairs = [each.keys[0] for each in blocks if len(each.rows)], blocks[0].rows.origins.pairs
    overlap = any(later[0] < earlier[-1] for earlier, later in pairwise(times))
    own = (each.rows for each in blocks)
    return overlap and all(e.origins.pairs == pairs and not e.withdrawn.any() for e in own)


def _in_order(parts: Sequence[Keyed[list[_Row]]], rule_count: int) -> list[_Row]:
    rows = [row for part in parts for row in part.rows]
    if len(parts) < 2:
        return rows
    return [rows[n] for n in np.argsort(np.concatenate(_positions(parts, rule_count))).tolist()]


def _positions(parts: Sequence[Keyed[_Rows]], rule_count: int | None) -> list[Ints]:
    """Where each part's rows stand among all; with no `rule_count`, part after part."""
    ends = _ends(parts)
    positions = counting(0, ends[-1] if ends else 0)
    if rule_count is not None and not _are_successive(parts):
        order, positions = _order(parts, rule_count), np.empty_like(positions)
        positions[order] = counting(0, len(order))
    return [positions[start:stop] for start, stop in pairwise([0, *ends])]


def _are_successive(parts: Sequence[Keyed[_Rows]]) -> bool:
    times = (part.keys[0] for part in parts if len(part.keys[0]))
    return all(earlier[-1] < later[0] for earlier, later in pairwise(times))


def _ends(parts: Sequence[Keyed[_Rows]]) -> list[int]:
    return list(accumulate(len(part.keys[0]) for part in parts))


def _order(parts: Sequence[Keyed[_Rows]], rule_count: int) -> Ints:
    """Most steps have rows of one part alone, and those need no other keys."""
    ends = _ends(parts)
    time, tie = (np.concatenate([part.keys[n] for part in parts]) for n in range(2))
    order = sorted_rows([time, tie])
    if not len(mixed := in_mixed_runs(time, tie, order, np.array(ends))):
        return order
    rows = order[mixed]
    chosen = np.sort(rows)
    keys = np.zeros((max(len(part.keys) for part in parts) + 1, len(rows)), np.int64)
    stops = np.searchsorted(chosen, ends).tolist()
    for part, first, start, stop in zip(parts, [0, *ends], [0, *stops], stops, strict=False):
        if start < stop:
            own = chosen[start:stop] - first
            for whole, key in zip(keys, part.keys, strict=False):
                whole[start:stop] = key[own]
            keys[2, start:stop] -= rule_count * part.withdrawn
            keys[-1, start:stop] = part.consequence
    order[mixed] = chosen[sorted_rows(list(keys))]
    return order
