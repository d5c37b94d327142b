"""Remembers where records were read, so that an explanation can name a fact's file and line."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from fyke.model.steps import Fact

if TYPE_CHECKING:
    from fyke.ingress.decoder import Decoder
    from fyke.ingress.stretches import Decoded, Stretch

Place: TypeAlias = tuple[str, int]

IN_COLUMNS = 10
"""So many records in columns take about the memory of one in a row."""


@dataclass(slots=True)
class _Read:
    name: str
    label: str
    offset: int
    positions: range
    weight: int
    rows: dict[tuple[str, str, int | None], int] = field(default_factory=dict)
    columns: list[tuple[str, Any, Any, Any]] = field(default_factory=list)
    """Both for records with ids of their own: the type, ids, ends and positions."""


class Places:
    def __init__(self, limit: float) -> None:
        """It keeps the places of at least the newest `limit` records."""
        self._reads: deque[_Read] = deque()
        self._room = limit

    def note(self, decoder: "Decoder", stretch: "Stretch", after: int) -> None:
        """`after` is the position of the record before the stretch."""
        positions = range(after + 1, stretch.last + 1)
        weight = 1 + len(positions) // (IN_COLUMNS if stretch.arrived else 1)
        read = _Read(decoder.name, decoder.label, decoder.offset, positions, weight)
        if stretch.arrived:
            run = stretch.arrived.run
            for own in run.batch.inserts:
                if own.ids.given is not None:
                    ends = own.ends(run.batch.clock) if own.type.is_event else None
                    read.columns.append(
                        (own.type.name, own.ids.given, ends, run.position[own.place])
                    )
        else:
            stretch.rows = _noted(stretch.rows, read)
        self._reads.append(read)
        self._room -= weight
        while self._room + self._reads[0].weight < 0:
            self._room += self._reads.popleft().weight

    def finder(self) -> Callable[[Fact], Place | None]:
        """For the records so far."""
        reads = list(self._reads)
        own = cache(lambda: _by_id(reads))

        def place_of(fact: Fact) -> Place | None:
            label, _, number = fact.id.rpartition(":")
            if number.isascii() and number.isdigit() and len(number) < 19:
                for read in reads:
                    if read.label == label and int(number) in read.positions:
                        return read.name, int(number) - read.offset
            return own().get((fact.type, fact.id, fact.end))

        return place_of


def _noted(rows: "Iterable[Decoded]", read: _Read) -> "Iterator[Decoded]":
    prefix = f"{read.label}:"
    for row in rows:
        yield row  # An event may only now be given its time.
        for fact in row[0][1]:
            if isinstance(fact, Fact) and not fact.id.startswith(prefix):
                read.rows[fact.type, fact.id, fact.end] = row[1]


def _by_id(reads: Sequence[_Read]) -> dict[tuple[str, str, int | None], Place]:
    found = {}
    for read in reads:
        found.update({key: (read.name, at - read.offset) for key, at in list(read.rows.items())})
        for name, ids, ends, positions in read.columns:
            times = [None] * len(ids) if ends is None else ends.tolist()
            for id, end, at in zip(ids.to_pylist(), times, positions.tolist(), strict=True):
                found[name, id, end] = read.name, at - read.offset
    return found
