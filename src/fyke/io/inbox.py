"""A live source that other threads post to. Each post gets one answer, unless it is withdrawn."""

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
    """The positions of the records that were turned away."""
    rejects: list[Reject] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    """By type, the records that no rule reads."""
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


class Inbox:
    def __init__(self, name: str, hasty_from: int | None = None) -> None:
        """A post of `hasty_from` records is answered as soon as it is read. Whoever owns the inbox
        answers the others, which gather in `taken`."""
        self.name, self._hasty_from = name, hasty_from
        self.taken: list[Post] = []
        self.read = self.rejected = 0
        self.answered = 0.0
        """When it last answered a post itself."""
        self.has_reader = self.is_closed = False
        self._changed = threading.Condition()
        self._posts: deque[Post] = deque()
        self._is_nudged = False

    @property
    def is_empty(self) -> bool:
        return not self._posts

    def put(self, post: Post) -> None:
        with self._changed:
            self._posts.append(post)
            self._changed.notify()

    def withdraw(self, post: Post) -> bool:
        """Tells whether that could be done: the reader had not begun on it."""
        with self._changed:
            if is_waiting := post in self._posts:
                self._posts.remove(post)
            return is_waiting

    def nudge(self) -> None:
        """Ends the reader's wait, so that its engine comes to rest."""
        with self._changed:
            self._is_nudged = True
            self._changed.notify()

    def close(self) -> None:
        """Ends it as a source. Posts that the reader has not begun on are dropped, unanswered."""
        with self._changed:
            self.is_closed, self.taken = True, []
            self._posts.clear()
        self.nudge()

    def next_post(self, timeout: float) -> Post | None:
        with self._changed:
            self._changed.wait_for(lambda: self._is_nudged or self._posts, timeout)
            self._is_nudged = False
            return self._posts.popleft() if self._posts else None

    def finish(self, post: Post) -> bool:
        """The reader has taken its records. Tells whether that has answered it."""
        self.read += post.receipt.read
        self.rejected += len(post.receipt.rejected)
        if self._hasty_from is None or post.receipt.read < self._hasty_from:
            self.taken.append(post)
            return False
        self.answered = monotonic()
        post.answer.set_result(post.receipt)
        return True
