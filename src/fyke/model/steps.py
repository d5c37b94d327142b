"""What goes into a runtime, a row at a time. `fyke.columns.batches` is the same in columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fyke.model.types import Value


@dataclass(slots=True, eq=False)
class Fact:
    """One version of a fact. It is never changed once made, and is equal only to itself."""

    type: str
    id: str
    values: tuple[Value, ...]
    """In the order of the type's fields."""
    start: int | None = None
    end: int | None = None
    """Both None for a plain fact."""
    version: int = 0
    entry: str | None = None
    """The entry point that it came through; None for the default one."""
    subject: object = None
    """For productions: the user's own object, or else all the fields of an open type, as a dict."""


@dataclass(frozen=True, slots=True)
class Retraction:
    """Takes away the live plain facts with this id: of one type, or of any if `type` is None."""

    id: str
    type: str | None = None
    source: str = ""
    position: int = 0
    end: int | None = None
    """If given, it takes away an event instead: the one of `type` with this id and this end."""


class Step(NamedTuple):
    """Changes applied as one, in order; with none, the step only moves the clock.

    `clock` is the clock once the step is taken, and never decreases. Every event in the step ends
    at `clock`, unless it is a revision: then it ends earlier, by at most `revise_within`.
    """

    clock: int
    changes: Sequence[Fact | Retraction] = ()


def is_revision(change: Fact | Retraction, clock: int) -> bool:
    """Whether it changes the past: an event that is retracted, or that ends before the clock."""
    return change.end is not None and (isinstance(change, Retraction) or change.end < clock)


def positional_id(source: str, position: int) -> str:
    """The id of a fact that came without one."""
    return f"{source}:{position}"
