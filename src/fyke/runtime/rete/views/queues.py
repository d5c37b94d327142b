"""Packets in the order of their arrival. They come at one end and pass at the other."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeAlias

from fyke.model.views import Row


class Packet(NamedTuple):
    id: str | None
    """None if an outlet made it."""
    time: int
    stream: str | None
    triples: Sequence[Row]
    number: int
    size: int
    """How many packets its stream has had, and how many triples, with this one."""
    serial: int
    """Its place among those of all streams."""


Raw: TypeAlias = tuple[Any, ...]
"""The fields of a `Packet`. A plain tuple is quicker to make, and the collector passes over it."""
ID, TIME, STREAM, TRIPLES, NUMBER, SIZE, SERIAL = range(7)


class Stretch(NamedTuple):
    """Packets of one stream, in columns. Most pass without ever having been made."""

    ids: Sequence[str]
    times: Sequence[int]
    stream: str | None
    contents: Sequence[Any]
    """The triple of each if they `are_single`, or else its triples."""
    numbers: Sequence[int]
    sizes: Sequence[int]
    serials: Sequence[int]
    are_single: bool

    def triples(self, start: int = 0, stop: int | None = None) -> Iterable[Row]:
        own = self.contents[start:stop]
        return own if self.are_single else chain.from_iterable(own)

    def packets(self, start: int) -> list[Raw]:
        own = self.contents[start:]
        head = self.ids[start:], self.times[start:], repeat(self.stream)
        tail = self.numbers[start:], self.sizes[start:], self.serials[start:]
        return list(zip(*head, zip(own) if self.are_single else own, *tail, strict=False))


class Queue:
    """A part of one stream. A removed packet keeps its place for a time, but never the first.

    Until its packets are looked at, a stretch takes one place: it is *folded*, into a list of
    itself, the time of its oldest packet, and that one's index. None lies before a removed packet.
    """

    __slots__ = ("_folded", "_removed", "packets")

    def __init__(self) -> None:
        self.packets: deque[Any] = deque()
        """For others only to append to, and to read the `TIME` of the first."""
        self._removed: set[int] = set()
        self._folded = 0

    def __len__(self) -> int:
        return len(self._unfolded()) - len(self._removed)

    def __iter__(self) -> Iterator[Raw]:
        return (each for each in self._unfolded() if each[SERIAL] not in self._removed)

    def add_stretch(self, stretch: Stretch, start: int = 0) -> None:
        self.packets.append([stretch, stretch.times[start], start])
        self._folded += 1

    def after(self, serial: int) -> Iterator[Raw]:
        """Newest first."""
        for each in reversed(self._unfolded()):
            if each[SERIAL] <= serial:
                return
            if each[SERIAL] not in self._removed:
                yield each

    def has(self, packet: Raw) -> bool:
        """For one that it was given, and that has not been removed."""
        packets = self._unfolded()
        return bool(packets) and packets[0][SERIAL] <= packet[SERIAL] <= packets[-1][SERIAL]

    def remove(self, packet: Raw) -> bool:
        """Whether it had the packet."""
        if not self.has(packet):
            return False
        self._removed.add(packet[SERIAL])
        if 2 * len(self._removed) > len(self.packets):
            kept = [*self]
            self.clear()
            self.packets += kept
        self._trim()
        return True

    def take(self, field: int, last: int) -> list[Raw]:
        """Takes out the oldest, up to the first in which this field is beyond `last`."""
        packets, taken = self._unfolded(), []
        while packets and packets[0][field] <= last:
            taken.append(packets.popleft())
            if self._removed:
                self._trim()
        return taken

    def expire(self, last: int) -> list[Row]:
        """Takes out those up to this time, and gives their triples."""
        packets, triples = self.packets, []
        while packets and packets[0][TIME] <= last:
            if type(oldest := packets.popleft()) is not list:
                triples += oldest[TRIPLES]
                if self._removed:
                    self._trim()
                continue
            stretch, _, start = oldest
            stop = bisect_right(stretch.times, last, start)
            triples += stretch.triples(start, stop)
            if stop < len(stretch.times):
                packets.appendleft([stretch, stretch.times[stop], stop])
            else:
                self._folded -= 1
        return triples

    def clear(self) -> None:
        self.packets.clear()
        self._removed.clear()
        self._folded = 0

    def _unfolded(self) -> deque[Raw]:
        if self._folded:
            newest: list[Sequence[Raw]] = []
            while self._folded:
                if type(each := self.packets.pop()) is not list:
                    newest.append((each,))
                else:
                    newest.append(each[0].packets(each[2]))
                    self._folded -= 1
            self.packets += chain.from_iterable(reversed(newest))
        return self.packets

    def _trim(self) -> None:
        while self._removed and self.packets[0][SERIAL] in self._removed:
            self._removed.remove(self.packets.popleft()[SERIAL])
