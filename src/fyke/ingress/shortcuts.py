"""Compiles the commonest insertion: a record with exactly its type's fields, and no envelope.

The code gives what the general path would. Wherever that is in doubt it returns None, having
changed nothing, and the general path has the last word.
"""

from collections.abc import Callable, Collection
from datetime import UTC, datetime, timezone
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

from fyke.ingress.bookmarks import SESSION
from fyke.ingress.forms import Form
from fyke.ingress.instants import read_instant
from fyke.ingress.rejects import Invalid
from fyke.languages.python.classes import plain
from fyke.model import types as t
from fyke.model.steps import Fact
from fyke.model.times import EARLIEST, EPOCH, LATEST, MICROSECOND, UNITS, to_micros
from fyke.model.values import MAX_INT, MIN_INT
from fyke.runtime.rete.source import Source, tuple_of

if TYPE_CHECKING:
    from fyke.ingress.door import Door

Shortcut: TypeAlias = Callable[[Any, int], Fact | None]
"""Takes a dict and its position."""

_ZONES = ZoneInfo, timezone
_DOUBTS = KeyError, AttributeError, OverflowError, Invalid
_IS_HELD: dict[t.Type, str] = {
    t.BOOL: "type({0}) is bool",
    t.INT: f"type({{0}}) is int and {MIN_INT} <= {{0}} <= {MAX_INT}",
    t.FLOAT: "type({0}) is float",
    t.STRING: "type({0}) is str and {0}.isascii()",
}


class Event(NamedTuple):
    """The source of an event that has been let through. It also has the locals `id` and `end`."""

    values: list[str]
    """Its time may still be in another zone than UTC."""
    fact: str


def shortcut_of(form: Form) -> Shortcut | None:
    """`form` is for the type's own field names."""
    if not _is_usual(form):
        return None
    source = Source("record", "position")
    source.line(f"return {_write_reading(source, form, of_objects=False).fact}")
    return source.build()


def write_event(
    source: Source, door: "Door", type_name: str, attributes: Collection[str] | None
) -> Event | None:
    """Writes `insert` and `release` of the local `record`, where they give one step of just that.

    It is a dict, or else an object with these attributes. There may be no such code for the type.
    """
    form = door.form(type_name)
    if form is None or not form.kind.is_event or not _is_usual(form):
        return None
    if attributes is not None and set(attributes) != set(form.columns):
        return None
    own = source.bind(door)
    source.line(f"position = {own}.position + 1")
    event = _write_reading(source, form, of_objects=attributes is not None)
    arrivals = source.bind(door.arrivals)
    source.line(f"if not {own}.is_direct or end < {arrivals}.newest: return None")
    if form.kind.id:
        source.line(f"if not {own}.passed_once(position, {event.fact}): return None")
    else:
        source.line(f"{own}.passed(position, end)")
    return event


def _is_usual(form: Form) -> bool:
    kind = form.kind
    return (
        (form.id is None or kind.fields[form.id].type in (t.STRING, t.INT))
        and not (kind.open or kind.entry or form.exact)
        and form.columns == [each.name for each in kind.fields]
        and (kind.timing is None or kind.timing.is_point)
    )


def _write_reading(source: Source, form: Form, of_objects: bool) -> Event:
    fields, timed = form.kind.fields, form.edges[0] if form.kind.timing else None
    with source.block("try"):
        if of_objects:
            values = [source.let(source.attribute("record", each.name)) for each in fields]
        else:
            source.line(f"if len(record) != {len(fields)} or type(record) is not dict: return None")
            values = [source.let(f"record[{source.bind(each.name)}]") for each in fields]
        held = values.copy()
        for at, value in enumerate(values):
            if at != timed:
                _write_value(source, form, at, value, of_objects)
            elif fields[at].type is t.TIMESTAMP and not fields[at].check:
                held[at] = _write_timestamp(source, form, at, value, of_objects)
            else:
                _write_time(source, form, at, value, of_objects)
        if timed is None:
            source.line("end = None")
    source.line(f"except {source.bind(_DOUBTS)}: return None")
    if form.id is None:
        source.line(f"id = f'{SESSION}:{{position}}'")
    else:
        source.line(f"if {values[form.id]} is None or {values[form.id]} == '': return None")
        source.line(f"id = str({values[form.id]})")
    parts = f"{source.bind(form.kind.name)}, id, {tuple_of(held)}, end, end"
    return Event(values, f"{source.bind(Fact)}({parts})")


def _write_value(source: Source, form: Form, at: int, value: str, of_objects: bool) -> None:
    field, otherwise = form.kind.fields[at], "if True"
    if not field.check and field.type is t.TIMESTAMP:
        is_time, zones = f"type({value}) is {source.bind(datetime)}", source.bind(_ZONES)
        in_utc = f"{value} = {value}.astimezone({source.bind(UTC)})"
        source.line(f"if {is_time} and type({value}.tzinfo) in {zones}: {in_utc}")
        otherwise = "else"
    elif not field.check and field.type in _IS_HELD:
        otherwise = f"if not ({_IS_HELD[field.type].format(value)})"
    with source.block(otherwise):
        if of_objects:
            source.line(f"{value} = {source.bind(plain)}({value})")
        read = source.bind(form.readers[at])
        source.line(f"if {value} is not None: {value} = {read}({value}, position)")
        if not field.nullable:
            source.line(f"if {value} is None: return None")


def _write_timestamp(source: Source, form: Form, at: int, value: str, of_objects: bool) -> str:
    """Gives the source of the value in UTC, which most events never need."""
    anchor = source.bind(_Anchor())
    is_alike = f"type({value}) is {source.bind(datetime)} and {value}.tzinfo is {anchor}.zone"
    with source.block(f"if {is_alike} and not (since := {value} - {anchor}.local).days"):
        source.line(f"end = {anchor}.micros + (since.seconds * 1000000 + since.microseconds)")
    with source.block("else"):
        given = source.let(value)
        _write_value(source, form, at, value, of_objects)
        source.line(f"if {value} is None: return None")
        source.line(f"since, end = None, {anchor}.move({given}, {value})")
    return f"{value} if since is None else {anchor}.utc + since"


def _write_time(source: Source, form: Form, at: int, value: str, of_objects: bool) -> None:
    field, timing = form.kind.fields[at], form.kind.timing
    assert timing
    _write_value(source, form, at, value, of_objects)
    source.line(f"if {value} is None: return None")
    scaled = f"(end := {value} * {timing.unit})"
    if field.type is t.INT and timing.format is None:
        source.line(f"if not {EARLIEST} <= {scaled} <= {LATEST}: return None")
    elif field.type is t.FLOAT:
        source.line(f"if not {EARLIEST} < {scaled} < {LATEST}: return None")
        source.line("end = round(end)")
    elif field.type is t.TIMESTAMP:
        source.line(f"end = {source.bind(to_micros)}({value})")
    else:
        context = source.bind(form.contexts[at])
        source.line(f"end = {source.bind(read_instant)}({value}, {context}, position)")


class _Anchor:
    """A recent time. Those within a day after it are read as differences, which is quicker.

    Python subtracts times of one zone by their faces, so `local` has a fixed offset.
    """

    __slots__ = ("local", "micros", "utc", "zone")

    def __init__(self) -> None:
        self.zone: object = UTC
        self.local, self.utc, self.micros = EPOCH, EPOCH, 0

    def move(self, given: object, utc: datetime) -> int:
        """Takes a time as it was given and as it was read, and gives it in microseconds."""
        micros = (utc - EPOCH) // MICROSECOND
        has_a_day = micros + UNITS["d"] <= LATEST
        if (
            has_a_day
            and type(given) is datetime
            and (zone := given.tzinfo)
            and type(zone) in _ZONES
        ):
            self.zone, self.utc, self.micros = zone, utc, micros
            self.local = utc if zone.utcoffset(None) is None else given
        return micros
