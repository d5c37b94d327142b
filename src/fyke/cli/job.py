"""What `run` and `replay` share: results are written a batch at a time, and none is kept."""

from argparse import Namespace
from collections.abc import Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, BinaryIO

from fyke.cli.interrupts import Interrupts
from fyke.cli.notices import Notices
from fyke.cli.progress import ProgressBar
from fyke.cli.report import report
from fyke.cli.unfed import Unfed
from fyke.io.sinks import STANDARD_OUTPUT
from fyke.io.writers import Changes, output_types
from fyke.model.rules import Program
from fyke.session.destinations import Destinations
from fyke.session.engine import Engine
from fyke.session.pipeline import Pipeline
from fyke.store.checkpoints import StateDirectory
from fyke.store.urls import is_database

if TYPE_CHECKING:
    from fyke.session.networks.engine import NetworkEngine
    from fyke.session.networks.wiring import Wiring

_FORMS = {"text": "terminal", "json": "jsonl", "csv": "csv"}
"""The writer for each `--format`."""


class Job:
    def __init__(self, given: Namespace, stdout: BinaryIO, stack: ExitStack) -> None:
        self._given, self._stdout, self._stack = given, stdout, stack
        self.bar, self.interrupts = ProgressBar(), Interrupts()
        self.notices = Notices(self.bar.hide)
        stack.enter_context(self.notices.of_the_log())
        self._consumed: list[str] = []
        self._format: str | None = getattr(given, "format", None)
        self.write_only_to(given.outputs or ["-"])

    def write_only_to(self, outputs: list[str]) -> None:
        self.outputs = outputs
        shared = [each for each in outputs if is_database(each)]
        self.targets = outputs + [each for each in self._given.rejects if each not in shared]
        """All that is written to. Only a database can take both results and rejects."""

    def open_sinks(
        self, program: Program, state: StateDirectory | None = None, store: str | None = None
    ) -> Destinations:
        own = self.outputs, self._given.rejects, output_types(program)
        return self._keep(Destinations(*own, store=store, **self._settings(state)), state)

    def open_consumers(
        self, wiring: "Wiring", last: list[str], state: StateDirectory | None
    ) -> Destinations:
        from fyke.session.networks.consumers import Consumers

        own = wiring, self.outputs, last, self._given.rejects
        self._consumed = [each.sink for each in wiring.topology.consumers]
        return self._keep(Consumers(*own, **self._settings(state)), state)

    def to_the_end(
        self,
        engine: "Engine | NetworkEngine",
        pipeline: Pipeline,
        batches: Iterable[Changes],
        unfed: Unfed | None = None,
    ) -> int:
        """With a state, a signal stops the run only at rest, where it can make a checkpoint."""
        interrupts, shown = self.interrupts, [*self.outputs, *self._consumed]
        to_terminal = self._stdout.isatty() and any(o in STANDARD_OUTPUT for o in shown)
        try:
            with interrupts.handled(deferring=self._has_state):
                for changes in batches:
                    with interrupts.deferred():
                        if changes and to_terminal:
                            self.bar.hide()
                        self.sinks.write(changes)
                with interrupts.deferred():
                    pipeline.finish()
                    self.sinks.close()
                stats = engine.stats()
        except KeyboardInterrupt:
            if not self._has_state:
                self.sinks.complete()
            self.notices.tell(f"interrupted\n{report(engine.stats(complete=False))}")
            return interrupts.status
        finally:
            self.bar.hide()
        # What seems to be missing may be among the rejects, which have their own messages.
        missing = unfed.remarks(bool(stats.added)) if unfed and not stats.rejected else ()
        self.notices.tell(report(stats, missing, drained=self._given.drain))
        return 3 if stats.rejected else 0

    def _settings(self, state: StateDirectory | None) -> dict[str, Any]:
        return {
            "stdout": self._stdout,
            "ordered": not self._given.unordered,
            "state": state,
            "form": self._format and _FORMS[self._format],
            "unwritten": self.notices.reject,
        }

    def _keep(self, sinks: Destinations, state: StateDirectory | None) -> Destinations:
        self.sinks, self._has_state = sinks, bool(state)
        self._stack.callback(sinks.close)
        return sinks
