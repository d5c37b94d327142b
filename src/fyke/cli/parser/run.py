"""The options of `fyke run` and `fyke replay`."""

import argparse

from fyke.cli.parser.groups import (
    ABOUT_BUCKETS,
    WITH_SPARK,
    add_engine_options,
    add_guard_options,
    add_input_options,
    add_lasting_options,
    add_output_options,
    add_range_options,
)
from fyke.cli.parser.values import count, speed
from fyke.session.options import RUNTIMES


def add_run_options(run: argparse.ArgumentParser) -> None:
    add_input_options(run)
    add_guard_options(run)
    add_output_options(run)
    add_lasting_options(run)
    add_engine_options(run, WITH_SPARK)
    run.add_argument_group("profiling").add_argument(
        "--profile",
        action="store_true",
        help="at the end, give the time, rows and state of each rule and node on standard error; "
        "as JSON with --format json",
    )

    add = run.add_argument_group("with --runtime spark").add_argument
    add("--master", metavar="URL", help="Spark's master, such as yarn; default: local[*]")
    add("--buckets", type=count, metavar="N", help=ABOUT_BUCKETS)


def add_replay_options(replay: argparse.ArgumentParser) -> None:
    add = replay.add_argument_group("input").add_argument
    add("--store", required=True, metavar="URL", help="a database that `fyke run --store` wrote")
    add_range_options(add)
    add("--speed", type=speed, metavar="X", help="times as fast as it happened; default: at once")
    add("--now", metavar="TIME", help="the clock until an event sets it; default: the run's")
    add("--drain", action="store_true", help="at the end of the range, run the pending timers")
    add_output_options(replay)
    add_engine_options(replay, RUNTIMES, is_live=False)
