"""A whole run: sources through an engine into sinks, with checkpoints along the way."""

from collections.abc import Callable
from time import monotonic
from typing import TYPE_CHECKING

from fyke.io.writers import output_types
from fyke.languages.python import Definitions
from fyke.network.nodes import Network
from fyke.session.destinations import Destinations
from fyke.session.engine import Engine
from fyke.store.checkpoints import Parts, StateDirectory

if TYPE_CHECKING:
    from fyke.session.networks.engine import NetworkEngine

_BUSY_SHARE = 0.2
"""Checkpoints of a large state are spaced out, so that they take no more of the time than this."""


class Pipeline:
    def __init__(
        self,
        engine: "Engine | NetworkEngine",
        sinks: Destinations,
        state: StateDirectory | None,
        interval: float,
    ) -> None:
        """`interval` is the seconds between checkpoints."""
        self._engine, self._sinks, self._state, self._interval = engine, sinks, state, interval
        self._due = 0.0
        self._saved: object = None
        self._followed = 0
        self.companions: list[Callable[[], Parts]] = []
        """Each gives further parts of a checkpoint."""

    def rest(self) -> None:
        """Is called wherever the engine has matched all that it has released."""
        self._sinks.may_lag = self._engine.ingress.is_stored
        self._sinks.flush()
        if (followed := self._engine.ingress.followed) != self._followed:
            self._followed, self._due = followed, 0.0
        if self._state is None:
            self._engine.acknowledge()
        elif monotonic() >= self._due and self._engine.progress() != self._saved:
            self.checkpoint()

    def checkpoint(self) -> None:
        """The order is what makes a crash harmless.

        1. Sinks make their output safe. After a crash here, it is cut off, or was never sent.
        2. The checkpoint is saved. From here on, a restart begins with it.
        3. Sinks send what had to wait for that. After a crash here, the restart sends it.
        4. Sources are told what they need not keep.
        """
        if self._state is None:
            return
        started, self._saved = monotonic(), self._engine.progress()
        further = {name: part for each in self.companions for name, part in each().items()}
        self._state.save({**self._sinks.prepare(), **self._engine.checkpoint(), **further})
        took = monotonic() - started
        self._sinks.commit()
        self._engine.acknowledge()
        self._due = started + max(self._interval, took / _BUSY_SHARE)

    def replace_rules(self, definitions: Definitions, network: Network, name: str = "") -> None:
        """At rest only. If it raises UsageError or RuleError, nothing has changed.

        In a network, `name` is that of the rule set.
        """
        if isinstance(self._engine, Engine):
            self._sinks.check_types(output_types(network.program))
            batches = self._engine.replace_rules(definitions, network)
        else:
            batches = self._engine.replace_rules(name, definitions, network, self._sinks)
        for changes in batches:
            self._sinks.write(changes)
        self._sinks.flush()
        self.checkpoint()

    def finish(self) -> None:
        """At rest only: the input has ended, or the run was asked to stop."""
        self._sinks.complete()
        self.rest()
        self.checkpoint()
