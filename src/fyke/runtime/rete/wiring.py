"""Gives the nodes of some components their state, and connects each to what it feeds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from fyke.model.dependencies import ObjectFlows, listened_fields, looping_rules, recursive_types
from fyke.model.rules import UNCONTROLLED, Update
from fyke.network.nodes import (
    AlphaNode,
    Component,
    FilterNode,
    Lookup,
    Network,
    QuantifierNode,
    TerminalNode,
    WaitNode,
    join_nodes,
)
from fyke.runtime.rete.agenda import Agenda
from fyke.runtime.rete.alpha import Alpha, selector
from fyke.runtime.rete.context import Context
from fyke.runtime.rete.controlled import ControlledOccurrence, ControlledStanding
from fyke.runtime.rete.facts import WorkingMemory
from fyke.runtime.rete.limit import FiringLimit
from fyke.runtime.rete.lookups import Lookups
from fyke.runtime.rete.memory import EventIndex, Index, PlainIndex
from fyke.runtime.rete.occurrence import OpenOccurrence
from fyke.runtime.rete.ranking import Ranking
from fyke.runtime.rete.route import Route
from fyke.runtime.rete.standing import QuantifiedStanding, Standing
from fyke.runtime.rete.support import Support
from fyke.runtime.rete.terminal import Terminal
from fyke.runtime.rete.timers import Timers
from fyke.runtime.rete.wait import PartneredWait, Wait


class Wiring:
    def __init__(
        self, network: Network, components: Sequence[Component], firing_limit: int
    ) -> None:
        self.timers = Timers()
        self.waits: dict[int, Wait] = {}
        self.indexes_after: dict[int, list[EventIndex]] = defaultdict(list)
        self.routes_after: dict[int, list[tuple[Terminal, Route]]] = defaultdict(list)
        """Both by the id of a wait node."""
        self.occurrences: dict[int, Terminal] = {}
        """By rank."""
        self._network, program = network, network.program
        self.alphas: dict[int, Alpha] = {}
        self._updates: dict[str, set[frozenset[str]]] = defaultdict(set)
        """By type, the sets of fields that are set together."""
        flows = ObjectFlows(program)
        self._modified = {n for p in program.productions for n in flows.family(p.effects.modifies)}
        for rule in program.rules:
            for each in rule.consequences:
                if isinstance(each, Update):
                    self._updates[rule.type_of(each.var)].add(frozenset(each.fields))

        by_type: dict[str, list[Alpha]] = {name: [] for name in program.types}
        for id in sorted({id for component in components for id in component.nodes}):
            node = network.nodes[id]
            if isinstance(node, AlphaNode):
                self.alphas[id] = Alpha(node, program.types[node.type])
                by_type[node.type].append(self.alphas[id])
            elif isinstance(node, WaitNode):
                self.waits[id] = self._wait(node)
        selectors = {name: selector(program.types[name], own) for name, own in by_type.items()}
        memory = WorkingMemory(program.types, selectors)
        self.context = Context(
            network,
            memory,
            Lookups(network, self._feed),
            Agenda(Ranking(network)),
            FiringLimit(firing_limit),
            Support(memory),
            recursive_types(program),
            looping_rules(program),
        )
        for component in components:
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
        alone = Wait(node, self.timers)
        alpha.arrivals.append(alone.hold)
        return alone

    def _feed(self, source: int, index: Index) -> None:
        (self.waits.get(source) or self.alphas[source]).arrivals.append(index.add)
        if isinstance(index, PlainIndex):
            self.alphas[source].departures.append(index.remove)
        elif source in self.waits:
            self.indexes_after[source].append(index)

    def _add_rule(self, node: TerminalNode) -> None:
        context, lookups = self.context, self.context.lookups
        for stage in node.stages:
            if not isinstance(stage, FilterNode):
                lookups.prepare(stage.lookup)
        for lookup in self._joins(node):
            lookups.prepare(lookup)

        if node.standing:
            standing = self._standing_kind(node)(context, node)
            for route in standing.routes:
                standing.connect(route, self.alphas[route.path.start])
            return
        quantified = (stage.lookup for stage in node.stages if isinstance(stage, QuantifierNode))
        is_open = any(map(lookups.can_change, (*self._joins(node), *quantified)))
        free = OpenOccurrence if is_open else Terminal
        kind = free if node.rule.controls == UNCONTROLLED else ControlledOccurrence
        terminal = self.occurrences[node.rank] = kind(context, node)
        for route in terminal.routes:
            start = route.path.start
            source = self.waits.get(start) or self.alphas[start]
            source.arrivals.append(partial(terminal.seed, route))
            if start in self.waits:
                self.routes_after[start].append((terminal, route))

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
