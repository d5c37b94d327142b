"""Takes a micro-batch through the root and alpha DClusters, then gives out the rest as jobs.

A job is a family of filter rules, or a component, or one shard of a component's keys. Jobs share no
state, and whichever thread is free takes the next: the dynamic job assignment of DRESS.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from fyke.columns.batches import Batch, batch_of
from fyke.model.changes import Output
from fyke.model.steps import Step
from fyke.network.nodes import Network
from fyke.runtime.batch.compiled import compiled
from fyke.runtime.batch.evaluation import sift
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.family import Family
from fyke.runtime.batch.firing import fire
from fyke.runtime.batch.report import Report, merged
from fyke.runtime.batch.root import Arrivals, Root
from fyke.runtime.batch.rows import RowWorker
from fyke.runtime.batch.tokens import Tokens
from fyke.runtime.batch.worker import Worker
from fyke.runtime.protocol import FIRING_LIMIT, Pending


class BatchRuntime:
    """A `Runtime` on columns. If not `ordered`, a batch's additions may come grouped by rule."""

    def __init__(
        self,
        network: Network,
        threads: int = 1,
        firing_limit: int = FIRING_LIMIT,
        ordered: bool = True,
    ) -> None:
        self._program, self._compiled = network.program, compiled(network)
        self._threads, self._ordered = threads, ordered
        self._root = Root(network.program.types, self._compiled.written_on_rows)
        self._workers: dict[int, list[Worker]] = {}
        self._rows = (
            RowWorker(network, self._compiled, firing_limit) if self._compiled.on_rows else None
        )
        self._pool = ThreadPoolExecutor(threads, "fyke") if threads > 1 else None

    def apply(self, steps: Sequence[Step] | Batch) -> Output:
        batch = steps if isinstance(steps, Batch) else batch_of(steps, self._program.types)
        if not len(batch):
            return Output()
        arrivals = self._root.admit(batch)
        passed: dict[int, Facts] = {}
        jobs: list[Callable[[], Report]] = []
        for name, facts in arrivals.facts.items():
            if facts and name in self._compiled.selectors:
                selected = self._compiled.selectors[name].select(facts)
                passed |= selected.passed
                jobs += (partial(_fire_family, *each) for each in selected.families)
        jobs += (partial(each.run, arrivals, passed) for each in self._woken(arrivals, passed))

        shared = self._pool if len(jobs) + bool(self._rows) > 1 else None
        results = (shared.map if shared else map)(lambda job: job(), jobs)
        own, on_rows = self._rows.run(batch, arrivals, passed) if self._rows else (Report(), None)
        output = merged([own, *results], len(self._program.rules), self._ordered)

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
        return output

    def pending(self) -> Pending:
        parts = [worker.pending() for shards in self._workers.values() for worker in shards]
        parts += [self._rows.runtime.pending()] if self._rows else []
        last = max((each.last for each in parts if each.last is not None), default=None)
        return Pending(sum(each.matches for each in parts), last)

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


def _fire_family(family: Family, tokens: Tokens) -> Report:
    report = Report()
    if matches := sift(family.tests, tokens)[0]:
        fire(family, matches, report)
    return report
