"""Runs one component's DRESS network, for all its keys or one shard, and holds its state."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

import numpy as np

from fyke.network.dress import (
    AlphaDCluster,
    DState,
    DStream,
    Element,
    TerminalDCluster,
    WaitDCluster,
)
from fyke.network.nodes import SELF, TerminalNode, slot
from fyke.runtime.batch import metering
from fyke.runtime.batch.compiled import CompiledComponent
from fyke.runtime.batch.consumption import Consumer, consumer_for
from fyke.runtime.batch.consumption.order import in_firing_order
from fyke.runtime.batch.consumption.pairing import Pairing
from fyke.runtime.batch.derived import Derived
from fyke.runtime.batch.evaluation import evaluate_key
from fyke.runtime.batch.facts import TIME, Facts, facts_at
from fyke.runtime.batch.firing import Made, fire
from fyke.runtime.batch.goals import Goals
from fyke.runtime.batch.instants import in_company
from fyke.runtime.batch.kernels.sharding import rows_of_shard
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.moments import earliest
from fyke.runtime.batch.pieces import Pieces
from fyke.runtime.batch.queries import ColumnQueries
from fyke.runtime.batch.report import Report
from fyke.runtime.batch.root import Arrivals
from fyke.runtime.batch.stages import Stages
from fyke.runtime.batch.standing import standing_changes
from fyke.runtime.batch.state.holdings import Holdings, Supply
from fyke.runtime.batch.state.results import Results
from fyke.runtime.batch.state.stock import Stock
from fyke.runtime.batch.streams import Streams
from fyke.runtime.batch.throttle import Throttler
from fyke.runtime.batch.tokens import Tokens, gathered, tokens_of
from fyke.runtime.batch.wait import Wait
from fyke.runtime.meter import Meter
from fyke.runtime.protocol import MATCH_LIMIT, MatchLimitError, Pending
from fyke.runtime.snapshots.contents import Snapshot


class Worker:
    def __init__(
        self,
        component: CompiledComponent,
        shard: int,
        shards: int,
        match_limit: int = MATCH_LIMIT,
        queries: ColumnQueries | None = None,
    ) -> None:
        self._component, self._shard, self._shards = component, shard, shards
        self._match_limit = match_limit
        self.most_matches = 0
        """The highest count yet that was held against that limit."""
        self.meter: Meter | None = None
        self.pieces: Pieces | None = None
        """If other threads may help it to fire."""
        elements = component.network.elements
        self._memories = {each.id: Memory(each) for each in elements if isinstance(each, DState)}
        self._waits = {
            each.output.id: Wait(each, partial(self._check, component.readers[each.output.id]))
            for each in elements
            if isinstance(each, WaitDCluster)
        }
        nodes = component.terminals
        self._goals = Goals(queries, self._check) if queries else None
        asking = {e.node.id: Stages(e, self._goals) for e in nodes if e.node.rule.goals}
        self._stages = component.stages | asking
        selecting = (each for each in nodes if each.node.rule.selection)
        self._consumers = {each.node.id: self._consumer(each, queries) for each in selecting}
        self._replaced = {id for each in self._consumers.values() for id in each.replaces}
        self._throttlers = {
            e.node.id: Throttler(t, component.lasting) for e in nodes if (t := e.node.rule.throttle)
        }
        self._results = {e.node.id: Results(e.node, component.lasting) for e in nodes}

    def is_due(self, clock: int) -> bool:
        return any(wait.is_due(clock) for wait in self._waits.values())

    def next_timer(self) -> int | None:
        return earliest(wait.next_timer() for wait in self._waits.values())

    def run(self, arrivals: Arrivals, passed: Mapping[int, Facts]) -> Report:
        """`passed` has the facts of the input that each alpha node lets through."""
        component, report, derived = self._component, Report(), Derived(arrivals)
        if self._goals:
            self._goals.in_stream = arrivals.in_stream
        come, gone = (
            Streams(component.joins, self._memories),
            Streams(component.joins, self._memories),
        )
        selected: dict[str, Mapping[int, Facts]] = {}
        for element in self._in_turn(component.in_turn, come):
            match element:
                case AlphaDCluster(root, _, output):
                    name = root.type.name
                    if root.derived and name not in selected:
                        selected[name] = component.select(name, derived.facts(name))
                    if facts := self._own(output, selected.get(name, passed).get(output.id)):
                        come.starts[output.id] = tokens_of(slot(0), facts)
                case DState(id, stream) if id in component.of_one_instant:
                    facts = come.facts(stream)
                    if facts := facts and in_company(facts, arrivals.places):
                        self._memories[id].add(facts)
                case DState() if element.id not in self._replaced:
                    self._accumulate(element, come, gone, derived)
                case WaitDCluster(waiting, _, output, partners):
                    others = come.facts(partners.input) if partners else None
                    wait = self._waits[output.id]
                    if released := wait.run(come.facts(waiting.input), others, arrivals.clock):
                        come.starts[output.id] = released
                case TerminalDCluster(node) if node.standing:
                    self._fire_standing(element, come, gone, report, derived)
                case TerminalDCluster(node):
                    if matches := self._occurrences(element, come, arrivals.clock):
                        for made in map(self._read, self._fire(node, matches, report)):
                            self._results[node.id].keep(made, derived.add(made))
        for memory in (*self._memories.values(), *(wait.memory for wait in self._waits.values())):
            self._forget(memory, arrivals.clock)
        return report

    def pending(self) -> Pending:
        """Releases every waiting event on trial, into copies of the memories that follow it."""
        if self._goals:
            self._goals.in_stream = None
        memories = dict(self._memories)
        trial = Streams(self._component.joins, memories)
        trial.starts = {id: t for id, wait in self._waits.items() if (t := wait.foreseen())}
        for id, memory in self._memories.items():
            if tokens := trial.starts.get(memory.state.input.id):
                memories[id] = memory.copy(np.arange(len(memory)))
                memories[id].add(tokens.facts[slot(0)], tokens.arrival.moments())
        deadlines = [
            matches.arrival.ints(TIME)
            for element in self._component.network.elements
            if isinstance(element, TerminalDCluster)
            for matches in self._matches(element, trial)
        ]
        last = max((int(each.max()) for each in deadlines), default=None)
        return Pending(sum(map(len, deadlines)), last)

    def sizes(self) -> Iterator[tuple[int, int]]:
        """The id of each node with state, and how many facts it has. An id can come twice."""
        for id, memory in self._memories.items():
            if memory.state.input.type.is_event or not self._shard:
                yield id, len(memory)
        yield from ((id, len(wait.memory)) for id, wait in self._waits.items())
        yield from ((id, len(each.marks)) for id, each in self._throttlers.items())
        for consumer in self._consumers.values():
            yield from consumer.lists.sizes() if isinstance(consumer, Pairing) else ()

    def export(self, clock: int) -> Snapshot:
        return self._holdings().export(clock)

    def restore(self, stock: Stock) -> None:
        self._holdings().restore(Supply(stock, self._component, self._own))

    def _in_turn(self, elements: Iterable[Element], come: Streams) -> Iterable[Element]:
        meter = self.meter
        return metering.in_turn(meter, elements, come, not self._shard) if meter else elements

    def _holdings(self) -> Holdings:
        own = (self._memories, self._waits, self._consumers, self._throttlers, self._results)
        return Holdings(self._component, *own)

    def _own(self, stream: DStream, facts: Facts | None) -> Facts | None:
        """Those of this shard. Every shard has all plain facts."""
        if not facts or self._shards == 1 or not stream.type.is_event:
            return facts
        keys, _ = evaluate_key(
            [self._component.network.partition[stream.id]], tokens_of(SELF, facts)
        )
        rows = rows_of_shard(*keys.packed, self._shard, self._shards)
        return facts.take(rows)

    def _accumulate(self, state: DState, come: Streams, gone: Streams, derived: Derived) -> None:
        memory, stream = self._memories[state.id], state.input
        if tokens := come.starts.get(stream.id):
            arrival = tokens.arrival.moments() if stream.delayed else None
            rows = memory.add(tokens.facts[slot(0)], arrival)
            if not stream.type.is_event:
                come.starts[stream.id] = tokens_of(slot(0), memory.facts(rows))
        departed = []
        for departures in derived.departures(stream.type.name):
            rows, steps = memory.depart(departures)
            if len(rows):
                # A fact that went joins with the others as they stood before that step.
                departed.append(Tokens(facts_at(steps.steps(-1)), {slot(0): memory.facts(rows)}))
        if departed:
            gone.starts[stream.id] = gathered(departed)

    def _consumer(self, cluster: TerminalDCluster, queries: ColumnQueries | None) -> Consumer:
        component, node = self._component, cluster.node
        check = partial(self._check, node.rule.name)
        return consumer_for(cluster, component.joins, self._stages[node.id], check, queries)

    def _occurrences(self, cluster: TerminalDCluster, come: Streams, clock: int) -> Tokens | None:
        """They come in chunks, so the limit is met before their memory is taken."""
        node, chunks, count = cluster.node, [], 0
        stages, consumer = self._stages[node.id], self._consumers.get(node.id)
        ready = (stages.for_firing(each, self._memories) for each in self._matches(cluster, come))
        for matches in consumer.run(come, self._memories, clock) if consumer else ready:
            self._check(node.rule.name, count := count + len(matches))
            chunks.append(matches)
        if consumer:
            self._check(node.rule.name, consumer.partials(clock, self._match_limit))
        if not chunks:
            return None
        matches = gathered(chunks)
        if throttler := self._throttlers.get(node.id):
            return throttler.run(
                matches if consumer else in_firing_order(node.rule, matches), clock
            )
        return matches

    def _fire(self, node: TerminalNode, matches: Tokens, report: Report) -> list[list[Made]]:
        """A profile sums each node's time over the jobs, so under one all is fired here."""
        family, in_order = self._component.families[node.id], bool(node.rule.selection)
        if self.pieces and not self.meter:
            return self.pieces.fire(family, matches, report, in_order)
        return [fire(family, matches, report, in_order=in_order)]

    def _forget(self, memory: Memory, clock: int) -> None:
        memory.forget(clock)
        if memory.state.input.type.partial and len(memory) > self._match_limit:
            self._check(self._component.readers[memory.state.id], _held(memory, clock))

    def _check(self, rule: str, matches: int) -> None:
        self.most_matches = max(self.most_matches, matches)
        if matches > self._match_limit:
            raise MatchLimitError(rule, self._match_limit)

    def _matches(self, cluster: TerminalDCluster, streams: Streams) -> Iterator[Tokens]:
        stages = self._stages[cluster.node.id]
        joined = streams.of_rule(cluster, self._component.gates.get(cluster.node.id))
        judged = (stages.run(tokens, streams.memories)[0] for tokens in joined)
        if consumer := self._consumers.get(cluster.node.id):
            return filter(None, map(consumer.unspent, filter(None, judged)))
        return filter(None, judged)

    def _fire_standing(
        self,
        cluster: TerminalDCluster,
        come: Streams,
        gone: Streams,
        report: Report,
        derived: Derived,
    ) -> None:
        node, component = cluster.node, self._component
        candidates = list(come.of_rule(cluster))
        candidates += (Tokens(facts_at(each.now(1)), each.facts) for each in gone.of_rule(cluster))
        if not candidates:
            return
        starts = {path.variables[0]: path.start for path in node.paths}
        joined = {each.var: self._memories[starts[each.var]] for each in node.rule.patterns}
        stopped, started = standing_changes(
            candidates, joined, self._stages[node.id], self._memories
        )
        family = component.families[node.id]
        withdrawn = self._read(fire(family, stopped, report, withdraw=True)) if stopped else []
        made = self._read(fire(family, started, report)) if started else []
        derived.add_standing(made, withdrawn, self._results[node.id].catalogs)
        self._results[node.id].standing = None

    def _read(self, made: list[Made]) -> list[Made]:
        """Those that another rule reads, or a snapshot."""
        return [each for each in made if self._component.keeps(each.type)]


def _held(memory: Memory, clock: int) -> int:
    """Its facts, less those that it has only not got round to forgetting."""
    span = memory.state.lifetime.span
    expired = 0 if span is None else memory.count_before_time(clock - span)
    return int((~memory.gone()[expired:]).sum())
