"""Rules and input with a size to vary, and the number of matches that they must give."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import fyke
from benchmarks.cliffs.readings import Band, Reading, Readings, all_climbs, oldest_climbs
from benchmarks.workloads import RESULT
from fyke import Rule

SECOND, WEEK = 1_000, 7 * 86_400_000
LOW, HIGH = 10, 90


@dataclass(frozen=True)
class Case:
    rules: fyke.RuleSet
    table: pa.Table
    matches: int
    rejects: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)

    def given(self, **options: Any) -> "Case":
        return replace(self, options={**self.options, **options})


def _rules() -> fyke.RuleSet:
    rules = fyke.RuleSet()
    rules.event(time="ts")(Reading)
    return rules


def filters(size: int, count: int) -> Case:
    """A rule for each key, with a limit of its own."""
    rules, stream = _rules(), Readings(size, count)
    for number in range(count):

        @rules.rule(name=f"high_{number}")
        def high(r: Rule, a: Reading, number: int = number) -> None:
            r.where(a.key == f"key-{number}", a.value > 95 + number % 5)
            r.emit(RESULT, key=a.key, value=a.value)

    return Case(rules, stream.table(), int((stream.values > 95 + stream.keys % 5).sum()))


def patterns(size: int, count: int) -> Case:
    """A rule for one key in twenty, which finds it by a regular expression."""
    rules, stream = _rules(), Readings(size, 20 * count)
    for number in range(count):

        @rules.rule(name=f"named_{number}")
        def named(r: Rule, a: Reading, number: int = number) -> None:
            r.where(fyke.matches(a.key, f"^[a-z]+-{number}$"))
            r.emit(RESULT, key=a.key, value=a.value)

    return Case(rules, stream.table(), int((stream.keys < count).sum()))


def sequences(size: int, count: int) -> Case:
    """A rule for each key: a low reading, then a high one among about the key's next five."""
    rules, stream, span = _rules(), Readings(size, count), 50 * count
    for number in range(count):

        @rules.rule(name=f"jump_{number}")
        def jump(r: Rule, a: Reading, b: Reading, key: str = f"key-{number}") -> None:
            r.sequence(a, b, within=timedelta(milliseconds=span))
            r.where(a.key == key, b.key == key, a.value < LOW, b.value > HIGH)
            r.emit(RESULT, key=b.key, value=b.value)

    matches = stream.pairs(stream.values < LOW, stream.values > HIGH, span)
    return Case(rules, stream.table(), matches)


def rises(size: int, count: int) -> Case:
    """Rules that differ only in how far a key's reading must rise. Only five can match."""
    rules, stream, reach = _rules(), Readings(size, 100), 200
    limits = 90 + 2 * np.arange(count)
    for number, limit in enumerate(limits.tolist()):

        @rules.rule(name=f"rise_{number}")
        def rise(r: Rule, a: Reading, b: Reading, limit: int = limit) -> None:
            r.sequence(a, b, within=timedelta(milliseconds=reach * stream.gap_ms))
            r.where(a.key == b.key, b.value > a.value + limit)
            r.emit(RESULT, key=b.key, value=b.value)

    keys, values, matches = stream.keys, stream.values, 0
    for back in range(1, reach + 1):
        firsts = np.flatnonzero(keys[:-back] == keys[back:])
        matches += sum((values[firsts + back] > values[firsts] + e).sum() for e in limits[:5])
    return Case(rules, stream.table(), int(matches))


def jumps(size: int, keys: int, low: int = LOW, high: int = HIGH, among: int = 5) -> Case:
    """One rule for all keys: a low reading, then a high one `among` about the key's next few."""
    rules, stream = _rules(), Readings(size, keys)
    span = among * keys * stream.gap_ms

    @rules.rule
    def jump(r: Rule, a: Reading, b: Reading) -> None:
        r.sequence(a, b, within=timedelta(milliseconds=span))
        r.where(a.key == b.key, a.value < low, b.value > high)
        r.emit(RESULT, key=b.key, value=b.value)

    matches = stream.pairs(stream.values < low, stream.values > high, span)
    return Case(rules, stream.table(), matches)


def outliers(size: int, keys: int, span: int) -> Case:
    """A reading far above the mean of its key's window. They are 100 ms apart."""
    rules, stream = _rules(), Readings(size, keys, gap_ms=100)

    @rules.rule
    def outlier(r: Rule, a: Reading, past: Reading) -> None:
        recent = r.window(past, past.key == a.key, last=timedelta(milliseconds=span), at=a)
        r.where(a.value > recent.mean(past.value) + 45)
        r.emit(RESULT, key=a.key, value=a.value)

    values = stream.values
    means = (stream.sums(values, span) + values) / (stream.sums(np.ones(size), span) + 1)
    return Case(rules, stream.table(), int((values > means + 45).sum()))


def climbs(size: int, keys: int, length: int, select: str | None = None) -> Case:
    """A sequence of one key's readings, from the lowest tenth, then the next, and so on."""
    rules, stream = _rules(), Readings(size, keys)
    span = 6 * SECOND if select else 10 * stream.gap_ms * keys

    def climb(r: Rule, *steps: Reading) -> None:
        r.sequence(*steps, within=timedelta(milliseconds=span))
        r.where(*(a.key == b.key for a, b in pairwise(steps)))
        for tenth, step in enumerate(steps):
            r.where(step.value >= 10 * tenth, step.value < 10 * (tenth + 1))
        r.emit(RESULT, key=steps[-1].key, value=steps[-1].value)

    def two(r: Rule, a: Reading, b: Reading) -> None:
        climb(r, a, b)

    def three(r: Rule, a: Reading, b: Reading, c: Reading) -> None:
        climb(r, a, b, c)

    def five(r: Rule, a: Reading, b: Reading, c: Reading, d: Reading, e: Reading) -> None:
        climb(r, a, b, c, d, e)

    rules.rule(select=select)({2: two, 3: three, 5: five}[length])
    count = oldest_climbs if select else all_climbs
    return Case(rules, stream.table(), count(stream, length, span // stream.gap_ms))


def in_bands(size: int, count: int) -> Case:
    """A join with a table of ranges, which cover a tenth of the values."""
    rules, stream = _rules(), Readings(size, 1_000)
    rules.fact(Band)

    @rules.rule
    def in_band(r: Rule, a: Reading, band: Band) -> None:
        r.where(band.low <= a.value, a.value < band.high)
        r.emit(RESULT, key=a.key, value=band.low)

    lows = np.arange(count) * 100 / count
    highs = lows + 10 / count
    inside = stream.values < highs[np.searchsorted(lows, stream.values, "right") - 1]
    bands = pa.table({"low": lows, "high": highs})
    return Case(rules, stream.table(), int(inside.sum())).given(facts={"Band": bands})


def near_values(size: int, waiting: int) -> Case:
    """Two readings of any keys with close values, among so many that wait."""
    rules, stream, margin = _rules(), Readings(size, 1_000), 10 / waiting

    @rules.rule
    def near(r: Rule, a: Reading, b: Reading) -> None:
        r.sequence(a, b, within=timedelta(milliseconds=waiting * stream.gap_ms))
        r.where(a.value >= b.value, a.value < b.value + margin)
        r.emit(RESULT, key=b.key, value=a.value)

    # By value if the margin is narrow, and by time if the window is.
    values, matches = stream.values, 0
    if waiting**2 < size:
        for back in range(1, waiting + 1):
            a, b = values[:-back], values[back:]
            matches += ((a >= b) & (a < b + margin)).sum()
    else:
        order, up = np.argsort(values), 1
        while (close := values[order[up:]] < values[order[:-up]] + margin).any():
            apart, up = order[:-up] - order[up:], up + 1
            matches += (close & (apart > 0) & (apart <= waiting)).sum()
    return Case(rules, stream.table(), int(matches))


def linked(size: int, waiting: int) -> Case:
    """Two readings with the same key or the same value, among so many that wait."""
    rules, stream = _rules(), Readings(size, 10 * waiting)
    stream.values = np.floor(stream.values * waiting / 10)
    span = waiting * stream.gap_ms

    @rules.rule
    def link(r: Rule, a: Reading, b: Reading) -> None:
        r.sequence(a, b, within=timedelta(milliseconds=span))
        r.where((a.key == b.key) | (a.value == b.value))
        r.emit(RESULT, key=b.key, value=b.value)

    table, keys, values, everyone = stream.table(), stream.keys, stream.values, np.ones(size, bool)

    def sharing(numbers: np.ndarray) -> int:
        stream.keys = np.unique(numbers, return_inverse=True)[1]
        return stream.pairs(everyone, everyone, span)

    both = keys * 10 * waiting + values
    return Case(rules, table, sharing(keys) + sharing(values) - sharing(both))


def texts(size: int, form: str) -> Case:
    """The same readings, of the keys that end in 77, asked for in one of three ways."""
    rules, stream = _rules(), Readings(size, 1_000)

    @rules.rule
    def chosen(r: Rule, a: Reading) -> None:
        if form == "equal":
            r.where(fyke.one_of(a.key, [f"key-{n}" for n in range(77, 1_000, 100)]))
        elif form == "strings":
            r.where(fyke.contains(fyke.upper(a.key), "EY-"), fyke.ends_with(a.key, "77"))
        else:
            r.where(fyke.matches(a.key, r"^[a-z]+-\d*7{2}$"))
        r.emit(RESULT, key=a.key, value=a.value)

    return Case(rules, stream.table(), int((stream.keys % 100 == 77).sum()))


def spoiled(case: Case) -> Case:
    """With its values as text, and after every 99 readings a copy whose value is no number."""
    table = as_text(case).table
    places = np.sort(np.append(np.arange(len(table)), np.arange(0, len(table), 99)))
    table, bad = table.take(places), np.append(False, places[1:] == places[:-1])
    values = pc.if_else(bad, "broken", table["value"])
    return replace(case, table=table.set_column(2, "value", values), rejects=int(bad.sum()))


def as_text(case: Case) -> Case:
    values = case.table["value"].cast(pa.string())
    return replace(case, table=case.table.set_column(2, "value", values))


def shuffled(case: Case) -> Case:
    """Each reading comes up to half a second late."""
    size = len(case.table)
    order = np.argsort(np.arange(size) + np.random.default_rng(0).uniform(0, 50, size))
    return replace(case, table=case.table.take(order)).given(max_delay="1s")
