"""Knows the live plain facts of one type by id and by key, so which fact a change takes away."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array, Ints
from fyke.model.times import DAWN
from fyke.model.types import BYTES, STRING, Field
from fyke.runtime.batch import memory
from fyke.runtime.batch.column import NO_INTS, Column
from fyke.runtime.batch.facts import TIE, TIME, Facts
from fyke.runtime.batch.kernels.identity import apply_changes
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.keys import keys_of
from fyke.runtime.batch.memory import Departures
from fyke.runtime.batch.moments import TIMER, Moments, order_by, sorted_rows
from fyke.runtime.batch.store import Store, with_room

_ID, _KEY = "id", "key"


class Removals(NamedTuple):
    ids: Array
    moments: Moments


NO_REMOVALS = Removals(pa.nulls(0, pa.large_string()), Moments(NO_INTS, NO_INTS))


class Expiry(NamedTuple):
    ttl: int
    first_reading: int
    clock: int
    """At the end of the batch."""

    def instants(self, came: Ints) -> Ints:
        return np.where(came == DAWN, self.first_reading, came) + self.ttl

    def cutoffs(self, times: Ints) -> Ints:
        """The facts that came before these have expired by then."""
        return np.where(times > self.first_reading + self.ttl, times - self.ttl, DAWN)


class Admission(NamedTuple):
    kept: Ints
    """The facts that were no redelivery."""
    departures: Departures
    found: Ints
    """The removals that found a fact."""


class Catalog:
    def __init__(self, key: tuple[Field, ...] = ()) -> None:
        self._key = key
        self._clear()

    def _clear(self) -> None:
        self._store = Store()
        self._ids, self._keys = KeyTable(), KeyTable()
        self._by_id, self._by_key = NO_INTS, NO_INTS
        self._codes = np.zeros((0, 3), np.int64)
        self._gone = self._oldest = 0

    def next_expiry(self, expiry: Expiry) -> int | None:
        """It may be that of a fact which has gone."""
        came = self._codes[self._oldest : self._store.size, 2][:1]
        return int(expiry.instants(came)[0]) if len(came) else None

    def moments_of(self, ids: Array) -> Moments:
        """Of live facts."""
        rows = self._by_id[self._ids_of(Column(ids), add=False)] - 1
        return Moments(self._store.flat(TIME)[rows], self._store.flat(TIE)[rows])

    def apply(
        self, facts: Facts | None, removals: Removals = NO_REMOVALS, expiry: Expiry | None = None
    ) -> Admission:
        """Takes the facts, the removals and the expiries in the order of their moments."""
        columns: dict[str, Column] = {}
        if facts:
            columns = {TIME: facts.column(TIME), TIE: facts.column(TIE), _ID: Column(facts.ids())}
            if self._key:
                parts = [(facts.column(each.name), each.type) for each in self._key]
                packed = keys_of(parts, nulls_equal=True).packed
                columns[_KEY] = Column(packed.to_arrow(pa.large_binary()))
        admission = self._apply(columns, removals, expiry)
        if 2 * self._gone > self._store.size >= memory.COMPACT_FROM:
            store, live = self._store, np.sort(self._by_id[self._by_id > 0]) - 1
            self._clear()
            names = (TIME, TIE, _ID, _KEY) if len(live) else ()
            self._apply({n: c for n in names if (c := store.gather(n, live))}, NO_REMOVALS, None)
        return admission

    def _apply(
        self, columns: dict[str, Column], removals: Removals, expiry: Expiry | None
    ) -> Admission:
        count = len(columns[_ID]) if columns else 0
        ids, moments = [self._ids_of(columns.get(_ID), add=True)], removals.moments
        ids.append(self._ids_of(Column(removals.ids), add=False))
        keys = np.full(count + len(removals.ids), -1)
        if _KEY in columns:
            keys[:count] = self._keys.codes(keys_of([(columns[_KEY], BYTES)]), add=True)
        if columns:
            own = (columns[TIME].values, columns[TIE].values)
            moments = Moments(*map(np.concatenate, zip(own, moments, strict=True)))
        order = sorted_rows(moments)

        self._by_id = with_room(self._by_id, self._ids.count)
        self._by_key = with_room(self._by_key, self._keys.count)
        self._codes = with_room(self._codes, self._store.size + count)
        changes = np.column_stack([np.concatenate(ids), keys, moments.time])[order]
        inserts, cutoffs = order < count, np.full(len(order), DAWN)
        if expiry:  # A last change, which finds nothing, takes the clock to the end of the batch.
            changes = np.vstack([changes, [-1, -1, expiry.clock]])
            inserts, cutoffs = np.append(inserts, False), expiry.cutoffs(changes[:, 2])
        state = (self._by_id, self._by_key, self._codes, self._oldest, self._store.size)
        added, taken, expired, self._oldest = apply_changes(*state, changes, inserts, cutoffs)
        added, taken = added[: len(order)], taken[: len(order)]

        kept, takers, rows = order[added], order[taken >= 0], taken[taken >= 0]
        self._store.append(len(kept), {name: each.take(kept) for name, each in columns.items()})
        went = moments.take(takers)
        if expiry:
            instants = expiry.instants(self._codes[expired, 2])
            timers = (instants, np.full(len(expired), TIMER))
            rows = np.concatenate([rows, expired])
            went = Moments(*map(np.concatenate, zip(went, timers, strict=True)))
            if (in_turn := order_by(went)) is not None:
                rows, went = rows[in_turn], went.take(in_turn)
        self._gone += len(rows)
        came = Moments(self._store.flat(TIME)[rows], self._store.flat(TIE)[rows])
        return Admission(kept, Departures(came, went), takers[takers >= count] - count)

    def _ids_of(self, ids: Column | None, add: bool) -> Ints:
        return self._ids.codes(keys_of([(ids, STRING)]), add) if ids else NO_INTS
