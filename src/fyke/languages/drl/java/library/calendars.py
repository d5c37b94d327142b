"""Calendar, and the formats of dates, in UTC and in English."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from fyke.languages.drl.java.library.dates import ChronoUnit, as_date, moved
from fyke.languages.drl.java.library.shelves import shelf_of, shelved
from fyke.languages.drl.java.values.exceptions import Thrown
from fyke.languages.drl.java.values.instants import DAYS, MONTHS, month_number, to_millis
from fyke.model.times import EPOCH

_PIECE = re.compile(r"(?s)'((?:[^']|'')*)'|([A-Za-z])\2*|.")
_PARTS = {"y": "year", "u": "year", "M": "month", "d": "day", "H": "hour", "h": "hour"}
_PARTS |= {"m": "minute", "s": "second", "S": "microsecond"}
_WORDS = {"M": "[A-Za-z]+", "E": "[A-Za-z]+", "a": "[AaPp][Mm]"}
_WORDS |= dict.fromkeys("XZz", r"Z|UTC|GMT|[-+]\d\d(?::?\d\d)?")


@shelved("SimpleDateFormat", "java.text.DateFormat", "DateTimeFormatter")
class DateFormat:
    def __init__(self, pattern: str, locale: object = None) -> None:
        self._pieces: list[tuple[str, str]] = []
        """The letter of each field, or none, and its text."""
        for found in _PIECE.finditer(pattern):
            letter = found[2] or ""
            if letter and letter not in _PARTS and letter not in _WORDS:
                message = f"the letter {letter!r} of the date pattern {pattern!r} is not supported"
                raise Thrown("IllegalArgumentException", message)
            quoted = found[1] and found[1].replace("''", "'")
            self._pieces.append((letter, found[0] if quoted is None else quoted or "'"))

    @staticmethod
    def of_pattern(pattern: str, locale: object = None) -> "DateFormat":
        return DateFormat(pattern)

    def format(self, value: object) -> str:
        at = datetime.combine(EPOCH, value) if isinstance(value, time) else as_date(value)
        return "".join(
            _field(at, letter, len(run)) if letter else run for letter, run in self._pieces
        )

    def parse(self, given: str) -> datetime:
        letters = [letter for letter, _ in self._pieces]
        following = [*letters[1:], ""]
        pattern = "".join(map(_expected, self._pieces, following))
        try:
            if found := re.match(pattern, given):
                return _assembled(dict(zip(filter(None, letters), found.groups(), strict=True)))
        except ValueError:
            pass
        raise Thrown("ParseException", f'Unparseable date: "{given}"')


def _field(at: datetime, letter: str, width: int) -> str:
    if letter == "E" or (letter == "M" and width > 2):
        name = DAYS[at.weekday()] if letter == "E" else MONTHS[at.month - 1]
        return name if width > 3 else name[:3]
    if letter not in _PARTS:
        return {"a": "PM" if at.hour >= 12 else "AM", "X": "Z", "Z": "+0000", "z": "UTC"}[letter]
    value = getattr(at, _PARTS[letter])
    if letter in "yu" and width == 2:
        value %= 100
    return str({"h": value % 12 or 12, "S": value // 1000}.get(letter, value)).zfill(width)


def _expected(piece: tuple[str, str], following: str) -> str:
    letter, run = piece
    if not letter:
        return re.escape(run)
    if letter not in _PARTS or (letter == "M" and len(run) > 2):
        return f"({_WORDS[letter]})"
    return rf"(\d{{{len(run)}}})" if following in _PARTS else r"(\d{1,9})"


def _assembled(fields: dict[str, str]) -> datetime:
    parts: dict[str, Any] = {
        _PARTS[letter]: int(given) if given.isdigit() else month_number(given)
        for letter, given in fields.items()
        if letter in _PARTS
    }
    if len(fields.get("y", "")) == 2:
        parts["year"] += 2000
    if "h" in fields:
        parts["hour"] = parts["hour"] % 12 + 12 * (fields.get("a", "").upper() == "PM")
    parts["microsecond"] = 1000 * parts.get("microsecond", 0)
    zone = next((fields[letter] for letter in "XZz" if fields.get(letter, "Z")[0] in "+-"), "Z")
    return as_date(EPOCH.replace(**parts, tzinfo=time.fromisoformat(f"00:00{zone}").tzinfo))


shelf_of(DateFormat).constants.update(
    dict.fromkeys(("ISO_DATE", "ISO_LOCAL_DATE"), DateFormat("yyyy-MM-dd")),
    ISO_LOCAL_DATE_TIME=DateFormat("yyyy-MM-dd'T'HH:mm:ss"),
    BASIC_ISO_DATE=DateFormat("yyyyMMdd"),
)

_FIELDS: dict[str, tuple[int, ChronoUnit, Any]] = {
    "YEAR": (1, ChronoUnit.YEARS, lambda at: at.year),
    "MONTH": (2, ChronoUnit.MONTHS, lambda at: at.month - 1),
    "DATE": (5, ChronoUnit.DAYS, lambda at: at.day),
    "DAY_OF_MONTH": (5, ChronoUnit.DAYS, lambda at: at.day),
    "DAY_OF_YEAR": (6, ChronoUnit.DAYS, lambda at: at.timetuple().tm_yday),
    "DAY_OF_WEEK": (7, ChronoUnit.DAYS, lambda at: at.isoweekday() % 7 + 1),
    "HOUR": (10, ChronoUnit.HOURS, lambda at: at.hour % 12),
    "HOUR_OF_DAY": (11, ChronoUnit.HOURS, lambda at: at.hour),
    "MINUTE": (12, ChronoUnit.MINUTES, lambda at: at.minute),
    "SECOND": (13, ChronoUnit.SECONDS, lambda at: at.second),
    "MILLISECOND": (14, ChronoUnit.MILLIS, lambda at: at.microsecond // 1000),
}
_BY_NUMBER = {number: (unit, read) for number, unit, read in _FIELDS.values()}


@shelved("java.util.Calendar", "GregorianCalendar")
class Calendar:
    def __init__(self, *parts: int) -> None:
        self._at = as_date(to_millis(EPOCH if parts else datetime.now(UTC)))
        if parts:
            self.set(*parts)

    def __lt__(self, other: "Calendar") -> bool:
        return self._at < other._at

    def __le__(self, other: "Calendar") -> bool:
        return self._at <= other._at

    @staticmethod
    def get_instance() -> "Calendar":
        return Calendar()

    def get(self, field: int) -> int:
        return int(_BY_NUMBER[field][1](self._at))

    def add(self, field: int, count: int) -> None:
        self._at = moved(self._at, count, _BY_NUMBER[field][0])

    def set(self, *parts: int) -> None:
        """A field and its value; or the year, month and day, and perhaps the time."""
        if len(parts) == 2:
            self.add(parts[0], parts[1] - self.get(parts[0]))
            return
        year, month, day, *clock = parts
        first = moved(date(year, 1, 1), month, ChronoUnit.MONTHS)
        self._at = datetime.combine(first + timedelta(day - 1), self._at.timetz())
        for field, value in zip((11, 12, 13), clock, strict=False):
            self.set(field, value)

    def get_time(self) -> datetime:
        return self._at

    def set_time(self, value: object) -> None:
        self._at = as_date(value)

    set_time_in_millis = set_time

    def get_time_in_millis(self) -> int:
        return to_millis(self._at)

    def before(self, other: "Calendar") -> bool:
        return self < other

    def after(self, other: "Calendar") -> bool:
        return other < self


shelf_of(Calendar).constants.update(
    {name: number for name, (number, _, _) in _FIELDS.items()},
    **{name.upper(): number for number, name in enumerate(MONTHS)},
    **{name.upper(): (number + 1) % 7 + 1 for number, name in enumerate(DAYS)},
)
