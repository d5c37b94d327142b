"""The DRESS network as a graph. Its boxes are DClusters and DStates, and its arrows DStreams."""

from fyke.analysis.drawing.graph import Graph
from fyke.analysis.drawing.rete import Boxes, rule_label
from fyke.analysis.phrases import key_phrase, lifetime_phrase
from fyke.model.dependencies import emits
from fyke.network import dress as d
from fyke.network.levels import split
from fyke.network.nodes import AlphaNode, Component, Network


def dress_graph(network: Network) -> Graph:
    """A box has the id of the RETE node that it was made from."""
    graph, ends = Graph(), []
    boxes = Boxes(network, graph)
    for number, component in enumerate(network.components, 1):
        if component.runtime == "rete":
            ends += _on_rows(boxes, component, number)
            continue
        for level in split(network, component):
            made = d.transform(network, level)
            for element in made.elements:
                _add(boxes, element, key_phrase(made.partition.values()))
        ends += [(graph.id_of(each.id), each.rule.name) for each in component.terminals]
    for terminal in boxes.terminals:
        if (id := graph.id_of(terminal.id)) in graph.boxes:
            boxes.derive(id, emits(terminal.rule))
    graph.assign(ends)
    return graph


def _add(boxes: Boxes, element: d.Element, key: str) -> None:
    graph, nodes, id_of = boxes.graph, boxes.network.nodes, boxes.graph.id_of
    match element:
        case d.AlphaDCluster(root, _, output):
            _alpha(boxes, AlphaNode(output.id, root.type.name, element.tests))
        case d.DState(_, stream, lifetime, fields):
            lines = (
                lifetime_phrase(lifetime, stream.type),
                f"columns: {', '.join(fields) or 'none'}",
            )
            id = graph.add(_state(element), "dstate", f"DState {element.id}", *lines)
            graph.connect(id_of(stream.id), id)
        case d.WaitDCluster(waiting, _, output, partners):
            id = graph.add(output.id, "wait", "wait DCluster", *boxes.lines(nodes[output.id]))
            graph.connect(id_of(waiting.input.id), id)
            if partners:
                graph.connect(id_of(partners.input.id), id, "partner")
        case d.BetaDCluster(left, right, _, output):
            id = graph.add(output.id, "join", "beta DCluster", *boxes.lines(nodes[output.id]))
            graph.connect(id_of(left.id), id)
            graph.connect(_state(right), id, "lookup")
        case d.TerminalDCluster(node, inputs, states):
            own = (*boxes.lines(node, "batch"), f"sharded by {key}" * bool(key))
            id = graph.add(node.id, "rule", rule_label(node), *own, span=node.rule.span)
            for stream in inputs:
                graph.connect(id_of(stream.id), id)
            for state in states.values():
                graph.connect(_state(state), id, "lookup")


def _state(state: d.DState) -> str:
    """That of plain facts has the number of their alpha node."""
    return f"n{state.id}" if state.input.type.is_event else f"s{state.id}"


def _alpha(boxes: Boxes, node: AlphaNode) -> str:
    id = boxes.graph.add(node.id, "alpha", "alpha DCluster", *boxes.lines(node))
    boxes.graph.connect(boxes.type(node.type), id)
    return id


def _on_rows(boxes: Boxes, component: Component, number: int) -> list[tuple[str, str]]:
    network, views = boxes.network, boxes.network.program.views
    names = [each.rule.name for each in component.terminals]
    names += (each.production.name for each in component.productions)
    names += (each.name for each in views.outlets) if views and component.views else ()
    lines = f"runs {', '.join(dict.fromkeys(names))}", f"since {component.reason}"
    if names:
        id = boxes.graph.add(f"rows{number}", "rows", "RETE runtime", *lines)
        for node in map(network.nodes.__getitem__, component.nodes):
            if isinstance(node, AlphaNode):
                boxes.graph.connect(_alpha(boxes, node), id)
    return [(f"rows{number}", name) for name in names]
