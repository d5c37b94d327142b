"""Runs the stages of a family whose members have the very same filters, and differ by a threshold.

The stages before the threshold run once for all. A token then goes on once for each member that
bisection cannot rule out, and the remaining stages judge it as that member's.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.model.expressions import Apply
from fyke.model.types import BOOL
from fyke.network.dress import TerminalDCluster
from fyke.network.merging import Fan
from fyke.network.nodes import MEMBER
from fyke.runtime.batch.column import Column
from fyke.runtime.batch.evaluation import evaluate
from fyke.runtime.batch.facts import Columns, Facts
from fyke.runtime.batch.index import Ranges
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.stages import Stages
from fyke.runtime.batch.tokens import Tokens


class _SomeStages(Stages):
    def __init__(self, cluster: TerminalDCluster, part: slice) -> None:
        super().__init__(cluster)
        self._stages = self._stages[part]


class FannedStages:
    def __init__(self, cluster: TerminalDCluster, fan: Fan, constants: Columns, size: int) -> None:
        """`constants` has a row for each of the `size` members."""
        self._before = _SomeStages(cluster, slice(fan.stage))
        self._after = _SomeStages(cluster, slice(fan.stage, None))
        self._table = Columns({**constants.columns, MEMBER: Column(np.arange(size))})
        self._order = np.array(fan.threshold.order) if fan.threshold else np.arange(size)
        self._test = Apply("tolerate", (fan.threshold.comparison,), BOOL) if fan.threshold else None

    def run(self, tokens: Tokens, memories: Mapping[int, Memory]) -> Iterator[Tokens]:
        """The matches, in bounded chunks. The variable `MEMBER` says whose each is."""
        if tokens := self._before.run(tokens, memories)[0]:
            for _, owners, members in self._candidates(tokens).pairs():
                own = self._bound(tokens.take(owners), members)
                if own and (matches := self._after.run(own, memories)[0]):
                    yield matches

    def _candidates(self, tokens: Tokens) -> Ranges:
        """For each token, a range of the members in order of threshold."""
        size = len(self._order)
        lows, highs = np.zeros(len(tokens), np.int64), np.full(len(tokens), size - 1)
        first, last = self._passes(tokens, lows), self._passes(tokens, highs)
        rows = np.flatnonzero(first != last)
        tokens, low, high, side = tokens.take(rows), lows[rows], highs[rows], first[rows]
        while (high - low > 1).any():
            middle = (low + high) // 2
            is_as_first = self._passes(tokens, middle) == side
            low, high = np.where(is_as_first, middle, low), np.where(is_as_first, high, middle)
        borders = np.zeros_like(lows)
        borders[rows] = high
        return Ranges(self._order, np.where(first, 0, borders), np.where(last, size, borders))

    def _passes(self, tokens: Tokens, positions: Ints) -> Mask:
        if self._test is None:
            return np.ones(len(tokens), np.bool_)
        return evaluate(self._test, self._bound(tokens, self._order[positions])).is_true()

    def _bound(self, tokens: Tokens, members: Ints) -> Tokens:
        return tokens.bound(MEMBER, Facts(self._table, len(members), members))
