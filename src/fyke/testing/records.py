"""Output as the flat records that a test is compared with, and records as text."""

import json
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, TypeAlias

from fyke.io.writers.row_text import json_text
from fyke.model.changes import ChangeRow, Output, PendingCall
from fyke.model.errors import UsageError, suggestion
from fyke.model.prose import function_name
from fyke.model.rules import Program
from fyke.model.times import to_datetime
from fyke.testing.values import Term

Record: TypeAlias = Mapping[str, Any]

CALL = "call "
"""With a function's name after it, the type of the record that stands for a call."""
ENVELOPE = ("@type", "@op", "@id", "@rule", "@start", "@end", "@causes")


def records_in(output: Output, program: Program) -> list[Record]:
    queries = {each.name for each in program.views.outlets} if program.views else set()
    changes = (_change(row, row.rule in queries) for row in output.rows())
    return [*changes, *map(_call, output.calls)]


def call_type(function: object) -> str:
    return CALL + function_name(function)


def net(records: Iterable[Record]) -> list[Record]:
    """Less each addition that was withdrawn. The withdrawal of an earlier result stays."""
    kept: dict[int, Record] = {}
    added: dict[str | None, list[int]] = {}
    for number, each in enumerate(records):
        standing = added.setdefault(each.get("@id"), [])
        if each["@op"] == "-" and standing:
            del kept[standing.pop()]
        else:
            kept[number] = each
            standing += [number] * (each["@op"] == "+")
    return list(kept.values())


def check_expected(record: Record) -> None:
    """Raises UsageError for one that no output could be."""
    if not isinstance(record.get("@type"), str):
        raise UsageError(f'the expected record {text_of(record)} needs a "@type"; add one')
    if record.get("@op", "+") not in ("+", "-"):
        raise UsageError(f'the "@op" of an expected record is "+" or "-", not {record["@op"]!r}')
    for key in record:
        if str(key).startswith("@") and key not in ENVELOPE:
            hint = 'write "@end"' if key == "@time" else suggestion(key, ENVELOPE)
            raise UsageError(f"no result has {key!r}; {hint}")


def fields_of(record: Record) -> dict[str, Any]:
    return {name: each for name, each in record.items() if name not in ENVELOPE}


def brief(record: Record) -> Record:
    """As it would be written to expect it."""
    keys = ["@type", *["@op"] * (record["@op"] == "-"), *["@end"] * ("@end" in record)]
    return {**{key: record[key] for key in keys}, **fields_of(record)}


def text_of(value: Any) -> str:
    """JSON, as in the output of a run."""
    if isinstance(value, Mapping):
        pairs = (f"{text_of(str(name))}: {text_of(each)}" for name, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(text_of, value))}]"
    if isinstance(value, float):
        return json_text(float(value))
    try:
        return json_text(value)
    except KeyError:
        shown = str(value) if isinstance(value, str | date) else repr(value)
        return json.dumps(shown, ensure_ascii=False)


def plain(value: Any) -> Any:
    return json.loads(text_of(value))


def _change(row: ChangeRow, has_terms: bool) -> Record:
    record: dict[str, Any] = {"@type": row.type.name, "@op": row.op, "@id": row.id}
    if row.start is not None and row.end is not None:
        record |= {"@start": to_datetime(row.start), "@end": to_datetime(row.end)}
    record |= {"@rule": row.rule, "@causes": list(row.causes)}
    for field, value in zip(row.type.fields, row.values, strict=True):
        record[field.name] = Term(value) if has_terms and isinstance(value, str) else value
    return record


def _call(call: PendingCall) -> Record:
    arguments = {f"arg{number}": each for number, each in enumerate(call.arguments, 1)}
    envelope = {"@type": call_type(call.function), "@op": "+", "@rule": call.rule}
    return {**envelope, "@causes": list(call.facts), **arguments}
