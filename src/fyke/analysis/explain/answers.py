"""The answers of `why` and `why_not`. `str` gives the text, and `to_dict` the JSON."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

from fyke.io.writers.row_text import json_text
from fyke.model.types import Value


class _Data:
    def to_dict(self) -> dict[str, Any]:
        """Values are written as in records. Keys that do not apply are left out."""
        found = {}
        for each in fields(self):  # type: ignore[arg-type]
            value = getattr(self, each.name)
            if value != each.default or each.metadata.get("always"):
                found[each.name] = _plain(value)
        return found


def _plain(value: Any) -> Any:
    if isinstance(value, _Data):
        return value.to_dict()
    if isinstance(value, tuple | list):
        return list(map(_plain, value))
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    try:
        return json.loads(json_text(value))
    except KeyError:  # A production can read any object.
        return str(value)


@dataclass(frozen=True, slots=True)
class RulePlace(_Data):
    name: str
    file: str = ""
    line: int = 0
    rule_set: str | None = None
    """Only in a network."""


@dataclass(frozen=True, slots=True)
class SourcePlace(_Data):
    name: str
    position: int
    """The line of a text file, or the row of a table, from 1."""


@dataclass(frozen=True, slots=True)
class Condition(_Data):
    text: str
    """The condition alone, in the rule's own language."""
    file: str = ""
    line: int = 0
    code: str = ""
    """The line of the rule file."""
    values: Mapping[str, Value] = field(default_factory=dict)
    """What it read, by the names that it uses."""


@dataclass(frozen=True, slots=True, repr=False)
class Reason(_Data):
    """A fact, or something else that a match rests on, with what that rests on in turn."""

    kind: str
    """`result`, `fact`, `window`, `absent`, `exists`, `goal`, `tick`, ..."""
    text: str
    """One line for people, less the variable."""
    variable: str | None = None
    id: str | None = None
    type: str | None = None
    start: datetime | None = None
    end: datetime | None = None
    data: Mapping[str, Value] | None = None
    rule: RulePlace | None = None
    source: SourcePlace | None = None
    conditions: tuple[Condition, ...] = ()
    withdrawn: str | None = None
    """When and why the fact went, if it did."""
    because: tuple["Reason", ...] = ()
    omitted: int = 0
    """How many members of a window are left out of `because`."""
    note: str | None = None
    """Why the tree stops here; at the root, what the past does not cover."""

    def walk(self) -> Iterator["Reason"]:
        """This and all below it, parents first."""
        unvisited = [self]
        while unvisited:
            yield (reason := unvisited.pop())
            unvisited += reversed(reason.because)

    def __str__(self) -> str:
        from fyke.analysis.explain.layout import tree_text

        return tree_text(self)

    __repr__ = __str__


@dataclass(frozen=True, slots=True)
class Miss(_Data):
    """Some facts that nearly made a rule fire."""

    kind: str
    """`filter`, `join`, `bound`, `blocked`, `late`, `waiting`, `missing`, `consumed`, ..."""
    text: str
    facts: tuple[Reason, ...] = field(default=(), metadata={"always": True})
    condition: Condition | None = None
    rule: str | None = None
    """If it is not the one that was asked about."""
    also: tuple["Miss", ...] = ()
    """What else is wrong with the same facts."""
    because: tuple["Miss", ...] = ()
    """For a derived fact that never came: the nearest misses of the rules that make it."""
    similar: int = 0
    """How many more were found that fail in the same place, and are not shown."""

    def walk(self) -> Iterator["Miss"]:
        """This and those that it has as `because`, however deep."""
        yield self
        for each in self.because:
            yield from each.walk()


@dataclass(frozen=True, slots=True, repr=False)
class WhyNot(_Data):
    rule: str
    where: Mapping[str, Value]
    firings: int
    """How often the rule did fire on such facts."""
    misses: tuple[Miss, ...]
    """The nearest first."""
    results: tuple[Reason, ...] = ()
    """The newest few of those firings."""
    note: str | None = None
    """What was not looked at."""

    def __str__(self) -> str:
        from fyke.analysis.explain.layout import misses_text

        return misses_text(self)

    __repr__ = __str__
