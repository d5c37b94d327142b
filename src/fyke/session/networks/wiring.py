"""Holds a network's rules against its file: what each part is given must be of use, and fit."""

from collections.abc import Iterator, Mapping

from fyke.ingress.catalogue import Catalogue
from fyke.io.writers import output_types
from fyke.io.writers.layout import UNFORESEEN
from fyke.model.errors import RuleError, suggestion
from fyke.model.rules import Program
from fyke.model.types import FactType
from fyke.session.networks.declarations import shared_program
from fyke.session.networks.fits import Fit, read_as
from fyke.session.networks.reading import refuse
from fyke.session.networks.topology import Agent, Channel, Consumer, Producer, Route, Topology


class Wiring:
    def __init__(self, topology: Topology, programs: Mapping[str, Program]) -> None:
        """`programs` are by rule set. Raises RuleError."""
        self.topology, self.programs = topology, programs
        self.catalogues = {name: Catalogue(each) for name, each in programs.items()}
        self.outputs = {name: output_types(each) for name, each in programs.items()}
        self._routes = {each.name: topology.routes(each.name) for each in topology}
        self._found: dict[tuple[str, str, str], Route | None] = {}
        refuse(error for part in topology for error in self._errors(part))
        fed = {each.name: {kind.name for _, kind in self.given(each.name)} for each in topology}
        self.entrance = shared_program(topology, programs, self.catalogues, fed)
        """The types as which the producers' records are read."""

    def route(self, origin: str, name: str, taker: str) -> Route | None:
        """By which a type gets from one part to another, if it does."""
        if (key := (origin, name, taker)) not in self._found:
            own = (each for each in self._routes[taker] if each.origin == origin)
            self._found[key] = next((each for each in own if each.carries(name)), None)
        return self._found[key]

    def origins(self, taker: str) -> set[str]:
        return {each.origin for each in self._routes[taker]}

    def given(self, taker: str) -> list[tuple[str, FactType]]:
        """The types of the results that reach it, each with its rule set."""
        return [
            (origin, kind)
            for origin, kinds in self.outputs.items()
            for kind in kinds
            if self.route(origin, kind.name, taker)
            or (kind == UNFORESEEN and origin in self.origins(taker))
        ]

    def fit(self, origin: str, kind: FactType, taker: str) -> Fit | None:
        """None if the rule set does not read the type."""
        views = self.programs[origin].views if origin in self.programs else None
        terms = views is not None and any(each.type == kind for each in views.outlets)
        wanted = read_as(kind, self.catalogues[taker])
        return Fit(kind, wanted, terms) if wanted else None

    def warnings(self) -> Iterator[RuleError]:
        """Of fields that may be misnamed, and of results that go nowhere though others do."""
        for taker in self.programs:
            for origin, kind in self.given(taker):
                if fit := self.fit(origin, kind, taker):
                    span = fit.wanted.span if fit.wanted.span.file else self.topology.place(taker)
                    for doubt in fit.doubts():
                        yield RuleError(f"from {origin} to {taker}: {doubt}", span)
        for name, kinds in self.outputs.items():
            readers, own = self.topology.readers(name), self.catalogues[name].read
            for kind in {each.name: each for each in kinds if each != UNFORESEEN}.values():
                is_taken = (self._takes(each, name, kind) for each in readers)
                if readers and kind.name not in own and not any(is_taken):
                    yield RuleError(
                        f"nothing reads the {kind.name} that {name} gives; add a consumer with "
                        f'from = "{name}", or declare and use {kind.name} downstream',
                        self.topology.place(name),
                    )

    def _takes(self, reader: Agent | Consumer, origin: str, kind: FactType) -> bool:
        return self.route(origin, kind.name, reader.name) is not None and (
            isinstance(reader, Consumer) or read_as(kind, self.catalogues[reader.name]) is not None
        )

    def _errors(self, part: Producer | Channel | Agent | Consumer) -> Iterator[RuleError]:
        if isinstance(part, Producer) and part.type:
            yield from self._unread(part, FactType(part.type, ()), "type")
        elif isinstance(part, Channel):
            yield from self._of_channel(part)
        elif isinstance(part, Agent):
            yield from self._of_rule_set(part)

    def _of_channel(self, channel: Channel) -> Iterator[RuleError]:
        kinds = {kind.name: kind for _, kind in self._offered(channel.inputs)}
        is_open = UNFORESEEN.name in kinds or self.origins(channel.name) - self.programs.keys()
        for name in channel.types or ():
            if name in kinds or is_open:
                yield from self._unread(channel, kinds.get(name, FactType(name, ())), "types")
            else:
                yield RuleError(
                    f"no {name} comes from {', '.join(channel.inputs)}; {suggestion(name, kinds)}",
                    self.topology.place(channel.name, "types", name),
                )

    def _offered(self, names: tuple[str, ...]) -> list[tuple[str, FactType]]:
        return [
            pair
            for name in names
            for pair in (
                [(name, kind) for kind in self.outputs[name]]
                if name in self.outputs
                else self.given(name)
            )
        ]

    def _unread(self, part: Producer | Channel, kind: FactType, key: str) -> Iterator[RuleError]:
        readers = [
            each
            for each in self.topology
            if isinstance(each, Agent | Consumer)
            and any(r.origin == part.name or part in r.channels for r in self._routes[each.name])
        ]
        own = [self.catalogues.get(each.name) for each in readers]
        if all(each and not read_as(kind, each) for each in own):
            names = ", ".join(each.name for each in readers)
            hint = suggestion(kind.name, sorted({n for e in readers for n in self.read(e.name)}))
            yield RuleError(
                f"no rule of {names} reads {kind.name}; use it in a rule there, or name a type "
                f"that is read ({hint})",
                self.topology.place(part.name, key, kind.name),
            )

    def _of_rule_set(self, agent: Agent) -> Iterator[RuleError]:
        for name in agent.inputs:
            place, offered = self.topology.place(agent.name, "from", name), self._offered((name,))
            fits = [(origin, self.fit(origin, kind, agent.name)) for origin, kind in offered]
            for origin, fit in fits:
                for problem in fit.problems() if fit else ():
                    span = fit.wanted.span if fit and fit.wanted.span.file else place
                    yield RuleError(f"from {origin} to {agent.name}: {problem}", span)
            origins = self.origins(name) if isinstance(self.topology[name], Channel) else {name}
            names = list(dict.fromkeys(kind.name for _, kind in offered))
            is_known = origins <= self.programs.keys() and UNFORESEEN.name not in names
            if is_known and not any(fit for _, fit in fits):
                read = ", ".join(self.read(agent.name)) or "nothing"
                yield RuleError(
                    f"{name} gives {', '.join(names) or 'no result'}, and {agent.name} reads only "
                    f"{read}; give the type one name on both sides, or take {name} out of `from`",
                    place,
                )

    def read(self, name: str) -> list[str]:
        """The types that a rule set reads."""
        catalogue = self.catalogues[name]
        kinds = (catalogue.types[each] for each in sorted(catalogue.read) if each[0] != "@")
        return [each.name for each in kinds if not (each.partial or each.schedule)]
