"""Instants and durations as whole microseconds, and their Python and text forms."""

import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)

EARLIEST = (datetime.min.replace(tzinfo=UTC) - EPOCH) // MICROSECOND
LATEST = (datetime.max.replace(tzinfo=UTC) - EPOCH) // MICROSECOND
"""Instants lie in the years 1 to 9999, so adding a duration to one stays far inside int64."""

DAWN = -(2**62)
"""The clock before the first event: earlier than any instant."""

UNITS = {
    "w": 604_800_000_000,
    "d": 86_400_000_000,
    "h": 3_600_000_000,
    "m": 60_000_000,
    "s": 1_000_000,
    "ms": 1_000,
    "us": 1,
}
_PART = re.compile(r"\s*([0-9]+(?:\.[0-9]+)?)\s*(ms|us|w|d|h|m|s)\s*")


def to_micros(instant: datetime) -> int:
    """Microseconds since the epoch. A naive datetime is taken as UTC."""
    return ((instant if instant.tzinfo else instant.replace(tzinfo=UTC)) - EPOCH) // MICROSECOND


def to_datetime(micros: int) -> datetime:
    return EPOCH + MICROSECOND * micros


def format_instant(micros: int) -> str:
    """ISO 8601 in UTC, with six digits of fraction if there is any."""
    return to_datetime(micros).isoformat().replace("+00:00", "Z")


def parse_duration(given: object) -> int:
    """Microseconds in a timedelta or a text such as "1h30m". Raises ValueError with the fix."""
    if isinstance(given, timedelta):
        micros = given // MICROSECOND
    elif isinstance(given, str) and given and not _PART.sub("", given):
        micros = round(sum(Fraction(n) * UNITS[unit] for n, unit in _PART.findall(given)))
    else:
        raise ValueError(
            f"{given!r} is not a duration; write a timedelta, or a number with a unit such as "
            f'"90s" or "1h30m" (units: {", ".join(UNITS)})'
        )
    if not 0 <= micros <= LATEST - EARLIEST:
        raise ValueError(f"the duration {given!r} must be between zero and 9,998 years")
    return micros


def format_duration(micros: int) -> str:
    """The text that `parse_duration` reads back, with a sign if it is negative."""
    text, rest = "", abs(micros)
    for unit in ("d", "h", "m", "s", "ms", "us"):
        count, rest = divmod(rest, UNITS[unit])
        text += f"{count}{unit}" if count else ""
    return ("-" if micros < 0 else "") + (text or "0s")
