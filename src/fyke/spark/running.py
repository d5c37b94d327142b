"""`fyke.spark.run`."""

from collections.abc import Mapping
from datetime import timedelta
from time import perf_counter
from typing import Any, Unpack

from pyspark.sql import DataFrame

from fyke.cluster.job import job_of
from fyke.cluster.passes import Orders, Passes
from fyke.cluster.sessions import spark_session
from fyke.cluster.spark_inputs import Inputs
from fyke.cluster.spark_loads import SparkLoads, unless_set
from fyke.cluster.streaming.setup import IDLE_AFTER
from fyke.cluster.tasks import Course
from fyke.ingress import Source
from fyke.model.errors import UsageError
from fyke.session.options import Options, Settings, options_of
from fyke.session.records import name_of
from fyke.session.ruleset import RuleSet, plan_of
from fyke.session.sources import sources_of
from fyke.spark.bounded import BoundedResults
from fyke.spark.results import Results

_SPLITS = "spark.sql.files.minPartitionNum"


def run(
    rules: RuleSet,
    inputs: Mapping[Any, Any] | DataFrame | None = None,
    *,
    facts: Mapping[Any, Any] | DataFrame | None = None,
    buckets: int | None = None,
    ordered: bool = False,
    drain: bool = False,
    idle_after: timedelta | str | None = IDLE_AFTER,
    wall_clock: bool = False,
    **settings: Unpack[Settings],
) -> Results:
    """Runs the rules on Spark, with the records and ids that `RuleSet.run` gives.

    `inputs` and `facts` map a type, by name or class, to a DataFrame or any other table. Events are
    dealt to `buckets` by key. If `ordered`, the results are sorted as on one machine. On bounded
    input the run is over, and its calls are made, when this returns. `idle_after` and
    `wall_clock` are for streams. `settings` are those of `RuleSet.run`.
    """
    started = perf_counter()
    if not isinstance(rules, RuleSet):
        raise UsageError('the first argument is a rule set, such as fyke.load("rules.py") gives')
    options = _options(settings)
    sources, reference = _sources(rules, inputs), _sources(rules, facts)
    frames = [each.data for each in (*sources, *reference) if isinstance(each.data, DataFrame)]
    if any(isinstance(each.data, DataFrame) and each.data.isStreaming for each in reference):
        raise UsageError("facts= cannot be a stream; pass a stream of plain facts as an input")
    if any(each.isStreaming for each in frames):
        from fyke.spark.streams import on_streams

        if ordered or drain:
            name = "ordered" if ordered else "drain"
            raise UsageError(f"a stream has no end, so {name}= cannot be given; leave it out")
        return on_streams(rules, sources, reference, options, buckets, idle_after, wall_clock)

    if wall_clock or idle_after != IDLE_AFTER:
        name = "wall_clock" if wall_clock else "idle_after"
        raise UsageError(f"{name}= is for streams, and no input is one; leave it out")
    known = [Source((), e.type) if isinstance(e.data, DataFrame) else e for e in reference]
    catalogue = plan_of(rules, options.revise_within, known)[2]
    job = job_of(rules, options, buckets, known)
    deployment = job.deployed()
    spark = frames[0].sparkSession if frames else spark_session()
    cluster, orders = SparkLoads(spark, deployment.layout.size), Orders(job, Course())
    try:
        # Files must be split alike in each pass, even if executors come or go meanwhile.
        with unless_set(spark, _SPLITS, spark.sparkContext.defaultParallelism):
            reader = Inputs(spark, cluster, deployment, orders)
            routed = reader.routed(sources, reference)
            passes = Passes(cluster, deployment, orders)
            loads, totals = passes.finish(routed, drain, reader.is_all_events)
        if totals.failure:
            raise totals.failure.error()
    except BaseException:
        cluster.close()
        raise
    totals.counts.read += reader.rows
    stats = totals.stats(perf_counter() - started)
    return BoundedResults(loads, job, catalogue, totals.fields, stats, ordered, cluster.close)


def _options(settings: Settings) -> Options:
    options = options_of(settings)
    refused = {
        "runtime": options.runtime == "rete",
        "threads": options.threads > 1,
        "history": options.history,
        "max_state": options.max_state,
        "follow": options.follow,
        "store": options.store,
    }
    for name in (name for name, is_given in refused.items() if is_given):
        raise UsageError(f"{name}= does not work on Spark; leave it out")
    return options


def _sources(rules: RuleSet, tables: Mapping[Any, Any] | DataFrame | None) -> list[Source]:
    def name(kind: Any) -> str:
        return name_of(rules, plan_of(rules).program, kind)

    if isinstance(tables, DataFrame):
        return [Source(tables)]
    if not isinstance(tables, Mapping):
        return sources_of(name, tables)
    found = []
    for kind, table in tables.items():
        is_frame = isinstance(table, DataFrame)
        found += [Source(table, name(kind))] if is_frame else sources_of(name, {kind: table})
    return found
