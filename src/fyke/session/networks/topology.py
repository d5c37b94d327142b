"""The parts of a network and what flows between them, as immutable data. No rule is loaded here."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from fyke.io.transports import scheme_of, shown
from fyke.model.errors import NOWHERE, Span

HTTP = "http"
"""The source of a producer whose records are posted to `fyke serve`."""
MAIN = "main"
"""The one rule set of a run that has no network file."""


@dataclass(frozen=True, slots=True)
class Producer:
    name: str
    sources: tuple[str, ...]
    """Paths, globs, URLs, `-` or `HTTP`."""
    type: str | None = None
    description: str = ""

    def reads(self, source: str) -> bool:
        """`source` is a name as rejects have it."""
        names = ({HTTP: self.name, "-": "stdin"}.get(e, masked(e)) for e in self.sources)
        return any(
            source == each
            or (source.startswith(each.partition("?")[0]) if scheme_of(each) else False)
            or fnmatchcase(source, os.path.expanduser(each).replace("**/", "*"))
            for each in names
        )


@dataclass(frozen=True, slots=True)
class Channel:
    name: str
    inputs: tuple[str, ...]
    types: tuple[str, ...] | None = None
    """None lets every type through."""
    stream: str | None = None
    """The IRI of the stream that its triples are on, for SPARQL downstream."""
    description: str = ""


@dataclass(frozen=True, slots=True)
class Agent:
    """A rule set in a network."""

    name: str
    inputs: tuple[str, ...]
    rules: tuple[str, ...]
    facts: tuple[tuple[str | None, str], ...] = ()
    """Pairs of a type, if one is named, and a path."""
    bind: tuple[str, ...] = ()
    policy: str = "recent"
    entail: str | None = None
    runtime: str | None = None
    store: str | None = None
    description: str = ""


@dataclass(frozen=True, slots=True)
class Consumer:
    name: str
    inputs: tuple[str, ...]
    sink: str
    description: str = ""


Part: TypeAlias = Producer | Channel | Agent | Consumer


class Route(NamedTuple):
    """One way from a producer or a rule set to a rule set or a consumer."""

    origin: str
    channels: tuple[Channel, ...] = ()

    def carries(self, name: str) -> bool:
        return all(each.types is None or name in each.types for each in self.channels)

    @property
    def stream(self) -> str | None:
        return next((each.stream for each in reversed(self.channels) if each.stream), None)


@dataclass(frozen=True, slots=True)
class Topology:
    """No two parts have one name, and there is no cycle."""

    producers: tuple[Producer, ...]
    channels: tuple[Channel, ...]
    rule_sets: tuple[Agent, ...]
    """Each comes after those that feed it, and otherwise as in the file."""
    consumers: tuple[Consumer, ...]
    options: Mapping[str, Any] = field(default_factory=dict)
    """Those of `fyke run` that the file sets."""
    file: str | None = None
    places: Mapping[tuple[str, ...], Span] = field(default_factory=dict, compare=False)
    """By a part's name, then a key of it, then a value of that."""

    def __iter__(self) -> Iterator[Part]:
        return chain(self.producers, self.channels, self.rule_sets, self.consumers)

    def __getitem__(self, name: str) -> Part:
        return {each.name: each for each in self}[name]

    def place(self, *path: str) -> Span:
        """The nearest that is known."""
        found = (self.places.get(path[:length]) for length in range(len(path), 0, -1))
        return next(filter(None, found), Span(self.file) if self.file else NOWHERE)

    def edges(self) -> list[tuple[str, str]]:
        takers = (each for each in self if not isinstance(each, Producer))
        return [(name, each.name) for each in takers for name in each.inputs]

    def routes(self, name: str) -> list[Route]:
        """All that lead to this part through channels alone."""
        part, found = self[name], []
        for giver in map(self.__getitem__, () if isinstance(part, Producer) else part.inputs):
            if isinstance(giver, Channel):
                found += [Route(r.origin, (*r.channels, giver)) for r in self.routes(giver.name)]
            else:
                found.append(Route(giver.name))
        return found

    def readers(self, origin: str) -> list[Agent | Consumer]:
        ends: list[Agent | Consumer] = [*self.rule_sets, *self.consumers]
        return [e for e in ends if any(route.origin == origin for route in self.routes(e.name))]

    def producer_of(self, source: str) -> str | None:
        return next((each.name for each in self.producers if each.reads(source)), None)

    def with_consumer(self, name: str, inputs: Sequence[str], sink: str, about: str) -> "Topology":
        """One that no file declares. Its name gives way to those that are taken."""
        while name in {each.name for each in self}:
            name += "_"
        more = Consumer(name, tuple(inputs), sink, about)
        return replace(self, consumers=(*self.consumers, more))

    def to_dict(self) -> dict[str, Any]:
        """With the keys of the file, and with no secret of a URL."""

        def entry(part: Part, **own: object) -> dict[str, object]:
            inputs = {} if isinstance(part, Producer) else {"from": list(part.inputs)}
            return {"name": part.name, "description": part.description, **inputs, **own}

        return {
            "file": self.file,
            "producers": [
                entry(each, source=list(map(masked, each.sources)), type=each.type)
                for each in self.producers
            ],
            "channels": [
                entry(each, types=each.types and list(each.types), stream=each.stream)
                for each in self.channels
            ],
            "rule_sets": [
                entry(
                    each,
                    rules=list(each.rules),
                    facts=[f"{kind}={path}" if kind else path for kind, path in each.facts],
                    policy=each.policy,
                    entail=each.entail,
                    store=each.store and masked(each.store),
                )
                for each in self.rule_sets
            ],
            "consumers": [entry(each, sink=masked(each.sink)) for each in self.consumers],
            "edges": [{"from": giver, "to": taker} for giver, taker in self.edges()],
        }


def masked(target: str) -> str:
    return shown(target) if scheme_of(target) else target
