"""Gives the nodes of some components their state, and connects each to what it feeds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import TYPE_CHECKING

from fyke.model.dependencies import (
    ObjectFlows,
    can_halt,
    listened_fields,
    looping_rules,
    recursive_types,
    writes,
)
from fyke.model.rules import UNCONTROLLED, Program, Update
from fyke.model.types import FactType
from fyke.network.nodes import (
    AlphaNode,
    Component,
    Lookup,
    Memory,
    Network,
    QuantifierNode,
    TerminalNode,
    WaitNode,
    WindowNode,
    join_nodes,
)
from fyke.runtime.rete.agenda import Agenda
from fyke.runtime.rete.alpha import Alpha, Selector, selector
from fyke.runtime.rete.calendar import Expiry, Ticks
from fyke.runtime.rete.context import Context
from fyke.runtime.rete.controlled import ControlledOccurrence, ControlledStanding
from fyke.runtime.rete.facts import WorkingMemory
from fyke.runtime.rete.goals import changing_types
from fyke.runtime.rete.limit import FiringLimit, MatchLimit
from fyke.runtime.rete.lookups import Lookups
from fyke.runtime.rete.memory import EventIndex, Index, PlainIndex
from fyke.runtime.rete.occurrence import OpenOccurrence
from fyke.runtime.rete.ranking import Ranking
from fyke.runtime.rete.route import Route
from fyke.runtime.rete.selection import ControlledSelective, OpenSelective, Selective, can_walk
from fyke.runtime.rete.series import Member, Series, series_among
from fyke.runtime.rete.standing import Passing, QuantifiedStanding, Standing
from fyke.runtime.rete.support import Support
from fyke.runtime.rete.terminal import Terminal
from fyke.runtime.rete.timers import Timers
from fyke.runtime.rete.wait import PartneredWait, UnevenWait, Wait

if TYPE_CHECKING:
    from fyke.runtime.queries.rows import RowQueries


class Wiring:
    def __init__(
        self, network: Network, components: Sequence[Component], firing_limit: int, match_limit: int
    ) -> None:
        self.timers = Timers()
        self.waits: dict[int, Wait] = {}
        self.indexes_after: dict[int, list[EventIndex]] = defaultdict(list)
        self.routes_after: dict[int, list[tuple[Terminal, Route]]] = defaultdict(list)
        """Both by the id of a wait node."""
        self.joined_at_once: dict[Alpha | Wait, list[Route]] = {}
        self.series: list[Series] = []
        self._started: dict[Alpha, list[Member]] = defaultdict(list)
        self.occurrences: dict[int, Terminal] = {}
        self.terminals: dict[int, Terminal] = {}
        """Both by rank."""
        self._network, program, types = network, network.program, network.program.types
        self.alphas: dict[int, Alpha] = {}
        self._updates: dict[str, set[frozenset[str]]] = defaultdict(set)
        """By type, the sets of fields that are set together."""
        flows = ObjectFlows(program)
        self._modified = {n for p in program.productions for n in flows.family(p.effects.modifies)}
        for rule in program.rules:
            for each in rule.consequences:
                if isinstance(each, Update):
                    self._updates[rule.type_of(each.var)].add(frozenset(each.fields))

        self.by_type: dict[str, list[Alpha]] = {name: [] for name in program.types}
        own_alphas = [self._alphas_of(each) for each in components]
        schedules = {n: s for n, own in self.by_type.items() if own and (s := types[n].schedule)}
        readers = {each.type: rule.name for rule in program.rules for each in rule.all_patterns()}
        self.ticks = Ticks(schedules, readers, self.timers, match_limit)
        mortal = {self._catch_all(kind): kind.ttl for kind in types.values() if kind.ttl}
        halts = bool(can_halt(program))
        for kind in types.values() if halts else ():
            if kind.queued:  # Its round ends a halt, whether or not a rule wants it.
                self._catch_all(kind)
        selectors = {name: selector(types[name], own) for name, own in self.by_type.items()}
        memory = self._working_memory(selectors)
        self.context = Context(
            network,
            memory,
            Lookups(network, self._feed),
            Agenda(Ranking(network)),
            FiringLimit(firing_limit),
            MatchLimit(match_limit),
            Support(memory),
            cache(partial(_queries, program, memory, firing_limit)),
            recursive_types(program),
            looping_rules(program),
        )
        self.expiries = [Expiry(ttl, memory, self.timers) for ttl in mortal.values()]
        self._mortal = dict(zip(mortal, self.expiries, strict=True))
        for alpha, expiry in self._mortal.items():
            alpha.arrivals.append(expiry.arrive)
            alpha.departures.append(expiry.depart)
        for component, alphas in zip(components, own_alphas, strict=True):
            self.alphas.update(alphas)
            self._add_component(component)
        if network.optimised and network.revise_within is None and not halts:
            self._add_series()

    def wake_all(self) -> None:
        """From now on no series spares a rule an event."""
        for series in self.series:
            series.is_on = False

    def resume_timers(self, clock: int) -> None:
        """Drops those that were set from the clock's first reading, and have long run."""
        self.timers.heap[:] = sorted(each for each in self.timers.heap if each[0] >= clock)
        self.ticks.resume(clock)

    def resume_plain(self, passing: Passing) -> None:
        """Files the plain facts of a snapshot in the nodes that hold them. No rule hears of it."""
        for id, index in self.context.lookups.indexes():
            if isinstance(memory := self._network.nodes[id], Memory) and isinstance(
                index, PlainIndex
            ):
                for entry in passing.get(self.alphas[memory.source], ()):
                    index.add(entry)
        for alpha, expiry in self._mortal.items():
            expiry.resume(passing.get(alpha, ()))
        own = {alpha for each in self.by_type.values() for alpha in each}
        for alpha in passing.keys() - own:  # Queries follow facts by these.
            for entry, sink in product(passing[alpha], alpha.arrivals):
                sink(entry)

    def _working_memory(self, selectors: dict[str, Selector]) -> WorkingMemory:
        return WorkingMemory(self._network.program.types, selectors)

    def _alphas_of(self, component: Component) -> dict[int, Alpha]:
        nodes = (self._network.nodes[id] for id in component.nodes)
        return {node.id: self._alpha(node) for node in nodes if isinstance(node, AlphaNode)}

    def _alpha(self, node: AlphaNode) -> Alpha:
        if node.id not in self.alphas:
            self.alphas[node.id] = self._new_alpha(node)
        return self.alphas[node.id]

    def _new_alpha(self, node: AlphaNode) -> Alpha:
        alpha = Alpha(node, self._network.program.types[node.type])
        self.by_type[node.type].append(alpha)
        return alpha

    def _catch_all(self, kind: FactType) -> Alpha:
        return self._new_alpha(AlphaNode(-1, kind.name, ()))

    def _add_component(self, component: Component) -> None:
        for id in component.nodes:
            if isinstance(node := self._network.nodes[id], WaitNode):
                self.waits[id] = self._wait(node)
        for terminal in component.terminals:
            self._add_rule(terminal)

    def _wait(self, node: WaitNode) -> Wait:
        alpha = self.alphas[node.alpha]
        if node.partner:
            partner = self.alphas[node.partner.alpha]
            wait = PartneredWait(node, self.timers, alpha.type, partner.type)
            partner.arrivals.append(wait.meet)
            alpha.arrivals.append(wait.hold)
            return wait
        alone = (Wait if node.position is None else UnevenWait)(node, self.timers)
        alpha.arrivals.append(alone.hold)
        return alone

    def _feed(self, source: int, index: Index) -> None:
        (self.waits.get(source) or self.alphas[source]).arrivals.append(index.add)
        if isinstance(index, PlainIndex):
            self.alphas[source].departures.append(index.remove)
        elif source in self.waits:
            self.indexes_after[source].append(index)
        if isinstance(index, EventIndex) and source in self.alphas:
            self._guard(self.alphas[source], index)

    def _guard(self, alpha: Alpha, index: EventIndex) -> None:
        if alpha.type.partial:
            makers = (r.name for r in self._network.program.rules if alpha.type.name in writes(r))
            rule = next(makers, alpha.type.name)
            alpha.arrivals.append(self.context.match_limit.guard(rule, index.size))

    def _add_rule(self, node: TerminalNode) -> None:
        context, lookups = self.context, self.context.lookups
        for stage in node.stages:
            if isinstance(stage, WindowNode | QuantifierNode):
                lookups.prepare(stage.lookup)
        for lookup in self._joins(node):
            lookups.prepare(lookup)

        if node.standing:
            standing = self.terminals[node.rank] = self._standing_kind(node)(context, node)
            for route in standing.routes:
                standing.connect(route, self.alphas[route.path.start])
            return
        kind = self._occurrence_kind(node)
        terminal = self.terminals[node.rank] = self.occurrences[node.rank] = kind(context, node)
        for route in terminal.routes:
            start = route.path.start
            source = self.waits.get(start) or self.alphas[start]
            if terminal.can_join_at_once(route):
                source.arrivals.append(partial(terminal.join_at_once, route))
                self.joined_at_once.setdefault(source, []).append(route)
            else:
                source.arrivals.append(partial(terminal.seed, route))
            if isinstance(source, Wait):
                self.routes_after[start].append((terminal, route))
            else:
                self._started[source].append(Member(terminal, route, source.arrivals[-1]))

    def _add_series(self) -> None:
        for alpha, members in self._started.items():
            for own in series_among(self.context, members):
                self.series.append(series := Series(self.context, own))
                taken = {id(each.sink) for each in own}
                alpha.arrivals[:] = [each for each in alpha.arrivals if id(each) not in taken]
                alpha.arrivals.append(series.arrive)
                self.joined_at_once.pop(alpha, None)

    def _occurrence_kind(self, node: TerminalNode) -> type[Terminal]:
        rule, context, program = node.rule, self.context, self._network.program
        if rule.controls != UNCONTROLLED:
            return ControlledSelective if rule.selection else ControlledOccurrence
        read = [stage.lookup for stage in node.stages if isinstance(stage, QuantifierNode)]
        read += () if can_walk(context, node) else self._joins(node)
        if any(map(context.lookups.can_change, read)) or changing_types(program, rule):
            return OpenSelective if rule.selection else OpenOccurrence
        return Selective if rule.selection else Terminal

    def _standing_kind(self, node: TerminalNode) -> type[Standing]:
        rule = node.rule
        if rule.controls != UNCONTROLLED:
            return ControlledStanding
        outlasts_updates = any(
            pattern.type in self._modified or any(map(own.isdisjoint, self._updates[pattern.type]))
            for pattern, own in zip(rule.patterns, listened_fields(rule) or (), strict=False)
        )
        return QuantifiedStanding if rule.quantifiers or outlasts_updates else Standing

    def _joins(self, node: TerminalNode) -> Iterator[Lookup]:
        return (each.lookup for path in node.paths for each in join_nodes(self._network, path))


def _queries(program: Program, memory: WorkingMemory, limit: int) -> "RowQueries":
    from fyke.runtime.queries.rows import RowQueries

    return RowQueries(program, memory, limit)
