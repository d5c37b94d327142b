"""`fyke serve`: a run on this thread, and HTTP on another."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from time import monotonic, sleep
from typing import BinaryIO

from fyke.cli.networks import settling
from fyke.cli.report import report
from fyke.cli.rules import rules_of
from fyke.cli.run import Run
from fyke.ingress.access import Access
from fyke.model.errors import FykeError, RuleError, RunError, UsageError
from fyke.model.times import parse_duration
from fyke.server.app import app_of
from fyke.server.census import figures_of
from fyke.server.desk import STOPPING, Desk, Limits
from fyke.server.listening import Listener
from fyke.server.rulebook import Rulebook
from fyke.server.schemas import Health
from fyke.server.service import Service
from fyke.session.networks.consumers import last_rule_sets
from fyke.session.networks.topology import HTTP, Topology
from fyke.session.ruleset import Planned, RuleSet
from fyke.store.checkpoints import StateDirectory

_IDLE = 0.02
_LAST_CALL = 1.5
"""Seconds for a run with no state to match what it holds, before its other sources are cut off."""


def serve(given: Namespace, stdout: BinaryIO) -> int:
    settling.settle(given)
    access = Access(given.tokens) if given.tokens else None
    if not (patience := parse_duration(given.max_wait) / 1e6):
        raise UsageError("--max-wait must be longer than 0s")
    with ExitStack() as stack:
        listener = Listener(given.host, given.port, access is not None)
        stack.callback(listener.close)
        state = stack.enter_context(closing(StateDirectory(given.state))) if given.state else None
        desk = Desk(state, Limits(given.max_body, given.max_queued, given.keep, patience))
        stack.callback(desk.close)
        edits = state.restored if state and not given.forget_edits else {}
        book = Rulebook(edits, given.allow_python)
        run = _ServedRun(given, stdout, stack, state, desk, book)
        return run.until_stopped(listener, Service(run, desk, book, access))


class _ServedRun(Run):
    def __init__(
        self,
        given: Namespace,
        stdout: BinaryIO,
        stack: ExitStack,
        state: StateDirectory | None,
        desk: Desk,
        book: Rulebook,
    ) -> None:
        self._desk, self._book = desk, book
        self._last_call: float | None = None
        super().__init__(given, stdout, stack, desk.inbox, state)
        declared = self._network or settling.plain_topology(given, self._sources)
        self.topology = _with_takers(declared, self.job.outputs)
        desk.attach(self.engine, self.engines, self.pipeline, self.topology)
        self.pipeline.companions.append(book.parts)

    def until_stopped(self, listener: Listener, service: Service) -> int:
        """A signal is the usual end, and is acted on only at rest."""
        job, desk, app, drain = self.job, self._desk, app_of(service), self._given.drain

        def rest() -> None:
            if not listener.has_started and all(each.has_reader for each in desk.inboxes.values()):
                service.figures = figures_of(service)
                listener.start(app)
                job.notices.tell(f"serving on {listener.url} (open it for the console)")
            self.rest()

        with job.interrupts.handled(deferring=True):
            try:
                for changes in self.engine.run(self._sources, self._facts, drain, None, rest):
                    job.sinks.write(changes)
                while self._state or not job.interrupts.have_come:  # No producer takes HTTP.
                    rest()
                    sleep(_IDLE)
            except KeyboardInterrupt:
                desk.commit()
            except (FykeError, OSError) as error:
                desk.end(Health(status="failed", detail=f"the run has failed: {error}"))
                for advice in self._advice_on_edits() if isinstance(error, RunError) else ():
                    job.notices.tell(f"note: {advice}")
                raise
            if not self._state:
                job.sinks.complete()
            job.sinks.close()
        job.notices.tell(f"stopped\n{report(self.engine.stats(complete=False))}")
        return 0

    def first_rules(self, name: str, given: Namespace) -> RuleSet:
        running = self._book.read(name, given.rules, partial(rules_of, given))
        self._book.put(name, running)
        return running.rules

    def take_from_disk(self, name: str) -> None:
        old, plans = self._book.running[name], list[Planned]()

        def load(paths: Sequence[str]) -> RuleSet:
            rules, plan = self.load(name, paths)
            plans.append(plan)
            return rules

        files = next(each.rules for each in self.topology.rule_sets if each.name == name)
        self._book.put(name, new := self._book.read(name, files, load))
        try:
            self.replace(name, new.rules, plans[0])
        except (RuleError, UsageError):
            self._book.put(name, old)
            raise

    def rest(self) -> None:
        """With a state, `Run.rest` makes the last checkpoint."""
        if self._state or not self.job.interrupts.have_come:
            super().rest()
            self._desk.rest()
        elif self._last_call is None:
            self._last_call = monotonic() + _LAST_CALL
            self._desk.commit()
            self._desk.end(STOPPING)
        elif monotonic() > self._last_call:
            raise KeyboardInterrupt

    def _advice_on_edits(self) -> Iterator[str]:
        """A restart would run the same edits on the same events."""
        editions = [each.edition for each in self._book.running.values()]
        if self._state and (names := [e.name_of(path) for e in editions for path in e.overlays]):
            yield (
                f"the state has edits of {', '.join(names)} that came over HTTP; if they are to "
                "blame, start again with --forget-edits"
            )


def _with_takers(topology: Topology, outputs: Sequence[str]) -> Topology:
    """With the consumers that no file names: each -o, and the readers of /results.

    Those can read every rule set, but are drawn only where a file has no consumer for one.
    """
    last, unconsumed = last_rule_sets(topology), last_rule_sets(topology, unconsumed=True)
    for name, sink in zip(settling.numbered("output", len(outputs)), outputs, strict=True):
        topology = topology.with_consumer(name, last, sink, "")
    if unconsumed:
        about = "Whoever reads /results, as this console does"
        topology = topology.with_consumer("readers", unconsumed, HTTP, about)
    return topology
