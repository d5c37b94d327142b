"""Facts in columns. A column is gathered only when it is read, since most rows are dropped first.

Beside its fields, a table has the columns named below.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fyke.columns.arrays import Array, Ints
from fyke.runtime.batch.column import NO_INTS, Column, concatenated
from fyke.runtime.batch.encoding import Packed
from fyke.runtime.batch.kernels.causes import SLACK, numbered
from fyke.runtime.batch.moments import Moments, order_by

TIME, TIE = "@time", "@tie"
"""The fact's moment. For an event the time is its end."""
START = "@start"
VERSION = "@version"
SOURCE, POSITION, GIVEN = "@source", "@position", "@given"
"""The parts of its id, as in `Ids`."""
CAUSES = "@causes"
"""Of a partial match: a list of the id, the time and the tie of each cause, in stream order."""
LISTED = "@listed"
"""Of a plain fact that an occurrence made: the causes of its record."""


class Table(Protocol):
    """One whose facts all start at their `TIME` may say so, by `only_points`, and save work."""

    @property
    def labels(self) -> Sequence[str]:
        """What `SOURCE` counts in."""

    def gather(self, name: str, rows: Ints | None) -> Column | None:
        """Some rows, or all. None if the column would be all 0, or all null."""


class Facts:
    """Some rows of a table, perhaps repeated; or with no `rows`, all."""

    __slots__ = ("__weakref__", "_columns", "rows", "size", "table")

    def __init__(self, table: Table, size: int, rows: Ints | None = None) -> None:
        self.table, self.size, self.rows = table, size, rows
        self._columns: dict[str, Column | None] = {}

    def __len__(self) -> int:
        return self.size

    def take(self, rows: Ints) -> "Facts":
        return Facts(self.table, len(rows), rows if self.rows is None else self.rows[rows])

    def note_moments(self, moments: Moments) -> None:
        """Those that they are known to have, which then need no gathering."""
        self._columns |= {TIME: Column(moments.time), TIE: Column(moments.tie)}

    def optional(self, name: str) -> Column | None:
        if name in (columns := self._columns):
            return columns[name]
        if name == START and getattr(self.table, "only_points", False):
            return self.optional(TIME)
        return columns.setdefault(name, self.table.gather(name, self.rows))  # Threads share it.

    def column(self, name: str) -> Column:
        found = self.optional(name)
        return Column(np.zeros(self.size, np.int64)) if found is None else found

    def ints(self, name: str) -> Ints:
        if (found := self._columns.get(name)) is None:
            found = self.optional(name)
        return np.zeros(self.size, np.int64) if found is None else found.values

    def moments(self) -> Moments:
        return Moments(self.ints(TIME), self.ints(TIE))

    def ids(self) -> Array:
        return self.packed_ids().to_arrow(pa.large_string())

    def packed_ids(self) -> Packed:
        if (given := self.optional(GIVEN)) is not None and not given.values.null_count:
            return Packed(*given.strings())
        labels, source = _prefixes(tuple(self.table.labels)), self.optional(SOURCE)
        which = NO_INTS if source is None else source.values
        made = Packed(*numbered(*labels, which, self.ints(POSITION)))
        if given is None:
            return made
        return Packed(
            *Column(pc.coalesce(given.values, made.to_arrow(pa.large_string()))).strings()
        )


@lru_cache(maxsize=16)
def _prefixes(labels: tuple[str, ...]) -> Packed:
    each = [f"{label}:".encode() for label in labels or [""]]
    data = np.frombuffer(b"".join(each) + bytes(SLACK), np.uint8)
    return Packed(np.cumsum([0, *map(len, each)]), data)


@dataclass(frozen=True, slots=True)
class Columns:
    """A table that is all at hand."""

    columns: Mapping[str, Column]
    labels: Sequence[str] = ()

    def gather(self, name: str, rows: Ints | None) -> Column | None:
        column = self.columns.get(name)
        return column if column is None or rows is None else column.take(rows)


def facts_at(moments: Moments) -> Facts:
    """Stand-ins that have nothing but a moment."""
    return Facts(Columns({TIME: Column(moments.time), TIE: Column(moments.tie)}), len(moments.time))


@dataclass(frozen=True, slots=True)
class _Chain:
    parts: Sequence[Facts]

    @property
    def labels(self) -> Sequence[str]:
        return max((part.table.labels for part in self.parts), key=len)

    def gather(self, name: str, rows: Ints | None) -> Column | None:
        columns = [part.optional(name) for part in self.parts]
        model = next((column for column in columns if column is not None), None)
        if model is None:
            return None
        pairs = zip(columns, self.parts, strict=True)
        whole = concatenated([blank(model, len(p)) if c is None else c for c, p in pairs])
        return whole if rows is None else whole.take(rows)


def blank(like: Column, size: int) -> Column:
    """What a column that a table lacks would hold."""
    if like.is_flat:
        return Column(np.zeros(size, like.values.dtype))
    return Column(pa.nulls(size, like.values.type))


def chained(parts: Sequence[Facts]) -> Facts:
    """The rows of all, one after the other."""
    size = sum(map(len, parts))
    if all(part.table is parts[0].table for part in parts):
        rows = [np.arange(len(part)) if part.rows is None else part.rows for part in parts]
        return parts[0] if len(parts) == 1 else Facts(parts[0].table, size, np.concatenate(rows))
    return Facts(_Chain(parts), size)


def in_order(parts: Sequence[Facts]) -> Facts:
    """The rows of all, in stream order."""
    facts = chained(parts)
    return facts if (order := order_by(facts.moments())) is None else facts.take(order)
