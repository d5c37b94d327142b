"""Columns for events that no declaration describes, and what is said of those that do not fit."""

import pytest

import fyke
from fyke.model import types as t
from fyke.model.types import Timing
from tests.ingress.harness import SALE, SECOND, both, fact_type, optional, program, run, saved

READING = fact_type("reading", Timing(), {"queued": True}, arg1=t.ANY, arg2=t.ANY)


@pytest.mark.parametrize(
    "content",
    [
        "timestamp,sensor,value\n5,a,1.5\n",
        "Sensor;Date Time;Value;\na;5;1.5;\n",
        "Readings of March\n\nsensor,value,ts\na,1.5,5\n",
        ",time,sensor,value\n0,5,a,1.5\n",
        "@time,@id,sensor,date\n5,r1,a,1.5\n",
        "arg2,note,time,arg1\n1.5,x,5,a\n",
    ],
)
def test_the_columns_beside_the_time_are_the_arguments_in_order(tmp_path, content):
    (fact,) = both(program(READING), saved(tmp_path, "in.csv", content, "reading")).facts
    assert (fact.end, fact.values) == (5 * SECOND, ("a", 1.5))


def test_a_name_with_several_arities_takes_any_of_them(tmp_path):
    kind = fact_type("e", Timing(), {"queued": True}, arg1=t.ANY, arg2=optional("arg2", t.ANY))
    (fact,) = both(program(kind), saved(tmp_path, "in.csv", "time,n\n5,1\n", "e")).facts
    assert fact.values == (1, None)


@pytest.mark.parametrize(
    "header",
    ["time,a", "time,a,b,c", "date,time,a", "when,a,b", "5,a,1.5", "time,arg1,b", "time,a,a"],
)
def test_columns_that_could_be_read_in_another_way_are_refused(tmp_path, header):
    with pytest.raises(fyke.UsageError, match=r"name the columns @time, arg1, arg2; or in a CSV"):
        run(program(READING), saved(tmp_path, "in.csv", f"{header}\n", "reading"))


def test_etalis_rules_read_csv_files(tmp_path):
    (tmp_path / "r.event").write_text("jam(R) <- speed(R, S) where (S < 60, road(R)).")
    (tmp_path / "s.csv").write_text("timestamp,road,mph\n2026-03-01,a,70\n2026-03-02,a,30\n")
    rules, speeds = fyke.load(tmp_path / "r.event"), {"speed": tmp_path / "s.csv"}
    (jam,) = rules.run(speeds, facts={"road": [{"arg1": "a"}]})
    assert (jam.data, jam.end.day) == ({"arg1": "a"}, 2)
    with pytest.raises(fyke.UsageError, match=r"road\.arg1; name the columns arg1; or declare"):
        rules.run(speeds, facts={"road": [{"name": "a"}]})


def test_missing_fields_and_a_missing_time_are_named_together(tmp_path):
    kind = fact_type("T", Timing(), {"columns": (("a", "Col A"),)}, a=t.INT, b=t.INT)
    with pytest.raises(fyke.UsageError, match=r"T\.a \('Col A'\) and T\.b; .* column @time"):
        run(program(kind), saved(tmp_path, "in.csv", "x,y\n", "T"))


@pytest.mark.parametrize(
    ("keys", "warnings"),
    [('"amt": 1', 1), ('"amount": 1, "more": 2', 0), ('"@id": "x", "type": "Sale"', 0)],
)
def test_a_misnamed_key_is_warned_of_once(tmp_path, caplog, keys, warnings):
    lines = f'{{"ts": 1, "shop": "a", {keys}}}\n{{"shop": "a", "ts": 2, {keys}}}\n'
    assert len(run(program(SALE), saved(tmp_path, "in.jsonl", lines, "Sale")).facts) == 2
    assert ["no key for Sale.amount" in each for each in caplog.messages] == [True] * warnings


def test_times_in_digits_are_judged_as_those_of_a_declared_field(tmp_path):
    def end(column, cell):
        source = saved(tmp_path, "in.csv", f"{column},a,b\n{cell},x,1\n", "reading")
        return both(program(READING), source).facts[0].end // SECOND

    assert (end("date", "19700102"), end("time", "46095"), end("@time", "19700102")) == (
        86_400,
        46_095,
        19_700_102,
    )
    with pytest.raises(fyke.UsageError, match="'Date' holds a spreadsheet's day numbers"):
        end("Date", "46095")


@pytest.mark.parametrize(
    ("cell", "warnings"), [("30,5", 1), ("1,200.5", 1), ("1e-05", 1), ("007", 0), ("a,b", 0)]
)
def test_a_number_that_stays_text_is_warned_of(tmp_path, caplog, cell, warnings):
    outcome = run(program(READING), saved(tmp_path, "in.csv", f"ts;a;b\n1;x;{cell}\n", "reading"))
    assert outcome.column(1) == [cell]
    assert [f"{cell!r} is read as text" in each for each in caplog.messages] == [True] * warnings
