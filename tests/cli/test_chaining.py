"""One run's output is the next run's input, with every value as it was."""

from pathlib import Path

import pytest

from tests.cli.command import fyke, lines, records

RULES = """
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

import fyke

rules = fyke.RuleSet()

@dataclass
class Place:
    name: str
    height: float

@rules.event(time="ts", name="%s")
@dataclass
class Given:
    ts: datetime
    text: str
    whole: int
    real: float
    exact: Decimal
    flag: bool
    took: timedelta
    raw: bytes
    tags: list[str]
    place: Place
    loose: Any

@rules.rule
def copy(r: fyke.Rule, x: Given) -> None:
    r.emit("%s", **{field.name: getattr(x, field.name) for field in fields(Given)})
"""

VALUES = [
    {
        "ts": "1962-01-02T03:04:05.000006Z",
        "text": 'é, "quoted"\\\nand; on',
        "whole": 2**63 - 1,
        "real": 1e-7,
        "exact": 0.1,
        "flag": True,
        "took": "-90.5s",
        "raw": "AP8=",
        "tags": ["a", "b,"],
        "place": {"name": "n", "height": 1.5},
        "loose": "word",
    },
    {"ts": "2026-01-01T00:00:00Z", "real": "-Infinity", "tags": []},
    {"ts": "2026-01-02T00:00:00Z", "real": "NaN"},
]


@pytest.mark.parametrize("middle", ["m.jsonl", "m.json.gz", "m.csv", "m.parquet"])
def test_values_survive_a_file_between_two_runs(middle):
    Path("first.py").write_text(RULES % ("A", "B"))
    Path("second.py").write_text(RULES % ("B", "C"))
    assert fyke("run", "first.py", "-i", "A=-", "-o", middle, input=lines(*VALUES)).returncode == 0
    done = fyke("run", "second.py", "-i", middle)
    assert done.returncode == 0, done.stderr
    got = [
        {k: v for k, v in r.items() if k[0] != "@" and v is not None} for r in records(done.stdout)
    ]
    assert got == VALUES
