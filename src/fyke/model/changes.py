"""What comes out of a runtime, a row at a time. `fyke.columns.blocks` is the same in columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from fyke.model.steps import Retraction
from fyke.model.types import FactType, Value


class ChangeRow(NamedTuple):
    """An addition or a withdrawal. A withdrawal repeats its addition in all but `op`."""

    op: Literal["+", "-"]
    type: FactType
    id: str
    rule: str
    start: int | None
    end: int | None
    """Both None for the result of a standing match."""
    causes: tuple[str, ...]
    """Each fact once, in stream order."""
    values: tuple[Value, ...]


class Fault(NamedTuple):
    """An error of one rule on one match."""

    rule: str
    message: str
    facts: tuple[str, ...]
    """The ids of the joined facts, in the order of the rule's variables."""


class PendingCall(NamedTuple):
    """A `call` that the session makes, now that its step is complete."""

    rule: str
    function: Callable[..., object]
    arguments: tuple[Value, ...]
    facts: tuple[str, ...]


class ChangeColumns(Protocol):
    """Changes held as columns; see `fyke.columns.blocks.Blocks`."""

    def __len__(self) -> int: ...

    def rows(self) -> list[ChangeRow]: ...


@dataclass(slots=True)
class Output:
    """All that some steps gave, each list in firing order."""

    changes: list[ChangeRow] | ChangeColumns = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    calls: list[PendingCall] = field(default_factory=list)
    unknown: list[Retraction] = field(default_factory=list)
    """Retractions that found no live plain fact."""
    redelivered: int = 0
    """Plain facts that were dropped because their type had a live fact with that id."""
    places: Any = None
    """Only from a runtime that places its output: for each change, a row of the clock and the
    index of the step that gave it. For a timer's, the instant that had to pass, and -1."""

    def rows(self) -> Sequence[ChangeRow]:
        return self.changes if isinstance(self.changes, list) else self.changes.rows()
