"""What checkpoints and Kafka cost. Each run is the whole `fyke run`, in a process that is warm."""

import json
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pyarrow as pa
from pyarrow import csv

import fyke
from benchmarks import servers, streams
from benchmarks.report import Row, Settings, rate
from benchmarks.trials import BenchmarkError, Run, Trial, compare
from benchmarks.workloads import WORKLOADS
from fyke.cli import main

FRAUD = WORKLOADS["fraud"]
_LONGER = 5
"""A file has so many times the events, so that a run has several checkpoints."""


def from_a_file(settings: Settings) -> Row:
    events = _LONGER * settings.events
    with TemporaryDirectory(prefix="fyke-bench-") as folder:
        csv.write_csv(payments(events), file := Path(folder, "payments.csv"))
        trials = {"checkpoints": command(str(file), True), "none": command(str(file), False)}
        durable, plain = compare(trials, settings.runs)
    rates = rate("checkpoints", durable, events), rate("none", plain, events)
    return Row(durable.matches, *rates, plain.cost / durable.cost, floor=0.7)


def from_kafka(settings: Settings) -> Row:
    table = payments(settings.events)
    table = table.set_column(0, "ts", table["ts"].cast(pa.string()))
    with servers.Kafka() as broker:
        topic = broker.topic()
        for batch in table.to_batches(500_000):
            broker.send(topic, map(json.dumps, batch.to_pylist()))
        trials = {
            "fyke": command(f"{broker.url(topic)}?until=end", True),
            "reading": _consumer(broker.address, topic, settings.events),
        }
        ours, theirs = compare(trials, settings.runs, same_work=False)
    expected = len(fyke.load(FRAUD.python_rules).run({"Payment": payments(settings.events)}))
    if ours.matches != expected:
        raise BenchmarkError(f"the topic has {expected:,} matches, but fyke found {ours.matches:,}")
    rates = rate("fyke", ours, settings.events), rate("reading", theirs, settings.events)
    return Row(ours.matches, *rates, theirs.cost / ours.cost, floor=0.4)


def payments(events: int) -> pa.Table:
    return streams.whole(FRAUD.source, events)["Payment"]


def command(source: str, durable: bool) -> Trial:
    def run() -> Run:
        with (
            TemporaryDirectory(prefix="fyke-bench-") as folder,
            redirect_stderr(StringIO()) as said,
        ):
            out = Path(folder, "out.jsonl")
            words = ["run", str(FRAUD.python_rules), "-i", f"Payment={source}", "-o", str(out)]
            words += ["--runtime", "batch", *(["--state", f"{folder}/state"] if durable else [])]
            start = perf_counter()
            if main(words):
                raise BenchmarkError(said.getvalue())
            return Run(perf_counter() - start, out.read_bytes().count(b"\n"))

    return run


def _consumer(address: str, topic: str, events: int) -> Trial:
    """It takes the bytes of each message, and parses nothing."""
    from confluent_kafka import OFFSET_BEGINNING, Consumer, Message, TopicPartition

    def run() -> Run:
        start, count = perf_counter(), 0
        quick = {
            "fetch.queue.backoff.ms": 10,
            "fetch.wait.max.ms": 100,
            "enable.auto.commit": False,
        }
        consumer = Consumer({"bootstrap.servers": address, "group.id": "reading", **quick})
        consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
        while count < events:
            count += len(
                list(map(Message.value, consumer.consume(min(10_000, events - count), 60)))
            )
        consumer.close()
        return Run(perf_counter() - start, count)

    return run
