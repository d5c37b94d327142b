"""All that one run gave. A result that was withdrawn later still counts: someone was told of it."""

import json
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from fyke.io.writers.row_text import json_text
from fyke.model import types as t
from fyke.model.changes import ChangeRow, Output, PendingCall
from fyke.model.errors import EvaluationError
from fyke.model.prose import function_name
from fyke.model.rejects import Reject
from fyke.model.rules import Program
from fyke.model.times import format_instant
from fyke.model.types import FactType, Field, Value
from fyke.model.values import convert, value_key
from fyke.runtime.snapshots.signature import signature_of


@dataclass(slots=True, eq=False)
class Result:
    row: ChangeRow
    rule: str
    """In a network, `RULE_SET.RULE`."""
    is_withdrawn: bool = False
    is_solution: bool = False
    """Of a query, so that its values may be terms."""

    @property
    def data(self) -> dict[str, Value]:
        return {f.name: v for f, v in zip(self.row.type.fields, self.row.values, strict=True)}

    def content(self) -> Hashable:
        """What a reader is told. The order of the fields is no part of that, and nor is the id."""
        row = self.row
        pairs = zip(row.type.fields, row.values, strict=True)
        values = frozenset([(field.name, value_key(value)) for field, value in pairs])
        return row.type.name, row.start, row.end, self.is_withdrawn, values

    def record(self) -> dict[str, Any]:
        """As in the output of a run, with `@withdrawn` in the place of `@op`."""
        row = self.row
        record: dict[str, Any] = {"@type": row.type.name, "@id": row.id, "@rule": self.rule}
        if row.start is not None and row.end is not None:
            record |= {"@start": format_instant(row.start), "@end": format_instant(row.end)}
        record |= {"@causes": list(row.causes), "@withdrawn": self.is_withdrawn}
        pairs = zip(row.type.fields, row.values, strict=True)
        return record | {field.name: json.loads(json_text(v, field.type)) for field, v in pairs}


class Outcome:
    def __init__(self) -> None:
        self.results: list[Result] = []
        """In firing order, so each comes after its causes."""
        self.inherited: dict[tuple[str, str], Result] = {}
        """The results from before the run that it withdrew."""
        self.meanings: dict[str, str] = {}
        """A fingerprint of each rule."""
        self.firings = Counter[str]()
        self.errors = Counter[str]()
        self.first_errors: dict[str, str] = {}
        self.read = self.rejected = self.pending = 0
        self.first_reject: Reject | None = None
        self._standing: dict[tuple[str, str], Result] = {}

    def learn(self, program: Program, firings: Mapping[str, int], prefix: str = "") -> None:
        signature = signature_of(program)
        for name, meaning in (*signature.rules.items(), *signature.outlets.items()):
            self.meanings[prefix + name] = meaning
            self.firings[prefix + name] = firings.get(name, 0)
        queries = {prefix + name for name in signature.outlets}
        for each in (*self.results, *self.inherited.values()):
            each.is_solution |= each.rule in queries

    def take(self, output: Output, prefix: str = "") -> None:
        for row in output.rows():
            key, result = (prefix, row.id), Result(row, prefix + row.rule)
            if row.op == "+":
                self.results.append(result)
                self._standing[key] = result
            elif added := self._standing.pop(key, None):
                added.is_withdrawn = True
            else:
                self.inherited[key] = result
        self.results += (Result(_as_row(each), prefix + each.rule) for each in output.calls)
        for fault in output.faults:
            self.errors[prefix + fault.rule] += 1
            self.first_errors.setdefault(prefix + fault.rule, fault.message)

    def reject(self, reject: Reject) -> None:
        if reject.reason != "rule_error":
            self.rejected += 1
            self.first_reject = self.first_reject or reject


def _as_row(call: PendingCall) -> ChangeRow:
    name = function_name(call.function)
    fields = tuple(Field(f"arg{n + 1}", t.ANY) for n in range(len(call.arguments)))
    kind, values = FactType(f"call {name}", fields), tuple(map(_held, call.arguments))
    return ChangeRow("+", kind, "", call.rule, None, None, call.facts, values)


def _held(argument: object) -> Value:
    """A call can be given any constant."""
    try:
        return convert(argument, t.ANY)
    except EvaluationError:
        return f"<{type(argument).__name__}>"
