"""Loads DRL text, and runs it with and without flat rules, which must agree."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

import fyke
from fyke.session.ruleset import makings_of, remade

LOG = "declare Log text : String end\n"


def load(*texts, bind=None, flat=True):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"rules{n}.drl") for n in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        rules = fyke.load(*paths, bind=bind)
    return rules if flat else as_productions(rules)


def as_productions(rules):
    return remade(rules, replace(makings_of(rules), flat=False))


def fact(type, **fields):
    return {"@type": type, **fields}


def clock(millis):
    return {"@op": "clock", "@time": millis}


def logged(text, inputs=(), facts=(), bind=None, **options):
    """The texts of the `Log`s, in order. In `text`, `log(x);` inserts one."""
    text = LOG + re.sub(r"\blog\((.*?)\);", r'insert(new Log("" + \1));', text)
    found = []
    for flat in (True, False):
        results = load(text, bind=bind, flat=flat).run(list(inputs), facts=list(facts), **options)
        assert not results.rejects
        found.append([each.data["text"] for each in results if each.type == "Log"])
    assert found[0] == found[1]
    return found[0]
