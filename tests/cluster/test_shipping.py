"""Rules reach a process that has none of the user's files."""

import dataclasses
import pickle
import subprocess
import sys
import threading

import pytest

import fyke
from fyke.cluster.job import job_of
from fyke.cluster.shipping import received, shipped
from fyke.session.options import Options

EXECUTOR = """
import pickle, sys
for job, rows in pickle.load(sys.stdin.buffer):
    print([dict(each.data) for each in job.deployed().rules.run(rows, runtime="rete")])
"""
RULES = """
import dataclasses, threading, fyke
rules = fyke.RuleSet()

@rules.event(time="ts")
@dataclasses.dataclass
class Ping:
    ts: int

{}

@rules.rule
def scaled(r: fyke.Rule, p: Ping) -> None:
    r.emit("Scaled", value=fyke.opaque(scale, p.ts))
"""
BESIDE = "import factors\ndef scale(n: int) -> int:\n    return factors.times(n)"
LOCKED = "LOCK = threading.Lock()\ndef scale(n: int) -> int:\n    with LOCK:\n        return 5 * n"
DRL = """
declare Ping ts: long end
declare Pong n: long end
rule pong when $p: Ping() then for (int i = 0; i < 1; i++) insert(new Pong($p.getTs() + base)); end
"""


def test_rule_files_and_their_neighbours_travel(tmp_path):
    files = {
        "beside.py": RULES.format(BESIDE),
        "locked.py": RULES.format(LOCKED),
        "pong.drl": f"global Long base\n{DRL}",
        "pair.event": "pair(X) <- a(X) seq b(X).",
        "factors.py": "def times(n):\n    return 3 * n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    sets = [fyke.load(tmp_path / name, bind={"base": 40}) for name in list(files)[:4]]
    jobs = [job_of(each, Options()) for each in sets]
    for name in files:
        (tmp_path / name).unlink()
    pair = [{"@type": name, "@time": time, "arg1": 7} for time, name in enumerate("ab")]
    work = list(zip(jobs, [*[{"Ping": [{"ts": 2}]}] * 3, pair], strict=True))
    done = subprocess.run(
        [sys.executable, "-c", EXECUTOR], input=pickle.dumps(work), capture_output=True, cwd="/"
    )
    assert done.stderr == b""
    assert done.stdout.decode().split("\n")[:-1] == [
        "[{'value': 6}]",
        "[{'value': 10}]",
        "[{'n': 42}]",
        "[{'arg1': 7}]",
    ]


def test_a_dataclass_keeps_its_lack_of_defaults():
    @dataclasses.dataclass
    class Ping:
        ts: int

    [field] = dataclasses.fields(received(shipped(Ping)))
    assert field.default is dataclasses.MISSING


def test_the_driver_leaves_the_users_classes_alone():
    rules = fyke.RuleSet()

    @rules.event(time="ts")
    @dataclasses.dataclass
    class Ping:
        ts: int

    before, job = dict(vars(Ping)), job_of(rules, Options())
    assert job.deployed().rules is job.unstaged().deployed().rules is rules
    assert all(vars(Ping)[name] is each for name, each in before.items())
    assert pickle.loads(pickle.dumps(job)).original is None


def test_what_cannot_travel_is_refused(tmp_path):
    (path := tmp_path / "pong.drl").write_text(f"global Long base\n{DRL}")
    rules = fyke.load(path, bind={"base": 40, "lock": threading.Lock()})
    with pytest.raises(fyke.UsageError, match=r"cannot be sent to Spark's executors.*lock"):
        job_of(rules, Options())


@pytest.mark.parametrize("buckets", [0, 5_000, 2.0, True])
def test_a_bad_number_of_buckets_is_refused(buckets):
    with pytest.raises(fyke.UsageError, match="buckets must be a whole number"):
        job_of(fyke.RuleSet(), Options(), buckets)
