"""Values of any type: ordinary ones, and those next to a given one."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random

from fyke.model import types as t
from fyke.model.errors import EvaluationError
from fyke.model.times import to_datetime
from fyke.model.types import Type, Value
from fyke.model.values import convert

MONDAY = 1_767_571_200_000_000
"""Midnight before 5 January 2026, in UTC."""

_ORDINARY: dict[Type, list[Value]] = {
    t.BOOL: [False, True],
    t.INT: [0, 1, 1, 2, 3],
    t.FLOAT: [0.0, 1.0, 2.5, 10.0],
    t.DECIMAL: [Decimal(0), Decimal(1), Decimal("2.5")],
    t.STRING: ["a", "b", "c"],
    t.BYTES: [b"a", b"b"],
    t.TIMESTAMP: [to_datetime(MONDAY) + timedelta(hours=hours) for hours in (-1, 0, 30)],
    t.DURATION: [timedelta(seconds=seconds) for seconds in (0, 1, 60)],
    t.ANY: ["a", "b", 1, 2],
}
_REGEX_SIGNS = re.compile(r"\(\?\w*[:)]|\\b|\.\*|\{[\d,]*\}|[\\^$()*+?]")
_CLASSES = {r"\\d": "1", r"\\[wS]": "a", r"\\s": " ", r"\[(\w)[^]]*\]": r"\1"}


def ordinary(kind: Type, rng: Random) -> Value:
    """There are few of each type, so that facts share keys by chance."""
    if isinstance(kind, t.ListOf):
        return [ordinary(kind.item, rng) for _ in range(rng.randrange(3))]
    if isinstance(kind, t.Record):
        return {each.name: ordinary(each.type, rng) for each in kind.fields}
    return rng.choice(_ORDINARY[kind])


def near(value: Value, rng: Random) -> Value:
    """The value itself, or one on either side of it. For a list, one near an item."""
    if isinstance(value, list) and value:
        return near(rng.choice(value), rng)
    if isinstance(value, str):
        return rng.choice([value, value, value, f"{value}x", _matched_by(value, rng)])
    with suppress(ArithmeticError):
        if isinstance(value, datetime | timedelta):
            return value + timedelta(seconds=rng.choice([0, 1, -1, 3_600, -3_600, -86_400]))
        if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
            return rng.choice([value, value, value + 1, value - 1, value * 2, value // 2])
    return value


def numbered(value: Value, number: int) -> Value:
    """Another for each number, if it is a text or a number itself."""
    if isinstance(value, str):
        return f"{value}{number}"
    return value + number if type(value) in (int, float, Decimal) else value


def fitted(value: Value, kind: Type, present: Value, rng: Random) -> Value:
    """As a value of the type, or in some part of the `present` one. Raises EvaluationError."""
    if isinstance(kind, t.ListOf) and not isinstance(value, list | None):
        return [*(present or ())[-2:], fitted(value, kind.item, None, rng)]
    if isinstance(kind, t.Record) and kind.fields and not isinstance(value, dict | None):
        part, whole = rng.choice(kind.fields), present or ordinary(kind, rng)
        return {**whole, part.name: fitted(value, part.type, whole[part.name], rng)}
    if isinstance(value, float) and value - value != 0:
        raise EvaluationError("a trace could not spell it")
    if kind is t.ANY and type(value) not in (str, int, float, bool, type(None)):
        raise EvaluationError("a trace would spell it as a value of another type")
    return convert(round(value) if kind is t.INT and isinstance(value, float) else value, kind)


def _matched_by(pattern: str, rng: Random) -> str:
    """A guess at what the text would match if it were a regular expression."""
    text = rng.choice(pattern.split("|"))
    for signs, sample in _CLASSES.items():
        text = re.sub(
            rf"{signs}\{{(\d\d?)[,\d]*\}}",
            lambda m: m[0][: m[0].rindex("{")] * int(m.groups()[-1]),
            text,
        )
        text = re.sub(signs, sample, text)
    return _REGEX_SIGNS.sub("", text)
