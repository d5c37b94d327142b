"""Opens the live sources of a run, and finds their new partitions and files while it lasts."""

import logging
import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import TYPE_CHECKING

from fyke.ingress.bookmarks import Bookmark
from fyke.ingress.feeds import Feed
from fyke.ingress.live import LiveFeed
from fyke.ingress.merge import Merge
from fyke.ingress.opener import Opener, name_of, place_of
from fyke.ingress.present import Pace
from fyke.ingress.sequencer import Sequencer
from fyke.io.follow import Follower, Trace
from fyke.io.follow_rotation import is_rotated
from fyke.io.records import Reader
from fyke.io.sources import STDIN, Source, file_size, files_of
from fyke.io.taps import Pipe, StreamTap, Tap
from fyke.model.times import DAWN

if TYPE_CHECKING:
    from fyke.io.inbox import Inbox
    from fyke.io.transports import Receiver

DELAY = 1_000_000
"""The `max_delay` of a live source other than a pipe, unless one is given."""
_LOOK_AGAIN = 0.5
"""Seconds between looks for new partitions and files."""
_CLOSED = (".gz", ".parquet", ".arrow", ".feather", ".xlsx", ".xls", ".ods")
"""Files that cannot be read while they grow."""
_log = logging.getLogger("fyke")


@dataclass(slots=True)
class _Topic:
    source: Source
    name: str
    receiver: "Receiver"
    partitions: dict[str, Bookmark] = field(default_factory=dict)
    acknowledged: dict[str, int] = field(default_factory=dict)


class Subscriptions:
    def __init__(
        self,
        opener: Opener,
        sequencer: Sequencer,
        merge: Merge,
        delay: int | None,
        follow: bool,
        run: str | None,
    ) -> None:
        """`run` is the run's lasting name, if it has a state directory."""
        self._opener, self._sequencer, self._merge = opener, sequencer, merge
        self._delay, self._follows, self._run = delay, follow, run
        self._topics: list[_Topic] = []
        self._globs: list[tuple[Source, set[str]]] = []
        self._looked = monotonic()
        self._stack = ExitStack()
        self.count = 0
        """Of the followed files and partitions."""

    @property
    def await_first(self) -> bool:
        """Whether some source is yet to have a partition."""
        return any(not topic.partitions for topic in self._topics)

    def files(self, source: Source) -> list[Source]:
        """Those that it names now. A followed one that is known may be missing for the moment."""
        path = source.path
        if path is None:
            return [source]
        if self._follows and not os.path.exists(path) and self._was_read(source):
            return [source]
        found = files_of(path)
        if self._follows and found != [os.path.expanduser(path)] and not os.path.exists(path):
            self._globs.append((source, set(found)))
            named, found = found, self._unrotated(found)
            for each in sorted(set(named) - set(found)) if self._sequencer.clock == DAWN else ():
                _log.warning("%s is a rotated file, and is not read; name it on its own", each)
        return [replace(source, data=each) for each in found]

    def is_live(self, source: Source) -> bool:
        path = source.path
        if path is None:
            return source.url is not None or source.inbox is not None
        return self._is_followed(path) or file_size(path) is None

    def add(self, source: Source) -> None:
        if source.url is not None:
            self._subscribe(source, source.url)
            return
        if source.inbox is not None:
            self._listen(source, source.inbox)
            return
        path, opener = source.path or STDIN, self._opener
        mark = opener.bookmarks.claim(place_of(source), source.type, name_of(source))
        wanted = opener.wanted(source.type)
        if self._is_followed(path):
            mark.check_settled(path)
            trace = Trace(mark.extent, mark.inode, mark.modified)
            tap: Tap = Follower(path, wanted, opener.piece, trace, mark.position - mark.offset)
            self._place(self._start(tap, source, name_of(source), mark, DELAY))
        else:
            mark.check_settled(name_of(source))
            mark.count_on()
            tap = StreamTap(Pipe(path), wanted, opener.piece)
            self._start(tap, source, name_of(source), mark, 0)

    def look_for_more(self) -> None:
        if monotonic() < self._looked + _LOOK_AGAIN:
            return
        for topic in self._topics:
            self._add_partitions(topic)
        for source, known in self._globs:
            found = [each for each in files_of(source.path or "", must=False) if each not in known]
            known.update(found)
            for path in filter(self._is_followed, self._unrotated(found)):
                self.add(replace(source, data=path))
        self._looked = monotonic()

    def note(self) -> None:
        for each in self._merge.live:
            if isinstance(each.tap, Follower):
                each.bookmark.extent, each.bookmark.inode, each.bookmark.modified = each.tap.trace

    def acknowledge(self) -> None:
        for topic in self._topics:
            reached = {n: m.position for n, m in topic.partitions.items() if m.position >= 0}
            if reached != topic.acknowledged:
                topic.receiver.acknowledge(reached)
                topic.acknowledged = reached

    def change(self) -> None:
        for each in self._merge.live:
            each.tap.wanted = self._opener.wanted(each.bookmark.type)
            if each.tap.reader is not None:
                each.tap.reader.want(each.tap.wanted)

    def close(self) -> None:
        self._topics.clear()
        self._stack.close()

    def _is_followed(self, path: str) -> bool:
        if not self._follows or path == STDIN or path.lower().endswith(_CLOSED):
            return False
        return os.path.isfile(path) or not os.path.exists(path)

    def _was_read(self, source: Source) -> bool:
        return any(each.source == place_of(source) for each in self._opener.bookmarks)

    def _unrotated(self, paths: list[str]) -> list[str]:
        """A rotated file is read as part of the one that it came from."""
        whole = list(map(os.path.abspath, paths))
        among = {*whole, *(each.source for each in self._opener.bookmarks)} if paths else ()
        stems = [(os.path.splitext(each)[0], each) for each in among]
        return [
            path
            for path, own in zip(paths, whole, strict=True)
            if not any(is_rotated(own, other) for stem, other in stems if own.startswith(stem))
        ]

    def _subscribe(self, source: Source, url: str) -> None:
        from fyke.io.transports import open_receiver, shown

        name = shown(url)
        twins = sum(each.name.partition(" ")[0] == name for each in self._topics)
        name += f" ({twins + 1})" if twins else ""
        positions = {
            each.source.removeprefix(f"{name}?"): each.position
            for each in self._opener.bookmarks.unclaimed()
            if each.source.startswith(f"{name}?") and each.type == source.type
        }
        receiver = open_receiver(url, self._run, positions)
        self._stack.callback(receiver.close)
        self._topics.append(topic := _Topic(source, name, receiver))
        self._add_partitions(topic)

    def _listen(self, source: Source, inbox: "Inbox") -> None:
        from fyke.ingress.posts import PostFeed

        mark = self._opener.bookmarks.claim(f"inbox:{inbox.name}", source.type, inbox.name)
        mark.producer = source.producer
        self._join(PostFeed(inbox, source, mark, self._opener, self._sequencer), DELAY)

    def _add_partitions(self, topic: _Topic) -> None:
        from fyke.io.messages import PartitionTap

        source, opener = topic.source, self._opener
        for name in topic.receiver.partitions():
            if name not in topic.partitions:
                mark = opener.bookmarks.claim_partition(f"{topic.name}?{name}", source.type, name)
                topic.partitions[name] = mark
                tap = PartitionTap(topic.receiver, name, opener.wanted(source.type))
                self._place(self._start(tap, source, mark.label, mark, DELAY))

    def _place(self, feed: LiveFeed) -> None:
        """Reads at once, so that no checkpoint has the source without where it starts."""
        self._merge.poll(feed, self._sequencer)
        self.count += 1

    def _start(self, tap: Tap, source: Source, name: str, mark: Bookmark, delay: int) -> LiveFeed:
        self._stack.callback(tap.close)
        return self._join(LiveFeed(tap, mark, self._feeder(source, name, mark)), delay)

    def _join(self, live: LiveFeed, delay: int) -> LiveFeed:
        mark = live.bookmark
        mark.finished = False
        mark.arrivals.delay = delay if self._delay is None else self._delay
        mark.arrivals.catch_up(self._sequencer.clock)
        self._merge.know(mark.arrivals.newest)
        self._merge.live.append(live)
        return live

    def _feeder(self, source: Source, name: str, mark: Bookmark) -> Callable[[Reader], Feed]:
        def feed_for(reader: Reader) -> Feed:
            decoder = self._opener.decoder(source, reader, name, mark)
            return Feed.at(mark, decoder, self._sequencer, Pace.LIVE)

        return feed_for
