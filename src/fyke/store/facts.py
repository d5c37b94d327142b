"""Makes a program's facts of stored rows, whichever rules stored them.

A fact keeps its stored id and times. Its fields are found by name, as in any other input.
"""

import logging
from decimal import Decimal

from fyke.ingress import Counts
from fyke.ingress.catalogue import ANY_TYPE, Catalogue, columns_for, columns_named
from fyke.model import types as t
from fyke.model.errors import EvaluationError, UsageError
from fyke.model.steps import Fact, Retraction
from fyke.model.types import FactType, Field, Value
from fyke.model.values import new_default
from fyke.model.views import GRAPH
from fyke.store.events import Stored, micros
from fyke.store.values import from_json

SOURCE = "fyke_events"
"""What a reject names as its source. Its position is the `seq`."""
_KEPT = "a store keeps only the types and fields that were declared when it was written"
_log = logging.getLogger("fyke")


class Facts:
    def __init__(self, catalogue: Catalogue, counts: Counts) -> None:
        self.catalogue, self.counts = catalogue, counts
        self.seen: set[str] = set()
        self._told: set[tuple[str, str]] = set()

    def change(self, row: Stored) -> Fact | Retraction | None:
        """Takes a whole row. None if it only moves the clock, or no rule reads it."""
        if row.op == "clock":
            return None
        kind, end = self.kind(row.type), None if row.end_time is None else micros(row.end_time)
        if kind is None and row.type is not None:
            self.counts.skipped["RDF background" if row.type == GRAPH.name else row.type] += 1
            return None
        if kind and kind.is_event != (end is not None) and (row.op == "+" or end is not None):
            stored = "plain facts" if kind.is_event else "events"
            raise UsageError(f"the store has {row.type} as {stored}; declare the type so")
        if kind is None or row.op == "-":
            return Retraction(row.id, kind.name if kind else None, SOURCE, row.seq, end)
        entry = (row.entry or kind.entry) if kind.entries else None
        if kind.entries and row.entry and row.entry not in kind.entries:
            self.counts.skipped[f"{row.type} at entry point {row.entry}"] += 1
            return None
        start = end if row.start_time == row.end_time else micros(row.start_time)
        self.seen.add(kind.name)
        fact = Fact(kind.name, row.id, (), start, end, 0, entry)
        if kind.open:
            fact.subject = self._all_fields(kind, row)
        else:
            fact.values = tuple([self._value(kind, each, row) for each in kind.fields])
        if kind.name in self.catalogue.exact:
            fact.subject = self._as_written(kind, row, fact.values)
        return fact

    def kind(self, name: str | None) -> FactType | None:
        catalogue = self.catalogue
        if name is not None and name not in catalogue.read:
            name = catalogue.known_as(name)
            name = ANY_TYPE if catalogue.reads_any and name not in catalogue.types else name
        return catalogue.types[name] if name in catalogue.read else None

    def tell_of_unseen(self, expected: set[str]) -> None:
        if names := sorted(expected - self.seen):
            _log.warning("the replay had no record of %s; %s", ", ".join(names), _KEPT)

    def _value(self, kind: FactType, field: Field, row: Stored) -> Value:
        name = field.name
        if name not in row.fields:
            if not (found := columns_for(kind, field, row.fields)):
                return self._default(kind, field, row)
            name = found[0]
        try:
            value = from_json(row.fields[name], field.type)
            if field.check and value is not None:
                field.check(value)
        except EvaluationError as error:
            raise UsageError(
                f"{SOURCE}:{row.seq}: {kind.name}.{name}: {error}; declare the field as it was "
                "stored"
            ) from None
        return value if value is not None or field.nullable else field.default

    def _default(self, kind: FactType, field: Field, row: Stored) -> Value:
        lack = f"{SOURCE}:{row.seq}: the stored {kind.name} has no {field.name}"
        if not field.optional:
            raise UsageError(f"{lack}, as {_KEPT}; give the field a default")
        is_left_out = field.type is t.DECIMAL and kind.name in self.catalogue.exact
        if not is_left_out and (kind.name, field.name) not in self._told:
            self._told.add((kind.name, field.name))
            _log.warning("%s, which takes its default; %s", lack, _KEPT)
        try:
            return new_default(field, from_json)
        except EvaluationError as error:
            raise UsageError(f"{lack}, and {error}") from None

    def _all_fields(self, kind: FactType, row: Stored) -> dict[str, Value]:
        own = {n: v if type(v) is Decimal else from_json(v, t.ANY) for n, v in row.fields.items()}
        for name in dict(kind.columns):
            if name not in own and (found := columns_named([name], own)):
                own[name] = own.pop(found[0])
        return own | {"@type": row.type} if kind.name == ANY_TYPE != row.type else own

    def _as_written(self, kind: FactType, row: Stored, values: tuple[Value, ...]) -> object:
        """As ingress gives it to productions: decimals have their places, or are left out."""
        own = {}
        for field, value in zip(kind.fields, values, strict=True):
            if field.type is not t.DECIMAL or value is None:
                own[field.name] = value
            elif found := columns_for(kind, field, row.fields):
                written = row.fields[found[0]]
                own[field.name] = written if type(written) is Decimal else value
        return own
