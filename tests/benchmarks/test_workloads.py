"""All engines find, on each benchmark stream, what SQL finds."""

from collections import Counter
from dataclasses import replace
from functools import cache

import pytest

import fyke
from benchmarks import drools, engine, flink, inserts, memory, sql, streams, threads
from benchmarks.command import main
from benchmarks.report import Settings
from benchmarks.rows import IN_DRL
from benchmarks.trials import BenchmarkError
from benchmarks.workloads import RESULT, WORKLOADS
from fyke.session.ruleset import plan_of

EVENTS = 140_003  # 25 minutes: longer than every window, and no whole number of batches

each_workload = pytest.mark.parametrize("workload", WORKLOADS.values(), ids=WORKLOADS)


@cache
def tables(workload):
    return streams.whole(workload.source, EVENTS)


@cache
def expected(workload):
    with sql.holding(tables(workload)) as database:
        found = sql.answer(database, workload)
    assert len(found) > 1_000
    return found


@each_workload
def test_drools_counts_the_matches_on_every_run(workload, java):
    with drools.trial(workload, tables(workload)) as run:
        assert [run().matches, run().matches] == [len(expected(workload))] * 2


def test_flink_counts_the_matches_in_both_forms(java):
    fraud = WORKLOADS["fraud"]
    with flink.trials(tables(fraud)["Payment"]) as forms:
        assert [run().matches for run in forms.values()] == [len(expected(fraud))] * 2


def test_fyke_and_clips_count_the_matches_one_event_at_a_time():
    fraud = WORKLOADS["fraud"]
    sides = inserts.sides(tables(fraud)["Payment"]).values()
    assert [inserts.run(*each).matches for each in sides] == [len(expected(fraud))] * 2


def test_the_whole_command_counts_the_matches_of_a_file(capsys):
    assert main(["file", "--events", "14000", "--runs", "1"]) == 0
    payments = streams.whole(streams.payments, 140_000)
    with sql.holding(payments) as database:
        matches = len(sql.answer(database, WORKLOADS["fraud"]))
    assert capsys.readouterr().out.splitlines()[-1].split()[:3] == ["file", f"{matches:,}", "fyke"]


def test_drools_that_fails_is_an_error(java, capfd):
    broken = replace(WORKLOADS["fraud"], generated_drl="rule r when Nothing() then end")
    with pytest.raises(BenchmarkError, match="Drools stopped"), drools.trial(broken, {}):
        pass
    assert "Nothing" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("name", "in_drl"), [*((name, False) for name in WORKLOADS), *((name, True) for name in IN_DRL)]
)
def test_fyke_finds_the_matches_with_ids_and_causes(name, in_drl):
    workload = WORKLOADS[name]
    rules = (
        engine.load_text(workload.fyke_drl, ".drl") if in_drl else fyke.load(workload.python_rules)
    )
    assert not plan_of(rules).program.productions
    found = rules.run(tables(workload), runtime="batch").table(RESULT)
    wanted = expected(workload)
    order = [(name, "ascending") for name in wanted.column_names]
    values = found.select(wanted.column_names).cast(wanted.schema)
    assert values.sort_by(order) == wanted.sort_by(order)
    assert len(set(found["@id"].to_pylist())) == len(wanted)
    assert all(found["@causes"].to_pylist())


def test_the_timed_run_counts_the_matches():
    workload = WORKLOADS["velocity"]
    run = engine.trial(fyke.load(workload.python_rules), tables(workload), threads=2)
    assert run().matches == len(expected(workload))


def test_the_memory_run_loses_no_event_and_measures_only_its_own_process():
    workload = WORKLOADS["absence"]
    ballast = b"x" * 2**30
    run = memory.trial(workload, EVENTS)()
    assert run.matches == len(expected(workload))
    assert 2**24 < run.cost < len(ballast)


def test_the_command_reports_both_sides_and_its_status_follows_the_verdict(java, capsys):
    status = main(["fraud", "--events", str(EVENTS), "--runs", "1"])
    line = capsys.readouterr().out.splitlines()[-1]
    assert line.split()[:3] == ["fraud", f"{len(expected(WORKLOADS['fraud'])):,}", "fyke"]
    assert "Drools" in line
    assert line.endswith({0: "at least 5: ok", 1: "at least 5: MISSED"}[status])


def test_a_row_without_matches_fails_the_command(capsys):
    assert main(["absence", "--fyke-only", "--events", "1000"]) == 1
    assert "FAILED: nothing matched" in capsys.readouterr().out


def test_skewed_cards_give_the_matches_of_sql_under_either_assignment():
    size = 30_000
    payments = streams.whole(threads.ZIPF, size)
    cards = Counter(payments["Payment"]["card"].to_pylist())
    assert cards["card-0"] / cards["card-3"] == pytest.approx(4, rel=0.15)
    with sql.holding(payments) as database:
        matches = len(sql.answer(database, WORKLOADS["velocity"]))
    row = threads.ROWS["threads/zipf"](Settings(size, 0, 0, 0, runs=1, fyke_only=True))
    assert row.matches == matches
    assert row.notes[0].startswith("fixed assignment")
