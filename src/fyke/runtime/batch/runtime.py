"""Takes a micro-batch through the root and alpha DClusters, then gives out the rest as jobs.

A job is a family of filter rules, or a component, or one shard of a component's keys. Jobs share no
state, and whichever thread is free takes the next: the dynamic job assignment of DRESS.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from fyke.columns.batches import Batch, batch_of
from fyke.model.changes import Output
from fyke.model.errors import UsageError
from fyke.model.steps import Step
from fyke.model.types import Value
from fyke.network.nodes import Network
from fyke.runtime.batch.compiled import compiled
from fyke.runtime.batch.evaluation import sift
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.family import Family
from fyke.runtime.batch.firing import fire
from fyke.runtime.batch.memory import Departures
from fyke.runtime.batch.queries import ColumnQueries
from fyke.runtime.batch.report import Keyed, Report, merged
from fyke.runtime.batch.root import Arrivals, Root
from fyke.runtime.batch.rows import RowWorker, Stop
from fyke.runtime.batch.tokens import Tokens
from fyke.runtime.batch.worker import Worker
from fyke.runtime.protocol import FIRING_LIMIT, Answers, Pending


class BatchRuntime:
    """A `Runtime` on columns. If not `ordered`, a batch's additions may come grouped by rule."""

    def __init__(
        self,
        network: Network,
        threads: int = 1,
        firing_limit: int = FIRING_LIMIT,
        ordered: bool = True,
        now: int = 0,
    ) -> None:
        self._program, self._compiled = network.program, compiled(network)
        self._threads, self._ordered = threads, ordered
        self._root = Root(network.program.types, self._compiled.written_on_rows)
        self._workers: dict[int, list[Worker]] = {}
        self._rows = (
            RowWorker(network, self._compiled, firing_limit, now)
            if self._compiled.on_rows
            else None
        )
        memory = self._rows.runtime.memory if self._rows else None
        self.queries = ColumnQueries(
            network.program, firing_limit, memory, self._compiled.written_on_rows
        )
        self._pool = ThreadPoolExecutor(threads, "fyke") if threads > 1 else None

    def apply(self, steps: Sequence[Step] | Batch) -> Output:
        batch = steps if isinstance(steps, Batch) else batch_of(steps, self._program.types)
        if not len(batch):
            return Output()
        arrivals = self._root.admit(batch)
        self.queries.take(arrivals)
        passed: dict[int, Facts] = {}
        jobs: list[Callable[[], Report]] = []
        for name, facts in arrivals.facts.items():
            if facts and name in self._compiled.selectors:
                selected = self._compiled.selectors[name].select(facts)
                passed |= selected.passed
                gone = arrivals.departures.get(name)
                jobs += (partial(_fire_family, *each, gone) for each in selected.families)
        jobs += (partial(each.run, arrivals, passed) for each in self._woken(arrivals, passed))

        shared = self._pool if len(jobs) + bool(self._rows) > 1 else None
        results = (shared.map if shared else map)(lambda job: job(), jobs)
        own, on_rows, stop = Report(), None, None
        if self._rows:
            own, on_rows, stop = self._rows.run(batch, arrivals, passed)
        reports = [own, *results]
        output = merged(reports, len(self._program.rules), self._ordered or bool(stop))

        unknown = [each for place, each in batch.retractions if place not in arrivals.found]
        if on_rows:
            unfound = set(map(id, on_rows.unknown))
            unknown = [each for each in unknown if id(each) in unfound]
        output.unknown = unknown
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

    def query(self, name: str, arguments: Sequence[Mapping[str, Value]]) -> list[Answers]:
        if self._rows is None:
            raise UsageError(f"no query is named {name!r}")
        return self._rows.runtime.query(name, arguments)

    def pending(self) -> Pending:
        parts = [worker.pending() for shards in self._workers.values() for worker in shards]
        parts += [self._rows.runtime.pending()] if self._rows else []
        return Pending.of(parts)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _woken(self, arrivals: Arrivals, passed: dict[int, Facts]) -> list[Worker]:
        """A component costs nothing until a fact passes one of its filters, goes, or is due."""
        compiled = self._compiled
        woken = {position for id in passed for position in compiled.by_alpha.get(id, ())}
        woken.update(*(compiled.by_type.get(name, ()) for name in arrivals.departures))
        for position in woken - self._workers.keys():
            component = compiled.components[position]
            stateful = len(component.network.elements) > 2
            shards = self._threads if stateful and component.network.partition else 1
            self._workers[position] = [Worker(component, each, shards) for each in range(shards)]
        return [
            worker
            for position, shards in self._workers.items()
            for worker in shards
            if position in woken or worker.is_due(arrivals.clock)
        ]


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


def _fire_family(family: Family, tokens: Tokens, gone: Departures | None) -> Report:
    report = Report()
    if gone:
        tokens = tokens.take(gone.outlasting(tokens.arrival.moments()))
    if matches := sift(family.tests, tokens)[0]:
        fire(family, matches, report)
    return report
