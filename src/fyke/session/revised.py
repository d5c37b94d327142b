"""Applies revisions to the steps that they revise, as docs/semantics.md defines it."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, Ints
from fyke.columns.batches import Batch, Inserts, Retractions
from fyke.columns.buffers import arrow_of
from fyke.ingress.runs import arranged


def revised(batch: Batch) -> Batch:
    """The same history with no revision. It must have every event that one retracts.

    A revision's own place stays, and only moves the clock.
    """
    retractions, timely, late = batch.retractions.of_events(), [], []
    for each in batch.inserts:
        ends = each.ends(batch.clock)
        stays = np.ones(len(ends), np.bool_)
        if own := retractions.of_type(each.type.name):
            stays[_retracted(each, ends, own)] = False
        is_late = ends < batch.clock[each.place]
        if len(rows := np.flatnonzero(stays & is_late)):
            late.append((each.take(rows), ends[rows]))
        if len(rows := np.flatnonzero(stays & ~is_late)):
            timely.append(replace(each if len(rows) == len(ends) else each.take(rows), end=None))
    batch = Batch(batch.clock, timely, batch.retractions.of_plain_facts(), batch.continues)
    if not late:
        return batch
    batches = [batch]
    batches += (Batch(e, [replace(own, place=np.arange(len(e)), end=None)]) for own, e in late)
    turns = np.concatenate([np.full(len(batch), -1), *(own.place for own, _ in late)])
    return arranged(batches, np.lexsort([turns, np.concatenate([e.clock for e in batches])]))


def _retracted(inserts: Inserts, ends: Ints, retractions: Retractions) -> Ints:
    """The rows whose id and end a later retraction names. An amendment can repeat both."""
    rows = np.flatnonzero(np.isin(ends, retractions.end))
    newest_first = _named(retractions.id, retractions.end)[::-1]
    found = pc.index_in(_named(inserts.ids.take(rows).strings(), ends[rows]), newest_first)
    places = np.append(retractions.place[::-1], -1)[found.fill_null(-1).to_numpy()]
    return rows[np.flatnonzero(inserts.place[rows] < places)]


def _named(ids: Array, ends: Ints) -> Array:
    text = pa.large_string()
    return pc.binary_join_element_wise(arrow_of(ends).cast(text), ids, pa.scalar(":", text))
