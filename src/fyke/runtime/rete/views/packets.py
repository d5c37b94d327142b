"""The live packets, and which views hold each. A packet ends when it is removed, or none does."""

import sys
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from typing import Protocol

from fyke.model.views import Row
from fyke.runtime.snapshots.knowledge import HeldPacket

# Python 3.12 alone would never free an interned string.
_intern = str if sys.version_info[:2] == (3, 12) else sys.intern


def triples_of(terms: Iterable[str]) -> Iterable[Row]:
    """Each term is the one copy of its text, so that rows compare by address."""
    cells = map(_intern, terms)
    return zip(cells, cells, cells, strict=True)


def distinct_triples(terms: Sequence[str]) -> Sequence[Row]:
    if len(terms) == 3:
        return ((_intern(terms[0]), _intern(terms[1]), _intern(terms[2])),)
    return tuple(dict.fromkeys(triples_of(terms)))


@dataclass(slots=True, eq=False)
class Packet:
    id: str | None
    """None if an outlet made it."""
    time: int
    stream: str | None
    triples: Sequence[Row]
    number: int = 0
    size: int = 0
    """How many packets its stream has had, and how many triples, with this one."""
    holders: int = 0


class Holder(Protocol):
    def admit(self, packets: Sequence[Packet]) -> None:
        """Takes packets of one stream that have just come."""

    def first_needed(self, times: Sequence[int], terms: Sequence[Sized]) -> int:
        """Of packets that are about to come on one stream: all before it will have passed."""

    def expel(self, packet: Packet) -> None:
        """Lets go of a packet that has been removed, if it has it."""


@dataclass(slots=True)
class Stream:
    number: int = 0
    size: int = 0
    """Those of its newest packet. They start again once it has none that is live."""
    live: int = 0


class Packets:
    def __init__(self, transient: frozenset[str]) -> None:
        self.windows: dict[str | None, list[Holder]] = {}
        self.unwindowed: list[tuple[frozenset[str], Holder]] = []
        """Each with the streams that it leaves out."""
        self.streams: dict[str | None, Stream] = {}
        self.live: dict[Packet, None] = {}
        self._by_id: dict[str, Packet] = {}
        self._namesakes: dict[str, dict[Packet, None]] = {}
        """Those that have the id of a later one."""
        self._transient = transient
        self._audiences: dict[str | None, list[Holder]] = {}
        """All that hear of the packets from input, for each stream that has a window."""

    def admit(self, packets: Sequence[Packet]) -> None:
        """They are of one stream, and either all from input or all from outlets."""
        first = packets[0]
        if (stream := self.streams.get(name := first.stream)) is None:
            stream = self.streams[name] = Stream()
        number, size = stream.number, stream.size
        for packet in packets:
            packet.number = number = number + 1
            packet.size = size = size + len(packet.triples)
        stream.number, stream.size = number, size
        self._register(packets, stream)
        for holder in (first.id and self._audiences.get(name)) or self._holders(first.id, name):
            holder.admit(packets)
        self.release(packets)

    def first_needed(self, stream: str | None, times: Sequence[int], terms: Sequence[Sized]) -> int:
        if stream not in self._transient:
            return 0
        holders = self._holders("", stream)
        return min((each.first_needed(times, terms) for each in holders), default=0)

    def has(self, id: str, time: int) -> bool:
        """Whether one with that id and time is live. None that is has a later time."""
        return id in self._by_id and self._by_id[id].time == time

    def are_new(self, ids: Sequence[str]) -> bool:
        return len(set(ids)) == len(ids) and self._by_id.keys().isdisjoint(ids)

    def remove(self, id: str) -> bool:
        """Whether there was such a packet."""
        if id not in self._by_id:
            return False
        for packet in (*self._namesakes.get(id, ()), self._by_id[id]):
            for holder in self._holders(id, packet.stream):
                holder.expel(packet)
            packet.holders = 1
            self.release((packet,))
        return True

    def release(self, packets: Iterable[Packet]) -> None:
        """For a window that they have passed."""
        for packet in packets:
            if packet.holders > 1:
                packet.holders -= 1
                continue
            del self.live[packet]
            stream = self.streams[packet.stream]
            stream.live -= 1
            if not stream.live:
                del self.streams[packet.stream]
            if packet.id in self._namesakes:
                self._forget_namesake(packet.id, packet)
            elif packet.id is not None:
                del self._by_id[packet.id]

    def export(self) -> tuple[list[HeldPacket], dict[str | None, tuple[int, int]]]:
        packets = [
            HeldPacket(e.id, e.time, e.stream, e.triples, e.number, e.size) for e in self.live
        ]
        return packets, {name: (each.number, each.size) for name, each in self.streams.items()}

    def restore(
        self, packets: Iterable[HeldPacket], streams: dict[str | None, tuple[int, int]]
    ) -> None:
        """They stay until they are released, whether or not anything holds them."""
        self.streams |= {name: Stream(*counts) for name, counts in streams.items()}
        for each in packets:
            self._register((Packet(*each),), self.streams[each.stream])

    def _register(self, packets: Sequence[Packet], stream: Stream) -> None:
        stream.live += len(packets)
        live, by_id = self.live, self._by_id
        holders = 1 if packets[0].id is None or packets[0].stream in self._transient else 2
        for packet in packets:
            live[packet], packet.holders = None, holders
            if (id := packet.id) is not None:
                if id in by_id:
                    self._namesakes.setdefault(id, {})[by_id[id]] = None
                by_id[id] = packet

    def _forget_namesake(self, id: str, packet: Packet) -> None:
        earlier = self._namesakes[id]
        if self._by_id[id] is packet:
            self._by_id[id], _ = earlier.popitem()
        else:
            del earlier[packet]
        if not earlier:
            del self._namesakes[id]

    def _holders(self, id: str | None, stream: str | None) -> Sequence[Holder]:
        if id is None:
            return self.windows.get(stream, ())
        if (holders := self._audiences.get(stream)) is None:
            holders = [holder for without, holder in self.unwindowed if stream not in without]
            if stream in self.windows:
                holders = self._audiences[stream] = self.windows[stream] + holders
        return holders
