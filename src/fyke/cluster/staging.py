"""A run over input that only the driver can read. Ingress leaves its steps in files for the
executors, and the output comes back in order, a slice of time at a time."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import partial, reduce
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from fyke.cluster.loads import CHANGES, PRINTED, REJECTS, Load, Totals
from fyke.cluster.merging import in_firing_order
from fyke.cluster.parcels import Parcel
from fyke.cluster.passes import Deployable, Orders, Passes
from fyke.cluster.spark_loads import SparkLoads, is_local, mapped, payloads_in
from fyke.cluster.tasks import Course, Task
from fyke.columns.blocks import Blocks
from fyke.model.rejects import Reject
from fyke.model.times import DAWN

_WORTH_A_TASK = 50_000
"""So many places repay the start of another Python process."""
_AT_A_TIME = 200_000
"""About so many records of output are fetched together."""
_UPLOAD = 64 << 20


class StagedRun:
    def __init__(self, job: Deployable) -> None:
        self._job, self._deployment = job, job.deployed()
        self._folder = tempfile.TemporaryDirectory(prefix="fyke-spark-")
        self._times: list[int] = []
        self._cluster: SparkLoads | None = None
        self.places = 0
        self.totals = Totals()

    def add(self, parcel: Parcel) -> None:
        """In stream order."""
        Path(self._folder.name, str(len(self._times))).write_bytes(self._deployment.pack(parcel))
        self._times.append(int(parcel.batch.clock[0]))
        self.places += len(parcel)

    def output(
        self, spark: SparkSession, drain: bool, ordered: bool
    ) -> Iterator[Blocks | Reject | str]:
        """Runs the rules, and gives their changes, their errors and what they printed."""
        tasks = 1 + self.places // _WORTH_A_TASK
        few = min(tasks, spark.sparkContext.defaultParallelism) if is_local(spark) else None
        cluster = self._cluster = SparkLoads(spark, self._deployment.layout.size, few)
        slices = sorted({DAWN, *self._times})
        orders = Orders(self._job, Course(slices=slices), keeps_prints=True)
        if few:
            numbers = spark.range(len(self._times), numPartitions=few)
            routed = mapped(numbers, orders, partial(_from_files, self._folder.name))
        else:
            routed = mapped(self._uploaded(spark), orders, _from_payloads)
        loads, self.totals = Passes(cluster, self._deployment, orders).finish(routed, drain)

        tally, failure = self.totals.tally, self.totals.failure
        rows = loads.where(sql.col("topic").isin(CHANGES, REJECTS, PRINTED))
        count = tally.added.total() + tally.withdrawn.total() + self.totals.counts.rejected.total()
        groups: Iterable[Iterable[Any]]
        if count <= _AT_A_TIME:
            groups = [rows.collect()]
        elif ordered or tally.withdrawn:
            parts = min(1 + count // _AT_A_TIME, len(slices) + 1)
            part = sql.floor(sql.col("bucket") / (len(slices) + 1) * parts).cast("int")
            rows = rows.repartitionById(parts, part).sortWithinPartitions("bucket")
            groups = (own for _, own in groupby(rows.toLocalIterator(), lambda row: row.bucket))
        else:
            groups = ([row] for row in rows.toLocalIterator())
        for group in groups:
            yield from self._opened(group, failure and failure.key)
        if failure:
            raise failure.error()

    def close(self) -> None:
        self._folder.cleanup()
        if self._cluster:
            self._cluster.close()

    def _opened(self, rows: Iterable[Any], below: bytes | None) -> Iterator[Blocks | Reject | str]:
        found: dict[int, list[Any]] = {CHANGES: [], REJECTS: []}
        for row in rows:
            if row.topic == PRINTED:
                yield self._deployment.unpack(row.payload)
            else:
                found[row.topic] += self._deployment.unpack(row.payload)
        rejects = sorted(found[REJECTS], key=lambda pair: pair[0])
        yield from (each for key, each in rejects if below is None or key < below)
        yield in_firing_order(found[CHANGES], below)

    def _uploaded(self, spark: SparkSession) -> DataFrame:
        """Executors elsewhere cannot read the files, so each part is handed to one to keep."""
        parts, held, size = [], [], 0
        for number in range(len(self._times)):
            held.append(Path(self._folder.name, str(number)).read_bytes())
            if (size := size + len(held[-1])) >= _UPLOAD or number == len(self._times) - 1:
                table = pa.table({"payload": pa.array(held, pa.binary())})
                parts.append(spark.createDataFrame(table).localCheckpoint())
                held, size = [], 0
        return reduce(DataFrame.union, parts or [spark.createDataFrame([], "payload binary")])


def _from_files(folder: str, task: Task, batches: Iterable[Any]) -> Iterator[Load]:
    for number in (each for batch in batches for each in batch["id"].to_pylist()):
        yield from task.send(task.deployment.unpack(Path(folder, str(number)).read_bytes()))


def _from_payloads(task: Task, batches: Iterable[Any]) -> Iterator[Load]:
    for payload in payloads_in(batches):
        yield from task.send(task.deployment.unpack(payload))
