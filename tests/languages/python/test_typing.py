import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.languages.python import manual

ROOT = Path(__file__).parents[3]

TYPED = """\
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import assert_type

import fyke

rules = fyke.RuleSet()

@rules.event(time="ts")
@dataclass
class Sale:
    ts: datetime
    price: Decimal
    units: int | None

@rules.rule
def typed(r: fyke.Rule, s: Sale, past: Sale) -> None:
    w = r.window(past, (past.price > 1) | fyke.is_null(past.units), last=5, at=s)
    assert_type(w.sum(past.price), Decimal)
    assert_type(w.sum(past.price > 1), int)
    assert_type(w.mean(past.units), float)
    assert_type(w.collect(past.units), list[int])
    assert_type(fyke.coalesce(s.units, 0), int)
    assert_type(fyke.opaque(str, s.units), str)
    assert_type(fyke.opaque(hash, s.units, returns=Decimal), Decimal)
    r.emit(Sale, price=s.prize)  # the only mistake
"""


def test_mypy_sees_the_users_classes_and_passes_the_examples(tmp_path):
    (tmp_path / "typed.py").write_text(TYPED)
    shutil.copy(manual.__file__, tmp_path)
    for example in ROOT.glob("examples/*/*.py"):
        (tmp_path / f"{example.parent.name}_{example.name}").write_text(example.read_text())
    command = [sys.executable, "-m", "mypy", "--no-error-summary"]
    settings = os.environ | {"MYPYPATH": "src"}  # As in `make lint`, whose cache then serves.
    done = subprocess.run(
        [*command, *tmp_path.glob("*.py")], cwd=ROOT, env=settings, capture_output=True, text=True
    )
    [error] = done.stdout.splitlines()
    assert '"Sale" has no attribute "prize"' in error


def test_the_rules_that_mypy_passes_run_too():
    manual.try_out()
