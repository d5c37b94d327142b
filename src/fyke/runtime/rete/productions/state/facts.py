"""Handles as JSON, less their objects, and their way back to the working memory's facts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from fyke.model.changes import ChangeRow
from fyke.model.literals import literal_of, value_of
from fyke.model.steps import Fact
from fyke.model.types import ANY, FactType, Field
from fyke.runtime.rete.facts import WorkingMemory
from fyke.runtime.rete.productions.handles import Handle
from fyke.runtime.rete.productions.state.parts import contents_of
from fyke.runtime.rete.tables import Held, Origin


class FactWriter:
    def __init__(self) -> None:
        self.shapes: list[Any] = []
        """The types of the records that may yet be withdrawn."""
        self._numbers: dict[int, int] = {}

    def written(self, handle: Handle, is_live: bool) -> dict[str, Any]:
        fact, held = handle.fact, handle.held
        saved: dict[str, Any] = {"type": fact.type, "id": fact.id}
        if fact.version:
            saved["version"] = fact.version
        if handle.entry:
            saved["entry"] = handle.entry
        if handle.kind.is_event:
            saved["interval"] = handle.start, handle.end
        if not is_live:
            saved["gone"] = True
        elif held.table if held else not handle.kind.is_event:
            saved["plain"] = True
        elif not held:
            saved["values"] = literal_of(fact.values)
        if is_live and held and held.row and held.origin and not held.origin.maker:
            saved["record"] = self._record(held.row, held.origin)
        return saved

    def _record(self, row: ChangeRow, origin: Origin) -> list[Any]:
        if id(row.type) not in self._numbers:
            self._numbers[id(row.type)] = len(self.shapes)
            self.shapes.append([row.type.name, _fields(row.type)])
        shape, values = self._numbers[id(row.type)], literal_of(row.values)
        return [shape, row.rule, row.start, row.end, row.causes, values, origin.rank, origin.emits]


class FactReader:
    def __init__(
        self, shapes: Iterable[Any], memory: WorkingMemory, types: Mapping[str, FactType]
    ) -> None:
        self._memory = memory
        self._shapes = [_shape(name, fields, types.get(name)) for name, fields in shapes]
        self._found: Counter[tuple[str, str]] = Counter()

    def read(self, saved: Mapping[str, Any]) -> tuple[Fact, Held | None, bool]:
        """Its newest version, what holds that, and whether the working memory has dropped it."""
        name, id, version = saved["type"], saved["id"], saved.get("version", 0)
        start, end = (None, None) if version else saved.get("interval", (None, None))
        values = tuple(value_of(saved.get("values", [])))
        fact = Fact(name, id, values, start, end, version, saved.get("entry"))
        held, is_dropped = None, False
        if "plain" in saved and (table := self._memory.tables.get(name)):
            held = next(iter(table.with_id(id)[self._found[name, id] :]), None)
            self._found[name, id] += 1
            is_dropped = held is None
        if "record" in saved:
            held = held or Held(None, (-1, 0, 0, values, fact), None, None, (), ())
            shape, rule, start, end, causes, given, rank, logical = saved["record"]
            record = tuple(causes), tuple(value_of(given))
            held.row = ChangeRow("+", self._shapes[shape], id, rule, start, end, *record)
            held.origin = Origin(rank, 0, logical)
        return held.entry[-1] if held else fact, held, is_dropped


def withdraw_logical(
    parts: Mapping[str, bytes], memory: WorkingMemory, types: Mapping[str, FactType]
) -> None:
    """For a change of rules that leaves no production."""
    contents = contents_of(parts)
    reader = FactReader(contents.get("shapes", ()), memory, types)
    for saved in contents.get("facts", ()):
        _, held, _ = reader.read(saved)
        if held and "logical" in saved:
            memory.take(held)


def _fields(kind: FactType) -> dict[str, str]:
    return {each.name: str(each.type) for each in kind.fields}


def _shape(name: str, fields: dict[str, str], now: FactType | None) -> FactType:
    """A withdrawal repeats its addition, even if the type has changed since."""
    if now and not now.open and [*_fields(now).items()] == [*fields.items()]:
        return now
    return FactType(name, tuple(Field(each, ANY) for each in fields), declared=False)
