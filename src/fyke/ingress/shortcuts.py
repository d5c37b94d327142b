"""Compiles the commonest insertion: a record with all its type's fields, and no envelope.

The code gives what the general path would. Wherever that is in doubt it returns None, having
taken nothing, and the general path has the last word.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

from fyke.ingress.bookmarks import SESSION
from fyke.ingress.catalogue import columns_for
from fyke.ingress.forms import Form
from fyke.ingress.instants import read_instant
from fyke.ingress.lull import Lull
from fyke.ingress.rejects import Invalid
from fyke.languages.python.classes import plain
from fyke.model import types as t
from fyke.model.steps import Fact
from fyke.model.times import EARLIEST, EPOCH, LATEST, MICROSECOND, to_micros
from fyke.model.values import MAX_INT, MIN_INT
from fyke.runtime.rete.source import Source, tuple_of

Shortcut: TypeAlias = Callable[[Any, int], Fact | None]
"""Takes a dict and its position."""

_MOST_SHAPES = 256
_ZONES = ZoneInfo, timezone
_NO_OFFSET = timedelta(0)
_DOUBTS = KeyError, AttributeError, OverflowError, Invalid
_IS_HELD: dict[t.Type, str] = {
    t.BOOL: "type({0}) is bool",
    t.INT: f"type({{0}}) is int and {MIN_INT} <= {{0}} <= {MAX_INT}",
    t.FLOAT: "type({0}) is float",
    t.STRING: "type({0}) is str and {0}.isascii()",
}


class Event(NamedTuple):
    """The source of an event that has been let through. Its id is in the local `id`."""

    values: list[str]
    """A time among them may have another name for UTC."""
    time: str
    """As the lull has it."""
    number: str
    """Its position, unless it has an id of its own; then that."""
    end: str
    fact: str


def shortcut_of(form: Form) -> Shortcut | None:
    """`form` is for the type's own field names."""
    if not _is_usual(form):
        return None
    source = Source("record", "position")
    with _reading(source, form, of_objects=False) as values:
        for at, value in enumerate(values):
            _write_value(source, form, at, value, of_objects=False)
        if form.kind.timing:
            _write_end(source, form, values[form.edges[0]])
        else:
            source.line("end = None")
    source.line(f"return {_fact(source, form, values, 'end')}")
    return source.build()


def write_event(
    source: Source, lull: Lull, type_name: str, attributes: Collection[str] | None
) -> Event | None:
    """Writes `insert` and `release` of the local `record`, where they give one step of just that.

    It is a dict, or else an object with these attributes. There may be no such code for the type.
    """
    form = lull.door.form(type_name)
    if form is None or not form.kind.is_event or not _is_usual(form):
        return None
    if attributes is not None and set(attributes) != set(form.columns):
        return None
    own, timed, of_objects = source.bind(lull), form.edges[0], attributes is not None
    is_stamped = form.kind.fields[timed].type is t.TIMESTAMP and not form.kind.fields[timed].check
    with _reading(source, form, of_objects) as values:
        held, time, end = values.copy(), "end", "end"
        if is_stamped:
            time = values[timed]
            _write_timestamp(source, form, own, time, of_objects)
            end = f"({time} - {own}.epoch) // {source.bind(MICROSECOND)}"
            held[timed] = f"{source.bind(EPOCH)} + ({time} - {own}.epoch)"
        else:
            source.line(f"if {own}.scale is not int and not {own}.begin(int): return None")
        source.line(f"position = {own}.position + 1")
        for at, value in enumerate(values):
            if not (is_stamped and at == timed):
                _write_value(source, form, at, value, of_objects)
        if not is_stamped:
            _write_end(source, form, values[timed])
    source.line(f"if {time} < {own}.last: return None")
    fact = _fact(source, form, held, end)
    if form.id is not None:
        fact = source.let(fact)
        source.line(f"if not {source.bind(lull.door)}.passed_once(position, {fact}): return None")
    source.line(f"{own}.position, {own}.last = position, {time}")
    return Event(values, time, "position" if form.id is None else "id", end, fact)


def _is_usual(form: Form) -> bool:
    kind = form.kind
    return (
        (form.id is None or kind.fields[form.id].type in (t.STRING, t.INT))
        and not (kind.open or kind.entry or form.exact)
        and form.columns == [each.name for each in kind.fields]
        and (kind.timing is None or kind.timing.is_point)
    )


def _adds_nothing(kind: t.FactType, keys: tuple[Any, ...]) -> bool:
    """Whether a record with these keys is read as one with only the type's fields."""
    return all(type(key) is str and key[:1] != "@" for key in keys) and all(
        columns_for(kind, each, keys)[:1] == [each.name] for each in kind.fields
    )


def _fact(source: Source, form: Form, values: list[str], end: str) -> str:
    parts = f"{source.bind(form.kind.name)}, id, {tuple_of(values)}, (end := {end}), end"
    return f"{source.bind(Fact)}({parts})"


@contextmanager
def _reading(source: Source, form: Form, of_objects: bool) -> Iterator[list[str]]:
    """Gives the locals of the values, which the block is to check. Then it sets `id`."""
    fields = form.kind.fields
    with source.block("try"):
        if of_objects:
            values = [source.let(source.attribute("record", each.name)) for each in fields]
        else:
            source.line("if type(record) is not dict: return None")
            adds_nothing = source.bind(lru_cache(_MOST_SHAPES)(partial(_adds_nothing, form.kind)))
            differs = f"len(record) != {len(fields)} and not {adds_nothing}(tuple(record))"
            source.line(f"if {differs}: return None")
            values = [source.let(f"record[{source.bind(each.name)}]") for each in fields]
        yield values
    source.line(f"except {source.bind(_DOUBTS)}: return None")
    if form.id is None:
        source.line(f"id = f'{SESSION}:{{position}}'")
    else:
        source.line(f"if {values[form.id]} is None or {values[form.id]} == '': return None")
        source.line(f"id = str({values[form.id]})")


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


def _write_timestamp(source: Source, form: Form, lull: str, value: str, of_objects: bool) -> None:
    """Brings the event's time and the lull to one zone."""
    is_time = f"type({value}) is {source.bind(datetime)}"
    with source.block(f"if not ({is_time} and {value}.tzinfo is {lull}.scale)"):
        with source.block(f"if not ({is_time} and {source.bind(_is_utc)}({value}.tzinfo))"):
            source.line(f"position = max({lull}.position, {lull}.door.position) + 1")
            _write_value(source, form, form.edges[0], value, of_objects)
            source.line(f"if {value} is None: return None")
        zone = source.let(f"{value}.tzinfo")
        source.line(f"if {zone} is not {lull}.scale and not {lull}.begin({zone}): return None")


def _is_utc(zone: object) -> bool:
    return zone is UTC or (type(zone) is ZoneInfo and zone.utcoffset(None) == _NO_OFFSET)


def _write_end(source: Source, form: Form, value: str) -> None:
    at, timing = form.edges[0], form.kind.timing
    field = form.kind.fields[at]
    assert timing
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
