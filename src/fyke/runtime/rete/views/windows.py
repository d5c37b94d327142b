"""Views of packets. What a window holds follows from the live packets and the clock alone."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, dropwhile, filterfalse
from operator import itemgetter

from fyke.model.packets import PacketRun
from fyke.model.views import Extent, Row
from fyke.runtime.rete.timers import Timers
from fyke.runtime.rete.views.nodes import CountedSet
from fyke.runtime.rete.views.queues import NUMBER, SIZE, TIME, TRIPLES, Queue, Raw, Stretch
from fyke.runtime.rete.views.relations import Relation

_triples = itemgetter(TRIPLES)


class Inlet(CountedSet):
    """Has the triples of each packet that it is given, until that is removed."""

    def __init__(self, wake: Callable[[], None], relation: Relation) -> None:
        super().__init__(wake, relation)
        self.is_heard = True
        """Unless it is, no reader would make anything of its changes, which then need no turn."""

    def admit(self, packets: Sequence[Raw]) -> None:
        self._count(packets, 1)

    def admit_one(self, packet: Raw) -> None:
        self.admit((packet,))

    def admit_stretch(self, stretch: Stretch) -> None:
        self.count_unheard(stretch.triples(), 1)

    def expel(self, packet: Raw) -> None:
        self._count((packet,), -1)

    def first_needed(self, run: PacketRun) -> int:
        return 0

    def count_unheard(self, triples: Iterable[Row], weight: int) -> int:
        """Changes the table at once, in sleep. Gives how many rows came or went, for profiles."""
        table = self.relation.table
        rows, moved = table.rows, []
        if table.base:
            triples = filterfalse(table.base.rows.__contains__, triples)
        if weight > 0:
            for row in triples:
                if row in rows:
                    rows[row] += 1
                else:
                    rows[row] = 1
                    moved.append(row)
        else:
            for row in triples:
                if left := rows.pop(row) - 1:
                    rows[row] = left
                else:
                    moved.append(row)
        self.relation.change_unheard(moved, weight > 0)
        return len(moved)

    def _count(self, packets: Sequence[Raw], weight: int) -> None:
        if not self.is_heard:
            self.count_unheard(chain.from_iterable(map(_triples, packets)), weight)
            return
        if not (pending := self.pending):
            self.wake()
        for packet in packets:
            for triple in packet[TRIPLES]:
                pending[triple] = pending.get(triple, 0) + weight


class Window(Inlet):
    """Keeps every packet, unless a subclass says when one has passed."""

    def __init__(
        self, wake: Callable[[], None], relation: Relation, extent: Extent, timers: Timers
    ) -> None:
        super().__init__(wake, relation)
        self.watchers: list[Callable[[], None]] = []
        """Told when it closes, or if it has no step, when a packet comes or goes."""
        self.members = Queue()
        self.queues: Sequence[Queue] = (self.members,)
        self._extent, self._size, self._timers = extent, extent.size, timers
        self._timer_is_set = False

    def admit(self, packets: Sequence[Raw]) -> None:
        self.members.packets += packets
        self._count(packets, 1)
        if self.watchers:
            self._tell()

    def admit_stretch(self, stretch: Stretch) -> None:
        self.members.add_stretch(stretch)
        super().admit_stretch(stretch)

    def expel(self, packet: Raw) -> None:
        if self.members.remove(packet):
            self._count((packet,), -1)
            if self._extent.step is None:
                self._tell()

    def resume(self, packets: Sequence[Raw], newest: tuple[int, int], clock: int) -> None:
        """Takes the packets that came before it was there. `newest` is as in `Tallies`."""
        if own := [*dropwhile(lambda each: self._has_passed(each, newest, clock), packets)]:
            self.admit(own)

    def retire(self) -> None:
        """Leaves its timer nothing to do."""
        for queue in self.queues:
            queue.clear()

    def timers(self) -> list[int]:
        """The instants at which it has yet to act on the packets that it has."""
        return []

    def _has_passed(self, packet: Raw, newest: tuple[int, int], clock: int) -> bool:
        return False

    def _tell(self) -> None:
        for watcher in self.watchers:
            watcher()


class Newest(Window):
    """A `COUNT` or `TRIPLES` window. A packet passes when newer ones have filled it."""

    def admit(self, packets: Sequence[Raw]) -> None:
        field = NUMBER if self._extent.kind == "packets" else SIZE
        Window.admit(self, packets)
        if passed := self.members.take(field, packets[-1][field] - self._size):
            self._count(passed, -1)

    def admit_stretch(self, stretch: Stretch) -> None:
        counts = stretch.numbers if self._extent.kind == "packets" else stretch.sizes
        self.admit(
            stretch.packets(bisect_left(counts, counts[-1] - self._size + 1, hi=len(counts) - 1))
        )

    def first_needed(self, run: PacketRun) -> int:
        left = self._size
        for at in range(len(run) - 1, 0, -1):
            left -= self._extent.kind == "packets" or bool(run.terms[at])
            if left <= 0:
                return at
        return 0

    def _has_passed(self, packet: Raw, newest: tuple[int, int], clock: int) -> bool:
        if self._extent.kind == "packets":
            return bool(newest[0] - packet[NUMBER] >= self._size)
        return bool(newest[1] - packet[SIZE] >= self._size)


class Sliding(Window):
    """A window of time with no step. Its one timer is no later than its oldest packet's expiry."""

    def __init__(
        self, wake: Callable[[], None], relation: Relation, extent: Extent, timers: Timers
    ) -> None:
        super().__init__(wake, relation, extent, timers)
        self.is_prompt = False
        """If it is, it changes its table as packets come and pass, and asks for no turn. Those
        happen in different steps, so there would be nothing for a turn to cancel out."""

    def admit(self, packets: Sequence[Raw]) -> None:
        Window.admit(self, packets)
        self._set_timer()

    def admit_stretch(self, stretch: Stretch) -> None:
        start = bisect_left(stretch.times, stretch.times[-1] - self._size)
        self.members.add_stretch(stretch, start)
        self.count_unheard(stretch.triples(start), 1)
        self._set_timer()

    def admit_one(self, packet: Raw) -> None:
        if not self.is_prompt:
            self.admit((packet,))
            return
        self.members.packets.append(packet)
        rows = self.relation.table.rows
        for row in packet[TRIPLES]:
            if row in rows:
                rows[row] += 1
            else:
                self.relation.gain(row, 1, 1)
        if not self._timer_is_set:
            self._timer_is_set = True
            self._timers.when_past(packet[TIME] + self._size, self._ring)

    def first_needed(self, run: PacketRun) -> int:
        return bisect_left(run.times, run.times[-1] - self._size)

    def timers(self) -> list[int]:
        return [each[TIME] + self._size for each in self.members]

    def _has_passed(self, packet: Raw, newest: tuple[int, int], clock: int) -> bool:
        return bool(packet[TIME] + self._size < clock)

    def _set_timer(self) -> None:
        if not self._timer_is_set:
            self._timer_is_set = True
            self._timers.when_past(self.members.packets[0][TIME] + self._size, self._ring)

    def _ring(self, instant: int, step: int) -> bool:
        packets, last = self.members.packets, instant - self._size
        is_due = bool(packets) and packets[0][TIME] <= last
        triples = self.members.expire(last)
        if packets:
            self._timers.when_past(packets[0][TIME] + self._size, self._ring)
        else:
            self._timer_is_set = False
        if not self.is_heard:
            self.count_unheard(triples, -1)
        elif self.is_prompt:
            rows = self.relation.table.rows
            for row in triples:
                if rows[row] == 1:
                    self.relation.lose(row, -1, 0)
                else:
                    rows[row] -= 1
        elif is_due:
            if not (pending := self.pending):
                self.wake()
            for row in triples:
                pending[row] = pending.get(row, 0) - 1
            self._tell()
        return is_due


class Hopping(Window):
    """A window of time with a step. Its packets wait outside until it next closes.

    It closes in its own turn, so that it has what the outlets before it made in that step.
    """

    def __init__(
        self, wake: Callable[[], None], relation: Relation, extent: Extent, timers: Timers
    ) -> None:
        super().__init__(wake, relation, extent, timers)
        self._step = extent.step or extent.size
        self._waiting = Queue()
        self.queues = self.members, self._waiting
        self._closing: int | None = None

    def admit(self, packets: Sequence[Raw]) -> None:
        self._waiting.packets += packets
        self._set_timer(packets[0][TIME])

    def expel(self, packet: Raw) -> None:
        if not self._waiting.remove(packet):
            super().expel(packet)

    def resume(self, packets: Sequence[Raw], newest: tuple[int, int], clock: int) -> None:
        closed = self._close_from(clock) - self._step
        self._waiting.packets += packets
        self._waiting.take(TIME, closed - self._size)
        if self._waiting:
            self._let_in(self._waiting.take(TIME, closed))
            self._set_timer(clock)

    def timers(self) -> list[int]:
        """For each packet, the last close that has it."""
        ends = (each[TIME] + self._size for each in (*self.members, *self._waiting))
        return [self._close_from(end) - self._step for end in ends]

    def take_turn(self) -> None:
        if self._closing is not None:
            self._close(self._closing)
        super().take_turn()

    def _close(self, instant: int) -> None:
        first, was_empty = instant - self._size, not self.members
        if passed := self.members.take(TIME, first):
            self._count(passed, -1)
        self._waiting.take(TIME, first)
        self._let_in([*self._waiting])
        self._waiting.clear()
        self._closing, self._timer_is_set = None, False
        if self.members:
            self._set_timer(instant + 1)
        if self.members or not was_empty:
            self._tell()

    def _let_in(self, packets: Sequence[Raw]) -> None:
        if packets:
            self.members.packets += packets
            self._count(packets, 1)

    def _close_from(self, earliest: int) -> int:
        return -(-earliest // self._step) * self._step

    def _set_timer(self, earliest: int) -> None:
        if not self._timer_is_set:
            self._timer_is_set = True
            self._timers.when_past(self._close_from(earliest), self._ring)

    def _ring(self, instant: int, step: int) -> bool:
        if not (self.members or self._waiting):
            self._timer_is_set = False
            return False
        self._closing = instant
        self.wake()
        return True


def window_kind(extent: Extent) -> type[Window]:
    if extent.kind == "time":
        return Sliding if extent.step is None else Hopping
    return Window if extent.kind == "all" else Newest
