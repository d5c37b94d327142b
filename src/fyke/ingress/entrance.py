"""The one way in for a run or a session. The clocks of the steps that it gives never decrease."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from zoneinfo import ZoneInfo

from fyke.ingress.access import Access
from fyke.ingress.arrivals import Arrivals
from fyke.ingress.background import admit_background
from fyke.ingress.bookmarks import Bookmark
from fyke.ingress.catalogue import Catalogue
from fyke.ingress.decoder import (
    ORDINARY,
    RecordOf,
    Setting,
)
from fyke.ingress.door import Door
from fyke.ingress.feeds import Feed
from fyke.ingress.guard import MAX_DEPTH, MAX_HELD, MAX_RECORD_SIZE, Guard, schema_at
from fyke.ingress.intake import Intake, Progress
from fyke.ingress.merge import Merge
from fyke.ingress.opener import Opener
from fyke.ingress.present import Pace
from fyke.ingress.redaction import Redaction
from fyke.ingress.rejects import Counts
from fyke.ingress.revisions import unknown
from fyke.ingress.sequencer import END, Sequencer, Steps
from fyke.ingress.subscriptions import Subscriptions
from fyke.io.sources import Source, estimated_records, expanded
from fyke.model.errors import UsageError
from fyke.model.rejects import Reject
from fyke.model.rules import Program
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.times import DAWN

_STATE = "input/state.json"


class Ingress:
    """Validates and orders the input of one working memory. Not safe to call from two threads.

    Call `reference` first. Then either `run`, or give records to the `door`.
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
        self.counts = Counts()
        self._on_reject = on_reject
        self._delay, self._follow, self._interval, self._run = (
            max_delay,
            follow,
            batch_interval,
            run,
        )
        self._setting = Setting(
            Catalogue(program),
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
        self.door = Door(self._opener, self._sequencer, self._redaction, max_delay)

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
        if self._setting.catalogue.reads_triples:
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
        self.door.note()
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
        self._sequencer.clock, self.door.position = state["clock"], marks[0].position
        self.door.open()
        self.door.arrivals.catch_up(self.clock)

    def progress(self) -> object:
        """Differs whenever `export` would, in anything that a restart needs."""
        marks = [(each.offset, each.reported, each.finished) for each in self._opener.bookmarks]
        return self.counts.read, self._turns, self.clock, self.door.arrivals.floor, marks

    def acknowledge(self) -> None:
        """Tells live sources that all that has been read from them is not needed again."""
        if self._intake is not None:
            self._intake.subscriptions.acknowledge()

    def prepare_change(self, program: Program) -> Callable[[], None]:
        """Gives what changes over to another program. Only where `export` is consistent.

        All that can fail is done here, so if it raises UsageError, nothing has changed.
        """
        from fyke.ingress import holdings

        setting = replace(self._setting, catalogue=Catalogue(program))
        sequencer = Sequencer(setting, self._sequencer.batch_size)
        sequencer.clock, left_out = self.clock, self._opener.bookmarks.being_sorted()
        holdings.restore_held(holdings.held_parts(self._sequencer, left_out), sequencer)
        change_intake = self._intake and self._intake.change(setting)

        def change() -> None:
            self._setting = self._opener.setting = setting
            self._sequencer.become(sequencer)
            self.door.note()
            self.door.open()
            self._turns += 1
            if change_intake:
                change_intake()

        return change

    def flush(self) -> Sequence[Steps]:
        """As `Door.release`, at the end of input: nothing stays held."""
        newest = max(self.door.arrivals.newest, self.clock)
        time = (self._setting.now or 0) if newest == DAWN else newest
        for mark in self._opener.bookmarks:
            for at, fact in mark.echoes.events(END[0], (), [time]) if mark.echoes else ():
                self._sequencer.add(time, mark.number, at, (fact,), ORDINARY)
        released = self.door.release_below(END)
        self.door.arrivals.floor = self.door.arrivals.newest = max(newest, self.clock)
        return released

    def reject(self, reject: Reject) -> Reject:
        """Counts and reports a reject, less any token. The session sends each `rule_error` here."""
        self.counts.rejected[reject.reason] += 1
        self._on_reject(reject := self._redaction.of_reject(reject))
        return reject

    def reject_unknown(self, retraction: Retraction) -> None:
        """For a retraction that the runtime found no plain fact for."""
        self.reject(unknown(retraction, self._setting))


def _zone(name: str | None) -> ZoneInfo | None:
    try:
        return None if name in (None, "UTC") else ZoneInfo(name or "")
    except (KeyError, ValueError, OSError):
        raise UsageError(
            f"{name!r} is not a time zone; give a name such as Europe/Dublin or UTC"
        ) from None
