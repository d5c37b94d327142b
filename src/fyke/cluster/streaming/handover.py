"""Derived events on their way to a later hop, where each joins the step that made it.

All hops release the same steps in the same micro-batch, so these events are never held. A step is
known everywhere by its clock and its arrival.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.cluster.job import Deployment
from fyke.cluster.parcels import Parcel, derived_events
from fyke.cluster.sort_keys import sort_keys
from fyke.cluster.streaming.envelopes import Envelope
from fyke.cluster.streaming.letters import Letter
from fyke.cluster.streaming.roster import roster_of
from fyke.columns.arranging import arranged
from fyke.columns.arrays import Array, Ints
from fyke.columns.batches import Batch
from fyke.ingress import stored
from fyke.ingress.catalogue import Catalogue
from fyke.runtime.batch.moments import firsts_in
from fyke.runtime.batch.report import Report

_MOMENT = 16
"""The bytes of a sort key that give the step, as only one bucket numbers it."""


class Derived(NamedTuple):
    batch: Batch
    arrival: Ints
    order: Array
    """Places each among the derived events of its step."""

    def take(self, places: Ints) -> "Derived":
        return Derived(
            arranged([self.batch], places), self.arrival[places], self.order.take(places)
        )


def handed_on(
    deployment: Deployment, hop: int, reports: Sequence[Report], steps: Parcel, arrival: Ints
) -> Iterator[Letter]:
    """`arrival` is that of each place of the steps that gave these reports."""
    count, names = len(deployment.program.rules), deployment.layout.handed_on
    for part in (each for report in reports for each in report.blocks if len(each.rows)):
        if names.isdisjoint(part.rows.origins.type_names):
            continue
        for events in derived_events(part.rows, sort_keys(part, count), names):
            assert events.origins is not None
            order = pc.binary_slice(events.origins, _MOMENT, 1 << 30)
            whole = Derived(events.batch, arrival[steps.ties.searchsorted(events.ties)], order)
            for seat, places in roster_of(deployment).route(whole.batch, after=hop).items():
                own = whole.take(places)
                parts = stored.steps_as_parts("derived", own.batch, own.arrival)
                parts["order"] = stored.written({"order": own.order})
                yield Letter(*seat, Envelope({"derived": True}, parts).sealed())


def derived_in(envelope: Envelope, catalogue: Catalogue) -> Derived:
    order = stored.read(envelope.parts["order"])[0]["order"]
    return Derived(*stored.steps_in(envelope.parts, "derived", catalogue), order)


def joined(batch: Batch, arrival: Ints, derived: Sequence[Derived]) -> tuple[Batch, Ints]:
    """To a rule that fires after their makers, derived events are like the rest of a packet."""
    if not derived:
        return batch, arrival
    turns = np.argsort(pc.sort_indices(pa.concat_arrays([e.order for e in derived])).to_numpy())
    batches = [batch, *(each.batch for each in derived)]
    clock = np.concatenate([each.clock for each in batches])
    arrival = np.concatenate([arrival, *(each.arrival for each in derived)])
    order = np.lexsort((np.append(np.full(len(batch), -1), turns), arrival, clock))
    continues = ~firsts_in([clock[order], arrival[order]])
    return replace(arranged(batches, order), continues=continues), arrival[order]
