"""Turns the raw records of one source into changes, a record at a time."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

from fyke.ingress.catalogue import ANY_TYPE, Catalogue, columns_named
from fyke.ingress.echoes import Echoes
from fyke.ingress.forms import Form, id_text
from fyke.ingress.guard import Guard
from fyke.ingress.headers import check_header, misnamed, misread
from fyke.ingress.instants import Context, read_instant
from fyke.ingress.rejects import Counts, Invalid, Unamendable, shown
from fyke.ingress.spelling import Spelling
from fyke.ingress.triples import read_packet
from fyke.io.records import Matched, Reader, Unreadable
from fyke.model.errors import UsageError
from fyke.model.rejects import Reject
from fyke.model.steps import Fact, Retraction, positional_id
from fyke.model.types import FactType
from fyke.model.views import GRAPH, PACKET

Item: TypeAlias = tuple[int | None, tuple[Fact | Retraction, ...], int]
"""A record's time if it has one, its changes, and one of the marks below."""
ORDINARY, ADVANCE, CLOCKED, IDENTIFIED, AMENDS = range(5)
"""`ADVANCE` is a clock line. A `CLOCKED` event is yet to be given the clock's time, or the item's
if that is later. An `IDENTIFIED` one came with its id, and can be redelivered. `AMENDS` is a
retraction and the event that replaces what it takes away. Until `Revisions` has resolved it, only
such a retraction has an `end`."""

RecordOf: TypeAlias = Callable[[object], tuple[str, Mapping[str, object]]]

_MOST_FORMS = 4_096
_log = logging.getLogger("fyke")


@dataclass(frozen=True, slots=True)
class Setting:
    """What all the sources of one ingress share."""

    catalogue: Catalogue
    counts: Counts
    reject: Callable[[Reject], Reject]
    """Reports a reject, and gives it as it was reported."""
    year: int | None
    zone: ZoneInfo | None
    record_of: RecordOf | None
    guard: Guard
    now: int | None = None
    """The time that an event gets from the clock before any other has set it."""
    revise_within: int | None = None
    revise_late: bool = False
    redact: Callable[[Reject], Reject] = lambda reject: reject
    """Gives a reject as `reject` does, without reporting it."""
    on_release: Callable[[Any], object] | None = None
    """Is told the number of the source of each step that is released."""
    on_read: Callable[..., object] | None = None
    """As `Places.note`."""
    on_late: Callable[[Fact], object] | None = None
    """Is given a late event, just before its reject."""


class Decoder:
    def __init__(
        self,
        setting: Setting,
        reader: Reader,
        name: str,
        label: str,
        type_name: str | None,
        *,
        offset: int = 0,
        reference: bool = False,
        entry: str | None = None,
        bearer: str | None = None,
    ) -> None:
        """Rejects name the source `name`. Ids are made of `label` and `offset` plus the position.

        A `reference` source may hold plain facts only. `entry` and `bearer` are the entry point
        and the token of records that have none.
        """
        self.setting = setting
        self.reader = reader
        self.name, self.label, self.type, self.offset = name, label, type_name, offset
        self.reference = reference
        self._read = setting.catalogue.read
        self._packet_type = PACKET.name if setting.catalogue.reads_triples else None
        if self._packet_type:
            self._read = self._read - {GRAPH.name}
        self.spelling = Spelling(
            reader,
            name,
            setting.catalogue.numeric,
            setting.year,
            setting.zone,
            setting.guard.max_depth,
        )
        self._forms: dict[tuple[str, tuple[str, ...]], Form] = {}
        self._type_columns: dict[tuple[str, ...], str | None] = {}
        self.entry, self.bearer = entry, bearer
        self.access = None if reference else setting.guard.access
        self.echoes = Echoes(label) if setting.catalogue.reads_rejects and not reference else None
        header = reader.header
        if header is not None and "@type" not in header and "@op" not in header:
            if type_name in setting.catalogue.types:
                self.form(type_name, tuple(header))
            elif type_name is None and self.type_column(tuple(header)) is None:
                example = next(iter(sorted(self._read)), "TYPE")
                how = f'{{"{example}": rows}}' if name == "rows" else f"-i {example}={name}"
                raise UsageError(
                    f"{name} does not say what type its rows have; name one, as in {how}, "
                    "or add a column named type"
                )

    def under(self, setting: Setting) -> "Decoder":
        """One that carries on from here with other types."""
        own: dict[str, Any] = {"offset": self.offset, "entry": self.entry, "bearer": self.bearer}
        other = Decoder(setting, self.reader, self.name, self.label, self.type, **own)
        other.spelling.recall(self.spelling.learned())
        if other.echoes is not None and self.echoes is not None:
            other.echoes = self.echoes
        return other

    @property
    def by_rows(self) -> bool:
        """Whether columns are of no use for it, or an event may need the time of the row above."""
        catalogue = self.setting.catalogue
        if self.entry is not None or (catalogue.takes_objects and self.reader.objects):
            return True
        header = self.reader.header
        if self.type in catalogue.types and header is not None and "@type" not in header:
            return self.type in catalogue.open or self.type in catalogue.clocked
        all_open = bool(catalogue.open) and catalogue.open == catalogue.read
        return all_open or bool(catalogue.clocked)

    def decode(self, record: Any, position: int, type_name: str | None = None) -> Item | None:
        """None if the record is rejected, or skipped without moving the clock."""
        try:
            name: object = type_name or self.type
            fields = record
            if type(record) is not dict and not isinstance(record, Mapping):
                name, fields = self._unpacked(record)
            keys = tuple(fields)
            if (own := fields.get("@type")) is not None:
                name = own
            elif name is None and (column := self.type_column(keys)):
                name = fields[column]
            op = fields.get("@op")
            if self.access is not None:
                self.access.check(fields.get("@token") or self.bearer, self._aim(op, name, own))
            if op is None or op == "+":
                return self._insertion(name, keys, fields, position)
            return self._operation(op, name, keys, fields, position)
        except Invalid as error:
            self.reject(error.reason, str(error), position, record)
            return None

    def reject(self, reason: str, message: str, position: int, record: Any) -> None:
        if isinstance(record, Unreadable):
            # In a broken row of a table, there is no telling which cell was meant for the token.
            record = None if "@token" in (self.reader.header or ()) else record.text
        elif isinstance(record, Matched):
            record = record.line
        elif isinstance(record, Mapping):
            record = {key: value for key, value in record.items() if key != "@token"}
        reject = self.setting.reject(Reject(reason, message, self.name, position, record))
        if self.echoes is not None:
            self.echoes.add(self.offset + position, reject)

    def form(self, name: str, keys: tuple[str, ...]) -> Form:
        """For a declared type. Raises UsageError if a table lacks one of its columns."""
        if (form := self._forms.get((name, keys))) is None:
            kind = self.setting.catalogue.kind_of(name)
            assert kind is not None
            form = Form(
                kind,
                keys,
                self.spelling,
                name not in self._read,
                name in self.setting.catalogue.exact,
            )
            if name in self._read:
                self._check_keys(kind, keys)
            if self.reader.delimiter and len(keys) < len(self.reader.header or ()):
                self._check_short_row(form, len(keys))
            if len(self._forms) == _MOST_FORMS:
                self._forms.clear()
            self._forms[name, keys] = form
        return form

    def type_column(self, keys: tuple[str, ...]) -> str | None:
        if keys not in self._type_columns:
            if len(self._type_columns) == _MOST_FORMS:
                self._type_columns.clear()
            self._type_columns[keys] = next(iter(columns_named(["type"], keys)), None)
        return self._type_columns[keys]

    def _aim(self, op: object, name: object, own: object) -> object:
        """The one type that a record can change; None if there is no such type."""
        aim = None if op == "clock" else own if op == "-" else name
        aim = self.setting.catalogue.known_as(aim) if isinstance(aim, str) else aim
        untyped = self.setting.catalogue.reads_any and not (
            isinstance(aim, str) and aim in self._read
        )
        return None if op == "-" and untyped else aim

    def _check_keys(self, kind: FactType, keys: tuple[str, ...]) -> None:
        warned, header = self.setting.catalogue.warned, self.reader.header
        if header is not None:
            check_header(kind, header, self.name)
        if kind.name in warned:
            return
        warning = misnamed(kind, keys) if header is None else misread(kind, keys, self.spelling)
        if warning:
            warned.add(kind.name)
            _log.warning("%s: %s", self.name, warning)

    def _check_short_row(self, form: Form, cells: int) -> None:
        for field, column in zip(form.kind.fields, form.columns, strict=True):
            if column is None and not field.optional:
                raise Invalid(
                    f"{field.name}: the row ends after {cells} of "
                    f"{len(self.reader.header or ())} cells; add the rest, even if they are empty"
                )

    def _unpacked(self, record: object) -> tuple[str, Mapping[str, object]]:
        if isinstance(record, Unreadable):
            raise Invalid(record.message)
        try:
            if self.setting.record_of is not None:
                return self.setting.record_of(record)
        except UsageError:
            pass
        raise Invalid(f"{shown(record)} is not a record; give a dict or a declared class's object")

    def _insertion(
        self, name: object, keys: tuple[str, ...], fields: Mapping[str, object], position: int
    ) -> Item | None:
        if not isinstance(name, str) or not name:
            problem = "the record has no type" if not name else f"{shown(name)} names no type"
            raise Invalid(f"{problem}; give it a @type, or name one for the source: TYPE=PATH")
        own = name
        if name not in self._read:
            catalogue = self.setting.catalogue
            own = name = catalogue.known_as(name)
            if catalogue.reads_any and name not in catalogue.types:
                name = ANY_TYPE
            if name not in self._read:
                return self._skip(name, keys, fields, position)
        form = self._forms.get((name, keys)) or self.form(name, keys)
        fact = form.fact(fields, position)
        if own != name and type(fact.subject) is dict:
            fact.subject["@type"] = own
        if name == self._packet_type:
            if self.reference:
                raise Invalid("a packet is no background; give it as input, or as a Turtle file")
            read_packet(fact, fields, positional_id(self.label, self.offset + position))
        if self.reference and fact.start is not None:
            raise Invalid(f"{name} is an event, not a reference fact; give it as input instead")
        if form.kind.entries and (entry := fields.get("@entry", self.entry)) is not None:
            if not isinstance(entry, str):
                raise Invalid(f"@entry: {shown(entry)} is not the name of an entry point")
            fact.entry = None if entry in ("", "DEFAULT") else entry
            if (fact.entry or "") not in form.kind.entries:
                self.setting.counts.skipped[f"{own} at entry point {entry}"] += 1
                return None if fact.start is None else (fact.end, (), ORDINARY)
        mark = IDENTIFIED if fact.id and fact.end is not None else ORDINARY
        fact.id = fact.id or positional_id(self.label, self.offset + position)
        if fact.start is None and fact.end is not None:
            return None, (fact,), CLOCKED
        return fact.end, (fact,), mark

    def _skip(
        self, name: str, keys: tuple[str, ...], fields: Mapping[str, object], position: int
    ) -> Item | None:
        self.setting.counts.skipped[name] += 1
        kind = self.setting.catalogue.kind_of(name)
        if kind is None or not kind.is_event or self.reference:
            return None
        try:
            fact = self.form(name, keys).fact(fields, position)
        except Invalid:
            return None
        return None if fact.start is None else (fact.end, (), ORDINARY)

    def _operation(
        self, op: object, name: object, keys: tuple[str, ...], fields: Any, position: int
    ) -> Item | None:
        if op == "clock":
            if self.reference:
                raise Invalid("reference facts have no clock; give this line as input instead")
            return self.clock_time(fields.get("@time"), position), (), ADVANCE
        if op not in ("-", "~"):
            raise Invalid(f'@op: {shown(op)} is no operation; write "+", "-", "~" or "clock"')
        own = fields.get("@type")
        own = self.setting.catalogue.known_as(own) if isinstance(own, str) else own
        if isinstance(own, str) and own not in self._read and not self.setting.catalogue.reads_any:
            self.setting.counts.skipped[own] += 1
            return None
        if op == "-":
            if not (id := id_text(fields.get("@id"))):
                raise Invalid("a retraction needs the @id of what it retracts; add one")
            own = own if isinstance(own, str) and own in self._read else None
            mark = CLOCKED if self._ends_packet(own) else ORDINARY
            return None, (Retraction(id, own, self.name, position),), mark
        item = self._insertion(name, keys, fields, position)
        if item is None or not isinstance(fact := next(iter(item[1]), None), Fact):
            return item
        if fact.id == positional_id(self.label, self.offset + position):
            raise Invalid("an amendment needs the @id of what it amends; add one")
        if fact.type == self._packet_type:  # This is no revision: one goes now, and one comes.
            fact.start, fact.end = None, 0
            return item[0], (Retraction(fact.id, fact.type, self.name, position), fact), CLOCKED
        if fact.end is not None and self.setting.revise_within is None:
            raise Unamendable(
                f"the event {shown(fact.id)} cannot be amended without --revise-within "
                "(revise_within=); give it the time for which events may be revised"
            )
        changes = Retraction(fact.id, fact.type, self.name, position, fact.end), fact
        return item[0], changes, AMENDS if item[2] == IDENTIFIED else item[2]

    def _ends_packet(self, aim: str | None) -> bool:
        """Such a retraction is timed as a packet with no time is, or it would precede them all."""
        if self._packet_type is None or self.reference:
            return False
        types = self.setting.catalogue.types
        others = (types[e] for e in self._read if e in types)
        return aim == self._packet_type or (aim is None and all(e.is_event for e in others))

    def clock_time(self, value: object, position: int) -> int:
        if value is None:
            raise Invalid("a clock line needs a @time; add one")
        # A number is in the unit that all the event types share, if they do. DRL counts in ms.
        catalogue = self.setting.catalogue
        units = {kind.timing.unit for kind in catalogue.types.values() if kind.timing}
        units = units or {1_000 if catalogue.takes_objects else 1_000_000}
        unit = units.pop() if len(units) == 1 else 1_000_000
        context = Context(self.spelling, "@time", unit, is_declared=False)
        return read_instant(value, context, position)
