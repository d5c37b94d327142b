"""`fyke.spark.run` and `fyke run --runtime spark` on a real Spark, against one machine."""

import io
import json
import math
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import reduce

import pyarrow as pa
import pytest
from pyarrow import parquet

import fyke
import fyke.spark
from benchmarks import streams
from benchmarks.workloads import WORKLOADS
from fyke.cli import main
from fyke.cluster.pushdown import pushdown
from fyke.io.writers.jsonl import JsonLinesWriter
from fyke.planner.stages import lay_out
from fyke.session.ruleset import plan_of
from tests.cluster import bank


def frames(spark, tables):
    return {name: spark.createDataFrame(table) for name, table in tables.items()}


def lines_of(results):
    writer = JsonLinesWriter(file := io.BytesIO(), ordered=True)
    for part in results._parts:
        writer.write(part)
    return file.getvalue().decode().splitlines()


def assert_same(results, wanted):
    assert [row["@record"] for row in results.changes.collect()] == lines_of(wanted) != []
    assert replace(results.stats(), runtime="", seconds=0) == replace(
        wanted.stats(), runtime="", seconds=0
    )
    rejects = [tuple(row[:4]) for row in results.rejects.collect()] if wanted.rejects else []
    assert sorted(rejects) == sorted(
        (e.reason, e.message, e.source, e.position) for e in wanted.rejects
    )


def test_records_ids_order_and_rejects_are_those_of_one_machine(spark, tmp_path, caplog):
    inputs, facts = bank.tables(seed=11)
    parquet.write_table(inputs["Transfer"], tmp_path / "transfers.parquet", row_group_size=100)
    given = frames(spark, {"Receipt": inputs["Receipt"]})
    given = {bank.Transfer: spark.read.parquet(str(tmp_path)), **given}
    known = frames(spark, {"Account": facts["Account"]}) | {"Branch": facts["Branch"]}
    wanted = bank.rules.run(inputs, facts=facts, runtime="rete")
    with fyke.spark.run(bank.rules, given, facts=known, buckets=3, ordered=True) as results:
        assert_same(results, wanted)
        assert (
            results.table("Repeated").toArrow().to_pylist() == wanted.table("Repeated").to_pylist()
        )
    assert wanted.stats().redelivered and "one Spark task" not in caplog.text


def test_retractions_are_read_in_one_task_and_the_table_is_net(spark, caplog):
    accounts = pa.table(
        {
            "@op": ["+", "+", "-", "-", "+"],
            "@id": ["x", "y", "x", "nobody", "x"],
            "name": ["a", "b", None, None, "a"],
            "branch": [1, 1, None, None, 1],
        }
    )
    facts = {"Branch": [{"number": 1, "city": "Sligo"}]}
    wanted = bank.rules.run({"Account": accounts}, facts=facts, runtime="rete")
    given = frames(spark, {"Account": accounts})
    with fyke.spark.run(bank.rules, given, facts=facts, buckets=2, ordered=True) as results:
        assert_same(results, wanted)
        assert [row.name for row in results.table("Located").collect()] == ["b", "a"]
    assert "one Spark task reads all the input, since Account is plain" in caplog.text


def test_dropped_rows_still_move_the_clock_and_calls_run_once_on_executors(spark, tmp_path):
    rules = fyke.RuleSet()

    @rules.event(time="ts")
    @dataclass
    class Beat:
        ts: int
        host: str
        level: int

    def note(host):
        with open(tmp_path / "calls", "a") as file:
            print(host, file=file)

    def silent(r, beat, later):
        r.where(beat.level > 5)
        r.absent(later, later.host == beat.host, later.level > 5, after=beat, within="10s")
        r.emit("Silent", host=beat.host)
        r.call(note, beat.host)

    silent.__annotations__ = {"r": fyke.Rule, "beat": Beat, "later": Beat}
    rules.rule(silent)
    rows = [(1, "a", 9), (None, "b", 0), (2, "b", 9), (3, "c", 0), (10**15, "c", 0), (12, "c", 0)]
    beats = spark.createDataFrame(rows, "ts bigint, host string, level int")
    with fyke.spark.run(rules, {Beat: beats}, buckets=2) as results:
        assert [row["@causes"] for row in results.table("Silent").collect()] == [["Beat:1"]]
        assert sorted(row.position for row in results.rejects.collect()) == [2, 5]
        assert (results.stats().read, results.stats().pending) == (6, 1)
        with pytest.raises(fyke.FykeError, match="only a stream has messages"):
            _ = results.messages
    assert (tmp_path / "calls").read_text() == "a\n"


def test_rows_are_numbered_as_they_are_collected(spark, tmp_path):
    rules = fyke.load(WORKLOADS["fraud"].python_rules)
    table = streams.whole(streams.payments, 20_000)["Payment"]
    parquet.write_table(table.slice(0, 5_000), tmp_path / "first.parquet")
    parts = [
        spark.read.parquet(str(tmp_path)),
        spark.range(1, numPartitions=2).where("id > 0").selectExpr("now()", "'c'", "1D"),
        spark.createDataFrame(table.slice(5_000, 1_000)),
    ]
    frame = reduce(lambda a, b: a.union(b), parts)
    with fyke.spark.run(rules, {"Payment": frame}, buckets=2, ordered=True) as results:
        assert_same(results, rules.run({"Payment": frame.toArrow()}))
    assert spark.conf.get("spark.sql.adaptive.enabled", None) is None


@dataclass
class Sample:
    ts: datetime
    x: float
    n: int
    s: str


FILTERS = {
    "nan": (lambda e: [e.x > 1], [1, 2]),
    "zero": (lambda e: [e.x == 0], [0]),
    "large": (lambda e: [e.n == 2**63 - 1], [1]),
    "text": (lambda e: [e.s > "\uffff"], [1]),
    "quote": (lambda e: [e.s == "' OR 1=1 --\\"], [2]),
    "either": (lambda e: [(e.n < 0) | fyke.is_null(e.s)], [0, 3]),
    "choice": (lambda e: [fyke.one_of(e.n, [-(2**63), 7])], [0]),
    "partly": (lambda e: [e.n > 0, fyke.lower(e.s) == "x"], [1, 2]),
}


def test_a_pushed_filter_keeps_all_that_passes(spark):
    """Spark keeps a NaN too, which fyke's own filter then drops."""
    rows = [
        (-0.0, -(2**63), "A"),
        (math.nan, 2**63 - 1, "\U0001f600"),
        (math.inf, 2**63 - 2, "' OR 1=1 --\\"),
        (None, None, None),
    ]
    now = datetime(2026, 1, 1, tzinfo=UTC)
    frame = spark.createDataFrame(
        [(now, *row) for row in rows], "ts timestamp, x double, n long, s string"
    )
    wanted = []
    for conditions, _ in FILTERS.values():
        rules = fyke.RuleSet()
        rules.event(time="ts")(Sample)

        @rules.rule
        def sample(r: fyke.Rule, e: Sample) -> None:
            r.where(*conditions(e))  # noqa: B023 (it is traced at once)
            r.emit("Hit")

        program = plan_of(rules).program
        filters = [each.tests for team in lay_out(program, 1).teams for each in team.alphas]
        wanted.append(pushdown(program.types["Sample"], dict(frame.dtypes), filters).wanted)
    judged = frame.toDF("c0", "c1", "c2", "c3").selectExpr(*wanted).collect()
    kept = [[n for n, row in enumerate(judged) if row[column]] for column in range(len(FILTERS))]
    assert dict(zip(FILTERS, kept, strict=True)) == {
        name: rows for name, (_, rows) in FILTERS.items()
    }


def test_the_command_writes_what_it_does_on_one_machine(spark, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    inputs, facts = bank.tables(seed=12, size=240)
    words = ["run", bank.__file__, "--drain"]
    for option, tables in (("-i", inputs), ("--facts", facts)):
        for name, table in tables.items():
            parquet.write_table(table, f"{name}.parquet")
            words += [option, f"{name}={name}.parquet"]
    seen = []
    for runtime in (["rete"], ["spark", "--buckets", "2"]):
        status = main([*words, "--rejects", "rejects.jsonl", "--runtime", *runtime])
        out, err = capfd.readouterr()
        rejects = sorted((tmp_path / "rejects.jsonl").read_text().splitlines())
        seen.append((status, out, rejects, err.splitlines()[1:]))
    assert seen[0] == seen[1]
    assert "Repeated" in {json.loads(line)["@type"] for line in seen[1][1].splitlines()}


@pytest.mark.parametrize(
    "option", [["--state", "s"], ["--store", "s.db"], ["--watch"], ["--follow"]]
)
def test_options_that_cannot_work_are_refused_by_name(spark, option, capfd):
    assert main(["run", bank.__file__, "-i", "in.jsonl", "--runtime", "spark", *option]) == 2
    assert f"{option[0]} does not go with --runtime spark" in capfd.readouterr().err


@pytest.mark.parametrize(
    "keyword",
    [
        {"runtime": "rete"},
        {"threads": 2},
        {"history": 5},
        {"max_state": 5},
        {"follow": True},
        {"wall_clock": True},
        {"idle_after": None},
    ],
)
def test_keywords_that_cannot_work_are_refused_by_name(keyword):
    with pytest.raises(fyke.FykeError, match=f"^{next(iter(keyword))}= "):
        fyke.spark.run(bank.rules, {"Transfer": []}, **keyword)


def test_a_missing_java_is_told_in_one_line_and_a_plan_needs_none(monkeypatch, tmp_path, capfd):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert main(["run", bank.__file__, "-i", "in.jsonl", "--runtime", "spark"]) == 2
    [line] = capfd.readouterr().err.splitlines()
    assert "Spark needs Java 17 or later; install it" in line
    assert main(["plan", bank.__file__, "--runtime", "spark", "--buckets", "5"]) == 0
    assert "5 buckets, by first.payee = second.payer" in capfd.readouterr().out


def test_large_output_of_a_remote_cluster_comes_back_in_order(spark, tmp_path, monkeypatch, capfd):
    """Input is uploaded in several parts, and output is fetched in several slices."""
    monkeypatch.setattr("fyke.cluster.staging.is_local", lambda _: False)
    monkeypatch.setattr("fyke.cluster.staging._UPLOAD", 20_000)
    monkeypatch.setattr("fyke.cluster.staging._AT_A_TIME", 200)
    monkeypatch.setattr("fyke.cli.spark.run.BATCH_SIZE", 100)
    parquet.write_table(bank.tables(seed=13)[0]["Transfer"], path := tmp_path / "in.parquet")
    outputs = []
    for runtime in (["rete"], ["spark", "--buckets", "2"]):
        main(["run", bank.__file__, "-i", f"Transfer={path}", "--runtime", *runtime])
        outputs.append(capfd.readouterr().out.splitlines())
    assert outputs[0] == outputs[1] and len(outputs[0]) > 200


def test_dates_that_other_rows_explain_are_read_in_one_task(spark, caplog):
    rows = [(ts, "a", "b", 99.0) for ts in ("01/02/2026 10:00", "13/02/2026 10:00")]
    transfers = spark.createDataFrame(rows, "ts string, payer string, payee string, amount double")
    with fyke.spark.run(bank.rules, {"Transfer": transfers}, buckets=1) as results:
        ends = results.table("Large").toArrow()["@end"].to_pylist()
    assert sorted((each.month, each.day) for each in ends) == [(2, 1), (2, 13)]
    assert "times are text that is not ISO 8601" in caplog.text
