"""The input of one run. Wherever it gives steps or comes to rest, its bookmarks are true."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from fyke.ingress.bookmarks import UNRELEASED
from fyke.ingress.decoder import Setting
from fyke.ingress.feeds import Feed, replayed
from fyke.ingress.merge import Merge
from fyke.ingress.opener import Opener, Stored, are_large, place_of
from fyke.ingress.present import Pace
from fyke.ingress.presorted import is_in_order
from fyke.ingress.sequencer import END, START, Rank, Sequencer, Steps
from fyke.ingress.subscriptions import Subscriptions
from fyke.io.overlap import Ahead
from fyke.io.records import Reader
from fyke.io.sources import Source, check_once
from fyke.io.streams import Stream
from fyke.model.errors import UsageError

if TYPE_CHECKING:
    from fyke.ingress.backlog import Backlog

_BACKLOG = -1


class Progress(NamedTuple):
    stage: str
    """`reading`, then `matching` if the input had to be read to its end to be put in order."""
    done: int
    total: int | None
    unit: str
    """`bytes` or `rows`."""


class Intake:
    def __init__(
        self,
        opener: Opener,
        sequencer: Sequencer,
        merge: Merge,
        subscriptions: Subscriptions,
        delay: int | None,
    ) -> None:
        self._opener, self._sequencer, self._merge, self._delay = opener, sequencer, merge, delay
        self.subscriptions = subscriptions
        self._streamed: list[Feed] = []
        self._sorted: dict[Stored, Feed | None] = {}
        """The sources that are read to their ends first, until all of each is released."""
        self._done: list[Reader] = []
        self._sorting: Iterator[None] | None = None
        self._backlog: Backlog | None = None
        self._total: int | None = None
        self._ahead = Ahead()
        self._files: list[Stream] = []
        self.is_stored = False
        """Whether all its sources are known to be there already, so that none is waited for."""

    @property
    def feeds(self) -> list[Feed]:
        live = [each.feed for each in self._merge.live if each.feed]
        return [*self._streamed, *filter(None, self._sorted.values()), *live]

    @property
    def is_settled(self) -> bool:
        return not self._sequencer.has_due(self._merge.bound)

    def steps(
        self,
        sources: Sequence[Source],
        report: Callable[[Progress], object],
        rest: Callable[[], object],
    ) -> Iterator[Steps]:
        sequencer, merge, done = self._sequencer, self._merge, 0
        self._open(sources)
        while True:
            if sequencer.ready:
                yield (steps := sequencer.ready.popleft())
                done += len(steps)
                if (total := self._total) is not None:
                    report(Progress("matching", min(done, total), total, "rows"))
            elif self._sorting is not None:
                if next(self._sorting, True):
                    self._sorting, done = None, 0
                else:
                    report(self._reading())
                rest()
            elif sequencer.make_ready(merge.bound):
                self._note_released()
            elif merge.is_open or self.subscriptions.await_first:
                self._check_held()
                rest()
                if self._sorting is None:
                    self.subscriptions.look_for_more()
                    merge.turn(sequencer)
                    if self._total is None:
                        report(self._reading())
            elif merge.bound < END:
                merge.bound = END
            else:
                return self._note_released()

    def note(self) -> None:
        """Brings the bookmarks up to date, in what is too dear to do after each piece."""
        for feed in self.feeds:
            feed.note()
        self.subscriptions.note()

    def change(self, setting: Setting) -> Callable[[], None]:
        """Checks that the open sources can be read so, and gives what makes the change."""
        decoders = [(feed, feed.decoder.under(setting)) for feed in self.feeds]
        old, new = self._sequencer.setting.catalogue, setting.catalogue
        altered = [name for name in old.read if old.types[name] != new.types.get(name)]
        if altered and any(feed.is_ahead for feed in self._streamed):
            raise UsageError(
                f"{min(altered)} cannot be changed while --max-future looks ahead in a file; stop "
                "the run, and start it again"
            )

        def change() -> None:
            for feed, decoder in decoders:
                feed.change(decoder)
                decoder.reader.want(self._opener.wanted(decoder.type))
            self.subscriptions.change()
            if self._sorted:
                # What was skipped is not in the backlog, and what is there has the old types.
                self._merge.remove(_BACKLOG)
                self._sorted = dict.fromkeys(self._sorted)
                self._sorting = self._sort()

        return change

    def close(self) -> None:
        self._ahead.close()
        for each in self._files:
            each.close()
        if self._backlog is not None:
            self._backlog.close()
        self.subscriptions.close()

    def _open(self, named: Sequence[Source]) -> None:
        opener, subscriptions = self._opener, self.subscriptions
        sources = [each for source in named for each in subscriptions.files(source)]
        check_once(sources)
        for source in sources:
            opener.setting.catalogue.check(source.type)
        there = [each for each in sources if not subscriptions.is_live(each)]
        self.is_stored = len(there) == len(sources)
        opener.bookmarks.find_moved([(place_of(each), each.type) for each in there if each.path])
        large = dict(zip(there, are_large(there), strict=True))
        for source in sources:
            if source not in large:
                subscriptions.add(source)
            elif not (stored := opener.stored(source, large[source])).bookmark.finished:
                self._add(stored)
        for each in opener.bookmarks.unclaimed():
            each.check_settled(each.source, "is not among the input")
        self._sorting = self._sort() if self._sorted else None

    def _add(self, stored: Stored) -> None:
        mark, is_file = stored.bookmark, isinstance(stored.content, Stream)
        if isinstance(stored.content, Stream):
            self._files.append(stored.content)
        if mark.released is None:
            mark.arrivals.catch_up(self._sequencer.clock)
        sorts = self._delay is None and (is_file or not is_in_order(self._opener.open(stored)))
        if sorts or mark.released is not None:
            self._sorted[stored], mark.released = None, mark.released or UNRELEASED
            return
        mark.arrivals.delay = self._delay or 0
        pace = Pace.SORTED if self._delay is None else Pace.REPLAYED
        self._streamed.append(
            feed := Feed.at(mark, self._opener.open(stored), self._sequencer, pace)
        )

        def bounds() -> Iterator[Rank]:
            for bound in feed.read(stored.columnar(feed.decoder), None, self._ahead):
                self._merge.know(mark.arrivals.newest)
                yield bound
            mark.finished = True
            mark.arrivals.forget()

        begun = (mark.arrivals.floor, mark.number, mark.position + 1)
        self._merge.add(mark.number, bounds(), begun if mark.position > mark.offset else START)

    def _sort(self) -> Iterator[None]:
        if self._backlog is not None:
            self._backlog.close()
        self._backlog = backlog = self._total = None
        for stored in self._sorted:
            decoder = self._opener.open(stored)
            feed = Feed.at(stored.bookmark, decoder, self._sequencer, Pace.SORTED)
            self._sorted[stored], columnar = feed, stored.columnar(decoder)
            if columnar and backlog is None:
                from fyke.ingress.backlog import Backlog

                self._backlog = backlog = Backlog()
            take = backlog.add if backlog and columnar else None
            for _ in feed.read(columnar, take, self._ahead):
                yield None
            self._merge.know(feed.arrivals.newest)
        if not self._streamed and not self._merge.live:
            self._total = len(self._sequencer) + (backlog.places if backlog else 0)
        if backlog:
            self._merge.add(_BACKLOG, replayed(backlog, self._sequencer, self._opener.piece))

    def _note_released(self) -> None:
        for stored, feed in list(self._sorted.items()):
            assert feed is not None
            stored.bookmark.pass_to(self._sequencer.reached, feed.arrivals.newest)
            if stored.bookmark.finished:
                feed.note()
                self._done.append(feed.decoder.reader)
                del self._sorted[stored]

    def _check_held(self) -> None:
        guard, live = self._sequencer.setting.guard, self._merge.live
        delays = self._delay or any(each.bookmark.arrivals.delay for each in live)
        if (delays or guard.future == "hold") and not self._sorted:
            guard.check_held(self._sequencer.size)

    def _reading(self) -> Progress:
        readers = [*self._done, *(feed.decoder.reader for feed in self.feeds)]
        if not readers or any(reader.unit != readers[0].unit for reader in readers):
            return Progress("reading", self._sequencer.setting.counts.read, None, "rows")
        totals = [reader.total for reader in readers]
        total = None if None in totals else sum(filter(None, totals))
        return Progress("reading", sum(reader.done for reader in readers), total, readers[0].unit)
