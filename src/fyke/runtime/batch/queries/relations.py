"""What a query reads on columns: the live facts of a type, and the sets that last for one call."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.model.types import STRING
from fyke.network.dress import whole_state
from fyke.runtime.batch.column import NO_INTS, Column, column_from
from fyke.runtime.batch.facts import GIVEN, TIE, Columns, Facts, Table
from fyke.runtime.batch.kernels.ordering import count_earlier
from fyke.runtime.batch.key_table import KeyTable, first_of_each
from fyke.runtime.batch.keys import keys_of
from fyke.runtime.batch.memory import Departures, Memory
from fyke.runtime.batch.moments import Moments, order_by
from fyke.runtime.queries.plan import IDENTITY, Relation
from fyke.runtime.queries.watching import watch
from fyke.runtime.rete.entries import FACT, ORDER, VALUES, Entry
from fyke.runtime.rete.facts import WorkingMemory


class Stored(Memory):
    """A memory that no rule has, and that keeps every field."""

    def __init__(self, relation: Relation) -> None:
        super().__init__(whole_state(relation))
        self.relation = relation

    def identified(self, rows: Ints) -> Facts:
        return Facts(_Identified(self.facts().table), len(rows), rows)


class Dated(Stored):
    """The input facts of a type, which can be read as they stood at any step of the last batch."""

    def __init__(self, relation: Relation) -> None:
        super().__init__(relation)
        self.version = 0
        """How many changes came before that batch."""
        self.changes = Moments(NO_INTS, NO_INTS)
        """The step of each change in it, in order."""
        self.layout = 0
        """Counts the times that rows have moved."""

    @property
    def has_changed(self) -> bool:
        return bool(len(self.changes.time))

    def change(self, facts: Facts | None, departures: Departures | None) -> None:
        if not (facts or departures or self.has_changed):
            return
        self.version, size = self.version + len(self.changes.time), len(self)
        if self.gone_count:
            self.forget(0)
        self.layout += len(self) < size
        steps = [Moments(NO_INTS, NO_INTS)]
        if facts:
            self.add(facts)
            steps.append(facts.moments().steps())
        if departures:
            steps.append(self.depart(departures)[1])
        changes = Moments(*map(np.concatenate, zip(*steps, strict=True)))
        self.changes = changes if (order := order_by(changes)) is None else changes.take(order)

    def there_at(self, rows: Ints, steps: Moments) -> Mask:
        return self.arrivals().take(rows).precede(steps.steps(1)) & self.still_there(rows, steps)


def versions(facts: Sequence[Dated], steps: Moments) -> Ints:
    """How many changes of these types each step has seen, or the last batch's start if later."""
    found = np.full(len(steps.time), sum(each.version for each in facts))
    for each in facts:
        if each.has_changed:
            found += count_earlier(*each.changes, steps.time, 0, steps.tie + 1)
    return found


class Mirrored(Stored):
    """The facts of a type that rules write on the RETE runtime, copied over when they are read."""

    def __init__(self, relation: Relation, memory: WorkingMemory) -> None:
        super().__init__(relation)
        self._come: dict[int, Entry] = {}
        self._gone: list[int] = []
        watch(memory, relation, self._arrived, self._departed)

    def caught_up(self) -> Self:
        if self._come or self._gone:
            entries, gone = self._come.values(), np.array(self._gone, np.int64)
            columns = {
                each.name: column_from([entry[VALUES][at] for entry in entries], each.type)
                for at, each in enumerate(self.relation.fields)
            }
            columns[GIVEN] = column_from([entry[FACT].id for entry in entries], STRING)
            columns[TIE] = Column(np.array(list(self._come), np.int64))
            if entries:
                self.add(Facts(Columns(columns), len(entries)))
            moments = Moments(np.zeros_like(gone), gone)
            self.depart(Departures(moments, moments))
            self.forget(0)
            self._come, self._gone = {}, []
        return self

    def _arrived(self, entry: Entry) -> None:
        self._come[entry[ORDER]] = entry

    def _departed(self, entry: Entry) -> None:
        if self._come.pop(entry[ORDER], None) is None:
            self._gone.append(entry[ORDER])


class Temporary(Stored):
    """A set that only grows."""

    def __init__(self, relation: Relation) -> None:
        super().__init__(relation)
        self._seen = KeyTable()

    def update(self, columns: Sequence[Column], size: int) -> None:
        fields = self.relation.fields
        rows = np.arange(min(size, 1) - len(self))
        if fields:
            parts = [(column, each.type) for column, each in zip(columns, fields, strict=True)]
            codes = self._seen.codes(keys_of(parts, nulls_equal=True), add=True)
            rows = first_of_each(codes, len(self))
        if len(rows):
            named = {each.name: column for each, column in zip(fields, columns, strict=True)}
            self.add(Facts(Columns(named), len(rows), None if len(rows) == size else rows))


@dataclass(frozen=True, slots=True)
class _Identified:
    """No row moves during a call, so its number can be its identity."""

    table: Table

    @property
    def labels(self) -> Sequence[str]:
        return self.table.labels

    def gather(self, name: str, rows: Ints | None) -> Column | None:
        return Column(rows) if name == IDENTITY else self.table.gather(name, rows)
