"""Each cliff's row finds the matches that were counted without fyke, and notices any others."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from benchmarks.cliffs import cases, rows
from benchmarks.report import Settings
from benchmarks.trials import BenchmarkError

SMALL = Settings(8_000, guests=1, flows=1, rules=4, runs=1, fyke_only=True)


@pytest.fixture(autouse=True)
def no_collection(monkeypatch):
    monkeypatch.setattr("benchmarks.engine.gc.collect", lambda: 0)


@pytest.mark.parametrize("name", rows.ROWS)
def test_a_row_is_measured(name, monkeypatch):
    # Six new processes would take longer than all the other rows.
    monkeypatch.setattr(rows, "ProcessPoolExecutor", lambda *_, **__: ThreadPoolExecutor(1))
    row = rows.ROWS[name](SMALL)
    assert row.matches > 0
    assert row.ratio > 0


@pytest.mark.parametrize("wrong", [{"matches": 1}, {"rejects": 1}])
def test_a_wrong_count_gives_no_figure(wrong):
    with pytest.raises(BenchmarkError, match=next(iter(wrong))):
        rows.run(replace(cases.jumps(1_000, 10), **wrong))
