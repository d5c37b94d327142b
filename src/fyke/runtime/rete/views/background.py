"""The background knowledge: the rows that it gives views, and its statistics."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

from fyke.model.steps import Fact
from fyke.model.views import Atom, Given, Row, Views, base_of, constants_of
from fyke.runtime.rete.views.packets import triples_of
from fyke.runtime.rete.views.queues import Packet
from fyke.runtime.rete.views.relations import Relation
from fyke.runtime.rete.views.tables import Constants, Fixed

Pattern: TypeAlias = tuple[str, Constants]

_PATIENCE, _BACK_OFF = 256, 4


def given_rows(view: Given, background: Iterable[Fact]) -> dict[Row, int]:
    rows: dict[Row, int] = {}
    for fact in background:
        name, terms = fact.values
        if name is not None if view.graphs is None else name in view.graphs:
            triples = triples_of(terms)
            own = ((name, *each) for each in triples) if view.labelled else triples
            rows |= dict.fromkeys(own, 1)
    return rows


class Intrusions:
    """The patterns of precomputed joins that packets have turned out to match too.

    Such a join has lost the selective parts of its query, so packets could make it grow without
    bound. After some changes the views are planned again without it, each time after more.
    """

    def __init__(self) -> None:
        self.patterns: set[Pattern] = set()
        self.are_many = False
        self._left = self._patience = _PATIENCE

    def note(self, pattern: Pattern, row: Row, weight: int) -> None:
        self.patterns.add(pattern)
        self._left -= 1
        self.are_many = self._left <= 0

    def heed(self) -> None:
        self._left = self._patience = self._patience * _BACK_OFF
        self.are_many = False


class BackgroundStatistics:
    """The `Statistics` of the rows that views are fixed with, or have from their bases.

    It knows nothing of a pattern that packets match.
    """

    def __init__(
        self,
        views: Views,
        fixed: Mapping[str, Relation],
        live: Iterable[Packet],
        intrusions: Intrusions,
    ) -> None:
        self._bases = {each.name: base_of(each) or each.name for each in views.views}
        self._fixed, self._streamed = fixed, intrusions.patterns
        self._live = Fixed(dict.fromkeys(_triples(live), 1))

    def fan_out(self, atom: Atom, columns: tuple[int, ...]) -> float:
        constants = constants_of(atom)
        if (relation := self._fixed.get(atom.view)) is None:
            relation = self._fixed.get(self._bases.get(atom.view, ""))
            if relation is None or self._is_streamed(atom, constants):
                return 0.0
        return relation.alpha(constants).fan_out(columns)

    def _is_streamed(self, atom: Atom, constants: Constants) -> bool:
        is_live = len(atom.terms) == 3 and bool(self._live.having(constants))
        return is_live or (atom.view, constants) in self._streamed


def _triples(packets: Iterable[Packet]) -> Iterator[Row]:
    return (triple for each in packets if each.id is not None for triple in each.triples)
