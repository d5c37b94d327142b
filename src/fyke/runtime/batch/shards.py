"""The batch runtime as one of several, each of which has a share of the keys."""

from collections.abc import Mapping, Sequence

import numpy as np

from fyke.columns.arrays import Ints
from fyke.columns.blocks import Block
from fyke.model.changes import Output
from fyke.model.expressions import Expr
from fyke.network.dress import DStream
from fyke.network.nodes import SELF, Network
from fyke.runtime.batch.compiled import CompiledComponent
from fyke.runtime.batch.evaluation import evaluate_key
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.kernels.sharding import shards_of
from fyke.runtime.batch.queries import ColumnQueries
from fyke.runtime.batch.report import Keyed, Report
from fyke.runtime.batch.rows import Stop
from fyke.runtime.batch.runtime import BatchRuntime
from fyke.runtime.batch.tokens import tokens_of
from fyke.runtime.batch.worker import Worker


def shard_numbers(key: Expr, facts: Facts, shards: int) -> Ints:
    """Keys that `value_key` makes equal are in one shard, in every process; nulls and NaNs are in
    the first."""
    keys, _ = evaluate_key([key], tokens_of(SELF, facts))
    found = shards_of(*keys.packed, shards)
    return found if keys.valid is None else found * keys.valid


def shares(key: Expr, facts: Facts, shards: int) -> list[Ints]:
    """The rows of each shard, ascending."""
    numbers = shard_numbers(key, facts, shards)
    order = np.argsort(numbers.astype(np.uint16), kind="stable")
    return np.split(order, np.cumsum(np.bincount(numbers, minlength=shards))[:-1])


class ShardRuntime(BatchRuntime):
    """An alpha node in `keys` passes only this shard's facts, whatever else it is given."""

    def __init__(
        self,
        network: Network,
        keys: Mapping[int, Expr],
        shard: int,
        shards: int,
        firing_limit: int,
        now: int | None,
        match_limit: int,
        lasting: bool,
    ) -> None:
        super().__init__(network, 1, firing_limit, True, now, match_limit, lasting)
        self._share = keys, shard, shards
        self.reports: Sequence[Report] = ()
        """Of the last batch: its output, with the keys that place it among the other shards'."""
        self.stop: Stop | None = None

    def _merged(self, reports: Sequence[Report], stop: Stop | None) -> Output:
        self.reports, self.stop = reports, stop
        return super()._merged(reports, stop)

    def _interleaved(self, blocks: list[Keyed[Block]]) -> list[Keyed[Block]]:
        return blocks  # Other shards' rows come between them.

    def _hire(self, component: CompiledComponent) -> list[Worker]:
        if self._share[2] == 1:
            return super()._hire(component)
        return [_ShardWorker(component, *self._share, self._match_limit, self.queries)]


class _ShardWorker(Worker):
    def __init__(
        self,
        component: CompiledComponent,
        keys: Mapping[int, Expr],
        shard: int,
        shards: int,
        match_limit: int,
        queries: ColumnQueries,
    ) -> None:
        super().__init__(component, shard, shards, match_limit, queries)
        self._keys = keys

    def _own(self, stream: DStream, facts: Facts | None) -> Facts | None:
        if not facts or stream.id not in self._keys:
            return facts
        own = shard_numbers(self._keys[stream.id], facts, self._shards) == self._shard
        return facts if own.all() else facts.take(np.flatnonzero(own))
