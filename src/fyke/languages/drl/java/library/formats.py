"""`String.format` and `DecimalFormat`, in the English locale."""

import math
import re
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal, localcontext
from enum import Enum
from itertools import count
from typing import Any

from fyke.languages.drl.java.library.shelves import shelf_of, shelved
from fyke.languages.drl.java.values.exceptions import Thrown, sized
from fyke.languages.drl.java.values.numbers import decimal, number
from fyke.languages.drl.java.values.text import shown, text

_SPECIFIER = re.compile(r"(?s)%(?:(\d+)\$)?([-#+ 0,(]*)(\d+)?(?:\.(\d+))?(.?)")
_NUMBER_PATTERN = re.compile(r"([^#0,.]*)([#0,]*)(?:\.(0*)(#*))?([^#0,.;]*)")


@shelved("java.util.Locale", new=False)
class Locale:
    """Only the English ones, in which all text is written anyway."""


shelf_of(Locale).constants.update(dict.fromkeys(("ROOT", "ENGLISH", "US", "UK"), Locale()))


def formatted(template: Any, *values: Any) -> str:
    if isinstance(template, Locale):
        return formatted(*values)
    turns = count()

    def filled(found: re.Match[str]) -> str:
        index, flags, width, precision, conversion = found.groups("")
        if conversion in ("%", "n"):
            return "%" if conversion == "%" else "\n"
        position = int(index) - 1 if index else next(turns)
        if not 0 <= position < len(values):
            raise Thrown("IllegalFormatException", f"there is no argument for {found[0]}")
        size = sized(int(width or 0))
        places = sized(int(precision)) if precision else None
        body = _converted(values[position], conversion.lower(), flags, size, places)
        body = body.upper() if conversion.isupper() else body
        return body.ljust(size) if "-" in flags else body.rjust(size)

    return _SPECIFIER.sub(filled, template)


def _converted(value: Any, conversion: str, flags: str, width: int, places: int | None) -> str:
    if conversion == "b":
        return text(value is not None and value is not False)
    if conversion == "s" or value is None:
        return text(value)[:places]
    if conversion == "c":
        return value if isinstance(value, str) else chr(value)
    grouping = "," if "," in flags else ""
    if conversion in ("d", "x", "o") and type(value) is int:
        if value < 0 and conversion != "d":
            value %= 2**32 if value >= -(2**31) else 2**64
        digits = format(abs(value), grouping + conversion)
    elif conversion in ("f", "e") and type(value) in (int, float, Decimal):
        if not math.isfinite(value):
            return text(value)
        with localcontext(rounding=ROUND_HALF_UP):
            style = f"{grouping}.{6 if places is None else places}{conversion}"
            digits = format(decimal(value).copy_abs(), style)
        digits = re.sub(r"(?<=e[-+])\d+", lambda n: n[0].zfill(2) if value else "00", digits)
    else:
        raise Thrown("IllegalFormatException", f"%{conversion} cannot format {shown(value)}")
    if value < 0:
        before, after = ("(", ")") if "(" in flags else ("-", "")
    else:
        before, after = next((sign for sign in "+ " if sign in flags), ""), ""
    return before + digits.zfill(width - len(before + after) if "0" in flags else 0) + after


@shelved("java.text.DecimalFormat", "java.text.NumberFormat")
class DecimalFormat:
    def __init__(self, pattern: str = "#,##0.###") -> None:
        found = _NUMBER_PATTERN.fullmatch(pattern)
        if not found:
            raise Thrown("IllegalArgumentException", f"the pattern {pattern!r} is not supported")
        self._before, self._whole, self._always, self._optional, self._after = found.groups("")
        self._rounding: str = ROUND_HALF_EVEN

    def set_rounding_mode(self, mode: Enum) -> None:
        self._rounding = f"ROUND_{mode.name}"

    def format(self, value: object) -> str:
        exact = Decimal(number(value) * (100 if "%" in self._before + self._after else 1))
        style = f"{',' if ',' in self._whole else ''}.{len(self._always + self._optional)}f"
        with localcontext(rounding=self._rounding):
            whole, _, fraction = format(exact.copy_abs(), style).partition(".")
        fraction = fraction.rstrip("0").ljust(len(self._always), "0")
        least = self._whole.count("0") or (0 if self._always else 1)
        digits = whole.lstrip("0").zfill(least) + (f".{fraction}" if fraction else "")
        return f"{'-' if exact < 0 else ''}{self._before}{digits}{self._after}"
