"""The topology that a command names, and how its flags bear on the file."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from fyke.cli.idle import warn_of_idle_flags
from fyke.cli.parser.values import is_network
from fyke.ingress import Source
from fyke.model.errors import UsageError, suggestion

if TYPE_CHECKING:
    from fyke.session.networks.topology import Topology

_OF_RULE_SETS = ("facts", "bind", "policy", "entail", "store")


def settle(given: Namespace) -> "Topology | None":
    """None for plain rule files. The file's options take the place of flags that were not given."""
    if "topology" in given:
        found: Topology | None = given.topology
        return found
    given.topology = None
    if not (files := [each for each in given.rules if is_network(each)]):
        return None
    if len(given.rules) > 1:
        raise UsageError(f"{files[0]} names its own rule files; give it alone")
    from fyke.session.networks.reading import read_network

    topology = read_network(files[0])
    for name in _OF_RULE_SETS:
        if name in given.named:
            raise UsageError(
                f"--{name} is for one rule set; write {name} = ... under its [rule_sets.NAME]"
            )
    if getattr(given, "runtime", None) == "spark":
        raise UsageError("a network runs in one process; on Spark, run each rule set on its own")
    for name, value in topology.options.items():
        if name in given and name not in given.named:
            setattr(given, name, value)
    given.topology = topology = _with_inputs(topology, getattr(given, "inputs", ()))
    warn_of_idle_flags(given)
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
