"""Makes snapshots of a runtime that revises, without asking it for anything.

A second, muted runtime takes the steps that no revision can reach any more, with their revisions
applied. A snapshot is that runtime's, and the steps since. Restoring replays those steps.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from fyke.columns.batches import Batch, batch_of
from fyke.ingress import Steps, stored
from fyke.ingress.catalogue import Catalogue
from fyke.ingress.runs import arranged, cut, whole_steps
from fyke.model.changes import Output
from fyke.model.errors import UsageError
from fyke.model.rules import Program
from fyke.model.steps import Step
from fyke.model.times import DAWN
from fyke.model.types import Value
from fyke.network.nodes import Network
from fyke.runtime.meter import Meter
from fyke.runtime.protocol import Answers, Pending, Resumable
from fyke.runtime.queries import Queries
from fyke.runtime.sizes import Sizes
from fyke.runtime.snapshots.contents import Snapshot
from fyke.session.reported import Reported
from fyke.session.revised import revised

SETTLE_FROM = 4096
"""So many places are worth settling before a snapshot is asked for."""
_STEPS, _REPORTED = "steps", "reported.arrow"


class Recorded:
    """A `Resumable` around a runtime that revises."""

    def __init__(
        self,
        runtime: Resumable,
        muted: Callable[[int | None], Resumable],
        network: Network,
        now: int | None,
        batch_size: int,
    ) -> None:
        """`muted` makes a runtime that does not revise, given the clock's first reading."""
        assert network.revise_within is not None
        self._runtime, self._muted, self._batch_size = runtime, muted, batch_size
        self._program, self._horizon = network.program, network.revise_within
        self._first_reading, self._clock = now, DAWN
        self._base = Snapshot()
        self._settled: Resumable | None = None
        """It starts from `_base`, once the first reading is known."""
        self._batches: list[Batch] = []
        self._rows: list[Step] = []
        """The steps that it has not taken; these come after those."""
        self._size = self._kept = 0
        self._reported = Reported()

    @property
    def queries(self) -> Queries:
        return self._runtime.queries

    def apply(self, steps: Steps) -> Output:
        output = self._runtime.apply(steps)
        if len(steps) and not self._program.productions:
            self._record(steps)
            told = self._reported.note(output.changes)
            if output.places is not None and isinstance(told, list) and told is not output.changes:
                placed = zip(output.rows(), output.places, strict=True)
                output.places = [next(at for row, at in placed if row[:3] == e[:3]) for e in told]
            output.changes = told
            if self._size >= max(SETTLE_FROM, 2 * self._kept):
                self._settle()
        return output

    def export(self, carry: bool = False) -> Snapshot:
        for each in self._program.productions:
            raise UsageError(
                f"rule {each.name} runs on objects, and the state of such a rule cannot be kept "
                "while events can be revised; run without --revise-within (revise_within=)"
            )
        self._settle()
        history = {_REPORTED: self._reported.export()}
        for batch in self._batches:
            history |= stored.steps_as_parts(_STEPS, batch)
        return replace(self._settled.export() if self._settled else self._base, history=history)

    def restore(self, snapshot: Snapshot) -> None:
        """The steps may have been taken under other rules."""
        self._base = replace(snapshot, history={})
        self._first_reading, self._clock = snapshot.first_reading, snapshot.clock
        self._runtime.restore(self._base)
        replayed = Reported()
        for batch in steps_in(snapshot.history, self._program, self._batch_size):
            replayed.note(self._runtime.apply(batch).changes)
            self._record(batch)
        if _REPORTED in snapshot.history:
            self._reported.restore(snapshot.history[_REPORTED], replayed, self._clock)

    def query(self, name: str, arguments: Sequence[Mapping[str, Value]]) -> list[Answers]:
        return self._runtime.query(name, arguments)

    def pending(self) -> Pending:
        return self._runtime.pending()

    def next_timer(self) -> int | None:
        return self._runtime.next_timer()

    def sizes(self, matches: bool = False) -> Sizes:
        sizes = self._runtime.sizes(matches)
        sizes.facts += self._size + (self._settled.sizes().facts if self._settled else 0)
        return sizes

    def measure(self, meter: Meter) -> None:
        self._runtime.measure(meter)

    def close(self) -> None:
        self._runtime.close()
        if self._settled:
            self._settled.close()

    def _record(self, steps: Steps) -> None:
        if isinstance(steps, Batch):
            self._gather_rows()
            self._batches.append(steps)
            clocks = steps.clock
        else:
            self._rows += steps
            clocks = np.array([each.clock for each in steps], np.int64)
        self._size, self._clock = self._size + len(steps), int(clocks[-1])
        if self._first_reading is None and self._clock > DAWN:
            self._first_reading = int(clocks[np.searchsorted(clocks, DAWN, "right")])

    def _gather_rows(self) -> None:
        if self._rows:
            self._batches.append(batch_of(self._rows, self._program.types))
            self._rows = []

    def _settle(self) -> None:
        """Leaves one batch with no revision in it, of the steps within the horizon."""
        self._gather_rows()
        if not self._batches:
            return
        history = revised(arranged(self._batches, np.arange(sum(map(len, self._batches)))))
        oldest = max(self._clock - self._horizon, self._base.clock)
        count = int(np.searchsorted(history.clock, oldest))
        if self._first_reading is not None:
            if self._settled is None:
                self._settled = self._muted(self._first_reading)
                self._settled.restore(replace(self._base, first_reading=self._first_reading))
                self._base = Snapshot(self._base.clock)
            for batch in whole_steps(cut(history, 0, count), self._batch_size) if count else ():
                self._settled.apply(batch)
            # Nothing has then happened at a snapshot's own instant, which revisions can reach.
            self._settled.apply([Step(oldest)])
        self._batches = [cut(history, count, len(history))]
        self._size = self._kept = len(history) - count
        self._reported.forget(oldest)


def steps_in(history: Mapping[str, bytes], program: Program, batch_size: int = 8192) -> list[Batch]:
    """The steps of a snapshot's history, with no revision among them."""
    if not any(name.startswith(f"{_STEPS}/") for name in history):
        return []
    catalogue = Catalogue(program)
    catalogue.read |= catalogue.types.keys()  # Plain facts stay, though no rule reads them now.
    return whole_steps(stored.steps_in(history, _STEPS, catalogue)[0], batch_size)
