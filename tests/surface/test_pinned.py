import inspect

import pytest

from fyke.cli.parser import commands_of, whole_parser
from tests.surface.listing import PINNED, exports, members, surface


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


@pytest.mark.parametrize("parser", [*parsers(whole_parser())], ids=lambda each: each.prog)
def test_every_help_has_an_example(parser):
    assert f"\n  {parser.prog} " in parser.format_help().partition("\nexample")[2] + " "
