"""Makes one rule's nodes stand for those of a whole family.

A fact that passes a member's own filter gets that member's number and constants as further fields,
and the number joins every key between two such facts. So no two members' facts ever meet.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from fyke.model.expressions import Apply, Attr, Const, Expr, Gap, rename
from fyke.model.functions import can_fail
from fyke.model.rules import Rule
from fyke.model.types import BOOL, INT, Field
from fyke.network.nodes import (
    MEMBER,
    SELF,
    AlphaNode,
    Component,
    FilterNode,
    JoinNode,
    Lookup,
    Memory,
    Network,
    Node,
    Stage,
    TerminalNode,
    WaitNode,
    join_nodes,
    slot,
)
from fyke.network.templates import Constants
from fyke.network.thresholds import Threshold


class Member(NamedTuple):
    terminal: TerminalNode
    nodes: tuple[int, ...]
    """Its node in each place. Each comes after those that it reads."""
    partition: tuple[tuple[int, Expr], ...]
    """That of its component."""


class Fan(NamedTuple):
    """Where no fact says whose a token is: the stage before which it is copied for the members."""

    stage: int
    threshold: Threshold | None
    """A test of that stage. None if the members differ only in their consequences."""


@dataclass(frozen=True, slots=True)
class JoinFamily:
    """The nodes of its one rule have the ids of the first member's."""

    terminals: tuple[TerminalNode, ...]
    network: Network
    component: Component
    own: Mapping[int, tuple[int, ...]]
    """For each of its nodes that is not shared, the terminal too: those that it stands for."""
    constants: Mapping[str, Sequence[Const]]
    """By field, each member's."""
    carrier: str
    """A joined variable whose fact has those fields; or `MEMBER`, which the `fan` binds."""
    fan: Fan | None = None


def merged(network: Network, members: Sequence[Member]) -> JoinFamily | None:
    """None if a token would be needed for each member where no fact says whose it is."""
    merger = Merger(network)
    for ids in zip(*(each.nodes for each in members), strict=True):
        if len(set(ids)) > 1 and not merger.add(ids):
            return None
    terminals = tuple(each.terminal for each in members)
    first, path = terminals[0], terminals[0].paths[0]
    owned = {
        path.variables[n] for n, id in enumerate(merger.sources(path.node)) if id in merger.own
    }
    if not (carriers := [each.var for each in first.rule.patterns if each.var in owned]):
        return None
    return merger.family(members, merger.terminal(terminals, carriers), carriers[0])


def _number(var: str) -> Attr:
    return Attr(var, MEMBER, INT)


def _same_member(a: str, b: str) -> Expr:
    return Apply("eq", (_number(a), _number(b)), BOOL)


class Merger:
    """Rewrites the first member's nodes, in a copy of the network's."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.nodes: list[Node] = list(network.nodes)
        self.own: dict[int, tuple[int, ...]] = {}
        self.constants = Constants()

    def add(self, ids: tuple[int, ...]) -> bool:
        """Merges the nodes of a place that is not shared, if what comes there has a member."""
        alike: list[Any] = [self._network.nodes[id] for id in ids]
        match node := self.nodes[ids[0]]:
            case AlphaNode():
                pass
            case Memory(source=source, lifetime=lifetime) if source in self.own:
                key = (*lifetime.key, _number(SELF)) if lifetime.newest or lifetime.link else ()
                span = lifetime.span and max(each.lifetime.span for each in alike)
                node = replace(node, lifetime=replace(lifetime, span=span, key=key))
            case WaitNode(alpha=alpha, partner=partner) if alpha in self.own:
                if partner:
                    tests = self.constants.lift([e.partner.tests for e in alike], [slot(0)])
                    key = (_number(SELF),) * (partner.alpha in self.own)
                    partner = replace(
                        partner,
                        waiting_key=partner.waiting_key + key,
                        partner_key=partner.partner_key + key,
                        tests=tests,
                    )
                    node = replace(node, partner=partner)
            case JoinNode(left=left, lookup=lookup) if {left, lookup.memory} & self.own.keys():
                carriers = [slot(n) for n, id in enumerate(self.sources(left)) if id in self.own]
                node = replace(node, lookup=self._lookup([e.lookup for e in alike], carriers))
            case _:
                return False
        self.nodes[node.id], self.own[node.id] = node, ids
        return True

    def family(self, members: Sequence[Member], terminal: TerminalNode, carrier: str) -> JoinFamily:
        terminals = tuple(each.terminal for each in members)
        self.nodes[terminal.id], self.own[terminal.id] = terminal, tuple(e.id for e in terminals)
        constants, types = self.constants.columns(), dict(self._network.program.types)
        more = (Field(MEMBER, INT), *(Field(name, e[0].type) for name, e in constants.items()))
        for name in {each.type for each in terminal.rule.all_patterns()}:
            types[name] = replace(types[name], fields=types[name].fields + more)
        ids, partition = (
            (*members[0].nodes, terminal.id),
            _partition(self._network, members, self.own),
        )
        component = Component((terminal,), ids, "batch", partition=partition)
        program = replace(self._network.program, types=types)
        network = Network(program, tuple(self.nodes), (component,))
        return JoinFamily(terminals, network, component, self.own, constants, carrier)

    def sources(self, id: int) -> list[int]:
        """Where each fact of that node's tokens comes from."""
        node = self.nodes[id]
        return (
            [*self.sources(node.left), node.lookup.memory] if isinstance(node, JoinNode) else [id]
        )

    def terminal(self, alike: Sequence[TerminalNode], carriers: list[str]) -> TerminalNode:
        first = alike[0]
        each_stage = zip(*(each.stages for each in alike), strict=True)
        stages = tuple(self._stage(each, carriers) for each in each_stage)
        rule = self._rule([each.rule for each in alike], carriers)
        # The rule's expressions also say which fields a selection keeps.
        path = first.paths[0]
        read = [test for each in stages if isinstance(each, FilterNode) for test in each.tests]
        names = {slot(n): var for n, var in enumerate(path.variables)}
        for join in (self.nodes[each.id] for each in join_nodes(self._network, path)):
            assert isinstance(join, JoinNode)
            read += (rename(test, names) for test in join.lookup.tests)
        read += (_same_member(carriers[0], var) for var in carriers)
        rule = replace(rule, conditions=(*rule.conditions, *read))
        return replace(first, rule=rule, stages=stages)

    def _rule(self, alike: Sequence[Rule], carriers: list[str]) -> Rule:
        rule = alike[0]
        consequences: list[Any] = list(rule.consequences)
        for position, each in enumerate(consequences):
            values = self.constants.lift([e.consequences[position].values for e in alike], carriers)
            consequences[position] = replace(each, values=values)
        if throttle := rule.throttle:
            throttle = replace(throttle, key=(*throttle.key, _number(carriers[0])))
        return replace(rule, consequences=tuple(consequences), throttle=throttle)

    def _stage(self, alike: Sequence[Any], carriers: list[str]) -> Stage:
        if isinstance(first := alike[0], FilterNode):
            return FilterNode(self.constants.lift([each.tests for each in alike], carriers))
        stage: Stage = replace(first, lookup=self._lookup([e.lookup for e in alike], carriers))
        return stage

    def _lookup(self, alike: Sequence[Lookup], carriers: list[str]) -> Lookup:
        """With no `carriers`, a token finds the facts of every member, and so gets its own."""
        lookup, gaps = widest(alike)
        found = [lookup.var] if lookup.memory in self.own else []
        tests = self.constants.lift(
            [(*e.tests, *own) for e, own in zip(alike, gaps, strict=True)], carriers + found
        )
        if not (carriers and found):
            return replace(lookup, tests=tests)
        if any(map(can_fail, lookup.index_key + lookup.token_key)):
            tests = (_same_member(lookup.var, carriers[0]), *tests)
        return replace(
            lookup,
            index_key=(*lookup.index_key, _number(SELF)),
            token_key=(*lookup.token_key, _number(carriers[0])),
            tests=tests,
        )


def widest(alike: Sequence[Lookup]) -> tuple[Lookup, list[list[Gap]]]:
    """With bounds that take in those of all. Also gives each one's own, where they differ."""
    earliest = zip(*(each.earliest for each in alike), strict=True)
    latest = zip(*(each.latest for each in alike), strict=True)
    lookup = replace(
        alike[0],
        span=alike[0].span and max(each.span or 0 for each in alike),
        earliest=tuple(min(each, key=lambda bound: bound.offset) for each in earliest),
        latest=tuple(max(each, key=lambda bound: bound.offset) for each in latest),
    )
    gaps = [each.gaps() for each in alike]
    varied = [n for n, gap in enumerate(gaps[0]) if any(each[n] != gap for each in gaps)]
    return lookup, [[each[n] for n in varied] for each in gaps]


def _partition(
    network: Network, members: Sequence[Member], own: Mapping[int, object]
) -> tuple[tuple[int, Expr], ...]:
    """By member if no event is shared, and else by the key that all the members have, if any."""
    nodes = enumerate(map(network.nodes.__getitem__, members[0].nodes))
    types = network.program.types
    alphas = {n: e.id for n, e in nodes if isinstance(e, AlphaNode) and types[e.type].is_event}
    if all(id in own for id in alphas.values()):
        return tuple((id, _number(SELF)) for id in alphas.values())
    partitions = {id(each.partition): each.partition for each in members}
    keys = {name: dict(partition) for name, partition in partitions.items()}
    found = {tuple(keys[id(each.partition)].get(each.nodes[n]) for n in alphas) for each in members}
    first, *others = found
    if others or None in first:
        return ()
    return tuple((node, key) for node, key in zip(alphas.values(), first, strict=True) if key)
