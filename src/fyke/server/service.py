"""All that a route can reach: the run, by way of its desk, and the rules' texts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Protocol

from fastapi import Depends, Request

from fyke.ingress.access import Access
from fyke.model.errors import RuleError, suggestion
from fyke.server.desk import Desk
from fyke.server.problems import Refusal
from fyke.server.rulebook import Rulebook
from fyke.server.uploads import Uploads
from fyke.server.workers import Worker
from fyke.session.engine import Engine
from fyke.session.networks.topology import Topology
from fyke.session.options import Options
from fyke.session.ruleset import Planned, RuleSet

if TYPE_CHECKING:
    from fyke.server.census import Figures
    from fyke.session.networks.engine import NetworkEngine


class Run(Protocol):
    """As `fyke.cli.run.Run`. Only `topology`, `load` and `check` are for any thread."""

    engine: "Engine | NetworkEngine"
    engines: Mapping[str, Engine]
    topology: Topology
    options: Options

    def load(self, name: str, paths: Sequence[str] | None = None) -> tuple[RuleSet, Planned]: ...

    def check(self, name: str, plan: Planned) -> list[RuleError]: ...

    def replace(self, name: str, rules: RuleSet, plan: Planned) -> None: ...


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

    def store_of(self, name: str) -> str | None:
        return next((e.store for e in self.run.topology.rule_sets if e.name == name), None)

    def check_rule_set(self, name: str | None) -> None:
        if name is not None and name not in self.run.engines:
            hint = suggestion(name, self.run.engines)
            raise Refusal(404, f"there is no rule set {name!r}; {hint}")


async def _service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service_of)]
