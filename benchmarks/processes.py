"""The whole `fyke run`, as a process, beside a process that only imports Arrow or reads with it."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pyarrow as pa
from pyarrow import csv

from benchmarks import streams
from benchmarks.report import Row, Settings, rate
from benchmarks.trials import BenchmarkError, Run, Trial, compare
from benchmarks.workloads import WORKLOADS

LONGER = 10
"""The file has so many times `--events`."""
_STARTS = 5
"""Runs for each of `--runs`, where one takes a fraction of a second."""
_READ = "import sys, pyarrow.csv as c; print(c.read_csv(sys.argv[1]).num_rows)"


def file_to_file(settings: Settings) -> Row:
    events = LONGER * settings.events
    with _csv(each["Payment"] for each in streams.batches(streams.payments, events)) as file:
        reading = _process([sys.executable, "-c", _READ, str(file)], int)
        ours, theirs = compare({"fyke": _fyke(file), "Arrow": reading}, settings.runs, False)
    if theirs.matches != events:
        raise BenchmarkError(f"Arrow read {theirs.matches:,} of {events:,} rows")
    rates = rate("fyke", ours, events), rate("Arrow", theirs, events)
    return Row(ours.matches, *rates, theirs.cost / ours.cost)


def start_up(settings: Settings) -> Row:
    ten = streams.whole(streams.payments, 10)["Payment"].select(["ts"])
    ten = ten.append_column("card", pa.array(["c"] * 10))
    ten = ten.append_column("amount", pa.array([1.0, 900.0, *[50.0] * 8]))
    with _csv(iter([ten])) as file:
        importing = _process([sys.executable, "-c", "import pyarrow"], lambda _: 1)
        trials = {"fyke": _fyke(file), "pyarrow": importing}
        ours, theirs = compare(trials, _STARTS * settings.runs)
    times = f"fyke {ours.cost:.2f} s", f"import pyarrow {theirs.cost:.2f} s"
    return Row(ours.matches, *times, ours.cost / theirs.cost)


@contextmanager
def _csv(tables: Iterator[pa.Table]) -> Iterator[Path]:
    with TemporaryDirectory(prefix="fyke-bench-") as folder:
        file, first = Path(folder, "payments.csv"), next(tables)
        with csv.CSVWriter(file, first.schema) as writer:
            writer.write(first)
            for table in tables:
                writer.write(table)
        yield file


def _fyke(file: Path) -> Trial:
    out, rules = file.with_name("matches.jsonl"), str(WORKLOADS["fraud"].python_rules)
    program = str(Path(sys.executable).with_name("fyke"))

    def lines(_: str) -> int:
        count = out.read_bytes().count(b"\n")
        out.unlink()
        return count

    return _process([program, "run", rules, "-i", f"Payment={file}", "-o", str(out)], lines)


def _process(command: Sequence[str], count: Callable[[str], int]) -> Trial:
    """`count` is given what it printed. Bytecode is kept, as it is for an installed package."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}

    def run() -> Run:
        start = perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        seconds = perf_counter() - start
        if done.returncode:
            raise BenchmarkError(done.stderr)
        return Run(seconds, count(done.stdout))

    return run
