"""A session that takes packets of terms. It is never polled, and so keeps no output."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from fyke.ingress.rejects import Invalid
from fyke.ingress.triples import blank_prefix
from fyke.io.rdf.parsing import as_text, localised
from fyke.model.changes import ChangeRow, Output
from fyke.model.errors import UsageError
from fyke.model.packets import Arrival, PacketRun, step_for
from fyke.model.rejects import Reject
from fyke.model.steps import Fact
from fyke.model.times import EPOCH, MICROSECOND
from fyke.model.views import PACKET, Views
from fyke.runtime.protocol import FiringLimitError
from fyke.runtime.rete.views.sleep import Sleep
from fyke.session.backlog import UNPOLLED
from fyke.session.results import Change
from fyke.session.session import Session

_LOGGED = 10
_GATHERED = 1_024
"""The most packets that wait to be taken together, while none of them can change an answer."""
_LONG = 2 * 10**9
"""So many units from the epoch, of a second or less, are surely within the years that there are."""
_log = logging.getLogger("fyke")


class PacketSession(Session):
    def __init__(
        self, *arguments: Any, converter_for: Callable[[Views], Callable[[ChangeRow], Change]]
    ) -> None:
        """`converter_for` gives what makes the changes that subscribers get."""
        self._converter_for = converter_for
        self.rejects: deque[Reject] = deque(maxlen=UNPOLLED)
        self._is_stale = False
        """Whether `_check_open` has more to do than to check."""
        self._idle: list[Arrival] = []
        super().__init__(*arguments)

    def add(
        self, id: str | None, when: Any, stream: str | None, terms: list[str], may_have_blanks: bool
    ) -> str:
        """The terms have been checked. This is the path of every packet, so it makes few calls."""
        with self._lock:
            if self._closed or self._in_step or self._is_stale:
                self._check_open()
            door, kind = self._door, type(when)
            if when is None:
                time = None
            elif (kind is float or kind is int) and -_LONG < when < _LONG and self._unit:
                time = round(when * self._unit)
            elif kind is datetime and when.tzinfo is UTC:
                time = (when - EPOCH) // MICROSECOND
            else:
                try:
                    time = door.time_of(when)
                except Invalid as error:
                    raise UsageError(f"time: {error}") from None
            if may_have_blanks:
                terms = localised(terms, blank_prefix(door.next_id()), sorted)
            if not (stamp := door.stamp(id, time)):
                fact = Fact(PACKET.name, id or "", (stream, terms), time, time or 0)
                door.insert_event(fact, _Record(fact))
                self._take(door.release())
                return fact.id
            id, time = stamp
            wakers, idle = self._sleep.wakers, self._idle
            if wakers is not None and len(idle) < _GATHERED and wakers.isdisjoint(terms):
                idle.append((id, time, stream, terms))
                return id
            if idle:
                self._catch_up()
            self._in_step = True
            output, failure = self._engine.apply([step_for((id, time, stream, terms))])
            self._in_step = False
            if output.changes or output.calls or failure:
                self._keep(output, failure)
                self._listeners.deliver()
            return id

    def _catch_up(self) -> None:
        if idle := self._idle:
            self._idle = []
            self._apply(PacketRun(idle))

    def _learn(self, *arguments: Any) -> None:
        super()._learn(*arguments)
        assert self._program.views
        self._sleep = self._engine.runtime.sleep() or Sleep()
        self._listeners.change_of = self._converter_for(self._program.views)
        units = {kind.timing.unit for kind in self._program.types.values() if kind.timing}
        self._unit = units.pop() if len(units) == 1 else None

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
