"""Views of packets. What a window holds follows from the live packets and the clock alone."""

from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence, Sized
from itertools import takewhile

from fyke.model.views import Extent
from fyke.runtime.rete.timers import Timers
from fyke.runtime.rete.views.nodes import CountedSet
from fyke.runtime.rete.views.packets import Packet, Packets
from fyke.runtime.rete.views.relations import Relation


class Inlet(CountedSet):
    """Has the triples of each packet that it is given, until that is removed."""

    def admit(self, packets: Sequence[Packet]) -> None:
        self._count(packets, 1)

    def expel(self, packet: Packet) -> None:
        self._count((packet,), -1)

    def first_needed(self, times: Sequence[int], terms: Sequence[Sized]) -> int:
        return 0

    def resume(self, packets: Iterable[Packet], clock: int) -> None:
        """Takes the packets that came before it was there."""
        for packet in packets:
            self.admit((packet,))

    def _count(self, packets: Iterable[Packet], weight: int) -> None:
        if not (pending := self.pending):
            self.wake()
        for packet in packets:
            for triple in packet.triples:
                pending[triple] = pending.get(triple, 0) + weight


class Window(Inlet):
    """Keeps every packet, unless a subclass says when one has passed."""

    def __init__(
        self,
        wake: Callable[[], None],
        relation: Relation,
        extent: Extent,
        packets: Packets,
        timers: Timers,
    ) -> None:
        super().__init__(wake, relation)
        self.watchers: list[Callable[[], None]] = []
        """Told when it closes, or if it has no step, when a packet comes or goes."""
        self._extent, self._packets, self._timers = extent, packets, timers
        self._members: OrderedDict[Packet, None] = OrderedDict()
        self._timer_is_set = False

    def admit(self, packets: Sequence[Packet]) -> None:
        members = self._members
        for packet in packets:
            packet.holders += 1
            members[packet] = None
        self._count(packets, 1)
        if self.watchers:
            self._tell()

    def expel(self, packet: Packet) -> None:
        if packet in self._members:
            del self._members[packet]
            self._count((packet,), -1)
            if self._extent.step is None:
                self._tell()

    def retire(self) -> None:
        """Leaves its timer nothing to do."""
        self._members.clear()

    def timers(self) -> list[int]:
        """The instants at which it has yet to act on the packets that it has."""
        return []

    def _let_go(self, packets: Sequence[Packet]) -> None:
        members = self._members
        for packet in packets:
            del members[packet]
        self._count(packets, -1)
        self._packets.release(packets)

    def _tell(self) -> None:
        for watcher in self.watchers:
            watcher()


class Newest(Window):
    def admit(self, packets: Sequence[Packet]) -> None:
        if len(packets) > 1:
            packets = packets[bisect_left(packets, True, key=lambda e: not self._has_passed(e)) :]
        Window.admit(self, packets)
        if passed := list(takewhile(self._has_passed, self._members)):
            self._let_go(passed)

    def first_needed(self, times: Sequence[int], terms: Sequence[Sized]) -> int:
        left = self._extent.size
        for at in range(len(terms) - 1, 0, -1):
            left -= self._extent.kind == "packets" or bool(terms[at])
            if left <= 0:
                return at
        return 0

    def resume(self, packets: Iterable[Packet], clock: int) -> None:
        super().resume((each for each in packets if not self._has_passed(each)), clock)

    def _has_passed(self, packet: Packet) -> bool:
        stream = self._packets.streams[packet.stream]
        if self._extent.kind == "packets":
            return stream.number - packet.number >= self._extent.size
        return stream.size - packet.size >= self._extent.size


class Sliding(Window):
    """It has one timer at a time, which is never later than its oldest packet's expiry."""

    def admit(self, packets: Sequence[Packet]) -> None:
        Window.admit(self, packets)
        if not self._timer_is_set:
            self._timer_is_set = True
            self._timers.when_past(packets[0].time + self._extent.size, self._ring)

    def first_needed(self, times: Sequence[int], terms: Sequence[Sized]) -> int:
        return bisect_left(times, times[-1] - self._extent.size)

    def resume(self, packets: Iterable[Packet], clock: int) -> None:
        super().resume((each for each in packets if each.time + self._extent.size >= clock), clock)

    def timers(self) -> list[int]:
        return [each.time + self._extent.size for each in self._members]

    def _ring(self, instant: int, step: int) -> bool:
        size, passed = self._extent.size, []
        for packet in self._members:
            if packet.time + size > instant:
                self._timers.when_past(packet.time + size, self._ring)
                break
            passed.append(packet)
        else:
            self._timer_is_set = False
        if passed:
            self._let_go(passed)
            if self.watchers:
                self._tell()
        return bool(passed)


class Hopping(Window):
    """It closes in its own turn, so that it has what the outlets before it made in that step."""

    def __init__(
        self,
        wake: Callable[[], None],
        relation: Relation,
        extent: Extent,
        packets: Packets,
        timers: Timers,
    ) -> None:
        super().__init__(wake, relation, extent, packets, timers)
        self._step = extent.step or extent.size
        self._waiting: dict[Packet, None] = {}
        self._closing: int | None = None

    def admit(self, packets: Sequence[Packet]) -> None:
        for packet in packets:
            packet.holders += 1
            self._waiting[packet] = None
            self._set_timer(packet.time)

    def expel(self, packet: Packet) -> None:
        self._waiting.pop(packet, None)
        super().expel(packet)

    def resume(self, packets: Iterable[Packet], clock: int) -> None:
        closed = self._close_from(clock) - self._step
        for packet in packets:
            if packet.time > closed - self._extent.size:
                packet.holders += 1
                if packet.time > closed:
                    self._waiting[packet] = None
                else:
                    self._members[packet] = None
                    self._count((packet,), 1)
                self._set_timer(clock)

    def retire(self) -> None:
        self._waiting.clear()
        super().retire()

    def timers(self) -> list[int]:
        """For each packet, the last close that has it."""
        ends = (each.time + self._extent.size for each in (*self._members, *self._waiting))
        return [self._close_from(end) - self._step for end in ends]

    def take_turn(self) -> None:
        if self._closing is not None:
            self._close(self._closing)
        super().take_turn()

    def _close(self, instant: int) -> None:
        first, was_empty = instant - self._extent.size, not self._members
        if passed := list(takewhile(lambda each: each.time <= first, self._members)):
            self._let_go(passed)
        for packet in self._waiting:
            if packet.time > first:
                self._members[packet] = None
                self._count((packet,), 1)
            else:
                self._packets.release((packet,))
        self._waiting.clear()
        self._closing, self._timer_is_set = None, False
        if self._members:
            self._set_timer(instant + 1)
        if self._members or not was_empty:
            self._tell()

    def _close_from(self, earliest: int) -> int:
        return -(-earliest // self._step) * self._step

    def _set_timer(self, earliest: int) -> None:
        if not self._timer_is_set:
            self._timer_is_set = True
            self._timers.when_past(self._close_from(earliest), self._ring)

    def _ring(self, instant: int, step: int) -> bool:
        if not (self._members or self._waiting):
            self._timer_is_set = False
            return False
        self._closing = instant
        self.wake()
        return True


def window_kind(extent: Extent) -> type[Window]:
    if extent.kind == "time":
        return Sliding if extent.step is None else Hopping
    return Window if extent.kind == "all" else Newest
