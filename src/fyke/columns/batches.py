"""Steps in columns: the micro-batch that goes into a runtime.

A batch has one *place* for each insertion, retraction and move of the clock, in stream order. It
holds whole steps only.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fyke.columns.arrays import Array, Ints, Mask, to_array, to_values
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.times import DAWN
from fyke.model.types import STRING, FactType


@dataclass(frozen=True, slots=True)
class Ids:
    """Fact ids, spelled out only when asked for: most facts never become a cause."""

    labels: Sequence[str]
    source: Ints | None
    """For each row, an index into `labels`; None if it is 0 for all."""
    position: Ints
    given: Array | None = None
    """The ids that the records carried. Where there is none, the id is `label:position`."""

    def take(self, rows: Ints) -> "Ids":
        source = None if self.source is None else self.source[rows]
        given = None if self.given is None else self.given.take(rows)
        return Ids(self.labels, source, self.position[rows], given)

    def strings(self) -> Array:
        if self.given is not None and not self.given.null_count:
            return self.given
        text = pa.large_string()
        labels = pa.array(self.labels, text)
        label = labels[0] if self.source is None else labels.take(self.source)
        position = pa.array(self.position).cast(text)
        made = pc.binary_join_element_wise(label, position, pa.scalar(":", text))
        return made if self.given is None else pc.coalesce(self.given, made)


@dataclass(frozen=True, slots=True)
class Inserts:
    """The facts of one type in a batch."""

    type: FactType
    place: Ints
    """Ascending."""
    ids: Ids
    columns: Mapping[str, Array]
    """One for each field, of exactly `arrow_type(field.type)`."""
    start: Ints | None = None
    """None for plain facts, and may be None if every event starts at its own end."""
    version: Ints | None = None
    """None if it is 0 for all."""
    whole: NDArray[np.object_] | None = None
    """The `Fact` itself of each row that its columns do not give in full; None if there is none."""
    end: Ints | None = None
    """May be None if every event ends at the clock of its place. One that ends earlier is a
    revision."""

    def ends(self, clock: Ints) -> Ints:
        """`clock` is the batch's."""
        return clock[self.place] if self.end is None else self.end

    def take(self, rows: Ints) -> "Inserts":
        return Inserts(
            self.type,
            self.place[rows],
            self.ids.take(rows),
            {name: column.take(rows) for name, column in self.columns.items()},
            None if self.start is None else self.start[rows],
            None if self.version is None else self.version[rows],
            None if self.whole is None else self.whole[rows],
            None if self.end is None else self.end[rows],
        )

    def facts(self, clock: Ints) -> list[Fact]:
        count = len(self.place)
        columns = [to_values(self.columns[f.name], f.type) for f in self.type.fields]
        values = zip(*columns, strict=True) if columns else [()] * count
        ends = self.ends(clock).tolist() if self.type.is_event else [None] * count
        starts = ends if self.start is None else self.start.tolist()
        versions = [0] * count if self.version is None else self.version.tolist()
        ids = self.ids.strings().to_pylist()
        names, entries = [self.type.name] * count, [self.type.entry] * count
        facts = map(Fact, names, ids, values, starts, ends, versions, entries)
        if self.whole is None:
            return list(facts)
        return [own or made for own, made in zip(self.whole.tolist(), facts, strict=True)]


@dataclass(frozen=True, slots=True)
class Retractions:
    """The fields of `Retraction`, as columns."""

    place: Ints
    """Ascending."""
    id: Array
    type: Array
    """Null stands for any plain type."""
    source: Array
    position: Ints
    end: Ints
    """That of the event which is taken away; `DAWN` in a retraction of plain facts."""

    def __len__(self) -> int:
        return len(self.place)

    def __iter__(self) -> Iterator[tuple[int, Retraction]]:
        """Each as a row, with its place."""
        texts = (each.to_pylist() for each in (self.id, self.type, self.source))
        ends = [None if end == DAWN else end for end in self.end.tolist()]
        rows = map(Retraction, *texts, self.position.tolist(), ends)
        return zip(self.place.tolist(), rows, strict=True)

    def take(self, rows: Ints) -> "Retractions":
        id, type, source = (each.take(rows) for each in (self.id, self.type, self.source))
        return Retractions(self.place[rows], id, type, source, self.position[rows], self.end[rows])

    def of_plain_facts(self) -> "Retractions":
        return self._where(self.end == DAWN)

    def of_events(self) -> "Retractions":
        return self._where(self.end != DAWN)

    def of_type(self, name: str) -> "Retractions":
        """Those that name this type, or none."""
        fits = pc.equal(self.type, name).fill_null(True)
        return self._where(fits.to_numpy(zero_copy_only=False))

    def _where(self, chosen: Mask) -> "Retractions":
        return self if chosen.all() else self.take(np.flatnonzero(chosen))


def retractions_of(placed: Sequence[tuple[int, Retraction]]) -> Retractions:
    rows = [each for _, each in placed]
    return Retractions(
        np.array([place for place, _ in placed], np.int64),
        to_array([each.id for each in rows], STRING),
        to_array([each.type for each in rows], STRING),
        to_array([each.source for each in rows], STRING),
        np.array([each.position for each in rows], np.int64),
        np.array([DAWN if each.end is None else each.end for each in rows], np.int64),
    )


def _no_retractions() -> Retractions:
    """Made without `pa.array`, whose first call imports pandas."""
    numbers, texts = np.zeros(0, np.int64), pa.nulls(0, pa.large_string())
    return Retractions(numbers, texts, texts, texts, numbers, numbers)


NO_RETRACTIONS = _no_retractions()


@dataclass(frozen=True, slots=True)
class Batch:
    clock: Ints
    """For each place, the clock once its step is taken. Never decreases."""
    inserts: Sequence[Inserts]
    """At most one for each type."""
    retractions: Retractions = NO_RETRACTIONS
    continues: Mask | None = None
    """True where a place is in the same step as the one before; None if none is."""
    ties: Ints | None = None
    """Only in a share of a stream: where each place stands among all those of its instant, as in
    `runtime.batch.moments`. No packet may then hold a queued event."""

    def __len__(self) -> int:
        return len(self.clock)

    def step_numbers(self) -> Ints:
        """For each place, counted from 0."""
        return np.arange(len(self)) if self.continues is None else np.cumsum(~self.continues) - 1

    def steps(self) -> Iterator[Step]:
        changes: list[Fact | Retraction | None] = [None] * len(self)
        for inserts in self.inserts:
            for place, fact in zip(inserts.place.tolist(), inserts.facts(self.clock), strict=True):
                changes[place] = fact
        for place, retraction in self.retractions:
            changes[place] = retraction
        clocks = self.clock.tolist()
        if self.continues is None:
            for clock, change in zip(clocks, changes, strict=True):
                yield Step(clock, () if change is None else (change,))
            return
        firsts = np.flatnonzero(~self.continues).tolist()
        for first, stop in zip(firsts, [*firsts[1:], len(self)], strict=True):
            yield Step(clocks[first], [each for each in changes[first:stop] if each is not None])


def batch_of(steps: Sequence[Step], types: Mapping[str, FactType]) -> Batch:
    clock: list[int] = []
    continues: list[bool] = []
    placed: dict[str, list[tuple[int, Fact]]] = defaultdict(list)
    retractions = []
    for step in steps:
        for place, change in enumerate(step.changes, len(clock)):
            if isinstance(change, Fact):
                placed[change.type].append((place, change))
            else:
                retractions.append((place, change))
        more = max(len(step.changes) - 1, 0)
        clock += [step.clock] * (1 + more)
        continues += [False] + [True] * more
    clocks = np.array(clock, np.int64)
    inserts = [_inserts(types[name], facts, clocks) for name, facts in placed.items()]
    packets = np.array(continues) if any(continues) else None
    gone = retractions_of(retractions) if retractions else NO_RETRACTIONS
    return Batch(clocks, inserts, gone, packets)


def _inserts(kind: FactType, placed: list[tuple[int, Fact]], clock: Ints) -> Inserts:
    place = np.array([place for place, _ in placed], np.int64)
    facts = [fact for _, fact in placed]
    versions = np.array([fact.version for fact in facts], np.int64)
    end = np.array([fact.end for fact in facts], np.int64) if kind.is_event else None
    clocked, entry = kind.timing and kind.timing.clocked, kind.entry
    whole = [f if clocked or f.subject is not None or f.entry != entry else None for f in facts]
    return Inserts(
        kind,
        place,
        Ids(("",), None, place, to_array([fact.id for fact in facts], STRING)),
        {
            each.name: to_array([fact.values[index] for fact in facts], each.type)
            for index, each in enumerate(kind.fields)
        },
        np.array([fact.start for fact in facts], np.int64) if kind.is_event else None,
        versions if versions.any() else None,
        np.array(whole, object) if any(whole) else None,
        None if end is None or (end >= clock[place]).all() else end,
    )
