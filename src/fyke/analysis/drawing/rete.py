"""The RETE network as a graph: rules with their shared nodes, productions, and views."""

from collections.abc import Iterator, Sequence
from itertools import count

from fyke.analysis.description.productions import heading_of, kept_phrases, tidy
from fyke.analysis.description.rules import ending_lines, stage_phrase
from fyke.analysis.drawing.graph import Graph
from fyke.analysis.drawing.views import add_views
from fyke.analysis.phrases import (
    facts_phrase,
    lifetime_phrase,
    lookup_phrases,
    phrase,
    rounded_up,
)
from fyke.model import productions as p
from fyke.model.dependencies import ObjectFlows, writes
from fyke.model.times import format_duration
from fyke.network.nodes import (
    AlphaNode,
    JoinNode,
    Memory,
    Network,
    Node,
    ProductionNode,
    QuantifierNode,
    TerminalNode,
    WaitNode,
    WindowNode,
    join_nodes,
    slot,
)


class Boxes:
    """Adds the nodes of a network to a graph. A shared join has its first rule's variables."""

    def __init__(self, network: Network, graph: Graph) -> None:
        self.network, self.graph = network, graph
        self.terminals = [each for own in network.components for each in own.terminals]
        self._names: dict[int, dict[str, str]] = {}
        for path in (each for terminal in self.terminals for each in terminal.paths):
            names = {slot(position): var for position, var in enumerate(path.variables)}
            for join in join_nodes(network, path):
                self._names.setdefault(join.id, names)

    def type(self, name: str, kind: str = "type") -> str:
        declared = self.network.program.types.get(name)
        return self.graph.add(("type", name), kind, facts_phrase(declared) if declared else name)

    def lines(self, node: Node, where: str = "rete") -> list[str]:
        match node:
            case AlphaNode():
                return [*map(phrase, node.tests)] or ["all"]
            case Memory():
                return [lifetime_phrase(node.lifetime, self.network.program.types[node.type])]
            case WaitNode():
                return list(_waiting(node))
            case JoinNode():
                lookup = node.lookup.renamed(self._names[node.id])
                return [*lookup_phrases(lookup)] or [f"every {lookup.var}"]
            case TerminalNode():
                return [*map(stage_phrase, node.stages), *ending_lines(node, where)]

    def derive(self, source: str, types: Sequence[str] | set[str] | frozenset[str]) -> None:
        """Only to the types that something reads."""
        for id in (self.graph.id_of(("type", name)) for name in sorted(types)):
            if id in self.graph.boxes:
                self.graph.connect(source, id, "derives")


def rule_label(terminal: TerminalNode) -> str:
    rule = terminal.rule
    return rule.name if rule.is_final else f"{rule.name}, stage {rule.branch + 1}"


def rete_graph(network: Network) -> Graph:
    graph, program = Graph(), network.program
    boxes = Boxes(network, graph)
    inlets = {id for each in network.components for id in (*each.inlets, *each.views)}
    for node in (each for each in network.nodes if each.id not in inlets):
        _add(boxes, node)
    ends = [(graph.id_of(each.id), each.rule.name) for each in boxes.terminals]
    productions = [each for own in network.components for each in own.productions]
    ends += [(_production(boxes, each), each.production.name) for each in productions]
    if program.views:
        ends += add_views(graph, program.views)
        for outlet in (each for each in program.views.outlets if each.feed):
            assert outlet.feed
            boxes.derive(graph.id_of(("outlet", outlet.name)), [outlet.feed.type])
    for terminal in boxes.terminals:
        boxes.derive(graph.id_of(terminal.id), writes(terminal.rule))
    flows = ObjectFlows(program)
    for each in productions:
        effects = each.production.effects  # Of a change of any type at all, arrows tell nothing.
        changed = flows.family([*(effects.inserts or ()), *(effects.modifies or ())])
        boxes.derive(graph.id_of(("production", each.index)), changed)
    graph.assign(ends)
    return graph


def _add(boxes: Boxes, node: Node) -> None:
    graph, lines = boxes.graph, boxes.lines(node)
    id, id_of = graph.id_of(node.id), graph.id_of
    match node:
        case AlphaNode():
            graph.connect(boxes.type(node.type), graph.add(node.id, "alpha", "filter", *lines))
        case Memory():
            graph.add(node.id, "memory", f"memory {node.id}", *lines)
            graph.connect(id_of(node.source), id)
        case WaitNode():
            graph.connect(id_of(node.alpha), graph.add(node.id, "wait", f"wait {node.id}", *lines))
            if node.partner:
                graph.connect(id_of(node.partner.alpha), id, "partner")
        case JoinNode():
            graph.connect(id_of(node.left), graph.add(node.id, "join", "join", *lines))
            graph.connect(id_of(node.lookup.memory), id, "lookup")
        case TerminalNode():
            graph.add(node.id, "rule", rule_label(node), *lines, span=node.rule.span)
            for path in node.paths:
                graph.connect(id_of(path.node), id)
            for stage in node.stages:
                if isinstance(stage, WindowNode | QuantifierNode):
                    graph.connect(id_of(stage.lookup.memory), id, "lookup")


def _waiting(node: WaitNode) -> Iterator[str]:
    yield f"for {rounded_up(node.delay)}" if node.position is None else "for its own delay"
    if node.grid:
        yield f"released every {format_duration(node.grid.period)}"
    if node.partner:
        yield f"a partner {'releases' if node.partner.releases else 'drops'} it"


def _production(boxes: Boxes, node: ProductionNode) -> str:
    """A memory for each pattern, and a chain of a node for each element. Gives the last id."""
    graph, production = boxes.graph, node.production
    patterns, steps = enumerate(kept_phrases(node, boxes.network.program)), count()

    def chain(elements: Sequence[p.Element]) -> list[str]:
        last: list[str] = []
        for element in elements:
            id = f"p{node.index}_{next(steps)}"
            if isinstance(element, p.Match):
                number, kept = next(patterns)
                tests = (tidy(element.text), kept)
                memory = graph.add(("pattern", node.index, number), "memory", "memory", *tests)
                graph.connect(boxes.type(element.type), memory)
                if not last:
                    last = [memory]
                    continue
                key = f"by key {tidy(element.key.own.text)}" if element.key else ""
                graph.add(id, "join", "join", key, *(tidy(each.text) for each in element.tests))
                graph.connect(memory, id, "lookup")
            else:
                label, _, rest = heading_of(element).replace("(", " (", 1).partition(" ")
                graph.add(id, "join", label, rest)
                for end in (end for each in p.alternatives(element) for end in chain(each)):
                    graph.connect(end, id, "lookup")
            for each in last:
                graph.connect(each, id)
            last = [id]
        return last

    ends, then = chain(production.elements), tidy(production.text)
    id = graph.add(("production", node.index), "rule", production.name, then, span=production.span)
    for each in ends:
        graph.connect(each, id)
    return id
