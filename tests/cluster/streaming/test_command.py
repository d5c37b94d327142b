"""`fyke run --runtime spark` on a real broker, with executors in processes of their own."""

import ctypes
import json
import os
import runpy
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from fyke.cli import main
from tests.cluster.conftest import QUICK_JVM
from tests.cluster.streaming.generated import unordered
from tests.cluster.streaming.simulated import payments
from tests.cluster.streaming.test_languages import EXAMPLES, FIRE

RULES = str(Path(__file__).with_name("cards.py"))
PATIENCE = 600


class Run:
    def __init__(self, process, log):
        self.process, self.log = process, log

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self.process.poll() is None, self.log.read_text()[-4_000:]
            assert time.monotonic() < deadline, self.log.read_text()[-4_000:]
            time.sleep(0.05)

    def ended(self):
        return self.process.wait(PATIENCE), self.log.read_text()

    def processes(self, word=b""):
        """Those of the session that the command leads."""
        found = []
        for each in filter(str.isdecimal, os.listdir("/proc")):
            with suppress(OSError):
                is_ours = os.getsid(int(each)) == self.process.pid
                if is_ours and word in Path("/proc", each, "cmdline").read_bytes():
                    found.append(int(each))
        return found

    def kill(self, processes):
        for each in processes:
            with suppress(ProcessLookupError):
                os.kill(each, signal.SIGKILL)


def end_with_parent():
    """Even if pytest is killed. Spark's processes end with the driver."""
    set_parent_death_signal = 1
    ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)


@contextmanager
def started(folder, *words):
    settings = {"JAVA_TOOL_OPTIONS": QUICK_JVM, "SPARK_LOCAL_DIRS": str(folder / "scratch")}
    with (log := folder / "log").open("wb") as file:
        process = subprocess.Popen(
            [sys.executable, "-m", "fyke", "run", RULES, *words],
            cwd=folder,
            stdout=file,
            stderr=file,
            env=os.environ | settings,
            start_new_session=True,
            preexec_fn=end_with_parent,
        )
    run = Run(process, log)
    try:
        yield run
    finally:
        run.kill([process.pid] * (process.poll() is None) + run.processes())
        process.wait()


def records(*paths):
    return [json.loads(line) for path in paths for line in path.read_text().splitlines()]


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the executors in /proc")
def test_kills_lose_nothing_and_repeat_nothing(kafka, spark, tmp_path, monkeypatch, capfd):
    def ended(*words):
        """A run that is not killed needs no processes of its own."""
        return main(["run", RULES, *words]), capfd.readouterr().err

    monkeypatch.chdir(tmp_path)
    source, sink, sent = kafka.topic(2), kafka.topic(), payments(4_000)
    for partition in (0, 1):
        messages = [json.dumps(each) for each in sent[partition::2]]
        for at in range(20, len(messages), 45):
            messages[at] = [b"\xff{", '{"ts": "soon"}', json.dumps(sent[0])][at // 45 % 3]
        kafka.send(source, messages, partition)
    (tmp_path / "trusted.csv").write_text("card\nc3\n")
    given, topic = ["--facts", "Trusted=trusted.csv"], f"Payment={kafka.url(source)}"
    whole = ["-i", f"{topic}?until=end", "--drain"]
    assert ended(*given, *whole, "-o", "one.jsonl", "--rejects", "bad.jsonl")[0] == 3
    wanted, rejects = records(tmp_path / "one.jsonl"), records(tmp_path / "bad.jsonl")
    assert {each["@type"] for each in wanted} == {"Probe", "Target", "Quiet", "Huge"}
    assert {each["reason"] for each in rejects} == {"invalid", "late"}

    def written():
        return len({each.name.partition("-")[0] for each in tmp_path.glob("out/*.jsonl")})

    given += ["--runtime", "spark", "--buckets", "2", "--state", "state", "-o", "out/"]
    given += ["-o", kafka.url(sink), "--rejects", "rejects.jsonl"]
    slowly = [*given, "-i", topic, "--batch-size", "4", "--batch-interval", "0s"]
    with started(tmp_path, *slowly, "--master", "local-cluster[2,1,1024]") as run:
        run.until(lambda: written() >= 1)
        run.kill([run.processes(b"CoarseGrainedExecutorBackend")[0]])
        before = written()
        run.until(lambda: written() >= before + 2)
    # The driver has been killed just after it wrote files, and mostly before it committed them.
    before = written()
    with started(tmp_path, *slowly, "--master", "local[2]") as run:
        run.until(lambda: written() > before)
        run.process.terminate()
        status, said = run.ended()
        assert (status, "Traceback" in said) == (128 + signal.SIGTERM, False), said
        assert "TransformWithState" not in said
    assert len(records(*tmp_path.glob("out/*.jsonl"))) < len(wanted) / 2
    status, said = ended(*given, *whole, "--buckets", "3")
    assert (status, "other buckets (2, and now 3)" in said) == (2, True), said
    status, said = ended(*whole, "--state", "state")
    assert (status, "is of a run on Spark" in said) == (2, True), said
    status, said = ended(*given, *whole)
    assert status == 3, said

    assert unordered(records(*filter(Path.is_file, tmp_path.glob("out/**/*")))) == unordered(wanted)
    assert unordered(records(tmp_path / "rejects.jsonl")) == unordered(rejects)
    assert set(unordered(map(json.loads, kafka.committed(sink)))) == set(unordered(wanted))


def test_a_generated_job_outlives_a_reject_too_long_for_kafka(
    kafka, spark, tmp_path, monkeypatch, capfd
):
    source, rejects = kafka.topic(), kafka.topic()
    kafka.send(source, [b"{", b"{" + b"\x01" * 300_000, *map(json.dumps, FIRE)])
    rules, given = str(EXAMPLES / "fire" / "rules.event"), ["-i", f"{kafka.url(source)}?until=end"]
    assert main(["run", rules, *given, "--rejects", str(tmp_path / "bad.jsonl")]) == 3
    wanted, (short, long) = capfd.readouterr().out.splitlines(), records(tmp_path / "bad.jsonl")
    job = str(tmp_path / "job.py")
    assert main(["spark", "generate", rules, "--buckets", "1", "-o", job]) == 0

    monkeypatch.setattr(sys, "argv", [job, *given, "--rejects", kafka.url(rejects)])
    assert runpy.run_path(job)["main"]() == 3

    assert sorted(capfd.readouterr().out.splitlines()) == sorted(wanted) != []
    whole, cut = map(json.loads, kafka.committed(rejects))
    assert whole == short
    assert json.dumps(long["record"]).startswith(cut["record"]) and len(cut["record"]) > 1_000
    message = f"{long['message']} (the record is cut short)"
    assert cut == long | {"message": message, "record": cut["record"]}


def test_a_cluster_needs_a_shared_state(kafka, spark, monkeypatch, capfd):
    monkeypatch.setattr(spark.sparkContext, "master", "yarn")
    source = f"Payment={kafka.url(kafka.topic())}?until=end"
    assert main(["run", RULES, "-i", source, "--runtime", "spark"]) == 2
    assert "a folder that all machines share" in capfd.readouterr().err
