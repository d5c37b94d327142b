"""`fyke run --runtime spark` on files and standard input."""

import sys
from argparse import Namespace
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain
from time import perf_counter
from typing import BinaryIO

from fyke.cli.job import Job
from fyke.cli.paths import check_apart, source_of
from fyke.cli.report import report
from fyke.cli.rules import options_in, rules_of
from fyke.cli.run import inputs_in
from fyke.cli.spark_start import quiet_spark
from fyke.cli.spark_storage import names_storage, run_on_storage
from fyke.cluster.sessions import check_installed, check_java
from fyke.ingress import Progress, Reject, Source
from fyke.model.errors import UsageError
from fyke.session.entrance import ingress_for
from fyke.session.options import BATCH_SIZE
from fyke.session.records import Records
from fyke.session.ruleset import plan_of

_REFUSED = {
    "state": "Spark keeps checkpoints only of a stream from Kafka",
    "watch": "Spark cannot change the rules of a job that runs",
    "follow": "on Spark, only Kafka is a live source",
    "store": "on Spark, nothing is stored; -o FILE.db writes the results",
}


def run_on_spark(given: Namespace, stdout: BinaryIO) -> int:
    check_installed()
    check_java()
    if any("kafka://" in word for word in given.inputs):
        from fyke.cli.spark_live import run_live

        return run_live(given, stdout)
    for name, reason in _REFUSED.items():
        if getattr(given, name):
            raise UsageError(f"--{name} does not go with --runtime spark on files: {reason}")
    if names_storage(given):
        return run_on_storage(given, stdout)
    with ExitStack() as stack:
        job = Job(given, stdout, stack)
        try:
            with job.interrupts.handled():
                return _run(given, stdout, job, stack)
        except KeyboardInterrupt:
            job.notices.tell("interrupted")
            return job.interrupts.status
        finally:
            job.bar.hide()


def _run(given: Namespace, stdout: BinaryIO, job: Job, stack: ExitStack) -> int:
    from fyke.cluster.job import job_of
    from fyke.cluster.loads import Totals
    from fyke.cluster.reading import in_order, reference
    from fyke.cluster.staging import StagedRun

    started, rules, options = perf_counter(), rules_of(given), options_in(given)
    types = plan_of(rules).program.types
    facts, sources = ([source_of(w, types) for w in own] for own in (given.facts, inputs_in(given)))
    if any(each.url for each in sources):
        raise UsageError("on Spark, only Kafka is a live source; use --runtime batch")
    program = plan_of(rules, options.revise_within, facts).program
    files = [*map(Source, given.rules + given.bind + [*filter(None, [given.tokens])])]
    check_apart([*files, *facts, *sources], job.targets, stdout.fileno(), True)
    # The tokens are checked here, and their file is no business of the executors.
    sent = job_of(rules, replace(options, tokens=None, schema=None), given.buckets, facts)
    sinks = job.open_sinks(program)

    def progress(now: Progress) -> None:
        job.interrupts.check()
        job.bar.update(now)

    reading = replace(options, batch_size=BATCH_SIZE)
    ingress = ingress_for(program, sinks.reject, Records(rules, program), reading, None)
    stack.callback(ingress.close)
    run = stack.enter_context(closing(StagedRun(sent)))
    for parcel in chain(
        reference(ingress, program, facts), in_order(ingress, program, sources, progress)
    ):
        run.add(parcel)
    job.bar.hide()
    with quiet_spark(given.master, is_brief=run.places < 1_000_000) as spark, closing(run):
        for output in run.output(spark, given.drain, not given.unordered):
            with job.interrupts.deferred():
                if isinstance(output, str):
                    sys.stderr.write(output)
                elif isinstance(output, Reject):
                    sinks.reject(output)
                else:
                    sinks.write(output)
    with job.interrupts.deferred():
        sinks.complete()
        sinks.close()
    run.totals.add(Totals(ingress.counts))
    summary = run.totals.summary(perf_counter() - started)
    job.notices.tell(report(summary))
    return 3 if summary.rejected else 0
