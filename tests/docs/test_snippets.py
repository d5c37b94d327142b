"""Follows each page of the manual from top to bottom, as a reader would."""

import doctest
import json
import re
import shlex
import shutil
import sys
import tomllib
from pathlib import Path
from types import ModuleType
from xml.etree import ElementTree

import pytest

import fyke
from fyke.cli.parser import parse
from tests.docs.pages import PAGES, ROOT, snippets
from tests.docs.terminal import Terminal

PROPS = tomllib.loads(Path(__file__).with_name("props.toml").read_text())
NOT_RUN = [*PROPS["elsewhere"], *(text for texts in PROPS["unrun"].values() for text in texts)]
OWN_TESTS = {"epn": "tests/examples/test_epn_page.py"}
FOLLOWED = [page for page in PAGES if page not in OWN_TESTS and any(snippets(page))]

# The SQL is run by tests/store/test_commands.py. The others are output, or for other programs.
_ONLY_SHOWN = {"text", "sql", "dockerfile", "properties"}
_COMMON = "import fyke\nfrom dataclasses import dataclass\nfrom datetime import datetime"


@pytest.mark.parametrize("page", FOLLOWED)
def test_a_page_can_be_followed(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROOT", str(ROOT))
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setitem(sys.modules, "page", module := ModuleType("page"))
    with Terminal() as terminal:
        reader = Reader(PROPS["pages"].get(page, {}), terminal, vars(module))
        reader.prepare()
        for snippet in snippets(page):
            try:
                reader.follow(snippet)
            except BaseException as error:
                error.add_note(f"in the snippet at {snippet.where}")
                raise
        reader.python("after")


def test_what_is_not_run_is_in_the_manual_and_its_test_exists():
    texts = [each.text for page in FOLLOWED for each in snippets(page)]
    assert [text for text in NOT_RUN if not any(text in each for each in texts)] == []
    tests = [*PROPS["elsewhere"].values(), *OWN_TESTS.values()]
    assert [test for test in tests if not (ROOT / test).exists()] == []


class Reader:
    def __init__(self, props, terminal, names):
        self._props, self._terminal, self._names = props, terminal, names

    def prepare(self):
        shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "src/fyke/cli/starter/payments.csv", ".")
        for name, text in (PROPS["files"] | self._props.get("files", {})).items():
            Path(name).write_text(text)
        for command in self._props.get("before", ()):
            self._command(command, None)
        exec(_COMMON, self._names)
        self.python("names")

    def python(self, key):
        exec(self._props.get(key, ""), self._names)

    def follow(self, snippet):
        text, language = snippet.text, snippet.language
        quoted = [f for start, f in self._props.get("quotes", {}).items() if text.startswith(start)]
        if quoted:
            assert text in Path(quoted[0]).read_text()
        elif snippet.file:
            with open(snippet.file, "a" if snippet.is_appended else "w") as file:
                file.write(f"\n\n{text}" if snippet.is_appended else text)
        elif language == "sh" or snippet.is_transcript:
            for command, shown in snippet.commands():
                self._command(command, shown)
        elif language == "python":
            code = compile(text, snippet.where, "exec")
            if _is_run(text):
                exec(code, self._names)
                self.python("between")
        elif language == "pycon":
            case = doctest.DocTestParser().get_doctest(text, {}, snippet.where, None, 0)
            assert not doctest.DocTestRunner(verbose=False).run(case).failed
        elif language not in _ONLY_SHOWN:
            _READERS[language](text)

    def _command(self, command, shown):
        if not _is_run(command):
            if found := re.search(r"(?:^|\| )fyke (.*)", command):
                parse(shlex.split(found[1]))
            return
        status, output, errors = self._terminal.run(command)
        has_rejects = re.search("^rejected ", shown or "", re.M)
        assert status == (3 if has_rejects else 0), f"{command}\n{output}{errors}"
        if shown is None:
            return
        wanted, printed = _lines(shown), _lines(output + errors)
        if "..." in wanted:
            assert [line for line in wanted if line not in (*printed, "...")] == [], printed
        elif not wanted or wanted != _lines(output):  # A page may leave the summary out.
            assert wanted == printed, command


def _is_run(text):
    return not any(each in text for each in NOT_RUN)


def _lines(text):
    """Without how long things took, or the widths of columns, which follow from that."""
    text = re.sub(r"[\d,]+\.\d+ m?s\b", "TIME", text)
    return [" ".join(line.split()) for line in text.splitlines()]


def _json_values(text):
    while text := text.lstrip():
        text = text[json.JSONDecoder().raw_decode(text)[1] :]


def _load(name, text):
    Path(name).write_text(text)
    fyke.load(name)


_READERS = {
    "json": _json_values,
    "toml": tomllib.loads,
    "xml": ElementTree.fromstring,
    "sparql": lambda text: _load("snippet.rq", text),
    "prolog": lambda text: _load("snippet.event", text),
}
