"""Makes facts of one type from records with one set of keys. The matching is done once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from numbers import Integral
from typing import Any

from fyke.ingress.catalogue import columns_for
from fyke.ingress.instants import Context, read_instant
from fyke.ingress.rejects import Invalid, shown
from fyke.ingress.spelling import Spelling
from fyke.ingress.values import reader_of
from fyke.model import types as t
from fyke.model.steps import Fact
from fyke.model.times import EPOCH, MICROSECOND, format_instant, to_micros
from fyke.model.types import FactType, Value


class Form:
    def __init__(
        self, kind: FactType, keys: Sequence[str], spelling: Spelling, timing_only: bool
    ) -> None:
        """With `timing_only`, only the fields that give an event's interval are read."""
        timing = kind.timing or t.Timing()
        edges = [name for name in (timing.time, timing.end) if name]
        if timing_only:
            kind = replace(kind, fields=tuple(f for f in kind.fields if f.name in edges), id=None)
        self.kind = kind
        self.candidates = [columns_for(kind, field, keys) for field in kind.fields]
        self.columns = [found[0] if found else None for found in self.candidates]
        self.contexts = []
        for field, column in zip(kind.fields, self.columns, strict=True):
            format = timing.format
            if format is None and column and field.type is t.TIMESTAMP:
                format = spelling.digits_format(column)
            self.contexts.append(Context(spelling, column or "", timing.unit, format))
        self.envelope = {
            key: Context(spelling, key, timing.unit, timing.format)
            for key in ("@time", "@start", "@end")
        }
        self.edges = [kind.position(name) for name in edges]
        """Which values are the start and the end. A point has one; none means the envelope."""
        self.id = None if kind.id is None else kind.position(kind.id)
        self._is_event = kind.is_event
        self.readers = [
            reader_of(field.type, context, field.optional)
            for field, context in zip(kind.fields, self.contexts, strict=True)
        ]
        self._members = [
            (column, field.default if column is None or spelling.textual else None, read)
            for field, column, read in zip(kind.fields, self.columns, self.readers, strict=True)
        ]

    def fact(self, record: Mapping[Any, object], position: int) -> Fact:
        """Its id is empty if the record has none. Raises Invalid."""
        values: list[Value] = []
        try:
            for column, absent, read in self._members:
                value = record.get(column)
                values.append(absent if value is None else read(value, position))
        except Invalid as error:
            raise Invalid(f"{self.kind.fields[len(values)].name}: {error}") from None
        id = id_text(record["@id"]) if "@id" in record else ""
        if not id and self.id is not None:
            id = _field_text(values[self.id])
        if not self._is_event:
            return Fact(self.kind.name, id, tuple(values))
        if len(self.edges) == 1:
            start = end = self._edge(values, self.edges[0], position)
        else:
            start, end = self._interval(record, values, position)
        return Fact(self.kind.name, id, tuple(values), start, end)

    def _edge(self, values: list[Value], index: int, position: int) -> int:
        value = values[index]
        if type(value) is datetime:
            return (value - EPOCH) // MICROSECOND
        try:
            if value is None:
                raise Invalid("the event has no time; fill it in")
            return read_instant(value, self.contexts[index], position)
        except Invalid as error:
            raise Invalid(f"{self.kind.fields[index].name}: {error}") from None

    def _interval(
        self, record: Mapping[str, object], values: list[Value], position: int
    ) -> tuple[int, int]:
        if self.edges:
            start, end = (self._edge(values, index, position) for index in self.edges)
        else:
            given = {}
            for key, context in self.envelope.items():
                try:
                    if record.get(key) is not None:
                        given[key] = read_instant(record[key], context, position)
                except Invalid as error:
                    raise Invalid(f"{key}: {error}") from None
            if not given:
                raise Invalid("the event has no time; give @time, or @start and @end")
            any_time = next(iter(given.values()))
            start, end = given.get("@start", any_time), given.get("@end", any_time)
        if end < start:
            raise Invalid(
                f"the event ends at {format_instant(end)}, before its start at "
                f"{format_instant(start)}; mend one of them"
            )
        return start, end


def id_text(value: object) -> str:
    """The value of `@id`; empty if there is none."""
    if value is None or (isinstance(value, str) and value.isascii()):
        return value or ""
    if isinstance(value, str) and not any("\ud800" <= each <= "\udfff" for each in value):
        return value
    if isinstance(value, Integral) and not isinstance(value, bool):
        return str(value)
    raise Invalid(f"@id: {shown(value)} is not an id; write text or a whole number")


def _field_text(value: Value) -> str:
    if isinstance(value, datetime):
        return format_instant(to_micros(value))
    if isinstance(value, bytes):
        return value.hex()
    return "" if value is None else f"{value:f}" if isinstance(value, Decimal) else str(value)
