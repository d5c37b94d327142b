"""Packets in the order of their arrival. They come at one end and pass at the other."""

from collections import deque
from collections.abc import Iterator, Sequence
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


class Queue:
    """A stretch of one stream. A removed packet keeps its place for a time, but never the first."""

    __slots__ = ("_removed", "packets")

    def __init__(self) -> None:
        self.packets: deque[Raw] = deque()
        self._removed: set[int] = set()

    def __len__(self) -> int:
        return len(self.packets) - len(self._removed)

    def __iter__(self) -> Iterator[Raw]:
        return (each for each in self.packets if each[SERIAL] not in self._removed)

    def after(self, serial: int) -> Iterator[Raw]:
        """Newest first."""
        for each in reversed(self.packets):
            if each[SERIAL] <= serial:
                return
            if each[SERIAL] not in self._removed:
                yield each

    def has(self, packet: Raw) -> bool:
        """For one that it was given, and that has not been removed."""
        packets = self.packets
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
        packets, taken = self.packets, []
        while packets and packets[0][field] <= last:
            taken.append(packets.popleft())
            if self._removed:
                self._trim()
        return taken

    def clear(self) -> None:
        self.packets.clear()
        self._removed.clear()

    def _trim(self) -> None:
        while self._removed and self.packets[0][SERIAL] in self._removed:
            self._removed.remove(self.packets.popleft()[SERIAL])
