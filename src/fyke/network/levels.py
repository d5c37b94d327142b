"""Sorts rules into levels, so that a whole batch can go through one level before the next.

Rules that feed each other through types that are not queued are a unit, and stay together. A unit
comes after every unit that derives a queued type that it reads.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from fyke.model.dependencies import emits, reads
from fyke.model.graphs import connected
from fyke.model.rules import Rule
from fyke.model.types import FactType
from fyke.network.nodes import Component, Network, TerminalNode
from fyke.network.readers import needed


def levels(rules: Sequence[Rule], types: Mapping[str, FactType]) -> list[int] | None:
    """The level of each rule; None if a unit must come after itself."""
    emitters: dict[str, list[int]] = defaultdict(list)
    for number, rule in enumerate(rules):
        for name in emits(rule):
            emitters[name].append(number)
    feeds = [
        (emitter, number, types[name].queued)
        for number, rule in enumerate(rules)
        for name in reads(rule)
        for emitter in emitters.get(name, ())
    ]
    ties = [[number] for number in range(len(rules))]
    for emitter, reader, queued in feeds:
        if not queued:
            ties[reader].append(emitter)
    units = {n: unit[0] for unit in connected(range(len(rules)), ties) for n in unit}
    earlier: dict[int, set[int]] = {unit: set() for unit in units.values()}
    for emitter, reader, queued in feeds:
        if queued:
            earlier[units[reader]].add(units[emitter])
    found: dict[int, int] = {}
    try:
        for unit in TopologicalSorter(earlier).static_order():
            found[unit] = max((found[each] + 1 for each in earlier[unit]), default=0)
    except CycleError:
        return None
    return [found[units[number]] for number in range(len(rules))]


def split(network: Network, component: Component) -> list[Component]:
    """A component for each level. A node that two levels share is in both, with its own state."""
    found = levels([each.rule for each in component.terminals], network.program.types)
    assert found is not None, "such a component is not placed on columns"
    if not any(found):
        return [component]
    parts: list[list[TerminalNode]] = [[] for _ in range(max(found) + 1)]
    for terminal, level in zip(component.terminals, found, strict=True):
        parts[level].append(terminal)
    return [
        replace(component, terminals=tuple(own), nodes=needed(network, own), partition=())
        for own in parts
    ]
