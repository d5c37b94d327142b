"""Finds a batch's revisions, and turns them into events that come late or go.

It keeps every event of the types that columns read for the horizon, with no index: a retraction
gives its event's end, so only the ids of the events at those instants are ever spelled out.
"""

from collections.abc import Mapping

import numpy as np

from fyke.columns.arrays import Ints
from fyke.columns.batches import Batch, Inserts, Retractions
from fyke.model.types import INT, STRING
from fyke.network.dress import DState
from fyke.runtime.batch.column import NO_INTS, Column
from fyke.runtime.batch.facts import START, TIE, TIME, Facts
from fyke.runtime.batch.kernels.ordering import count_earlier
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.keys import keys_of
from fyke.runtime.batch.moments import STEP, TIMER, Moments
from fyke.runtime.batch.revision.epochs import BORN, NO_EPOCHS, Epochs, Flow, overlaid
from fyke.runtime.batch.revision.history import History
from fyke.runtime.batch.revision.sides import distinct_rows
from fyke.runtime.batch.root import Arrivals

_LATE = TIMER // 2
"""The tie of the first late event's step: after all steps of input, and before the timers."""
_ENTRY = "@entry"
"""How many places came before the one that brought the event, in all batches."""


class Intake:
    def __init__(self, kept: Mapping[str, tuple[DState, int]]) -> None:
        self.epochs = NO_EPOCHS
        self._logs = {name: _Log(*each) for name, each in kept.items()}
        self._places = self._late = 0

    def admit(self, batch: Batch, arrivals: Arrivals) -> dict[str, Flow]:
        """Takes the late events out of `arrivals`. The flows hold until `forget`."""
        retractions = batch.retractions.of_events()
        late = {each.type.name: _late_rows(each, batch.clock) for each in batch.inserts}
        places = [retractions.place, *(each.place[late[each.type.name]] for each in batch.inserts)]
        revised = np.concatenate(places)
        steps = arrivals.places.take(revised).steps()
        if arrivals.packets and batch.continues is not None:
            steps = arrivals.packets[0].take((np.cumsum(~batch.continues) - 1)[revised])
        steps = steps.take(distinct_rows(steps))
        self.epochs = Epochs(self.epochs.earlier + len(self.epochs.steps.time), steps)

        flows, latecomers = {}, np.sort(np.concatenate([NO_INTS, *places[1:]]))
        for inserts in batch.inserts:
            if inserts.type.is_event:
                name = inserts.type.name
                flows[name] = self._enter(inserts, late[name], latecomers, arrivals)
        for name, log in self._logs.items() if retractions else ():
            if own := retractions.of_type(name):
                gone = log.retract(own, self._places, self._epochs_of(own.place, arrivals))
                flows[name] = flows.get(name, Flow())._replace(gone=gone)
        self._places += len(batch)
        self._late += len(latecomers)
        return flows

    def forget(self, clock: int) -> None:
        for log in self._logs.values():
            log.forget(clock)

    def _enter(self, inserts: Inserts, rows: Ints, latecomers: Ints, arrivals: Arrivals) -> Flow:
        """`rows` are its late events; `latecomers` the places of those of all types."""
        name = inserts.type.name
        come, late, places = arrivals.facts[name], None, inserts.place
        if len(rows):
            assert inserts.end is not None
            columns = {
                TIME: inserts.end[rows],
                TIE: _LATE + STEP * (self._late + np.searchsorted(latecomers, places[rows])),
                START: (inserts.end if inserts.start is None else inserts.start)[rows],
                BORN: self._epochs_of(places[rows], arrivals),
            }
            late, others = overlaid(come.take(rows), columns), np.delete(np.arange(len(come)), rows)
            come = arrivals.facts[name] = come.take(others)
            places = np.concatenate([places[others], places[rows]])
        if name in self._logs:
            self._logs[name].enter(come, late, places + self._places)
        return Flow(come, late)

    def _epochs_of(self, places: Ints, arrivals: Arrivals) -> Ints:
        return self.epochs.at(arrivals.places.take(places)) - 1


class _Log(History):
    def enter(self, come: Facts, late: Facts | None, entries: Ints) -> None:
        first = self.insert(come) if come else len(self)
        if late:
            self.insert(late)
        self._store.flat(_ENTRY)[first:] = entries
        if late:
            self.sort_in(len(self) - len(late))

    def retract(self, retractions: Retractions, places: int, epochs: Ints) -> Facts:
        """Each takes the last event before it with its id and end; an amendment repeats those."""
        ends = np.unique(retractions.end)
        ties = np.zeros(len(ends), np.int64)
        _, rows = self.between(Moments(ends, ties), Moments(ends + 1, ties))
        events, table = self.facts(rows), KeyTable()
        wanted = table.codes(
            keys_of([(Column(retractions.id), STRING), (Column(retractions.end), INT)]), add=True
        )
        codes = table.codes(keys_of([(Column(events.ids()), STRING), (events.column(TIME), INT)]))
        rows, codes = rows[codes >= 0], codes[codes >= 0]
        entries = self._store.flat(_ENTRY)[rows]
        order = np.lexsort([entries, codes])
        before = count_earlier(codes[order], entries[order], wanted, 0, retractions.place + places)
        rows = rows[order[before - 1]]
        self.kill(rows, epochs)
        return self.facts(rows)


def _late_rows(inserts: Inserts, clock: Ints) -> Ints:
    return NO_INTS if inserts.end is None else np.flatnonzero(inserts.end < clock[inserts.place])
