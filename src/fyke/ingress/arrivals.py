"""Follows one source as it arrives: gives each record its clock, and turns late events away.

An event's clock is its end. Anything else takes the newest time above it, and so follows those
lines. With a delay, `floor` never decreases, and nothing is admitted below it.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fyke.ingress.decoder import ADVANCE, CLOCKED, IDENTIFIED, Decoder, Item
from fyke.model.steps import Fact, Retraction
from fyke.model.times import DAWN, format_duration, format_instant

if TYPE_CHECKING:
    from fyke.ingress.column_decoder import Arrived
    from fyke.ingress.runs import Run

REMEMBERED = 65_536
"""For how many positions a late copy of an event is still known as a redelivery."""


class Arrivals:
    def __init__(self, delay: int | None) -> None:
        """With no delay nothing is late, and the source must be read to its end to be ordered."""
        self.delay = delay
        self.newest = self.floor = self._advanced = DAWN
        self._recent: deque[tuple[int, Fact | Run]] = deque()
        self._known: dict[tuple[str, str, int | None], int] = {}

    def admit(self, item: Item, position: int, record: object, decoder: Decoder) -> int | None:
        """The clock of the record's step; None if it is late."""
        time, changes, mark = item
        if mark == CLOCKED:
            # As the first event it starts the clock, for no event can end at `DAWN`.
            time = decoder.setting.now if self.newest == DAWN else self.newest
            _set_time(changes, time)
        if time is None:
            return self.newest
        if time < self.floor:
            self._turn_away(changes, position, record, decoder, self.newest, self._advanced)
            return None
        if time > self.newest:
            self.newest = time
        if self.delay is not None:
            if mark == ADVANCE:
                self.floor = self._advanced = time
            elif time - self.delay > self.floor:
                self.floor = time - self.delay
            if mark == IDENTIFIED and isinstance(changes[0], Fact):
                self._remember(position, position, changes[0])
        return time

    def idle(self, micros: int) -> None:
        """Lets the time for which a live source has been silent count towards the delay."""
        if self.delay:
            self.floor = max(self.floor, self.newest - max(self.delay - micros, 0))

    def admit_run(self, arrived: "Arrived", decoder: Decoder) -> "Run":
        """As `admit`, for each place. The run stays in order of arrival."""
        import numpy as np

        from fyke.ingress.runs import is_ascending

        run, delay = arrived.run, self.delay
        time = run.batch.clock
        if not len(run):
            return run
        if not arrived.advances and time[0] >= max(self.floor, DAWN + 1) and is_ascending(time):
            self.newest = max(self.newest, int(time[-1]))
            if delay is not None:
                self.floor = max(self.floor, self.newest - delay)
                self._remember_run(run)
            return run

        newest = np.maximum(np.maximum.accumulate(time), self.newest)
        self.newest = int(newest[-1])
        run = replace(run, batch=replace(run.batch, clock=np.where(time == DAWN, newest, time)))
        if delay is None:
            return run
        explicit = np.where(np.isin(run.position, arrived.advances), time, DAWN)
        advanced = np.maximum(np.maximum.accumulate(explicit), self._advanced)
        floor = np.maximum(np.maximum(newest - delay, advanced), self.floor)
        self.floor, self._advanced = int(floor[-1]), int(advanced[-1])
        is_late = run.batch.clock < floor
        if not is_late.any():
            self._remember_run(run)
            return run
        kept, places = run.take(np.flatnonzero(~is_late)), np.flatnonzero(is_late)
        self._remember_run(kept)
        late = [
            (int(run.position[place]), place, step.changes)
            for place, step in zip(places, run.take(places).batch.steps(), strict=True)
            if step.changes
        ]
        records = arrived.records([(position, str(each[0].type)) for position, _, each in late])
        for (position, place, changes), record in zip(late, records, strict=True):
            then = int(newest[place]), int(advanced[place])
            self._turn_away(changes, position, record, decoder, *then)
        return kept

    def _turn_away(
        self,
        changes: Sequence[Fact | Retraction],
        position: int,
        record: Any,
        decoder: Decoder,
        newest: int,
        advanced: int,
    ) -> None:
        if not changes or not isinstance(fact := changes[0], Fact) or fact.end is None:
            return  # It would only have moved the clock, which is further on.
        if self._was_delivered(fact, position):
            decoder.setting.counts.redelivered += 1
            return
        behind = format_duration(newest - fact.end)
        if fact.end < advanced:
            why = f"but the clock was advanced to {format_instant(advanced)}; advance it later"
        elif newest - fact.end <= (self.delay or 0):
            why = "but later events were released while the input was idle; raise --max-delay"
        else:
            why = (
                f"{behind} behind the newest one; a max_delay of {behind} (--max-delay {behind}) "
                "would have let it in"
            )
        message = f"the event ends at {format_instant(fact.end)}, {why}"
        decoder.reject("late", message, position - decoder.offset, record)

    def _remember_run(self, run: "Run") -> None:
        if any(each.ids.given is not None for each in run.batch.inserts):
            self._remember(int(run.position[0]), int(run.position[-1]), run)

    def _remember(self, first: int, last: int, events: "Fact | Run") -> None:
        """Ids are not looked at until some event is late, and in most streams none is."""
        self._recent.append((last, events))
        while self._recent[0][0] < first - REMEMBERED:
            self._recent.popleft()

    def _was_delivered(self, fact: Fact, position: int) -> bool:
        if len(self._known) > 4 * REMEMBERED:
            self._known = {k: at for k, at in self._known.items() if at >= position - REMEMBERED}
        while self._recent:
            last, events = self._recent.popleft()
            if isinstance(events, Fact):
                self._known[events.type, events.id, events.end] = last
            else:
                self._known.update(_identified(events))
        return self._known.get((fact.type, fact.id, fact.end), DAWN) >= position - REMEMBERED


def _set_time(changes: Sequence[Fact | Retraction], clock: int) -> None:
    for each in changes:
        if isinstance(each, Fact):
            each.start, each.end = clock, clock + (each.end or 0)


def _identified(run: "Run") -> Iterator[tuple[tuple[str, str, int], int]]:
    for each in run.batch.inserts:
        if each.ids.given is not None:
            ids, ends = each.ids.given.to_pylist(), run.batch.clock[each.place].tolist()
            keys = zip([each.type.name] * len(ids), ids, ends, strict=True)
            yield from zip(keys, run.position[each.place].tolist(), strict=True)
