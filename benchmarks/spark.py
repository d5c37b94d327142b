"""The rows on Spark: beside a join in Spark SQL, over executor counts, and its response time."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import TYPE_CHECKING, Any

from pyarrow import parquet

import fyke
from benchmarks import sona, streams
from benchmarks.report import Row, Settings, rate
from benchmarks.trials import BenchmarkError, Run, Trial, compare
from benchmarks.workloads import RESULT, WORKLOADS
from fyke.bench.sona import Sona
from fyke.cli.spark.start import quiet_spark
from fyke.cluster.sessions import check_installed, check_java
from fyke.session.options import BUCKETS

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

FLOOR = 0.6
CORES = 2
SHAPE = (20, 20, 19)
MODELLED = (2, 4, 8, 16, 24)
JOIN = """
    select large.card, large.amount
    from {payments} tiny join {payments} large on large.card = tiny.card
    where tiny.amount < 2 and large.amount > 500
        and large.ts > tiny.ts and large.ts <= tiny.ts + interval 10 minutes
"""


def fraud(settings: Settings) -> Row:
    try:
        check_installed()
        check_java()
    except fyke.FykeError as error:
        raise BenchmarkError(str(error)) from None
    conf = {"spark.sql.shuffle.partitions": str(CORES)}
    with (
        TemporaryDirectory(prefix="fyke-bench-") as folder,
        quiet_spark(f"local[{CORES}]", conf=conf) as spark,
    ):
        ours, theirs = compare(fraud_trials(spark, Path(folder), settings.events), settings.runs)
    rates = rate("fyke", ours, settings.events), rate("SQL", theirs, settings.events)
    return Row(ours.matches, *rates, theirs.cost / ours.cost, floor=FLOOR)


def fraud_trials(spark: "SparkSession", folder: Path, events: int) -> dict[str, Trial]:
    """Both read the same Parquet files, one for each core, and add the matches up in Spark."""
    import fyke.spark

    table, size = streams.whole(streams.payments, events)["Payment"], -(-events // CORES)
    for n in range(CORES):
        parquet.write_table(table.slice(n * size, size), folder / f"{n}.parquet")
    payments = spark.read.parquet(folder.as_uri())
    rules = fyke.load(WORKLOADS["fraud"].python_rules)

    def totals(matches: "DataFrame") -> tuple[int, int]:
        [row] = matches.selectExpr("count(card)", "sum(floor(amount))").collect()
        return row[0], row[1] or 0

    def by_rules() -> tuple[int, int]:
        with fyke.spark.run(rules, {"Payment": payments}) as results:
            return totals(results.table(RESULT))

    def timed(work: Callable[[], tuple[int, int]]) -> Trial:
        def run() -> Run:
            start, found = perf_counter(), work()
            return Run(perf_counter() - start, *found)

        return run

    return {
        "fyke": timed(by_rules),
        "SQL": timed(lambda: totals(spark.sql(JOIN, payments=payments))),
    }


def executors(settings: Settings) -> Row:
    workload = Sona(*SHAPE, settings.flowers // 2)
    one, two = (sona.by_command(workload, *_on(n), "--runs", settings.runs) for n in (1, 2))
    times = f"two {two['seconds']:.2f} s", f"one {one['seconds']:.2f} s"
    notes = (str(workload), *modelled(one))
    return Row(one["matches"], *times, one["seconds"] / two["seconds"], notes=notes)


def response(settings: Settings) -> Row:
    return sona.response(settings, "--runtime", "spark", "--master", f"local[{CORES}]")


def modelled(one: dict[str, Any]) -> Iterator[str]:
    """From the costs on one executor; docs/sona.md has the formula."""
    stages, whole = one["stages"], one["seconds"]
    keyed = sum(each["seconds"] for each in stages if each["read_bytes"])
    scan = sum(each["seconds"] for each in stages if not each["read_bytes"])
    serial, volume = whole - keyed - scan, sum(each["written_bytes"] for each in stages)
    yield (
        f"measured on one: scan {scan:.2f} s, keyed {keyed:.2f} s, serial {serial:.2f} s "
        f"({serial / whole:.0%}); {volume:,} bytes shuffled, {volume / one['d']:.2f} a flower"
    )
    for name, hot in (("even keys", 0), ("a quarter on one key", 0.25)):
        shares = {n: hot + (1 - hot) * math.ceil(BUCKETS / n) / BUCKETS for n in MODELLED}
        gains = (f"{n}: {whole / (serial + scan / n + keyed * s):.2f}" for n, s in shares.items())
        yield f"a model of the speed-up, {name}: {', '.join(gains)}"


def _on(count: int) -> tuple[str, ...]:
    """So many executors, each a process with one core."""
    return "--runtime", "spark", "--master", f"local-cluster[{count},1,1024]"
