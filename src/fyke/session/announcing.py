"""Tells subscribers how the answers of queries have changed, with no rows in between.

What is announced is delivered before what is queued, so it may be only while nothing else waits.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeAlias

from fyke.model.changes import PendingCall
from fyke.model.views import Row
from fyke.runtime.rete.views.answers import Report
from fyke.runtime.rete.views.records import Records
from fyke.session.changes import Change
from fyke.session.listeners import Listeners, Subscriber
from fyke.session.stats import Stats

_Notices: TypeAlias = deque[tuple[Subscriber, Change]]
_Records: TypeAlias = list[tuple[Row, int]]
Announcement: TypeAlias = Callable[[_Records, _Records, Subscriber, _Notices], None]
"""Takes the records that one outlet has withdrawn and added, and appends a notice of each."""
AnnouncementFor: TypeAlias = Callable[[Records], Announcement]


@dataclass(slots=True)
class _Outlet:
    announce: Announcement | None = None
    """Made for its first subscriber."""
    withdrawn: int = 0
    added: int = 0


class Announcer(Listeners):
    def __init__(
        self, call: Callable[[PendingCall], None], announcement_for: AnnouncementFor
    ) -> None:
        super().__init__(call)
        self._announcement_for = announcement_for
        self._ready: _Notices = deque()
        self._records: Mapping[str, Records] = {}
        self._outlets: dict[str, _Outlet] = {}
        self._withdrawn, self._added = Counter[str](), Counter[str]()
        """All that has been announced, but for what the outlets have counted since."""

    def follow(self, records: Mapping[str, Records]) -> None:
        """Takes up the outlets of another runtime: all of them, or none."""
        self._add_up()
        self._records, self._outlets = records, {name: _Outlet() for name in records}

    def may_announce(self) -> bool:
        return not (self.is_delivering or self._notices or not self._records)

    def announce(self, reports: Iterable[Report]) -> None:
        for name, withdrawn, added in reports:
            outlet, records = self._outlets[name], self._records[name]
            outlet.withdrawn += len(withdrawn)
            outlet.added += len(added)
            if not (own := self.subscribers.get(name)):
                records.ids.clear()  # It would not hear of these withdrawals.
                continue
            if (announce := outlet.announce) is None:
                announce = outlet.announce = self._announcement_for(records)
            if len(own) == 1:
                announce(withdrawn, added, own[0], self._ready)
            else:
                apart = [_Notices() for _ in own]
                for subscriber, notices in zip(own, apart, strict=True):
                    announce(withdrawn, added, subscriber, notices)
                self._ready += chain.from_iterable(zip(*apart, strict=True))

    def counted(self, stats: Stats) -> Stats:
        """With what has been announced, which the engine has not seen."""
        self._add_up()
        added, withdrawn = _sum(stats.added, self._added), _sum(stats.withdrawn, self._withdrawn)
        return replace(stats, added=added, withdrawn=withdrawn)

    def forget(self, name: str) -> None:
        super().forget(name)
        kept = [each for each in self._ready if each[1].type != name]
        self._ready.clear()
        self._ready += kept

    def deliver(self) -> None:
        if self.is_delivering:
            return
        ready, failure = self._ready, None
        self.is_delivering = True
        try:
            while ready:
                subscriber, change = ready.popleft()
                try:
                    subscriber(change)
                except Exception as error:
                    failure = failure or error
        finally:
            self.is_delivering = False
        if self._notices or self._calls:
            try:
                super().deliver()
            except Exception as error:
                failure = failure or error
        if failure:
            raise failure

    def _add_up(self) -> None:
        for name, outlet in self._outlets.items():
            self._withdrawn[name] += outlet.withdrawn
            self._added[name] += outlet.added
            outlet.withdrawn = outlet.added = 0


def _sum(first: Mapping[str, int], second: Counter[str]) -> dict[str, int]:
    return dict(sorted((Counter(first) + second).items()))
