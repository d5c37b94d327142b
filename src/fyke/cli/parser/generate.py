"""The options of `fyke spark generate`."""

import argparse

from fyke.cli.parser.groups import ABOUT_BUCKETS
from fyke.cli.parser.values import count


def add_generate_options(generate: argparse.ArgumentParser) -> None:
    add = generate.add_argument
    add("-o", "--output", default="-", metavar="FILE", help="default: standard output")
    add("--buckets", type=count, metavar="N", help=ABOUT_BUCKETS)
    about = "another file that the rules read, such as a table of limits; may be repeated"
    add("--carry", action="append", default=[], metavar="FILE", help=about)
