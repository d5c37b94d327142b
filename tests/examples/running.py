"""Runs an example through the installed command, as its docstring says to."""

import json
import subprocess
import sys
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest

from tests.effort import FULL

ROOT = Path(__file__).parents[2]
FYKE = Path(sys.executable).with_name("fyke")

on_both_runtimes = pytest.mark.parametrize("runtime", ["rete", "batch"] if FULL else ["rete"])


def real_data(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the real data set ../shared/data/{name} is not here")
    return path


def run(example, runtime, *options, stdin=None):
    """Each result as (type, end, fields), in order. Numbers with a point come as Decimals."""
    done = subprocess.run(
        [FYKE, "run", f"examples/{example}/rules.py", "--runtime", runtime, *options],
        cwd=ROOT,
        input=stdin,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    records = [json.loads(line, parse_float=Decimal) for line in done.stdout.splitlines()]
    assert all(record["@op"] == "+" for record in records)
    return [
        (
            record["@type"],
            datetime.fromisoformat(record["@end"]).replace(tzinfo=None),
            {name: value for name, value in record.items() if not name.startswith("@")},
        )
        for record in records
    ]


def of_type(results, name):
    return [(end, fields) for type, end, fields in results if type == name]


def piped(example, generator, runtime, option):
    """The records that a DRL example's generator prints, and those that its rules then output."""
    folder = ROOT / "examples" / example
    given = printed(example, *generator)
    command = [FYKE, "run", "rules.drl", "--runtime", runtime, option, "-"]
    done = subprocess.run(command, cwd=folder, input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [list(map(json.loads, text.splitlines())) for text in (given, done.stdout)]


def etalis(example, runtime, *options, stdin=None):
    """The records of an ETALIS example, each with its arguments as the list `args`."""
    command = [FYKE, "run", "rules.event", "--runtime", runtime, *options]
    folder = ROOT / "examples" / example
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [
        record | {"args": [value for name, value in record.items() if name.startswith("arg")]}
        for record in map(json.loads, done.stdout.splitlines())
    ]


def printed(example, *script):
    return subprocess.check_output(
        [sys.executable, *script], cwd=ROOT / "examples" / example, text=True
    )
