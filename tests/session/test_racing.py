"""`auto` leaves columns where rows are faster, with the same output. The clocks are counters."""

from dataclasses import dataclass
from itertools import count
from unittest.mock import patch

import pyarrow as pa
import pytest

import fyke
from fyke import Rule
from fyke.model.steps import Step
from fyke.session import racing

rules, CALLS = fyke.RuleSet(), []


@rules.event(time="ts")
@dataclass
class Tick:
    ts: int
    price: int


@rules.rule
def rise(r: Rule, a: Tick, b: Tick):
    r.sequence(a, b, within="30s")
    r.where(a.price == 0, b.price == 7)
    r.emit("Rise", since=a.ts)
    r.call(CALLS.append, b.ts)


def ticks(first, size=600):
    return pa.table({"ts": range(first, first + size), "price": [n % 11 for n in range(size)]})


@pytest.fixture(autouse=True)
def small_input_is_large():
    with patch.object(racing, "LARGE_INPUT", 1_000):
        yield


def clocks(columns, rows):
    """Each batch takes so many seconds on columns, and each slice so many on rows."""
    on_columns, on_rows = count(0, columns), count(0, rows)
    return (
        patch.object(racing.Pace, "_clock", lambda _: next(on_columns)),
        patch.object(racing, "thread_time", lambda: next(on_rows)),
    )


def of_a_run(runtime, state):
    results = rules.run({Tick: ticks(0, 3_000)}, runtime=runtime, batch_size=600)
    return results.stats().runtime, list(results)


def of_a_restarted_session(runtime, state):
    found = []
    for firsts in ([0], range(600, 4_200, 600)):
        with rules.session(runtime=runtime, state=state) as session:
            for first in firsts:
                session.insert(Tick, ticks(first))
                found += session.poll()
            session.checkpoint()
            ended_on = session.stats().runtime
    return ended_on, found


@pytest.mark.parametrize("outcome", [of_a_run, of_a_restarted_session])
@pytest.mark.parametrize(
    ("columns", "rows", "winner"), [(1, 0.01, "rete"), (1, 0.2, "batch"), (0.001, 0, "batch")]
)
def test_the_faster_runtime_carries_on(outcome, columns, rows, winner, tmp_path):
    CALLS.clear()
    _, expected = outcome("rete", tmp_path / "rete")
    calls = CALLS.copy()
    CALLS.clear()
    first, second = clocks(columns, rows)
    with first, second:
        assert outcome("auto", tmp_path / "auto") == (winner, expected)
    assert calls == CALLS != []


def test_rows_that_fall_behind_stop_early():
    taken = []
    history = [[Step(n, ()) for n in range(6_400)]]
    with patch.object(racing, "thread_time", lambda: float(len(taken))):
        assert not racing.keeps_up(taken.extend, history, cost=0.01)
    assert len(taken) < 100


@pytest.mark.parametrize(("rows", "chosen"), [(0.001, "rete"), (1, "batch")])
def test_a_small_input_goes_to_columns_if_a_sample_of_a_join_with_no_key_is_slow(rows, chosen):
    scanning = fyke.RuleSet()
    scanning.event(time="ts")(Tick)

    @scanning.rule
    def double(r: Rule, a: Tick, b: Tick):
        r.sequence(a, b, within="9s")
        r.where(a.price == 3, a.price + 6 < b.price)
        r.emit("Double", since=a.ts)

    given = {Tick: ticks(0, 900)}
    with (
        patch.object(racing, "_SAMPLE", 128),
        patch.object(racing, "LARGE_INPUT", 5_000),
        patch.object(racing, "_is_loaded", lambda: False),
        clocks(0, rows)[1],
    ):
        results = scanning.run(given)
    assert results.stats().runtime == chosen
    assert list(results) == list(scanning.run(given, runtime="rete")) != []


def test_a_short_input_goes_to_columns_once_the_process_has_loaded_them():
    rules.run({Tick: ticks(0)}, runtime="batch")
    assert [rules.run({Tick: ticks(0, n)}).stats().runtime for n in (400, 900)] == ["rete", "batch"]
