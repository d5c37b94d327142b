"""The RETE runtime for a caller that has to know which step gave each change."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fyke.model.changes import Output
from fyke.model.steps import Step
from fyke.runtime.rete.runtime import ReteRuntime

if TYPE_CHECKING:
    from fyke.columns.batches import Batch


class PlacingReteRuntime(ReteRuntime):
    def apply(self, steps: "Sequence[Step] | Batch") -> Output:
        output, trace = self.apply_traced(steps)
        output.places = [place[:2] for place in trace.changes]
        return output
