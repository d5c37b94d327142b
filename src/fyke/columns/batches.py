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
    """The facts of one type in a batch. An event ends at the clock of its place."""

    type: FactType
    place: Ints
    """Ascending."""
    ids: Ids
    columns: Mapping[str, Array]
    """One for each field, of exactly `arrow_type(field.type)`."""
    start: Ints | None = None
    """None for plain facts, and may be None for point events."""
    version: Ints | None = None
    """None if it is 0 for all."""
    whole: NDArray[np.object_] | None = None
    """The `Fact` itself of each row that its columns do not give in full; None if there is none."""

    def take(self, rows: Ints) -> "Inserts":
        return Inserts(
            self.type,
            self.place[rows],
            self.ids.take(rows),
            {name: column.take(rows) for name, column in self.columns.items()},
            None if self.start is None else self.start[rows],
            None if self.version is None else self.version[rows],
            None if self.whole is None else self.whole[rows],
        )

    def facts(self, clock: Ints) -> list[Fact]:
        count = len(self.place)
        columns = [to_values(self.columns[f.name], f.type) for f in self.type.fields]
        values = zip(*columns, strict=True) if columns else [()] * count
        ends = clock[self.place].tolist() if self.type.is_event else [None] * count
        starts = ends if self.start is None else self.start.tolist()
        versions = [0] * count if self.version is None else self.version.tolist()
        ids = self.ids.strings().to_pylist()
        names, entries = [self.type.name] * count, [self.type.entry] * count
        facts = map(Fact, names, ids, values, starts, ends, versions, entries)
        if self.whole is None:
            return list(facts)
        return [own or made for own, made in zip(self.whole.tolist(), facts, strict=True)]


@dataclass(frozen=True, slots=True)
class Batch:
    clock: Ints
    """For each place, the clock once its step is taken. Never decreases."""
    inserts: Sequence[Inserts]
    """At most one for each type."""
    retractions: Sequence[tuple[int, Retraction]] = ()
    """With their places, ascending."""
    continues: Mask | None = None
    """True where a place is in the same step as the one before; None if none is."""

    def __len__(self) -> int:
        return len(self.clock)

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
    inserts = [_inserts(types[name], facts) for name, facts in placed.items()]
    packets = np.array(continues) if any(continues) else None
    return Batch(np.array(clock, np.int64), inserts, retractions, packets)


def _inserts(kind: FactType, placed: list[tuple[int, Fact]]) -> Inserts:
    place = np.array([place for place, _ in placed], np.int64)
    facts = [fact for _, fact in placed]
    versions = np.array([fact.version for fact in facts], np.int64)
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
    )
