"""The output of a bounded run. The executors keep it as loads, and spread them when asked."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from fyke.cluster import frames
from fyke.cluster.job import Job
from fyke.cluster.loads import CHANGES, REJECTS
from fyke.cluster.spark_loads import payloads_in
from fyke.io.writers.layout import field_types
from fyke.model.errors import UsageError
from fyke.model.types import ANY, STRING, Type
from fyke.session.outputs import OutputCatalogue
from fyke.session.stats import Stats
from fyke.spark.results import Results

_ORDER = "@order"


class BoundedResults(Results):
    def __init__(
        self,
        loads: DataFrame,
        job: Job,
        catalogue: OutputCatalogue,
        fields: Mapping[str, Mapping[str, set[Type]]],
        stats: Stats,
        ordered: bool,
        release: Callable[[], None],
    ) -> None:
        self._loads, self._job, self._catalogue, self._fields = loads, job, catalogue, fields
        self._stats, self._ordered, self._release = stats, ordered, release

    def __repr__(self) -> str:
        stats = self.stats()
        changes = sum(stats.added.values()) + sum(stats.withdrawn.values())
        return (
            f"<fyke.spark.Results: {changes:,} changes, {sum(stats.rejected.values()):,} rejects>"
        )

    def _table(self, name: str) -> DataFrame:
        foreseen = field_types(self._catalogue.types.get(name, ()))
        fields = {field: kinds - {ANY} for field, kinds in foreseen.items()}
        for field, kinds in self._fields.get(name, {}).items():
            fields[field] = fields.get(field, set()) | kinds
        layout = {**frames.layout_of(fields), "@op": STRING}
        columns = [(field, frames.spark_arrow_type(kind)) for field, kind in layout.items()]
        schema = from_arrow_schema(pa.schema(columns))
        has_withdrawals = name in self.stats().withdrawn
        rows = self._rows(CHANGES, partial(_of_type, name, layout), schema, has_withdrawals)
        if has_withdrawals:
            # An id can be added again after its withdrawal, so only the last one counts.
            gone = sql.max(sql.when(rows["@op"] == "-", rows[_ORDER])).over(
                Window.partitionBy("@id")
            )
            lasts = sql.coalesce(rows[_ORDER] > gone, sql.lit(True))
            rows = rows.withColumn("@lasts", lasts).where("`@lasts`").drop("@lasts")
        return self._shown(rows.drop("@op"))

    @property
    def changes(self) -> DataFrame:
        return self._shown(self._rows(CHANGES, _changes, _parsed(frames.CHANGES_SCHEMA)))

    @property
    def rejects(self) -> DataFrame:
        return self._shown(self._rows(REJECTS, _rejects, _parsed(frames.REJECTS_SCHEMA)))

    @property
    def messages(self) -> DataFrame:
        raise UsageError("only a stream has messages; on bounded input, read changes and rejects")

    def stats(self) -> Stats:
        return self._stats

    def close(self) -> None:
        self._release()

    def _rows(
        self,
        topic: int,
        spread: Callable[[Any], Iterable[tuple[Any, Any]]],
        schema: StructType,
        keyed: bool = False,
    ) -> DataFrame:
        job, keyed = self._job, keyed or self._ordered

        def on_partition(batches: Iterable[Any]) -> Iterator[Any]:
            for payload in payloads_in(batches):
                for batch, keys in spread(job.deployed().unpack(payload)):
                    yield batch.append_column(_ORDER, keys.cast(pa.binary())) if keyed else batch

        own = self._loads.where(f"topic = {topic}")
        return own.mapInArrow(on_partition, schema.add(_ORDER, "binary") if keyed else schema)

    def _shown(self, rows: DataFrame) -> DataFrame:
        return (rows.orderBy(_ORDER) if self._ordered else rows).drop(_ORDER)


def _parsed(schema: str) -> StructType:
    parsed = StructType.fromDDL(schema)
    assert isinstance(parsed, StructType)
    return parsed


def _of_type(name: str, layout: frames.Layout, changes: Any) -> Iterator[tuple[Any, Any]]:
    for block, keys in changes:
        if name in (names := block.origins.type_names):
            if len(names) > 1:
                rows = np.flatnonzero(block.type_numbers() == names.index(name))
                block, keys = block.take(rows), keys.take(rows)
            yield pa.record_batch(frames.table_rows(block, layout)), keys


def _changes(changes: Any) -> Iterator[tuple[Any, Any]]:
    return ((frames.change_rows(block), keys) for block, keys in changes)


def _rejects(rejects: Any) -> Iterator[tuple[Any, Any]]:
    keys = pa.array([key for key, _ in rejects], pa.binary())
    yield frames.reject_rows(each for _, each in rejects), keys
