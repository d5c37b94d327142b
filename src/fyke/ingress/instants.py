"""Reads one time: a datetime, a date, a number of units since the epoch, or text."""

import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from numbers import Integral

from fyke.ingress.layouts import layout_of, month_of, offset_of, parts_of, year_of
from fyke.ingress.rejects import Invalid, shown
from fyke.ingress.spelling import NUMBERS, Spelling
from fyke.model.times import EARLIEST, EPOCH, LATEST, MICROSECOND
from fyke.model.values import EXACT

_UNITS = {1_000_000: "seconds", 1_000: "milliseconds", 1: "microseconds"}


@dataclass(frozen=True, slots=True)
class Context:
    """What it takes to read the values of one column."""

    spelling: Spelling
    column: str
    unit: int = 1_000_000
    format: str | None = None
    is_declared: bool = True
    """Whether a decorator can say how they are written, as none can for a packet or the clock."""

    def inside(self, member: str) -> "Context":
        """For what is nested in the column. That was JSON once, and is spelled as JSON is."""
        return Context(self.spelling.nested, f"{self.column}.{member}", self.unit, self.format)


def read_instant(value: object, context: Context, position: int) -> int:
    """Microseconds since the epoch. Raises Invalid."""
    if type(value).__name__ == "datetime64":
        value = value.astype("datetime64[us]").item()  # type: ignore[attr-defined]
    if isinstance(value, str):
        micros = _from_text(value.strip(), context, position)
    elif isinstance(value, datetime):
        micros = _from_datetime(value, context)
    elif isinstance(value, date):
        micros = _from_datetime(datetime(value.year, value.month, value.day), context)
    elif isinstance(value, bool) or not isinstance(value, int | float | Decimal | Integral):
        raise Invalid(f"{shown(value)} is not a time; write ISO 8601 text or a number")
    elif isinstance(value, int) and context.format not in (None, "%s") and abs(value) < 10**20:
        micros = _from_text(str(value), context, position)
    else:
        micros = scaled(value if isinstance(value, float | Decimal) else int(value), context.unit)
    if EARLIEST <= micros <= LATEST:
        return micros
    fix = 'name them on the decorator, as in unit="ms"'
    if not context.is_declared:
        fix = f"give it in {_UNITS.get(context.unit, 'the unit of the events')} since 1970"
    raise Invalid(
        f"{shown(value)} is outside the years 1 to 9999; if it counts smaller units, {fix}"
    )


def scaled(number: int | float | Decimal, unit: int) -> int:
    """Microseconds in so many units, to the nearest."""
    if isinstance(number, int):
        return number * unit
    if not math.isfinite(number) or abs(float(number)) > 1e30:
        raise Invalid(
            f"{shown(number)} is not a time; write a finite number within the years 1 to 9999"
        )
    return round(number * unit if isinstance(number, float) else EXACT.multiply(number, unit))


def _from_datetime(value: datetime, context: Context) -> int:
    if value.tzinfo is None:
        value = datetime.combine(value.date(), value.time(), context.spelling.zone or UTC)
    return (value - EPOCH) // MICROSECOND


def _from_text(text: str, context: Context, position: int) -> int:
    format = context.format
    own = format and layout_of(format)
    try:
        if format and not own:
            return _from_datetime(datetime.strptime(text, format), context)
    except ValueError:
        pass
    try:
        if text[4:5] == text[7:8] == "-" and not (own and own.fullmatch(text)):
            return _from_datetime(datetime.fromisoformat(text), context)
    except ValueError:
        pass
    if parts := parts_of(text, format):
        try:
            return _from_datetime(_from_parts(parts, text, context, position), context)
        except (ValueError, OverflowError) as error:
            advice = "check it" if "y" in parts else "give the log's year with --year"
            raise Invalid(f"{shown(text)} is not a real time ({error}); {advice}") from None
    if format not in (None, "%s"):
        raise Invalid(f"{shown(text)} does not fit format={format!r}; mend one or the other")
    if any(number.fullmatch(text) for number in NUMBERS.values()):
        bare = context.spelling.bare_number(text, context.column, whole=False)
        return scaled(Decimal(bare) if bare.lstrip("+-").isdigit() else float(bare), context.unit)
    other = ", or give its strptime format with format= on the decorator" * context.is_declared
    raise Invalid(f"{shown(text)} is not a time; write it as 2026-03-01T10:00:00Z{other}")


def _from_parts(parts: dict[str, str], text: str, context: Context, position: int) -> datetime:
    month, day = month_of(parts), int(parts.get("d", 1))
    if "a" in parts:
        day, month = int(parts["a"]), int(parts["b"])
        first = declared_day_first(context.format)
        if first is None:
            first = context.spelling.is_day_first(
                context.column, text, day, month, position, context.is_declared
            )
        if not first:
            day, month = month, day
    if not 1 <= month <= 12:
        raise ValueError("there is no such month")
    if "y" not in parts:
        year = context.spelling.years_of(context.column, context.format).of(position, month, day)
    else:
        year = year_of(parts["y"])
    hour = int(parts.get("H", 0))
    if "p" in parts:
        if hour > 12:
            raise ValueError("an hour before AM or PM must be at most 12")
        hour = hour % 12 + 12 * (parts["p"][0] in "Pp")
    zone = None
    if "z" in parts:
        if (offset := offset_of(parts["z"])) is None:
            raise ValueError("there is no such offset")
        zone = timezone(timedelta(minutes=offset))
    minute, second = int(parts.get("M", 0)), int(parts.get("S", 0))
    fraction = int(parts.get("f", "")[:6].ljust(6, "0"))
    return datetime(year, month, day, hour, minute, second, fraction, zone)


def declared_day_first(format: str | None) -> bool | None:
    if format is None or "%d" not in format or "%m" not in format or format[:2] in ("%Y", "%y"):
        return None
    return format.index("%d") < format.index("%m")
