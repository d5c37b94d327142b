"""Reads the settled views, for an explanation. It may add indexes, and changes no row."""

import sys
from collections.abc import Collection, Iterator, Reversible, Sequence
from typing import TYPE_CHECKING, Protocol

from fyke.model.changes import ChangeRow
from fyke.model.steps import Fact, Retraction
from fyke.model.views import PACKET, Cell, Row
from fyke.runtime.rete.views.circuit import Circuit
from fyke.runtime.rete.views.packets import Packet

if TYPE_CHECKING:
    from fyke.runtime.rete.runtime import ReteRuntime


class Observer(Protocol):
    def arrives(self, packet: Fact) -> None: ...

    def removes(self, id: str) -> None:
        """There may be no such packet."""

    def settled(self, output: Sequence[ChangeRow]) -> None:
        """Once in each step, with what has been output since the last time, by any rule."""


class Inspection:
    """For a runtime of the explanation's own, which has views. They then never sleep."""

    def __init__(self, runtime: "ReteRuntime", observer: Observer) -> None:
        knowledge = runtime.knowledge
        assert knowledge
        self._knowledge, self._memory, self._observer = knowledge, runtime.memory, observer
        self._take_step, self._admit = knowledge.take_step, knowledge.admit
        self._told: tuple[list[ChangeRow], int] = [], 0
        vars(knowledge).update(take_step=self._step, admit=self._arrive)
        runtime._stepper.update_views = self._step
        runtime.memory.removers.append(self._remove)
        if runtime.sleep:
            runtime.sleep.until_try = sys.maxsize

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
            records = self._knowledge._outputs._records[name]
            for each in answer.records() if answer.outlet.writes == "changes" else ():
                yield ChangeRow(
                    "+", records.type, records.id_of(each), name, None, None, (), each[0]
                )

    def packets(self, window: str | None = None) -> Reversible[Packet]:
        """Those that are live, or those in a window; oldest first."""
        if window is None:
            return self._knowledge._packets.live
        return self._circuit.windows[window]._members

    def _step(self, by_timers: bool = False) -> None:
        self._take_step(by_timers)
        rows, (last, told) = self._memory.rows, self._told
        self._told = rows, len(rows)
        if self._knowledge.circuit:
            self._observer.settled(rows[told if rows is last else 0 :])

    def _arrive(self, packet: Fact) -> None:
        self._admit(packet)
        self._observer.arrives(packet)

    def _remove(self, retraction: Retraction) -> bool:
        if retraction.type in (None, PACKET.name):
            self._observer.removes(retraction.id)
        return False
