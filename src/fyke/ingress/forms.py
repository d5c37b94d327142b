"""Makes facts of one type from records with one set of keys. The matching is done once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from numbers import Integral
from typing import Any

from fyke.ingress.catalogue import columns_for, columns_named
from fyke.ingress.instants import Context, read_instant, scaled
from fyke.ingress.rejects import Invalid, shown
from fyke.ingress.spelling import Spelling
from fyke.ingress.values import Read, default_of, natural_reader, reader_of, spelled_decimal
from fyke.io.records import ENVELOPE, Unpacked
from fyke.model import types as t
from fyke.model.errors import EvaluationError
from fyke.model.steps import Fact
from fyke.model.times import EPOCH, LATEST, MICROSECOND, format_instant, to_micros
from fyke.model.types import FactType, Field, Value
from fyke.model.views import PACKET

_LONGEST = 2**62


class Form:
    def __init__(
        self,
        kind: FactType,
        keys: Sequence[str],
        spelling: Spelling,
        timing_only: bool,
        exact: bool = False,
    ) -> None:
        """With `timing_only`, only the fields that give an event's interval are read.

        With `exact`, a fact's subject has its fields again, the decimals with their written places.
        """
        self.exact = exact
        timing = kind.timing or t.Timing()
        edges = [name for name in (timing.time, timing.end) if name]
        if kind.open:
            kind = replace(kind, fields=tuple(_time_fields(timing)))
        edges += [timing.duration] if timing.duration else []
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
            key: Context(spelling, key, timing.unit, timing.format, kind.name != PACKET.name)
            for key in ("@time", "@start", "@end")
        }
        if "@time" in keys and (digits := spelling.digits_format("@time")):
            self.envelope["@time"] = replace(self.envelope["@time"], format=digits)
        self.duration = kind.position(edges.pop()) if timing.duration else None
        """Which value tells how long after its start the event ends."""
        self.edges = [kind.position(name) for name in edges]
        """Which values are the start and the end. A point has one; none means the envelope."""
        self.id = None if kind.id is None else kind.position(kind.id)
        self._is_event, self._clocked, self._entry = kind.is_event, timing.clocked, kind.entry
        self._others = _open_members(kind, keys, spelling) if kind.open else None
        self.readers = [
            _reader(field, context)
            for field, context in zip(kind.fields, self.contexts, strict=True)
        ]
        self._blanks = [None if field.nullable else field.default for field in kind.fields]
        self._members = [
            (column, field if _defaults(field, column, spelling) else None, read)
            for field, column, read in zip(kind.fields, self.columns, self.readers, strict=True)
        ]

    def fact(self, record: Mapping[Any, object], position: int) -> Fact:
        """Its id is empty if the record has none. Raises Invalid.

        An event that is to take the clock's time has no start yet, and its length as its end.
        """
        values: list[Value] = []
        try:
            for column, absent, read in self._members:
                value = record.get(column)
                if value is not None:
                    value = read(value, position)
                elif absent:
                    value = default_of(absent, read, position)
                values.append(self._blanks[len(values)] if value is None else value)
        except Invalid as error:
            raise Invalid(f"{self.kind.fields[len(values)].name}: {error}") from None
        id = id_text(record["@id"]) if "@id" in record else ""
        if not id and self.id is not None:
            id = _field_text(values[self.id])
        fact = Fact(self.kind.name, id, tuple(values), None, None, 0, self._entry)
        if self._is_event:
            fact.start, fact.end = self._interval(record, values, position)
        if type(record) is Unpacked:
            fact.subject = record.subject
        elif self._others is not None:
            fact.subject = self._all_fields(record, position)
        elif self.exact:
            fact.subject = dict(self._as_written(record, values))
        if self._others is not None:
            fact.values = ()
        return fact

    def _all_fields(self, record: Mapping[Any, object], position: int) -> dict[str, Value]:
        fields = {}
        for name, column, read in self._others or ():
            try:
                fields[name] = None if (value := record[column]) is None else read(value, position)
            except Invalid as error:
                raise Invalid(f"{name}: {error}") from None
        return fields

    def _as_written(
        self, record: Mapping[Any, object], values: list[Value]
    ) -> Iterator[tuple[str, Value]]:
        """A default that was taken for a decimal is left out, to be made anew with its places."""
        members = zip(self.kind.fields, self.columns, self.contexts, values, strict=True)
        for field, column, context, value in members:
            if field.type is not t.DECIMAL or value is None:
                yield field.name, value
            elif (given := record.get(column)) is not None:
                yield field.name, spelled_decimal(given, context)

    def _length(self, values: list[Value], index: int) -> int:
        value = values[index] or 0
        if isinstance(value, int | float | Decimal) and 0 <= value <= _LONGEST:
            return scaled(value, self.contexts[index].unit)
        name = self.kind.fields[index].name
        raise Invalid(f"{name}: {shown(value)} is not a duration; write a number from 0 up")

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
    ) -> tuple[int | None, int]:
        length = 0 if self.duration is None else self._length(values, self.duration)
        if len(self.edges) == 1:
            start = self._edge(values, self.edges[0], position)
            end = start + length
        elif self.edges:
            start, end = (self._edge(values, index, position) for index in self.edges)
        else:
            given = {}
            for key, context in self.envelope.items():
                try:
                    if record.get(key) is not None:
                        given[key] = read_instant(record[key], context, position)
                except Invalid as error:
                    raise Invalid(f"{key}: {error}") from None
            if not given and self._clocked:
                return None, length
            if not given:
                raise Invalid("the event has no time; give @time, or @start and @end")
            any_time = next(iter(given.values()))
            start, end = given.get("@start", any_time), given.get("@end", any_time + length)
        if end > LATEST:
            raise Invalid("the event ends after the year 9999; check its duration")
        if end < start:
            raise Invalid(
                f"the event ends at {format_instant(end)}, before its start at "
                f"{format_instant(start)}; mend one of them"
            )
        return start, end


def _reader(field: Field, context: Context) -> Read:
    if (check := field.check) is None:
        return reader_of(field.type, context, field.optional)
    read = natural_reader(context) if field.type is t.ANY else reader_of(field.type, context)

    def checked(given: object, position: int) -> Value:
        try:
            check(value := read(given, position))
        except EvaluationError as error:
            raise Invalid(str(error)) from None
        return value

    return checked


def _defaults(field: Field, column: str | None, spelling: Spelling) -> bool:
    return column is None or spelling.textual or not field.nullable


def _time_fields(timing: t.Timing) -> Iterator[Field]:
    """Those of an open type, which declares no others."""
    for name in filter(None, (timing.time, timing.duration)):
        yield Field(name, t.ANY)


def _open_members(
    kind: FactType, keys: Sequence[str], spelling: Spelling
) -> list[tuple[str, str, Read]]:
    """The field that each key fills: one that the rules read, if it is spelled alike."""
    names = {key: str(key) for key in keys if key not in ENVELOPE}
    for name in (*(each.name for each in kind.fields), *dict(kind.columns)):
        if name not in names.values() and (found := columns_named([name], names)):
            names[found[0]] = name
    return [(name, key, natural_reader(Context(spelling, key))) for key, name in names.items()]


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
