"""Date and the classes of `java.time`, all in UTC. `now()` is the time of day, as in Java."""

import calendar
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from enum import Enum
from typing import Any

from fyke.languages.drl.java.library.numbers import INTEGER
from fyke.languages.drl.java.library.shelves import ANYTHING, SHELVES, Shelf, shelved
from fyke.languages.drl.java.library.strings import TEXT
from fyke.languages.drl.java.types import BOOLEAN, INT, LONG, OBJECT, STRING
from fyke.languages.drl.java.values.comparison import compare
from fyke.languages.drl.java.values.exceptions import Thrown
from fyke.languages.drl.java.values.instants import Instant, instant, parse_date, to_millis
from fyke.languages.drl.java.values.numbers import quotient, rest
from fyke.languages.drl.java.values.text import shown
from fyke.model.times import EPOCH, MICROSECOND

_LENGTHS = {
    "MILLIS": timedelta(milliseconds=1),
    "SECONDS": timedelta(seconds=1),
    "MINUTES": timedelta(minutes=1),
    "HOURS": timedelta(hours=1),
    "DAYS": timedelta(days=1),
    "WEEKS": timedelta(weeks=1),
}
_MONTHS = {"MONTHS": 1, "YEARS": 12}


@shelved("java.time.DayOfWeek")
class DayOfWeek(Enum):
    MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY, SATURDAY, SUNDAY = range(1, 8)


@shelved("java.time.Month")
class Month(Enum):
    JANUARY, FEBRUARY, MARCH, APRIL, MAY, JUNE = range(1, 7)
    JULY, AUGUST, SEPTEMBER, OCTOBER, NOVEMBER, DECEMBER = range(7, 13)


@shelved("ChronoUnit")
class ChronoUnit(Enum):
    MILLIS, SECONDS, MINUTES, HOURS, DAYS, WEEKS, MONTHS, YEARS = range(8)

    def between(self, start: object, end: object) -> int:
        a, b = (instant(_on_a_day(each)) for each in (start, end))
        if self.name in _LENGTHS:
            return _count(b - a, _LENGTHS[self.name])
        months = (b.year - a.year) * 12 + b.month - a.month
        order = compare((b.day, b.time()), (a.day, a.time()))
        return quotient(months + (order if order * months < 0 else 0), _MONTHS[self.name])


@shelved("java.util.concurrent.TimeUnit")
class TimeUnit(Enum):
    MILLISECONDS, SECONDS, MINUTES, HOURS, DAYS = list(_LENGTHS.values())[:5]

    def convert(self, count: int, unit: "TimeUnit") -> int:
        return _count(unit.value * count, self.value)


def _count(length: timedelta, unit: timedelta) -> int:
    return quotient(length // MICROSECOND, unit // MICROSECOND)


def _on_a_day(value: Any) -> Any:
    return datetime.combine(EPOCH, value) if isinstance(value, time) else value


def temporal(value: object) -> Any:
    """A date as it is, or the one that a record's text or number stands for."""
    return (parse_date(value) if isinstance(value, str) else None) or (
        value if isinstance(value, date | time) else instant(value)
    )


def moved(value: Any, count: Any, unit: ChronoUnit | None = None) -> Any:
    """Later by a number of units, a Duration or a Period."""
    if isinstance(value, time):
        return moved(_on_a_day(value), count, unit).time()
    if isinstance(count, Period):
        return moved(value, count._months, ChronoUnit.MONTHS) + timedelta(count._days)
    if unit is None or unit.name in _LENGTHS:
        return value + (count * _LENGTHS[unit.name] if unit else count)
    year, month = divmod(value.year * 12 + value.month - 1 + count * _MONTHS[unit.name], 12)
    return value.replace(year, month + 1, min(value.day, calendar.monthrange(year, month + 1)[1]))


@shelved("java.time.Period", new=False)
@dataclass(frozen=True)
class Period:
    _months: int
    _days: int

    def __neg__(self) -> "Period":
        return Period(-self._months, -self._days)

    def __str__(self) -> str:
        parts = zip((self.get_years(), self.get_months(), self._days), "YMD", strict=True)
        return "P" + ("".join(f"{count}{unit}" for count, unit in parts if count) or "0D")

    @staticmethod
    def between(start: object, end: object) -> "Period":
        a, b = instant(start).date(), instant(end).date()
        months = ChronoUnit.MONTHS.between(a, b)
        return Period(months, (b - moved(a, months, ChronoUnit.MONTHS)).days)

    @staticmethod
    def of(years: int, months: int, days: int) -> "Period":
        return Period(12 * years + months, days)

    @staticmethod
    def of_years(years: int) -> "Period":
        return Period(12 * years, 0)

    @staticmethod
    def of_months(months: int) -> "Period":
        return Period(months, 0)

    @staticmethod
    def of_days(days: int) -> "Period":
        return Period(0, days)

    def get_years(self) -> int:
        return quotient(self._months, 12)

    def get_months(self) -> int:
        return rest(self._months, 12)

    def get_days(self) -> int:
        return self._days

    def to_total_months(self) -> int:
        return self._months


def _is_legacy(value: object) -> bool:
    """Date counts years from 1900, and months from 0."""
    return type(value) is datetime and value.tzinfo is not None


def as_instant(value: object) -> Instant:
    at = instant(value)
    return Instant.combine(at.date(), at.time(), UTC)


def as_date(value: object) -> datetime:
    at = instant(value)
    return datetime.combine(at.date(), at.time(), UTC)


def as_local_time(value: Any) -> time:
    if isinstance(value, str) and not parse_date(value):
        try:
            return time.fromisoformat(value)
        except ValueError:
            raise Thrown("ClassCastException", f"{shown(value)} is not a time of day") from None
    return value if isinstance(value, time) else instant(value).time()


CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "Date": as_date,
    "Timestamp": as_date,
    "Instant": as_instant,
    "ZonedDateTime": as_instant,
    "OffsetDateTime": as_instant,
    "LocalDateTime": lambda value: as_date(value).replace(tzinfo=None),
    "LocalDate": lambda value: instant(value).date(),
    "LocalTime": as_local_time,
}
"""For each class, what makes any date, or its text, into one of that class."""


def _time_of(hour: int = 0, minute: int = 0, second: int = 0, nanos: int = 0) -> time:
    """Times are held to the microsecond."""
    return time(hour, minute, second, nanos // 1000)


def _date_time_of(year: int, month: int, day: int, *clock: int) -> datetime:
    return datetime.combine(date(year, month, day), _time_of(*clock))


_FROM_PARTS: dict[str, Callable[..., Any]] = {
    "LocalDate": date,
    "LocalTime": _time_of,
    "LocalDateTime": _date_time_of,
}


def _made(kind: Callable[..., Any]) -> Callable[..., Any]:
    def of(*parts: Any) -> Any:
        if isinstance(parts[0], date):
            return datetime.combine(*parts)
        try:
            return kind(*(each.value if isinstance(each, Month) else each for each in parts))
        except ValueError as error:
            raise Thrown("DateTimeException", str(error)) from None

    return of


def _parser(convert: Callable[[Any], Any]) -> Callable[..., Any]:
    def parse(given: str, formatter: Any = None) -> Any:
        try:
            return convert(formatter.parse(given) if formatter else given)
        except Thrown:
            raise Thrown("DateTimeParseException", f"Text '{given}' could not be parsed") from None

    return parse


def _new_date(first: Any = None, month: int | None = None, day: int = 1, *clock: int) -> datetime:
    if month is None:
        return as_date(to_millis(datetime.now(UTC) if first is None else first))
    hours, minutes, seconds = (*clock, 0, 0, 0)[:3]
    start = moved(datetime(1900 + first, 1, 1, tzinfo=UTC), month, ChronoUnit.MONTHS)
    return as_date(start + timedelta(day - 1, hours=hours, minutes=minutes, seconds=seconds))


def _mover(sign: int, unit: ChronoUnit) -> Callable[[Any, int], Any]:
    return lambda value, count: moved(value, sign * count, unit)


def _changer(part: str) -> Callable[[Any, int], Any]:
    return lambda value, given: value.replace(**{part: given})


def _ordered(wanted: int) -> Callable[[Any, Any], bool]:
    return lambda value, other: compare(value, other) == wanted


_any = Shelf("java.time.temporal.Temporal", extends=ANYTHING)
_any.has(BOOLEAN, after=_ordered(1), isAfter=_ordered(1), isEqual=_ordered(0))
_any.has(BOOLEAN, before=_ordered(-1), isBefore=_ordered(-1))
_any.has(BOOLEAN, isLeapYear=lambda value: calendar.isleap(value.year))
_any.has(STRING, format=lambda value, formatter: formatter.format(value))
_any.has(
    LONG,
    getTime=to_millis,
    toEpochMilli=to_millis,
    getEpochSecond=lambda value: to_millis(value) // 1000,
    toEpochSecond=lambda value, zone=None: to_millis(value) // 1000,
    toEpochDay=lambda value: (instant(value) - EPOCH).days,
)
_any.has(
    INT,
    getYear=lambda value: value.year - 1900 * _is_legacy(value),
    getMonthValue=lambda value: value.month,
    getDayOfYear=lambda value: value.timetuple().tm_yday,
    getDay=lambda value: value.isoweekday() % 7,
    lengthOfMonth=lambda value: calendar.monthrange(value.year, value.month)[1],
    **dict.fromkeys(("getDayOfMonth", "getDate"), lambda value: value.day),
    **dict.fromkeys(("getHour", "getHours"), lambda value: as_local_time(value).hour),
    **dict.fromkeys(("getMinute", "getMinutes"), lambda value: as_local_time(value).minute),
    **dict.fromkeys(("getSecond", "getSeconds"), lambda value: as_local_time(value).second),
)
_any.has(
    OBJECT,
    getMonth=lambda value: value.month - 1 if _is_legacy(value) else Month(value.month),
    getDayOfWeek=lambda value: DayOfWeek(value.isoweekday()),
    plus=moved,
    minus=lambda value, count, unit=None: moved(value, -count, unit),
    until=lambda a, b, unit=None: unit.between(a, b) if unit else Period.between(a, b),
    atZone=lambda value, zone: as_instant(value),
    atStartOfDay=lambda day, zone=None: (Instant if zone else datetime).combine(day, time(), zone),
    atTime=lambda day, *parts: datetime.combine(day, _time_of(*parts) if parts[1:] else parts[0]),
    toInstant=lambda value, zone=None: as_instant(value),
    withDayOfMonth=_changer("day"),
    **{f"with{part.title()}": _changer(part) for part in ("year", "month", "hour", "minute")},
    withSecond=_changer("second"),
    **{f"to{name}": run for name, run in CONVERSIONS.items() if name.startswith("Local")},
    **{f"plus{unit.name.title()}": _mover(1, unit) for unit in ChronoUnit},
    **{f"minus{unit.name.title()}": _mover(-1, unit) for unit in ChronoUnit},
)

for _name, *_held in (
    ("Date", datetime),
    ("java.sql.Timestamp", datetime),
    ("LocalDate", date),
    ("LocalDateTime", datetime),
    ("LocalTime", time),
    ("java.time.Instant", Instant),
    ("ZonedDateTime", Instant),
    ("OffsetDateTime", Instant),
):
    _shelf = Shelf(_name, *_held, extends=_any)
    _convert = CONVERSIONS[_shelf.name]
    _shelf.offers(
        _shelf.type,
        now=lambda zone=None, convert=_convert: convert(datetime.now(UTC)),
        parse=_parser(_convert),
        ofInstant=lambda value, zone, convert=_convert: convert(value),
        **{"from": _convert},
    )
    if _shelf.name in _FROM_PARTS:
        _shelf.offers(_shelf.type, of=_made(_FROM_PARTS[_shelf.name]))
    elif _held == [datetime]:
        _shelf.makes(_new_date)

SHELVES["LocalDate"].offers(OBJECT, ofEpochDay=lambda days: EPOCH.date() + timedelta(days))
SHELVES["LocalTime"].constants.update(MIDNIGHT=time(), NOON=time(12))
SHELVES["Instant"].constants.update(EPOCH=as_instant(0))
SHELVES["Instant"].offers(
    OBJECT, ofEpochMilli=as_instant, ofEpochSecond=lambda seconds: as_instant(1000 * seconds)
)
Shelf("ZoneId", extends=ANYTHING).offers(OBJECT, systemDefault=lambda: UTC)
Shelf("ZoneOffset", extends=ANYTHING).constants.update(UTC=UTC)

_duration = Shelf("java.time.Duration", timedelta, extends=ANYTHING)
_duration.constants.update(ZERO=timedelta())
_duration.offers(_duration.type, between=lambda a, b: instant(_on_a_day(b)) - instant(_on_a_day(a)))
_duration.has(LONG, getSeconds=lambda length: length // _LENGTHS["SECONDS"])
_duration.has(BOOLEAN, isZero=lambda d: not d, isNegative=lambda d: d < timedelta())
_duration.has(_duration.type, plus=moved, minus=lambda a, b: a - b, abs=abs)
for _title, _unit in zip(("Millis", "Seconds", "Minutes", "Hours", "Days"), TimeUnit, strict=True):
    _duration.offers(_duration.type, **{f"of{_title}": _unit.value.__mul__})
    _duration.has(LONG, **{f"to{_title}": lambda length, u=_unit: _count(length, u.value)})
    SHELVES["TimeUnit"].has(LONG, **{f"to{_title}": lambda given, n, u=_unit: u.convert(n, given)})

for _name in ("DayOfWeek", "Month"):
    SHELVES[_name].has(INT, getValue=lambda constant: constant.value)
for _shelf in (TEXT, INTEGER):
    _shelf.borrows.append((_any, temporal))
