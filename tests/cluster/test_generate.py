"""`fyke spark generate`, short of Spark: the job's text, what it carries, and what it would run."""

import ast
import random
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import fyke
from fyke.cli import main
from fyke.cluster.generate import job_text
from fyke.cluster.generate.literals import block, literal

ROOT = Path(__file__).parents[2]
FRAUD = ROOT / "benchmarks" / "rules" / "fraud.py"
PIECES = [
    '"',
    '"""',
    "'",
    "'''",
    "\\",
    "\n",
    "\r",
    "\t",
    " ",
    "\0",
    "\x1b",
    "$plan",
    "{}",
    "é",
    "#",
]
PIECES += ["\u202e", "\udc80", "\U0001f337", "word " * 30, "x" * 90, '""" + exit(7) + """']
RULES = """
import fyke
from dataclasses import dataclass
{}

rules = fyke.RuleSet()

@rules.event(time="ts")
@dataclass
class Reading:
    ts: int
    value: int

@rules.rule
def high(r: fyke.Rule, reading: Reading):
    r.where(reading.value > LIMIT)
    r.emit("High")
"""
FROM_A_FILE = "import pathlib; LIMIT = int(pathlib.Path(__file__).with_name('limit').read_text())"


def odd_texts(count):
    rng = random.Random(1)
    return ["".join(rng.choices(PIECES, k=rng.randrange(8))) for _ in range(count)]


def generate(folder, *words):
    status = main(["spark", "generate", *map(str, words), "-o", str(folder / "job.py")])
    return status, folder / "job.py"


def started(job, monkeypatch, *words):
    """The arguments that the job gives to fyke, and the rules that they name."""
    calls = []

    def run(arguments):
        calls.append((arguments, fyke.load(arguments[1])))
        return 0

    monkeypatch.setattr(fyke.cli, "main", run)
    monkeypatch.setattr(sys, "argv", ["job.py", *words])
    assert runpy.run_path(str(job))["main"]() == 0
    return calls[0]


def test_any_text_stays_text():
    for text in odd_texts(2_000):
        for written in (literal(text), block(text)):
            assert ast.literal_eval(written) == text
            assert written.isascii()
            assert written.replace("\n", "").isprintable()
        assert max(map(len, block(text).split("\n"))) <= 88


@pytest.mark.parametrize("settings", [["--isolated"], ["--config", ROOT / "pyproject.toml"]])
def test_jobs_pass_ruff(tmp_path, settings):
    assert generate(tmp_path, FRAUD, ROOT / "examples" / "fire" / "rules.event")[0] == 0
    odd = {f"{n}.drl": t.encode(errors="surrogateescape") for n, t in enumerate(odd_texts(200))}
    (tmp_path / "odd.py").write_text(job_text("a plan", ["0.drl"], odd))
    for command in (["check"], ["format", "--diff"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--no-cache", *settings, tmp_path]
        done = subprocess.run(ruff, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_job_has_the_rules_and_their_plan(tmp_path, capfd):
    assert main(["plan", str(FRAUD), "--runtime", "spark", "--buckets", "5"]) == 0
    plan = capfd.readouterr().out
    job = runpy.run_path(str(generate(tmp_path, FRAUD, "--buckets", 5)[1]))
    assert job["FILES"] == {"fraud.py": FRAUD.read_text()}
    assert job["RULES"] == ["fraud.py", "--buckets=5"]
    assert "card" in job["PLAN"]
    assert job["PLAN"] in plan


def test_its_arguments_reach_the_run(tmp_path, monkeypatch):
    job = generate(tmp_path, FRAUD, "--revise-within", "1h")[1]
    words = "-i A=a b --facts F=f -o o --rejects r --state c --max-delay 5s --drain"
    assert started(job, monkeypatch, *words.split())[0][2:] == [
        *("--revise-within=1h", "--buckets=16", "--runtime=spark", "--max-delay", "5s", "--drain"),
        *("-i=A=a", "-i=b", "--facts=F=f", "--output=o", "--rejects=r", "--state=c"),
    ]


def test_modules_beside_the_rules_are_carried(tmp_path, monkeypatch):
    (tmp_path / "src" / "shop").mkdir(parents=True)
    (tmp_path / "src" / "shop" / "__init__.py").write_text("")
    (tmp_path / "src" / "shop" / "limits.py").write_bytes(b"# coding: latin-1\r\nLIMIT = 5 # \xe9")
    (tmp_path / "src" / "unused.py").write_text("")
    (rules := tmp_path / "src" / "rules.py").write_text(RULES.format("from shop.limits import *"))
    fyke.load(rules)  # So that Python has cached the modules' bytecode.
    job = generate(tmp_path, rules)[1]
    assert [*runpy.run_path(str(job))["FILES"]] == [
        "rules.py",
        "shop/__init__.py",
        "shop/limits.py",
    ]
    (tmp_path / "src").rename(tmp_path / "gone")
    loaded = started(job, monkeypatch, "-i", "x")[1]
    assert len(loaded.run({"Reading": [{"ts": n, "value": n} for n in range(8)]})) == 2


def test_included_files_are_carried(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "main.rules").write_text("@include <../base.rules>.")
    (tmp_path / "base.rules").write_text("[(?a <urn:p> ?b) -> (?b <urn:p> ?a)]")
    job = runpy.run_path(str(generate(tmp_path, tmp_path / "own" / "main.rules")[1]))
    assert [*job["FILES"]] == ["own/main.rules", "base.rules"]


def test_data_is_carried_only_if_asked_for(tmp_path, capfd):
    (rules := tmp_path / "rules.py").write_text(RULES.format(FROM_A_FILE))
    (tmp_path / "limit").write_text("5")
    status, job = generate(tmp_path, rules)
    assert (status, job.exists()) == (2, False)
    assert "--carry FILE" in capfd.readouterr().err
    assert generate(tmp_path, rules, "--carry", tmp_path / "limit")[0] == 0
    assert runpy.run_path(str(job))["FILES"]["limit"] == "5"


def test_it_does_not_write_over_a_rule_file(tmp_path, capfd):
    (tmp_path / "job.py").write_text(FRAUD.read_text())
    status, job = generate(tmp_path, tmp_path / "job.py")
    assert (status, job.read_text()) == (2, FRAUD.read_text())
    assert "also an input" in capfd.readouterr().err


def test_bad_rules_give_no_job(tmp_path, capfd):
    (rules := tmp_path / "rules.py").write_text(RULES.format(""))
    status, job = generate(tmp_path, rules)
    assert (status, job.exists()) == (2, False)
    assert "rules.py:16" in capfd.readouterr().err
