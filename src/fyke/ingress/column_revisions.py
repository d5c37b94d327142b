"""Resolves the revisions of a batch on columns.

Only what is beyond doubt is settled here: an id that one step of the batch revises, with at most
one event. The steps that revise any other id go through `Revisions`, which alone rejects.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arranging import arranged
from fyke.columns.arrays import Array, Ints, Mask
from fyke.columns.batches import Batch, batch_of
from fyke.columns.buffers import mask_of
from fyke.ingress.ledger import FORGOTTEN, LIVE, RETRACTED, Found, Ledger
from fyke.ingress.revisions import Revisions, came_later
from fyke.ingress.runs import amended_places
from fyke.model.steps import Step
from fyke.model.times import DAWN


def resolved(batch: Batch, arrival: Ints, revisions: Revisions) -> Batch:
    """`arrival` has a number for each place."""
    if revisions.ledger is None:
        revisions.ledger = Ledger(list(revisions.setting.catalogue.types))
    ledger, clock, size = revisions.ledger, batch.clock, len(batch)
    events = [each for each in batch.inserts if each.type.is_event]
    amended = amended_places(batch)
    late = [
        (each, np.flatnonzero((each.end < clock[each.place]) & ~amended[each.place]))
        for each in events
        if each.end is not None
    ]
    places = np.concatenate([batch.retractions.place, *(each.place[rows] for each, rows in late)])
    if len(places) and _has_packets(batch):
        steps = zip(batch.steps(), arrival[_firsts(batch)].tolist(), strict=True)
        done = [Step(s.clock, revisions.resolved(s.clock, at, s.changes)) for s, at in steps]
        return batch_of(done, revisions.setting.catalogue.types)
    for each in events:
        turn = each.place + ledger.turns
        ledger.add(each.type.name, each.ids, each.ends(clock), turn, arrival[each.place])
    if len(places):
        ids = [batch.retractions.id, *(each.ids.take(rows).strings() for each, rows in late)]
        batch = _Revising(batch, arrival, revisions, ledger, places, pa.concat_arrays(ids)).done()
    ledger.turns += size
    revisions.forget(int(clock[-1]), size)
    return batch


def _firsts(batch: Batch) -> Ints:
    return np.arange(len(batch)) if batch.continues is None else np.flatnonzero(~batch.continues)


def _has_packets(batch: Batch) -> bool:
    """Whether some step is more than one change, or a retraction and then one other."""
    if batch.continues is None:
        return False
    further, gone = np.flatnonzero(batch.continues), batch.retractions
    plain = np.zeros(len(batch), np.bool_)
    for each in batch.inserts:
        plain[each.place] = not each.type.is_event
    paired = np.isin(further - 1, gone.place) & (plain | amended_places(batch))[further]
    return not (paired & ~batch.continues[further - 1]).all()


class _Revising:
    """The revisions of one batch, its retractions first, and the events that have their ids."""

    def __init__(
        self,
        batch: Batch,
        arrival: Ints,
        revisions: Revisions,
        ledger: Ledger,
        places: Ints,
        ids: Array,
    ) -> None:
        self._batch, self._arrival, self._places = batch, arrival, places
        self._revisions, self._ledger = revisions, ledger
        coded = ids.dictionary_encode()
        self._ids, self._codes = coded.dictionary, coded.indices.to_numpy()
        self._found = found = ledger.find(self._ids)
        self._place = found.turn - ledger.turns
        """Of each event; negative if it came in an earlier batch."""
        brought = amended_places(batch)
        brought[places] = True
        self._is_brought = (self._place >= 0) & brought[np.maximum(self._place, 0)]
        """Whether the event is itself late or amended, and so yet to be let in."""

    def done(self) -> Batch:
        batch, found, ledger, gone = self._batch, self._found, self._ledger, self._batch.retractions
        revision = np.empty(len(self._ids), np.int64)
        revision[self._codes] = np.arange(len(self._codes))
        revision = revision[found.query]
        hit, doubt = self._judged(found, revision)
        hit &= ~doubt[found.query]
        ledger.mark(found, hit, RETRACTED if self._revisions.setting.revise_late else FORGOTTEN)
        if hit.any():
            end, kind = gone.end.copy(), np.full(len(gone), -1)
            end[revision[hit]], kind[revision[hit]] = found.end[hit], found.type[hit]
            names = pa.array(ledger.types, pa.large_string()).take(pa.array(kind, mask=kind < 0))
            gone = replace(gone, type=pc.coalesce(names, gone.type), end=end)
            batch = replace(batch, retractions=gone)
        return self._by_rows(batch, doubt) if doubt.any() else batch

    def _judged(self, found: Found, revision: Ints) -> tuple[Mask, Mask]:
        """Which events their revision takes away, and which ids are in doubt."""
        gone, place, size = self._batch.retractions, self._places[revision], len(self._ids)
        is_late = revision >= len(gone)
        recent = found.end >= self._batch.clock[place] - self._revisions.horizon
        met = recent & ~self._is_brought & (is_late | (found.state == LIVE))
        hit = met & ~is_late & (self._place < place)
        hit &= ~came_later(found.arrival, self._arrival[place])
        if gone.type.null_count < len(gone):
            names = pa.array(self._ledger.types, pa.large_string()).take(found.type[hit])
            hit[hit] = ~mask_of(pc.not_equal(gone.type.take(revision[hit]), names))
        hits = np.bincount(found.query[hit], minlength=size)
        doubt = (np.bincount(self._codes) > 1) | (hits > 1)
        doubt[found.query[met & ~hit]] = True
        amending = self._codes[np.flatnonzero(gone.end != DAWN)]
        doubt[amending] |= hits[amending] == 0
        if not self._revisions.is_empty:
            doubt |= np.array(self._revisions.knows(self._ids.to_pylist()))
        return hit, doubt

    def _by_rows(self, batch: Batch, doubt: Mask) -> Batch:
        found, ledger, revisions = self._found, self._ledger, self._revisions
        theirs = doubt[found.query]
        ledger.mark(found, theirs, FORGOTTEN)
        retracted = np.flatnonzero(theirs & (found.state == RETRACTED))
        revisions.adopt((), ledger.entries(self._ids, found, retracted))
        live = np.flatnonzero(theirs & (found.state == LIVE) & ~self._is_brought)
        live = live[np.argsort(self._place[live])]
        entries = ledger.entries(self._ids, found, live)

        firsts = np.sort(self._places[doubt[self._codes]])
        chosen = np.zeros(len(batch), np.bool_)
        chosen[firsts] = True
        if batch.continues is not None:
            chosen[1:] |= chosen[:-1] & batch.continues[1:]
        # Each step is shown only the events that came before it.
        known = [0, *self._place[live].searchsorted(firsts).tolist()]
        steps, arrival = [], self._arrival[firsts].tolist()
        for n, (clock, changes) in enumerate(arranged([batch], np.flatnonzero(chosen)).steps()):
            revisions.adopt(entries[known[n] : known[n + 1]])
            steps.append(Step(clock, revisions.resolved(clock, arrival[n], changes, alone=True)))
        revisions.adopt(entries[known[-1] :])

        lengths = [max(len(step.changes), 1) for step in steps]
        place = np.append(np.where(chosen, -1, np.arange(len(batch))), np.repeat(firsts, lengths))
        order = np.argsort(place, kind="stable")[chosen.sum() :]
        return arranged([batch, batch_of(steps, revisions.setting.catalogue.types)], order)
