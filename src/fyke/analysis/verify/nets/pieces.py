"""Cuts the two networks into pairs that are small enough to explore.

Derived facts enter the nets as input, so no rule's matches depend on another's. A large component
is therefore taken a rule at a time, with all the nodes that the rule shares.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from fyke.analysis.verify.likeness import likeness
from fyke.analysis.verify.nets.dress import upstream
from fyke.network import dress
from fyke.network.levels import split
from fyke.network.nodes import Network, Node, TerminalNode
from fyke.network.readers import needed

_TOGETHER = 6
"""The most terminals in one net."""


@dataclass(frozen=True, slots=True)
class Piece:
    terminals: tuple[TerminalNode, ...]
    rete: tuple[Node, ...]
    dress: dress.DressNetwork

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.rule.name for each in self.terminals))


def alike_pieces(network: Network) -> list[list[Piece]]:
    """Those of the components that are transformed, with alike ones together."""
    found: dict[Hashable, list[Piece]] = {}
    for piece in _pieces(network):
        found.setdefault(likeness([piece.rete, piece.dress]), []).append(piece)
    return list(found.values())


def _pieces(network: Network) -> Iterator[Piece]:
    for component in (each for each in network.components if each.runtime == "batch"):
        for level in split(network, component):
            transformed, every = dress.transform(network, level), level.terminals
            groups = [every] if len(every) <= _TOGETHER else [(each,) for each in every]
            parts = upstream(transformed, ([each.id for each in own] for own in groups))
            for own, part in zip(groups, parts, strict=True):
                yield Piece(own, tuple(network.nodes[id] for id in needed(network, own)), part)
