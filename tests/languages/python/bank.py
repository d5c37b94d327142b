"""A few types to write rules over, and a way to run those rules on the reference evaluator."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import Enum
from typing import Any

from fyke.languages.python import Definitions, program_of, record_of
from fyke.model.steps import Fact, Step
from fyke.model.times import DAWN, to_micros
from fyke.model.values import convert
from fyke.runtime.reference import ReferenceRuntime

START = datetime(2026, 7, 3, 23, 30, tzinfo=UTC)


class Channel(Enum):
    SHOP = "shop"
    WEB = "web"


@dataclass
class Place:
    lat: float
    lon: float


@dataclass
class Payment:
    ts: datetime
    card: str = "c1"
    amount: float = 0.0
    units: int = 1
    note: str | None = None
    online: bool = False
    channel: Channel = Channel.SHOP
    place: Place | None = None
    tags: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)

    @property
    def unit_price(self):
        return self.amount / self.units

    def exceeds(self, limit):
        return self.amount > limit


@dataclass
class Limit:
    card: str
    most: float


@dataclass
class Alert:
    ts: datetime
    card: str
    level: int = 1


def bank():
    rules = Definitions()
    rules.event(time="ts")(Payment)
    rules.event(time="ts")(Alert)
    rules.fact(key="card")(Limit)
    return rules


def pay(second=0, **fields):
    return Payment(START + timedelta(seconds=second), **fields)


def run(rules, *objects):
    """The output of one step for each object, whose ids are f0, f1, ..."""
    program, steps, clock = program_of(rules), [], DAWN
    for n, each in enumerate(objects):
        name, record = record_of(rules, each)
        declared = program.types[name]
        values = tuple(convert(record[f.name], f.type) for f in declared.fields)
        time = to_micros(each.ts) if declared.is_event else None
        clock = clock if time is None else time
        steps.append(Step(clock, [Fact(name, f"f{n}", values, time, time)]))
    output = ReferenceRuntime(program).apply(steps)
    assert not output.faults
    return output


def emitted(rules, *objects):
    """The fields of each change."""
    return [
        dict(zip((f.name for f in row.type.fields), row.values, strict=True))
        for row in run(rules, *objects).rows()
    ]


def value_of(compute, payment):
    """What an expression over one payment comes to."""
    rules = bank()

    @rules.rule
    def show(r, p: Payment):
        r.emit("Shown", value=compute(p))

    return emitted(rules, payment)[0]["value"]
