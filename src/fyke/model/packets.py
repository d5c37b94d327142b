"""Steps that each bring one packet, in a form that costs little to make, keep and pass over."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

from fyke.model.steps import Fact, Step
from fyke.model.views import PACKET


def step_for(id: str, time: int, stream: str | None, terms: Sequence[str]) -> Step:
    return tuple.__new__(Step, (time, (Fact(PACKET.name, id, (stream, [*terms]), time, time),)))


class PacketRun(Sequence[Step]):
    """It makes a step only when asked for one, and has no object for the collector to look at."""

    __slots__ = ("ids", "lacks", "lengths", "streams", "terms", "times")

    def __init__(self, fields: list[Any], terms: list[str], lacks: object = None) -> None:
        """`fields` has the id, the time, the stream and the number of terms of one packet after
        another. `lacks` is a set of terms that none of them has."""
        self.ids: list[str] = fields[0::4]
        self.times: list[int] = fields[1::4]
        self.streams: list[str | None] = fields[2::4]
        self.lengths: list[int] = fields[3::4]
        self.terms, self.lacks = terms, lacks

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Step]:
        return map(step_for, self.ids, self.times, self.streams, self.terms_of_each())

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return list(self)[at]
        fields = self.ids[at], self.times[at], self.streams[at]
        return step_for(*fields, next(self.terms_of_each(at % len(self))))

    def __reversed__(self) -> Iterator[Step]:
        return reversed(list(self))

    def by_stream(self, marks: Sequence[int]) -> list[tuple["PacketRun", Sequence[int]]]:
        """A run for each stream, with its share of the marks, of which each packet has one."""
        if self.streams.count(self.streams[0]) == len(self):
            return [(self, marks)]
        parts: dict[str | None, tuple[list[Any], list[str], list[int]]] = {}
        packets = zip(self.ids, self.times, self.streams, self.terms_of_each(), marks, strict=True)
        for id, time, stream, terms, mark in packets:
            fields, all_terms, own = parts.get(stream) or parts.setdefault(stream, ([], [], []))
            fields += id, time, stream, len(terms)
            all_terms += terms
            own.append(mark)
        return [(PacketRun(fields, terms), own) for fields, terms, own in parts.values()]

    def terms_of_each(self, first: int = 0) -> Iterator[list[str]]:
        bounds = pairwise(accumulate(self.lengths[first:], initial=sum(self.lengths[:first])))
        return (self.terms[start:end] for start, end in bounds)
