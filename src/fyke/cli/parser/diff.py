"""The options of `fyke diff`."""

import argparse
import os

from fyke.cli.parser.groups import (
    add_counts,
    add_format,
    add_guard_options,
    add_input_options,
    add_limits,
    add_range_options,
)
from fyke.cli.parser.values import whole
from fyke.session.options import BATCH_SIZE, RUNTIMES


def add_diff_options(diff: argparse.ArgumentParser) -> None:
    diff.usage = "fyke diff OLD[,OLD...] NEW[,NEW...] (-i SOURCE... | --store URL) [options]"
    add = diff.add_argument_group("the answer").add_argument
    add_format(add)
    about = "how many of each kind of difference to show for a rule; default: 3"
    add("--examples", type=whole, default=3, metavar="N", help=about)
    add_input_options(diff, ends=True)
    add = diff.add_argument_group("or stored input").add_argument
    add("--store", metavar="URL", help="a database that `fyke run --store` wrote")
    add_range_options(add)
    add_guard_options(diff)
    add = diff.add_argument_group("engine").add_argument
    add("--runtime", choices=RUNTIMES, default="auto", help="all give the same answer")
    add_counts(add, ("--batch-size", BATCH_SIZE, "the most records in one batch"))
    add_limits(add)


def take_sides(diff: argparse.ArgumentParser, given: argparse.Namespace) -> None:
    """Commas join the files of one side, unless they are in the name of one."""
    if len(given.rules) != 2:
        diff.error(
            "name the old rules and the new, as in `fyke diff old.py new.py`; join several files "
            "of one side with commas"
        )
    if given.store and (given.inputs or given.facts):
        diff.error("--store has the input and the facts; leave out -i and --facts")
    if not given.store and (given.run, given.start, given.stop) != (None, None, None):
        diff.error("--run, --from and --to choose a part of a store; give --store too")
    given.sides = [[e] if os.path.exists(e) else [*filter(None, e.split(","))] for e in given.rules]
