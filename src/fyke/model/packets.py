"""Steps that each bring one packet, in a form that costs little to make, keep and pass over."""

from collections.abc import Iterator, Sequence
from typing import Any

from fyke.model.steps import Fact, Step
from fyke.model.views import PACKET


def step_for(id: str, time: int, stream: str | None, terms: Sequence[str]) -> Step:
    return tuple.__new__(Step, (time, (Fact(PACKET.name, id, (stream, [*terms]), time, time),)))


class PacketRun(Sequence[Step]):
    """It makes a step only when asked for one."""

    __slots__ = ("are_distinct", "ids", "lacks", "streams", "terms", "times")

    def __init__(self, fields: list[Any], lacks: object = None, are_distinct: bool = False) -> None:
        """`fields` has the id, the time, the stream and the terms of one packet after another.
        `lacks` is a set of terms that none of them has. `are_distinct` is said of the ids."""
        self.ids: list[str] = fields[0::4]
        self.times: list[int] = fields[1::4]
        self.streams: list[str | None] = fields[2::4]
        self.terms: list[tuple[str, ...]] = fields[3::4]
        self.lacks, self.are_distinct = lacks, are_distinct

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Step]:
        return map(step_for, self.ids, self.times, self.streams, self.terms)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return list(self)[at]
        return step_for(self.ids[at], self.times[at], self.streams[at], self.terms[at])

    def by_stream(self, marks: Sequence[int]) -> list[tuple["PacketRun", Sequence[int]]]:
        """A run for each stream, with its share of the marks, of which each packet has one."""
        if self.streams.count(self.streams[0]) == len(self):
            return [(self, marks)]
        parts: dict[str | None, tuple[list[Any], list[int]]] = {}
        packets = zip(self.ids, self.times, self.streams, self.terms, strict=True)
        for packet, mark in zip(packets, marks, strict=True):
            fields, own = parts.get(packet[2]) or parts.setdefault(packet[2], ([], []))
            fields += packet
            own.append(mark)
        return [(PacketRun(fields), own) for fields, own in parts.values()]
