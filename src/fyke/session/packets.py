"""A session that takes packets of terms. It is never polled, and so keeps no output.

Packets that come in order bypass the door, in a `Lull`. Those that can change no answer wait, to be
taken together. Where there are only views, the others go straight to those, and to the past later.
"""

import gc
import logging
from collections import deque
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from fyke.ingress.bookmarks import SESSION
from fyke.ingress.rejects import Invalid
from fyke.ingress.triples import PacketRecord, blank_prefix
from fyke.io.rdf.parsing import localised
from fyke.model.changes import ChangeRow, Output
from fyke.model.errors import UsageError
from fyke.model.packets import PacketRun, step_for
from fyke.model.rejects import Reject
from fyke.model.steps import Fact
from fyke.model.times import EPOCH, MICROSECOND
from fyke.model.views import PACKET, Views
from fyke.runtime.protocol import FiringLimitError
from fyke.runtime.rete.views.answers import Report
from fyke.runtime.rete.views.sleep import Sleep
from fyke.runtime.rete.views.steps import ViewStepper
from fyke.session.announcing import AnnouncementFor, Announcer
from fyke.session.backlog import UNPOLLED
from fyke.session.changes import Change
from fyke.session.options import Options
from fyke.session.session import Session
from fyke.session.stats import Stats

_LOGGED = 10
_NUMBERED = f"{SESSION}:"
_ENDINGS = [f"{each:03}" for each in range(1_000)]
_GATHERED = 4 * 1_024
"""The most fields of packets that wait, to be taken together or to be added to the past."""
_FEW = 4 * 8
"""The past keeps fewer fields than these more cheaply as steps."""
_EARLY, _LATE = -2e9, 2e9
"""So many units from the epoch, of a second or less, are surely within the years that there are."""
_logger = logging.getLogger("fyke")


class PacketSession(Session):
    __slots__ = (
        "_ids",
        "_ids_after",
        "_lock",
        "_log",
        "_lull",
        "_sleep",
        "_stepper",
        "_taken",
        "_unit",
    )

    _listeners: Announcer

    def __init__(
        self,
        rules: Any,
        plan_for: Any,
        options: Options,
        *arguments: Any,
        converter_for: Callable[[Views], Callable[[ChangeRow], Change]],
        announcement_for: AnnouncementFor,
    ) -> None:
        """The last two give what makes the changes that subscribers get."""
        self._converter_for, self._announcement_for = converter_for, announcement_for
        self._is_watched = options.store is not None or options.profile or options.max_state
        """Whether the engine has to see every step."""
        self.rejects: deque[Reject] = deque(maxlen=UNPOLLED)
        self._is_stale = False
        """Whether `_check_open` has more to do than to check."""
        self._log: list[object] = []
        """The fields of a `PacketRun` that the past has yet to have."""
        self._taken = 0
        """The views have had so many of those. The others are of packets that have no waker."""
        self._most_taken = min(max(4 * options.history, _FEW), _GATHERED)
        self._are_plain = True
        """As in `PacketRun`."""
        self._ids, self._ids_after = list[str](), 0
        """Those of the positions after this one. `add_triple` catches up as they run out."""
        super().__init__(rules, plan_for, options, *arguments)

    def add_triple(self, when: Any, stream: str | None, s: str, p: str, o: str) -> str:
        """`add`, for the usual packet: one triple, no blank node, no id. It makes few calls."""
        lock, lull = self._lock, self._lull
        try:
            lock.acquire()  # `with` takes twice as long.
            if not lull.scale:
                return self.add(None, when, stream, (s, p, o), False)
            if type(when) is float and when < _LATE and when > _EARLY:
                time = (when * self._unit).__round__()
            else:
                time = lull.last if when is None else self._time_of(when)
            if time < lull.last:
                return self.add(None, when, stream, (s, p, o), False)
            try:
                id = self._ids[lull.position - self._ids_after]
            except IndexError:
                id = self._next_ids()
            lull.last = time
            lull.position += 1
            wakers = self._sleep.wakers
            if wakers is None or s in wakers or o in wakers or p in wakers:
                self._take_packet(id, time, stream, (s, p, o))
            else:
                log = self._log
                log += id, time, stream, (s, p, o)
            return id
        finally:
            lock.release()

    def add(
        self, id: str | None, when: Any, stream: str | None, terms: tuple[str, ...], blanks: bool
    ) -> str:
        """The terms have been checked."""
        with self._lock:
            if not (lull := self._lull).scale:
                self._open()
            time = None if when is None else self._time_of(when)
            if not lull.scale or (time is not None and (id or time < lull.last)):
                return self._insert_packet(id, time, stream, terms, blanks)
            lull.last = time = lull.last if time is None else time
            lull.position += 1
            place = f"{_NUMBERED}{lull.position}"
            if blanks:
                terms = (*localised([*terms], blank_prefix(place), sorted),)
            self._are_plain &= id is None and len(terms) == 3
            id = id or place
            if (wakers := self._sleep.wakers) is None or not wakers.isdisjoint(terms):
                self._take_packet(id, time, stream, terms)
                return id
            self._log += id, time, stream, terms
            if len(self._log) >= _GATHERED:
                self._catch_up()
            return id

    def _next_ids(self) -> str:
        """Gives the id of the next packet. Many are made at once, in a third of the time."""
        self._catch_up()
        self._lull.begin(int)
        thousands, rest = divmod(self._lull.position + 1, len(_ENDINGS))
        prefix = f"{_NUMBERED}{thousands or ''}"
        endings = _ENDINGS if thousands else map(str, range(len(_ENDINGS)))
        self._ids = (prefix + f" {prefix}".join(endings)).split(" ")
        self._ids_after = self._lull.position - rest
        return self._ids[rest]

    def _new_listeners(self) -> Announcer:
        return Announcer(self._engine.call, self._announcement_for)

    def _open(self) -> None:
        self._check_open()
        # What a subscriber interrupts may go on to use the door, with no further check.
        if not (self._listeners.is_delivering or self._is_stale or self._closed):
            self._lull.begin(int)

    def _move_clock(self, clock: int) -> None:
        """Each packet of a lull has its step."""

    def _time_of(self, when: Any) -> int:
        if type(when) in (float, int) and _EARLY < when < _LATE:
            return round(when * type(when)(self._unit))  # type: ignore[no-any-return]
        if type(when) is datetime and when.tzinfo is UTC:
            return (when - EPOCH) // MICROSECOND
        try:
            return self._door.time_of(when)
        except Invalid as error:
            raise UsageError(f"time: {error}") from None

    def _take_packet(self, id: str, time: int, stream: str | None, terms: Sequence[str]) -> None:
        """In a lull, which is interrupted for the step, and so ends if that fails."""
        lull, stepper, listeners = self._lull, self._stepper, self._listeners
        if stepper is None:
            self._catch_up()
            self._apply([step_for(id, time, stream, terms)])
            lull.begin(int)
            listeners.deliver()
            return
        if len(log := self._log) >= self._most_taken:
            self._catch_up()
            lull.begin(int)
            log = self._log
        idle = self._idle_run() if self._taken < len(log) else None
        log += id, time, stream, terms
        self._taken = len(log)
        reports: list[Report] | None = [] if listeners.may_announce() else None
        self._in_step, lull.scale, failure = True, False, None
        if was_collecting := gc.isenabled():  # A `CollectorPause` takes far longer.
            gc.disable()
        try:
            try:
                if idle:
                    stepper.sleep_through(idle)
                output = stepper.take_packet(id, time, stream, terms, reports)
            except FiringLimitError as error:
                output, failure = error.output, error
            if reports:
                listeners.announce(reports)
        finally:
            if was_collecting:
                gc.enable()
        if output:
            self._keep(self._engine.noted(output), failure)
        self._in_step, lull.scale = False, int
        listeners.deliver()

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
        self._door.insert_event(fact, PacketRecord(fact))
        self._take(self._door.release())
        return fact.id

    def _check_open(self) -> None:
        """Whatever else may use the door begins with this."""
        super()._check_open()
        self._catch_up()

    def _catch_up(self) -> None:
        self._lull.end()
        if not (log := self._log):
            return
        taken, idle = self._taken, self._idle_run()
        self._log, self._taken, self._are_plain = [], 0, True
        if taken and (past := self._engine.past):
            run = PacketRun(log, stop=taken)
            past.append(run if taken >= _FEW else [*run])
        if idle:
            self._apply(idle)

    def _idle_run(self) -> PacketRun:
        return PacketRun(self._log, self._taken, lacks=self._sleep.wakers, is_plain=self._are_plain)

    def _stats(self) -> Stats:
        return self._listeners.counted(super()._stats())

    def _learn(self, *arguments: Any) -> None:
        super()._learn(*arguments)
        views, stepper = self._program.views, self._engine.runtime.view_stepper()
        assert views
        self._sleep = stepper.sleep if stepper else Sleep()
        self._stepper: ViewStepper | None = None if self._is_watched else stepper
        self._listeners.change_of = self._converter_for(views)
        all_stand = all(each.writes == "changes" for each in views.outlets)
        records = stepper.knowledge.outputs.records if stepper and all_stand else {}
        self._listeners.follow(records)
        self._unit = float(self._door.time_of(1))

    def _on_reject(self, reject: Reject) -> None:
        self.rejects.append(reject)
        if len(self.rejects) <= _LOGGED:
            _logger.warning("%s: %s", reject.reason, reject.message)

    def _keep(self, output: Output, failure: FiringLimitError | None) -> None:
        self._in_step = failure is not None
        self._listeners.queue(output)
        if failure:
            self._listeners.deliver()
            raise failure
