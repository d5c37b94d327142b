"""A thousand rules, each with a limit for one sensor."""

from dataclasses import dataclass
from datetime import datetime

import fyke
from fyke import Rule

rules = fyke.RuleSet()


@rules.event(time="ts")
@dataclass
class Reading:
    ts: datetime
    sensor: int
    value: float


def watch(sensor: int, limit: int) -> None:
    @rules.rule(name=f"sensor_{sensor}")
    def too_high(r: Rule, reading: Reading) -> None:
        r.where(reading.sensor == sensor, reading.value > limit)
        r.emit("Match", sensor=reading.sensor, value=reading.value)


for number in range(1_000):
    watch(number, limit=95 + number % 5)
