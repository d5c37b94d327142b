"""The rows that Spark moves. They are few and large, and the JVM never looks inside one."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fyke.columns.arrays import Array
from fyke.columns.blocks import Block
from fyke.columns.boxing import types_in
from fyke.ingress import Counts
from fyke.model.errors import FykeError, RunError, UsageError
from fyke.model.types import ANY, Type
from fyke.session.stats import Stats, Tally

SCHEMA = "topic int, bucket int, payload binary"

UNREAD, UNSIFTED, CHANGES, REJECTS, PRINTED, TOTALS = range(-6, 0)
"""The topics other than a stage's number, whose payload is a `Parcel`:

| topic | payload |
| --- | --- |
| UNREAD | a piece of a table, on its way to the one task that reads all |
| UNSIFTED | a `Parcel` of events with ids, of which some may be redeliveries |
| CHANGES | a list of `Sortable` |
| REJECTS | a list of pairs of a sort key and a `Reject` |
| PRINTED | the text that rules have printed |
| TOTALS | `Totals` |
"""


class Load(NamedTuple):
    topic: int
    bucket: int
    """For output, the slice of time that it lies in, if the run has any."""
    payload: bytes


class Sortable(NamedTuple):
    block: Block
    keys: Array
    """See `sort_keys`."""


class Failure(NamedTuple):
    key: bytes
    """The output that sorts below this is complete."""
    is_usage: bool
    message: str

    @staticmethod
    def of(error: FykeError, key: bytes = b"") -> "Failure":
        return Failure(key, not isinstance(error, RunError), str(error))

    def error(self) -> FykeError:
        return (UsageError if self.is_usage else RunError)(self.message)


@dataclass(slots=True)
class Totals:
    """All that goes back to the driver."""

    counts: Counts = field(default_factory=Counts)
    tally: Tally = field(default_factory=Tally)
    pending: int = 0
    last: int | None = None
    """The last deadline that was pending at the end of the input."""
    fields: dict[str, dict[str, set[Type]]] = field(default_factory=lambda: defaultdict(dict))
    """By type of result and field, the types of the values. ANY stands for lists and records."""
    failure: Failure | None = None

    def note_fields(self, block: Block) -> None:
        numbers = block.type_numbers()
        for number in np.flatnonzero(np.bincount(numbers)).tolist():
            own = self.fields[block.origins.type_names[number]]
            for each in block.fields:
                kinds = own.setdefault(each.name, set())
                if each.type is ANY:
                    kinds |= types_in(block.columns[each.name].filter(numbers == number))
                else:
                    kinds.add(each.type)

    def add(self, other: "Totals") -> None:
        own, counts = self.counts, other.counts
        own.read += counts.read
        own.skipped_lines += counts.skipped_lines
        own.redelivered += counts.redelivered
        own.rejected.update(counts.rejected)
        own.skipped.update(counts.skipped)
        self.tally.added.update(other.tally.added)
        self.tally.withdrawn.update(other.tally.withdrawn)
        self.pending += other.pending
        self.last = max(
            (each for each in (self.last, other.last) if each is not None), default=None
        )
        self.failure = min(filter(None, (self.failure, other.failure)), default=None)
        for name, fields in other.fields.items():
            for each, kinds in fields.items():
                self.fields[name].setdefault(each, set()).update(kinds)

    def stats(self, seconds: float) -> Stats:
        counts = self.counts
        return Stats(
            read=counts.read,
            added=dict(sorted(self.tally.added.items())),
            withdrawn=dict(sorted(self.tally.withdrawn.items())),
            rejected=dict(sorted(counts.rejected.items())),
            skipped=dict(sorted(counts.skipped.items())),
            skipped_lines=counts.skipped_lines,
            redelivered=counts.redelivered,
            held=0,
            pending=self.pending,
            runtime="spark",
            seconds=seconds,
        )
