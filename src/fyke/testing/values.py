"""Says whether an expected value is one that was output. It is read by the type of that one."""

import json
from base64 import b64decode
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

from fyke.ingress.rejects import Invalid
from fyke.io.jsonl import Spelled
from fyke.io.records import Text
from fyke.languages.python.classes import plain
from fyke.model.rules import Program
from fyke.model.times import MICROSECOND, parse_duration, to_datetime, to_micros

_DIGITS = 14
"""Floats are compared to so many significant digits, so that 0.1 + 0.2 is 0.3."""
_SPECIAL = ("NaN", "Infinity", "-Infinity")
_NUMBERS = (int, float, Decimal)
SCALARS = (bool, *_NUMBERS, str, bytes, date, timedelta, Enum, type(None))


class Term(str):
    """An RDF term in the answer of a query."""

    __slots__ = ()


class Values:
    def __init__(self, program: Program, time_of: Callable[[object], int]) -> None:
        """`time_of` reads a time as the rules' input would."""
        self._time_of, self._namespaces = time_of, dict[str, str]()
        if views := program.views:
            from fyke.analysis.explain.views.phrases import Phrases
            from fyke.analysis.explain.views.shapes import Shapes

            self._namespaces |= Phrases(views, Shapes(views)).wording.namespaces

    def fits(self, wanted: Any, found: Any) -> bool:
        """What is no plain value, such as `pytest.approx`, is asked with `==`."""
        if isinstance(wanted, Text) and isinstance(found, list | dict):
            with suppress(ValueError):
                wanted = json.loads(wanted)
        if isinstance(wanted, SCALARS):
            is_scalar = isinstance(found, SCALARS)
            return is_scalar and key_of(found) in self.keys(wanted, type(found))
        if isinstance(wanted, list | tuple):
            is_alike = isinstance(found, list) and len(found) == len(wanted)
            return is_alike and all(map(self.fits, wanted, found))
        if isinstance(wanted, Mapping):
            is_alike = isinstance(found, dict) and wanted.keys() <= found.keys()
            return is_alike and all(self.fits(each, found[name]) for name, each in wanted.items())
        if wanted == found:
            return True
        held = plain(wanted)  # A UUID, a set or a dataclass is not held as it was declared.
        return held is not wanted and self.fits(held, found)

    def keys(self, wanted: Any, kind: type) -> list[Hashable]:
        """The `key_of` each value of this type that a scalar can mean."""
        with suppress(ValueError, ArithmeticError, KeyError, Invalid):
            return list(map(key_of, self.readings(wanted, kind)))
        return []

    def readings(self, wanted: Any, kind: type) -> list[Any]:
        wanted = wanted.value if isinstance(wanted, Enum) else wanted
        is_text, is_untyped = isinstance(wanted, str), isinstance(wanted, Text)
        is_number = isinstance(wanted, _NUMBERS) and not isinstance(wanted, bool)
        if wanted is None or kind is type(None):
            return [None] * (kind is type(None) and (wanted is None or (is_untyped and not wanted)))
        if kind is Term:
            from fyke.analysis.explain.views.spelling import readings

            return list(map(Term, readings(wanted, self._namespaces)))
        if kind is datetime and (is_text or is_number):
            return [to_datetime(self._time_of(str(wanted) if is_text else wanted))]
        if kind is datetime and isinstance(wanted, date):
            return [wanted if isinstance(wanted, datetime) else datetime.combine(wanted, time())]
        if kind is timedelta and is_text:
            sign = -1 if wanted.startswith("-") else 1
            return [sign * MICROSECOND * parse_duration(wanted.removeprefix("-"))]
        if kind is bytes and is_text:
            return [b64decode(wanted, validate=True)]
        if kind is bool and is_untyped:
            return [{"true": True, "false": False}[wanted.strip().lower()]]
        if kind in _NUMBERS and (is_number or is_untyped or wanted in _SPECIAL):
            number = Decimal(wanted.text if isinstance(wanted, Spelled) else str(wanted))
            return [float(number) if kind is float else number]
        if kind is Decimal and is_text:
            return [Decimal(wanted)]
        return [wanted] if isinstance(wanted, kind) else []


def key_of(value: Any) -> Hashable:
    """Equal for scalars that count as the same."""
    if isinstance(value, float):
        return float, f"{value + 0.0:.{_DIGITS}g}"
    if isinstance(value, datetime):
        return datetime, to_micros(value)
    return type(value) is bool, value
