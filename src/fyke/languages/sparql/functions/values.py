"""The value of a term, as a kind and a Python object, and the canonical term of a value."""

from collections.abc import Callable
from functools import partial
from typing import Any, Final, TypeAlias

from fyke.languages.sparql.functions import calendar, numerals
from fyke.model.caches import Recent
from fyke.model.terms import XSD, XSD_STRING, literal, literal_parts
from fyke.model.views import Cell

# Numbers come first, in the order of promotion. These are plain ints as enums are slow to read.
INTEGER, DECIMAL, FLOAT, DOUBLE, STRING, BOOLEAN = range(6)
DATE_TIME, DATE, TIME, YEAR_MONTH, DAY_TIME, DURATION = range(6, 12)
TAGGED, UNKNOWN, IRI, BLANK, ERROR = range(12, 17)
MOMENTS: Final = (DATE_TIME, DATE, TIME)
DURATIONS: Final = (YEAR_MONTH, DAY_TIME, DURATION)

Value: TypeAlias = tuple[int, Any]
"""A `TAGGED` string has its text and language. An `UNKNOWN` literal, which is ill-typed or of a
datatype that is not known, has its datatype."""

TRUE, FALSE = literal("true", f"{XSD}boolean"), literal("false", f"{XSD}boolean")

_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_FORMS: dict[int, tuple[str, Callable[[str], Any], Callable[[Any], str | None]]] = {
    INTEGER: ("integer", int, numerals.spell_integer),
    DECIMAL: ("decimal", numerals.read_decimal, numerals.spell_decimal),
    FLOAT: ("float", numerals.read_float, numerals.spell_float),
    DOUBLE: ("double", numerals.read_double, numerals.spell_double),
    BOOLEAN: ("boolean", _TRUTHS.get, lambda truth: "true" if truth else "false"),
    DATE_TIME: ("dateTime", calendar.read_date_time, calendar.spell_date_time),
    DATE: ("date", calendar.read_date, calendar.spell_date),
    TIME: ("time", calendar.read_time, calendar.spell_time),
    YEAR_MONTH: ("yearMonthDuration", calendar.read_year_month, calendar.spell_year_month),
    DAY_TIME: ("dayTimeDuration", calendar.read_day_time, calendar.spell_day_time),
    DURATION: ("duration", calendar.read_duration, calendar.spell_duration),
}


def _read_stamp(text: str) -> calendar.Moment | None:
    moment = calendar.read_date_time(text)
    return moment if moment and moment.zone is not None else None


DATATYPES: dict[str, tuple[int, Callable[[str], Any]]] = {
    **{XSD + name: (kind, read) for kind, (name, read, _) in _FORMS.items()},
    **{
        XSD + name: (INTEGER, partial(numerals.read_integer, *ends))
        for name, ends in numerals.INTEGER_RANGES.items()
    },
    XSD_STRING: (STRING, str),
    f"{XSD}dateTimeStamp": (DATE_TIME, _read_stamp),
}
"""For each known datatype, its kind, and what reads a text or gives None."""


def _read(cell: Cell) -> Value:
    if not isinstance(cell, str):
        return (ERROR, None) if cell is None else (BOOLEAN, cell)
    if cell[0] != '"':
        return (IRI, cell[1:-1]) if cell[0] == "<" else (BLANK, cell)
    text, datatype, language = literal_parts(cell)
    if language:
        return TAGGED, (text, language)
    if (known := DATATYPES.get(datatype)) and (value := known[1](text)) is not None:
        return known[0], value
    return UNKNOWN, datatype


value_of: Callable[[Cell], Value] = Recent(_read, 32_768).__getitem__


def spelling(kind: int, value: Any) -> str | None:
    """The canonical text of a value that is no string; None if it overflows."""
    return _FORMS[kind][2](value)


def term_from(kind: int, value: Any) -> str | None:
    name, _, spell = _FORMS[kind]
    text = spell(value)
    return None if text is None else f'"{text}"^^<{XSD}{name}>'


def date_time_of(micros: int) -> str:
    moment = calendar.Moment(micros * (calendar.SECOND // 10**6), 0)
    return f'"{calendar.spell_date_time(moment)}"^^<{XSD}dateTime>'


def promoted(kind: int, number: Any) -> Any:
    """A number as one of a kind that is no narrower. An int serves as a decimal."""
    if kind < FLOAT:
        return number
    return numerals.as_double(number) if kind == DOUBLE else numerals.as_float(number)
