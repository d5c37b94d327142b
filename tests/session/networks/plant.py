"""Rules that can be run as one rule set or as several, seeded input, and the command in process."""

import json
import random
from pathlib import Path

from fyke.cli.parser import parse
from fyke.cli.run import run

HEAD = """
from dataclasses import dataclass
from datetime import datetime

import fyke
from fyke import Rule

rules = fyke.RuleSet()
"""


def declared(name, decorator, *fields):
    members = "".join(f"    {each}\n" for each in fields)
    return f"\n@rules.{decorator}\n@dataclass\nclass {name}:\n{members}"


READING = declared("Reading", 'event(time="ts")', "ts: datetime", "unit: int", "level: int")
ACK = declared("Ack", 'event(time="ts")', "ts: datetime", "unit: int")
DUTY = declared("Duty", "fact()", "unit: int")
SURGE, QUIET = (declared(name, "event()", "unit: int") for name in ("Surge", "Quiet"))
MANNED = declared("Manned", "fact()", "unit: int")

DETECT = """
@rules.rule
def surge(r: Rule, a: Reading, b: Reading):
    r.sequence(a, b, within="4s")
    r.where(a.unit == b.unit, a.level < 3, b.level > 6)
    r.emit("Surge", unit=a.unit)
"""
WATCH = """
@rules.rule
def quiet(r: Rule, a: Reading, b: Reading):
    r.absent(b, b.unit == a.unit, after=a, within="3s")
    r.emit("Quiet", unit=a.unit)

@rules.rule
def manned(r: Rule, d: Duty):
    r.emit("Manned", unit=d.unit)
"""
DECIDE = """
@rules.rule
def ignored(r: Rule, s: Surge, ack: Ack):
    r.absent(ack, ack.unit == s.unit, after=s, within="5s")
    r.emit("Ignored", unit=s.unit)

@rules.rule
def died(r: Rule, s: Surge, q: Quiet, m: Manned):
    r.sequence(s, q, within="20s")
    r.where(s.unit == q.unit)
    r.absent(m, m.unit == q.unit)
    r.emit("Died", unit=s.unit)

@rules.rule
def busy(r: Rule, s: Surge, past: Reading):
    recent = r.window(past, past.unit == s.unit, last="6s", at=s)
    r.emit("Busy", unit=s.unit, count=recent.count())
"""
DIAMOND = """
[producers.plant]
source = "in.jsonl"

[rule_sets.decide]
from = ["plant", "detect", "watch"]
rules = "decide.py"

[rule_sets.detect]
from = "plant"
rules = "detect.py"

[rule_sets.watch]
from = "plant"
rules = "watch.py"

[consumers.all]
from = ["detect", "watch", "decide"]
sink = "all.jsonl"
"""


def write(**files):
    """`net_toml` is the file net.toml. A list is written as JSON Lines."""
    for name, text in files.items():
        text = "".join(f"{json.dumps(e)}\n" for e in text) if isinstance(text, list) else text
        Path(".".join(name.rsplit("_", 1))).write_text(text)


def write_diamond():
    derived = SURGE + QUIET + MANNED
    write(
        net_toml=DIAMOND,
        detect_py=HEAD + READING + DETECT,
        watch_py=HEAD + READING + DUTY + WATCH,
        decide_py=HEAD + READING + ACK + derived + DECIDE,
        whole_py=HEAD + READING + ACK + DUTY + derived + DETECT + WATCH + DECIDE,
    )


def stream(seed, count=150, retracting=False):
    """Many events share an instant, and plain facts come and go among them."""
    rng, time, records, duties = random.Random(seed), 100, [], []
    for number in range(count):
        time += rng.choice([0, 0, 1, 1, 2])
        own, draw = {"@id": f"e{number}", "unit": rng.randrange(3)}, rng.random()
        if draw < 0.05:
            records.append({"@type": "Duty", **own})
            duties.append(own["@id"])
        elif draw < 0.15 and duties:
            records.append({"@op": "-", "@id": duties.pop()})
        elif draw < 0.25:
            records.append({"@type": "Ack", "ts": time, **own})
        elif retracting and draw < 0.35 and records and "level" in records[-1]:
            records.append({"@op": "-", "@id": records[-1]["@id"]})
        else:
            records.append({"@type": "Reading", "ts": time, "level": rng.randrange(10), **own})
    return records


def read(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def fyke_run(*arguments, status=0):
    """The records on standard output."""
    with open("stdout", "wb") as stdout:
        assert run(parse(["run", *map(str, arguments)]), stdout) == status
    return read("stdout")


def net(records):
    """What was added and not withdrawn, by id."""
    left = {}
    for each in records:
        if each["@op"] == "+":
            left[each["@id"]] = each
        else:
            del left[each["@id"]]
    return left
