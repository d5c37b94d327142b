"""The output that waits for a session's next poll. What it drops, that poll tells of."""

import warnings
from collections import deque

from fyke.ingress import Reject
from fyke.io.writers import Changes

UNPOLLED = 10_000
"""The changes, and the rejects, that are kept for a session that only subscribes."""


class Backlog:
    def __init__(self) -> None:
        self._parts: deque[Changes] = deque()
        self._changes = 0
        self._dropped = 0
        self._polled = False
        self.rejects: deque[Reject] = deque()

    def add(self, changes: Changes) -> None:
        self._parts.append(changes)
        self._changes += len(changes)

    def trim(self) -> None:
        """Drops the oldest of what there is too much of, unless the session was ever polled."""
        if self._polled:
            return
        while self._changes > UNPOLLED:
            count = len(self._parts.popleft())
            self._changes -= count
            self._dropped += count
        while len(self.rejects) > UNPOLLED:
            self.rejects.popleft()
            self._dropped += 1

    def take(self) -> tuple[list[Changes], list[Reject]]:
        if self._dropped:
            dropped, self._dropped = self._dropped, 0
            warnings.warn(
                f"this poll lacks the oldest {dropped:,} changes and rejects: a session with a "
                f"subscriber keeps {UNPOLLED:,} until its first poll; poll once at the start",
                stacklevel=3,
            )
        taken = list(self._parts), list(self.rejects)
        self._parts.clear()
        self.rejects.clear()
        self._changes, self._polled = 0, True
        return taken
