"""The options of `fyke why`."""

import argparse

from fyke.cli.parser.groups import (
    add_counts,
    add_format,
    add_guard_options,
    add_input_options,
    add_limits,
)
from fyke.cli.parser.values import names_rules
from fyke.session.options import BATCH_SIZE


def add_why_options(why: argparse.ArgumentParser) -> None:
    why.usage = (
        "fyke why ID RULES... [options]\n"
        "       fyke why --not RULE [--where FIELD=VALUE] RULES... [options]"
    )
    add = why.add_argument_group("the question").add_argument
    add(
        "--not",
        dest="silent",
        metavar="RULE",
        help="ask why this rule did not fire, and not why the result with an ID did; the start "
        "of an ID will do",
    )
    add(
        "--where",
        action="append",
        default=[],
        type=_clause,
        metavar="FIELD=VALUE",
        help="only for this value of a field of the result or of a fact; may be repeated",
    )
    add_format(add)
    add_input_options(why, ends=True)
    add_guard_options(why)
    add = why.add_argument_group("engine").add_argument
    add_counts(add, ("--batch-size", BATCH_SIZE, "the most records that are read at once"))
    add_limits(add)


def take_id(why: argparse.ArgumentParser, given: argparse.Namespace) -> None:
    """The id is the word among the rule files that is none."""
    words = [each for each in given.rules if not names_rules(each)]
    if given.silent is not None:
        return
    if given.where:
        why.error("--where narrows a question of --not RULE; give that too")
    if not words:
        why.error("give the id of a result, as in `fyke why 9f2c rules.py`, or --not RULE")
    given.id = words[0]
    given.rules.remove(given.id)


def _clause(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not FIELD=VALUE, as in card=c7")
    return name, value
