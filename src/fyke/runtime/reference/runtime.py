"""The reference as a runtime. It keeps the history, and runs it all again at each revision."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING

from fyke.model.changes import Output
from fyke.model.dependencies import firing_order
from fyke.model.revision import check_revisable
from fyke.model.rules import Program
from fyke.model.steps import Step, is_revision
from fyke.model.types import Value
from fyke.runtime.protocol import FIRING_LIMIT, Pending
from fyke.runtime.reference.queries import Row, answers
from fyke.runtime.reference.ration import Ration
from fyke.runtime.reference.revision import correction, revised
from fyke.runtime.reference.run import Run

if TYPE_CHECKING:
    from fyke.columns.batches import Batch


class ReferenceRuntime:
    """Runs a program's rules and queries, but no production. Redelivered events never reach it."""

    def __init__(
        self,
        program: Program,
        firing_limit: int = FIRING_LIMIT,
        now: int | None = None,
        revise_within: int | None = None,
        ration: Ration | None = None,
    ) -> None:
        if revise_within is not None:
            check_revisable(program)
        self._program, self._firing_limit, self._horizon = program, firing_limit, revise_within
        names = [rule.name for rule in firing_order(program)]
        self._places = {name: names.index(name) for name in names}
        self._run = Run(program, firing_limit, now, ration)
        self._history: list[Step] = []
        self._outputs: list[Output] = []
        """Of the history as it now stands, so with no corrections."""

    def apply(self, steps: "Sequence[Step] | Batch") -> Output:
        steps = steps if isinstance(steps, Sequence) else list(steps.steps())
        return _joined([output for step in steps for output in self._revise_and_take(step)])

    def pending(self) -> Pending:
        return self._run.pending()

    def next_timer(self) -> int | None:
        return self._run.timers.first()

    def answers(self, name: str, given: Mapping[str, Value]) -> list[Row]:
        """Of one of `Program.queries`, with these columns bound."""
        return answers(self._program.queries, self._run.memory, name, given)

    def close(self) -> None:
        """There are no threads to end."""

    def _revise_and_take(self, step: Step) -> Iterator[Output]:
        revisions = [each for each in step.changes if is_revision(each, step.clock)]
        if revisions:
            age = max(step.clock - (each.end or 0) for each in revisions)
            assert self._horizon is not None and age <= self._horizon, "the ingress rejects it"
            yield self._take(Step(step.clock))
            old = _joined(self._outputs)
            self._history = reduce(revised, revisions, self._history)
            first_reading, ration = self._run.timers.first_reading, self._run.memory.ration
            self._run = Run(self._program, self._firing_limit, first_reading, ration)
            self._outputs = [self._run.take(self._history)]
            yield correction(old, self._outputs[0], self._places)
        yield self._take(Step(step.clock, [each for each in step.changes if each not in revisions]))

    def _take(self, step: Step) -> Output:
        self._history.append(step)
        self._outputs.append(self._run.take([step]))
        return self._outputs[-1]


def _joined(outputs: Sequence[Output]) -> Output:
    return Output(
        [row for each in outputs for row in each.rows()],
        [fault for each in outputs for fault in each.faults],
        [call for each in outputs for call in each.calls],
        [retraction for each in outputs for retraction in each.unknown],
        sum(each.redelivered for each in outputs),
    )
