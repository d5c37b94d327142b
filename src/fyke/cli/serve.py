"""`fyke serve`: a run on this thread, and HTTP on another."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack, closing
from time import monotonic, sleep
from typing import BinaryIO

from fyke.cli import topologies
from fyke.cli.report import report
from fyke.cli.rules import rules_of
from fyke.cli.run import Run
from fyke.ingress.access import Access
from fyke.model.errors import FykeError, RuleError, UsageError
from fyke.model.times import parse_duration
from fyke.server.app import app_of
from fyke.server.census import figures_of
from fyke.server.desk import STOPPING, Desk, Limits
from fyke.server.listening import Listener
from fyke.server.rulebook import Rulebook
from fyke.server.schemas import Health
from fyke.server.service import Service
from fyke.session.ruleset import Plan, RuleSet
from fyke.store.checkpoints import StateDirectory

_IDLE = 0.02
_LAST_CALL = 1.5
"""Seconds for a run with no state to match what it holds, before its other sources are cut off."""


def serve(given: Namespace, stdout: BinaryIO) -> int:
    topologies.settle(given)
    access = Access(given.tokens) if given.tokens else None
    if not (patience := parse_duration(given.max_wait) / 1e6):
        raise UsageError("--max-wait must be longer than 0s")
    with ExitStack() as stack:
        listener = Listener(given.host, given.port, access is not None)
        stack.callback(listener.close)
        state = stack.enter_context(closing(StateDirectory(given.state))) if given.state else None
        desk = Desk(state, Limits(given.max_body, given.max_waiting, given.keep, patience))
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
        desk.attach(self.engine, self.engines, self.pipeline)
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
                raise
            if not self._state:
                job.sinks.complete()
            job.sinks.close()
        job.notices.tell(f"stopped\n{report(self.engine.summary(complete=False))}")
        return 0

    def first_rules(self, name: str, given: Namespace) -> RuleSet:
        def load(paths: Sequence[str]) -> RuleSet:
            return rules_of(Namespace(**vars(given) | {"rules": paths}))

        self._book.put(name, running := self._book.read(name, given.rules, load))
        return running.rules

    def reload(self, names: Sequence[str]) -> None:
        for agent in (each for each in self.topology.rule_sets if each.name in names):
            name, old = agent.name, self._book.running[agent.name]
            try:
                self._take_from_disk(name, agent.rules)
            except (RuleError, UsageError) as error:
                self._book.put(name, old)
                self.job.notices.tell(
                    f"error: {error}\nthe rules from before the change keep running"
                )
            else:
                self.job.notices.tell(f"the changed rules of {name} are running")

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

    def _take_from_disk(self, name: str, files: Sequence[str]) -> None:
        loaded: list[tuple[RuleSet, Plan]] = []

        def load(paths: Sequence[str]) -> RuleSet:
            loaded.append(self.load(name, paths))
            return loaded[0][0]

        self._book.put(name, self._book.read(name, files, load))
        self.replace(name, *loaded[0])
