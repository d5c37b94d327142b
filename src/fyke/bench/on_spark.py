"""Runs SONA on Spark, from Parquet files in a folder that the executors must be able to read."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from uuid import uuid4

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

import fyke.spark
from fyke.bench.figures import Figures, Stage, Stopwatch
from fyke.bench.flowers import START, Flowers
from fyke.bench.sona import FLOWER, RESULT, Sona
from fyke.session import RuleSet

_FILES = 8
_DELIVERIES = 4
"""At a set rate, so many files come each second."""


class OnSpark:
    def __init__(self, spark: SparkSession, sona: Sona, rules: RuleSet, folder: Path) -> None:
        self._spark, self._sona, self._rules, self._folder = spark, sona, rules, folder

    def warmed_up(self) -> Callable[[], Figures]:
        sona = self._sona
        cores = self._spark.sparkContext.defaultParallelism
        self._spark.conf.set("spark.sql.shuffle.partitions", cores)
        if rate := sona.s:
            self._at_a_rate(replace(sona, d=max(rate, sona.least(1)), solutions=1))
            return lambda: self._at_a_rate(sona)
        files = [path for path, _ in self._written(sona, -(-sona.d // _FILES))]
        self._at_once(files[0].parent)
        return lambda: self._at_once(files[0].parent)

    def _written(self, sona: Sona, size: int) -> list[tuple[Path, int]]:
        """The files, each with the number of flowers up to its end."""
        folder, flowers, files = Path(mkdtemp(dir=self._folder)), Flowers(sona), []
        for first in range(0, sona.d, size):
            files.append((folder / f"{first:015}.parquet", min(first + size, sona.d)))
            flowers.write(files[-1][0], first, files[-1][1])
        return files

    def _at_once(self, folder: Path) -> Figures:
        self._spark.sparkContext.setJobGroup(group := uuid4().hex, "SONA")
        watch, flowers = Stopwatch(), self._spark.read.parquet(folder.as_uri())
        with fyke.spark.run(self._rules, {FLOWER: flowers}) as results:
            varieties = [row.variety for row in results.table(RESULT).select("variety").collect()]
            return Figures("spark", watch.seconds, varieties, stages=tuple(self._stages(group)))

    def _at_a_rate(self, sona: Sona) -> Figures:
        """The files are made beforehand, and each is moved in when its last flower is due."""
        rate = sona.s or sona.d
        files = self._written(sona, -(-rate // _DELIVERIES))
        inbox, checkpoint = (Path(mkdtemp(dir=self._folder)) for _ in range(2))
        found: list[tuple[int, float]] = []

        def note(plans: DataFrame, _: int) -> None:
            rows = plans.selectExpr("variety", "unix_micros(`@end`)").collect()
            found.extend((variety, watch.seconds - (end - START) / 1e6) for variety, end in rows)

        # Spark starts a query's operators and stores in its first micro-batch, which needs a file.
        Flowers(sona).write(inbox / "empty.parquet", 0, 0)
        reader = self._spark.readStream.schema(from_arrow_schema(Flowers(sona).schema))
        flowers = reader.parquet(inbox.as_uri())
        plans = fyke.spark.run(self._rules, {FLOWER: flowers}).table(RESULT)
        writer = plans.writeStream.foreachBatch(note)
        query = writer.option("checkpointLocation", checkpoint.as_uri()).start()
        try:
            query.processAllAvailable()
            watch = Stopwatch()
            for path, stop in files:
                time.sleep(max(0, stop / rate - watch.seconds))
                os.utime(path)  # Spark takes files in the order of these times.
                path.rename(inbox / path.name)
            query.processAllAvailable()
            seconds = watch.seconds
        finally:
            query.stop()
        return Figures("spark", seconds, [each for each, _ in found], [each for _, each in found])

    def _stages(self, group: str) -> Iterator[Stage]:
        context: Any = self._spark.sparkContext
        scala, tracker = context._jsc.sc(), context.statusTracker()
        scala.listenerBus().waitUntilEmpty()
        jobs = map(tracker.getJobInfo, tracker.getJobIdsForGroup(group))
        for id in sorted({id for job in jobs for id in job.stageIds}):
            stage = scala.statusStore().lastStageAttempt(id)
            if count := stage.numCompleteTasks():
                tasks = scala.statusStore().taskList(id, stage.attemptId(), count)
                seconds = [tasks.apply(n).duration().get() / 1e3 for n in range(tasks.size())]
                shuffled = stage.shuffleReadBytes(), stage.shuffleWriteBytes()
                yield Stage(count, sum(seconds), max(seconds), *shuffled)
