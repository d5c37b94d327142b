"""A rule set: definitions, their plan, and the ways to run them. Runs share only the plan."""

import os
from contextlib import closing
from datetime import timedelta
from typing import NamedTuple

from fyke.ingress import Ingress, Reject
from fyke.languages.python import Definitions, load_file, merge, program_of
from fyke.model.errors import UsageError
from fyke.model.rules import Program
from fyke.network.nodes import Network
from fyke.planner import plan
from fyke.runtime.protocol import FIRING_LIMIT
from fyke.session.engine import Engine
from fyke.session.options import BATCH_SIZE, Options, RuntimeName, delay_of
from fyke.session.results import Catalogue, Results
from fyke.session.session import Session
from fyke.session.sources import Inputs, sources_of


class Plan(NamedTuple):
    program: Program
    network: Network
    catalogue: Catalogue


class RuleSet(Definitions):
    """Types and rules, declared with the `event`, `fact` and `rule` decorators."""

    _planned: tuple[object, Plan] | None = None

    def run(
        self,
        inputs: Inputs | None = None,
        *,
        facts: Inputs | None = None,
        runtime: RuntimeName = "auto",
        batch_size: int = BATCH_SIZE,
        threads: int = 1,
        drain: bool = False,
        max_delay: timedelta | str | None = None,
        year: int | None = None,
        timezone: str | None = None,
        firing_limit: int = FIRING_LIMIT,
    ) -> Results:
        """Runs the rules over all of the input, in stream order.

        `inputs` and `facts` map a type, by name or class, to a table: anything with the Arrow
        stream interface, a list of rows, or a path. `facts` come first, as one step. With `drain`,
        the timers that are pending at the end of the input run too.
        """
        options = Options(
            runtime, batch_size, threads, delay_of(max_delay), year, timezone, firing_limit
        )
        _, network, catalogue = plan_of(self)
        sources, reference = sources_of(self, inputs), sources_of(self, facts)
        rejects: list[Reject] = []
        expected = Ingress.estimate([*reference, *sources])
        with closing(Engine(self, network, options, rejects.append, expected)) as engine:
            parts = [changes for changes in engine.run(sources, reference, drain) if changes]
            return Results(catalogue, parts, rejects, engine.summary())

    def session(
        self,
        *,
        facts: Inputs | None = None,
        runtime: RuntimeName = "auto",
        batch_size: int = BATCH_SIZE,
        threads: int = 1,
        max_delay: timedelta | str | None = None,
        year: int | None = None,
        timezone: str | None = None,
        firing_limit: int = FIRING_LIMIT,
    ) -> Session:
        """A new working memory, for the rules as they are now.

        Events may come up to `max_delay` out of order; one that is further behind is rejected.
        """
        options = Options(
            runtime, batch_size, threads, delay_of(max_delay), year, timezone, firing_limit
        )
        _, network, catalogue = plan_of(self)
        return Session(self, network, catalogue, options, sources_of(self, facts))


def plan_of(rules: RuleSet) -> Plan:
    """The plan is made again only once a type or a rule has been added."""
    defined = (*rules._types.by_name.values(), *rules._rules.values())
    if rules._planned is None or rules._planned[0] != defined:
        program = program_of(rules)
        rules._planned = defined, Plan(program, plan(program), Catalogue(rules, program))
    return rules._planned[1]


def load(*paths: str | os.PathLike[str]) -> RuleSet:
    """One rule set with the types and rules of all these files, in their order."""
    if not paths:
        raise UsageError('load needs a rule file, as in fyke.load("rules.py")')
    rules = RuleSet()
    for path in paths:
        merge(rules, load_file(path))
    return rules
