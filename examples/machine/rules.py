"""Watches a machine's temperature, read every five minutes, for the signs of a failure.

    fyke run examples/machine/rules.py -i Reading=machine_temperature_system_failure.csv

The file is in the Numenta Anomaly Benchmark, under data/realKnownCause.
"""

from dataclasses import dataclass
from datetime import datetime

import fyke
from fyke import Rule

rules = fyke.RuleSet()

COLD, HOT, JUMP = 50, 103, 10


@rules.event(time="timestamp")
@dataclass
class Reading:
    timestamp: datetime
    value: float


@rules.rule
def sudden_rise(r: Rule, now: Reading, past: Reading) -> None:
    """The temperature leaps from one reading to the next, as it does at a restart."""
    previous = r.window(past, last=2, at=now).first(past.value)
    r.where(now.value - previous > JUMP)
    r.emit("SuddenRise", previous=previous, value=now.value)


@rules.rule
def stayed_cold(r: Rule, first: Reading, earlier: Reading, warmer: Reading) -> None:
    """The machine turns cold, and an hour later has not warmed up."""
    r.where(first.value < COLD)
    r.absent(earlier, earlier.value < COLD, before=first, within="5m")
    r.absent(warmer, warmer.value >= COLD, after=first, within="1h")
    r.emit("StayedCold", value=first.value)


@rules.rule
def running_hot(r: Rule, now: Reading, past: Reading) -> None:
    """The hot readings of the last day have just added up to an hour."""
    hot = r.window(past, past.value > HOT, last="1d", at=now)
    r.where(now.value > HOT, hot.count() == 12)
    r.emit("RunningHot", mean=hot.mean(past.value), peak=hot.max(past.value))
