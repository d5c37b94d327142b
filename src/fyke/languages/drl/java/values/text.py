"""The text of a value, as Java's `String.valueOf` gives it."""

import math
from collections.abc import Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum

from fyke.languages.drl.java.values.instants import date_text


def text(value: object) -> str:
    if type(value) is str:
        return value
    match value:
        case None:
            return "null"
        case bool():
            return "true" if value else "false"
        case Enum():
            return value.name
        case int():
            return str(value)
        case float():
            return double_text(value)
        case Decimal():
            return str(value if value else value.copy_abs())
        case list() | tuple() | Set():
            return f"[{', '.join(map(text, value))}]"
        case Mapping():
            return "{" + ", ".join(f"{text(name)}={text(value[name])}" for name in value) + "}"
        case date() | time() | timedelta():
            return date_text(value)
    own = getattr(type(value), "toString", None)
    return str(own(value) if own else value)


def double_text(number: float) -> str:
    if 1e-3 <= abs(number) < 1e7 or number == 0:
        return float.__repr__(number)
    if not math.isfinite(number):
        return "NaN" if number != number else "Infinity" if number > 0 else "-Infinity"
    exact = Decimal(float.__repr__(abs(number)))
    digits = "".join(map(str, exact.as_tuple().digits)).rstrip("0")
    return f"{'-' if number < 0 else ''}{digits[0]}.{digits[1:] or 0}E{exact.adjusted()}"


def shown(value: object) -> str:
    """A value, briefly, for a message."""
    whole = f'"{value}"' if isinstance(value, str) else text(value)
    return whole if len(whole) <= 60 else f"{whole[:57]}..."
