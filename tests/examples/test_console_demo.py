"""The feed that `make console` generates gives every rule of its network something to find."""

import itertools
import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

DEMO = Path(__file__).parents[2] / "examples" / "console"


def test_every_rule_fires_within_two_minutes(tmp_path):
    shutil.copytree(DEMO, tmp_path, ignore=shutil.ignore_patterns("*.jsonl"), dirs_exist_ok=True)
    records = runpy.run_path(str(DEMO / "payments.py"))["records"](0)
    early = itertools.takewhile(lambda each: each[0] < 120, records)
    feed = "".join(json.dumps(record | {"ts": int(at * 1000)}) + "\n" for at, record in early)
    network = tmp_path / "network.toml"
    (tmp_path / "nothing.jsonl").touch()
    network.write_text(network.read_text().replace('"http"', '"nothing.jsonl"'))

    command = [sys.executable, "-m", "fyke", "run", network]
    done = subprocess.run(command, input=feed, text=True, capture_output=True)
    assert done.returncode == 3, done.stderr
    assert "'unknown' is not a number" in done.stderr

    def rules_in(name):
        return {json.loads(line)["@rule"] for line in (tmp_path / name).read_text().splitlines()}

    assert rules_in("alerts.jsonl") == {"Card testing", "Two cities", "Not confirmed"}
    assert rules_in("actions.jsonl") == {"block", "ring"}
