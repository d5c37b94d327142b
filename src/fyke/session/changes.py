"""One result as users see it. It shares no list or dict with working memory."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from fyke.io.writers import Changes
from fyke.model.changes import ChangeRow
from fyke.model.times import EPOCH, MICROSECOND

_NESTED = list, dict


@dataclass(frozen=True, slots=True)
class Change:
    """A result that was added, or the withdrawal of one, which repeats it in all but `op`."""

    op: Literal["+", "-"]
    type: str
    id: str
    rule: str
    start: datetime | None
    end: datetime | None
    """In UTC. Both are None for the result of plain facts alone."""
    causes: tuple[str, ...]
    """The ids of the facts that it came from, in stream order."""
    data: Mapping[str, Any]


class Draft:
    """Has the layout of a `Change`, and can be filled in before it is given that class."""

    __slots__ = Change.__slots__


def new_change(
    op: str,
    type: str,
    id: str,
    rule: str,
    start: datetime | None,
    end: datetime | None,
    causes: tuple[str, ...],
    data: Mapping[str, Any],
) -> Change:
    """A frozen dataclass's own constructor takes five times as long."""
    made: Any = Draft()
    made.op, made.type, made.id = op, type, id
    made.rule, made.start, made.end = rule, start, end
    made.causes, made.data = causes, data
    made.__class__ = Change
    return made  # type: ignore[no-any-return]


def change_of(row: ChangeRow) -> Change:
    op, kind, id, rule, start, end, causes, values = row
    data, at = {}, 0
    for field in kind.fields:
        # Working memory may hold the same lists and dicts, so users get their own.
        data[field.name] = deepcopy(value) if isinstance(value := values[at], _NESTED) else value
        at += 1  # noqa: SIM113
    last = None if end is None else EPOCH + MICROSECOND * end
    first = last if start == end else None if start is None else EPOCH + MICROSECOND * start
    return new_change(op, kind.name, id, rule, first, last, causes, data)


def rows_of(changes: Changes) -> list[ChangeRow]:
    return changes if isinstance(changes, list) else changes.rows()
