"""Runs subscribers and calls between steps, in an order that no batching changes.

User code here may change the session. What that brings about joins the end of the queues, so the
stack does not grow, and every subscriber sees changes in firing order.
"""

from collections import deque
from collections.abc import Callable, Sequence
from inspect import iscoroutinefunction
from typing import TypeAlias

from fyke.model.changes import ChangeRow, Output, PendingCall
from fyke.model.errors import UsageError
from fyke.session.changes import Change, change_of, rows_of

Subscriber: TypeAlias = Callable[[Change], object]
_NOBODY: Sequence[Subscriber] = ()


def check_subscriber(subscriber: object) -> None:
    if not callable(subscriber) or iscoroutinefunction(subscriber):
        raise UsageError(f"a subscriber must be a function, and not async: {subscriber!r}")


class Listeners:
    def __init__(self, call: Callable[[PendingCall], None]) -> None:
        self._call = call
        self.change_of: Callable[[ChangeRow], Change] = change_of
        self._notices: deque[tuple[Subscriber, ChangeRow]] = deque()
        self._calls: deque[PendingCall] = deque()
        self.is_delivering = False
        self.subscribers: dict[str, list[Subscriber]] = {}

    @property
    def has_calls(self) -> bool:
        return bool(self._calls)

    def forget(self, name: str) -> None:
        """The subscribers of this type hear no more, not even of what is queued."""
        self.subscribers.pop(name, None)
        kept = [each for each in self._notices if each[1].type.name != name]
        self._notices.clear()
        self._notices += kept

    def queue(self, output: Output) -> None:
        if subscribers := self.subscribers:
            note, kind, own = self._notices.append, None, _NOBODY
            for row in rows_of(output.changes):
                if row[1] is not kind:
                    kind = row[1]
                    own = subscribers.get(kind.name, _NOBODY)
                for subscriber in own:
                    note((subscriber, row))
        self._calls += output.calls

    def deliver(self) -> None:
        """A subscriber that raises holds up nobody. The first such error is raised at the end."""
        notices = self._notices
        if self.is_delivering or not (notices or self._calls):
            return
        failure = None
        self.is_delivering = True
        try:
            while notices or self._calls:
                if not notices:
                    self._call(self._calls.popleft())
                    continue
                subscriber, row = notices.popleft()
                try:
                    subscriber(self.change_of(row))
                except Exception as error:
                    failure = failure or error
        finally:
            self.is_delivering = False
        if failure:
            raise failure
