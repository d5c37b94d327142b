"""`auto` moves to the faster runtime, with the same output. The clocks are counters."""

from dataclasses import dataclass
from itertools import chain, count, islice, repeat
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest

import fyke
from fyke import Rule
from fyke.model.steps import Step
from fyke.session import paces, racing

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
        patch.object(paces.ColumnPace, "_clock", lambda _: next(on_columns)),
        patch.object(paces, "thread_time", lambda: next(on_rows)),
    )


def of_a_run(runtime, state):
    with patch.object(racing, "_is_loaded", lambda: True):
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


@pytest.mark.parametrize("settings", [{"runtime": "auto"}, {"runtime": "rete", "max_delay": "1h"}])
def test_a_frame_can_be_filled_anew_once_it_is_inserted(settings):
    def found(as_given):
        with clocks(0, 0)[0], rules.session(**settings) as session:
            for first in range(0, 1_800, 600):
                session.insert(Tick, as_given(ticks(first)))
            session.advance(9_000)
            return list(session.poll())

    def refilled(table):
        frame.loc[:, "ts"] = table["ts"].to_numpy()
        frame.loc[:, "price"] = np.roll(table["price"], table["ts"][0].as_py())
        return frame

    frame = ticks(0).to_pandas().copy()
    assert found(refilled) == found(lambda table: refilled(table).copy()) != []


def test_rows_that_fall_behind_stop_early():
    taken = []
    history = [[Step(n, ()) for n in range(6_400)]]
    with patch.object(paces, "thread_time", lambda: float(len(taken))):
        assert not paces.keeps_up(taken.extend, history, cost=0.01)
    assert len(taken) < 100


@pytest.fixture
def new_process():
    with (
        patch.multiple(racing, LARGE_INPUT=5_000, _is_loaded=lambda: False),
        patch.object(racing.Race, "seconds_on_rows", 0.0),
    ):
        yield


def chosen(costs, size=6_000, **settings):
    """The runtime that a run ends on, if its records take so many microseconds each on rows."""
    given, spent, slices = {Tick: ticks(0, size)}, [], paces._slices

    def taken(history):
        for some in slices(history):
            spent.append(sum(islice(costs, len(some))) / 1e6)
            yield some

    CALLS.clear()
    with clocks(0, 0)[0], patch.multiple(paces, _slices=taken, thread_time=lambda: sum(spent)):
        results = rules.run(given, **settings)
    calls = CALLS.copy()
    CALLS.clear()
    assert list(results) == list(rules.run(given, runtime="rete")) != []
    assert calls == CALLS
    return results.stats().runtime


@pytest.mark.usefixtures("new_process")
@pytest.mark.parametrize("batch_size", [600, 65_536])
@pytest.mark.parametrize(
    ("first", "then", "runtime"),
    [
        pytest.param([], 80, "rete", id="cheap"),
        pytest.param([], 150, "batch", id="dear"),
        pytest.param([500_000], 80, "rete", id="dear at first"),
        pytest.param([10] * 2_000, 800, "batch", id="dear later"),
        pytest.param([10] * 5_400, 800, "rete", id="dear too late"),
    ],
)
def test_a_new_process_loads_columns_if_the_rest_would_repay_it(first, then, runtime, batch_size):
    assert chosen(chain(first, repeat(then)), batch_size=batch_size) == runtime


@pytest.mark.usefixtures("new_process")
def test_runs_that_are_each_too_short_to_repay_the_loading_do_so_together():
    assert [chosen(repeat(30)) for _ in range(3)] == ["rete", "rete", "batch"]


@pytest.mark.usefixtures("new_process")
@pytest.mark.parametrize("limit", [{"max_state": 10_000}, {"match_limit": 10_000}])
def test_under_a_limit_only_the_size_decides(limit):
    assert chosen(repeat(0), **limit) == "batch"
    assert chosen(repeat(1_000), 4_000, **limit) == "rete"


@pytest.mark.usefixtures("new_process")
@pytest.mark.parametrize(("seconds", "runtime"), [(0.001, "rete"), (0.02, "batch")])
def test_a_session_loads_columns_once_rows_have_taken_as_long(seconds, runtime, tmp_path):
    _, expected = of_a_restarted_session("rete", tmp_path / "rete")
    first, second = clocks(0, seconds)
    with first, second:
        assert of_a_restarted_session("auto", tmp_path / "auto") == (runtime, expected)


def test_a_short_input_goes_to_columns_once_the_process_has_loaded_them():
    rules.run({Tick: ticks(0)}, runtime="batch")
    assert [rules.run({Tick: ticks(0, n)}).stats().runtime for n in (400, 900)] == ["rete", "batch"]
