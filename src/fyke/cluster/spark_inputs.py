"""Bounded DataFrames in, routed loads out. A row's position is its place in `collect()`, from 1."""

import logging
import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import to_arrow_schema

from fyke.cluster import independence
from fyke.cluster.job import Deployment
from fyke.cluster.loads import SCHEMA, UNREAD, UNSIFTED, Load
from fyke.cluster.passes import Orders
from fyke.cluster.pushdown import Pushdown, column_name, pushdown
from fyke.cluster.reading import POSITION, Share, in_order, read_share, reference, sift
from fyke.cluster.shipping import received, shipped
from fyke.cluster.spark_loads import SparkLoads, batches_of, mapped
from fyke.cluster.tasks import Task
from fyke.ingress import Source
from fyke.ingress.bookmarks import Bookmarks
from fyke.ingress.headers import check_header
from fyke.model.types import FactType

_ROW_BITS = 33
"""Spark's `monotonically_increasing_id` has the number of the partition above these."""
_UNSTEADY = ("Exchange", "JDBC")

_log = logging.getLogger("fyke")


class _Survey(NamedTuple):
    """What one pass inside the JVM tells of a table."""

    frame: DataFrame
    """With `id`, and less the rows that nothing needs."""
    before: dict[int, int]
    """By partition, the rows of the earlier ones."""
    rows: int
    has_open_spelling: bool


class Inputs:
    def __init__(
        self, spark: SparkSession, cluster: SparkLoads, deployment: Deployment, orders: Orders
    ) -> None:
        self._spark, self._cluster, self._deployment = spark, cluster, deployment
        self._orders = orders
        self.rows = 0
        """Those that no ingress has counted."""
        self.is_all_events = False

    def routed(self, sources: Sequence[Source], facts: Sequence[Source]) -> DataFrame:
        reasons = (self._obstacle(each) for each in sources)
        reason = next(filter(None, reasons), "")
        surveys = [] if reason else list(map(self._survey, sources))
        if any(each.has_open_spelling for each in surveys):
            reason = "times are text that is not ISO 8601; give the type a format= with the year"
        if reason or not sources:
            if any(isinstance(each.data, DataFrame) for each in sources):
                _log.warning("one Spark task reads all the input, since %s", reason)
            return self._read_whole(sources, facts)

        self.rows, labels, parts = sum(each.rows for each in surveys), Bookmarks(), []
        starts, has_ids = accumulate((each.rows for each in surveys), initial=0), False
        for source, survey, start in zip(sources, surveys, starts, strict=False):
            name, columns = str(source.type), list(_columns(source))
            share = Share(name, labels.label(name), start, self._has_ids(source))
            work = partial(_read_partition, share, columns, survey.before)
            parts.append(mapped(survey.frame, self._orders, work))
            has_ids |= share.has_ids
        loads = reduce(DataFrame.union, parts)
        if has_ids:
            loads = self._cluster.shuffled(loads, UNSIFTED, self._orders, sift)
        program = self._deployment.program
        # Productions can fire in the first step, even if it is empty.
        self.is_all_events = not (facts or program.facts or program.productions)
        return loads if self.is_all_events else loads.union(self._read_whole((), facts))

    def _obstacle(self, source: Source) -> str:
        if not isinstance(source.data, DataFrame):
            return "an input is not a Spark DataFrame"
        if len(_columns(source)) < len(source.data.columns):
            return "two columns have one name"
        return independence.obstacle(self._deployment, source.type, _columns(source))

    def _kind(self, source: Source) -> FactType:
        return self._deployment.program.types[str(source.type)]

    def _has_ids(self, source: Source) -> bool:
        return self._kind(source).id is not None or "@id" in _columns(source)

    def _pushdown(self, source: Source) -> Pushdown | None:
        """An event that is dropped could be the first delivery of one that is not."""
        kind, deployment = self._kind(source), self._deployment
        if self._has_ids(source) or any(each.needs_all(kind.name) for each in deployment.routers):
            return None
        alphas = (each for team in deployment.layout.teams for each in team.alphas)
        filters = [each.tests for each in alphas if each.type == kind.name]
        return pushdown(kind, _columns(source), filters) if filters else None

    def _survey(self, source: Source) -> _Survey:
        assert isinstance(source.data, DataFrame)
        kind, columns, pushed = self._kind(source), _columns(source), self._pushdown(source)
        check_header(kind, columns, kind.name)
        frame = _steady(source.data).toDF(*map(column_name, range(len(columns))))
        frame = frame.withColumn("id", sql.monotonically_increasing_id())
        spelling = " OR ".join(independence.open_spellings(kind, columns))
        asked = [f"bool_or({spelling}) AS open"] if spelling else []
        if pushed and self._deployment.layout.follows_the_clock:
            asked += (f"{e}({pushed.time}) AS {e}_time" for e in ("min", "max"))
            asked += (f"{e}_by(id, {pushed.time}) AS {e}_id" for e in ("min", "max"))
        found = _summed(frame, asked) if asked else _counted(frame)
        if pushed:
            # The first and the last event are kept for the clock's sake.
            timed = [each for each in found if each.get("min_time") is not None]
            ends = [min(timed, key=lambda e: e["min_time"])["min_id"]] if timed else [-1]
            ends += [max(timed, key=lambda e: e["max_time"])["max_id"]] if timed else []
            kept = f"{pushed.wanted} OR id IN ({', '.join(map(str, ends))})"
            frame = frame.where(f"{kept} OR ({pushed.time}) IS NULL")
        starts = list(accumulate((each["rows"] for each in found), initial=0))
        before = {each["partition"]: start for each, start in zip(found, starts, strict=False)}
        return _Survey(frame, before, starts[-1], any(each.get("open") for each in found))

    def _read_whole(self, sources: Sequence[Source], facts: Sequence[Source]) -> DataFrame:
        """One task gets all the tables, and gives them to ingress as one machine would."""
        parts = [self._spark.sql(f"SELECT {UNREAD} topic, 0 bucket, X'' payload")]
        listed = []
        for number, source in enumerate((*facts, *sources)):
            if isinstance(frame := source.data, DataFrame):
                self._cluster.adapts = True
                numbered = frame.toDF(*map(column_name, range(len(frame.columns))))
                parts.append(numbered.mapInArrow(partial(_unread, number), SCHEMA))
                source = replace(source, data=to_arrow_schema(frame.schema, timezone="UTC"))
            listed.append(source)
        work = partial(_read_all, shipped(listed), len(facts))
        return self._cluster.shuffled(reduce(DataFrame.union, parts), UNREAD, self._orders, work)


def _columns(source: Source) -> dict[str, str]:
    assert isinstance(source.data, DataFrame)
    return dict(source.data.dtypes)


def _summed(frame: DataFrame, asked: Sequence[str]) -> list[dict[str, Any]]:
    """For each `partition` that has any, in order: its `rows`, and those aggregates."""
    groups = frame.groupBy(sql.shiftright("id", _ROW_BITS).alias("partition"))
    found = groups.agg(*map(sql.expr, ("count(*) AS rows", *asked))).collect()
    return [each.asDict() for each in sorted(found)]


def _counted(frame: DataFrame) -> list[dict[str, Any]]:
    """Only the `rows` of each `partition`, in one job with no shuffle.

    `zipWithIndex` counts all partitions but the last, so one is added.
    """
    frames = frame.select("id"), frame.sparkSession.range(0, 1, numPartitions=1)
    own, last = (each._jdf.queryExecution().toRdd() for each in frames)
    starts = (each.startIndex() for each in own.union(last).zipWithIndex().getPartitions())
    return [{"partition": n, "rows": b - a} for n, (a, b) in enumerate(pairwise(starts))]


def _steady(frame: DataFrame) -> DataFrame:
    """It is read twice, and must have its rows in the same places both times."""
    query = frame._jdf.queryExecution()
    steps = query.executedPlan().toString()
    is_steady = query.optimizedPlan().deterministic() and not any(w in steps for w in _UNSTEADY)
    return frame if is_steady or frame.is_cached else frame.localCheckpoint(eager=False)


def _read_partition(
    share: Share, names: list[str], before: dict[int, int], task: Task, batches: Iterable[Any]
) -> Iterator[Load]:
    starts = np.zeros(max(before, default=0) + 1, np.int64)
    starts[list(before)] = list(before.values())

    def placed(batch: Any) -> Any:
        ids = batch["id"].to_numpy()
        positions = starts[ids >> _ROW_BITS] + (ids & ((1 << _ROW_BITS) - 1)) + 1
        return pa.record_batch([*batch.columns[:-1], positions], [*names, POSITION])

    return read_share(task, share, map(placed, batches))


def _unread(number: int, batches: Iterable[Any]) -> Iterator[Any]:
    from pyspark import TaskContext

    context = TaskContext.get()
    assert context
    places = (((number, context.partitionId(), n), batch) for n, batch in enumerate(batches))
    return batches_of(Load(UNREAD, 0, pickle.dumps(each)) for each in places)


def _read_all(
    listed: bytes, facts: int, task: Task, _: int, payloads: Iterable[bytes]
) -> Iterator[Load]:
    pieces = sorted((pickle.loads(each) for each in payloads if each), key=lambda each: each[0])
    sources: list[Source] = received(listed)
    for number, source in enumerate(sources):
        if isinstance(schema := source.data, pa.Schema):
            own = [batch for place, batch in pieces if place[0] == number]
            table = pa.Table.from_batches(own) if own else schema.empty_table()
            sources[number] = replace(source, data=table.rename_columns(schema.names))
    program, ingress = task.deployment.program, task.ingress
    for parcels in (
        reference(ingress, program, sources[:facts]),
        in_order(ingress, program, sources[facts:]),
    ):
        for parcel in parcels:
            yield from task.send(parcel)
            yield from task.rejects()
