"""Reads an opened source into the sequencer, from where its bookmark says.

A feed tells, after each piece, a rank that nothing later from it is below.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fyke.ingress.arrivals import Arrivals
from fyke.ingress.bookmarks import Bookmark
from fyke.ingress.decoder import ORDINARY, Decoder, Item, Setting
from fyke.ingress.present import Pace, Present
from fyke.ingress.rejects import Counts
from fyke.ingress.sequencer import Rank, Sequencer
from fyke.ingress.stretches import Decoded, Stretch
from fyke.io.overlap import Ahead
from fyke.io.records import Piece, Row
from fyke.model.steps import Fact, Retraction

if TYPE_CHECKING:
    from fyke.ingress.backlog import Backlog
    from fyke.ingress.column_decoder import Arrived
    from fyke.ingress.runs import Run

_AHEAD = 4
"""Pieces of a file that is sorted. Others get one each, since many can be open at a time."""


class Feed:
    def __init__(
        self, decoder: Decoder, number: int, arrivals: Arrivals, sequencer: Sequencer, pace: Pace
    ) -> None:
        self.decoder = decoder
        self.arrivals = arrivals
        self._number = number
        self._sequencer = sequencer
        self.present = Present(pace, arrivals, decoder, self._hold)
        self.position = decoder.offset
        """That of the last record."""
        self._mark: Bookmark | None = None
        self._passed: tuple[int, int] | None = None
        """While records are read again: the clock and position below which they are dropped."""

    @staticmethod
    def at(mark: Bookmark, decoder: Decoder, sequencer: Sequencer, pace: Pace) -> "Feed":
        """For a source of a run. While one is sorted, its bookmark stays at where that began."""
        arrivals = mark.arrivals if mark.released is None else Arrivals(None, *mark.arrivals.times)
        feed = Feed(decoder, mark.number, arrivals, sequencer, pace)
        feed._mark, feed.position = mark, mark.position
        return feed

    @property
    def is_ahead(self) -> bool:
        """Whether it has decoded records that it is yet to admit."""
        return self._mark is not None and self._mark.reported > self.position

    def read(
        self,
        columnar: bool,
        take: "Callable[[Run], None] | None" = None,
        ahead: Ahead | None = None,
    ) -> Iterator[Rank]:
        """Puts each piece in the sequencer, or gives it to `take` if it is in columns."""
        always = columnar and take is not None
        pieces = self.decoder.reader.pieces(columnar)
        if ahead and columnar and self.decoder.reader.can_read_ahead:
            pieces = ahead.of(pieces, _AHEAD if always else 1)
        stretches = (each for piece in pieces for each in self._decoded(piece, always))
        for stretch in self.present.screened(stretches) if self.present.is_needed else stretches:
            self._admit(stretch, take)
            yield self.arrivals.floor, self._number, self.position + 1

    def take(self, piece: Piece) -> bool:
        """For a live source. Tells whether any record had a time."""
        is_timed = False
        for stretch in self._decoded(piece, always=False):
            is_timed |= any(stretch.timed(1))
            self._admit(self.present.screen(stretch) if self.present.is_needed else stretch, None)
        return is_timed

    def change(self, decoder: Decoder) -> None:
        self.decoder = self.present.decoder = decoder
        if self._mark is not None and decoder.echoes is not None:
            self._mark.echoes = decoder.echoes

    def note(self) -> None:
        """Tells the bookmark how the source spells. What is read again must be read as it was."""
        if self._mark is not None and self._mark.released is None:
            self._mark.spelling = self.decoder.spelling.learned()

    def _admit(self, stretch: Stretch, take: "Callable[[Run], None] | None") -> None:
        if (on_read := self.decoder.setting.on_read) and stretch.last > self.position:
            on_read(self.decoder, stretch, self.position)
        self.position = max(self.position, stretch.last)
        if stretch.arrived is None:
            self.admit_rows(stretch.rows)
        else:
            self._admit_columns(stretch.arrived, take)
        if self._mark is not None and self._mark.released is None:
            self._mark.position = max(self._mark.position, self.position)

    def admit_rows(self, rows: Iterable[Decoded]) -> None:
        decoder, arrivals = self.decoder, self.arrivals
        add = self._sequencer.add if self._passed is None else self._add
        admit, echoing = arrivals.admit, decoder.echoes is not None
        positions, newest = [], [arrivals.newest]
        for item, at, record in rows:
            if (clock := admit(item, at, record, decoder)) is not None:
                add(clock, self._number, at, item[1], item[2])
            if echoing:
                positions.append(at)
                newest.append(arrivals.newest)
        self.echo(positions, newest)

    def echo(self, positions: Any, newest: Any) -> None:
        """Makes events of the rejects so far, if rules read them. See `Echoes.events`."""
        if self.decoder.echoes:
            for at, fact in self.decoder.echoes.events(self.position, positions, newest):
                self._add(fact.end or 0, self._number, at, (fact,), ORDINARY)

    def _admit_columns(self, arrived: "Arrived", take: "Callable[[Run], None] | None") -> None:
        import numpy as np

        before = self.arrivals.newest
        run = self.arrivals.admit_run(arrived, self.decoder)
        if self.decoder.echoes:
            self.echo(run.position, np.maximum.accumulate(np.append(before, run.batch.clock)))
        if self._passed is not None:
            clock, (time, at) = run.batch.clock, self._passed
            run = run.take(
                np.flatnonzero((clock > time) | ((clock == time) & (run.position >= at)))
            )
        if len(run) and take:
            take(run)
        elif run is arrived.run:  # `admit_run` has found it in order.
            self._sequencer.add_run(run)
        else:
            self._sequencer.add_unsorted(run)

    def _hold(self, item: Item, position: int) -> None:
        self._sequencer.add(item[0] or 0, self._number, position, item[1], item[2])

    def _add(
        self, clock: int, source: int, at: int, changes: Sequence[Fact | Retraction], mark: int
    ) -> None:
        if self._passed is None or (clock, at) >= self._passed:
            self._sequencer.add(clock, source, at, changes, mark)

    def _decoded(self, piece: Piece, always: bool) -> Iterator[Stretch]:
        """With `always`, rows are put in columns too."""
        mark = self._mark
        if mark is not None and piece.count:
            old, piece = piece.split(mark.reported - mark.offset)
            if (again := old.split(mark.position - mark.offset)[1]).count:
                yield from self._again(again, always, mark)
            if piece.count and mark.released is not None:
                self.arrivals.catch_up(self._sequencer.clock)
            if piece.count:
                mark.reported = mark.offset + piece.last
        counts = self.decoder.setting.counts
        counts.read += piece.count
        counts.skipped_lines += piece.skipped_lines
        yield self._stretch(piece, always) if piece.count else Stretch(self.position)

    def _again(self, piece: Piece, always: bool, mark: Bookmark) -> Iterator[Stretch]:
        """Records that were read before. Those of a stream were not admitted yet."""
        decoder, setting = self.decoder, self.decoder.setting
        decoder.setting, self._passed = _silenced(setting), mark.released
        stretch = self._stretch(piece, always)
        stretch.rows = list(stretch.rows)
        if mark.released is None:
            decoder.setting = setting
        yield stretch
        decoder.setting, self._passed = setting, None

    def _stretch(self, piece: Piece, always: bool) -> Stretch:
        last = self.decoder.offset + piece.last
        if self.decoder.by_rows or not (piece.columns or always):
            return Stretch(last, self._items(piece.all_rows() if piece.columns else piece.rows))
        from fyke.ingress.column_decoder import decode_piece

        return Stretch(last, arrived=decode_piece(piece, self.decoder, self._number))

    def _items(self, rows: Iterable[Row]) -> Iterator[Decoded]:
        decode, offset = self.decoder.decode, self.decoder.offset
        for position, record in rows:
            if item := decode(record, position):
                yield item, offset + position, record


def replayed(backlog: "Backlog", sequencer: Sequencer, size: int) -> Iterator[Rank]:
    for runs, bound in backlog.replay(size):
        for run in runs:
            sequencer.add_run(run)
        yield bound


def _silenced(setting: Setting) -> Setting:
    return replace(setting, counts=Counts(), reject=setting.redact)
