import gzip
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fyke.columns.batches import Batch
from fyke.ingress import Source
from fyke.model import types as t
from tests.ingress.harness import SECOND, TICK, fact_type, opened, program, run

pytestmark = pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="names a pipe by its path")


@pytest.fixture
def pipe():
    reading, writing = os.pipe()
    with open(reading, "rb"), open(writing, "wb", buffering=0) as writer:
        yield Source(f"/dev/fd/{reading}", "Tick"), writer


def next_refs(steps):
    with ThreadPoolExecutor(1) as pool:
        return [fact.values[1] for step in pool.submit(next, steps).result(20) for fact in step[1]]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (b'{"ts": 1, "ref": "a"}\n{"ts": 2, ', b'"ref": "b"}\n'),
        (b"ts;ref\n1;a\n", b"2;b\n"),
        (b'[\n{"ts": 1, "ref": "a"},\n', b'{"ts": 2, "ref": "b"}]\n'),
        (gzip.compress(b"ts,ref\n1,a\n"), gzip.compress(b"2,b\n")),
    ],
)
def test_steps_flow_while_the_pipe_is_open(pipe, first, second):
    source, writer = pipe
    steps = opened(program(TICK))[0].run([source])
    writer.write(first)
    assert next_refs(steps) == ["a"]
    writer.write(second)
    assert next_refs(steps) == ["b"]
    writer.close()
    assert list(steps) == []


def test_silence_releases_what_is_held(pipe):
    source, writer = pipe
    steps = opened(program(TICK), max_delay=SECOND // 5)[0].run([source])
    writer.write(b"ts,ref\n1,a\n")
    assert next_refs(steps) == ["a"]


def test_a_busy_pipe_is_read_in_columns_and_is_not_sorted(pipe):
    source, writer = pipe

    def write():
        with writer:
            writer.write(b"ts,ref\n" + b"".join(b"%d,a\n" % n for n in [*range(100_000), 5]))

    with ThreadPoolExecutor(1) as pool:
        pool.submit(write)
        outcome = run(program(TICK), source)
    assert outcome.column(0) == list(range(100_000))
    assert [(each.reason, each.position) for each in outcome.rejects] == [("late", 100_002)]
    assert any(isinstance(each, Batch) for each in outcome.batches)


def test_the_first_number_that_shows_a_spelling_settles_it(pipe):
    source, writer = pipe
    with writer:
        writer.write(b"x\tn\n1.500,5\t1.200\n1.234\t3\n")
    outcome = run(program(fact_type("Tick", x=t.FLOAT, n=t.INT)), source)
    assert [fact.values for fact in outcome.facts] == [(1500.5, 1200), (1234, 3)]


SMALL_RUN = """
import sys
from fyke.ingress import Ingress, Source
from fyke.model import rules, types as t
kind = t.FactType("T", (t.Field("ts", t.INT),), t.Timing("ts"), line="^at (?P<ts>.*)")
rule = rules.Rule("r", (rules.Pattern("x", "T"),), (), ())
ingress = Ingress(rules.Program({"T": kind}, (rule,)), print)
ingress.reference()
sources = [Source(each, "T") for each in ("-", "in.jsonl", "in.log", [{"ts": 5}])]
print([step.changes[0].id for steps in ingress.run(sources) for step in steps])
print(ingress.door.insert("T", {"ts": 6}), {"numpy", "pyarrow"} & set(sys.modules))
"""


def test_a_small_run_imports_no_arrow_and_sorts_redirected_input(tmp_path):
    for name, text in {"in.csv": "ts\n2\n1\n", "in.jsonl": '{"ts": 3}', "in.log": "at 4"}.items():
        Path(tmp_path, name).write_text(text)
    with open(tmp_path / "in.csv") as file:
        output = subprocess.check_output(
            [sys.executable, "-c", SMALL_RUN], stdin=file, cwd=tmp_path
        )
    assert output.decode().splitlines() == [
        "['stdin:3', 'stdin:2', 'in.jsonl:1', 'in.log:1', 'T:1']",
        "session:1 set()",
    ]
