"""Takes a micro-batch through the root DClusters, then through each level, and merges the output.

The components on rows run beside the first level.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from fyke.columns.batches import Batch, batch_of
from fyke.columns.blocks import Block, Spread
from fyke.model.changes import Output
from fyke.model.errors import UsageError
from fyke.model.steps import Step
from fyke.model.types import Value
from fyke.network.nodes import Network
from fyke.network.readers import readers_of
from fyke.runtime.batch import metering
from fyke.runtime.batch.compiled import CompiledComponent, CompiledFamily, compiled
from fyke.runtime.batch.crew import Crew, Job, shards_for
from fyke.runtime.batch.distinct import Distinct
from fyke.runtime.batch.family_worker import FamilyWorker
from fyke.runtime.batch.moments import earliest
from fyke.runtime.batch.pieces import Pieces
from fyke.runtime.batch.queries import ColumnQueries
from fyke.runtime.batch.report import Keyed, Report, interleaved, merged
from fyke.runtime.batch.revision.reviser import Reviser
from fyke.runtime.batch.revision.worker import RevisingWorker
from fyke.runtime.batch.root import Arrivals, Root
from fyke.runtime.batch.rounds import Rounds
from fyke.runtime.batch.rows import RowWorker, Stop
from fyke.runtime.batch.state.parts import add_parts
from fyke.runtime.batch.state.stock import Stock
from fyke.runtime.batch.state.ties import reconciled
from fyke.runtime.batch.ticks import Ticks
from fyke.runtime.batch.worker import Worker
from fyke.runtime.meter import Meter
from fyke.runtime.protocol import FIRING_LIMIT, MATCH_LIMIT, Answers, Pending
from fyke.runtime.sizes import Sizes
from fyke.runtime.snapshots.contents import Snapshot

_LARGEST_KEPT = 31 << 20
_MARGIN = 1 << 21
"""A runtime is brisk if a batch this long would stay within the limit on matches."""


class BatchRuntime:
    """A `Runtime` on columns. If not `ordered`, a batch's additions may come grouped by rule."""

    def __init__(
        self,
        network: Network,
        threads: int = 1,
        firing_limit: int = FIRING_LIMIT,
        ordered: bool = True,
        now: int | None = None,
        match_limit: int = MATCH_LIMIT,
        lasting: bool = True,
    ) -> None:
        """Unless it is `lasting`, it keeps only what its own rules read, and cannot export."""
        _keep_freed_memory()
        self._lasting = lasting = lasting and network.revise_within is None
        self._program, self._compiled = network.program, compiled(network, lasting)
        self._network, self._firings = network, np.zeros(len(network.program.rules), np.int64)
        """By rank."""
        self._threads, self._ordered = threads, ordered
        self._meter: Meter | None = None
        self._longest = 0
        """Of the batches so far."""
        self._root = Root(network.program.types, self._compiled.written_on_rows, now, lasting)
        self._ticks = Ticks(network.program.types, self._compiled.tick_readers, match_limit)
        self._ticks.start(now)
        self._match_limit, levels = match_limit, self._compiled.levels
        self._crews = [Crew(self._compiled, level, self._hire) for level in range(len(levels))]
        unread = self._compiled.distinct.difference(*(each.queued for each in levels))
        self._distinct = Distinct(unread if network.revise_within is None else ())
        self._reviser = None
        if network.revise_within is not None:
            self._reviser = Reviser(network, self._compiled.selectors, network.revise_within)
        self._rows = (
            RowWorker(network, self._compiled, firing_limit, now, match_limit)
            if self._compiled.on_rows
            else None
        )
        memory = self._rows.runtime.memory if self._rows else None
        self.queries = ColumnQueries(
            network.program, firing_limit, memory, self._compiled.written_on_rows
        )
        self._inherited = Snapshot()
        """Plain facts that were restored, and that neither the root nor any worker exports."""
        self._pool = ThreadPoolExecutor(threads, "fyke") if threads > 1 else None

    def apply(self, steps: Sequence[Step] | Batch) -> Output:
        batch = steps if isinstance(steps, Batch) else batch_of(steps, self._program.types)
        try:
            return self._take(batch) if len(batch) else Output()
        except BaseException:
            self.close()  # Or jobs would go on beside whatever the caller does next.
            raise

    def _take(self, batch: Batch) -> Output:
        arrivals, self._longest = self._root.admit(batch), max(self._longest, len(batch))
        if self._meter:
            metering.count_input(self._meter, batch, self._compiled.written_on_rows)
        if self._reviser:
            self._reviser.begin(batch, arrivals)
        self._ticks.start(self._root.first_reading)
        arrivals.facts |= self._ticks.passed(arrivals.clock)
        self.queries.take(arrivals)
        revisions = self._reviser.revisions if self._reviser else None
        revised = (*revisions.late, *revisions.gone) if revisions else ()
        jobs, passed = self._crews[0].jobs(arrivals, revised)
        results = self._run(jobs, busy=bool(self._rows))
        own, on_rows, stop = Report(), None, None
        if self._rows:
            own, on_rows, stop = self._rows.run(batch, arrivals, passed)
        reports = [own, self._finish(arrivals, results)]
        if self._reviser:
            self._reviser.finish(reports[1], own, arrivals.clock)
        output = self._merged(reports, stop)

        if batch.retractions:
            aimed = batch.retractions.of_plain_facts()
            unfound = set(aimed.place.tolist()) - arrivals.found
            if on_rows:
                unfound &= {each.position for each in on_rows.unknown}
            output.unknown = [each for place, each in aimed if place in unfound] if unfound else []
        output.redelivered = (on_rows.redelivered if on_rows else 0) + sum(
            count
            for name, count in arrivals.redelivered.items()
            if name not in self._compiled.used_on_rows
        )
        if stop:
            _cut(output, reports, stop)
            stop.error.output = output
            raise stop.error
        return output

    @property
    def is_brisk(self) -> bool:
        """Whether, going by the batches so far, far longer ones would do no harm."""
        most = max((each.most_matches for crew in self._crews for each in crew), default=0)
        is_tried = self._longest >= _MARGIN // 128
        return is_tried and not self._rows and most * _MARGIN <= self._match_limit * self._longest

    def export(self, carry: bool = False) -> Snapshot:
        assert self._lasting
        clock, on_rows = self._root.clock, self._compiled.used_on_rows
        distinct = list(self._distinct.export(clock))
        realms = [crew.export(clock) for crew in self._crews]
        realms[0] += (self._root.export(), replace(self._inherited, distinct=distinct))
        rows = self._rows.runtime.export(carry) if self._rows else Snapshot()
        *parts, rows = reconciled([*realms, [rows]])
        for part in parts:  # Both halves have these, but only the rows know all about them.
            part.plain = [each for each in part.plain if each.type.name not in on_rows]
        rows.clock, rows.first_reading = clock, self._root.first_reading
        add_parts(rows, parts, self._program)
        return rows

    def restore(self, snapshot: Snapshot) -> None:
        stock = Stock(snapshot)
        self._inherited = stock.permanent()
        self._ticks.restore(stock.clock)
        self._distinct.restore(snapshot.distinct, stock.clock)
        self._root.restore(stock.given, stock.clock)
        self.queries.restore(stock.given)
        for crew in self._crews:
            crew.restore(stock)
        if self._rows:
            self._rows.runtime.restore(snapshot, types=self._compiled.used_on_rows)

    def query(self, name: str, arguments: Sequence[Mapping[str, Value]]) -> list[Answers]:
        if self._rows is None:
            raise UsageError(f"no query is named {name!r}")
        return self._rows.runtime.query(name, arguments)

    def pending(self) -> Pending:
        parts = [worker.pending() for crew in self._crews for worker in crew]
        parts += self._ticks.pending(self._compiled.used_on_rows)
        parts += [self._rows.runtime.pending()] if self._rows else []
        return Pending.of(parts)

    def next_timer(self) -> int | None:
        timers = [each.next_timer() for crew in self._crews for each in crew]
        timers += [self._rows.runtime.next_timer()] if self._rows else []
        return earliest([self._root.next_timer(), self._ticks.next_timer(), *timers])

    def sizes(self, matches: bool = False) -> Sizes:
        sizes = Sizes()
        for id, size in (pair for crew in self._crews for each in crew for pair in each.sizes()):
            sizes.nodes[id] += size
            sizes.facts += size
        for terminal in (each for own in self._network.components for each in own.terminals):
            if terminal.rule.is_final:
                sizes.firings[terminal.rule.name] += int(self._firings[terminal.rank])
        if self._rows:
            self._rows.runtime.count(sizes, matches)
        return sizes.share_out(readers_of(self._network))

    def measure(self, meter: Meter) -> None:
        self._meter = meter
        for crew in self._crews:
            crew.meter = meter
        if self._rows:
            self._rows.runtime.measure(meter, only=self._compiled.written_on_rows)

    def close(self) -> None:
        """Waits for the jobs that have begun. Any later ones run on their caller's thread."""
        if pool := self._pool:
            self._pool = None
            pool.shutdown(cancel_futures=True)
            for worker in (each for crew in self._crews for each in crew):
                worker.pieces = None

    @property
    def _spread(self) -> Spread:
        return self._pool.map if self._pool else map

    def _merged(self, reports: Sequence[Report], stop: Stop | None) -> Output:
        return merged(reports, len(self._program.rules), self._ordered or bool(stop), self._spread)

    def _run(self, jobs: list[Job], busy: bool = False) -> Iterable[Report]:
        """Unless this thread is `busy` with something else, it takes a single job itself."""
        shared = self._pool if len(jobs) + busy > 1 else None
        return (shared.map if shared else map)(lambda job: job(), jobs)

    def _finish(self, arrivals: Arrivals, results: Iterable[Report]) -> Report:
        """Takes the first level's reports, and the events that they queue through the others."""
        report, rounds = Report(), Rounds(arrivals)
        for level, crew in enumerate(self._crews):
            for each in crew.take_rounds(rounds, self._run) if level else results:
                report.extend(each)
            crew.queue(report, rounds, arrivals.clock)
        for ranks, times in report.fired:
            np.add.at(self._firings, ranks, times)
        report.blocks = self._interleaved(report.blocks)
        self._distinct.sift(report, arrivals.clock)
        return report

    def _interleaved(self, blocks: list[Keyed[Block]]) -> list[Keyed[Block]]:
        """Early, if no others can come between them, so that `Distinct` need not sort them too."""
        if self._rows or self._reviser or not self._ordered:
            return blocks
        return interleaved(blocks, len(self._program.rules), self._spread)

    def _hire(self, component: CompiledComponent) -> list[Worker]:
        shards = shards_for(component, self._threads)
        kind = FamilyWorker if isinstance(component, CompiledFamily) else Worker
        make: Callable[..., Worker] = partial(kind, queries=self.queries)
        if self._reviser and not all(each.standing for each in component.families.values()):
            make = partial(RevisingWorker, revisions=self._reviser.revisions)
        workers = [make(component, shard, shards, self._match_limit) for shard in range(shards)]
        for worker in workers:
            worker.meter = self._meter
        if self._pool and shards == 1:
            workers[0].pieces = Pieces(self._pool, self._threads)
        return workers


@cache
def _keep_freed_memory() -> None:
    """Has glibc keep a batch's arrays for the next, which would otherwise fault in every page.

    It hands memory back above twice the largest block yet freed. This block is never touched.
    """
    np.empty(_LARGEST_KEPT, np.uint8)


def _cut(output: Output, reports: Sequence[Report], stop: Stop) -> None:
    """Leaves only what the steps before the failed one gave."""

    def earlier(parts: Iterable[Keyed[Any]]) -> int:
        moments = (part.keys[:2] for part in parts)
        return sum(
            int(((time < stop.time) | ((time == stop.time) & (tie < stop.tie))).sum())
            for time, tie in moments
        )

    output.changes = [*output.rows()[: earlier(each for r in reports for each in r.blocks)]]
    del output.faults[earlier(each for r in reports for each in r.faults) :]
    del output.calls[earlier(each for r in reports for each in r.calls) :]
