"""Python 3.11.2, which Debian 12 has, matches `(?:...)*+` wrongly, and `(?>...)*+` rightly.

A failed round leaves the position where it failed. No later Python shows that, so the patterns
themselves are looked at.
"""

import re
from importlib import import_module
from pathlib import Path
from re import _parser as syntax

import fyke
from fyke.languages.drl.syntax.grammar import tokens

ROOT = Path(fyke.__file__).parent
SAFE = {syntax.ATOMIC_GROUP, syntax.IN, syntax.ANY, syntax.LITERAL, syntax.NOT_LITERAL}


def unsafe_repeats(part):
    if isinstance(part, tuple) and part and part[0] is syntax.POSSESSIVE_REPEAT:
        body = part[1][2]
        if len(body) != 1 or body[0][0] not in SAFE:
            yield body
    for each in part if isinstance(part, tuple | list | syntax.SubPattern) else ():
        yield from unsafe_repeats(each)


def test_no_pattern_repeats_a_plain_group_possessively():
    assert [*unsafe_repeats(syntax.parse(r"a|(?:\s+|#(?!a))*+"))]
    paths = (each for each in ROOT.rglob("*.py") if re.search(r"\)[*+?]\+", each.read_text()))
    names = (".".join(each.relative_to(ROOT.parent).with_suffix("").parts) for each in paths)
    values = (value for name in names for value in vars(import_module(name)).values())
    patterns = [each for each in values if isinstance(each, re.Pattern)]
    assert tokens._TOKEN in patterns
    assert [e for e in patterns if [*unsafe_repeats(syntax.parse(e.pattern, e.flags))]] == []
