"""Follows the live facts of a type in the RETE runtime, at no cost until a query first asks."""

from fyke.model.types import FactType
from fyke.network.nodes import AlphaNode
from fyke.runtime.rete.alpha import Alpha
from fyke.runtime.rete.entries import Sink
from fyke.runtime.rete.facts import WorkingMemory


def watch(memory: WorkingMemory, kind: FactType, arrived: Sink, departed: Sink) -> None:
    """Tells of the facts there are, in stream order, and from then on of each change."""
    alpha, table = Alpha(AlphaNode(-1, kind.name, ()), kind), memory.tables[kind.name]
    alpha.arrivals.append(arrived)
    alpha.departures.append(departed)
    select = table.select
    table.select = lambda fact: (*select(fact), alpha)
    for held in memory.live.values():
        if held.table is table:
            held.alphas = (*held.alphas, alpha)
            arrived(held.entry)
