import inspect
import re
import shlex

import pytest

from fyke.cli import main
from fyke.cli.parser import commands_of, parse, whole_parser
from tests.surface.answers import answers
from tests.surface.listing import MODULES, PINNED, exports, members, surface


def parsers(parser):
    yield parser
    for each in commands_of(parser).values():
        yield from parsers(each)


def test_the_public_surface_is_the_pinned_one():
    pinned, found = set(PINNED.read_text().splitlines()), set(surface())
    assert not pinned - found, "programs that were written against a release may use these"
    assert not found - pinned, "if these are to be kept for ever, run `-m tests.surface.listing`"


def test_each_export_and_each_of_its_methods_has_a_docstring():
    items = dict(exports())
    for name, kind in exports().items():
        own = members(kind).items() if inspect.isclass(kind) else ()
        items |= {f"{name}.{n}": e for n, e in own if inspect.isfunction(e) and n[0] != "_"}
    assert [name for name, each in items.items() if not inspect.getdoc(each)] == []


def test_modules_and_objects_show_nothing_but_what_is_pinned():
    for module in MODULES:
        assert {each for each in dir(module) if each[0] != "_"} == set(module.__all__)
    for item in answers().values():
        assert {each for each in dir(item) if each[0] != "_"} <= set(members(type(item)))


def test_a_notebook_shows_each_report_as_its_text():
    reports = [each for each in answers().values() if hasattr(each, "to_dict")]
    for each in (*reports, answers()["test"].coverage):
        assert repr(each) == str(each) and " object at " not in repr(each)


def examples_of(parser):
    shown = parser.format_help().partition("\nexample")[2]
    return [shlex.split(each) for each in re.findall(r"(?:  |\| )fyke ([^>\n]*)", shown)]


@pytest.mark.parametrize("parser", [*parsers(whole_parser())], ids=lambda each: each.prog)
def test_every_help_has_an_example_that_parses(parser):
    assert examples_of(parser)
    for words in examples_of(parser):
        assert " ".join(["fyke", *words]).startswith(parser.prog)
        assert parse(words).command == words[0]


def test_first_examples_run_on_the_starter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = commands_of(whole_parser())
    for name in ("init", "check", "plan", "run", "why", "test"):
        assert main(examples_of(commands[name])[0]) == 0, name
