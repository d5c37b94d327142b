"""Loads as a Spark DataFrame: the thin wrappers around the plain tasks."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from fyke.cluster.loads import SCHEMA, TOTALS, Load
from fyke.cluster.passes import Orders, Work
from fyke.cluster.tasks import Task
from fyke.cluster.workers import settle
from fyke.planner.stages import HOME

_ARROW = pa.schema([("topic", pa.int32()), ("bucket", pa.int32()), ("payload", pa.binary())])
_BATCH_BYTES = 8 << 20
_ADAPTIVE = "spark.sql.adaptive.enabled"


def batches_of(loads: Iterable[Load]) -> Iterator[Any]:
    held, size = [], 0
    for load in loads:
        held.append(load)
        if (size := size + len(load.payload)) >= _BATCH_BYTES:
            yield pa.record_batch(list(zip(*held, strict=True)), schema=_ARROW)
            held, size = [], 0
    if held:
        yield pa.record_batch(list(zip(*held, strict=True)), schema=_ARROW)


def payloads_in(batches: Iterable[Any]) -> Iterator[bytes]:
    return (each.as_py() for batch in batches for each in batch["payload"])


def mapped(
    frame: DataFrame, orders: Orders, work: Callable[[Task, Iterable[Any]], Iterable[Load]]
) -> DataFrame:
    """The loads that the work makes of each partition's batches."""

    def on_partition(batches: Iterable[Any]) -> Iterator[Any]:
        settle()
        return batches_of(orders.carry_out(lambda task: work(task, batches)))

    return frame.mapInArrow(on_partition, SCHEMA)


def is_local(spark: SparkSession) -> bool:
    return str(spark.sparkContext.master).startswith("local")


@contextmanager
def unless_set(spark: SparkSession, name: str, value: int | bool) -> Iterator[None]:
    """The session has that setting for a while, if the user has not chosen one."""
    if is_open := spark.conf.get(name, None) is None:
        spark.conf.set(name, value)
    try:
        yield
    finally:
        if is_open:
            spark.conf.unset(name)


class SparkLoads:
    """A `passes.Cluster`."""

    def __init__(self, spark: SparkSession, buckets: int, partitions: int | None = None) -> None:
        """A task costs more than a bucket does, so one machine gets only one for each core."""
        cores = spark.sparkContext.defaultParallelism if is_local(spark) else buckets
        self.partitions = min(partitions or cores, buckets)
        self.held: list[DataFrame] = []
        self.adapts = False
        """Whether Spark may plan again as it runs. That helps only a shuffle of the user's."""

    def shuffled(self, loads: DataFrame, topic: int, orders: Orders, work: Work) -> DataFrame:
        def on_group(
            key: tuple[pa.Scalar, ...], batches: Iterator[pa.RecordBatch]
        ) -> Iterator[pa.RecordBatch]:
            if key[0].as_py() != topic:
                return batches
            settle()
            bucket, payloads = key[1].as_py(), payloads_in(batches)
            return batches_of(orders.carry_out(lambda task: work(task, bucket, payloads)))

        # Spark's own hash would put two of a few buckets in one partition, and none in another.
        dealt = loads.repartitionById(self.partitions, "bucket")
        grouped: Any = dealt.groupBy("topic", "bucket")
        result: DataFrame = grouped.applyInArrow(on_group, SCHEMA)
        return result

    def of_home(self, loads: DataFrame) -> tuple[DataFrame, DataFrame]:
        is_home = (sql.col("topic") == 0) & (sql.col("bucket") == HOME)
        return loads.where(is_home), loads.where(~is_home)

    def joined(self, first: DataFrame, second: DataFrame) -> DataFrame:
        return first.union(second)

    def kept(self, loads: DataFrame) -> tuple[DataFrame, list[bytes]]:
        # Adaptive execution plans again after each stage, and fills the cache in a job of its own.
        with unless_set(loads.sparkSession, _ADAPTIVE, self.adapts):
            self.held.append(loads := loads.persist(StorageLevel.MEMORY_AND_DISK))
            totals = loads.where(f"topic = {TOTALS}")
            totals._jdf.queryExecution().executedPlan()
        return loads, [bytes(row.payload) for row in totals.collect()]

    def close(self) -> None:
        while self.held:
            self.held.pop().unpersist()
