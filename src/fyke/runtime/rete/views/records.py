"""Turns the difference that a step made to an answer into output, and into facts for rules."""

from fyke.model.changes import ChangeRow, Fault
from fyke.model.errors import EvaluationError
from fyke.model.ids import consequence_tag, encode, numberer
from fyke.model.steps import Fact, Retraction
from fyke.model.times import DAWN
from fyke.model.types import FactType
from fyke.model.views import Feed, Row
from fyke.runtime.rete.facts import WorkingMemory
from fyke.runtime.rete.views.answers import Difference


class Records:
    """Of one outlet. An id follows from a record's values and its number among its equals."""

    def __init__(self, kind: FactType, memory: WorkingMemory, types: dict[str, FactType]) -> None:
        self.type, self._memory, self._types = kind, memory, types
        self.last: tuple[int, int] = (DAWN, 0)
        """The time of its latest events, and how many steps have written some at that time."""
        self.numbered = numberer(consequence_tag(kind.name, 0, kind.name))
        self.ids: dict[tuple[Row, int], str] = {}
        """Of some records of the answer. It saves making them again for a withdrawal."""

    def id_of(self, record: tuple[Row, int]) -> str:
        return self.numbered(*record)

    def write_changes(self, difference: Difference, feed: Feed | None) -> None:
        kind, write, ids = self.type, self._memory.rows.append, self.ids
        name, new, numbered = kind.name, tuple.__new__, self.numbered
        for record in difference[0]:
            id = ids.pop(record, None) or self.id_of(record)
            write(new(ChangeRow, ("-", kind, id, name, None, None, (), record[0])))
            if feed:
                self.take_back(feed.type, id)
        for record in difference[1]:
            values, number = record
            ids[record] = id = numbered(values, number)
            write(new(ChangeRow, ("+", kind, id, name, None, None, (), values)))
            if feed:
                self.feed(feed, id, values)

    def write_events(
        self, difference: Difference, feed: Feed | None, time: int, causes: tuple[str, ...]
    ) -> None:
        kind, rows = self.type, self._memory.rows
        self.last = (time, self.last[1] + 1 if self.last[0] == time else 1)
        name, new, step = kind.name, tuple.__new__, b"".join(map(encode, self.last))
        for values, number in difference[1]:
            id = self.numbered(values, number, step)
            rows.append(new(ChangeRow, ("+", kind, id, name, time, time, causes, values)))
            if feed:
                self.feed(feed, id, values)

    def feed(self, feed: Feed, id: str, record: Row) -> None:
        """What holds before the clock is set has no time, and so is no event."""
        memory, is_event = self._memory, self._types[feed.type].is_event
        if is_event and memory.clock == DAWN:
            return
        try:
            values = tuple(read(None if at is None else record[at]) for at, read in feed.values)
        except EvaluationError as error:
            memory.output.faults.append(Fault(self.type.name, str(error), (id,)))
            return
        if not is_event:
            memory.admit(Fact(feed.type, id, values))
            return
        event = Fact(feed.type, id, values, memory.clock, memory.clock)
        if alphas := memory.selectors[feed.type](event):
            memory.receive(event, alphas)

    def take_back(self, kind: str, id: str) -> None:
        self._memory.take_back(Retraction(id, kind))
