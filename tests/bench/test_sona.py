"""SONA's data is as docs/sona.md states, and every runtime finds what SQL finds in it."""

import json
from collections import Counter

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import fyke
from fyke.bench import embedded
from fyke.bench.figures import Figures
from fyke.bench.flowers import START, Flowers
from fyke.bench.sona import Sona
from fyke.cli import main

SHAPES = [(3, 2, 1), (1, 1, 0), (4, 1, 0), (2, 1, 1), (8, 5, 7), (12, 3, 6)]


def table_of(sona, size=7_777):
    return pa.Table.from_batches(Flowers(sona).batches(size))


def failures(sona, table, garden):
    """A row for each test of the garden: which flowers fail it."""
    return np.array([table[name].to_numpy() != value for name, value in sona.requirements(garden)])


def by_sql(sona, flowers):
    gardens = [
        f"(select variety from flowers where {' and '.join(f'{n} = {v}' for n, v in tests)}) g{i}"
        for i, tests in enumerate(map(sona.requirements, range(sona.g)))
    ]
    bound = "".join(f" and g{i + 1}.variety = g{i}.variety" for i in range(sona.b))
    query = f"select g0.variety from {', '.join(gardens)} where true {bound}"
    return Counter(variety for [variety] in duckdb.sql(query).fetchall())


def bench(capfd, words):
    status = main(["bench", "sona", *words.split()])
    return status, *capfd.readouterr()


@pytest.mark.parametrize("shape", SHAPES)
def test_the_planted_solutions_are_all_that_there_are(shape):
    sona = Sona(*shape, d=25_050, solutions=7)
    assert by_sql(sona, table_of(sona)) == sona.planted
    assert len(sona.planted) == 7


@pytest.mark.parametrize("shape", SHAPES)
def test_the_fewest_flowers_hold_their_solutions(shape):
    sona = Sona(*shape, d=Sona(*shape, d=10_000).least(3), solutions=3)
    assert by_sql(sona, table_of(sona)) == sona.planted


def test_every_test_is_the_only_one_that_some_flower_fails():
    sona = Sona(12, 8, 11, d=100 * 12 * 8)
    table = table_of(sona)
    for garden in range(sona.g):
        failed = failures(sona, table, garden)
        assert (failed & (failed.sum(axis=0) == 1)).any(axis=1).all()


def test_no_two_gardens_have_a_test_in_common():
    sona = Sona(100, 100, 99, d=10_000)
    assert len({test for garden in range(100) for test in sona.requirements(garden)}) == 10_000


def test_the_selectivities_are_those_stated():
    sona = Sona(10, 4, 9, d=100_000)
    table = table_of(sona)
    failed = [failures(sona, table, garden) for garden in range(sona.g)]
    suited = [table["variety"].to_numpy()[~each.any(axis=0)] for each in failed]
    assert sum(map(len, suited)) == 1_000 + 10 * 10
    assert sum((~each[0]).mean() for each in failed) == pytest.approx(0.115, abs=0.005)
    decoys = [each[each >= sona.solutions] for each in suited]
    partnered = np.concatenate([np.isin(decoys[n], decoys[n + 1]) for n in range(9)])
    assert partnered.mean() == pytest.approx(0.1, abs=0.04)


def test_flowers_depend_on_the_seed_and_not_on_the_batches():
    sona = Sona(3, 2, 1, d=25_000, s=1_000)
    assert table_of(sona, 999) == table_of(sona, 25_000)
    assert table_of(sona) != table_of(Sona(3, 2, 1, d=25_000, s=1_000, seed=2))
    assert table_of(sona)["ts"].cast(pa.int64())[1_000].as_py() == START + 1_000_000


@pytest.mark.parametrize("shape", [(3, 2, 1), (12, 5, 11), (12, 5, 7)])
def test_the_runtimes_give_the_same_records(shape, tmp_path):
    sona = Sona(*shape, d=5_000)
    (path := tmp_path / "rules.py").write_text(sona.rules())
    rules, inputs = fyke.load(path), {"Flower": table_of(sona)}
    expected = list(rules.run(inputs, runtime="rete"))
    assert Counter(change.data["variety"] for change in expected) == sona.planted
    for size, threads in ((97, 1), (1_000, 2), (5_000, 1)):
        assert (
            list(rules.run(inputs, runtime="batch", batch_size=size, threads=threads)) == expected
        )


@pytest.mark.parametrize("runtime", ["rete", "batch", "auto"])
def test_the_command_reports_the_planted_matches(capfd, runtime):
    status, out, _ = bench(capfd, f"-d 3000 --runtime {runtime}")
    assert status == 0
    assert out.startswith("SONA(g=3, a=2, b=1, d=3,000, s=3,000) on the ")
    assert "6 alpha tests in 3 chains; 2 joins, 1 on a variable" in out
    assert "20, as planted" in out


def test_at_a_rate_flowers_do_not_come_early(capfd):
    status, out, _ = bench(capfd, "-d 15000 -s 50000 --format json")
    found = json.loads(out)
    assert (status, found["matches"], found["runtime"]) == (0, 20, "batch")
    assert found["seconds"] >= 14_999 / 50_000
    assert 0 < found["mean_response_seconds"] <= found["max_response_seconds"]


def test_wrong_matches_give_no_figure(capfd, monkeypatch):
    monkeypatch.setattr(embedded, "at_once", lambda *_, **__: Figures("batch", 1, [0] * 20))
    status, out, error = bench(capfd, "-d 3000")
    assert (status, out) == (1, "")
    assert "not the 20 that were planted" in error


def test_what_it_saves_can_be_run(capfd, tmp_path):
    assert bench(capfd, f"-d 3000 --save {tmp_path}")[0] == 0
    results = fyke.load(tmp_path / "sona_rules.py").run({"Flower": tmp_path / "flowers.parquet"})
    assert len(results) == 20


@pytest.mark.parametrize(
    ("words", "message"),
    [("-g 3 -b 3", "at most 2"), ("-d 50", "at least 120"), ("--master local", "--runtime spark")],
)
def test_an_impossible_configuration_names_the_fix(capfd, words, message):
    status, _, error = bench(capfd, words)
    assert status == 2
    assert message in error
