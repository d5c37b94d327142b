"""Takes the records of a session, one at a time or as tables. They are source number 0."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fyke.ingress.bookmarks import SESSION
from fyke.ingress.decoder import ADVANCE, CLOCKED, IDENTIFIED, ORDINARY, Decoder, Item
from fyke.ingress.feeds import Feed
from fyke.ingress.forms import Form
from fyke.ingress.opener import Opener
from fyke.ingress.packets import Packed, steps_of
from fyke.ingress.present import Pace
from fyke.ingress.redaction import Redaction
from fyke.ingress.rejects import Invalid
from fyke.ingress.sequencer import Rank, Sequencer, Steps
from fyke.ingress.stretches import Stretch
from fyke.io.records import Reader
from fyke.io.sources import Source, is_resident
from fyke.model.errors import UsageError
from fyke.model.steps import Fact, Retraction, positional_id

if TYPE_CHECKING:
    from fyke.ingress.shortcuts import Shortcut


class Door:
    """Follow each call with `release`, and apply what that gives before the next."""

    def __init__(
        self, opener: Opener, sequencer: Sequencer, redaction: Redaction, delay: int | None
    ) -> None:
        self._opener, self.sequencer, self._redaction = opener, sequencer, redaction
        self._delay, self.counts = delay or 0, opener.setting.counts
        self._may_hold = bool(delay) or opener.setting.guard.future == "hold"
        self._packet: list[Packed] | None = None
        self.position = 0
        self.open()

    def open(self) -> None:
        """Takes up the session's bookmark and the setting, once either has been replaced."""
        mark, self._setting = self._opener.bookmarks.session, self._opener.setting
        self._catalogue = self._setting.catalogue
        self._decoder = self._opener.decoder(Source(()), Reader(), SESSION, mark)
        self.arrivals = mark.arrivals
        self.arrivals.delay = self._delay
        self._feed = self._feed_of(self._decoder)
        self._is_watched = self._feed.present.is_needed or self._catalogue.reads_rejects
        self._shortcuts: dict[str, Shortcut | None] = {}
        types = self._catalogue.types
        self._identified = {name for name, kind in types.items() if kind.id and kind.is_event}
        self.is_direct = self._holds_nothing_up()
        """Whether an event that is not late would be released at once, and unseen."""

    def note(self) -> None:
        """Brings the session's bookmark up to date."""
        mark = self._opener.bookmarks.session
        mark.position, mark.spelling = self.position, self._decoder.spelling.learned()

    def form(self, type_name: str) -> Form | None:
        """Of a record with just the type's fields, if rules read it and it needs no token."""
        if type_name not in self._catalogue.read or self._decoder.access is not None:
            return None
        names = tuple(each.name for each in self._catalogue.types[type_name].fields)
        return self._decoder.form(type_name, names)

    def insert(self, type_name: str, record: Mapping[str, object]) -> str:
        """Takes one record and gives its id, even if it is rejected."""
        if self._may_hold:
            self._check_held()
        try:
            shortcut = self._shortcuts[type_name]
        except KeyError:
            shortcut = self._shortcuts[type_name] = self._shortcut_for(type_name)
        self.counts.read += 1
        self.position = position = self.position + 1
        if shortcut and (fact := shortcut(record, position)):
            mark = IDENTIFIED if type_name in self._identified else ORDINARY
            self._take((fact.end, (fact,), mark), position, record, self._decoder)
            return fact.id
        if item := self._decoder.decode(record, position, type_name):
            self._take(item, position, record, self._decoder)
            if item[1]:
                return item[1][-1].id
        elif self._packet is None:
            self._echo()
        own = record.get("@id")
        return own if isinstance(own, str) and own else positional_id(SESSION, position)

    def next_id(self) -> str:
        """What the session's next record gets, if it has none."""
        return f"{SESSION}:{self.position + 1}"

    def time_of(self, when: object) -> int:
        """Of a datetime, an ISO 8601 text or a number of units. Raises Invalid."""
        return self._decoder.clock_time(when, self.position)

    def insert_event(self, event: Fact, record: object) -> None:
        """Takes a point that has been checked. It may lack its id, and its start."""
        self._check_held()
        mark = CLOCKED if event.start is None else IDENTIFIED if event.id else ORDINARY
        event.id = event.id or self.next_id()
        self.counts.read += 1
        self.position += 1
        self._take((event.start, (event,), mark), self.position, record, self._decoder)

    def passed(self, position: int, time: int) -> None:
        """Notes the events up to this position, whose steps the caller makes. That is allowed while
        the door `is_direct`, for events in order from `arrivals.newest` up to `time`."""
        arrivals, sequencer = self.arrivals, self.sequencer
        if sequencer.seen and time != sequencer.clock:
            sequencer.seen.clear()
        self.counts.read += position - self.position
        self.position = position
        arrivals.newest = arrivals.floor = sequencer.clock = time

    def passed_once(self, position: int, event: Fact) -> bool:
        """As `passed`, for one event with an id of its own. It does nothing for a redelivery."""
        name, seen = (event.type, event.id), self.sequencer.seen
        if event.end is None or (name in seen and event.end == self.sequencer.clock):
            return False
        self.passed(position, event.end)
        seen.add(name)
        self.arrivals.remember(position, position, event)
        return True

    def insert_table(self, source: Source) -> Iterator[Steps]:
        """Takes the rows as if one by one, while it is iterated, and gives what they release."""
        self.is_direct = False
        try:
            with self._redaction.of_errors():
                yield from self._insert_table(source)
        finally:
            self.is_direct = self._holds_nothing_up()

    def retract(self, id: str) -> None:
        """Takes a retraction, which follows everything inserted before it."""
        if not isinstance(id, str):
            raise UsageError(f"retract takes the id that insert gave, not a {type(id).__name__}")
        self.counts.read += 1
        self.position += 1
        retraction = Retraction(id, None, SESSION, self.position)
        self._take((None, (retraction,), ORDINARY), self.position, None, self._decoder)

    def advance(self, when: object) -> None:
        """Moves the clock to a datetime, an ISO 8601 text or a number of units, if that is later.

        Held events up to then are released, and earlier ones are late from now on.
        """
        try:
            time = self.time_of(when)
        except Invalid as error:
            raise UsageError(f"cannot advance the clock: {error}") from None
        self._take((time, (), ADVANCE), self.position, None, self._decoder)

    @contextmanager
    def packet(self) -> Iterator[None]:
        """Makes the changes inside one step. An exception discards them. Packets can nest."""
        items: list[Packed] = []
        outer, self._packet = self._packet, items
        was_direct, self.is_direct = self.is_direct, False
        try:
            yield
        finally:
            self._packet, self.is_direct = outer, was_direct
        if outer is not None:
            outer += items
            return
        if self._feed.present.is_needed:
            items = [each for each in items if self._is_present(each)]
        revising = self._setting.revise_within is not None
        for clock, changes in steps_of(items, self.arrivals, revising):
            mark = IDENTIFIED if changes else ORDINARY
            self.sequencer.add(clock, 0, self.position, changes, mark)
        self._echo()

    def release(self) -> Sequence[Steps]:
        """What is ready, in order, to be applied one after another; often nothing."""
        bound = self.arrivals.floor, 0, self.position + 1
        return self.release_below(bound) if self.sequencer.ready else self.sequencer.release(bound)

    def release_below(self, bound: Rank) -> Sequence[Steps]:
        """A run that was stopped may have left some steps that it had released."""
        ready = list(self.sequencer.ready)
        self.sequencer.ready.clear()
        return [*ready, *self.sequencer.release(bound)]

    def _insert_table(self, source: Source) -> Iterator[Steps]:
        data: Any = source.data
        if is_resident(data) and hasattr(data, "iloc"):
            # Rows are held and replayed with no copy, and the caller may fill the frame anew.
            source = replace(source, data=data.copy())
        for decoder, columnar in self._opener.opened([source]):
            self._check_held()
            decoder.offset, decoder.echoes = self.position, self._decoder.echoes
            if self._packet is not None:
                self._gather(decoder)
                continue
            feed = self._feed_of(decoder)
            try:
                for _ in feed.read(columnar):
                    self.position = feed.position
                    yield from self.release()
                    self._check_held()
                    # A subscriber may have inserted records meanwhile, and they keep their ids.
                    decoder.offset += self.position - feed.position
                    feed.position = self.position
            finally:
                self.position = max(self.position, feed.position)

    def _holds_nothing_up(self) -> bool:
        sequencer = self.sequencer
        is_watched = self._is_watched or sequencer.revisions is not None or self._setting.on_release
        is_holding = self._packet is not None or sequencer.size or sequencer.ready
        return not (self._may_hold or is_watched or is_holding)

    def _shortcut_for(self, type_name: str) -> "Shortcut | None":
        from fyke.ingress.shortcuts import shortcut_of

        if not self._catalogue.takes_objects:
            self._catalogue.check(type_name)
        return shortcut_of(form) if (form := self.form(type_name)) else None

    def _feed_of(self, decoder: Decoder) -> Feed:
        return Feed(decoder, 0, self.arrivals, self.sequencer, Pace.SESSION)

    def _take(self, item: Item, position: int, record: object, decoder: Decoder) -> None:
        if self._packet is not None:
            self._packet.append(Packed(item, position, copy(record), decoder))
        elif self._is_watched:
            self._feed.position = position
            self._feed.admit_rows(
                self._feed.present.screen(Stretch(0, [(item, position, record)])).rows
            )
        elif (clock := self.arrivals.admit(item, position, record, decoder)) is not None:
            self.sequencer.add(clock, 0, position, item[1], item[2])

    def _is_present(self, packed: Packed) -> bool:
        feed = self._feed_of(packed.decoder)
        return bool(feed.present.screen(Stretch(0, [packed[:3]])).rows)

    def _echo(self) -> None:
        self._feed.position = self.position
        self._feed.admit_rows(())

    def _check_held(self) -> None:
        if self._may_hold:
            self._setting.guard.check_held(self.sequencer.size)

    def _gather(self, decoder: Decoder) -> None:
        """Puts a table in the open packet, a row at a time."""
        for piece in decoder.reader.pieces(columnar=False):
            self.counts.skipped_lines += piece.skipped_lines
            for position, record in piece.all_rows():
                self.counts.read += 1
                self.position = decoder.offset + position
                if item := decoder.decode(record, position):
                    self._take(item, self.position, record, decoder)
