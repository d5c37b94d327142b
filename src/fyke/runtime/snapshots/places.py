"""Maps the nodes of a plan to the variables of rules whose events they hold.

A snapshot names only the variables, so a runtime with another plan can restore it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fyke.network.nodes import (
    Memory,
    Network,
    QuantifierNode,
    TerminalNode,
    WaitNode,
    WindowNode,
    join_nodes,
)
from fyke.runtime.snapshots.contents import RuleName, Snapshot, name_of, place_of


class Place(NamedTuple):
    rule: RuleName
    variable: int


class Holders(NamedTuple):
    """Both by the id of a node."""

    events: dict[int, list[Place]]
    """The variables whose events a memory of events, or a wait node, holds."""
    partners: dict[int, list[Place]]
    """The variables whose events end the waits of a node. It holds none of those."""


def holders_of(network: Network, terminals: Iterable[TerminalNode]) -> Holders:
    found = Holders(defaultdict(list), defaultdict(list))
    for terminal in terminals:
        rule = terminal.rule
        for node, var in dict.fromkeys(_nodes(network, terminal)):
            place = Place(name_of(rule), place_of(rule, var))
            if place not in found.events[node.id]:
                found.events[node.id].append(place)
            if isinstance(node, WaitNode) and node.partner:
                timed = next(each for each in rule.quantifiers if each.deadline)
                partner = Place(name_of(rule), place_of(rule, timed.pattern.var))
                found.partners[node.id].append(partner)
    return found


def tables_of(snapshot: Snapshot, places: Iterable[Place]) -> list[int]:
    """Which of `Snapshot.events` those variables hold between them."""
    states = ((snapshot.rules.get(each.rule), each.variable) for each in places)
    return sorted({n for state, at in states if state for n in state.held.get(at, ())})


def _nodes(network: Network, terminal: TerminalNode) -> Iterator[tuple[Memory | WaitNode, str]]:
    stages = (each for each in terminal.stages if isinstance(each, WindowNode | QuantifierNode))
    read = [(each.lookup.memory, each.lookup.var) for each in stages]
    for path in terminal.paths:
        joins = (each.lookup.memory for each in join_nodes(network, path))
        read += zip((path.start, *joins), path.variables, strict=True)
    for id, var in read:
        node = network.nodes[id]
        if isinstance(node, Memory) and network.program.types[node.type].is_event:
            yield node, var
            node = network.nodes[node.source]
        if isinstance(node, WaitNode):
            yield node, var
