"""Dates as values: their text forms, and the instant that each stands for. The zone is UTC.

A Date is an aware datetime, a LocalDateTime a naive one, and a LocalDate a date.
"""

import re
from datetime import UTC, date, datetime, time, timedelta

from fyke.languages.drl.java.values.exceptions import Thrown, null_pointer
from fyke.model.times import EPOCH

MILLISECOND = timedelta(milliseconds=1)
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_DRL_DATE = re.compile(r"(\d\d?)-([A-Za-z]{3,9})-(\d{4})(?: (\d\d?):(\d\d)(?::(\d\d))?)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Instant(datetime):
    """`java.time.Instant`, which differs from a Date in its text."""


def month_number(name: str) -> int:
    """Raises ValueError unless it is a month's English name, or three letters or more of it."""
    for number, month in enumerate(MONTHS, 1):
        if len(name) >= 3 and month.startswith(name.capitalize()):
            return number
    raise ValueError(f"{name!r} is not a month")


def parse_date(text: str) -> date | None:
    """What "27-Oct-2009" or a text in ISO 8601 means; None for any other."""
    try:
        if found := _DRL_DATE.fullmatch(text):
            day, month, year, hour, minute, second = found.groups("0")
            start = date(int(year), month_number(month), int(day))
            clock = time(int(hour), int(minute), int(second))
            return datetime.combine(start, clock) if found[4] else start
        if _ISO_DATE.match(text):
            return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    except ValueError:
        pass
    return None


def instant(value: object) -> datetime:
    """A date of any class, its text or a number of milliseconds, as a Date."""
    found = parse_date(value) if isinstance(value, str) else value
    if isinstance(found, datetime):
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    if isinstance(found, date):
        return datetime.combine(found, time(), UTC)
    if isinstance(found, int | float) and not isinstance(found, bool):
        return EPOCH + MILLISECOND * found
    if value is None:
        raise null_pointer("take the time of")
    raise Thrown("ClassCastException", f'{value!r} is not a date such as "27-Oct-2009" or ISO 8601')


def to_millis(value: object) -> int:
    return value if type(value) is int else (instant(value) - EPOCH) // MILLISECOND


def date_text(value: date | time | timedelta) -> str:
    match value:
        case Instant():
            return f"{value.date()}T{_clock_text(value.time(), 'seconds')}Z"
        case datetime() if value.tzinfo:
            at = instant(value)
            names = f"{DAYS[at.weekday()][:3]} {MONTHS[at.month - 1][:3]}"
            return f"{names} {at:%d %H:%M:%S} UTC {at.year}"
        case datetime():
            return f"{value.date()}T{date_text(value.time())}"
        case time():
            return _clock_text(value, "seconds" if value.second else "minutes")
        case timedelta():
            return _duration_text(value)
    return value.isoformat()


def _clock_text(clock: time, least: str) -> str:
    if clock.microsecond:
        least = "microseconds" if clock.microsecond % 1000 else "milliseconds"
    return clock.isoformat(least)


def _duration_text(length: timedelta) -> str:
    sign = "-" if length < timedelta() else ""
    hours, rest = divmod(abs(length), timedelta(hours=1))
    minutes, rest = divmod(rest, timedelta(minutes=1))
    seconds = f"{rest.total_seconds():f}".rstrip("0").rstrip(".")
    parts = ((str(hours), "H"), (str(minutes), "M"), (seconds, "S"))
    return "PT" + ("".join(f"{sign}{n}{unit}" for n, unit in parts if n != "0") or "0S")
