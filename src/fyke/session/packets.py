"""A session that takes packets of terms. It is never polled, and so keeps no output."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from datetime import UTC, datetime
from typing import Any

from fyke.ingress.bookmarks import SESSION
from fyke.ingress.rejects import Invalid
from fyke.ingress.triples import blank_prefix
from fyke.io.rdf.parsing import as_text, localised
from fyke.model.changes import ChangeRow, Output
from fyke.model.errors import UsageError
from fyke.model.packets import PacketRun, step_for
from fyke.model.rejects import Reject
from fyke.model.steps import Fact, Step
from fyke.model.times import DAWN, EPOCH, MICROSECOND
from fyke.model.views import PACKET, Views
from fyke.runtime.protocol import FiringLimitError
from fyke.runtime.rete.views.sleep import Sleep
from fyke.session.backlog import UNPOLLED
from fyke.session.changes import Change
from fyke.session.session import Session

_LOGGED = 10
_NUMBERED = f"{SESSION}:"
_GATHERED = 4 * 1_024
"""The most fields of packets that wait to be taken together, while none can change an answer."""
_EARLY, _LATE = -2e9, 2e9
"""So many units from the epoch, of a second or less, are surely within the years that there are."""
_log = logging.getLogger("fyke")


class PacketSession(Session):
    __slots__ = "_idle", "_idle_terms", "_lock", "_newest", "_position", "_scale", "_wakers"

    def __init__(
        self, *arguments: Any, converter_for: Callable[[Views], Callable[[ChangeRow], Change]]
    ) -> None:
        """`converter_for` gives what makes the changes that subscribers get."""
        self._converter_for = converter_for
        self.rejects: deque[Reject] = deque(maxlen=UNPOLLED)
        self._is_stale = False
        """Whether `_check_open` has more to do than to check."""
        self._idle: list[object] = []
        self._idle_terms: list[str] = []
        """The makings of a `PacketRun`. Its packets have none of the `_wakers`."""
        self._wakers: Set[object] | None = None
        self._newest: int | None = None
        """While the door leaves the packets to this, the time of the last; or else None, as it is
        whenever `_check_open` has anything to say or do."""
        self._position = 0
        super().__init__(*arguments)

    def add(
        self, id: str | None, when: Any, stream: str | None, terms: Sequence[str], has_blanks: bool
    ) -> str:
        """The terms have been checked. This is the path of every packet, so it makes few calls."""
        lock = self._lock
        try:
            lock.acquire()  # `with` takes twice as long.
            if (newest := self._newest) is None:
                newest = self._open()
            if type(when) is float and _EARLY < when < _LATE and (scale := self._scale):
                time: int | None = (when * scale).__round__()
            else:
                time = None if when is None else self._time_of(when)
            if time is None:
                if newest is None or newest == DAWN:
                    return self._insert_packet(id, time, stream, terms, has_blanks)
                time = newest
            elif newest is None or id or time < newest:
                return self._insert_packet(id, time, stream, terms, has_blanks)
            self._newest = time
            self._position = position = self._position + 1
            if has_blanks:
                terms = localised([*terms], blank_prefix(f"{_NUMBERED}{position}"), sorted)
            id, wakers, idle = id or f"{_NUMBERED}{position}", self._wakers, self._idle
            if wakers is not None and wakers.isdisjoint(terms):
                idle += id, time, stream, len(terms)
                self._idle_terms += terms
                if len(idle) >= _GATHERED:
                    self._catch_up()
            else:
                self._take_packet(step_for(id, time, stream, terms))
            return id
        finally:
            lock.release()

    def _open(self) -> int | None:
        self._check_open()
        # What a subscriber interrupts may go on to use the door, with no further check.
        is_interrupted = self._listeners.is_delivering or self._is_stale or self._closed
        if self._door.is_direct and not is_interrupted:
            self._position, self._newest = self._door.position, self._door.arrivals.newest
            self._wakers = self._sleep.wakers
        return self._newest

    def _time_of(self, when: Any) -> int:
        if type(when) is int and _EARLY < when < _LATE and self._scale:
            return when * int(self._scale)
        if type(when) is datetime and when.tzinfo is UTC:
            return (when - EPOCH) // MICROSECOND
        try:
            return self._door.time_of(when)
        except Invalid as error:
            raise UsageError(f"time: {error}") from None

    def _take_packet(self, step: Step) -> None:
        self._catch_up()
        newest, self._newest, self._in_step = self._newest, None, True
        output, failure = self._engine.apply([step])
        self._in_step, self._wakers = False, self._sleep.wakers
        self._newest = None if failure else newest
        if output.changes or output.calls or failure:
            self._keep(output, failure)
            self._listeners.deliver()

    def _insert_packet(
        self,
        id: str | None,
        time: int | None,
        stream: str | None,
        terms: Sequence[str],
        blanks: bool,
    ) -> str:
        """By way of ingress, which may hold it or turn it away."""
        self._check_open()
        terms = [*terms]
        if blanks:
            terms = localised(terms, blank_prefix(self._door.next_id()), sorted)
        fact = Fact(PACKET.name, id or "", (stream, terms), time, time or 0)
        self._door.insert_event(fact, _Record(fact))
        self._take(self._door.release())
        return fact.id

    def _check_open(self) -> None:
        """Whatever else may use the door begins with this."""
        super()._check_open()
        self._catch_up()
        self._newest = None

    def _catch_up(self) -> None:
        if self._newest is not None and self._position != self._door.position:
            self._door.passed(self._position, self._newest)
        if idle := self._idle:
            run = PacketRun(idle, self._idle_terms, self._wakers)
            self._idle, self._idle_terms = [], []
            newest, self._newest = self._newest, None
            self._apply(run)
            self._newest, self._wakers = newest, self._sleep.wakers

    def _stop(self) -> None:
        try:
            super()._stop()
        finally:
            self._newest = None

    def _learn(self, *arguments: Any) -> None:
        super()._learn(*arguments)
        assert self._program.views
        self._sleep = self._engine.runtime.sleep() or Sleep()
        self._listeners.change_of = self._converter_for(self._program.views)
        units = {kind.timing.unit for kind in self._program.types.values() if kind.timing}
        self._scale = float(units.pop()) if len(units) == 1 else None

    def _on_reject(self, reject: Reject) -> None:
        self.rejects.append(reject)
        if len(self.rejects) <= _LOGGED:
            _log.warning("%s: %s", reject.reason, reject.message)

    def _keep(self, output: Output, failure: FiringLimitError | None) -> None:
        self._in_step = failure is not None
        self._listeners.queue(output)
        if failure:
            self._listeners.deliver()
            raise failure


class _Record(Mapping[str, object]):
    """What a reject shows of a packet. It is written out only if there is one."""

    def __init__(self, fact: Fact) -> None:
        self._fact = fact

    def __getitem__(self, key: str) -> object:
        return self._fields()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields())

    def __len__(self) -> int:
        return len(self._fields())

    def _fields(self) -> dict[str, object]:
        stream, terms = self._fact.values
        own = {"stream": stream and stream[1:-1], "turtle": as_text(terms)}
        return {"@type": PACKET.name, "@id": self._fact.id, **own}
