"""Counts what the RETE runtime holds, at a cost for each node and none for each fact."""

from typing import TYPE_CHECKING

from fyke.model.views import Unwindowed, Windowed, needed_for
from fyke.network.nodes import Memory
from fyke.runtime.rete.productions import Productions
from fyke.runtime.rete.productions.tokens import Token
from fyke.runtime.rete.revision import RevisableWiring
from fyke.runtime.rete.wiring import Wiring
from fyke.runtime.sizes import Sizes

if TYPE_CHECKING:
    from fyke.runtime.rete.views import Knowledge


def count_rules(sizes: Sizes, wiring: Wiring) -> None:
    context = wiring.context
    network, held = context.network, dict[int, int]()
    for id, index in context.lookups.indexes():
        held[id] = max(held.get(id, 0), index.size())
    for id, wait in wiring.waits.items():
        held[id] = len(wait.held)
    for id, size in held.items():
        sizes.nodes[id] += size
        node = network.nodes[id]
        if not isinstance(node, Memory) or network.program.types[node.type].is_event:
            sizes.facts += size
    sizes.facts += len(context.memory.live)
    for terminal in wiring.terminals.values():
        if terminal.node.rule.is_final:
            sizes.firings[terminal.name] += terminal.firings
        if terminal.throttling:
            sizes.nodes[terminal.node.id] += (keys := len(terminal.throttling.keys.since))
            sizes.facts += keys
    if isinstance(wiring, RevisableWiring):
        sizes.facts += len(wiring.memory.journal.events)


def count_productions(sizes: Sizes, productions: Productions, matches: bool) -> None:
    """To count their partial `matches` takes a walk over them all."""
    sizes.facts += productions.store.size()
    for index, rule in productions.rules.items():
        alphas = [probe.index.alpha for probe in rule.probes]
        for number, alpha in enumerate(alphas):
            sizes.nodes["pattern", index, number] = len(alpha.members)
        held = dict[object, int]()  # Memories with the same tests differ only in what has expired.
        for alpha in alphas:
            tests = alpha.match.type, alpha.match.entry, alpha.match.constants, alpha.match.filters
            held[tests] = max(held.get(tests, 0), len(alpha.members))
        sizes.rules[rule.name] += sum(held.values())
        sizes.firings[rule.name] += rule.firings
        if matches and rule.root:
            sizes.matches[rule.name] += (tokens := _descendants(rule.root))
            sizes.all_matches += tokens


def _descendants(root: Token) -> int:
    count, unvisited = 0, [root]
    while unvisited:
        if children := unvisited.pop().children:
            count += len(children)
            unvisited += children.values()
    return count


def count_views(sizes: Sizes, knowledge: "Knowledge") -> None:
    """A query's facts are the live packets that it can see. The background is not counted."""
    if (circuit := knowledge.circuit) is None:
        return
    packets = knowledge.packets.counts()
    rows = {name: len(each.table.rows) for name, each in circuit.relations.items()}
    sizes.nodes.update({("view", name): size for name, size in rows.items()})
    sizes.facts += sum(packets.values())
    sizes.all_matches += sum(rows.values())
    for name, answer in circuit.answers.items():
        views = needed_for([answer.outlet.view, *answer.outlet.windows], circuit.views)
        streams: set[str | None] = set()
        for view in views.values():
            if isinstance(view, Windowed):
                streams.add(view.stream)
            elif isinstance(view, Unwindowed):
                streams |= packets.keys() - view.without
        sizes.rules[name] += sum(packets.get(each, 0) for each in streams)
        sizes.matches[name] += sum(rows.get(each, 0) for each in views)
