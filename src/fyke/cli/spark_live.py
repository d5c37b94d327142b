"""`fyke run --runtime spark` on Kafka: a streaming query that runs until it is stopped."""

import os
import warnings
from argparse import Namespace
from collections import Counter
from contextlib import ExitStack, closing, nullcontext
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import TYPE_CHECKING, BinaryIO

from fyke.cli.interrupts import Interrupts
from fyke.cli.notices import Notices
from fyke.cli.paths import check_apart, source_of
from fyke.cli.report import report
from fyke.cli.rules import options_in, rules_of
from fyke.cli.spark_start import failure_of, without_chatter
from fyke.cluster.sessions import is_submitted, spark_session
from fyke.ingress import Source
from fyke.io.transports.urls import address_of, scheme_of, shown
from fyke.model.errors import UsageError
from fyke.model.times import DAWN, LATEST, parse_duration
from fyke.session import Summary
from fyke.session.ruleset import plan_of
from fyke.store.checkpoints import StateDirectory

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from fyke.cluster.streaming.letters import Totals
    from fyke.cluster.streaming.setup import Input

_INTERVAL = 1_000_000
_BATCHES = 16
"""A micro-batch takes at most so many times `--batch-size` from each topic."""


def run_live(given: Namespace, stdout: BinaryIO) -> int:
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    with ExitStack() as stack, warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=FutureWarning, module="pyspark")
        try:
            return _run(given, stdout, stack)
        except (Py4JError, PySparkException) as error:
            if "Failed to find data source: kafka" not in str(error):
                raise failure_of(error) from None
            raise UsageError(
                "this Spark has no Kafka connector; give spark-submit --packages "
                "org.apache.spark:spark-sql-kafka-0-10_2.13:VERSION, with Spark's version"
            ) from None


def _run(given: Namespace, stdout: BinaryIO, stack: ExitStack) -> int:
    from fyke.cluster.streaming.command import Delivery, Stopped
    from fyke.cluster.streaming.kafka import source_at
    from fyke.cluster.streaming.letters import CHANGES, REJECTS
    from fyke.cluster.streaming.setup import IDLE_AFTER, setup_of, streaming_job
    from fyke.cluster.streaming.sinks import place_of, sink_for

    started, notices, interrupts = perf_counter(), Notices(lambda: None), Interrupts()
    stack.enter_context(notices.of_the_log())
    rules, options = rules_of(given), options_in(given)
    types = plan_of(rules).program.types
    facts, sources = ([source_of(e, types) for e in own] for own in (given.facts, given.inputs))
    inputs = _inputs(sources)
    topics = [source_at(str(each.url), _BATCHES * options.batch_size) for each in sources]
    stops = topics[0].stops
    if given.watch or any(each.stops != stops for each in topics):
        problem = "--watch" if given.watch else "until=end for only some of its topics"
        raise UsageError(f"a stream on Spark cannot take {problem}; leave it out")
    targets = {CHANGES: given.outputs or ["-"], REJECTS: given.rejects}
    read = [*map(Source, given.rules + given.bind), *facts, *sources]
    check_apart(read, [*targets[CHANGES], *given.rejects], stdout.fileno())
    job = streaming_job(rules, options, given.buckets, facts)
    setup = setup_of(job, inputs, facts, parse_duration(IDLE_AFTER), as_lines=True)
    sinks = {
        (topic, shown(each) if scheme_of(each) else os.path.abspath(each)): sink_for(
            each, topic == REJECTS, stdout, stack
        )
        for topic, own in targets.items()
        for each in own
    }
    folder, state = given.state or stack.enter_context(TemporaryDirectory(prefix="fyke-")), None
    if not scheme_of(folder):
        state = stack.enter_context(closing(StateDirectory(folder))) if given.state else None
    elif files := [name for (_, name), sink in sinks.items() if sink.is_marked]:
        raise UsageError(f"{files[0]} needs a --state on this machine; write to a folder/ instead")

    def tell(totals: "Totals") -> None:
        for each in () if given.rejects else sorted(totals.rejects, key=lambda e: e[2:4]):
            notices.reject(each)

    delivery = Delivery(setup, sinks, state, lambda: interrupts.have_come, tell)
    spark, checkpoint = _session(given, job.buckets, stack), f"{place_of(folder)}/spark"
    frames = [spark.readStream.format("kafka").options(**each.options).load() for each in topics]
    try:
        with interrupts.handled(deferring=True):
            if stops:
                once = {"availableNow": True}
                delivery.run(frames, checkpoint, once)
                delivery.run(frames, checkpoint, once, end=DAWN)
                if given.drain and (last := delivery.latest.last_timer) is not None:
                    delivery.run(frames, checkpoint, once, end=min(last + 1, LATEST))
            else:
                interval = _INTERVAL if options.batch_interval is None else options.batch_interval
                trigger = {"processingTime": f"{interval // 1_000} milliseconds"}
                delivery.run(frames, checkpoint, trigger, by_wall_clock=True)
    except Stopped:
        notices.tell(f"interrupted\n{report(_summary(delivery.totals, 0, started))}")
        return interrupts.status
    notices.tell(report(_summary(delivery.totals, delivery.latest.total("pending"), started)))
    return 3 if delivery.totals.total("rejected") else 0


def _inputs(sources: list[Source]) -> "list[Input]":
    from fyke.cluster.streaming.setup import Input

    inputs, seen = [], Counter[str]()
    for each in sources:
        if each.url is None or scheme_of(each.url) != "kafka":
            raise UsageError(
                f"on Spark, {shown(each.url) if each.url else each.path} cannot be read beside "
                "Kafka; give plain facts with --facts, and send events to a topic"
            )
        seen[topic := address_of(each.url).topic] += 1
        inputs.append(Input(each.type, True, True, seen[topic]))
    return inputs


def _session(given: Namespace, buckets: int, stack: ExitStack) -> "SparkSession":
    """Under `spark-submit`, or in a running session, the connector is the user's to add."""
    from pyspark.sql import SparkSession

    from fyke.cluster.streaming.jars import kafka_jars

    is_ours = SparkSession.getActiveSession() is None and not is_submitted()
    jars = kafka_jars() if is_ours else []
    with without_chatter() if is_ours else nullcontext():
        spark = spark_session(given.master, {"spark.jars": ",".join(jars)} if jars else {})
    if is_ours:
        stack.callback(spark.stop)
        spark.sparkContext.setLogLevel("OFF")
    if not (given.state or str(spark.sparkContext.master).startswith("local")):
        raise UsageError(
            "on a cluster, a stream needs a folder that all machines share for its state; name one "
            "with --state (a job's --checkpoint), as in hdfs:///fraud-state"
        )
    if spark.conf.get(name := "spark.sql.shuffle.partitions", None) is None:
        is_local = str(spark.sparkContext.master).partition("[")[0] == "local"
        spark.conf.set(
            name, min(buckets, spark.sparkContext.defaultParallelism) if is_local else buckets
        )
    return spark


def _summary(totals: "Totals", pending: int, started: float) -> Summary:
    by_name = (
        totals.counts.get(each, {}) for each in ("added", "withdrawn", "rejected", "skipped")
    )
    added, withdrawn, rejected, skipped = by_name
    return Summary(
        read=totals.total("read"),
        added=added,
        withdrawn=withdrawn,
        rejected=rejected,
        skipped=skipped,
        skipped_lines=totals.total("skipped_lines"),
        redelivered=totals.total("redelivered"),
        held=0,
        pending=pending,
        runtime="spark",
        seconds=perf_counter() - started,
    )
