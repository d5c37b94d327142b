"""Loads the rule sets and finds the sources of a topology. An error names its line in the file."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from fyke.cli.rules import options_in, rules_of
from fyke.ingress import Ingress, Reject, Source
from fyke.io.sources import files_of
from fyke.model.errors import RuleError, UsageError
from fyke.model.rehearsal import rehearsal
from fyke.session.ruleset import Planned, RuleSet, plan_of

if TYPE_CHECKING:
    from fyke.io.inbox import Inbox
    from fyke.session.networks.engine import NetworkEngine
    from fyke.session.networks.member import Loaded
    from fyke.session.networks.topology import Agent, Topology
    from fyke.session.networks.wiring import Wiring


def _facts_of(agent: "Agent") -> list[Source]:
    return [Source(path, name) for name, path in agent.facts]


def rule_set_of(
    agent: "Agent",
    horizon: int | None,
    paths: Sequence[str] | None = None,
    read: Callable[[str, Namespace], RuleSet] | None = None,
) -> tuple[RuleSet, Planned]:
    own = {"bind": agent.bind, "policy": agent.policy, "entail": agent.entail}
    given = Namespace(rules=paths or agent.rules, **own)
    rules = read(agent.name, given) if read else rules_of(given)
    return rules, plan_of(rules, horizon, _facts_of(agent))


def wired(
    topology: "Topology",
    horizon: int | None,
    read: Callable[[str, Namespace], RuleSet] | None = None,
) -> "tuple[Wiring, dict[str, Loaded]]":
    """Loads every rule set, and checks that they fit together."""
    from fyke.languages.errors import RuleErrors
    from fyke.session.networks.member import Loaded
    from fyke.session.networks.wiring import Wiring

    loaded = {}
    for agent in topology.rule_sets:
        facts = [path for _, path in agent.facts]
        for key, paths in (("rules", agent.rules), ("bind", agent.bind), ("facts", facts)):
            _check_files(topology, agent.name, key, paths)
        try:
            rules, plan = rule_set_of(agent, horizon, read=read)
        except UsageError as error:
            raise RuleErrors([RuleError(str(error), topology.place(agent.name, "rules"))]) from None
        loaded[agent.name] = Loaded(rules, plan.network, _facts_of(agent))
    return Wiring(topology, {name: each.network.program for name, each in loaded.items()}), loaded


def sources_of(topology: "Topology", inbox: "Callable[[str], Inbox] | None") -> list[Source]:
    """Without an `inbox`, a producer goes without what would be posted to it."""
    from fyke.session.networks.topology import HTTP

    sources = []
    for each in topology.producers:
        if each.sources == (HTTP,) and not inbox:
            raise UsageError(
                f"the producer {each.name} takes HTTP; use `fyke serve {topology.file}`, or give "
                f"it a file with -i {each.name}=PATH"
            )
        for word in each.sources:
            if word != HTTP or inbox:
                data = inbox(each.name) if inbox and word == HTTP else word
                sources.append(Source(data, each.type, producer=each.name))
    return sources


def past_sources(topology: "Topology") -> list[Source]:
    """For a command that asks about a run, and so needs input that ends."""
    check_sources(topology)
    sources = sources_of(topology, None)
    for name in (each.producer for each in sources if each.url):
        raise UsageError(f"the producer {name} never ends; give it a file with -i {name}=PATH")
    return sources


@contextmanager
def rehearsed(
    given: Namespace, on_reject: Callable[[Reject], object], history: int = 0
) -> Iterator["NetworkEngine"]:
    """The settled network, with no consumer, store or state. It makes no call."""
    from fyke.session.networks.engine import NetworkEngine

    agents = tuple(replace(each, store=None) for each in given.topology.rule_sets)
    topology = replace(given.topology, rule_sets=agents)
    options = replace(options_in(given), follow=False, history=history)
    wiring, loaded = wired(topology, options.revise_within)
    expected = Ingress.estimate(past_sources(topology))
    with rehearsal():
        engine = NetworkEngine(wiring, loaded, options, on_reject, expected, replaceable=False)
        with closing(engine):
            yield engine


def check_sources(topology: "Topology") -> None:
    from fyke.session.networks.topology import HTTP

    for each in topology.producers:
        _check_files(topology, each.name, "source", [e for e in each.sources if e != HTTP])


def _check_files(topology: "Topology", part: str, key: str, paths: Sequence[str]) -> None:
    """Raises RuleError at the key, unless a flag has taken its place."""
    for path in filter(None, (Source(each).path for each in paths)):
        try:
            files_of(path)
        except UsageError as error:
            if (part, key) not in topology.places:
                raise
            problem = str(error).partition(", which starts from")[0]
            message = f"{problem} (a path in this file starts from its folder)"
            raise RuleError(message, topology.place(part, key)) from None
