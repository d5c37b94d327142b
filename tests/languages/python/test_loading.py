import subprocess
import sys
from pathlib import Path

import pytest

from fyke.languages.python import load_file, merge, program_of
from fyke.model.errors import RuleError

SCHEMA = """\
from __future__ import annotations
from dataclasses import dataclass
from fyke.languages.python import Definitions
rules = Definitions()
@rules.fact
@dataclass
class {0}:
    n: int
Thing = {0}
"""
RULE = "from schema import *\n@rules.rule\ndef {0}(r, x: Thing): r.emit('X')\n"


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def names(rules):
    program = program_of(rules)
    return [*program.types, *(rule.name for rule in program.rules)]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("x = 1\ndef f(:\n", 2, "SyntaxError"),
        ("import json\n\njson.loads('{')\n", 3, "JSONDecodeError"),
        ("import no_such_module\n", 1, "No module named 'no_such_module'"),
        ("import sys\nsys.exit(4)\n", 2, "SystemExit: 4"),
        ("x = 1\n", 0, "rules = fyke.RuleSet()"),
        ("rules = []\n", 0, "rules = fyke.RuleSet()"),
        ("from fyke.languages.python import *\nmine = Definitions()\n", 0, "rename `mine`"),
        ("\0", 0, "null bytes"),
    ],
)
def test_a_broken_file_is_a_rule_error(tmp_path, text, line, message):
    path = write(tmp_path / "rules.py", text)
    with pytest.raises(RuleError) as caught:
        load_file(path)
    assert (caught.value.span.file, caught.value.span.line) == (str(path), line)
    assert message in caught.value.message


def test_a_missing_file(tmp_path):
    with pytest.raises(RuleError, match=r"gone\.py: .*No such file"):
        load_file(tmp_path / "gone.py")


def test_an_error_in_a_neighbour_is_shown_there(tmp_path):
    write(tmp_path / "schema.py", "\nundefined\n")
    with pytest.raises(RuleError, match=r"schema\.py:2: NameError"):
        load_file(write(tmp_path / "rules.py", "import schema\n"))


def test_each_file_gets_its_own_neighbours_however_often_it_is_loaded(tmp_path):
    for folder in ("A", "B"):
        write(tmp_path / folder / "schema.py", SCHEMA.format(folder))
        write(tmp_path / folder / "rules.py", RULE.format("one"))
    for folder in "ABAA":
        assert names(load_file(tmp_path / folder / "rules.py")) == [folder, "one"]


def test_files_that_share_a_neighbour_merge(tmp_path):
    write(tmp_path / "schema.py", SCHEMA.format("A") + RULE.format("shared").split("\n", 1)[1])
    first, second = (load_file(write(tmp_path / f"{n}.py", RULE.format(n))) for n in "ab")
    merge(first, second)
    assert names(first) == ["A", "shared", "a", "b"]


def test_a_file_hides_no_installed_module(tmp_path):
    text = "import colorsys\ncolorsys.rgb_to_hsv\n" + SCHEMA.format("A").split("\n", 1)[1]
    assert names(load_file(write(tmp_path / "colorsys.py", text))) == ["A"]


def test_loading_imports_no_heavy_library():
    code = (
        "import sys; from fyke.languages.python import load_file; load_file(sys.argv[1]);"
        "print(*{'pyarrow', 'numpy', 'pydantic'} & set(sys.modules))"
    )
    example = Path(__file__).parents[3] / "examples/ssh/rules.py"
    assert subprocess.check_output([sys.executable, "-c", code, example], text=True) == "\n"


SHARED = (
    SCHEMA.format("Thing")
    + """\
import threading, fyke
class Pager:
    def __init__(self): self.lock, self.sent = threading.Lock(), []
    def send(self, *what): ...
def odd(n: int) -> bool: return n % 2
@rules.rule
def page(r, x: Thing):
    r.where(fyke.opaque(odd, x.n))
    r.call(Pager().send, x, [x.n, "ward"])
    r.emit("Whole", it=x)
@rules.query
def odds(q, x: Thing):
    q.where(fyke.opaque(odd, x.n))
    q.answer(it=x)
def add_note(text):
    @rules.rule
    def note(r, x: Thing): r.call(print, text, x)
"""
)


def test_a_neighbours_definitions_count_once_though_they_call_functions(tmp_path):
    write(tmp_path / "schema.py", SHARED)
    texts = {"a": "same", "b": "same", "c": "other"}
    a, b, c = (
        load_file(write(tmp_path / f"{name}.py", f"from schema import *\nadd_note({text!r})"))
        for name, text in texts.items()
    )
    merge(a, b)
    assert names(a) == ["Thing", "page", "note"]
    assert [len(each.clauses) for each in program_of(a).queries] == [1]
    with pytest.raises(RuleError, match="rule note: a rule of this name is already defined"):
        merge(a, c)
