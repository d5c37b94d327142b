"""The `where` of a question: fields and the values that they must have, read by their types."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from fyke.model import types as t
from fyke.model.errors import EvaluationError, UsageError, suggestion
from fyke.model.times import MICROSECOND, parse_duration
from fyke.model.types import Type, Value
from fyke.model.values import convert, value_key

_TRUTHS = {"true": True, "false": False}
_READERS: dict[Type, Any] = {
    t.BOOL: lambda text: _TRUTHS[text.lower()],
    t.INT: int,
    t.FLOAT: float,
    t.DECIMAL: Decimal,
    t.BYTES: str.encode,
    t.TIMESTAMP: datetime.fromisoformat,
    t.DURATION: lambda text: MICROSECOND * parse_duration(text),
}


@dataclass(frozen=True, slots=True)
class Where:
    given: Mapping[str, Any]
    is_held: bool = False
    """Whether the values are a fact's own, so that a text is only a text."""

    def check(self, rule: str, known: Iterable[str]) -> None:
        """Raises UsageError for a field that the rule does not have."""
        names = dict.fromkeys(known)
        for name in self.given:
            if name not in names:
                hint = suggestion(name, [each for each in names if ("." in each) == ("." in name)])
                raise UsageError(f"rule {rule} has no field {name!r}; {hint}")

    def readings(self, name: str, kinds: Collection[Type] = (t.ANY,)) -> list[Value]:
        """What the value may mean in fields of these types. Raises UsageError if it fits none."""
        given = self.given[name]
        if self.is_held or given is None:
            return [given]
        found = [value for kind in kinds for value in _readings(given, kind)]
        if not found:
            wanted = " or ".join(sorted(set(map(str, kinds))))
            raise UsageError(f"{name} is of type {wanted}, and {given!r} is not")
        return found

    def matches(self, name: str, value: Value) -> bool:
        """For a field whose type is not known."""
        keys = list(map(value_key, self.readings(name)))
        return value_key(value) in keys or (type(value) not in _HELD and str(value) in keys)


_HELD = (bool, int, float, Decimal, str, bytes, datetime, timedelta, list, dict, type(None))


def _readings(given: Any, kind: Type) -> list[Value]:
    """A text for a field of no declared type may be a number, a truth value or a time too."""
    if type(given) is date:
        given = datetime(given.year, given.month, given.day)
    if not isinstance(given, str):
        candidates = [given, str(given)] if kind is t.STRING else [given]
    else:
        candidates = [given]
        for reading in (t.INT, t.FLOAT, t.BOOL, t.TIMESTAMP) if kind is t.ANY else (kind,):
            with suppress(KeyError, ValueError, ArithmeticError):
                candidates.insert(-1, _READERS[reading](given))
        candidates += [None] * (given == "null")
    found = []
    for each in candidates:
        with suppress(EvaluationError):
            found.append(convert(each, kind))
    return found
