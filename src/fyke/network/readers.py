"""Which nodes each rule needs, and which rules need each node."""

from collections.abc import Iterator, Mapping, Sequence
from weakref import WeakKeyDictionary

from fyke.network.nodes import (
    JoinNode,
    Memory,
    Network,
    Node,
    QuantifierNode,
    TerminalNode,
    WaitNode,
    WindowNode,
)

_KNOWN: WeakKeyDictionary[Network, dict[int, list[str]]] = WeakKeyDictionary()


def needed(network: Network, terminals: Sequence[TerminalNode]) -> tuple[int, ...]:
    """Those terminals, and all the nodes that they read."""
    found: set[int] = set()
    unvisited = [each.id for each in terminals]
    while unvisited:
        if (id := unvisited.pop()) not in found:
            found.add(id)
            unvisited += _inputs(network.nodes[id])
    return tuple(sorted(found))


def _inputs(node: Node) -> Iterator[int]:
    match node:
        case WaitNode(alpha=alpha, partner=partner):
            yield from (alpha, partner.alpha) if partner else (alpha,)
        case Memory():
            yield node.source
        case JoinNode():
            yield from (node.left, node.lookup.memory)
        case TerminalNode():
            yield from (path.node for path in node.paths)
            for stage in node.stages:
                if isinstance(stage, QuantifierNode | WindowNode):
                    yield stage.lookup.memory


def readers_of(network: Network) -> Mapping[int, list[str]]:
    """Their names, by the node's id. It is worked out once for a network."""
    if network not in _KNOWN:
        readers: dict[int, dict[str, None]] = {}
        for terminal in (each for own in network.components for each in own.terminals):
            for id in needed(network, [terminal]):
                readers.setdefault(id, {})[terminal.rule.name] = None
        _KNOWN[network] = {id: list(names) for id, names in readers.items()}
    return _KNOWN[network]
