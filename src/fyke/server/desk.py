"""Where requests meet the run. Only the engine's thread touches an engine, and only at rest.

With a state directory, a post is answered, and a result shown, only once a checkpoint has it. All
the posts that came during one checkpoint share the next.
"""

import asyncio
import json
import threading
from collections import Counter, deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from io import BytesIO
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4

from fyke.ingress import Reject
from fyke.io.inbox import Inbox, Post, Receipt
from fyke.io.sinks.rejects import reject_lines
from fyke.io.writers import Changes
from fyke.io.writers.jsonl import JsonLinesWriter
from fyke.model.errors import RunError
from fyke.model.rejects import as_mapping
from fyke.server.journal import Journal
from fyke.server.problems import Refusal, overloaded
from fyke.server.schemas import Health
from fyke.session.engine import Engine
from fyke.session.networks.topology import Topology
from fyke.session.pipeline import Pipeline
from fyke.session.running import Observer
from fyke.store.checkpoints import Parts, StateDirectory

if TYPE_CHECKING:
    from fyke.session.networks.engine import NetworkEngine

T = TypeVar("T")

MANY = 400
"""From so many records on, a post is read in columns, and its sender need not wait for matching."""
_PART = "served/cursors.json"
_STALLED = 60.0
_UNSETTLED = 0.25
"""The most seconds for which a request waits for a backlog to be matched."""
_LONGEST_REJECT = 1 << 16


@dataclass(frozen=True, slots=True)
class Limits:
    body: int
    queued: int
    kept: int
    """These are bytes: of one request, of all that are not yet answered, and of results."""
    patience: float
    """The seconds for which a request waits for the engine to turn to it."""


class Desk:
    """The methods that are `async` are for requests. `rest` is where the engine serves them."""

    def __init__(self, state: StateDirectory | None, limits: Limits) -> None:
        self.limits, self.is_lasting = limits, state is not None
        saved = json.loads(state.restored.get(_PART, b"{}")) if state else {}
        self.series: str = saved.get("series", uuid4().hex)
        """Cursors count on for as long as this stays the same."""
        self.started, self._began = datetime.now(UTC), monotonic()
        folder = state.path if state else None
        self.results = Journal("results", limits.kept, folder, saved.get("results", 0))
        self.rejects = Journal("rejects", limits.kept // 4, folder, saved.get("rejects", 0))
        self.rejected = Counter[tuple[str, str]]()
        """By part and reason."""
        self.inboxes: dict[str, Inbox] = {}
        self._calls: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._unanswered: set[Future[Receipt]] = set()
        self._lock = threading.Lock()
        self._ended: Health | None = None
        self._rested = self._settled = self._due = monotonic()

    @property
    def uptime(self) -> float:
        return monotonic() - self._began

    def inbox(self, name: str) -> Inbox:
        return self.inboxes.setdefault(name, Inbox(name, None if self.is_lasting else MANY))

    def attach(
        self,
        whole: "Engine | NetworkEngine",
        engines: Mapping[str, Engine],
        pipeline: Pipeline,
        topology: Topology,
    ) -> None:
        self._ingress, self._pipeline = whole.ingress, pipeline
        pipeline.companions.append(self.prepare)
        for name, engine in engines.items():
            engine.observer = _Observer(name, self, lambda source: None)
        whole.observer = _Observer(next(iter(engines)), self, lru_cache(256)(topology.producer_of))

    def health(self) -> Health:
        if not self._ended and (busy := monotonic() - self._rested) > _STALLED:
            detail = f"the engine has been on one batch, or waiting for a sink, for {busy:,.0f} s"
            return Health(status="stalled", detail=detail)
        return self._ended or Health(status="ok", detail=None)

    async def post(self, inbox: Inbox, post: Post) -> Receipt:
        with self._lock:
            self._check_running()
            self._unanswered.add(post.answer)
            inbox.put(post)
        try:
            return await self._awaited(post.answer, lambda: inbox.withdraw(post))
        finally:
            with self._lock:
                self._unanswered.discard(post.answer)

    async def call(self, work: Callable[[], T], patience: float | None = None) -> T:
        """Has the engine's thread do it, at rest."""
        future: Future[T] = Future()
        with self._lock:
            self._check_running()
            self._calls.append((work, future))
        for inbox in self.inboxes.values():
            inbox.nudge()
        return await self._awaited(future, future.cancel, patience)

    async def catch_up(self) -> None:
        """Waits a moment for posts that were answered before they were matched."""
        if any(each.answered > self._settled for each in self.inboxes.values()):
            try:
                await self.call(lambda: None, patience=2)
            except Refusal:
                return

    def rest(self) -> None:
        """This and the methods below are for the engine's thread."""
        self._rested = now = monotonic()
        if not self._ingress.is_settled and now < self._settled + _UNSETTLED:
            return
        self._settled = now
        is_awaited = any(each.taken for each in self.inboxes.values())
        if not self.is_lasting:
            self.commit()
        elif is_awaited or (now >= self._due and (self.results.is_ahead or self.rejects.is_ahead)):
            self._pipeline.checkpoint()
            self.commit()
            self._due = now + max(0.05, 5 * (monotonic() - now))
        self.take_calls()

    def take_calls(self) -> None:
        for _ in range(len(self._calls)):
            work, future = self._calls.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    self._check_running()
                    future.set_result(work())
                except (RunError, OSError) as error:  # A change of rules may be half made.
                    future.set_exception(Refusal(503, f"the run has failed: {error}"))
                    raise
                except Exception as error:
                    future.set_exception(error)

    def prepare(self) -> Parts:
        ends = {"results": self.results.prepare(), "rejects": self.rejects.prepare()}
        return {_PART: json.dumps({"series": self.series, **ends}).encode()}

    def commit(self) -> None:
        self.results.commit()
        self.rejects.commit()
        for inbox in self.inboxes.values():
            taken, inbox.taken = inbox.taken, []
            for post in taken:
                post.answer.set_result(post.receipt)

    def end(self, health: Health) -> None:
        """No more posts will be read. Whoever waits is told why."""
        with self._lock:
            self._ended = self._ended or health
            for answer in self._unanswered:
                if not answer.done():
                    answer.set_exception(Refusal(503, health.detail or ""))
            for inbox in self.inboxes.values():
                inbox.close()
        self.take_calls()

    def close(self) -> None:
        self.end(STOPPING)
        self.results.close()
        self.rejects.close()

    def _check_running(self) -> None:
        if self._ended:
            raise Refusal(503, self._ended.detail or "")

    async def _awaited(
        self, future: Future[T], withdraw: Callable[[], bool], patience: float | None = None
    ) -> T:
        """Work that has begun is waited for to its end, so that a 429 means that none was done."""
        loop, is_over = asyncio.get_running_loop(), asyncio.Event()
        future.add_done_callback(
            lambda _: loop.is_closed() or loop.call_soon_threadsafe(is_over.set)
        )

        def give_up() -> None:
            if withdraw():
                is_over.set()

        timer = loop.call_later(patience or self.limits.patience, give_up)
        try:
            await is_over.wait()
        finally:
            timer.cancel()
        if future.cancelled() or not future.done():
            raise overloaded("the engine is too busy to turn to this request")
        return future.result()


STOPPING = Health(status="stopping", detail="the server is stopping; try again once it is back")


def reject_line(reject: Reject) -> bytes:
    """A huge record is cut short, or one would push all the others out."""
    return reject_lines([as_mapping(reject)], _LONGEST_REJECT)[0]


class _Observer(Observer):
    def __init__(self, rule_set: str, desk: Desk, producer_of: Callable[[str], str | None]) -> None:
        self._rule_set, self._desk, self._producer_of = rule_set, desk, producer_of

    def write(self, changes: Changes) -> None:
        lines = BytesIO()
        JsonLinesWriter(lines, ordered=True).write(changes)
        self._desk.results.append(self._rule_set, lines.getvalue())

    def reject(self, reject: Reject) -> None:
        """A record that is turned away as it is read has reached no rule set."""
        producer = reject.reason != "rule_error" and self._producer_of(reject.source)
        self._desk.rejected[producer or self._rule_set, reject.reason] += 1
        self._desk.rejects.append("" if producer else self._rule_set, reject_line(reject) + b"\n")
