"""Orders the rounds of derived queued events, and hands them to later levels as steps.

A queue is first in, first out, so rounds come in the order of the firings that derived their
events. A firing in such a round has these keys, then its rank and the rest as any firing has:

| key | value |
| --- | --- |
| time | that of the step |
| tie | that of the step's last round of input, plus the number of derived events that led here |
| root | the tie of the round of input that it all began in |
| first | the rank of the firing that derived the first of those events |
| round | the round's place among the batch's derived rounds |

The first four order it among the firings of any other component, on rows too.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.columns.blocks import Block
from fyke.model.times import DAWN
from fyke.model.types import INT
from fyke.runtime.batch.column import NO_INTS, Column, column_of
from fyke.runtime.batch.facts import GIVEN, START, TIE, TIME, Columns, Facts, Table, in_order
from fyke.runtime.batch.kernels.ordering import count_earlier
from fyke.runtime.batch.moments import STEP, TIMER, Moments
from fyke.runtime.batch.report import Keyed, Report, positions_of
from fyke.runtime.batch.root import Arrivals

_ROUND = 4


class Rounds:
    """The derived rounds of one batch, so far as the levels have run."""

    def __init__(self, arrivals: Arrivals) -> None:
        self._arrivals = arrivals
        self._parts: list[Keyed[Block]] = []
        self._places: list[Ints] = []
        self.keys = np.empty((_ROUND, 0), np.int64)

    def add(self, report: Report, names: Collection[str]) -> None:
        """Takes the events of these types, all of which are in the report by now."""
        parts = [each for each in report.blocks if each.rows.origins.type_names[0] in names]
        if not parts:
            return
        self._parts += parts
        places = positions_of(self._parts)
        moved = np.full(self.keys.shape[1] + 1, -1)
        for old, new in zip(self._places, places, strict=False):
            moved[old] = new
        keys = np.empty((_ROUND, sum(map(len, places))), np.int64)
        keys[:, moved[:-1]] = self.keys
        for part, own in zip(parts, places[-len(parts) :], strict=True):
            keys[:, own] = self._of_children(part)
        self.keys, self._places = keys, places
        for each in report.parts():
            if each.in_rounds:
                each.keys[_ROUND][:] = moved[each.keys[_ROUND]]

    def arrivals(self, numbering: "Numbering", names: Collection[str]) -> Arrivals:
        """What a level that reads these types is given."""
        parts: dict[str, list[Facts]] = defaultdict(list)
        for name in names:
            if given := self._arrivals.facts.get(name):
                parts[name].append(numbering.renumbered(given))
        for part, places in zip(self._parts, self._places, strict=True):
            if (name := part.rows.origins.type_names[0]) in names:
                parts[name].append(_facts(part.rows, numbering.rounds.take(places)))
        facts = {name: in_order(own) for name, own in parts.items()}
        return replace(self._arrivals, facts=facts, departures={}, in_stream=numbering.in_stream)

    def _of_children(self, part: Keyed[Block]) -> list[Ints]:
        time, tie, rank = part.keys[:3]
        last = self._arrivals.last_rounds(Moments(time, tie))
        if not part.in_rounds:
            return [time, last + 1, tie, rank]
        derived, first = part.keys[_ROUND] >= 0, part.keys[3]
        return [
            time,
            np.where(derived, tie, last) + 1,
            np.where(derived, rank, tie),
            np.where(derived, first, rank),
        ]


def _facts(block: Block, moments: Moments) -> Facts:
    columns = {f.name: column_of(block.columns[f.name], f.type) for f in block.fields}
    columns |= {GIVEN: Column(block.id), START: column_of(block.start, INT)}
    columns |= {TIME: Column(moments.time), TIE: Column(moments.tie)}
    return Facts(Columns(columns), len(block))


class Numbering:
    """One level's own ties for one batch. Each derived round is a step, and moves later ones on."""

    def __init__(self, rounds: Rounds | None = None, before: "Numbering | None" = None) -> None:
        """`before` is the level's numbering of the batch before."""
        self._keys = np.empty((_ROUND, 0), np.int64) if rounds is None else rounds.keys
        self._time, self._carried = before.newest() if before else (DAWN, 0)
        time, tie = self._stream = Moments(*self._keys[:2])
        earlier = self._in_instant(time, np.arange(len(time)))
        self.rounds = Moments(time, (tie & -STEP) + STEP * (earlier + 1))

    def newest(self) -> tuple[int, int]:
        """The last instant that has rounds, and how many."""
        time = self.rounds.time
        if not len(time):
            return self._time, self._carried
        return int(time[-1]), int(self._in_instant(time[-1:], np.full(1, len(time)))[0])

    def renumbered(self, facts: Facts) -> Facts:
        return Facts(_Renumbered(facts.table, self), facts.size, facts.rows)

    def own_ties(self, moments: Moments) -> Ints:
        """For moments of the stream. Timers keep theirs, as their rounds come after them."""
        time, tie = moments
        earlier = self._in_instant(time, count_earlier(*self._stream, time, 0, tie & -STEP))
        return np.where(tie < TIMER, tie + STEP * earlier, tie)

    def in_stream(self, steps: Moments) -> Moments:
        """For a derived round, the last round of input in its step."""
        return Moments(steps.time, self._located(steps)[0] & -STEP)

    def published(self, report: Report) -> Report:
        """What the level reported, with the keys that order it among the rest."""
        parts: tuple[list[Keyed[Any]], ...] = (report.blocks, report.faults, report.calls)
        blocks, faults, calls = (list(map(self._keyed, each)) for each in parts)
        return Report(blocks, faults, calls, report.fired)

    def _keyed(self, part: Keyed[Any]) -> Keyed[Any]:
        time, own, rank, *rest = part.keys
        tie, derived, places = self._located(Moments(time, own))
        root, first = rank.copy(), np.zeros(len(time), np.int64)
        root[derived], first[derived] = self._keys[2:, places[derived]]
        keys = [time, tie, root, first, np.where(derived, places, -1), rank, *rest]
        return replace(part, keys=keys, in_rounds=True)

    def _located(self, steps: Moments) -> tuple[Ints, Mask, Ints]:
        """Their ties as keys, which are derived rounds, and the places of those."""
        time, own = steps
        count = count_earlier(*self.rounds, time, 0, own + 1)
        derived = count > count_earlier(*self.rounds, time, 0, own)
        tie = np.where(own < TIMER, own - STEP * self._in_instant(time, count), own)
        tie[derived] = self._stream.tie[count[derived] - 1]
        return tie, derived, count - 1

    def _in_instant(self, time: Ints, counts: Ints) -> Ints:
        """Of so many of the batch's first rounds, those at that time, with earlier batches'."""
        own: Ints = counts - count_earlier(*self._stream, time, 0, NO_INTS)
        return np.where(time == self._time, own + self._carried, own)


@dataclass(frozen=True, slots=True)
class _Renumbered:
    table: Table
    numbering: Numbering

    @property
    def labels(self) -> Sequence[str]:
        return self.table.labels

    def gather(self, name: str, rows: Ints | None) -> Column | None:
        column = self.table.gather(name, rows)
        if name != TIE or column is None or (time := self.table.gather(TIME, rows)) is None:
            return column
        return Column(self.numbering.own_ties(Moments(time.values, column.values)))
