"""All that a runtime shows of some steps, in a form that compares exactly."""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from fyke.model.changes import ChangeRow, Fault, Output, PendingCall
from fyke.model.errors import RunError
from fyke.model.prose import function_name
from fyke.model.steps import Retraction, Step
from fyke.model.times import EARLIEST, LATEST, format_instant
from fyke.runtime.protocol import LAPSED, Pending

if TYPE_CHECKING:
    from fyke.columns.batches import Batch

_MARKS = {"-": "missing ", "+": "extra   ", " ": "        ", "@": "..."}
_MOST_LINES = 40


class Observed(Protocol):
    def apply(self, steps: "Sequence[Step] | Batch") -> Output: ...

    def pending(self) -> Pending: ...


def show_row(row: ChangeRow) -> str:
    """`repr` tells 1 from 1.0 and 0.0 from -0.0, and shows every NaN alike."""
    edges = (row.start, row.end)
    interval = ", ".join(
        format_instant(at) if at is not None and EARLIEST <= at <= LATEST else str(at)
        for at in edges
    )
    return (
        f"{row.op}{row.type.name}{row.values!r} by {row.rule} [{interval}] "
        f"from {row.causes!r} id {row.id}"
    )


@dataclass(slots=True)
class Outcome:
    rows: list[ChangeRow] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    calls: list[PendingCall] = field(default_factory=list)
    unknown: list[Retraction] = field(default_factory=list)
    redelivered: int = 0
    pending: Pending | None = None
    """None if the run stopped at a limit."""

    def lines(self, show: Callable[[ChangeRow], str] = show_row) -> list[str]:
        if self.pending is None:
            return ["stopped at the firing limit"]
        return [
            *map(show, self.rows),
            *(
                f"{'lapse' if each.message == LAPSED else 'fault'} of {each.rule} on {each.facts!r}"
                for each in self.faults
            ),
            *(
                f"call {function_name(c.function)}{c.arguments!r} by {c.rule} on {c.facts!r}"
                for c in self.calls
            ),
            *(f"unknown {each}" for each in self.unknown),
            f"redelivered {self.redelivered}",
            f"pending {self.pending.matches}, the last at {self.pending.last}",
        ]


def observe(runtime: Observed, steps: "Sequence[Step] | Batch") -> Outcome:
    try:
        out = runtime.apply(steps)
    except RunError:
        return Outcome()
    rows = list(out.rows())
    return Outcome(rows, out.faults, out.calls, out.unknown, out.redelivered, runtime.pending())


def combined(outcomes: Sequence[Outcome]) -> Outcome:
    """The outcome of consecutive steps, taken in one call."""
    return Outcome(
        [row for each in outcomes for row in each.rows],
        [fault for each in outcomes for fault in each.faults],
        [call for each in outcomes for call in each.calls],
        [retraction for each in outcomes for retraction in each.unknown],
        sum(each.redelivered for each in outcomes),
        outcomes[-1].pending,
    )


def differing(wanted: Sequence[str], got: Sequence[str], context: int = 0) -> tuple[str, ...]:
    """The lines that are missing or extra, with so many others around each."""
    lines = list(difflib.unified_diff(wanted, got, n=context, lineterm=""))[3:]
    shown = [_MARKS[line[0]] + line[1:] * (line[0] != "@") for line in lines]
    if shown and sorted(wanted) == sorted(got):
        shown.insert(0, "the same, in another order:")
    return tuple(shown[:_MOST_LINES])
