"""Steps that each bring one packet, in a form that costs little to make, keep and pass over."""

from collections.abc import Iterator, Sequence
from typing import Any

from fyke.model.steps import Fact, Step
from fyke.model.views import PACKET


def step_for(id: str, time: int, stream: str | None, terms: Sequence[str]) -> Step:
    return tuple.__new__(Step, (time, (Fact(PACKET.name, id, (stream, [*terms]), time, time),)))


class PacketRun(Sequence[Step]):
    """It makes a step only when asked for one."""

    __slots__ = ("ids", "is_plain", "lacks", "streams", "terms", "times")

    def __init__(
        self,
        fields: list[Any],
        start: int = 0,
        stop: int | None = None,
        *,
        lacks: object = None,
        is_plain: bool = False,
    ) -> None:
        """That part of `fields` has the id, the time, the stream and the terms of each packet."""
        self.ids: list[str] = fields[start:stop:4]
        self.times: list[int] = fields[start + 1 : stop : 4]
        self.streams: list[str | None] = fields[start + 2 : stop : 4]
        self.terms: list[tuple[str, ...]] = fields[start + 3 : stop : 4]
        self.lacks = lacks
        """A set of terms that none of them has."""
        self.is_plain = is_plain
        """If it is, no two have the same id, and each has one triple."""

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
        return [(PacketRun(each, is_plain=self.is_plain), own) for each, own in parts.values()]
