"""Deals the facts that pass its members' filters to a family of rules that join.

A fact comes once for each member whose filter it passed, with that member's number and constants
as further fields. The facts stay in stream order.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fyke.columns.arrays import Ints
from fyke.network.nodes import MEMBER
from fyke.runtime.batch.alpha import Hits
from fyke.runtime.batch.column import Column
from fyke.runtime.batch.facts import Columns, Facts, chained
from fyke.runtime.batch.kernels.slabs import expand
from fyke.runtime.batch.moments import order_by

Share = tuple[Facts, Ints]
"""Facts in stream order, and the member that each is for."""


@dataclass(frozen=True, slots=True)
class Inlet:
    """A place of a family's alpha nodes that is not shared."""

    id: int
    """What its facts go by among those of the alpha nodes. It is negative."""
    alphas: Sequence[int]
    """Each member's."""
    constants: Columns


@dataclass(frozen=True, slots=True)
class _Tagged:
    facts: Facts
    members: Ints
    constants: Columns

    @property
    def labels(self) -> Sequence[str]:
        return self.facts.table.labels

    def gather(self, name: str, rows: Ints | None) -> Column | None:
        if name == MEMBER or name in self.constants.columns:
            members = self.members if rows is None else self.members[rows]
            return Column(members) if name == MEMBER else self.constants.gather(name, members)
        return (self.facts if rows is None else self.facts.take(rows)).optional(name)


def tagged(shares: Sequence[Share], constants: Columns) -> Facts:
    facts, members = shares[0]
    if len(shares) > 1:
        facts = chained([each for each, _ in shares])
        members = np.concatenate([each for _, each in shares])
        if (order := order_by(facts.moments())) is not None:
            facts, members = facts.take(order), members[order]
    return Facts(_Tagged(facts, members, constants), len(members))


def by_number(numbers: Ints) -> Iterator[tuple[int, Ints]]:
    """Each number that there is, with its rows in order."""
    if len(numbers):
        order = np.argsort(numbers, kind="stable")
        firsts = np.flatnonzero(np.diff(numbers[order], prepend=-1))
        yield from zip(numbers[order[firsts]].tolist(), np.split(order, firsts[1:]), strict=True)


class Inlets:
    """All those of one type."""

    def __init__(self, inlets: Sequence[Inlet], groups: Sequence[Sequence[int]]) -> None:
        """`groups` has the ids of the nodes in each group of alpha nodes."""
        self._inlets = inlets
        self._readers: dict[int, list[tuple[int, int]]] = defaultdict(list)
        """By alpha node of no group: an inlet's position, and a member."""
        for position, inlet in enumerate(inlets):
            for member, id in enumerate(inlet.alphas):
                self._readers[id].append((position, member))
        self._groups: list[tuple[Ints, Ints]] = []
        """Where each node's readers start, and those as two rows."""
        for ids in groups:
            own = [self._readers.pop(id, []) for id in ids]
            pairs = np.array([pair for each in own for pair in each], np.int64).reshape(-1, 2)
            self._groups.append((np.cumsum([0, *map(len, own)]), pairs.T.copy()))

    def deal(
        self, facts: Facts, passed: Mapping[int, Facts], hits: Sequence[Hits]
    ) -> dict[int, Facts]:
        """By inlet. `passed` has the facts of the nodes of no group, and `hits` each group's."""
        shares: dict[int, list[Share]] = defaultdict(list)
        for id in self._readers.keys() & passed.keys():
            for position, member in self._readers[id]:
                shares[position].append((passed[id], np.full(len(passed[id]), member)))
        for (firsts, (positions, members)), (rows, nodes) in zip(self._groups, hits, strict=True):
            if len(members) and len(rows):
                owners, readers = expand(firsts[nodes], firsts[nodes + 1])
                for position, own in by_number(positions[readers]):
                    shares[position].append((facts.take(rows[owners[own]]), members[readers[own]]))
        inlets = self._inlets
        return {inlets[n].id: tagged(own, inlets[n].constants) for n, own in shares.items()}
