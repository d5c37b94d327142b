"""The one way in for a run or a session. The clocks of the steps that it gives never decrease."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Any
from zoneinfo import ZoneInfo

from fyke.ingress.access import Access
from fyke.ingress.arrivals import Arrivals
from fyke.ingress.background import admit_background
from fyke.ingress.bookmarks import SESSION, Bookmark
from fyke.ingress.catalogue import Catalogue
from fyke.ingress.decoder import (
    ADVANCE,
    CLOCKED,
    IDENTIFIED,
    ORDINARY,
    Decoder,
    Item,
    RecordOf,
    Setting,
)
from fyke.ingress.feeds import Feed
from fyke.ingress.guard import MAX_DEPTH, MAX_HELD, MAX_RECORD_SIZE, Guard, schema_at
from fyke.ingress.intake import Intake, Progress
from fyke.ingress.merge import Merge
from fyke.ingress.opener import Opener
from fyke.ingress.packets import Packed, steps_of
from fyke.ingress.present import Pace
from fyke.ingress.redaction import Redaction
from fyke.ingress.rejects import Counts, Invalid, shown
from fyke.ingress.revisions import unknown
from fyke.ingress.sequencer import END, Rank, Sequencer, Steps
from fyke.ingress.shortcuts import Shortcut, shortcut_of
from fyke.ingress.stretches import Stretch
from fyke.ingress.subscriptions import Subscriptions
from fyke.io.records import Reader
from fyke.io.sources import Source, estimated_records, expanded
from fyke.model.errors import UsageError
from fyke.model.rejects import Reject
from fyke.model.rules import Program
from fyke.model.steps import Fact, Retraction, Step, positional_id
from fyke.model.times import DAWN

_STATE = "input/state.json"


class Ingress:
    """Validates and orders the input of one working memory. Not safe to call from two threads.

    Call `reference` first. Then either `run`, or the session's methods, each followed by `release`.
    A bad record goes to `on_reject`; input of the wrong shape raises UsageError.
    """

    def __init__(
        self,
        program: Program,
        on_reject: Callable[[Reject], object],
        *,
        max_delay: int | None = None,
        batch_size: int = 65_536,
        year: int | None = None,
        timezone: str | None = None,
        record_of: RecordOf | None = None,
        now: int | None = None,
        revise_within: int | None = None,
        late: str = "reject",
        tokens: str | os.PathLike[str] | None = None,
        max_age: int | None = None,
        max_future: int | None = None,
        future: str = "reject",
        max_record_size: int = MAX_RECORD_SIZE,
        max_depth: int = MAX_DEPTH,
        max_held: int = MAX_HELD,
        follow: bool = False,
        batch_interval: int = 0,
        run: str | None = None,
        record: str | None = None,
        schema: str | os.PathLike[str] | None = None,
        sheet: str | None = None,
        on_release: Callable[[Sequence[int]], object] | None = None,
        on_read: Callable[..., object] | None = None,
        on_late: Callable[[Fact], object] | None = None,
    ) -> None:
        """Times are in microseconds. `record_of` unpacks a row that is not a mapping.

        `tokens` is the path of a file, and `run` the lasting name of a run with a state directory.
        docs/input.md has the meaning of the other options.
        """
        if year is not None and not 1 <= year <= 9999:
            raise UsageError(f"the year must be from 1 to 9999, not {year}")
        if late not in ("reject", "revise"):
            raise UsageError(f"late must be 'reject' or 'revise', not {late!r}")
        if late == "revise" and revise_within is None:
            raise UsageError(
                "late events can be revisions only within a horizon; give --revise-within "
                "(revise_within=) too"
            )
        access = None if tokens is None else Access(tokens)
        limits = max_record_size, max_depth, max_held
        guard = Guard(
            access, max_age, max_future, future, *limits, record, schema_at(schema), sheet
        )
        self._redaction = Redaction(access.tokens if access else ())
        self._may_hold = bool(max_delay) or future == "hold"
        self.counts = Counts()
        self._on_reject = on_reject
        self._delay, self._follow, self._interval, self._run = (
            max_delay,
            follow,
            batch_interval,
            run,
        )
        self._catalogue = Catalogue(program)
        self._setting = Setting(
            self._catalogue,
            self.counts,
            self.reject,
            year,
            _zone(timezone),
            record_of,
            guard,
            now,
            revise_within,
            late == "revise",
            self._redaction.of_reject,
            on_release,
            on_read,
            on_late,
        )
        self._sequencer = Sequencer(self._setting, batch_size)
        self._opener = Opener(self._setting, batch_size)
        self._intake: Intake | None = None
        self._turns = 0
        """Counts what changes a checkpoint without a record being read."""
        self._position = 0
        self._open_session()
        self._packet: list[Packed] | None = None

    @property
    def clock(self) -> int:
        """The clock of the last step given out; `DAWN` before any event."""
        return self._sequencer.clock

    @property
    def held(self) -> int:
        """How many records wait for `max_delay` to pass."""
        return len(self._sequencer)

    @property
    def followed(self) -> int:
        """How many files and partitions it follows. Until a checkpoint has one, a crash would
        leave no telling where it began."""
        return self._intake.subscriptions.count if self._intake else 0

    @property
    def is_settled(self) -> bool:
        """Whether a run has given out all that it has read, except what it must hold."""
        return self._intake is None or self._intake.is_settled

    @property
    def is_stored(self) -> bool:
        """Whether it runs on sources that are all there already, so that none is waited for."""
        return self._intake is not None and self._intake.is_stored

    @property
    def producers(self) -> list[str | None]:
        """By the number of each source."""
        return [each.producer for each in self._opener.bookmarks]

    def read_by_producer(self) -> Counter[str | None]:
        """About how many records each has given, in this run and those before it."""
        counts = Counter[str | None]()
        for each in self._opener.bookmarks:
            counts[each.producer] += max(each.reported, 0)
        return counts

    @staticmethod
    def estimate(sources: Sequence[Source]) -> int | None:
        """Roughly how many records there are, without reading any; None for a pipe or a stream."""
        sizes = [estimated_records(source) for source in expanded(sources)]
        return None if None in sizes else sum(filter(None, sizes))

    def reference(self, facts: Sequence[Source] = ()) -> Steps:
        """The first step: one packet of these plain facts, even if there are none."""
        sequencer = Sequencer(self._setting, batch_size=1 << 62)
        if self._catalogue.reads_triples:
            facts = admit_background(facts, sequencer)
        for number, (decoder, columnar) in enumerate(self._opener.opened(facts, reference=True)):
            for _ in Feed(decoder, number, Arrivals(None), sequencer, Pace.SORTED).read(columnar):
                pass
        steps = next(iter(sequencer.release(END)), ())
        if isinstance(steps, Sequence):
            return [Step(DAWN, [change for step in steps for change in step.changes])]
        import numpy as np

        return replace(steps, continues=np.arange(len(steps)) > 0)

    def run(
        self,
        sources: Sequence[Source],
        progress: Callable[[Progress], object] | None = None,
        rest: Callable[[], object] | None = None,
        next_timer: Callable[[], int | None] = lambda: None,
    ) -> Iterator[Steps]:
        """All of the sources in stream order, at most `batch_size` steps at a time.

        `rest` is called between pieces of input, and so before any wait. There, and once the steps
        given have been applied, `export` is consistent; without it, what has been read is
        acknowledged. Nothing is held at the end.
        """
        self.close()
        opener, sequencer, merge = self._opener, self._sequencer, Merge(self._interval, next_timer)
        subscriptions = Subscriptions(
            opener, sequencer, merge, self._delay, self._follow, self._run
        )
        self._intake = intake = Intake(opener, sequencer, merge, subscriptions, self._delay)
        rest = rest or self.acknowledge
        try:
            with self._redaction.of_errors():
                for steps in intake.steps(sources, progress or (lambda _: None), rest):
                    self._turns += 1
                    yield steps
        except BaseException:
            self.close()
            raise
        sequencer.ready.extend(self.flush())
        while sequencer.ready:
            self._turns += 1
            yield sequencer.ready.popleft()
        rest()

    def close(self) -> None:
        """Lets go of the sources of a run. Until then, they can be acknowledged."""
        if self._intake is not None:
            self._intake.close()

    def export(self) -> dict[str, bytes]:
        """Its parts of a checkpoint. Not inside a packet."""
        from fyke.ingress import holdings

        marks = self._opener.bookmarks
        self._note_session()
        if self._intake is not None:
            self._intake.note()
        state = {"clock": self.clock, "labels": marks.labels, "sources": [e.saved() for e in marks]}
        parts = holdings.held_parts(self._sequencer, marks.being_sorted())
        return {_STATE: json.dumps(state).encode(), **parts, **holdings.recent_parts(marks)}

    def restore(self, parts: Mapping[str, bytes]) -> None:
        """In the place of `reference`, from the parts of a checkpoint."""
        from fyke.ingress import holdings

        state = json.loads(parts[_STATE])
        marks = [Bookmark.restored(each) for each in state["sources"]]
        holdings.restore_recent(parts, marks)
        holdings.restore_held(parts, self._sequencer)
        self._opener.bookmarks.restore(marks, state["labels"])
        self._sequencer.clock, self._position = state["clock"], marks[0].position
        self._open_session()
        self._arrivals.catch_up(self.clock)

    def progress(self) -> object:
        """Differs whenever `export` would, in anything that a restart needs."""
        marks = [(each.offset, each.reported, each.finished) for each in self._opener.bookmarks]
        return self.counts.read, self._turns, self.clock, self._arrivals.floor, marks

    def acknowledge(self) -> None:
        """Tells live sources that all that has been read from them is not needed again."""
        if self._intake is not None:
            self._intake.subscriptions.acknowledge()

    def change_program(self, program: Program) -> None:
        """Only where `export` is consistent. If it raises UsageError, nothing has changed."""
        self.prepare_change(program)()

    def prepare_change(self, program: Program) -> Callable[[], None]:
        """Does all of `change_program` that can fail, and gives what does the rest."""
        from fyke.ingress import holdings

        setting = replace(self._setting, catalogue=Catalogue(program))
        sequencer = Sequencer(setting, self._sequencer.batch_size)
        sequencer.clock, left_out = self.clock, self._opener.bookmarks.being_sorted()
        holdings.restore_held(holdings.held_parts(self._sequencer, left_out), sequencer)
        change_intake = self._intake and self._intake.change(setting)

        def change() -> None:
            self._setting = self._opener.setting = setting
            self._catalogue = setting.catalogue
            self._sequencer.become(sequencer)
            self._note_session()
            self._open_session()
            self._turns += 1
            if change_intake:
                change_intake()

        return change

    def insert(self, type_name: str, record: Mapping[str, object]) -> str:
        """Takes one record and gives its id, even if it is rejected."""
        if self._may_hold:
            self._check_held()
        try:
            shortcut = self._shortcuts[type_name]
        except KeyError:
            shortcut = self._shortcuts[type_name] = self._shortcut_for(type_name)
        self.counts.read += 1
        self._position = position = self._position + 1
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

    def event_shortcut(self, type_name: str, attributes: Sequence[str] | None) -> Shortcut | None:
        """For `pass_through`, until the program changes: of dicts, or of objects with these."""
        kind = self._catalogue.types.get(type_name)
        if kind is None or not kind.is_event:
            return None
        if attributes is not None and set(attributes) != {each.name for each in kind.fields}:
            return None
        return self._shortcut_for(type_name, of_objects=attributes is not None)

    def pass_through(self, shortcut: Shortcut, record: object) -> Fact | None:
        """As `insert` and `release`, if that gives one step of just this event; else nothing."""
        if not self._is_direct or self._packet is not None:
            return None
        position, arrivals, sequencer = self._position + 1, self._arrivals, self._sequencer
        event: Any = shortcut(record, position)
        if event is None or (time := event.end) < arrivals.newest:
            return None
        if (seen := sequencer.seen) and time != sequencer.clock:
            seen.clear()
        if event.type in self._identified:
            if (name := (event.type, event.id)) in seen:
                return None
            seen.add(name)
            arrivals.remember(position, position, event)
        self.counts.read += 1
        self._position = position
        arrivals.newest = arrivals.floor = sequencer.clock = time
        return event  # type: ignore[no-any-return]

    def next_id(self) -> str:
        """What the session's next record gets, if it has none."""
        return f"{SESSION}:{self._position + 1}"

    def time_of(self, when: object) -> int:
        """Of a datetime, an ISO 8601 text or a number of units. Raises Invalid."""
        return self._decoder.clock_time(when, self._position)

    def insert_event(self, event: Fact, record: object) -> None:
        """Takes a point that has been checked. It may lack its id, and its start."""
        if self._may_hold:
            self._check_held()
        mark = CLOCKED if event.start is None else IDENTIFIED if event.id else ORDINARY
        event.id = event.id or self.next_id()
        self.counts.read += 1
        self._position += 1
        self._take((event.start, (event,), mark), self._position, record, self._decoder)

    def stamp(self, id: str | None, time: int | None) -> tuple[str, int] | None:
        """The id and the time of an event whose step the caller makes, in the place of
        `insert_event` and `release`. If anything could hold it up, this does nothing."""
        arrivals, sequencer = self._arrivals, self._sequencer
        if time is None:
            time = arrivals.newest
        elif id:
            return None
        if not self._is_direct or time < arrivals.newest or time == DAWN:
            return None
        self.counts.read += 1
        self._position += 1
        if time != sequencer.clock:
            arrivals.newest = arrivals.floor = sequencer.clock = time
            sequencer.seen.clear()
        return id or f"{SESSION}:{self._position}", time

    def insert_table(self, source: Source) -> Iterator[Steps]:
        """Takes the rows as if one by one, while it is iterated, and gives what they release."""
        self._is_direct = False
        try:
            with self._redaction.of_errors():
                yield from self._insert_table(source)
        finally:
            self._is_direct = self._holds_nothing_up()

    def _insert_table(self, source: Source) -> Iterator[Steps]:
        for decoder, columnar in self._opener.opened([source]):
            self._check_held()
            decoder.offset, decoder.echoes = self._position, self._decoder.echoes
            if self._packet is not None:
                self._gather(decoder)
                continue
            feed = Feed(decoder, 0, self._arrivals, self._sequencer, Pace.SESSION)
            try:
                for _ in feed.read(columnar):
                    self._position = feed.position
                    yield from self.release()
                    self._check_held()
                    # A subscriber may have inserted records meanwhile, and they keep their ids.
                    decoder.offset += self._position - feed.position
                    feed.position = self._position
            finally:
                self._position = max(self._position, feed.position)

    def retract(self, id: str) -> None:
        """Takes a retraction, which follows everything inserted before it."""
        if not isinstance(id, str):
            raise UsageError(f"{shown(id)} is not an id; retract takes the text that insert gave")
        self.counts.read += 1
        self._position += 1
        retraction = Retraction(id, None, SESSION, self._position)
        self._take((None, (retraction,), ORDINARY), self._position, None, self._decoder)

    def advance(self, when: object) -> None:
        """Moves the clock to a datetime, an ISO 8601 text or a number of units, if that is later.

        Held events up to then are released, and earlier ones are late from now on.
        """
        try:
            time = self.time_of(when)
        except Invalid as error:
            raise UsageError(f"cannot advance the clock: {error}") from None
        self._take((time, (), ADVANCE), self._position, None, self._decoder)

    @contextmanager
    def packet(self) -> Iterator[None]:
        """Makes the changes inside one step. An exception discards them. Packets can nest."""
        items: list[Packed] = []
        outer, self._packet = self._packet, items
        try:
            yield
        finally:
            self._packet = outer
        if outer is not None:
            outer += items
            return
        if self._feed.present.is_needed:
            items = [each for each in items if self._is_present(each)]
        revising = self._setting.revise_within is not None
        for clock, changes in steps_of(items, self._arrivals, revising):
            mark = IDENTIFIED if changes else ORDINARY
            self._sequencer.add(clock, 0, self._position, changes, mark)
        self._echo()

    def release(self) -> Sequence[Steps]:
        """What is ready, in order, to be applied one after another; often nothing."""
        if self._sequencer.ready:
            return self._after_ready((self._arrivals.floor, 0, self._position + 1))
        return self._sequencer.release((self._arrivals.floor, 0, self._position + 1))

    def flush(self) -> Sequence[Steps]:
        """As `release`, at the end of input: nothing stays held."""
        newest = max(self._arrivals.newest, self.clock)
        time = (self._setting.now or 0) if newest == DAWN else newest
        for mark in self._opener.bookmarks:
            for at, fact in mark.echoes.events(END[0], (), [time]) if mark.echoes else ():
                self._sequencer.add(time, mark.number, at, (fact,), ORDINARY)
        released = self._after_ready(END)
        self._arrivals.floor = self._arrivals.newest = max(newest, self.clock)
        return released

    def reject(self, reject: Reject) -> Reject:
        """Counts and reports a reject, less any token. The session sends each `rule_error` here."""
        self.counts.rejected[reject.reason] += 1
        self._on_reject(reject := self._redaction.of_reject(reject))
        return reject

    def reject_unknown(self, retraction: Retraction) -> None:
        """For a retraction that the runtime found no plain fact for."""
        self.reject(unknown(retraction, self._setting))

    def _open_session(self) -> None:
        mark = self._opener.bookmarks.session
        self._decoder = self._opener.decoder(Source(()), Reader(), SESSION, mark)
        self._arrivals = mark.arrivals
        self._arrivals.delay = self._delay or 0
        self._feed = Feed(self._decoder, 0, self._arrivals, self._sequencer, Pace.SESSION)
        self._is_watched = self._feed.present.is_needed or self._catalogue.reads_rejects
        self._shortcuts: dict[str, Shortcut | None] = {}
        types = self._catalogue.types
        self._identified = {name for name, kind in types.items() if kind.id and kind.is_event}
        self._is_direct = self._holds_nothing_up()

    def _holds_nothing_up(self) -> bool:
        sequencer = self._sequencer
        is_watched = self._is_watched or sequencer.revisions is not None or self._setting.on_release
        return not (self._may_hold or is_watched or sequencer.size or sequencer.ready)

    def _note_session(self) -> None:
        mark = self._opener.bookmarks.session
        mark.position, mark.spelling = self._position, self._decoder.spelling.learned()

    def _after_ready(self, bound: Rank) -> Sequence[Steps]:
        """A run that was stopped may have left some steps that it had released."""
        ready = list(self._sequencer.ready)
        self._sequencer.ready.clear()
        return [*ready, *self._sequencer.release(bound)]

    def _shortcut_for(self, type_name: str, of_objects: bool = False) -> Shortcut | None:
        if not self._catalogue.takes_objects:
            self._catalogue.check(type_name)
        if type_name not in self._catalogue.read or self._decoder.access is not None:
            return None
        names = tuple(each.name for each in self._catalogue.types[type_name].fields)
        return shortcut_of(self._decoder.form(type_name, names), f"{SESSION}:", of_objects)

    def _take(self, item: Item, position: int, record: object, decoder: Decoder) -> None:
        if self._packet is not None:
            self._packet.append(Packed(item, position, copy(record), decoder))
        elif self._is_watched:
            self._feed.position = position
            self._feed.admit_rows(
                self._feed.present.screen(Stretch(0, [(item, position, record)])).rows
            )
        elif (clock := self._arrivals.admit(item, position, record, decoder)) is not None:
            self._sequencer.add(clock, 0, position, item[1], item[2])

    def _is_present(self, packed: Packed) -> bool:
        feed = Feed(packed.decoder, 0, self._arrivals, self._sequencer, Pace.SESSION)
        return bool(feed.present.screen(Stretch(0, [packed[:3]])).rows)

    def _echo(self) -> None:
        self._feed.position = self._position
        self._feed.admit_rows(())

    def _check_held(self) -> None:
        if self._may_hold:
            self._setting.guard.check_held(self._sequencer.size)

    def _gather(self, decoder: Decoder) -> None:
        """Puts a table in the open packet, a row at a time."""
        for piece in decoder.reader.pieces(columnar=False):
            self.counts.skipped_lines += piece.skipped_lines
            for position, record in piece.all_rows():
                self.counts.read += 1
                self._position = decoder.offset + position
                if item := decoder.decode(record, position):
                    self._take(item, self._position, record, decoder)


def _zone(name: str | None) -> ZoneInfo | None:
    try:
        return None if name in (None, "UTC") else ZoneInfo(name or "")
    except (KeyError, ValueError, OSError):
        raise UsageError(
            f"{name!r} is not a time zone; give a name such as Europe/Dublin or UTC"
        ) from None
