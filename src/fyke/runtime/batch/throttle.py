"""A rule's throttle. It keeps a key only while that key's time runs."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Ints, Mask
from fyke.model.rules import Throttle
from fyke.model.times import DAWN
from fyke.model.types import INT
from fyke.runtime.batch import memory
from fyke.runtime.batch.column import Column, arrow_of, first_errors, raised
from fyke.runtime.batch.consumption.marks import Marks
from fyke.runtime.batch.evaluation import evaluate
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.kernels.throttling import let_through
from fyke.runtime.batch.key_table import first_of_each
from fyke.runtime.batch.keys import Keys, keys_of
from fyke.runtime.batch.state.tables import column_in
from fyke.runtime.batch.store import Store
from fyke.runtime.batch.tokens import Tokens
from fyke.runtime.snapshots.contents import TIME, Table


class Throttler:
    def __init__(self, throttle: Throttle, lasting: bool = False) -> None:
        """Only a `lasting` one can be exported."""
        self.marks = Marks()
        """For each key, when its time started."""
        self._throttle, self._kept = throttle, 0
        self._keys = Store() if lasting else None
        """The parts of each key, by its code."""

    def run(self, matches: Tokens, clock: int) -> Tokens:
        """Of matches in the order of firing: those that it lets through, and the failed ones."""
        throttle = self._throttle
        parts = [evaluate(each, matches) for each in throttle.key]
        matches = matches.failing(first_errors(*(column.failed for column in parts)))
        sound = None if matches.failed is None else ~raised(matches.failed)
        codes, duration = self._codes(parts, len(matches), sound), throttle.duration
        passes = let_through(
            codes,
            matches.now().time,
            self.marks.flags,
            self.marks.times,
            duration,
            throttle.extends,
        )
        if len(self.marks) >= max(memory.COMPACT_FROM, 2 * self._kept):
            oldest = max(clock - duration, DAWN)
            if self._keys:
                self._keys.rearrange(0, self.marks.current(oldest))
            self.marks = self.marks.since(oldest)
            self._kept = len(self.marks)
        return matches if passes.all() else matches.take(np.flatnonzero(passes))

    def export(self, clock: int) -> Table | None:
        assert self._keys
        if not len(rows := self.marks.current(max(clock - self._throttle.duration, DAWN))):
            return None
        keys, parts = Facts(self._keys, len(rows), rows), enumerate(self._throttle.key)
        columns = {str(n): keys.column(str(n)).to_arrow(each.type) for n, each in parts}
        return pa.table(columns | {TIME: arrow_of(self.marks.times[rows])})

    def restore(self, throttled: Table) -> None:
        """Of the times of one key, the latest counts."""
        parts = [column_in(throttled, str(n), e.type) for n, e in enumerate(self._throttle.key)]
        codes, times = self._codes(parts, len(throttled)), column_in(throttled, TIME).values
        self.marks.flags[codes], self.marks.times[codes] = 1, times
        np.maximum.at(self.marks.times, codes, times)

    def _codes(self, parts: Sequence[Column], size: int, sound: Mask | None = None) -> Ints:
        typed = [(column, e.type) for column, e in zip(parts, self._throttle.key, strict=True)]
        keys = keys_of(typed or [(Column(np.zeros(size, np.int64)), INT)], nulls_equal=True)
        codes = self.marks.codes(Keys(keys.packed, sound))
        if self._keys and len(new := first_of_each(codes, self._keys.size)):
            self._keys.append(len(new), {str(n): each.take(new) for n, each in enumerate(parts)})
        return codes
