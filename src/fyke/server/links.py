"""Which types each rule reads and makes, by the names that its author knows."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from fyke.model.dependencies import ObjectFlows, reads
from fyke.model.rules import Emit, Insert, Update
from fyke.model.types import FactType
from fyke.model.views import GRAPH, PACKET
from fyke.network.nodes import Network


class Links(NamedTuple):
    kind: str
    reads: list[str]
    makes: list[str]


@lru_cache(maxsize=16)
def links_of(network: Network) -> dict[str, Links]:
    """By rule. Rules over triples have none."""
    program = network.program
    inputs, outputs, kinds = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set), {}
    for rule in program.rules:
        kinds[rule.name] = "rule"
        inputs[rule.name] |= {each for each in reads(rule) if is_shown(program.types[each])}
        for each in rule.consequences:
            if isinstance(each, Emit | Insert) and is_shown(each.type):
                outputs[rule.name].add(each.type.name)
            elif isinstance(each, Update):
                outputs[rule.name].add(rule.type_of(each.var))
    flows = ObjectFlows(program)
    for production in program.productions:
        kinds[name := production.name] = "production"
        inputs[name] |= flows.reads(production)
        outputs[name] |= {*(production.effects.inserts or ()), *(production.effects.modifies or ())}
    for outlet in program.views.outlets if program.views else ():
        kinds[outlet.name] = "query"
        inputs[outlet.name], outputs[outlet.name] = {PACKET.name}, {outlet.name}
    return {n: Links(kind, sorted(inputs[n]), sorted(outputs[n])) for n, kind in kinds.items()}


def is_shown(kind: FactType) -> bool:
    return bool(kind.name) and not (kind.partial or kind.schedule or kind is GRAPH)
