"""The live packets. One is live while it is in a queue: a window's, or that of those which last.

So nothing is done when a packet passes. Ids are indexed only when one is asked for.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, repeat
from typing import Any, Protocol, TypeAlias

from fyke.model.packets import PacketRun
from fyke.model.terms import in_threes, interned
from fyke.model.views import Row
from fyke.runtime.rete.views.queues import (
    ID,
    SERIAL,
    STREAM,
    TIME,
    Packet,
    Queue,
    Raw,
    Stretch,
)
from fyke.runtime.snapshots.knowledge import HeldPacket

Tallies: TypeAlias = dict[str | None, tuple[int, int]]
"""For each stream, the `number` and the `size` of the newest packet that it has had."""

_SLACK = 16
"""How many packets the index of ids may gain, beyond doubling, before it is made anew."""


def triples_of(terms: Iterable[str]) -> Iterable[Row]:
    return in_threes(map(interned, terms))


def distinct_triples(terms: Sequence[str]) -> Sequence[Row]:
    if len(terms) == 3:
        return ((interned(terms[0]), interned(terms[1]), interned(terms[2])),)
    return tuple(dict.fromkeys(triples_of(terms)))


class Holder(Protocol):
    """A view that has the triples of packets: a window, or a default graph."""

    def admit_one(self, packet: Raw) -> None:
        """Takes a packet that has just come."""

    def admit_stretch(self, stretch: Stretch) -> None:
        """Takes packets that have come while the views sleep."""

    def first_needed(self, run: PacketRun) -> int:
        """Of packets that are about to come on one stream: all before it will have passed."""

    def expel(self, packet: Raw) -> None:
        """Lets go of a packet that has been removed, if it has it."""


class Queued(Holder, Protocol):
    """A window. It keeps its packets as well as their triples."""

    queues: Sequence[Queue]
    """Between them they have all the stream's packets from some point on."""

    def admit(self, packets: Sequence[Raw]) -> None:
        """Takes what an outlet has made in its turn, and so leaves the rest to its own."""


@dataclass(slots=True)
class _Stream:
    windows: Sequence[Queued]
    audience: Sequence[Holder]
    """All that hear of its packets from input."""
    lasting: Queue | None
    """Its packets from input, unless they end with its windows."""
    number: int = 0
    size: int = 0
    """Those of its newest packet."""
    has_made: bool = False
    """Whether an outlet has made one of its packets."""
    queues: list[Queue] = field(init=False)

    def __post_init__(self) -> None:
        self.queues = [queue for each in self.windows for queue in each.queues]
        self.queues += [] if self.lasting is None else [self.lasting]

    def count(self) -> int:
        if self.lasting and self.has_made:
            return len({each[SERIAL] for queue in self.queues for each in queue})
        sizes = (sum(map(len, each.queues)) for each in self.windows)
        return len(self.lasting or ()) or max(sizes, default=0)


class Packets:
    """Windows and other holders are added before the first packet, or before `resume`."""

    def __init__(self, transient: frozenset[str]) -> None:
        self.windows: dict[str | None, list[Queued]] = {}
        self.unwindowed: list[tuple[frozenset[str], Holder]] = []
        """Each with the streams that it leaves out."""
        self._transient = transient
        self._streams: dict[str | None, _Stream] = {}
        """Those that have a window or a live packet."""
        self._serial = 0
        self.latest: int | None = None
        """The time of the newest from input."""
        self._by_id: dict[str, list[Raw]] = {}
        """Oldest first. It has packets that have passed, and lacks those after `_indexed`."""
        self._indexed, self._room = 0, _SLACK
        """The serial of the last packet that was indexed, and how many more the index may take."""
        self._unindexed: dict[str | None, _Stream] = {}
        """The streams that have had a packet since `_indexed`."""

    def admit(self, id: str | None, time: int, name: str | None, triples: Sequence[Row]) -> None:
        stream = self._streams.get(name) or self._open(name)
        stream.number = number = stream.number + 1
        stream.size = size = stream.size + len(triples)
        self._serial = serial = self._serial + 1
        packet = id, time, name, triples, number, size, serial
        if id is None:
            stream.has_made = True
            for window in stream.windows:
                window.admit((packet,))
            self._close_if_idle(name)
            return
        self.latest, self._unindexed[name] = time, stream
        for holder in stream.audience:
            holder.admit_one(packet)
        if stream.lasting is not None:
            stream.lasting.packets.append(packet)
        elif not stream.windows:
            self._close_if_idle(name)
        if self._indexed == serial - 1 > 0 and self._room > 0:
            # Ids were asked for lately, and this costs less now than later.
            self._by_id.setdefault(id, []).append(packet)
            self._indexed, self._room, self._unindexed = serial, self._room - 1, {}

    def admit_all(self, run: PacketRun) -> bool:
        """As `admit` for each. False, with nothing done, if one would be a redelivery."""
        ids, times = run.ids, run.times
        may_repeat = not run.is_plain and len(set(times)) < len(ids)
        if may_repeat and len(set(zip(ids, times, strict=True))) < len(ids):
            return False
        if times[0] == self.latest and any(map(self.has, ids, times)):
            return False
        serials = range(self._serial + 1, self._serial + 1 + len(ids))
        for own, own_serials in run.by_stream(serials):
            self._admit_run(own, own_serials)
        self._serial, self.latest = serials[-1], times[-1]
        return True

    def has(self, id: str, time: int) -> bool:
        """Whether one with that id and time is live. None that is has a later time."""
        if time != self.latest or not (namesakes := self._index().get(id)):
            return False
        return namesakes[-1][TIME] == time and self._is_live(namesakes[-1])

    def remove(self, id: str) -> bool:
        """Whether there was such a packet."""
        namesakes = self._index().pop(id, ())
        self._room += len(namesakes)
        live = list(filter(self._is_live, namesakes))
        for packet in live:
            stream = self._streams[packet[STREAM]]
            for holder in stream.audience:
                holder.expel(packet)
            if stream.lasting is not None:
                stream.lasting.remove(packet)
            self._close_if_idle(packet[STREAM])
        return bool(live)

    def live(self) -> list[Packet]:
        """Oldest first."""
        return list(map(Packet._make, _merged(self._streams.values(), 0)))

    def counts(self) -> dict[str | None, int]:
        """How many are live, of each stream that has one."""
        return {name: size for name, each in self._streams.items() if (size := each.count())}

    def export(self) -> tuple[list[HeldPacket], Tallies]:
        streams = self._streams.items()
        newest = {name: (each.number, each.size) for name, each in streams if any(each.queues)}
        return [HeldPacket(*each[:SERIAL]) for each in _merged(self._streams.values(), 0)], newest

    def resume(self, packets: Sequence[Raw], newest: Tallies) -> None:
        """Takes what `export` gave. The holders have taken their share of the packets already."""
        for name, counts in newest.items():
            stream = self._unindexed[name] = self._open(name)
            stream.number, stream.size = counts
        for packet in packets:
            stream, self._serial = self._streams[packet[STREAM]], packet[SERIAL]
            if packet[ID] is None:
                stream.has_made = True
                continue
            self.latest = packet[TIME]
            if stream.lasting is not None:
                stream.lasting.packets.append(packet)
        for name in newest:
            self._close_if_idle(name)

    def _admit_run(self, run: PacketRun, serials: Sequence[int]) -> None:
        """Of one stream. Those that will have passed by the time of the last are left out."""
        name, first = run.streams[0], 0
        stream = self._streams.get(name) or self._open(name)
        if stream.lasting is None:
            first = min((each.first_needed(run) for each in stream.audience), default=0)
        contents: Sequence[Any] = run.terms[first:]
        sizes: Sequence[int]
        if are_single := run.is_plain or set(map(len, contents)) == {3}:
            sizes = range(stream.size + 1, stream.size + 1 + len(contents))
        else:
            contents = list(map(distinct_triples, contents))
            sizes = list(accumulate(map(len, contents), initial=stream.size))[1:]
        numbers = range(stream.number + 1, stream.number + 1 + len(contents))
        ids, times, serials = run.ids[first:], run.times[first:], serials[first:]
        stretch = Stretch(ids, times, name, contents, numbers, sizes, serials, are_single)
        stream.number, stream.size, self._unindexed[name] = numbers[-1], sizes[-1], stream
        for holder in stream.audience:
            holder.admit_stretch(stretch)
        if stream.lasting is not None:
            stream.lasting.add_stretch(stretch)
        elif not stream.windows:
            self._close_if_idle(name)

    def _open(self, name: str | None) -> _Stream:
        windows = self.windows.get(name, [])
        others = [holder for without, holder in self.unwindowed if name not in without]
        lasting = None if name in self._transient else Queue()
        stream = self._streams[name] = _Stream(windows, [*windows, *others], lasting)
        return stream

    def _close_if_idle(self, name: str | None) -> None:
        if not (self._streams[name].windows or self._streams[name].lasting):
            del self._streams[name]
            self._unindexed.pop(name, None)

    def _is_live(self, packet: Raw) -> bool:
        stream = self._streams.get(packet[STREAM])
        return stream is not None and any(map(Queue.has, stream.queues, repeat(packet)))

    def _index(self) -> dict[str, list[Raw]]:
        """It is made anew whenever it has doubled, which drops those that have passed."""
        if self._unindexed:
            fresh = _merged(self._unindexed.values(), self._indexed)
            self._room -= len(fresh)
            if self._room < 0:
                fresh, self._by_id = _merged(self._streams.values(), 0), {}
                self._room = len(fresh) + len(self._streams) + _SLACK
            for packet in fresh:
                if packet[ID] is not None:
                    self._by_id.setdefault(packet[ID], []).append(packet)
            self._indexed, self._unindexed = self._serial, {}
        return self._by_id


def _merged(streams: Iterable[_Stream], after: int) -> list[Raw]:
    """The live packets that came after this serial, each once, oldest first."""
    found = {e[SERIAL]: e for each in streams for queue in each.queues for e in queue.after(after)}
    return [found[serial] for serial in sorted(found)]
