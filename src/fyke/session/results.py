"""Output as users see it. It stays in the form that the runtime gave until it is asked for."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any, Literal

from fyke.ingress import Reject
from fyke.io.writers import Changes, output_types
from fyke.languages.python import Definitions, type_name_of
from fyke.model.changes import ChangeRow
from fyke.model.errors import UsageError, suggestion
from fyke.model.rules import Program
from fyke.model.times import EPOCH, MICROSECOND
from fyke.model.types import FactType
from fyke.session.stats import Stats, Tally

if TYPE_CHECKING:
    import pyarrow

    from fyke.analysis.profile import Profile
    from fyke.columns.blocks import Blocks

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


class _Draft:
    """Has the layout of a `Change`, and can be filled in."""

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
    made: Any = _Draft()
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


class Catalogue:
    """The types that a rule set can output."""

    def __init__(self, definitions: Definitions, program: Program) -> None:
        self._definitions = definitions
        self._program = program
        self.types: dict[str, list[FactType]] = defaultdict(list)
        for kind in output_types(program):
            self.types[kind.name].append(kind)

    def including(self, others: Iterable[FactType]) -> "Catalogue":
        """With the types that earlier rules have output, where these have none of that name."""
        wider = Catalogue(self._definitions, self._program)
        for kind in dict.fromkeys(each for each in others if each.name not in self.types):
            wider.types[kind.name].append(kind)
        return wider

    def name_of(self, kind: str | type) -> str:
        if isinstance(kind, str):
            return kind
        if self._program.objects and kind.__name__ not in self._definitions._types.known:
            return kind.__name__
        return type_name_of(self._definitions, kind)

    def complaint(self, name: str) -> str | None:
        """What to tell a user who asks for this type, if no rule outputs it."""
        known = self.types.keys()
        if name in known or any(kind.open for kinds in self.types.values() for kind in kinds):
            return None
        return f"no rule outputs {name!r}; {suggestion(name, known)}"


class Results:
    """Changes in firing order. Iterate for each `Change`, or ask for the `table` of one type."""

    __slots__ = ("_blocks", "_catalogue", "_parts", "_profile", "_stats", "rejects")

    def __init__(
        self,
        catalogue: Catalogue,
        parts: Sequence[Changes],
        rejects: Sequence[Reject],
        stats: Stats | None = None,
        profile: "Profile | None" = None,
    ) -> None:
        self._catalogue = catalogue
        self._parts = parts
        self._blocks: list[Blocks] | None = None
        self._stats, self._profile = stats, profile
        self.rejects = rejects
        """The records that were turned away, and the matches on which a rule raised."""

    def __iter__(self) -> Iterator[Change]:
        return map(change_of, chain.from_iterable(map(rows_of, self._parts)))

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def __repr__(self) -> str:
        return f"<fyke.Results: {len(self):,} changes, {len(self.rejects):,} rejects>"

    def _repr_html_(self) -> str:
        from fyke.session.notebooks import html_of

        tally = Tally()
        for part in self._parts:
            tally.count(part)
        return html_of(list(tally.added), map(self.table, tally.added), self.rejects)

    def stats(self) -> Stats:
        """The counts of the whole run."""
        if self._stats is None:
            raise UsageError("a poll has no stats; ask the session for its `stats()`")
        return self._stats

    @property
    def profile(self) -> "Profile":
        """The time, rows and state of each rule and node."""
        if self._profile is None:
            raise UsageError("no profile was made; ask for one with run(..., profile=True)")
        return self._profile

    def table(self, type: str | type) -> "pyarrow.Table":
        """The results of one type that were added and not withdrawn, in firing order.

        The columns are the fields, then `@id`, `@rule`, `@start`, `@end` and `@causes`.
        """
        from fyke.io.writers.tables import net_table

        name = self._catalogue.name_of(type)
        if complaint := self._catalogue.complaint(name):
            warnings.warn(complaint, stacklevel=2)
        if self._blocks is None:
            self._blocks = list(in_columns(self._parts))
        return net_table(self._blocks, name, self._catalogue.types.get(name, ()))


def in_columns(parts: Sequence[Changes]) -> "Iterator[Blocks]":
    """Rows come a step at a time, and are joined so that they make few chunks."""
    from fyke.columns.blocks import blocks_of

    for in_rows, run in groupby(parts, lambda part: isinstance(part, list)):
        if in_rows:
            yield blocks_of([row for part in run for row in rows_of(part)])
        else:
            yield from map(blocks_of, run)
