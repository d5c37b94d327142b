"""Reads a command line. Rule files may stand anywhere among the options."""

import argparse
import sys
from collections.abc import Sequence
from difflib import get_close_matches

from fyke.cli.parser.diff import take_sides
from fyke.cli.parser.tree import commands_of, whole_parser
from fyke.cli.parser.values import is_network, names_rules
from fyke.cli.parser.why import take_id
from fyke.io.sinks import STANDARD_OUTPUT

__all__ = ["commands_of", "parse", "whole_parser"]


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    """Its `named` has the options that were written, even with their default value."""
    parser = whole_parser()
    given, unknown = parser.parse_known_args(arguments)
    if given.command is None and not unknown:
        parser.print_help(sys.stderr)
        sys.exit(2)
    chosen = commands_of(parser).get(given.command, parser)
    if given.command == "spark":
        chosen = commands_of(chosen)["generate"]
    elif given.command == "bench":
        chosen = commands_of(chosen)["sona"]
    words = {word.partition("=")[0] for word in (sys.argv[1:] if arguments is None else arguments)}
    given.named = {each.dest for each in chosen._actions if words.intersection(each.option_strings)}
    if options := [word for word in unknown if word.startswith("-")]:
        known = [flag for action in chosen._actions for flag in action.option_strings]
        near = get_close_matches(options[0].partition("=")[0], known, n=1, cutoff=0.75)
        chosen.error(f"unknown option {options[0]}" + "".join(f"; did you mean {e}?" for e in near))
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
    if given.command in ("run", "replay") and given.format and not _prints(given):
        chosen.error("--format is for standard output; a file has the format that its name ends in")
    if given.command == "plan" and given.buckets and given.runtime != "spark":
        chosen.error("--buckets is for Spark; add --runtime spark")
    if given.command == "diff":
        take_sides(chosen, given)
    if given.command == "why":
        take_id(chosen, given)
    if not given.rules and not given.entail:
        chosen.error(f"name a rule file, as in `{chosen.prog} rules.py`")
    return given


def _prints(given: argparse.Namespace) -> bool:
    """Whether anything could have the `--format`. A network may have a consumer that prints."""
    to_stdout = not given.outputs or any(each in STANDARD_OUTPUT for each in given.outputs)
    return to_stdout or getattr(given, "profile", False) or any(map(is_network, given.rules))


def _less_rules(sources: list[str], rules: list[str]) -> list[str]:
    """`-i` takes all that a shell makes of a glob, and so also takes rule files that follow it."""
    rules += [word for word in sources if names_rules(word)]
    return [word for word in sources if not names_rules(word)]
