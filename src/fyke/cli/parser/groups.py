"""The groups of options that several commands take."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any

from fyke.cli.parser.values import count, duration, instant, sink, size
from fyke.ingress import MAX_DEPTH, MAX_HELD, MAX_RECORD_SIZE
from fyke.runtime.protocol import FIRING_LIMIT, MATCH_LIMIT
from fyke.session.options import BATCH_SIZE, BUCKETS, LATE, RUNTIMES

WITH_SPARK = (*RUNTIMES, "spark")
ABOUT_BUCKETS = f"on Spark, the parts into which events are split by key; default: {BUCKETS}"


def add_input_options(command: argparse.ArgumentParser, ends: bool = False) -> None:
    """A command that `ends` gives its answer once it has read all the input."""
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add = command.add_argument_group("input").add_argument
    add(
        "-i",
        "--input",
        dest="inputs",
        metavar="[TYPE=]SOURCE",
        help="a file, a glob, or - for standard input: CSV, JSON Lines, JSON, XML, Parquet, Arrow, "
        "RDF, a workbook or a text log, gzip too; TYPE is for the records that name none",
        **several,
    )
    add("--facts", metavar="[TYPE=]PATH", help="plain facts or RDF, there before input", **several)
    if not ends:
        add("--follow", action="store_true", help="keep reading the files as they grow and rotate")
    add("--record", metavar="TAG", help="the XML element that is a record; commas between several")
    add("--schema", metavar="FILE.xsd", help="reject the XML records that are not valid")
    add("--sheet", metavar="NAME", help="the sheet of a workbook; default: the one that fits")
    add("--year", type=count, metavar="N", help="the year of times that have none")
    add("--timezone", metavar="ZONE", help="the zone of times that have none; default: UTC")
    add(
        "--max-delay",
        type=duration,
        metavar="D",
        help="hold events this long (such as 5s) to put them in order, and reject later ones; "
        "without it a file is sorted whole",
    )
    add(
        "--late",
        choices=LATE,
        default="reject",
        help="revise works an event in that is too late for --max-delay, but within "
        "--revise-within, and corrects the output; default: reject",
    )
    add("--now", metavar="TIME", help="the clock until an event sets it; default: the epoch")
    add("--drain", action="store_true", help="at the end of input, run the pending timers")


def add_guard_options(command: argparse.ArgumentParser, has_roles: bool = False) -> None:
    add = command.add_argument_group("guarding input").add_argument
    line = "name token [types]" + " [role=ROLE]" * has_roles
    add("--tokens", metavar="FILE", help=f"require a token from these lines of `{line}`")
    add("--max-age", type=duration, metavar="D", help="reject live events that are older")
    add("--max-future", type=duration, metavar="D", help="distrust events that are further ahead")
    add(
        "--future",
        choices=("reject", "hold"),
        default="reject",
        help="what to do with those; default: reject",
    )
    longest = f"{MAX_RECORD_SIZE >> 20}M"
    about = f"the largest record; default: {longest}"
    add("--max-record-size", type=size, default=longest, metavar="BYTES", help=about)
    add_counts(
        add,
        ("--max-depth", MAX_DEPTH, "how deeply values may nest"),
        ("--max-held", MAX_HELD, "how many records may wait to be put in order"),
    )


def add_lasting_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("running for long").add_argument
    add("--state", metavar="DIR", help="keep checkpoints here, and carry on from the last one")
    add(
        "--checkpoint-interval",
        type=duration,
        default="1s",
        metavar="D",
        help="the time between checkpoints; default: 1s",
    )
    add(
        "--store",
        metavar="URL",
        help="keep the input, results and rejects in FILE.db (SQLite) or at a postgresql:// URL",
    )
    add("--retention", type=duration, metavar="D", help="delete from the store what is older")
    add("--watch", action="store_true", help="take up changes to the rule files while running")


def add_output_options(command: argparse.ArgumentParser, prints: bool = True) -> None:
    """`prints` is whether results go to standard output unless they are sent elsewhere."""
    default = "standard output" if prints else "only GET /results"
    add = command.add_argument_group("output").add_argument
    add(
        "-o",
        "--output",
        dest="outputs",
        action="append",
        default=[],
        type=sink,
        metavar="SINK",
        help="a .jsonl, .json, .csv, .xml (each also .gz), .parquet or .db file, or a kafka://, "
        f"mqtt://, https:// or postgresql:// URL; may be repeated; default: {default}",
    )
    if prints:
        add(
            "--format",
            choices=("text", "json", "csv"),
            help="of results on standard output: a table, JSON Lines or CSV; default: text on a "
            "terminal, and else json",
        )
    add("--rejects", action="append", default=[], metavar="SINK", help="write every reject there")
    add("--unordered", action="store_true", help="give the same records in any order, for speed")


def add_engine_options(
    command: argparse.ArgumentParser, runtimes: Sequence[str], is_live: bool = True
) -> None:
    add = command.add_argument_group("engine").add_argument
    if is_live:
        add(
            "--batch-interval",
            type=duration,
            metavar="D",
            help="gather live input this long before matching it, unless a batch fills; "
            "default: 0s",
        )
    add(
        "--runtime",
        choices=runtimes,
        default="auto",
        help="all give the same output; default: auto, which takes batch for large inputs",
    )
    add_counts(
        add,
        ("--batch-size", BATCH_SIZE, "the most records in one batch"),
        ("--threads", 1, "worker threads of the batch runtime"),
    )
    add_limits(add)
    add(
        "--max-state",
        type=count,
        metavar="N",
        help="stop if more facts are held; default: no limit",
    )


def add_counts(add: Callable[..., object], *options: tuple[str, int, str]) -> None:
    for name, default, about in options:
        add(name, type=count, default=default, metavar="N", help=f"{about}; default: {default}")


def add_format(add: Callable[..., object]) -> None:
    add("--format", choices=("text", "json"), default="text", help="default: text")


def add_limits(add: Callable[..., object]) -> None:
    add_counts(
        add,
        ("--firing-limit", FIRING_LIMIT, "how often a loop of rules may fire in one step"),
        ("--match-limit", MATCH_LIMIT, "how many matches one rule may have at once"),
    )


def add_range_options(add: Callable[..., object]) -> None:
    """They choose a part of a store."""
    add("--run", metavar="NAME", help="the number or name of a run in it; default: the newest")
    add("--from", dest="start", type=instant, metavar="TIME", help="the first time to replay")
    add("--to", dest="stop", type=instant, metavar="TIME", help="the last time to replay")


def examples(*commands: str) -> str:
    return "\n  ".join(["examples:" if commands[1:] else "example:", *commands])
