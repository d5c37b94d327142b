"""Holds steps, as rows or in columns, and gives them out in stream order, less any redelivery.

A redelivered event has the end of its original, so the two meet here at one clock, and only the ids
of the newest instant need be remembered.
"""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from itertools import groupby
from typing import TYPE_CHECKING, TypeAlias

from fyke.ingress.decoder import IDENTIFIED, Setting
from fyke.ingress.revisions import POSITION_BITS, Revisions
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.times import DAWN

if TYPE_CHECKING:
    from fyke.columns.batches import Batch, Inserts
    from fyke.ingress.runs import Run

Steps: TypeAlias = "Sequence[Step] | Batch"
_FEW = 32
"""Smaller batches are given out as rows. Cutting columns so fine costs more than matching does."""

Rank: TypeAlias = tuple[int, int, int]
"""A place in stream order: the clock, the number of the source, and the position in it."""
START, END = (DAWN, -1, 0), (-DAWN, 0, 0)


class Sequencer:
    def __init__(self, setting: Setting, batch_size: int) -> None:
        self.setting = setting
        self.batch_size = batch_size
        self._rows: list[tuple[int, int, int, int, Sequence[Fact | Retraction], int]] = []
        self._runs: list[tuple[Rank, Run]] = []
        self._arrivals = 0
        self.seen: set[tuple[str, str]] = set()
        """The type and id of each event that ended at `clock`."""
        self.clock = DAWN
        horizon = setting.revise_within
        self.revisions = None if horizon is None else Revisions(setting, horizon)
        self.ready: deque[Steps] = deque()
        """What a run has released, and is yet to give out."""
        self.reached = START
        """Nothing below it was left at the last `make_ready`."""

    def __len__(self) -> int:
        rows = sum(len(row[4]) for row in self._rows)
        return rows + sum(len(each.place) for _, run in self._runs for each in run.batch.inserts)

    @property
    def size(self) -> int:
        """About as many as `len`, and quick to tell."""
        return len(self._rows) + sum(len(run) for _, run in self._runs)

    def add(
        self,
        clock: int,
        source: int,
        position: int,
        changes: Sequence[Fact | Retraction],
        mark: int,
    ) -> None:
        self._arrivals += 1
        heappush(self._rows, (clock, source, position, self._arrivals, changes, mark))

    def add_run(self, run: "Run") -> None:
        """Takes a run that is in stream order."""
        if len(run):
            self._runs.append((run.rank(0), run))

    def add_unsorted(self, run: "Run") -> None:
        """A few held places of its source are sorted with it, or all would be copied again."""
        from fyke.columns.arranging import is_ascending
        from fyke.ingress.runs import merged

        if not is_ascending(run.batch.clock):
            own = [each for _, each in self._runs if each.source == run.source]
            if sum(map(len, own)) <= len(run):
                self._runs = [each for each in self._runs if each[1].source != run.source]
            else:
                own = []
            run = merged([*own, run], by_time=True)
        self.add_run(run)

    def waiting(self, left_out: Collection[int]) -> tuple[list[tuple[int, int, Step]], list["Run"]]:
        """All but what is from these sources. Rows are in order, with their source and position."""
        rows = sorted(row for row in self._rows if row[1] not in left_out)
        runs = [run for _, run in self._runs if run.source not in left_out]
        return [(row[1], row[2], Step(row[0], row[4])) for row in rows], runs

    def become(self, other: "Sequencer") -> None:
        """Takes over all that the other has. Those who feed this one need not be told."""
        vars(self).update(vars(other))

    def is_sliver(self, bound: Rank) -> bool:
        """Whether the columns below `bound` are too few to be worth a batch of their own.

        Files of about one pace give such a sliver each time the first of them is read on.
        """
        few = self.batch_size // 16
        if self._rows or self.size < self.batch_size // 2:
            return False
        return sum(run.before(bound) for first, run in self._runs if first < bound) < few

    def has_due(self, bound: Rank) -> bool:
        """Whether anything that may be given out has not been yet."""
        firsts = [*self._rows[:1], *(first for first, _ in self._runs)]
        return bool(self.ready) or any(each < bound for each in firsts)

    def make_ready(self, bound: Rank) -> bool:
        """Releases into `ready`, but of rows only a batch. Tells whether there was anything."""
        self.ready.extend(self.release(bound, self.batch_size))
        self.reached = min(bound, self._rows[0][:3]) if self._rows else bound
        return bool(self.ready)

    def release(self, bound: Rank, most: int = -1) -> Sequence[Steps]:
        """All that ranks below `bound`. Nothing that is added later may have an earlier clock."""
        if self._runs and any(first < bound for first, _ in self._runs):
            return self._release_columns(bound)
        rows, seen, revisions, steps = self._rows, self.seen, self.revisions, []
        sources: list[int] = []
        is_watched = revisions is not None or self.setting.on_release is not None
        while rows and rows[0] < bound:
            clock, source, position, _, changes, mark = heappop(rows)
            if clock != self.clock:
                self.clock = clock
                seen.clear()
            if mark >= IDENTIFIED and not (changes := self._new(changes)):
                continue
            if is_watched:
                sources.append(source)
                if revisions is not None:
                    arrival = position + (source << POSITION_BITS)
                    changes = revisions.resolved(clock, arrival, changes)
            steps.append(tuple.__new__(Step, (clock, changes)))  # Half the cost of Step(...).
            # A line of a log can give several records, and a bookmark cannot point among them.
            if 0 < most <= len(steps) and not (rows and rows[0][:3] == (clock, source, position)):
                break
        if sources and self.setting.on_release:
            self.setting.on_release(sources)
        return self._parts(steps)

    def _parts(self, steps: list[Step]) -> Sequence[Steps]:
        if len(steps) <= self.batch_size:
            return (steps,) if steps else ()
        return [steps[at : at + self.batch_size] for at in range(0, len(steps), self.batch_size)]

    def _new(self, changes: Sequence[Fact | Retraction]) -> list[Fact | Retraction]:
        """An amendment may repeat an id and an end, and a late event is left to `Revisions`."""
        kept, amends = [], False
        for change in changes:
            if isinstance(change, Fact) and change.end is not None and change.end >= self.clock:
                if (change.type, change.id) in self.seen and not amends:
                    self.setting.counts.redelivered += 1
                    continue
                self.seen.add((change.type, change.id))
            amends = isinstance(change, Retraction) and change.end is not None
            kept.append(change)
        return kept

    def _release_columns(self, bound: Rank) -> Sequence[Steps]:
        from fyke.columns.arranging import whole_steps
        from fyke.ingress.runs import interleaved, run_of

        ready, waiting, self._runs = [], self._runs, []
        for first, run in waiting:
            if first >= bound:
                self._runs.append((first, run))
            elif (count := run.before(bound)) == len(run):
                ready.append(run)
            else:
                ready.append(run.cut(0, count))
                self.add_run(run.cut(count, len(run)))
        rows = []
        while self._rows and self._rows[0] < bound:
            rows.append(heappop(self._rows))
        for source, own in groupby(sorted(rows, key=lambda row: row[1]), lambda row: row[1]):
            steps = [(row[2], Step(row[0], row[4])) for row in own]
            ready.append(run_of(source, steps, self.setting.catalogue.types))
        batch, arrivals = interleaved(ready)
        last = int(batch.clock[-1])
        seen, self.seen = self.seen, self.seen if last == self.clock else set()
        inserts = [self._first_deliveries(each, batch, seen) for each in batch.inserts]
        self.clock = last
        batch = replace(batch, inserts=[each for each in inserts if len(each.place)])
        if self.setting.on_release:
            sources = arrivals() >> POSITION_BITS
            self.setting.on_release(
                sources if batch.continues is None else sources[~batch.continues]
            )
        if self.revisions is not None:
            from fyke.ingress.column_revisions import resolved

            batch = resolved(batch, arrivals(), self.revisions)
        if self.batch_size < _FEW:
            return self._parts(list(batch.steps()))
        return whole_steps(batch, self.batch_size)

    def _first_deliveries(
        self, inserts: "Inserts", batch: "Batch", seen: set[tuple[str, str]]
    ) -> "Inserts":
        """The place of a redelivery stays, as a step that changes nothing."""
        import numpy as np

        from fyke.columns.buffers import mask_of
        from fyke.ingress.runs import amended_places

        ids, name = inserts.ids.given, inserts.type.name
        if ids is None or not inserts.type.is_event:
            return inserts
        end, identified = batch.clock[inserts.place], mask_of(ids.is_valid())
        if inserts.end is not None:
            identified = identified & (inserts.end == end)
        again = np.zeros(len(end), bool)
        same = end[1:] == end[:-1]
        tied = np.flatnonzero((np.append(same, False) | np.append(False, same)) & identified)
        if len(tied):
            coded = ids.take(tied).dictionary_encode()
            if len(coded.dictionary) < len(tied):
                instant = np.append(0, np.cumsum(~same))[tied]
                pairs = instant * len(coded.dictionary) + coded.indices.to_numpy()
                again[tied] = True
                again[tied[np.unique(pairs, return_index=True)[1]]] = False
        if seen:
            early = np.flatnonzero((end == self.clock) & identified)
            again[early] |= np.array(
                [(name, id) in seen for id in ids.take(early).to_pylist()], bool
            )
        late = np.flatnonzero((end == batch.clock[-1]) & identified)
        self.seen.update((name, id) for id in ids.take(late).to_pylist())
        if batch.retractions and again.any():
            again &= ~amended_places(batch)[inserts.place]
        self.setting.counts.redelivered += int(again.sum())
        return inserts.take(np.flatnonzero(~again)) if again.any() else inserts
