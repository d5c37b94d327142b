"""One live source on its way into the sequencer: a pipe, a followed file or a partition."""

from collections import deque
from collections.abc import Callable
from time import monotonic

from fyke.ingress.bookmarks import Bookmark
from fyke.ingress.feeds import Feed
from fyke.ingress.sequencer import Rank
from fyke.io.records import Piece, Reader
from fyke.io.taps import Tap

GRACE = 1.0
"""For so many seconds, silence is taken for a sender that is slow rather than idle."""


class LiveFeed:
    def __init__(
        self, tap: Tap, bookmark: Bookmark, feed_for: Callable[[Reader], Feed] | None
    ) -> None:
        self.tap, self.bookmark, self._feed_for = tap, bookmark, feed_for
        self.feed: Feed | None = None
        self.ended = False
        self.idle_since: float | None = None
        """When it was first known to have nothing waiting, since it last gave a time."""
        self.is_idle = self.gave_time = False
        self._restarts = 0
        self._ahead: deque[tuple[Rank, int]] = deque()
        """For each piece, the bound before it, and how many records had been read by then."""
        self._read = 0

    @property
    def bound(self) -> Rank:
        """Nothing that it gives later ranks below this."""
        mark = self.bookmark
        return mark.arrivals.floor, mark.number, mark.position + 1

    def lead(self, lowest: Rank) -> int:
        """About how many of its records wait only because another source is behind."""
        while self._ahead and self._ahead[0][0] <= lowest:
            self._ahead.popleft()
        return self._read - self._ahead[0][1] if self._ahead and self.bound > lowest else 0

    def poll(self, limit: int, timeout: float, clock: int) -> int:
        """How many records and lines it read. `clock` has gone on without it, if it was idle."""
        mark, drawn, count = self.bookmark, self.tap.draw(limit, timeout), 0
        self.gave_time = False
        if self.tap.restarts != self._restarts:
            if self.feed is not None:
                self.feed.note()
            self._restarts, self.feed = self.tap.restarts, None
            mark.count_on()
        if drawn.piece is not None and self.tap.reader is not None and self._feed_for:
            self.feed = self.feed or self._feed_for(self.tap.reader)
            self._admit(self.feed, drawn.piece, clock)
            count = drawn.piece.count + drawn.piece.skipped_lines
        if drawn.passed is not None:
            mark.position = mark.reported = max(mark.position, drawn.passed)
        self.ended = drawn.ended
        self._note_silence(drawn.idle, count)
        return count

    def silence(self, now: float) -> float:
        return now - self.idle_since if self.is_idle and self.idle_since is not None else 0.0

    def _admit(self, feed: Feed, piece: Piece, clock: int) -> None:
        if count := piece.count:
            self.bookmark.arrivals.catch_up(clock)
            self._ahead.append((self.bound, self._read))
            self._read += count
        self.gave_time |= feed.take(piece)

    def _note_silence(self, is_idle: bool, count: int) -> None:
        self.is_idle = is_idle
        if self.gave_time or not (is_idle or count):
            self.idle_since = None
        if is_idle and self.idle_since is None:
            self.idle_since = monotonic()
