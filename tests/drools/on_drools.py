"""Runs jobs on Drools, all in one JVM. An answer is kept under a hash of its job and of the
harness, so a rule set is compiled once.
"""

import hashlib
import json
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from benchmarks import maven
from tests.drools.jobs import Job, Step, Trace

PROJECT = Path(__file__).parent / "jvm"
CACHE = Path(__file__).parents[2] / "build" / "drools"
JVM_OPTIONS = (
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",  # The run is too short to repay the optimising compiler.
    "-Xms512m",
    "-Duser.timezone=UTC",
    "-Duser.language=en",
    "-Duser.country=US",
    "-Dfile.encoding=UTF-8",
    "-Ddrools.dialect.java.compiler=ECLIPSE",
    "-Ddrools.parallelRulesBuildThreshold=-1",
    "-Ddrools.parallelLambdaExternalization=false",
)


def run(jobs: Sequence[Job]) -> list[Trace]:
    harness = b"".join(source.read_bytes() for source in maven.sources(PROJECT))
    harness += repr(JVM_OPTIONS).encode()
    texts = [_text(job) for job in jobs]
    answers = [CACHE / f"{hashlib.sha256(harness + text).hexdigest()}.json" for text in texts]
    unanswered = {
        answer.with_suffix(".job"): text
        for answer, text in zip(answers, texts, strict=True)
        if not answer.exists()
    }
    if unanswered:
        CACHE.mkdir(parents=True, exist_ok=True)
        for path, text in unanswered.items():
            path.write_bytes(text)
        command = ["java", *JVM_OPTIONS, "-cp", maven.class_path(PROJECT), "oracle.Main"]
        jvm = subprocess.run([*command, *(path.name for path in unanswered)], cwd=CACHE)
        assert jvm.returncode == 0, "the JVM failed; its error is above"
    return [_trace(json.loads(answer.read_bytes())) for answer in answers]


def _text(job: Job) -> bytes:
    stream = bool(re.search(r"@role\s*\(\s*event", job.rules, re.IGNORECASE))
    parts = {name: getattr(job, name) for name in ("rules", "steps", "java", "globals", "jumps")}
    return json.dumps({**parts, "stream": stream}).encode()


def _trace(answer: dict) -> Trace:
    if "broken" in answer:
        return Trace(refused=f"the job could not be fed to Drools: {answer['broken']}")
    steps = [
        Step(
            printed=[line for firing in step["firings"] for line in firing["printed"]],
            added=[fact for firing in step["firings"] for fact in firing["added"]],
            **step,
        )
        for step in answer.get("steps", ())
    ]
    return Trace(steps, answer.get("memory", {}), answer.get("refused"))
