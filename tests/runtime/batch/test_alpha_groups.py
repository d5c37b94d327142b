"""Rules that differ only in an integer find it by position if those lie close, else by hash."""

import operator
from dataclasses import dataclass

import pytest

import fyke
from fyke.model.values import MAX_INT, MIN_INT


@dataclass
class Reading:
    ts: int
    sensor: int | None


@pytest.mark.parametrize(
    "sensors",
    [
        (-2, 0, 1, 5),
        (0, 1, 2, 10**9),
        range(MIN_INT, MIN_INT + 4),
        range(MAX_INT - 3, MAX_INT + 1),
        range(MAX_INT - 4, MAX_INT),
    ],
)
def test_each_rule_gets_its_own_sensor(sensors):
    rules = fyke.RuleSet()
    rules.event(time="ts")(Reading)
    for number, sensor in enumerate(sensors):

        def own(r: fyke.Rule, reading: Reading, sensor=sensor):
            r.where(reading.sensor == sensor)
            r.emit("Seen", sensor=sensor)

        rules.rule(name=f"rule_{number}")(own)
    given = [None, MIN_INT, MAX_INT, *range(-4, 8), *sensors]
    readings = [{"ts": n, "sensor": each} for n, each in enumerate(given)]
    seen = rules.run({"Reading": readings}, runtime="batch").table("Seen")["sensor"]
    assert seen.to_pylist() == [each for each in given if each in list(sensors)]


@dataclass
class Sample:
    ts: int
    sensor: int
    floor: int
    level: int | None


@pytest.mark.parametrize("name", ["eq", "ne", "lt", "le", "gt", "ge"])
def test_a_further_comparison_is_made_with_each_rules_own_constant(name):
    rules, holds, limits = fyke.RuleSet(), getattr(operator, name), (MIN_INT, -1, 0, 7, MAX_INT)
    rules.event(time="ts")(Sample)
    for number, limit in enumerate(limits):

        def own(r: fyke.Rule, sample: Sample, number=number, limit=limit):
            r.where(sample.sensor == number, sample.floor >= number, holds(sample.level, limit))
            r.emit("Seen", at=sample.ts)

        rules.rule(name=f"rule_{number}")(own)
    given = [(s, f, v) for s in range(-1, 6) for f in (-1, 2, 9) for v in (None, 6, 8, *limits)]
    samples = [{"ts": n, "sensor": s, "floor": f, "level": v} for n, (s, f, v) in enumerate(given)]
    seen = rules.run({"Sample": samples}, runtime="batch").table("Seen")["at"]
    assert seen.to_pylist() == [
        n
        for n, (sensor, floor, level) in enumerate(given)
        if 0 <= sensor <= min(floor, 4) and level is not None and holds(level, limits[sensor])
    ]
