"""What the operators of a streaming query tell each other, and what comes out of the last."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from io import BytesIO
from typing import NamedTuple

from fyke.cluster.job import Deployment
from fyke.ingress import Counts, Reject
from fyke.io.sinks.rejects import reject_lines
from fyke.io.writers import Changes
from fyke.io.writers.jsonl import JsonLinesWriter
from fyke.model.rejects import as_mapping
from fyke.session.stats import Tally

GATES = 0
"""The first hop. Those of buckets follow."""
CHANGES, REJECTS, TOTALS = -1, -2, -3
"""In the place of a hop, for output."""
SHOWN = 11
"""So many rejects of each group come with its totals."""
_LONGEST = 1 << 22


class Letter(NamedTuple):
    """A row between two operators."""

    hop: int
    """Which operator it is for. Those before that one pass it on."""
    group: int
    body: bytes


@dataclass(slots=True)
class Totals:
    """The numbers of `Stats`, for any part of a run."""

    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    """By a field of `Stats`, and then by type or reason, or by nothing."""
    last_timer: int | None = None
    rejects: list[Reject] = field(default_factory=list)

    def count(self, what: str, numbers: "dict[str, int] | int") -> None:
        own = Counter(self.counts.get(what))
        own.update(numbers if isinstance(numbers, dict) else {"": numbers})
        self.counts[what] = dict(sorted((+own).items()))

    def total(self, what: str) -> int:
        return sum(self.counts.get(what, {}).values())

    def add(self, body: bytes | str) -> None:
        other = json.loads(body)
        for what, numbers in other["counts"].items():
            self.count(what, numbers)
        self.note_timer(other["last_timer"])
        self.rejects += (Reject(**each) for each in other["rejects"])

    def note_timer(self, last: int | None) -> None:
        if last is not None and (self.last_timer is None or last > self.last_timer):
            self.last_timer = last


class Outbox:
    """Gathers one group's letters of one micro-batch."""

    def __init__(self, deployment: Deployment, group: int, as_lines: bool) -> None:
        """Output is `as_lines` of JSON, or else packed for another process with the same job."""
        self._deployment, self._group, self._as_lines = deployment, group, as_lines
        self.letters: list[Letter] = []
        self.rejects: list[Reject] = []
        self.totals = Totals()
        self._tally = Tally()

    def write(self, changes: Changes) -> None:
        if not changes:
            return
        self._tally.count(changes)
        if self._as_lines:
            JsonLinesWriter(file := BytesIO(), ordered=True).write(changes)
            self._lines(CHANGES, file.getvalue())
        else:
            self.letters.append(Letter(CHANGES, self._group, self._deployment.pack(changes)))

    def closed(self, counts: Counts) -> list[Letter]:
        self._write_rejects(self.rejects)
        if self._as_lines:
            totals = self.totals
            totals.count("added", self._tally.added)
            totals.count("withdrawn", self._tally.withdrawn)
            totals.count("rejected", Counter(each.reason for each in self.rejects))
            for what in ("read", "skipped", "skipped_lines", "redelivered"):
                totals.count(what, getattr(counts, what))
            totals.rejects = [replace(each, record=None) for each in self.rejects[:SHOWN]]
            self.letters.append(Letter(TOTALS, self._group, json.dumps(asdict(totals)).encode()))
        return self.letters

    def _write_rejects(self, rejects: Sequence[Reject]) -> None:
        if rejects and self._as_lines:
            lines = reject_lines([as_mapping(each) for each in rejects])
            self._lines(REJECTS, b"\n".join([*lines, b""]))
        elif rejects:
            self.letters.append(Letter(REJECTS, self._group, self._deployment.pack(list(rejects))))

    def _lines(self, topic: int, text: bytes) -> None:
        """A letter has whole lines, less the last line break."""
        start = 0
        while start < len(text):
            stop = text.index(b"\n", min(start + _LONGEST, len(text) - 1))
            self.letters.append(Letter(topic, self._group, text[start:stop]))
            start = stop + 1
