"""Values, times and facts as short text, with no character that could steer a terminal."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal

from fyke.io.writers.terminal import printable
from fyke.model.times import (
    DAWN,
    EARLIEST,
    LATEST,
    MICROSECOND,
    UNITS,
    format_duration,
    format_instant,
    to_micros,
)
from fyke.model.types import FactType, Value
from fyke.model.values import EXACT

_WIDEST_VALUE = 60
_MOST_FIELDS = 8


def value_text(value: Value) -> str:
    match value:
        case None:
            return "null"
        case datetime():
            return time_text(to_micros(value))
        case timedelta():
            return format_duration(value // MICROSECOND)
        case Decimal():
            return f"{value.normalize(EXACT):f}"
        case list():
            text = f"[{', '.join(map(value_text, value[:_WIDEST_VALUE]))}]"
        case dict() if isinstance(value.get("name"), str) and "arg1" in value:
            arguments = (each for name, each in value.items() if name != "name")
            text = f"{value['name']}({', '.join(map(value_text, arguments))})"
        case dict():
            text = f"{{{', '.join(f'{name}: {value_text(v)}' for name, v in value.items())}}}"
        case _:
            text = repr(value)
    return printable(text if len(text) <= _WIDEST_VALUE else f"{text[: _WIDEST_VALUE - 3]}...")


def values_text(values: Mapping[str, Value]) -> str:
    return ", ".join(f"{name} = {value_text(value)}" for name, value in values.items())


def time_text(micros: int) -> str:
    """In UTC. A time on the first day of 1970 was surely given as a number of seconds."""
    micros = max(EARLIEST, min(micros, LATEST))
    if 0 <= micros < UNITS["d"]:
        return f"t={Decimal(micros).scaleb(-6).normalize():f}"
    day, time = format_instant(micros).removesuffix("Z").split("T")
    return day if time == "00:00:00" else f"{day} {time.rstrip('0') if '.' in time else time}"


def at_text(clock: int) -> str:
    """Empty before the clock's first reading."""
    return "" if clock == DAWN else f" at {time_text(clock)}"


def interval_text(start: int, end: int) -> str:
    if start == end:
        return f"at {time_text(end)}"
    first, last = time_text(start), time_text(end)
    day = first.partition(" ")[0]
    if not last.startswith(f"{day} "):
        return f"from {first} to {last}"
    return f"from {first}{' 00:00:00' * (first == day)} to {last.removeprefix(f'{day} ')}"


def fact_text(kind: FactType | str, data: Mapping[str, Value]) -> str:
    """As a call of its type, less the fields that give its time."""
    name, timing = (kind, None) if isinstance(kind, str) else (kind.name, kind.timing)
    own = {n: v for n, v in data.items() if not timing or n not in (timing.time, timing.end)}
    if list(own) == [f"arg{n + 1}" for n in range(len(own))]:
        values = list(own.values())
        while values and values[-1] is None:
            values.pop()
        parts = list(map(value_text, values))
    else:
        parts = [f"{field}={value_text(value)}" for field, value in own.items()]
    parts[_MOST_FIELDS:] = ["..."] * (len(parts) > _MOST_FIELDS)
    return printable(f"{name}({', '.join(parts)})" if parts else name)


def id_text(id: str) -> str:
    """The start of a hash is enough to ask about it."""
    return id[:12] if len(id) == 32 and not id.strip("0123456789abcdef") else printable(id)
