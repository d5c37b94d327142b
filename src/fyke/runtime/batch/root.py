"""The root DClusters: give each place of a batch its moment, and settle which facts are live."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fyke.columns.arrays import Ints, to_array
from fyke.columns.batches import Batch, Inserts
from fyke.model.errors import UsageError
from fyke.model.times import DAWN
from fyke.model.types import STRING, FactType
from fyke.runtime.batch import facts as f
from fyke.runtime.batch.catalog import NO_REMOVALS, Catalog, Removals
from fyke.runtime.batch.column import NO_MASK, Column, column_of
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.kernels.ordering import number_places
from fyke.runtime.batch.memory import Departures
from fyke.runtime.batch.moments import STEP, Moments


@dataclass(slots=True)
class Arrivals:
    """What a batch brings, by type."""

    places: Moments
    facts: dict[str, Facts] = field(default_factory=dict)
    departures: dict[str, Departures] = field(default_factory=dict)
    redelivered: dict[str, int] = field(default_factory=dict)
    found: set[int] = field(default_factory=set)
    """The places of the retractions that found a fact."""

    @property
    def clock(self) -> int:
        return int(self.places.time[-1])


class Root:
    def __init__(self, types: Mapping[str, FactType], elsewhere: Collection[str]) -> None:
        """`elsewhere` are the plain types whose live facts only the RETE runtime knows."""
        self._catalogs = {
            name: Catalog(tuple(kind.fields[kind.position(each)] for each in kind.key))
            for name, kind in types.items()
            if not kind.is_event and name not in elsewhere
        }
        self._labels: list[str] = []
        self._sources: dict[str, int] = {}
        self._last = (DAWN, 0)

    def admit(self, batch: Batch) -> Arrivals:
        if len(batch) > STEP // 2:
            raise UsageError(f"a batch or packet can hold {STEP // 2:,} changes; use smaller ones")
        clock = np.ascontiguousarray(batch.clock)
        continues = NO_MASK if batch.continues is None else np.ascontiguousarray(batch.continues)
        places = Moments(clock, number_places(clock, continues, *self._last, STEP))
        self._last = (int(clock[-1]), int(places.tie[-1]) & -STEP)
        arrivals = Arrivals(places)
        for inserts in batch.inserts:
            sources = np.array([self._source(label) for label in inserts.ids.labels], np.int64)
            table = _Input(inserts, places, sources, self._labels)
            arrivals.facts[inserts.type.name] = Facts(table, len(inserts.place))
        for name, catalog in self._catalogs.items():
            if batch.retractions or name in arrivals.facts:
                self._resolve(name, catalog, batch, arrivals)
        return arrivals

    def _source(self, label: str) -> int:
        if label not in self._sources:
            self._sources[label] = len(self._labels)
            self._labels.append(label)
        return self._sources[label]

    def _resolve(self, name: str, catalog: Catalog, batch: Batch, arrivals: Arrivals) -> None:
        aimed = {place: each.id for place, each in batch.retractions if each.type in (None, name)}
        places, removals = np.array(list(aimed), np.int64), NO_REMOVALS
        if aimed:
            removals = Removals(
                to_array(list(aimed.values()), STRING), arrivals.places.take(places)
            )
        facts = arrivals.facts.get(name)
        kept, departures, found = catalog.apply(facts, removals)
        arrivals.found.update(places[found].tolist())
        if len(departures.came.time):
            arrivals.departures[name] = departures
        if facts and len(kept) < len(facts):
            arrivals.facts[name] = facts.take(kept)
            arrivals.redelivered[name] = len(facts) - len(kept)


class _Input:
    """The facts of one type in a batch, as a table."""

    def __init__(
        self, inserts: Inserts, places: Moments, sources: Ints, labels: Sequence[str]
    ) -> None:
        self.labels = labels
        self._inserts, self._places, self._sources = inserts, places, sources
        self._fields: dict[str, Column] = {}

    def gather(self, name: str, rows: Ints | None) -> Column | None:
        inserts = self._inserts

        def some(values: Ints) -> Ints:
            return np.ascontiguousarray(values) if rows is None else values[rows]

        if name in (f.TIME, f.TIE) or (name == f.START and inserts.start is None):
            values = self._places.tie if name == f.TIE else self._places.time
            alone = len(inserts.place) == len(values)
            return Column(some(values) if alone else values[some(inserts.place)])
        if name == f.SOURCE:
            if inserts.ids.source is not None:
                return Column(self._sources[some(inserts.ids.source)])
            size = len(inserts.place if rows is None else rows)
            return Column(np.full(size, self._sources[0])) if self._sources[0] else None
        own = {f.START: inserts.start, f.VERSION: inserts.version, f.POSITION: inserts.ids.position}
        if name in own:
            return None if (numbers := own[name]) is None else Column(some(numbers))
        column = self._whole(name)
        return column if column is None or rows is None else column.take(rows)

    def _whole(self, name: str) -> Column | None:
        inserts = self._inserts
        if name == f.GIVEN:
            return None if inserts.ids.given is None else Column(inserts.ids.given)
        if name not in self._fields:
            kind = inserts.type.fields[inserts.type.position(name)].type
            self._fields[name] = column_of(inserts.columns[name], kind)
        return self._fields[name]
