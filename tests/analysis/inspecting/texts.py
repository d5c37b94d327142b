"""Rules from text, after some types that all tests share."""

import fyke

HEADS = {
    "py": """
from dataclasses import dataclass
import fyke
rules = fyke.RuleSet()

@rules.event(time="ts")
@dataclass
class A:
    ts: int
    key: str
    n: int

@rules.event(time="ts")
@dataclass
class B:
    ts: int
    key: str
    n: int

@rules.fact
@dataclass
class P:
    key: str
    n: int

@rules.fact
@dataclass
class Q:
    key: str
    n: int
""",
    "drl": """
declare A @role(event) @timestamp(ts) ts : long key : String n : int end
declare B @role(event) @timestamp(ts) ts : long key : String n : int end
declare P key : String n : int end
declare Q key : String n : int end
declare Out n : int end
""",
    "event": "",
    "rq": "PREFIX : <http://example.org/>\n",
    "rules": "@prefix : <http://example.org/> .\n",
}


def python(parameters, *statements, name="one"):
    body = "".join(f"    {each}\n" for each in statements)
    return f"\n@rules.rule\ndef {name}(r, {parameters}):\n{body}"


def written(folder, ending, *texts):
    """The paths of a file for each text. The first is `one`, and the second `two`."""
    paths = [folder / f"{name}.{ending}" for name in ("one", "two")[: len(texts)]]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(HEADS[ending] + text)
    return [str(each) for each in paths]


def load(folder, ending, *texts, **options):
    return fyke.load(*written(folder, ending, *texts), **options)
