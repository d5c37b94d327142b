"""Runs a component whose events can be revised: a batch's own steps, and the past steps it changes.

Its memories are histories, which take all of a batch's changes before any lookup. An event that
waits enters its history at once, with its deadline as its arrival, so there is no timer to undo.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fyke.columns.arrays import Ints
from fyke.model.rules import Emit
from fyke.model.times import DAWN
from fyke.network.dress import AlphaDCluster, DState, DStream, TerminalDCluster, WaitDCluster
from fyke.network.nodes import slot
from fyke.runtime.batch.column import raised
from fyke.runtime.batch.compiled import CompiledComponent
from fyke.runtime.batch.consumption.rollback import Rollback
from fyke.runtime.batch.facts import TIME, Facts, chained, in_order
from fyke.runtime.batch.firing import Made, fire
from fyke.runtime.batch.gate import chain_to
from fyke.runtime.batch.memory import ARRIVAL
from fyke.runtime.batch.moments import STEP, TIMER, Moments, earliest
from fyke.runtime.batch.report import Report
from fyke.runtime.batch.revision.derivation import Derivation
from fyke.runtime.batch.revision.epochs import Flow, Revisions, as_of, is_old, overlaid
from fyke.runtime.batch.revision.history import History
from fyke.runtime.batch.revision.reach import Route, Sweep, in_parts
from fyke.runtime.batch.revision.selecting import select
from fyke.runtime.batch.revision.sides import differing, steps_of
from fyke.runtime.batch.root import Arrivals
from fyke.runtime.batch.state.holdings import Supply
from fyke.runtime.batch.state.stock import Stock, among, marks_in
from fyke.runtime.batch.streams import Streams
from fyke.runtime.batch.tokens import EPOCH, Tokens, gathered
from fyke.runtime.batch.worker import Worker
from fyke.runtime.protocol import Pending


class RevisingWorker(Worker):
    def __init__(
        self,
        component: CompiledComponent,
        shard: int,
        shards: int,
        match_limit: int,
        revisions: Revisions,
    ) -> None:
        super().__init__(component, shard, shards, match_limit)
        self._revisions, self._clock = revisions, DAWN
        elements, horizon = component.network.elements, revisions.horizon
        self._terminals = component.terminals
        states = (e for e in elements if isinstance(e, DState) and e.id not in self._replaced)
        histories = {each.id: History(each, horizon) for each in states}
        self._memories = dict(histories)
        self._histories: dict[int, list[History]] = defaultdict(list)
        """By the stream that they take."""
        for history in histories.values():
            self._histories[history.state.input.id].append(history)
        self._logs: list[History] = []
        """Those that no lookup reads, which have their events only for the horizon."""
        self._routes: dict[int, list[Route]] = {}
        self._rollbacks: dict[int, Rollback] = {}
        for each in self._terminals:
            if each.node.rule.selection:
                self._rollbacks[each.node.id] = Rollback(component.joins, each, horizon)
            else:
                self._routes[each.node.id] = list(self._routes_of(each, histories))
        self._delayed = [own[0] for own in self._histories.values() if own[0].state.input.delayed]
        self._derivations = dict(self._derivations_of(self._terminals))

    def is_due(self, clock: int) -> bool:
        return (first := self.next_timer()) is not None and first < clock

    def next_timer(self) -> int | None:
        times = (e.arrivals().time[e.count_before_time(self._clock) :] for e in self._delayed)
        return earliest(int(each[0]) for each in times if len(each))

    def run(self, arrivals: Arrivals, passed: Mapping[int, Facts]) -> Report:
        revisions, report = self._revisions, Report()
        come = Streams(self._component.joins, self._memories)
        flows: dict[int, Flow] = {}
        derived: dict[str, list[Flow]] = defaultdict(list)
        selected: dict[str, list[Mapping[int, Facts]]] = {}
        for element in self._in_turn(self._component.in_turn, come):
            match element:
                case AlphaDCluster(root, _, output):
                    name, tables = root.type.name, [passed, revisions.late, revisions.gone]
                    if root.derived and name not in selected:
                        whole = _merged([revisions.by_type.get(name, Flow()), *derived[name]])
                        selected[name] = [self._component.select(name, each) for each in whole]
                    parts = (each.get(output.id) for each in selected.get(name, tables))
                    flow = flows[output.id] = Flow(*(self._own(output, each) for each in parts))
                    self._record(output, flow, arrivals, come)
                case WaitDCluster(waiting, _, output):
                    flow = Flow(*(_waiting(element, each) for each in flows[waiting.input.id]))
                    self._record(output, flow, arrivals, come)
                case TerminalDCluster(node):
                    if node.rule.selection:
                        made = self._selected(element, flows, report, arrivals.clock)
                    else:
                        made = self._joined(element, come, report, arrivals.clock)
                    for name, flow in made:
                        derived[name].append(flow)
        self._clock = arrivals.clock
        for memory in self._memories.values():
            self._forget(memory, arrivals.clock)
        for history in self._logs:
            history.forget(arrivals.clock)
        return report

    def pending(self) -> Pending:
        trial = Streams(self._component.joins, self._memories)
        for history in self._delayed:
            self._release(history, len(history), trial)
        timed = (each for each in self._terminals if each.node.id in self._routes)
        matches = (each for cluster in timed for each in self._matches(cluster, trial))
        return Pending.of([Pending(len(m), int(m.arrival.ints(TIME).max())) for m in matches])

    def sizes(self) -> Iterator[tuple[int, int]]:
        yield from super().sizes()
        yield from ((each.state.id, len(each)) for each in self._logs)
        yield from (pair for each in self._rollbacks.values() for pair in each.sizes())

    def restore(self, stock: Stock) -> None:
        """No revision reaches back into a snapshot, so the logs need only the events that wait."""
        self._clock, supply = stock.clock, Supply(stock, self._component, self._own)
        for element in self._component.network.elements:
            match element:
                case DState(id, stream) if id in self._memories and not stream.delayed:
                    if facts := supply.facts(element):
                        self._memories[id].add(facts)
                case WaitDCluster(waiting, _, output):
                    if events := _waiting(element, supply.facts(waiting)):
                        waits = np.flatnonzero(events.ints(ARRIVAL[0]) >= stock.clock)
                        for history in self._histories[output.id]:
                            past = among(events, supply.listed(history.state.id))
                            history.record(Flow(events.take(np.union1d(past, waits))))
                case TerminalDCluster(node) if node.rule.selection:
                    marks = marks_in(stock.state_of(node.rule))
                    self._rollbacks[node.id].restore(supply.facts, marks)

    def _routes_of(self, cluster: TerminalDCluster, held: Mapping[int, History]) -> Iterator[Route]:
        for path, last in zip(cluster.node.paths, cluster.inputs, strict=True):
            joins = chain_to(last, self._component.joins)
            start = joins[0].left if joins else last
            if not self._histories[start.id]:
                self._logs.append(History(*self._revisions.kept(start)))
                self._histories[start.id].append(self._logs[-1])
            yield Route(cluster, path, joins, self._histories[start.id][0], held)

    def _derivations_of(
        self, terminals: Sequence[TerminalDCluster]
    ) -> Iterator[tuple[int, dict[int, Derivation]]]:
        """By terminal, then by consequence. They share the turns that input cannot have."""
        width = STEP // 2 // len(terminals)
        for number, node in enumerate(each.node for each in terminals):
            first, own = STEP // 2 + number * width, {}
            for position, each in enumerate(consequences := node.rule.consequences):
                if isinstance(each, Emit) and each.type.name in self._component.derived:
                    turns = range(first + position, first + width, len(consequences))
                    own[position] = Derivation(*self._revisions.kept(DStream(-1, each.type)), turns)
                    self._logs.append(own[position].log)
            yield node.id, own

    def _record(self, stream: DStream, flow: Flow, arrivals: Arrivals, come: Streams) -> None:
        """Also gives `come` the stream's tokens in the batch's own steps."""
        histories = self._histories[stream.id]
        for history in histories:
            history.record(flow)
            if departures := arrivals.departures.get(stream.type.name):
                history.depart(departures)
        if stream.delayed and histories:
            self._release(histories[0], histories[0].count_before_time(arrivals.clock), come)
        elif flow.come and stream.type.is_event:
            moments = flow.come.moments()
            arrival = as_of(moments, self._revisions.epochs.at(moments))
            come.starts[stream.id] = Tokens(arrival, {slot(0): flow.come})

    def _release(self, history: History, stop: int, come: Streams) -> None:
        """The waiting events before that row that are there at their deadlines."""
        rows = np.arange(history.count_before_time(self._clock), stop)
        deadlines = history.arrivals().take(rows)
        epochs = self._revisions.epochs.at(deadlines)
        if len(alive := np.flatnonzero(history.alive(rows, epochs))):
            tokens = Tokens(as_of(deadlines, epochs), {slot(0): history.facts(rows)})
            come.starts[history.state.input.id] = tokens.take(alive)

    def _joined(
        self, cluster: TerminalDCluster, come: Streams, report: Report, clock: int
    ) -> Iterator[tuple[str, Flow]]:
        """Fires and revises a rule. Gives what that does to the events that others read."""
        node, batch = cluster.node, self._revisions.epochs
        family, routes = self._component.families[node.id], self._routes[node.id]
        if matches := self._occurrences(cluster, come, clock):
            yield from self._derive(node.id, fire(family, matches, report))
        changed = []
        sweeps = [sweep for route in routes for sweep in route.sweeps(batch)]
        for part in in_parts(sweeps, batch) if sweeps else ():
            if (matches := self._judged(cluster, part)) and (own := differing(matches, node.rule)):
                fire(family, own, self._revisions.side())
                changed.append(own.arrival)
        if changed and self._derivations[node.id]:
            steps = steps_of(chained(changed))
            matches = self._judged(cluster, [each.whole(*steps) for each in routes])
            yield from self._derive_anew(node.id, steps, matches)

    def _selected(
        self, cluster: TerminalDCluster, flows: Mapping[int, Flow], report: Report, clock: int
    ) -> Iterator[tuple[str, Flow]]:
        """The same for a selection. If others read its events, it fires at most once in a step."""
        node, family = cluster.node, self._component.families[cluster.node.id]
        fired, sides = select(self._rollbacks[node.id], flows, self._revisions.epochs, clock)
        self._check(node.rule.name, self._rollbacks[node.id].partials(clock, self._match_limit))
        if fired:
            self._check(node.rule.name, len(fired))
            yield from self._derive(node.id, fire(family, fired, report, in_order=True))
        if sides:
            old = is_old(sides.arrival.ints(EPOCH))
            for rows in filter(len, (np.flatnonzero(old), np.flatnonzero(old == 0))):
                fire(family, sides.take(rows), self._revisions.side(), in_order=True)
            if sides.failed is not None:
                sides = sides.take(np.flatnonzero(~raised(sides.failed)))
        if sides and self._derivations[node.id]:
            gained = sides.take(np.flatnonzero(is_old(sides.arrival.ints(EPOCH)) == 0))
            yield from self._derive_anew(node.id, steps_of(sides.arrival), gained)

    def _derive(self, rule: int, made: Sequence[Made]) -> Iterator[tuple[str, Flow]]:
        own = self._derivations[rule]
        return ((m.type.name, own[m.consequence].come(m)) for m in made if m.consequence in own)

    def _derive_anew(
        self, rule: int, steps: tuple[Moments, Ints], matches: Tokens | None
    ) -> Iterator[tuple[str, Flow]]:
        """`matches` are all that the rule has in those steps, after their revisions."""
        made = fire(self._component.families[rule], matches, Report()) if matches else []
        anew = {each.consequence: each for each in made}
        for position, each in self._derivations[rule].items():
            yield each.type.name, each.revise(*steps, anew.get(position))

    def _judged(self, cluster: TerminalDCluster, sweeps: Sequence[Sweep]) -> Tokens | None:
        stages, chunks, count = self._component.stages[cluster.node.id], [], 0
        for tokens in (each for sweep in sweeps for each in sweep.tokens()):
            if matches := stages.run(tokens, self._memories)[0]:
                # A match that no revision changes may be found on both sides.
                count += len(matches)
                self._check(cluster.node.rule.name, count // 2)
                chunks.append(stages.for_firing(matches, self._memories))
        return gathered(chunks) if chunks else None


def _waiting(wait: WaitDCluster, events: Facts | None) -> Facts | None:
    """Those that have a deadline, with it as their arrival. A grid has at most one for each."""
    if not events:
        return None
    ends = events.ints(TIME)
    deadlines = ends + wait.delay
    if grid := wait.grid:
        deadlines = ends + (grid.origin - ends) % grid.period
        rows = np.flatnonzero(deadlines <= ends + wait.delay)
        events, deadlines = events.take(rows), deadlines[rows]
    arrival = Moments(deadlines, np.full(len(events), TIMER))
    return overlaid(events, dict(zip(ARRIVAL, arrival, strict=True)))


def _merged(flows: Sequence[Flow]) -> Flow:
    come, *others = ([facts for facts in side if facts] for side in zip(*flows, strict=True))
    return Flow(in_order(come) if come else None, *(chained(e) if e else None for e in others))
