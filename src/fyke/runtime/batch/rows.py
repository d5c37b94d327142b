"""Runs the components that depend on the order of firing on the RETE runtime, behind a filter."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fyke.columns.arrays import Ints
from fyke.columns.batches import Batch
from fyke.columns.blocks import blocks_of
from fyke.model.changes import Output
from fyke.network.nodes import Network
from fyke.runtime.batch.compiled import Compiled
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.moments import STEP, TIMER, Moments
from fyke.runtime.batch.report import Keyed, Report
from fyke.runtime.batch.root import Arrivals
from fyke.runtime.protocol import FiringLimitError
from fyke.runtime.rete import ReteRuntime, Trace

_FIRST = -(2**63)
"""A production has the rank of the first rule that it goes before, so rows win a tie of ranks."""


class Stop(NamedTuple):
    """The firing limit was reached in the step with this time and tie."""

    error: FiringLimitError
    time: int
    tie: int


class RowWorker:
    def __init__(self, network: Network, compiled: Compiled, firing_limit: int, now: int) -> None:
        self.runtime = ReteRuntime(network, firing_limit, compiled.on_rows, now)
        self._compiled = compiled

    def run(
        self, batch: Batch, arrivals: Arrivals, passed: Mapping[int, Facts]
    ) -> tuple[Report, Output, Stop | None]:
        narrowed, steps = self._narrowed(batch, arrivals.places, passed)
        trace, stop = Trace([], [], []), None
        try:
            output, _ = self.runtime.apply_traced(list(narrowed.steps()), trace)
        except FiringLimitError as error:
            output, (time, number) = error.output, self.runtime.last_step
            stop = Stop(error, time, TIMER if number < 0 else int(steps[number]))
            del trace.changes[len(output.changes) :]
            del trace.faults[len(output.faults) :], trace.calls[len(output.calls) :]

        def keys(places: list[tuple[int, int, int]]) -> list[Ints]:
            clocks, numbers, ranks = np.array(places, np.int64).T
            ties = np.where(numbers < 0, TIMER, steps[numbers])
            return [clocks, ties, ranks, np.arange(len(places)) + _FIRST]

        report = Report()
        if trace.changes:
            own = keys(trace.changes)
            for block in blocks_of(output.changes).blocks:
                report.blocks.append(Keyed([key[block.position] for key in own], 0, block))
        if trace.faults:
            report.faults.append(Keyed(keys(trace.faults), 0, output.faults))
        if trace.calls:
            report.calls.append(Keyed(keys(trace.calls), 0, output.calls))
        return report, output, stop

    def _narrowed(
        self, batch: Batch, places: Moments, passed: Mapping[int, Facts]
    ) -> tuple[Batch, Ints]:
        """The batch less the events that no node here wants, and the tie of each step left."""
        wanted = {each.type.name: np.zeros(len(each.place), np.bool_) for each in batch.inserts}
        for id, name in self._compiled.alphas_on_rows.items():
            if facts := passed.get(id):
                wanted[name][slice(None) if facts.rows is None else facts.rows] = True
        inserts = [
            each.take(np.flatnonzero(wanted[each.type.name])) if each.type.is_event else each
            for each in batch.inserts
            if each.type.name in self._compiled.used_on_rows
        ]
        kept = np.full(len(batch), self._compiled.rows_need_every_step)
        kept[[0, -1, *(place for place, _ in batch.retractions)]] = True
        for each in inserts:
            kept[each.place] = True
        moved = np.cumsum(kept) - 1
        clock, ties = places.time[kept], places.tie[kept] & -STEP
        continues = np.concatenate([[False], (clock[1:] == clock[:-1]) & (ties[1:] == ties[:-1])])
        narrowed = Batch(
            clock,
            [replace(each, place=moved[each.place]) for each in inserts],
            [(int(moved[place]), retraction) for place, retraction in batch.retractions],
            continues,
        )
        return narrowed, ties[~continues]
