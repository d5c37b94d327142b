"""Reads the settled views, for an explanation. It may add indexes, and changes no row."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from fyke.model.changes import ChangeRow
from fyke.model.views import Cell, Row
from fyke.runtime.rete.views.circuit import Circuit
from fyke.runtime.rete.views.knowledge import Observer
from fyke.runtime.rete.views.queues import Packet

if TYPE_CHECKING:
    from fyke.runtime.rete.runtime import ReteRuntime


class Inspection:
    """For a runtime of the explanation's own, which has views. They then never sleep."""

    def __init__(self, runtime: "ReteRuntime", observer: Observer) -> None:
        knowledge = runtime.knowledge
        assert knowledge
        self._knowledge, self._memory = knowledge, runtime.memory
        knowledge.observer = observer

    @property
    def clock(self) -> int:
        return self._memory.clock

    @property
    def _circuit(self) -> Circuit:
        assert self._knowledge.circuit
        return self._knowledge.circuit

    def has(self, view: str, row: Row) -> bool:
        return bool(self.copies(view, row))

    def copies(self, view: str, row: Row) -> int:
        table = self._circuit.relations[view].table
        if table.base and row in table.base.rows:
            return 1 if table.is_set else table.base.rows[row]
        return int(row in table.rows) if table.is_set else table.rows.get(row, 0)

    def having(
        self, view: str, columns: tuple[int, ...], cells: Sequence[Cell]
    ) -> tuple[Collection[Row], Collection[Row]]:
        """The rows with these cells: those of the background, and the others, oldest first."""
        relation = self._circuit.relations[view]
        base, own = relation.table.base, relation.table.rows
        if not columns:
            return base.rows if base else (), own
        key = cells[0] if len(cells) == 1 else tuple(cells)
        return (
            base.index((), columns).get(key, ()) if base else (),
            relation.alpha(()).index(columns).get(key, ()) if own else (),
        )

    def standing(self) -> Iterator[ChangeRow]:
        """The additions that the answers have come by, where outlets write changes."""
        for name, answer in self._circuit.answers.items():
            records = self._knowledge.outputs.records[name]
            for each in answer.records() if answer.outlet.writes == "changes" else ():
                yield ChangeRow(
                    "+", records.type, records.id_of(each), name, None, None, (), each[0]
                )

    def packets(self, window: str | None = None) -> list[Packet]:
        """Those that are live, or those in a window; oldest first."""
        if window is None:
            return self._knowledge.packets.live()
        return list(map(Packet._make, self._circuit.windows[window].members))
