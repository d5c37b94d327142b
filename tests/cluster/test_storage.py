"""The command on a cluster's storage, here `file://`, and the benchmarks that run on Spark."""

import json
from dataclasses import asdict

import pytest

import fyke
from benchmarks.spark import fraud_trials
from benchmarks.trials import compare
from benchmarks.workloads import WORKLOADS
from fyke.cli import main

FRAUD = str(WORKLOADS["fraud"].python_rules)
PAYMENTS = """ts,card,amount
2026-03-01T10:00:00Z,"c ""7\"\"",1.5
2026-03-01T10:01:00Z,c8,a lot
2026-03-01T10:02:00Z,"c ""7\"\"",600
"""


def run(*words):
    return main(["run", FRAUD, "--runtime", "spark", "--buckets", "2", *map(str, words)])


def lines_in(folder):
    return [json.loads(line) for f in folder.glob("part-*") for line in f.read_text().splitlines()]


def test_executors_read_and_write(spark, tmp_path, capfd):
    (payments := tmp_path / "payments.csv").write_text(PAYMENTS)
    out, rejects = tmp_path / "out", tmp_path / "rejects"
    words = [
        "-i",
        f"Payment={payments.as_uri()}",
        "-o",
        out.as_uri(),
        "--rejects",
        rejects.as_uri(),
    ]
    assert run(*words) == 3
    assert "1 (invalid 1)" in capfd.readouterr().err

    rows = [
        row.asDict() for row in spark.read.csv(str(payments), header=True, escape='"').collect()
    ]
    alone = fyke.load(FRAUD).run({"Payment": rows})
    [change], [reject], [line] = alone, alone.rejects, lines_in(out)
    assert (line["@id"], line["card"]) == (change.id, 'c "7"')
    assert lines_in(rejects) == [asdict(reject)]

    assert run(*words) == 2
    assert "does not exist yet" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-i file:///nowhere", "-i TYPE=URL"),
        ("-i Payment=file:///nowhere -o alerts.jsonl", "name a new folder by its URL"),
        ("-i Payment=file:///a.csv Payment=file:///b.orc", "one format"),
    ],
)
def test_misuse_names_the_fix(spark, capfd, words, message):
    assert run(*words.split()) == 2
    assert message in capfd.readouterr().err


def test_a_missing_input_is_one_line(spark, tmp_path, capfd):
    assert run("-i", f"Payment={(tmp_path / 'nothing').as_uri()}") == 1
    assert "Path does not exist" in capfd.readouterr().err


def test_sona_on_spark_reports_its_stages(spark, capfd):
    assert main(["bench", "sona", "-d", "5000", "--runtime", "spark", "--format=json"]) == 0
    found = json.loads(capfd.readouterr().out)
    assert (found["runtime"], found["matches"]) == ("spark", 20)
    assert any(stage["read_bytes"] and stage["seconds"] for stage in found["stages"])


def test_the_rules_and_the_join_in_sql_agree(spark, tmp_path):
    ours, theirs = compare(fraud_trials(spark, tmp_path, 20_000), runs=1)
    assert ours.matches == theirs.matches > 100
