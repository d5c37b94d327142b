"""Makes one program's facts of another's. Fields are found by name; ids and times are kept."""

from collections.abc import Callable
from dataclasses import replace

from fyke.ingress.catalogue import ANY_TYPE, Catalogue, columns_for, columns_named
from fyke.model.errors import EvaluationError, UsageError
from fyke.model.rejects import Reject
from fyke.model.rules import Program
from fyke.model.steps import Fact, Retraction
from fyke.model.types import FactType, Field, Value
from fyke.model.values import convert, new_default

_KEPT = "the past keeps only the fields that the running rules declare"


class Refitter:
    def __init__(self, given: Program, wanted: Program, reject: Callable[[Reject], object]) -> None:
        self._types, self._catalogue, self._reject = given.types, Catalogue(wanted), reject
        self._alike = {
            name
            for name in self._catalogue.read & given.types.keys()
            if _shape(given.types[name]) == _shape(wanted.types[name])
        }
        self.notes: dict[str, None] = {}

    def change(self, change: Fact | Retraction) -> Fact | Retraction | None:
        """None if no rule reads it. Raises UsageError if no fact of its type could fit."""
        if change.type is None or change.type in self._alike:
            return change
        given, name = self._types[change.type], change.type
        if isinstance(change, Retraction):
            return change if name in self._catalogue.read else None
        data = {each.name: value for each, value in zip(given.fields, change.values, strict=True)}
        if type(change.subject) is dict:
            data |= change.subject
            name = str(data.pop("@type", name))
        if name not in self._catalogue.read:
            if self._catalogue.reads_any and name not in self._catalogue.types:
                return replace(change, type=ANY_TYPE, values=(), subject=data | {"@type": name})
            return None
        try:
            return self._fitted(change, given, self._catalogue.types[name], data)
        except EvaluationError as error:
            self._reject(Reject("invalid", str(error), name, 0, {"@id": change.id}))
            return None

    def _fitted(
        self, fact: Fact, given: FactType, kind: FactType, data: dict[str, Value]
    ) -> Fact | None:
        if kind.is_event != (fact.end is not None):
            kept = "plain facts" if kind.is_event else "events"
            raise UsageError(f"the past has {kind.name} as {kept}; declare the type so")
        if kind.timing and given.timing and kind.timing.time != given.timing.time:
            self.notes[f"each {kind.name} keeps the time that the running rules gave it"] = None
        if kind.entries and fact.entry and fact.entry not in kind.entries:
            return None
        entry = (fact.entry or kind.entry) if kind.entries else None
        if kind.open:
            for name in dict(kind.columns):
                if name not in data and (found := columns_named([name], data)):
                    data[name] = data.pop(found[0])
            return replace(fact, type=kind.name, values=(), entry=entry, subject=data)
        values = tuple([self._value(kind, each, data) for each in kind.fields])
        return replace(fact, type=kind.name, values=values, entry=entry, subject=None)

    def _value(self, kind: FactType, field: Field, data: dict[str, Value]) -> Value:
        name = f"{kind.name}.{field.name}"
        if not (found := columns_for(kind, field, data)):
            self.notes[f"{name} has its default throughout, since {_KEPT}"] = None
            return new_default(field)
        try:
            value = convert(data[found[0]], field.type)
            if field.check and value is not None:
                field.check(value)
        except EvaluationError as error:
            raise EvaluationError(f"{name}: {error}") from None
        return value if value is not None or field.nullable else field.default


def _shape(kind: FactType) -> object:
    return kind.fields, kind.timing, kind.open, kind.entries, kind.columns
