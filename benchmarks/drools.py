"""Times Drools in a JVM that holds the compiled rules and the events as objects between runs."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from pyarrow import csv

from benchmarks.streams import Tables
from benchmarks.trials import BenchmarkError, Run, Trial
from benchmarks.workloads import Workload

PROJECT = Path(__file__).parent / "jvm"
JVM_OPTIONS = ("-XX:+UseParallelGC", "-Xms2g")


def missing_tools() -> list[str]:
    return [tool for tool in ("java", "javac", "mvn") if not shutil.which(tool)]


@contextmanager
def trial(workload: Workload, tables: Tables) -> Iterator[Trial]:
    with TemporaryDirectory(prefix="fyke-bench-") as name:
        folder = Path(name)
        command = ["java", *JVM_OPTIONS, "-cp", _class_path(), "bench.Main"]
        command += [workload.drools_input, name, str(workload.drools_batch)]
        (folder / "rules.drl").write_text(workload.drl)
        for type_name, table in tables.items():
            _write(table, folder / f"{type_name}.csv")
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        ) as jvm:

            def run() -> Run:
                with suppress(BrokenPipeError):
                    jvm.stdin.write(b"\n")
                nanoseconds, matches = map(int, _reply(jvm, b"ran"))
                return Run(nanoseconds / 1e9, matches)

            try:
                _reply(jvm, b"ready")  # Its loading must not overlap a timed run of fyke.
                yield run
            finally:
                jvm.kill()


@cache
def _class_path() -> str:
    """Builds the harness. Maven fetches Drools the first time."""
    if missing := missing_tools():
        raise BenchmarkError(
            f"{', '.join(missing)} not found: install a JDK (17 or later) and Maven,"
            " or give --fyke-only"
        )
    jars = PROJECT / "target" / "classpath"
    goals = ["compile", "dependency:build-classpath", f"-Dmdep.outputFile={jars}"]
    maven = subprocess.run(["mvn", "-B", "-q", *goals], cwd=PROJECT, capture_output=True, text=True)
    if maven.returncode:
        raise BenchmarkError(f"Maven could not build {PROJECT}:\n{maven.stdout}{maven.stderr}")
    return os.pathsep.join([str(PROJECT / "target" / "classes"), jars.read_text()])


def _write(table: pa.Table, path: Path) -> None:
    milliseconds = table["ts"].cast(pa.timestamp("ms", "UTC")).cast(pa.int64())
    table = table.drop_columns("ts").append_column("ts", milliseconds)
    csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))


def _reply(jvm: subprocess.Popen[bytes], word: bytes) -> list[bytes]:
    """The rest of the next line that starts with `word`; the JVM prints its warnings there too."""
    for line in jvm.stdout:
        if line.startswith(word):
            return line.split()[1:]
    raise BenchmarkError(f"Drools stopped with status {jvm.wait()}; its error is above")
