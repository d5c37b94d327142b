"""A made-up input as the lines of files that `fyke run` reads."""

from collections.abc import Iterator

from fyke.analysis.verify.findings import Trace
from fyke.analysis.verify.inputs.streams import Input
from fyke.io.writers.row_text import json_text
from fyke.model import types as t
from fyke.model.rules import Program
from fyke.model.steps import Fact, Step
from fyke.model.times import format_instant
from fyke.model.views import GRAPH, PACKET


def trace_of(given: Input, program: Program) -> Trace:
    graphs = [each.values for each in given.facts if each.type == GRAPH.name]
    return Trace(
        tuple(_record(each, program) for each in given.facts if each.type != GRAPH.name),
        tuple(line for name, terms in graphs for line in _statements(terms, name)),
        tuple(line for step in given.steps for line in _lines(step, program)),
    )


def _lines(step: Step, program: Program) -> Iterator[str]:
    if not step.changes:
        yield f'{{"@op": "clock", "@time": "{format_instant(step.clock)}"}}'
    for change in step.changes:
        if isinstance(change, Fact):
            yield _record(change, program)
        else:
            kind, id = json_text(change.type), json_text(change.id)
            yield f'{{"@op": "-", "@type": {kind}, "@id": {id}}}'


def _record(fact: Fact, program: Program) -> str:
    kind = program.types[fact.type]
    members: list[tuple[str, t.Value, t.Type]] = [("@type", kind.name, t.ANY)]
    members.append(("@id", fact.id, t.ANY))
    if kind.entries and fact.entry != kind.entry:
        members.append(("@entry", fact.entry or "", t.ANY))
    if kind.timing and not kind.timing.time and fact.start is not None and fact.end is not None:
        edges = {"@start": fact.start, "@end": fact.end}
        edges = {"@time": fact.end} if fact.start == fact.end else edges
        members += ((name, format_instant(at), t.ANY) for name, at in edges.items())
    if kind.name == PACKET.name and program.views:
        stream, terms = fact.values
        members += [("stream", stream[1:-1], t.ANY)] if stream else []
        members.append(("turtle", " ".join(_statements(terms)), t.ANY))
    elif isinstance(fact.subject, dict):
        members += ((name, value, t.ANY) for name, value in fact.subject.items())
    else:
        members += ((f.name, v, f.type) for f, v in zip(kind.fields, fact.values, strict=True))
    return f"{{{', '.join(f'{json_text(n)}: {json_text(v, of)}' for n, v, of in members)}}}"


def _statements(terms: list[str], graph: str | None = None) -> Iterator[str]:
    for at in range(0, len(terms), 3):
        yield " ".join([*terms[at : at + 3], *([graph] if graph else []), "."])
