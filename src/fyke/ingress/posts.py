"""An inbox on its way into the sequencer. A bad post is its sender's error, and never the run's.

Each post is read as a small file of its own, whose positions count on from the post before.
"""

from dataclasses import replace
from functools import lru_cache
from time import monotonic

from fyke.ingress.bookmarks import Bookmark
from fyke.ingress.feeds import Feed
from fyke.ingress.live import LiveFeed
from fyke.ingress.opener import Opener
from fyke.ingress.present import Pace
from fyke.ingress.sequencer import Sequencer
from fyke.io.inbox import Inbox, Overloaded, Post
from fyke.io.sources import Source
from fyke.io.taps import Tap
from fyke.model.errors import UsageError
from fyke.model.rejects import Reject

_LINGER = 0.02
"""Seconds to wait for the next post after a large one, so that several make one batch."""
_GATHER = 0.2
"""The most seconds for which posts are taken before they are matched."""


class PostFeed(LiveFeed):
    def __init__(
        self, inbox: Inbox, source: Source, mark: Bookmark, opener: Opener, sequencer: Sequencer
    ) -> None:
        super().__init__(Tap(opener.wanted(source.type)), mark, None)
        self._inbox, self._source, self._opener, self._sequencer = inbox, source, opener, sequencer
        self._wanted = lru_cache(maxsize=64)(lambda catalogue, name: opener.wanted(name))
        inbox.has_reader = True

    def poll(self, limit: int, timeout: float, clock: int) -> int:
        count, until, self.gave_time = 0, 0.0, False
        while post := self._inbox.next_post(timeout):
            until = until or monotonic() + _GATHER
            held = len(self._sequencer)
            try:
                count += self._take(post, clock)
            except Exception as error:  # Whatever a body provokes, other senders must not suffer.
                if taken := len(self._sequencer) - held:
                    error.add_note(f"{taken:,} records before that place were taken")
                post.answer.set_exception(error)
                count, timeout = count + taken, 0
            else:
                timeout = _LINGER if self._inbox.finish(post) else 0
            if count >= limit or monotonic() > until:
                break
        self.ended = self._inbox.is_closed
        self._note_silence(self._inbox.is_empty, count)
        return count

    def _take(self, post: Post, clock: int) -> int:
        opener, mark, receipt = self._opener, self.bookmark, post.receipt
        setting, name = opener.setting, post.type or self._source.type
        setting.catalogue.check(name)
        reader, pieces = post.parse(self._wanted(setting.catalogue, name), setting.catalogue.types)
        count = sum(piece.count for piece in pieces)
        self._check_room(count)

        def reject(found: Reject) -> Reject:
            receipt.note(reported := setting.reject(found))
            return reported

        mark.count_on()
        source = Source((), name, post.entry or self._source.entry, post.token)
        decoder = opener.decoder(source, reader, self._inbox.name, mark)
        decoder.setting = replace(setting, reject=reject)
        feed, before = Feed.at(mark, decoder, self._sequencer, Pace.LIVE), +setting.counts.skipped
        for piece in pieces:
            self._admit(feed, piece, clock)
        receipt.read, receipt.skipped_lines = count, sum(each.skipped_lines for each in pieces)
        receipt.skipped = setting.counts.skipped - before
        return count

    def _check_room(self, count: int) -> None:
        guard = self._opener.setting.guard
        if not (self.bookmark.arrivals.delay or guard.future == "hold"):
            return
        if count > guard.max_held:
            raise UsageError(
                f"{count:,} records are more than --max-held lets wait to be put in order; send "
                f"at most {guard.max_held:,} at a time"
            )
        if self._sequencer.size + count > guard.max_held:
            raise Overloaded("as many records as --max-held allows wait to be put in order")
