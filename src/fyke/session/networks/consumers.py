"""The sinks of a network. Each gets the results that its channels carry."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from fyke.io.sinks import Sink
from fyke.io.writers import Changes
from fyke.model.types import FactType
from fyke.session.destinations import Destinations
from fyke.session.networks.flows import Routed
from fyke.session.networks.topology import Agent, Topology
from fyke.session.networks.wiring import Wiring


def last_rule_sets(topology: Topology, unconsumed: bool = False) -> list[str]:
    """Those that feed no other; if `unconsumed`, only those that have no consumer either."""
    readers = {each.name: topology.readers(each.name) for each in topology.rule_sets}
    return [
        name
        for name, own in readers.items()
        if not any(unconsumed or isinstance(each, Agent) for each in own)
    ]


class Consumers(Destinations):
    def __init__(
        self,
        wiring: Wiring,
        results: Sequence[str],
        last: Sequence[str],
        rejects: Sequence[str],
        **settings: Any,
    ) -> None:
        """Beside the consumers, the `results` get all that the `last` rule sets give."""
        self._last = last
        super().__init__(results, rejects, self._types(wiring, None), **settings)
        self._takers: list[tuple[str | None, Sink]] = [(None, each) for each in self._results]
        self._wiring = wiring
        try:
            for each in wiring.topology.consumers:
                sink = self._open(each.sink, self._types(wiring, each.name))
                self._takers.append((each.name, sink))
        except BaseException:
            self._closing.close()
            raise

    def write(self, changes: Changes) -> None:
        assert isinstance(changes, Routed)
        for name, sink in self._takers if changes else ():
            if own := changes.chosen(self._carries(name)):
                self._write(sink, own)

    def check_wiring(self, wiring: Wiring) -> None:
        """Raises UsageError if a sink could not take its results from now on."""
        self._behind.wait()
        for name, sink in self._takers:
            sink.check_types(self._types(wiring, name))

    def _carries(self, consumer: str | None) -> Callable[[str, str], bool]:
        if consumer is None:
            return lambda origin, name: origin in self._last
        route = partial(self._wiring.route, taker=consumer)
        return lambda origin, name: route(origin, name) is not None

    def _types(self, wiring: Wiring, consumer: str | None) -> list[FactType]:
        if consumer is None:
            return list(dict.fromkeys(kind for name in self._last for kind in wiring.outputs[name]))
        return list(dict.fromkeys(kind for _, kind in wiring.given(consumer)))
