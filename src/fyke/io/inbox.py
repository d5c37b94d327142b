"""A live source that other threads post to. Every reader gets every post, in one order."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from time import monotonic
from typing import TypeAlias

from fyke.io.records import Piece, Reader, Wanted
from fyke.model.errors import FykeError
from fyke.model.rejects import Reject
from fyke.model.types import FactType

LISTED = 100
"""The most rejects that a receipt lists."""

Parse: TypeAlias = Callable[[Wanted, Mapping[str, FactType]], tuple[Reader, Sequence[Piece]]]
"""Reads all of a post, or raises UsageError. It is called on the engine's thread."""


class Overloaded(FykeError):
    """The post was not taken, and may be sent again later."""


@dataclass(slots=True)
class Receipt:
    read: int = 0
    rejected: set[int] = field(default_factory=set)
    """The positions of the records that some reader turned away."""
    rejects: list[Reject] = field(default_factory=list)
    skipped: Counter[str] | None = None
    """By type, the records that no reader wants."""
    skipped_lines: int = 0

    def note(self, reject: Reject) -> None:
        if reject.position not in self.rejected and len(self.rejects) < LISTED:
            self.rejects.append(reject)
        self.rejected.add(reject.position)


@dataclass(slots=True, eq=False)
class Post:
    parse: Parse
    type: str | None = None
    entry: str | None = None
    token: str | None = field(default=None, repr=False)
    """These three are for the records that have none."""
    receipt: Receipt = field(default_factory=Receipt)
    answer: Future[Receipt] = field(default_factory=Future)
    unread: int = 0
    """How many readers are yet to take it."""
    refusal: Exception | None = None
    is_taken: bool = False
    """Whether some reader has admitted its records."""


class Inbox:
    def __init__(self, name: str, hasty_from: int | None = None) -> None:
        """A post of `hasty_from` records is answered as soon as it is read. Whoever owns the inbox
        answers the others, which gather in `taken`."""
        self.name, self._hasty_from = name, hasty_from
        self.taken: list[Post] = []
        self.read = self.rejected = 0
        self.answered = 0.0
        """When it last answered a post itself."""
        self.is_closed = False
        self._changed = threading.Condition()
        self._trays: list[deque[Post]] = []
        self._is_nudged = False

    @property
    def is_empty(self) -> bool:
        return not any(self._trays)

    def put(self, post: Post) -> None:
        with self._changed:
            post.unread = len(self._trays)
            for tray in self._trays:
                tray.append(post)
            self._changed.notify_all()

    def withdraw(self, post: Post) -> bool:
        """Tells whether that could be done: no reader had begun on it."""
        with self._changed:
            if not all(post in tray for tray in self._trays):
                return False
            for tray in self._trays:
                tray.remove(post)
            return True

    def nudge(self) -> None:
        """Ends a reader's wait, so that its engine comes to rest."""
        with self._changed:
            self._is_nudged = True
            self._changed.notify_all()

    def close(self) -> None:
        """Ends it as a source. Posts that no reader has begun on are dropped, unanswered."""
        with self._changed:
            self.is_closed, self.taken = True, []
            for tray in self._trays:
                tray.clear()
        self.nudge()

    @property
    def readers(self) -> int:
        return len(self._trays)

    def new_tray(self) -> deque[Post]:
        with self._changed:
            self._trays.append(deque())
            return self._trays[-1]

    def take(self, tray: deque[Post], timeout: float) -> Post | None:
        with self._changed:
            self._changed.wait_for(lambda: self._is_nudged or not self.is_empty, timeout)
            self._is_nudged = False
            return tray.popleft() if tray else None

    def finish(self, post: Post) -> bool:
        """A reader is done with it. Tells whether that has answered it, as accepted."""
        post.unread -= 1
        if post.unread:
            return False
        if post.refusal and not post.is_taken:
            post.answer.set_exception(post.refusal)
            return False
        self.read += post.receipt.read
        self.rejected += len(post.receipt.rejected)
        if self._hasty_from is None or post.receipt.read < self._hasty_from:
            self.taken.append(post)
            return False
        self.answered = monotonic()
        post.answer.set_result(post.receipt)
        return True
