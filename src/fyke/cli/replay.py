"""`fyke replay`: any rules over a range of a stored run. The store is only read."""

from argparse import Namespace
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import BinaryIO

from fyke.cli.job import Job
from fyke.cli.paths import check_apart
from fyke.cli.rules import options_in, rules_of
from fyke.ingress import Source
from fyke.model.errors import UsageError
from fyke.session.engine import Engine
from fyke.session.pipeline import Pipeline
from fyke.session.replaying import opened, prepared, replayed
from fyke.store.urls import file_of, is_database, is_same, place_of


def replay(given: Namespace, stdout: BinaryIO) -> int:
    with ExitStack() as stack:
        job, rules = Job(given, stdout, stack), rules_of(given)
        stored = stack.enter_context(opened(given.store, given.run, given.start, given.stop))
        _check_outputs(given, job.targets, stdout)
        options = replace(options_in(given), ordered=not given.unordered)
        network, options = prepared(rules, options, stored)
        program = network.program
        sinks = job.open_sinks(program)
        expected = 0 if given.speed else len(stored)
        engine = stack.enter_context(
            closing(Engine(rules, network, options, sinks.reject, expected, replaceable=False))
        )
        pipeline = Pipeline(engine, sinks, None, 0)

        def rest() -> None:
            with job.interrupts.deferred():
                pipeline.rest()

        batches = replayed(
            stored,
            engine,
            program,
            size=options.batch_size,
            speed=given.speed,
            drain=given.drain,
            progress=job.bar.update,
            rest=rest,
        )
        return job.to_the_end(engine, pipeline, batches)


def _check_outputs(given: Namespace, targets: list[str], stdout: BinaryIO) -> None:
    if any(is_database(each) and is_same(each, given.store) for each in targets):
        raise UsageError(f"{place_of(given.store)} is being replayed; write to another database")
    read = given.rules + given.bind + [*filter(None, [file_of(given.store)])]
    check_apart([Source(each) for each in read], targets, stdout.fileno())
