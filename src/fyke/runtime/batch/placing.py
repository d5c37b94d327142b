"""The batch runtime for a caller that has to know which step gave each change."""

from collections.abc import Iterable, Sequence

import numpy as np

from fyke.columns.blocks import blocks_of
from fyke.model.changes import Output
from fyke.runtime.batch.kernels.ordering import count_earlier
from fyke.runtime.batch.moments import TIMER, Moments, firsts_in
from fyke.runtime.batch.report import Report, interleaved
from fyke.runtime.batch.root import Arrivals
from fyke.runtime.batch.rows import Stop
from fyke.runtime.batch.runtime import BatchRuntime


class PlacingBatchRuntime(BatchRuntime):
    _firsts: Moments
    """Of each step in the batch at hand."""

    def _finish(self, arrivals: Arrivals, results: Iterable[Report]) -> Report:
        if arrivals.packets:
            self._firsts = arrivals.packets[0]
        else:
            steps = arrivals.places.steps()
            self._firsts = steps.take(np.flatnonzero(firsts_in(steps)))
        return super()._finish(arrivals, results)

    def _merged(self, reports: Sequence[Report], stop: Stop | None) -> Output:
        whole = Report()
        for report in reports:
            whole.extend(report)
        # Or `merged` would, and its blocks would no longer be those of the parts.
        whole.blocks = interleaved(whole.blocks, len(self._program.rules), map)
        output = super()._merged([whole], stop)
        output.places = places = np.empty((len(output.changes), 2), np.int64)
        for part, block in zip(whole.blocks, blocks_of(output.changes).blocks, strict=True):
            time, tie = (np.ascontiguousarray(each, np.int64) for each in part.keys[:2])
            step = count_earlier(*self._firsts, time, 0, tie + 1) - 1
            places[block.position] = np.stack([time, np.where(tie < TIMER, step, -1)], axis=1)
        return output
