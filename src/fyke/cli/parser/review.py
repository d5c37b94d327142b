"""The options of `fyke check` and `fyke plan`."""

import argparse

from fyke.cli.parser.groups import ABOUT_BUCKETS, WITH_SPARK, add_format
from fyke.cli.parser.values import count


def add_check_options(check: argparse.ArgumentParser) -> None:
    _add_facts(check)
    check.add_argument(
        "--rate",
        action="append",
        default=[],
        metavar="[TYPE=]N/D",
        help="give each rule's bound on state, if at most so many events of that type, or of each, "
        "come in that time (1000/s, Payment=5/10m); may be repeated",
    )
    add_format(check.add_argument)


def add_plan_options(plan: argparse.ArgumentParser) -> None:
    _add_facts(plan)
    add = plan.add_argument
    add(
        "--format",
        choices=("text", "json", "dot", "svg"),
        default="text",
        help="dot and svg draw the RETE and DRESS networks; default: text",
    )
    add(
        "--rule",
        dest="only",
        action="append",
        default=[],
        metavar="NAME",
        help="show only what this rule or query needs; may be repeated",
    )
    add("--runtime", choices=WITH_SPARK, default="auto", help="default: auto")
    add("--buckets", type=count, metavar="N", help=ABOUT_BUCKETS)


def _add_facts(command: argparse.ArgumentParser) -> None:
    about = "the facts that a run would be given, since queries are planned on their RDF"
    command.add_argument(
        "--facts", nargs="+", action="extend", default=[], metavar="[TYPE=]PATH", help=about
    )
