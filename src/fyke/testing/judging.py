"""Checks that an expectation makes sense, compares output with it, and explains what is missing."""

from collections.abc import Sequence

from fyke.analysis.explain.answers import WhyNot
from fyke.analysis.explain.questions import why_not
from fyke.io.records import Text
from fyke.io.writers import output_types
from fyke.model.errors import UsageError, suggestion
from fyke.model.rejects import REASONS, Reject
from fyke.model.rules import Call, Program
from fyke.session.engine import Engine
from fyke.testing.differences import Difference, Expectation, differences
from fyke.testing.records import CALL, Record, call_type, check_expected, fields_of
from fyke.testing.values import SCALARS, Values


def judged(
    engine: Engine, expected: Expectation, output: Sequence[Record], rejects: Sequence[Reject]
) -> list[Difference]:
    """Raises UsageError for an expectation that would check less than it seems to."""
    recording = engine.recording()
    program = recording.program
    for reason in expected.rejects:
        if reason not in REASONS:
            raise UsageError(f"no reject has the reason {reason!r}; {suggestion(reason, REASONS)}")
    if expected.types is not None and not expected.types:
        raise UsageError("types is empty, so nothing would be compared; name one, or leave it out")
    for name in expected.types or ():
        if complaint := _unknown(program, name):
            raise UsageError(f"types: {complaint}")
    for record in expected.records:
        check_expected(record)
        if expected.types is not None and record["@type"] not in expected.types:
            raise UsageError(f"a {record['@type']} is expected, but is not among types; add it")

    def explain(record: Record) -> WhyNot | str:
        name = record["@type"]
        if complaint := _unknown(program, name):
            return complaint
        fields = {n: v for n, v in fields_of(record).items() if isinstance(v, SCALARS)}
        fields = {n: str(v) if isinstance(v, Text) else v for n, v in fields.items()}
        rule = str(record.get("@rule", _callers(program).get(name, name)))
        try:
            return why_not(recording, rule, {} if name.startswith(CALL) else fields)
        except UsageError as error:
            return str(error)

    values = Values(program, engine.ingress.door.time_of)
    return differences(expected, output, rejects, values, explain)


def _unknown(program: Program, name: str) -> str | None:
    kinds = output_types(program)
    names = dict.fromkeys([*(each.name for each in kinds), *_callers(program)])
    if name in names or any(each.open for each in kinds):
        return None
    return f"no rule outputs {name!r}; {suggestion(name, names)}"


def _callers(program: Program) -> dict[str, str]:
    return {
        call_type(each.function): rule.name
        for rule in reversed(program.rules)
        for each in rule.consequences
        if isinstance(each, Call)
    }
