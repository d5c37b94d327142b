"""Hands the facts of one type to the alpha nodes they pass, or straight to families of rules."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.model.expressions import Expr
from fyke.model.types import FactType
from fyke.network.nodes import TerminalNode
from fyke.runtime.batch.alpha import AlphaIndex, Group, Hits
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.family import FilterFamily, shape_of
from fyke.runtime.batch.inlets import Inlet, Inlets, by_number
from fyke.runtime.batch.kernels.slabs import expand
from fyke.runtime.batch.tokens import Tokens


@dataclass(slots=True)
class Selected:
    passed: dict[int, Facts] = field(default_factory=dict)
    """By alpha node, where there are any."""
    families: list[tuple[FilterFamily, Tokens]] = field(default_factory=list)


class Selector:
    def __init__(self, alphas: Mapping[int, tuple[Expr, ...]]) -> None:
        self._index = AlphaIndex(alphas)
        self._wanted = [np.ones(len(group.ids), np.bool_) for group in self._index.groups]
        self._families: list[list[tuple[FilterFamily, Ints]]] = [[] for _ in self._index.groups]
        """For each group: families, each with the first of its members at each node."""
        self._inlets: Inlets | None = None

    def adopt(self, terminals: Sequence[TerminalNode], types: dict[str, FactType]) -> set[int]:
        """Makes families of such rules as it can; each has one pattern, and no lookup or wait.

        Gives the ids of their terminals.
        """
        adopted: set[int] = set()
        for group, families in zip(self._index.groups, self._families, strict=True):
            place = {id: position for position, id in enumerate(group.ids)}
            shapes: dict[Hashable, list[TerminalNode]] = defaultdict(list)
            for terminal in terminals:
                if terminal.paths[0].node in place:
                    shapes[shape_of(terminal)].append(terminal)
            for members in (each for each in shapes.values() if len(each) > 1):
                members.sort(key=lambda terminal: place[terminal.paths[0].node])
                nodes = [place[each.paths[0].node] for each in members]
                families.append(
                    (FilterFamily(members, types), np.searchsorted(nodes, range(len(place) + 1)))
                )
                adopted.update(each.id for each in members)
        return adopted

    def connect(self, inlets: Sequence[Inlet]) -> None:
        """Of the families that join. Their facts are then among those that pass."""
        self._inlets = Inlets(inlets, [group.ids for group in self._index.groups])

    def serve_only(self, alphas: Mapping[int, object]) -> None:
        """Spares the work of listing the facts of the nodes that only families read."""
        self._wanted = [np.array([id in alphas for id in g.ids]) for g in self._index.groups]

    def select(self, facts: Facts, passes: dict[int, int] | None = None) -> Selected:
        """If it is given `passes`, it notes there how many facts pass each node."""
        selected = Selected(dict(self._index.singles(facts)))
        if passes is not None:
            passes |= {id: len(own) for id, own in selected.passed.items()}
        found = [group.hits(facts) for group in self._index.groups]
        if self._inlets:
            selected.passed |= self._inlets.deal(facts, selected.passed, found)
        for group, hits, wanted, families in zip(
            self._index.groups, found, self._wanted, self._families, strict=True
        ):
            if passes is not None:
                passes |= zip(group.ids, np.bincount(hits.nodes).tolist(), strict=False)
            selected.passed.update(_by_node(group, hits, wanted[hits.nodes], facts))
            for family, firsts in families:
                owners, members = expand(firsts[hits.nodes], firsts[hits.nodes + 1])
                if len(owners):
                    tokens = family.tokens(facts.take(hits.rows[owners]), members)
                    selected.families.append((family, tokens))
        return selected


def _by_node(group: Group, hits: Hits, wanted: Mask, facts: Facts) -> Iterator[tuple[int, Facts]]:
    if wanted.any():
        rows = hits.rows[wanted]
        for node, own in by_number(hits.nodes[wanted]):
            yield group.ids[node], facts.take(rows[own])
