"""The network that a command names, and how its flags bear on the file."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from fyke.cli.parser import parse
from fyke.cli.rules import options_in, rules_of
from fyke.ingress import Ingress, Reject, Source
from fyke.io.sources import files_of
from fyke.model.errors import RuleError, UsageError, suggestion
from fyke.model.rehearsal import rehearsal
from fyke.session.loading import NETWORK_FILE
from fyke.session.ruleset import Plan, RuleSet, plan_of

if TYPE_CHECKING:
    from fyke.io.inbox import Inbox
    from fyke.session.networks.engine import NetworkEngine
    from fyke.session.networks.member import Loaded
    from fyke.session.networks.topology import Agent, Topology
    from fyke.session.networks.wiring import Wiring

_OF_RULE_SETS = ("facts", "bind", "policy", "entail", "store")


def settle(given: Namespace) -> "Topology | None":
    """None for plain rule files. The file's options take the place of flags that were not given."""
    if "topology" in given:
        found: Topology | None = given.topology
        return found
    given.topology = None
    if not (files := [each for each in given.rules if each.lower().endswith(NETWORK_FILE)]):
        return None
    if len(given.rules) > 1:
        raise UsageError(f"{files[0]} names its own rule files; give it alone")
    from fyke.session.networks.reading import read_network

    topology, defaults = read_network(files[0]), vars(parse(["run", files[0]]))
    for name in _OF_RULE_SETS:
        if getattr(given, name, defaults[name]) != defaults[name]:
            raise UsageError(
                f"--{name} is for one rule set; write {name} = ... under its [rule_sets.NAME]"
            )
    if getattr(given, "runtime", None) == "spark":
        raise UsageError("a network runs in one process; on Spark, run each rule set on its own")
    for name, value in topology.options.items():
        if name in given and getattr(given, name) == defaults[name]:
            setattr(given, name, value)
    given.topology = topology = _with_inputs(topology, getattr(given, "inputs", ()))
    return topology


def plain_topology(given: Namespace, sources: Sequence[Source]) -> "Topology":
    """That of plain rule files. Each source names its producer."""
    from fyke.session.networks.topology import HTTP, MAIN, Agent, Producer, Topology

    producers = tuple(
        Producer(each.producer or "", (HTTP if each.inbox else str(each.data),), each.type)
        for each in sources
    )
    agent = Agent(
        MAIN,
        tuple(each.name for each in producers),
        tuple(given.rules),
        tuple((None, each) for each in given.facts),
        tuple(given.bind),
        given.policy,
        given.entail,
        store=given.store,
    )
    return Topology(producers, (), (agent,), ())


def numbered(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name}-{number + 1}" for number in range(count)]


def facts_of(agent: "Agent") -> list[Source]:
    return [Source(path, name) for name, path in agent.facts]


def rule_set_of(
    agent: "Agent",
    horizon: int | None,
    paths: Sequence[str] | None = None,
    read: Callable[[str, Namespace], RuleSet] | None = None,
) -> tuple[RuleSet, Plan]:
    own = {"bind": agent.bind, "policy": agent.policy, "entail": agent.entail}
    given = Namespace(rules=paths or agent.rules, **own)
    rules = read(agent.name, given) if read else rules_of(given)
    return rules, plan_of(rules, horizon, facts_of(agent))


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
        loaded[agent.name] = Loaded(rules, plan.network, facts_of(agent))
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


def _with_inputs(topology: "Topology", words: Sequence[str]) -> "Topology":
    """`-i NAME=SOURCE` takes the place of that producer's sources. An only one needs no name."""
    names, chosen = [each.name for each in topology.producers], dict[str, list[str]]()
    for word in words:
        name, equals, source = word.partition("=")
        if name not in names and len(names) == 1 and not (equals and name.isidentifier()):
            name, source = names[0], word
        if name not in names or not source:
            raise UsageError(
                f"-i {word}: in a network, write -i PRODUCER=SOURCE; {suggestion(name, names)}"
            )
        chosen.setdefault(name, []).append(source)
    own = (replace(e, sources=tuple(chosen.get(e.name, e.sources))) for e in topology.producers)
    places = {at: span for at, span in topology.places.items() if at and at[0] not in chosen}
    return replace(topology, producers=tuple(own), places=places)
