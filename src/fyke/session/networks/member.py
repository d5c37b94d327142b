"""One rule set at work in a network: an engine that is given its steps, and places its results."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from fyke.ingress import Reject, Source
from fyke.languages.python import Definitions
from fyke.model.changes import Output
from fyke.model.steps import Retraction
from fyke.network.nodes import Network
from fyke.session.engine import Engine
from fyke.session.networks.flows import Flow, Routed, merged
from fyke.session.networks.inlet import Inlet
from fyke.session.networks.relay import Relay
from fyke.session.networks.shares import Share
from fyke.session.networks.topology import Agent
from fyke.session.networks.wiring import Wiring
from fyke.session.options import Options
from fyke.store.checkpoints import Parts, StateDirectory

if TYPE_CHECKING:
    from fyke.columns.arrays import Ints

FOLDER = "rule_sets/"


class Loaded(NamedTuple):
    rules: Definitions
    network: Network
    facts: Sequence[Source]


class _Folder(StateDirectory):
    """One rule set's parts of a checkpoint, to be read as if they were all."""

    def __init__(self, state: StateDirectory, name: str) -> None:
        prefix, self.path, self.run = f"{FOLDER}{name}/", state.path, state.run
        own = (each for each in state.restored if each.startswith(prefix))
        self.restored = {each.removeprefix(prefix): state.restored[each] for each in own}


class Member(Engine):
    def __init__(
        self,
        agent: Agent,
        loaded: Loaded,
        wiring: Wiring,
        options: Options,
        on_reject: Callable[[Reject], object],
        expected: int | None,
        state: StateDirectory | None,
        replaceable: bool,
    ) -> None:
        options = replace(
            options,
            runtime=agent.runtime or options.runtime,
            store=agent.store,
            retention=options.retention if agent.store else None,
            tokens=None,
            ordered=True,
            placed=True,
        )
        self.name, self.facts, self.relay = agent.name, loaded.facts, Relay(options.revise_within)
        self.taken = 0
        """How many facts and retractions it has been given."""
        self.unknown: list[Retraction] = []
        """Those that found nothing here. Another rule set may have had the fact."""
        self.on_output: Callable[[Output], object] | None = None
        folder = state and _Folder(state, agent.name)
        self.relay.restore(folder.restored if folder else {}, wiring.catalogues[agent.name])
        super().__init__(
            loaded.rules, loaded.network, options, on_reject, expected, folder, replaceable
        )
        self.connect(wiring)

    def connect(self, wiring: Wiring) -> None:
        names, program = wiring.origins(self.name), wiring.programs[self.name]
        inlets = {name: Inlet(wiring, name, self.name, self.ingress.reject) for name in names}
        self.upstream = {name: inlets.pop(name) for name in wiring.programs if name in inlets}
        self.producers: Mapping[str, Inlet] = inlets
        self._share = Share(wiring.entrance, program, inlets)
        self._catalogue = wiring.catalogues[self.name]

    def flow(
        self, given: Flow, sources: "Ints", producers: Sequence[str | None], routed: Routed
    ) -> Flow:
        """All its steps in these turns. `routed` has the results of the rule sets before it."""

        def flows() -> Iterator[Flow]:
            yield self._share.of(given, sources, producers)
            for name, inlet in self.upstream.items():
                for results in routed.results[name]:
                    yield from self.relay.flows(inlet, results)
            if self.relay.held:
                yield self.relay.due(given.keys.time)

        flow = merged(list(flows()), self._catalogue.types)
        if isinstance(steps := flow.steps, Sequence):
            self.taken += sum(len(each.changes) for each in steps)
        else:
            self.taken += len(steps.retractions) + sum(len(each.place) for each in steps.inserts)
        return flow

    def checkpoint(self) -> Parts:
        parts = {**super().checkpoint(), **self.relay.export(self._catalogue)}
        return {f"{FOLDER}{self.name}/{name}": part for name, part in parts.items()}

    def noted(self, output: Output) -> Output:
        self.unknown += output.unknown
        if self.on_output:
            self.on_output(output)
        return super().noted(replace(output, unknown=[]))
