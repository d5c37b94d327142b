"""Which rules need each node. It is worked out once for a network."""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

from fyke.network.levels import needed
from fyke.network.nodes import Network

_KNOWN: WeakKeyDictionary[Network, dict[int, list[str]]] = WeakKeyDictionary()


def readers_of(network: Network) -> Mapping[int, list[str]]:
    """Their names, by the node's id."""
    if network not in _KNOWN:
        readers: dict[int, dict[str, None]] = {}
        for terminal in (each for own in network.components for each in own.terminals):
            for id in needed(network, [terminal]):
                readers.setdefault(id, {})[terminal.rule.name] = None
        _KNOWN[network] = {id: list(names) for id, names in readers.items()}
    return _KNOWN[network]
