"""Says where fyke's run of a job differs from Drools'.

Everything must come in the same order, with one exception: consecutive firings of one rule at one
salience may be permuted, unless the rule is a single pattern, as Drools does not fix their order.
"""

import json
import re
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from itertools import groupby, islice

from tests.drools import on_fyke
from tests.drools.jobs import Job, Record, Step, Trace

RUNTIMES = ("rete", "batch")


def differences(job: Job, drools: Trace) -> list[str]:
    """Runs the job as it is on each runtime, and once more to see the firings and what is left."""
    found = []
    for runtime in RUNTIMES:
        seen = on_fyke.run(job, runtime)
        found += [f"on {runtime}, {each}" for each in compare(job, drools, seen)]
    if found:
        return found
    probed = on_fyke.run(on_fyke.announcing(job, _plain_types(job)))
    return list(compare(job, drools, probed, announced=True))


def compare(job: Job, drools: Trace, fyke: Trace, announced: bool = False) -> Iterator[str]:
    if drools.refused or fyke.refused:
        yield f"Drools: {drools.refused or 'loads it'}\nfyke: {fyke.refused or 'loads it'}"
        return
    hosts = {name.rpartition(".")[2] for name in job.java}
    for number, (theirs, ours) in enumerate(zip(drools.steps, fyke.steps, strict=False)):
        if theirs.error or ours.error:
            if not (theirs.error and ours.error):
                yield _unlike(f"step {number}, error", theirs.error, ours.error)
            return
        for what, wanted, seen in _aspects(theirs, ours, hosts, announced):
            if wanted != seen:
                yield _unlike(f"step {number}, {what}", wanted, seen)
    for name, facts in fyke.memory.items():
        wanted = sorted(
            _text({**fact, "@type": name}, hosts) for fact in drools.memory.get(name, ())
        )
        seen = sorted(_text({**fact, "@type": name}, hosts) for fact in facts)
        if wanted != seen:
            yield _unlike(f"{name} left in memory", wanted, seen)


def _aspects(theirs: Step, ours: Step, hosts: set[str], announced: bool):
    def texts(facts):
        return [_text(fact, hosts) for fact in facts]

    def printed(firing):
        return [on_fyke.ANNOUNCEMENT + firing["rule"]] * announced + firing["printed"]

    runs = _runs(theirs.firings)
    yield "printed", *_aligned([list(map(printed, run)) for run in runs], ours.printed)
    added = [[texts(firing["added"]) for firing in run] for run in runs]
    yield "added", *_aligned(added, texts(ours.added))
    yield "withdrawn", sorted(texts(theirs.withdrawn)), sorted(texts(ours.withdrawn))
    yield "rows", sorted(texts(theirs.rows)), sorted(texts(ours.rows))


def _runs(firings: list[Record]) -> list[list[Record]]:
    """Splits firings into runs, inside each of which the order is free."""
    runs = []
    for _, [*run] in groupby(firings, lambda firing: (firing["rule"], firing["salience"])):
        runs += [[firing] for firing in run] if run[0]["single"] else [run]
    return runs


def _aligned(runs: list[list[list[str]]], seen: list[str]) -> tuple[list[str], list[str]]:
    """Both sides' lines, sorted where a run of several firings made them."""
    left, right, rest = [], [], iter(seen)
    for run in runs:
        lines = [line for firing in run for line in firing]
        arrange = sorted if len(run) > 1 else list
        left += arrange(lines)
        right += arrange(islice(rest, len(lines)))
    return left, [*right, *rest]


def _unlike(what: str, theirs: object, ours: object) -> str:
    return f"{what}:\n  Drools {theirs}\n  fyke   {ours}"


def _text(fact: Record, hosts: set[str]) -> str:
    """An open record lacks the fields that were never set, where a host class has zeros."""
    name = fact.get("@type", "")
    fields = _plain(fact, keep=bool if name in hosts else lambda value: value is not None)
    return name + json.dumps(fields, sort_keys=True, ensure_ascii=False)


def _plain(value, keep):
    match value:
        case dict():
            fields = {k: _plain(v, keep) for k, v in value.items() if k != "@type"}
            return {k: v for k, v in fields.items() if keep(v)}
        case list() | tuple():
            return [_plain(item, keep) for item in value]
        case datetime() | date():
            return value.isoformat().replace("000+00:00", "Z").replace("+00:00", "Z")
        case Decimal():
            return f"{value.normalize():f}"
    return value


def _plain_types(job: Job) -> list[str]:
    """Events are left out: which of them an engine still holds is its own affair."""
    names = [*re.findall(r"\bdeclare\s+(?!enum)(\w+)", job.rules)]
    names += [record["@type"] for step in job.steps for record in step if "@type" in record]
    events = re.findall(r"\bdeclare\s+(\w+)\s+@role\s*\(\s*event", job.rules)
    return sorted(set(names).difference(events))
