"""The most events of each type that come as input, as the user states it."""

import math
import re
from collections.abc import Collection, Iterable
from fractions import Fraction
from typing import NamedTuple

from fyke.analysis.checks.amounts import SECOND, Amount
from fyke.model.errors import UsageError, suggestion
from fyke.model.times import format_duration, parse_duration

_A_SECOND = 1_000_000
_WRITTEN = re.compile(r"([\d_,]{1,30}(?:\.\d{1,30})?(?:e-?\d\d?)?)\s*(?:/\s*(\S.*))?")
_UNITS = {"sec": "s", "second": "s", "min": "m", "minute": "m", "hour": "h", "day": "d"}


class Rate(NamedTuple):
    """At most so many events in any period of so many microseconds. They may come all at once."""

    events: int
    period: int

    def within(self, span: int | None) -> Amount:
        """Both ends of the span count. None is the whole stream."""
        if span is None:
            each_second = math.ceil(Fraction(self.events * _A_SECOND, self.period))
            return Amount.of(self.events) + Amount.of(each_second, SECOND)
        return Amount.of(self.events * (span // self.period + 1))

    def __str__(self) -> str:
        return f"{self.events:,}/{re.sub(r'^1(?=[a-z]+$)', '', format_duration(self.period))}"


def rate_of(given: object) -> Rate:
    """A bare number is for a second."""
    try:
        if isinstance(given, bool) or not (found := _WRITTEN.fullmatch(str(given).strip())):
            raise ValueError
        events, unit = Fraction(found[1].replace(",", "")), _UNITS.get(found[2], found[2] or "s")
        if (period := parse_duration(unit if unit[0].isdigit() else f"1{unit}")) <= 0:
            raise ValueError
    except ValueError:
        raise UsageError(
            f"{given!r} is not a rate; write the most events in some time, as in 1000/s or 5/10m"
        ) from None
    return Rate(1, int(period / events)) if 0 < events < 1 else Rate(math.ceil(events), period)


class Rates:
    def __init__(self, given: Iterable[tuple[str | None, object]], types: Collection[str]) -> None:
        """Each rate comes after the name of its type, or after None if it is for each other one."""
        self.stated = {name: rate_of(each) for name, each in given}
        for name in (each for each in self.stated if each is not None and each not in types):
            raise UsageError(f"rate: there is no event type {name!r}; {suggestion(name, types)}")

    def of(self, name: str, is_derived: bool = False) -> Rate:
        """A type that rules make needs none."""
        if rate := self.stated.get(name) or self.stated.get(None):
            return rate
        if is_derived:
            return Rate(0, _A_SECOND)
        raise UsageError(
            f"{name} has no rate; give it one, as in --rate {name}=100/s, or give a rate with no "
            "type, which is for each type that has none"
        )
