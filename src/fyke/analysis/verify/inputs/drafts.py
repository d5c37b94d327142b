"""Facts that are still being made up. A draft always holds what ingress could have read."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from random import Random

from fyke.analysis.verify.inputs.palette import Palette
from fyke.analysis.verify.inputs.values import MONDAY, fitted, near, ordinary
from fyke.model import types as t
from fyke.model.errors import EvaluationError
from fyke.model.steps import Fact
from fyke.model.times import UNITS, format_instant, to_datetime, to_micros
from fyke.model.types import FactType, Field, Value
from fyke.model.values import convert

SECOND = UNITS["s"]
LONGEST = 20 * 365 * UNITS["d"]
"""No input reaches a longer time bound."""


@dataclass(slots=True, eq=False)
class Draft:
    kind: FactType
    values: dict[str, Value]
    start: int
    end: int
    """For a plain fact, about when it is wanted."""
    tie: int
    """What orders the drafts of one instant."""
    entry: str | None = None

    @property
    def grain(self) -> int:
        """Its times are multiples of this."""
        if not (timing := self.kind.timing):
            return 1
        if timing.format:
            return SECOND
        own = (each.type for each in self.kind.fields if each.name in self.time_fields)
        is_counted = timing.duration or any(each not in (t.TIMESTAMP, t.STRING) for each in own)
        return timing.unit if is_counted or timing.unit < SECOND else 1

    @property
    def time_fields(self) -> tuple[str | None, ...]:
        timing = self.kind.timing
        return (timing.time, timing.end, timing.duration) if timing else ()

    def set(self, name: str, value: Value, rng: Random) -> None:
        """Does nothing if the field cannot have the value."""
        own = next((each for each in self.kind.fields if each.name == name), Field(name, t.ANY))
        if value is not None or (own.nullable and name != self.kind.id):
            with suppress(EvaluationError):
                value = fitted(value, own.type, self.values.get(name), rng)
                if own.check and value is not None:
                    own.check(value)
                self.values[name] = value

    def fact(self, id: str = "") -> Fact:
        kind, values = self.kind, dict(self.values)
        for name, micros in zip(self.time_fields, (self.start, self.end, None), strict=False):
            if name:
                values[name] = self._spelled(name, micros)
        held = tuple(values.get(each.name, each.default) for each in kind.fields)
        if kind.id and values.get(kind.id) is not None:
            id = str(values[kind.id])
        start, end = (self.start, self.end) if kind.is_event else (None, None)
        subject = values if kind.open else None
        return Fact(kind.name, id, held, start, end, 0, self.entry or kind.entry, subject)

    def _spelled(self, name: str, instant: int | None) -> Value:
        """With no instant, its duration."""
        assert self.kind.timing
        kind = next((each.type for each in self.kind.fields if each.name == name), t.ANY)
        micros = self.end - self.start if instant is None else instant
        if kind is t.TIMESTAMP:
            return to_datetime(micros)
        if kind is t.DURATION:
            return to_datetime(micros) - to_datetime(0)
        if kind is t.STRING:
            spelling = self.kind.timing.format
            return to_datetime(micros).strftime(spelling) if spelling else format_instant(micros)
        return convert(micros // self.kind.timing.unit, kind)


@dataclass(slots=True)
class Drafter:
    """What the scenes of one input share."""

    palette: Palette
    rng: Random
    slips: float
    """How likely each condition is to be just missed."""
    crowd: int
    """The most events that are made up for one window."""
    bounds: list[int] = field(default_factory=list)
    """The time bounds of the scenes so far."""
    origin: int = MONDAY

    def slip(self) -> bool:
        return self.rng.random() < self.slips

    def note(self, *bounds: int | None) -> None:
        self.bounds += (abs(each) for each in bounds if each and 1_000 < abs(each) < LONGEST)

    def aim_at(self, value: Value) -> None:
        """Lets the input be about an instant that a rule names."""
        if isinstance(value, datetime) and 1900 < value.year < 2200 and self.origin == MONDAY:
            self.origin = to_micros(value) + self.rng.choice([-2, 0, 2]) * SECOND

    def bound(self) -> int:
        return self.rng.choice(self.bounds or [8 * SECOND])

    def instant(self) -> int:
        return self.origin + self.rng.randrange(5) * (self.bound() // 8)

    def draft(self, kind: FactType, entry: str | None = None) -> Draft:
        draft = Draft(kind, {}, self.origin, self.origin, self.rng.randrange(1_000), entry)
        for each in kind.fields:
            draft.set(each.name, self.value(kind, each), self.rng)
            if each.name not in draft.values:
                draft.set(each.name, ordinary(each.type, self.rng), self.rng)
        return draft

    def value(self, kind: FactType, own: Field) -> Value:
        rng, constants = self.rng, self.palette.constants.get((kind.name, own.name))
        if own.name == kind.id:
            number = rng.randrange(1_000)
            return f"k{number}" if own.type is t.STRING else number
        if constants and rng.random() < 0.6:
            return near(rng.choice(constants), rng)
        return None if self.slip() and rng.random() < 0.3 else ordinary(own.type, rng)
