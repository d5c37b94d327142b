"""A working memory that writes the journal.

Whatever is changed for an event's sake is noted in the lane that was last opened: by the event's
entry, by its timer, or by the judging of a match.
"""

import math
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from itertools import count
from typing import Any

from fyke.model.changes import ChangeRow
from fyke.model.rules import MAIN
from fyke.model.steps import Fact, Retraction
from fyke.model.times import DAWN
from fyke.model.types import FactType
from fyke.runtime.rete.agenda import Agenda
from fyke.runtime.rete.alpha import Alpha, Selector
from fyke.runtime.rete.entries import FACT, ORDER, Token
from fyke.runtime.rete.facts import WorkingMemory
from fyke.runtime.rete.marks import Marks
from fyke.runtime.rete.revision.journal import Arrival, Journal, LaneName
from fyke.runtime.rete.revision.numbering import ORDER_GAP, base_order, input_step
from fyke.runtime.rete.revision.past import Past
from fyke.runtime.rete.tables import Held, Origin, Table


class RevisableMemory(WorkingMemory):
    agenda: Agenda

    def __init__(
        self, types: dict[str, FactType], selectors: dict[str, Selector], horizon: int
    ) -> None:
        super().__init__(types, selectors)
        self.horizon, self.undo = horizon, self._note
        self.journal = Journal()
        self.lane_of: dict[Alpha, Callable[[Fact], LaneName]] = {}
        self.lane: LaneName = (-1, None)
        self.past = Past(self.live)
        self.read: set[str] = set()
        """The types that occurrences read."""
        self.retracted: set[str] = set()
        """The ids of results that a rewind did not find, as input had taken them away."""
        self._lost_results: OrderedDict[Held, int] = OrderedDict()
        """When input took each away."""
        self._sets = Marks(self, 0)
        self._serials = count(1)
        self._turn: tuple[float, int] | None = None

    @property
    def oldest_step(self) -> int:
        """The first that can still be revised."""
        return input_step(self.clock - self.horizon, 0)

    def resume(self, clock: int, orders: int) -> int:
        self.clock, self.step = clock, input_step(DAWN, 0) - 1
        return base_order(self.step)

    def prepare(self, step: int) -> None:
        """For a step that is about to be taken for the first time, and will count itself."""
        self.step, self._order = step - 1, count(base_order(step) + ORDER_GAP, ORDER_GAP)
        self._turn = self.agenda.turn = None

    def follow(self, order: int) -> None:
        """Has events enter just after this stream order, with numbers that no other has had."""
        self._order = map(order.__add__, self._serials)

    def lanes(self, event: Fact, alphas: Sequence[Alpha]) -> dict[LaneName, list[Alpha]]:
        found: dict[LaneName, list[Alpha]] = {}
        for alpha in alphas:
            found.setdefault(self.lane_of[alpha](event), []).append(alpha)
        return found

    def receive(self, event: Fact, alphas: Sequence[Alpha]) -> None:
        if event.end != self.clock:
            return  # It is late, and has been worked in.
        journal, place = self.journal, next(self._order)
        journal.events[event.type, event.id, event.end] = self.step, event
        journal.room -= 1
        for name, own in self.lanes(event, alphas).items():
            journal.lanes[name].arrivals.append(Arrival(self.step, place, event, own))
        super().receive(event, alphas)

    def enter(self, event: Fact, alphas: Sequence[Alpha]) -> None:
        entry, opened = (next(self._order), self.step, self.clock, event.values, event), self.lane
        for alpha in alphas:
            self.lane = self.lane_of[alpha](event)
            for sink in alpha.arrivals:
                sink(entry)
        self.lane = opened

    def retract(self, retraction: Retraction) -> None:
        if retraction.end is None:
            super().retract(retraction)

    def claim(self, name: Hashable) -> bool:
        if name in self._sets.since:
            return False
        self._sets.mark(name)
        return True

    def add(
        self,
        table: Table | None,
        fact: Fact,
        row: ChangeRow | None,
        origin: Origin | None,
        token: Token,
        lineage: tuple[int, ...] = (),
    ) -> Held:
        held = super().add(table, fact, row, origin, token, lineage)
        if row and row.end is not None:
            self._note(self._take_back, held)
        elif table and fact.type in self.read:
            self._record(held, held.entry[ORDER], True)
        return held

    def remove(self, held: Held) -> None:
        super().remove(held)
        if held.table and held.entry[FACT].type in self.read:
            self._record(held, next(self._order), False)

    def lose(self, held: Held) -> None:
        super().lose(held)
        if held.row and held.row.end is not None:
            lost = self._lost_results
            lost[held] = self.clock
            while next(iter(lost.values())) < self.clock - self.horizon:
                lost.popitem(last=False)

    def _note(self, undo: Callable[..., object], *arguments: Any) -> None:
        self.journal.lanes[self.lane].undoing.append((self.step, undo, arguments))

    def _take_back(self, held: Held) -> None:
        """Of a plain fact that an occurrence made, which nothing reads."""
        if held.entry[ORDER] in self.live:
            self.remove(held)
        elif held in self._lost_results:
            self.retracted.add(held.entry[FACT].id)

    def _record(self, held: Held, place: int, came: bool) -> None:
        if self.clock == DAWN:
            return
        agenda = self.agenda
        if agenda.turn is not None:
            # All that has the focus fires before any rule of MAIN, and so before any occurrence.
            is_main = agenda.firer is None or agenda.firer.controls.group == MAIN
            self._turn = (agenda.turn if is_main else -math.inf, next(self._serials))
            # The interruption ends the turn with this firing, so that turns tell firings apart.
            agenda.turn, agenda.interrupted = None, True
        self.past.record(self.step, place, self._turn, held, came)
        self.past.forget(self.oldest_step)
