"""Reads a command line. Rule files may stand anywhere among the options."""

import argparse
import sys
from collections.abc import Sequence

from fyke.cli.parser.diff import take_sides
from fyke.cli.parser.tree import commands_of, whole_parser
from fyke.cli.parser.values import names_rules
from fyke.cli.parser.why import take_id

__all__ = ["commands_of", "parse", "whole_parser"]


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = whole_parser()
    given, unknown = parser.parse_known_args(arguments)
    if given.command is None and not unknown:
        parser.print_help(sys.stderr)
        sys.exit(2)
    chosen = commands_of(parser).get(given.command, parser)
    if given.command == "spark":
        chosen = commands_of(chosen)["generate"]
    if options := [word for word in unknown if word.startswith("-")]:
        chosen.error(f"unknown option {options[0]}")
    if given.command == "test":
        given.paths += unknown
        return given
    if given.command in ("bench", "init"):
        return parser.parse_args(arguments) if unknown else given
    given.rules += unknown
    if given.command in ("run", "serve", "diff", "why"):
        given.inputs, given.facts = (
            _less_rules(w, given.rules) for w in (given.inputs, given.facts)
        )
    elif given.command in ("check", "plan"):
        given.facts = _less_rules(given.facts, given.rules)
    if given.command == "diff":
        take_sides(chosen, given)
    if given.command == "why":
        take_id(chosen, given)
    if not given.rules and not given.entail:
        chosen.error(f"name a rule file, as in `{chosen.prog} rules.py`")
    return given


def _less_rules(sources: list[str], rules: list[str]) -> list[str]:
    """`-i` takes all that a shell makes of a glob, and so also takes rule files that follow it."""
    rules += [word for word in sources if names_rules(word)]
    return [word for word in sources if not names_rules(word)]
