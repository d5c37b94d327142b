"""`fraud` beside Apache Flink: its hand-written interval join, and its CEP library."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from pyarrow import csv

import fyke
from benchmarks import engine, harness, streams
from benchmarks.report import Row, Settings, rate
from benchmarks.trials import Trial, compare
from benchmarks.workloads import WORKLOADS

PROJECT = Path(__file__).parent
FORMS = ("join", "cep")


@contextmanager
def trials(payments: pa.Table) -> Iterator[dict[str, Trial]]:
    with TemporaryDirectory(prefix="fyke-bench-") as folder:
        file = Path(folder, "payments.csv")
        unquoted = csv.WriteOptions(quoting_style="none")
        csv.write_csv(streams.in_milliseconds(payments), file, unquoted)
        with harness.running("Flink", PROJECT, ["bench.Flink", str(file)]) as run:
            yield {form: partial(run, form) for form in FORMS}


def fraud(form: str, settings: Settings) -> Row:
    tables = streams.whole(WORKLOADS["fraud"].source, settings.events)
    own = engine.trial(fyke.load(WORKLOADS["fraud"].python_rules), tables)
    if settings.fyke_only:
        [ours] = compare({"fyke": own}, settings.runs)
        return Row(ours.matches, rate("fyke", ours, settings.events))
    with trials(tables["Payment"]) as peer:
        ours, theirs = compare({"fyke": own, "Flink": peer[form]}, settings.runs)
    rates = rate("fyke", ours, settings.events), rate("Flink", theirs, settings.events)
    return Row(ours.matches, *rates, theirs.cost / ours.cost)
