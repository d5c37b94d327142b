"""Notes each packet of a replay, and counts the steps. Every replay gives them the same numbers."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from fyke.analysis.explain.views.matching import unified
from fyke.model.changes import ChangeRow
from fyke.model.steps import Fact
from fyke.model.views import Cell, Row, Term, Variable
from fyke.runtime.rete import ReteRuntime
from fyke.runtime.rete.views.inspection import Inspection
from fyke.runtime.rete.views.packets import triples_of

_MOST_SCANNED = 2_000


@dataclass(slots=True, eq=False)
class Arrival:
    fact: Fact
    time: int
    step: int | None
    """None if it was rejected as late."""
    removed: int | None = None

    @property
    def stream(self) -> Cell:
        return self.fact.values[0]  # type: ignore[no-any-return]


class Annals:
    """An `Observer`. Every replay gives the steps the same numbers."""

    state: Inspection

    def __init__(
        self, look: Callable[["Annals", Sequence[ChangeRow]], None], late: Sequence[Fact] = ()
    ) -> None:
        self._look, self.step = look, 0
        self.arrivals = [Arrival(each, each.end or 0, None) for each in late]
        self.by_id: dict[str, list[Arrival]] = defaultdict(list)
        self._by_term: dict[Cell, list[tuple[Row, Arrival]]] = defaultdict(list)
        self._indexed = 0
        self._told: tuple[Sequence[ChangeRow], int] = (), 0

    def attach(self, runtime: ReteRuntime) -> None:
        self.state = Inspection(runtime, self)

    def arrives(self, packet: Fact) -> None:
        self.arrivals.append(arrival := Arrival(packet, self.state.clock, self.step))
        self.by_id[packet.id].append(arrival)

    def removes(self, id: str) -> None:
        for each in self.by_id.get(id, ()):
            each.removed = self.state.clock if each.removed is None else each.removed

    def settled(self, rows: Sequence[ChangeRow]) -> None:
        (last, told), self._told = self._told, (rows, len(rows))
        self._look(self, rows[told if rows is last else 0 :])
        self.step += 1

    def having(self, terms: Sequence[Term]) -> Iterator[tuple[Row, Arrival]]:
        """The newest triples like this, whatever has become of them."""
        for arrival in self.arrivals[self._indexed :]:
            for triple in triples_of(arrival.fact.values[1]):
                for term in {*triple, None}:
                    self._by_term[term].append((triple, arrival))
        self._indexed = len(self.arrivals)
        known = [each for each in terms if not isinstance(each, Variable)] or [None]
        fewest = min((self._by_term.get(each, []) for each in known), key=len)
        recent = islice(reversed(fewest), _MOST_SCANNED)
        return (each for each in recent if unified(terms, each[0], {}) is not None)
