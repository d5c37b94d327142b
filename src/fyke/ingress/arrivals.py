"""Follows one source as it arrives: gives each record its clock, and turns late events away.

An event's clock is its end. Anything else, an amendment too, takes the newest time so far, and so
follows the lines above it. With a delay, `floor` never decreases, and nothing is admitted below it:
a late event that is taken as a revision has the floor as its clock.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fyke.ingress.decoder import ADVANCE, AMENDS, CLOCKED, IDENTIFIED, Decoder, Item
from fyke.ingress.revisions import Entry
from fyke.model.steps import Fact, Retraction
from fyke.model.times import DAWN, format_duration, format_instant

if TYPE_CHECKING:
    from fyke.ingress.column_decoder import Arrived
    from fyke.ingress.runs import Run

REMEMBERED = 65_536
"""For how many positions a late copy of an event is still known as a redelivery."""


class Arrivals:
    def __init__(
        self,
        delay: int | None,
        newest: int = DAWN,
        floor: int = DAWN,
        advanced: int = DAWN,
        overtaken: int = DAWN,
    ) -> None:
        """With no delay nothing is late, and the source must be read to its end to be ordered."""
        self.delay = delay
        self.newest, self.floor = newest, floor
        self._advanced, self._overtaken = advanced, overtaken
        self._recent: deque[tuple[int, Fact | Retraction | Run]] = deque()
        self._known: dict[tuple[str, str, int | None], int] = {}

    @property
    def times(self) -> tuple[int, int, int, int]:
        return self.newest, self.floor, self._advanced, self._overtaken

    def recent(self) -> tuple[list[Entry], list["Run"]]:
        """The events of which a late copy would be known, with their positions."""
        entries = [(id, name, end or 0, at) for (name, id, end), at in self._known.items()]
        entries += [
            (each.id, str(each.type), each.end or 0, at)
            for at, each in self._recent
            if isinstance(each, Fact | Retraction)
        ]
        return entries, [e for _, e in self._recent if not isinstance(e, Fact | Retraction)]

    def recall(self, entries: Iterable[Entry]) -> None:
        for id, name, end, at in entries:
            self._known[name, id, end] = max(at, self._known.get((name, id, end), at))

    def forget(self) -> None:
        self._recent.clear()
        self._known.clear()

    def admit(self, item: Item, position: int, record: object, decoder: Decoder) -> int | None:
        """The clock of the record's step; None if it is late."""
        time, changes, mark = item
        if mark == CLOCKED:
            # As the first event it starts the clock, for no event can end at `DAWN`.
            if time is None or time < self.newest:
                time = (decoder.setting.now or 0) if self.newest == DAWN else self.newest
            _set_time(changes, time)
        if time is None:
            return self.newest
        if mark == AMENDS and not self._is_too_old(time, decoder):
            time = max(time, self.newest)
        elif time < self.floor or mark == AMENDS:
            if changes and decoder.setting.revise_late and not self._is_too_old(time, decoder):
                if mark == IDENTIFIED:
                    self.remember(position, position, changes[-1])
                return self.floor
            self._turn_away(changes, position, record, decoder, self.newest, self._advanced)
            return None
        if time > self.newest:
            self.newest = time
        if self.delay is not None:
            if mark == ADVANCE:
                self.floor = self._advanced = time
            elif time - self.delay > self.floor:
                self.floor = time - self.delay
            if mark >= IDENTIFIED:
                self.remember(position, position, changes[-1])
        return time

    def catch_up(self, clock: int) -> None:
        """The clock may have gone on without this source: in another run, or while it was idle."""
        if clock > self.floor:
            self.floor = self._overtaken = clock
            self.newest = max(self.newest, clock)

    def admit_run(self, arrived: "Arrived", decoder: Decoder) -> "Run":
        """As `admit`, for each place. The run stays in order of arrival."""
        import numpy as np

        from fyke.columns.arranging import is_ascending
        from fyke.ingress.runs import amended_places, postponed

        run, delay = arrived.run, self.delay
        time = run.batch.clock
        if not len(run):
            return run
        least = self.newest if run.batch.retractions else self.floor
        if not arrived.advances and time[0] >= max(least, DAWN + 1) and is_ascending(time):
            self.newest = max(self.newest, int(time[-1]))
            if delay is not None:
                self.floor = max(self.floor, self.newest - delay)
                self._remember_run(run)
            return run

        newest = np.maximum(np.maximum.accumulate(time), self.newest)
        self.newest = int(newest[-1])
        floor, advanced = np.broadcast_to(self.floor, len(run)), np.broadcast_to(DAWN, len(run))
        if delay is not None:
            advanced = np.broadcast_to(self._advanced, len(run))
            if arrived.advances:
                explicit = np.where(np.isin(run.position, arrived.advances), time, DAWN)
                advanced = np.maximum(np.maximum.accumulate(explicit), advanced)
            floor = np.maximum(np.maximum(newest - delay, advanced), self.floor)
            self.floor, self._advanced = int(floor[-1]), int(advanced[-1])
        clock = np.where(time == DAWN, newest, time)
        is_late = clock < floor
        if (horizon := decoder.setting.revise_within) is not None:
            too_old = clock < newest - horizon
            if decoder.setting.revise_late and is_late.any():
                for each in run.batch.inserts:
                    revised = each.place[(is_late & ~too_old)[each.place]]
                    clock[revised], is_late[revised] = floor[revised], False
            amended = np.flatnonzero(amended_places(run.batch))
            for both in (amended - 1, amended):
                clock[both], is_late[both] = newest[both], too_old[both]
        run = replace(run, batch=postponed(run.batch, clock))
        if not is_late.any():
            self._remember_run(run)
            return run
        kept, places = run.take(np.flatnonzero(~is_late)), np.flatnonzero(is_late)
        self._remember_run(kept)
        for place, position, step, record in replace(arrived, run=run).as_rows(places):
            then = int(newest[place]), int(advanced[place])
            self._turn_away(step.changes, position, record, decoder, *then)
        return kept

    def _is_too_old(self, end: int, decoder: Decoder) -> bool:
        return self.newest - end > (decoder.setting.revise_within or 0)

    def _turn_away(
        self,
        changes: Sequence[Fact | Retraction],
        position: int,
        record: Any,
        decoder: Decoder,
        newest: int,
        advanced: int,
    ) -> None:
        if not changes or not isinstance(fact := changes[-1], Fact) or fact.end is None:
            return  # It would only have moved the clock, which is further on.
        amends, behind = len(changes) > 1, format_duration(newest - fact.end)
        if not amends and self._was_delivered(fact, position):
            decoder.setting.counts.redelivered += 1
            return
        if amends:
            why = (
                f"{behind} behind the newest one, and so amends nothing; --revise-within "
                f"(revise_within=) would have to be at least {behind}"
            )
        elif fact.end < advanced:
            why = f"but the clock was advanced to {format_instant(advanced)}; advance it later"
        elif fact.end < self._overtaken and (
            self.delay is None or newest == self._overtaken or newest - fact.end <= self.delay
        ):
            why = (
                f"but the clock had gone on to {format_instant(self._overtaken)}, in an earlier "
                "run or while the input was idle; send it sooner, or raise --max-delay"
            )
        elif newest - fact.end <= (self.delay or 0):
            why = "but later events were released at the end of the input; send it sooner"
        else:
            why = (
                f"{behind} behind the newest one; a max_delay of {behind} (--max-delay {behind}) "
                "would have let it in"
            )
        if decoder.setting.revise_late and not amends:
            why += f"; with --revise-within {behind} it would have been a revision"
        message = f"the event ends at {format_instant(fact.end)}, {why}"
        if decoder.setting.on_late:
            decoder.setting.on_late(fact)
        decoder.reject(
            "unknown_id" if amends else "late", message, position - decoder.offset, record
        )

    def _remember_run(self, run: "Run") -> None:
        if self.delay is not None and any(i.ids.given is not None for i in run.batch.inserts):
            self.remember(int(run.position[0]), int(run.position[-1]), run)

    def remember(self, first: int, last: int, events: "Fact | Retraction | Run") -> None:
        """Ids are not looked at until some event is late, and in most streams none is."""
        self._recent.append((last, events))
        while self._recent[0][0] < first - REMEMBERED:
            self._recent.popleft()
            self._known.clear()  # They are older still.

    def _was_delivered(self, fact: Fact, position: int) -> bool:
        if len(self._known) > 4 * REMEMBERED:
            self._known = {k: at for k, at in self._known.items() if at >= position - REMEMBERED}
        while self._recent:
            last, events = self._recent.popleft()
            if isinstance(events, Fact | Retraction):
                self._known[str(events.type), events.id, events.end] = last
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
            ids, ends = each.ids.given.to_pylist(), each.ends(run.batch.clock).tolist()
            keys = zip([each.type.name] * len(ids), ids, ends, strict=True)
            yield from zip(keys, run.position[each.place].tolist(), strict=True)
