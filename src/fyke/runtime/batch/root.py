"""The root DClusters: give each place of a batch its moment, and settle which facts are live."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fyke.columns.arrays import Ints
from fyke.columns.batches import Batch, Inserts
from fyke.columns.counting import counting, is_counting
from fyke.model.errors import UsageError
from fyke.model.times import DAWN
from fyke.model.types import FactType
from fyke.network.dress import whole_state
from fyke.runtime.batch import facts as f
from fyke.runtime.batch.catalog import NO_REMOVALS, Catalog, Expiry, Removals
from fyke.runtime.batch.column import NO_MASK, Column, column_of
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.kernels.ordering import count_earlier, number_places
from fyke.runtime.batch.memory import Departures, Memory
from fyke.runtime.batch.moments import STEP, TICKS, TIMER, Moments, earliest
from fyke.runtime.batch.state.tables import exported
from fyke.runtime.snapshots.contents import Snapshot

_MANY = 4096


@dataclass(slots=True)
class Arrivals:
    """What a batch brings, by type."""

    places: Moments
    facts: dict[str, Facts] = field(default_factory=dict)
    departures: dict[str, Departures] = field(default_factory=dict)
    redelivered: dict[str, int] = field(default_factory=dict)
    found: set[int] = field(default_factory=set)
    """The places of the retractions that found a fact."""
    packets: tuple[Moments, Ints] | None = None
    """The first round of each step, and the tie of its last; None if no step of input has two."""
    in_stream: Callable[[Moments], Moments] = Moments.steps
    """The steps of these moments, as plain facts number them."""

    @property
    def clock(self) -> int:
        return int(self.places.time[-1])

    def last_rounds(self, rounds: Moments) -> Ints:
        """For each round, the tie of the last that input or a tick starts in its step."""
        time, tie = rounds
        if self.packets:
            firsts, lasts = self.packets
            tie = lasts[count_earlier(*firsts, time, 0, tie + 1) - 1]
        return np.where(rounds.tie < TIMER, tie, TIMER + TICKS * STEP)


class Root:
    def __init__(
        self,
        types: Mapping[str, FactType],
        elsewhere: Collection[str],
        now: int | None = None,
        lasting: bool = False,
    ) -> None:
        """`elsewhere` are the plain types whose live facts only the RETE runtime knows.

        If `lasting`, it keeps the others whole, whether or not any rule has a use for them.
        """
        self._catalogs = {
            name: Catalog(tuple(kind.fields[kind.position(each)] for each in kind.key))
            for name, kind in types.items()
            if not kind.is_event and name not in elsewhere
        }
        self._labels: dict[str, list[str]] = defaultdict(list)
        """By type, so that the facts of one with a single source need no column `SOURCE`."""
        self._sources: dict[tuple[str, str], int] = {}
        self._last = (DAWN, 0)
        self._ttls = {name: ttl for name in self._catalogs if (ttl := types[name].ttl)}
        self.first_reading = now
        self._live = {name: Memory(whole_state(types[name])) for name in self._catalogs if lasting}

    @property
    def clock(self) -> int:
        return self._last[0]

    def export(self) -> Snapshot:
        live = ((each.live(DAWN), each.state.input.type) for each in self._live.values())
        return Snapshot(plain=[exported(facts, kind) for facts, kind in live if facts])

    def restore(self, given: Mapping[str, Facts], clock: int) -> None:
        self._last = (clock, 0)
        for name in given.keys() & self._catalogs.keys():
            self._catalogs[name].apply(given[name])
            self._note(name, given[name], None)

    def admit(self, batch: Batch) -> Arrivals:
        if len(batch) > STEP // 2:
            raise UsageError(f"a batch or packet can hold {STEP // 2:,} changes; use smaller ones")
        arrivals = self._numbered(batch)
        places = arrivals.places
        for inserts in batch.inserts:
            name = inserts.type.name
            sources = np.array([self._source(name, each) for each in inserts.ids.labels], np.int64)
            table = _Input(inserts, places, sources, self._labels[name])
            arrivals.facts[name] = Facts(table, len(inserts.place))
        if self.first_reading is None and arrivals.clock > DAWN:
            self.first_reading = int(places.time[np.searchsorted(places.time, DAWN, "right")])
        expiries = self._expiries()
        for name, catalog in self._catalogs.items():
            if batch.retractions or name in arrivals.facts or name in expiries:
                self._resolve(name, catalog, batch, arrivals, expiries.get(name))
        return arrivals

    def next_timer(self) -> int | None:
        return earliest(self._catalogs[name].next_expiry(e) for name, e in self._expiries().items())

    def _expiries(self) -> dict[str, Expiry]:
        if (reading := self.first_reading) is None:
            return {}
        return {name: Expiry(ttl, reading, self._last[0]) for name, ttl in self._ttls.items()}

    def _numbered(self, batch: Batch) -> Arrivals:
        """In a packet, queued events come after the other changes, each in a round of its own."""
        clock = np.ascontiguousarray(batch.clock)
        if batch.ties is not None:
            self._last = (int(clock[-1]), int(batch.ties[-1]) & -STEP)
            return Arrivals(Moments(clock, np.ascontiguousarray(batch.ties)))
        continues = NO_MASK if batch.continues is None else np.ascontiguousarray(batch.continues)
        queued = [each.place for each in batch.inserts if each.type.queued]
        if not (queued and len(continues)):
            apart = not len(continues) and clock[0] != self._last[0] and _differ(clock)
            ties = (
                counting(0, len(clock))
                if apart
                else number_places(clock, continues, *self._last, STEP)
            )
            self._last = (int(clock[-1]), int(ties[-1]) & -STEP)
            return Arrivals(Moments(clock, ties))
        waits = np.zeros(len(batch), np.bool_)
        waits[np.concatenate(queued)] = True
        order = np.argsort(2 * np.cumsum(~continues) + waits, kind="stable")
        in_turn = number_places(clock, continues & ~waits[order], *self._last, STEP)
        ties, rounds = np.empty_like(in_turn), Moments(clock, in_turn & -STEP)
        ties[order] = in_turn
        self._last = (int(clock[-1]), int(rounds.tie[-1]))
        firsts = np.flatnonzero(~continues)
        lasts = rounds.tie[np.append(firsts[1:], len(batch)) - 1]
        return Arrivals(Moments(clock, ties), packets=(rounds.take(firsts), lasts))

    def _source(self, name: str, label: str) -> int:
        if (name, label) not in self._sources:
            self._sources[name, label] = len(self._labels[name])
            self._labels[name].append(label)
        return self._sources[name, label]

    def _resolve(
        self, name: str, catalog: Catalog, batch: Batch, arrivals: Arrivals, expiry: Expiry | None
    ) -> None:
        aimed = batch.retractions.of_plain_facts().of_type(name) if batch.retractions else None
        removals = Removals(aimed.id, arrivals.places.take(aimed.place)) if aimed else NO_REMOVALS
        facts = arrivals.facts.get(name)
        kept, departures, found = catalog.apply(facts, removals, expiry)
        arrivals.found.update(aimed.place[found].tolist() if aimed else ())
        if len(departures.came.time):
            arrivals.departures[name] = departures
        if facts and len(kept) < len(facts):
            arrivals.facts[name] = facts.take(kept)
            arrivals.redelivered[name] = len(facts) - len(kept)
        self._note(name, arrivals.facts.get(name), arrivals.departures.get(name))

    def _note(self, name: str, facts: Facts | None, departures: Departures | None) -> None:
        if (live := self._live.get(name)) is None:
            return
        if facts:
            live.add(facts)
        if departures:
            live.depart(departures)
            live.forget(DAWN)


def _differ(clock: Ints) -> bool:
    """Whether each place has an instant to itself, if they are so many that it matters."""
    return len(clock) >= _MANY and not any(
        (some[1:] == some[:-1]).any() for some in (clock[:_MANY], clock)
    )


def facts_of(inserts: Inserts, batch: Batch) -> Facts:
    """For tests that read one fact alone: their ties are not yet known."""
    labels = inserts.ids.labels
    table = _Input(inserts, Moments(batch.clock, batch.clock), np.arange(len(labels)), labels)
    return Facts(table, len(inserts.place))


class _Input:
    """The facts of one type in a batch, as a table."""

    def __init__(
        self, inserts: Inserts, places: Moments, sources: Ints, labels: Sequence[str]
    ) -> None:
        self.labels, self.only_points = labels, inserts.start is None
        self._inserts, self._sources = inserts, sources
        self._by_place = {f.TIME: places.time, f.TIE: places.tie}
        if self.only_points:
            self._by_place[f.START] = places.time
        self._by_row = {
            f.START: inserts.start,
            f.VERSION: inserts.version,
            f.POSITION: inserts.ids.position,
        }
        self._fields: dict[str, Column] = {}

    def gather(self, name: str, rows: Ints | None) -> Column | None:
        if (values := self._by_place.get(name)) is not None:
            if len(place := self._inserts.place) < len(values):
                if rows is None:  # From now on, some rows take one gather and not two.
                    self._by_place[name] = values = _some(values, place)
                else:
                    rows = place.take(rows)
            return Column(_some(values, rows))
        if name in self._by_row:
            return None if (values := self._by_row[name]) is None else Column(_some(values, rows))
        if name == f.SOURCE:
            if (source := self._inserts.ids.source) is not None:
                return Column(self._sources[_some(source, rows)])
            size = len(self._inserts.place if rows is None else rows)
            return Column(np.full(size, self._sources[0])) if self._sources[0] else None
        column = self._fields.get(name)
        if column is None and (column := self._whole(name)) is not None:
            self._fields[name] = column
        return column if column is None or rows is None else column.take(rows)

    def _whole(self, name: str) -> Column | None:
        inserts = self._inserts
        if name.startswith("@"):
            given = inserts.ids.given if name == f.GIVEN else None
            return None if given is None else Column(given)
        kind = inserts.type.fields[inserts.type.position(name)].type
        return column_of(inserts.columns[name], kind)


def _some(values: Ints, rows: Ints | None) -> Ints:
    if rows is not None and is_counting(values):
        return np.ascontiguousarray(rows, np.int64)
    return np.ascontiguousarray(values) if rows is None else values.take(rows)
