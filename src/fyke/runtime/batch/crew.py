"""The workers of one level, and the jobs that a batch makes for them.

A job is a family of filter rules, or a component, or one shard of a component's keys. Jobs change
nothing that they share, and whichever thread is free takes the next: DRESS's dynamic assignment.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeAlias

from fyke.model.expressions import aggregates_in
from fyke.network.dress import BetaDCluster, WaitDCluster
from fyke.network.nodes import QuantifierNode, WindowNode
from fyke.runtime.batch import metering
from fyke.runtime.batch.compiled import Compiled, CompiledComponent
from fyke.runtime.batch.distinct import Distinct
from fyke.runtime.batch.evaluation import sift
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.family import FilterFamily
from fyke.runtime.batch.firing import fire
from fyke.runtime.batch.memory import Departures
from fyke.runtime.batch.report import Report
from fyke.runtime.batch.root import Arrivals
from fyke.runtime.batch.rounds import Numbering, Rounds
from fyke.runtime.batch.selection import Selected
from fyke.runtime.batch.state.stock import Stock
from fyke.runtime.batch.tokens import Tokens
from fyke.runtime.batch.worker import Worker
from fyke.runtime.meter import Meter
from fyke.runtime.snapshots.contents import Snapshot

Job: TypeAlias = Callable[[], Report]
_LOOKING = (BetaDCluster, WaitDCluster, WindowNode, QuantifierNode)


class Crew:
    def __init__(
        self, compiled: Compiled, level: int, hire: Callable[[CompiledComponent], list[Worker]]
    ) -> None:
        """`hire` makes a worker for each of a component's shards."""
        self._compiled, self._number, self._hire = compiled, level, hire
        self._level = compiled.levels[level]
        self._workers: dict[int, list[Worker]] = {}
        self.meter: Meter | None = None
        self._numbering = Numbering()
        self._distinct = Distinct(compiled.distinct & self._level.queued)

    def __iter__(self) -> Iterator[Worker]:
        return (worker for shards in self._workers.values() for worker in shards)

    def jobs(
        self, arrivals: Arrivals, revised: Iterable[int] = ()
    ) -> tuple[list[Job], dict[int, Facts]]:
        """Also gives what passed each alpha node. `revised` are the nodes whose past changes."""
        jobs: list[Job] = []
        passed: dict[int, Facts] = {}
        for name, facts in arrivals.facts.items():
            if facts and name in self._level.selectors:
                selected = self._select(name, facts)
                passed |= selected.passed
                gone = arrivals.departures.get(name)
                jobs += (self._family_job(*each, gone) for each in selected.families)
        woken = self._woken(arrivals, (*passed, *revised))
        return jobs + [partial(each.run, arrivals, passed) for each in woken], passed

    def take_rounds(
        self, rounds: Rounds, run: Callable[[list[Job]], Iterable[Report]]
    ) -> Iterable[Report]:
        """For a later level: takes the batch, with the rounds that the levels before derived."""
        self._numbering = Numbering(rounds, self._numbering)
        jobs, _ = self.jobs(rounds.arrivals(self._numbering, self._level.selectors))
        return map(self._numbering.published, run(jobs))

    def queue(self, report: Report, rounds: Rounds, clock: int) -> None:
        """Gives a round to each new event of the types whose last emitters are here."""
        if self._level.queued:
            self._distinct.sift(report, clock)
            rounds.add(report, self._level.queued)

    def export(self, clock: int) -> list[Snapshot]:
        parts = [worker.export(clock) for worker in self]
        return [*parts, Snapshot(distinct=list(self._distinct.export(clock)))]

    def restore(self, stock: Stock) -> None:
        self._distinct.restore(stock.snapshot.distinct, stock.clock)
        for position, component in enumerate(self._compiled.components):
            if component.level == self._number and any(map(stock.concerns, component.rules)):
                self._workers[position] = self._hire(component)
        for worker in self:
            worker.restore(stock)

    def _select(self, name: str, facts: Facts) -> Selected:
        selector, on_rows = self._level.selectors[name], self._compiled.alphas_on_rows
        if self.meter:
            return metering.select(self.meter, name, selector, facts, on_rows)
        return selector.select(facts)

    def _family_job(self, family: FilterFamily, tokens: Tokens, gone: Departures | None) -> Job:
        job = partial(_fire_family, family, tokens, gone)
        return partial(metering.fire_family, self.meter, family, tokens, job) if self.meter else job

    def _woken(self, arrivals: Arrivals, alphas: Iterable[int]) -> list[Worker]:
        """A component costs nothing until a fact passes one of its filters, goes, or is due."""
        compiled = self._compiled
        woken = {position for id in alphas for position in compiled.by_alpha.get(id, ())}
        woken.update(*(compiled.by_type.get(name, ()) for name in arrivals.departures))
        for position in woken - self._workers.keys():
            if (component := compiled.components[position]).level == self._number:
                self._workers[position] = self._hire(component)
        return [
            worker
            for position, shards in self._workers.items()
            for worker in shards
            if position in woken or worker.is_due(arrivals.clock)
        ]


def shards_for(component: CompiledComponent, threads: int) -> int:
    """Dealing out the events and merging the results cost about as much as half a light rule's
    matching. So two shards would gain nothing on one, and its firing is shared instead."""
    if len(component.network.elements) <= 2 or not component.network.partition:
        return 1
    return 1 if threads == 2 and _is_light(component) else threads


def _is_light(component: CompiledComponent) -> bool:
    """Whether it is one rule with at most one lookup, with no test or sum of what it finds."""
    rule, stages = component.rules[0], component.terminals[0].node.stages
    if len(component.rules) > 1 or rule.selection or rule.goals or (component.joins and stages):
        return False
    parts = (*component.network.elements, *stages)
    lookups = [each.lookup for each in parts if isinstance(each, _LOOKING) and each.lookup]
    return len(lookups) <= 1 and not (
        any(each.tests for each in lookups)
        or any(each.link for each in rule.windows)
        or any(each.argument for each in aggregates_in(*rule.expressions()))
    )


def _fire_family(family: FilterFamily, tokens: Tokens, gone: Departures | None) -> Report:
    report = Report()
    if gone:
        tokens = tokens.take(gone.outlasting(tokens.arrival.moments()))
    if matches := sift(family.tests, tokens)[0]:
        fire(family, matches, report)
    return report
