"""All that a route can reach: the run, by way of its desk, and the rules' texts."""

import asyncio
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Annotated, Protocol, TypeVar

from fastapi import Depends, Request

from fyke.ingress.access import Access
from fyke.model.errors import RuleError, suggestion
from fyke.server.desk import Desk
from fyke.server.problems import Refusal, overloaded
from fyke.server.rulebook import Rulebook
from fyke.server.uploads import Uploads
from fyke.session.engine import Engine
from fyke.session.networks.topology import Topology
from fyke.session.ruleset import Plan, RuleSet

if TYPE_CHECKING:
    from fyke.server.census import Figures
    from fyke.session.networks.engine import NetworkEngine

T = TypeVar("T")
_MOST_QUEUED = 8


class Run(Protocol):
    """As `fyke.cli.run.Run`. Only `topology` and `load` are for any thread."""

    engine: "Engine | NetworkEngine"
    engines: Mapping[str, Engine]

    @property
    def topology(self) -> Topology: ...

    def load(self, name: str, paths: Sequence[str] | None = None) -> tuple[RuleSet, Plan]: ...

    def check(self, name: str, plan: Plan) -> list[RuleError]: ...

    def replace(self, name: str, rules: RuleSet, plan: Plan) -> None: ...

    def flows(self) -> dict[str, dict[str, int]]: ...


class Worker:
    """Does slow work a piece at a time, beside the engine. It never keeps the process alive."""

    def __init__(self, what: str) -> None:
        self._what, self._turn, self._queued = what, asyncio.Lock(), 0

    async def do(self, work: Callable[[], T], request: Request) -> T:
        if self._queued >= _MOST_QUEUED:
            raise overloaded(f"{self._queued} {self._what} are waiting already")
        self._queued += 1
        try:
            async with self._turn:
                # An editor that checks as one types gives up on most of what it asks.
                if await request.is_disconnected():
                    raise Refusal(408, "the caller has gone")
                future: Future[T] = Future()
                threading.Thread(target=_fulfil, args=(future, work), daemon=True).start()
                return await asyncio.wrap_future(future)
        finally:
            self._queued -= 1


def _fulfil(future: Future[T], work: Callable[[], T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)


class Service:
    def __init__(self, run: Run, desk: Desk, book: Rulebook, access: Access | None) -> None:
        self.run, self.desk, self.book, self.access = run, desk, book, access
        self.uploads = Uploads(desk.limits)
        self.loader, self.replayer = Worker("checks of rules"), Worker("replays")
        self.replies = Counter[int]()
        """By status."""
        self.readers = 0
        """How many replies with results or rejects are being sent."""
        self.figures: Figures | None = None
        """The last that were taken."""

    def check_rule_set(self, name: str | None) -> None:
        if name is not None and name not in self.run.engines:
            hint = suggestion(name, self.run.engines)
            raise Refusal(404, f"there is no rule set {name!r}; {hint}")


async def _service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service_of)]
