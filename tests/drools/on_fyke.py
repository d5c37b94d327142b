"""Runs a job on fyke, through its public interface alone."""

import io
import re
from contextlib import redirect_stderr
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import fyke
from tests.drools.jobs import Job, Record, Step, Trace

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
FIRING_LIMIT = 5_000
ANNOUNCEMENT = "-> "
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//.*|/\*[\s\S]*?\*/|[$\w]+""")


def announcing(job: Job, types: list[str]) -> Job:
    """The job with each firing printing its rule's name, and a query for the facts of each type."""

    def announce(token: re.Match) -> str:
        if token[0] != "then":
            return token[0]
        return f'then System.out.println("{ANNOUNCEMENT}" + drools.getRule().getName());'

    queries = "".join(
        f'\nquery "every {name}" $facts : java.util.List() from collect({name}()) end'
        for name in types
    )
    return replace(job, rules=_TOKEN.sub(announce, job.rules) + queries)


def run(job: Job, runtime: str = "rete") -> Trace:
    with TemporaryDirectory() as folder:
        path = Path(folder, "rules.drl")
        path.write_text(job.rules, encoding="utf-8")
        try:
            rules = fyke.load(path, bind={**deepcopy(job.globals), **job.bind})
        except fyke.RuleError as error:
            return Trace(refused=str(error))
    trace, session = Trace(), None
    for records in job.steps:
        step = Step()
        trace.steps.append(step)
        with redirect_stderr(io.StringIO()) as printed:
            try:
                if session is None:
                    session = rules.session(
                        facts=list(records) or None, runtime=runtime, firing_limit=FIRING_LIMIT
                    )
                else:
                    _take(session, records, step)
                _collect(session.poll(), step)
            except fyke.RunError as error:
                step.error = str(error)
        step.printed = printed.getvalue().splitlines()
        if step.error:
            break
    else:
        trace.memory = _memory(session, job)
    if session is not None:
        session.close()
    return trace


def _take(session, records: list[Record], step: Step) -> None:
    if len(records) == 1:
        _apply(session, records[0], step)
    else:
        with session.packet():
            for record in records:
                _apply(session, record, step)


def _apply(session, record: Record, step: Step) -> None:
    match record.get("@op", "+"):
        case "+":
            session.insert(record)
        case "-":
            session.retract(record["@id"])
        case "clock":
            session.advance(EPOCH + timedelta(milliseconds=record["@time"]))
        case "query":
            bound = {k: v for k, v in record["arguments"].items() if v is not None}
            for row in session.query(record["name"], **bound):
                step.rows.append({name: row[name] for name in record["columns"]})


def _collect(results, step: Step) -> None:
    for change in results:
        facts = step.added if change.op == "+" else step.withdrawn
        facts.append({"@type": change.type, **change.data})
    for reject in results.rejects:
        assert reject.reason == "rule_error", reject
        step.error = reject.message


def _memory(session, job: Job) -> dict[str, list[Record]]:
    types = re.findall(r'query "every (\w+)"', job.rules)
    return {name: session.query(f"every {name}")[0]["$facts"] for name in types}
