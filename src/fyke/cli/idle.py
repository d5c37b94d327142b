"""Flags that are valid, and can have no effect beside the others. Each gets a warning."""

import os
from argparse import Namespace
from collections.abc import Iterator

from fyke.cli.streams import say
from fyke.session.idle import OF_LIVE_INPUT, OF_READING
from fyke.session.ruleset import RuleSet, makings_of

_PLAIN = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".arrow", ".log")


def warn_of_idle_flags(given: Namespace) -> None:
    """A network's own options must have been settled."""
    for name, place in _idle(given):
        if name in given.named:
            _warn(name, place)


def warn_of_absent_languages(given: Namespace, rules: RuleSet) -> None:
    """A server may yet be sent such a file, and the other side of a diff may have one."""
    if getattr(given, "command", None) in (None, "serve", "diff"):
        return
    made = makings_of(rules)
    if given.policy != "recent" and not made.etalis:
        _warn("policy", "without an ETALIS file (a Python rule takes select=)")
    if given.bind and not made.drl:
        _warn("bind", "without a DRL file")


def _warn(name: str, place: str) -> None:
    say(f"warning: --{name.replace('_', '-')} has no effect {place}; leave it out")


def _idle(given: Namespace) -> Iterator[tuple[str, str]]:
    network = getattr(given, "topology", None)
    if getattr(given, "threads", 1) > 1:
        own = [each.runtime for each in network.rule_sets] if network else [None]
        if {each or given.runtime for each in own} <= {"rete", "spark"}:
            yield "threads", f"on the {'spark' if given.runtime == 'spark' else 'rete'} runtime"
    if not getattr(given, "state", None):
        yield from ((name, "without --state") for name in ("checkpoint_interval", "forget_edits"))
    if given.command == "diff" and given.store:
        yield from ((name, "on stored input") for name in (*OF_READING, *OF_LIVE_INPUT))
    elif not network and _reads_only_files(given):
        yield from ((name, "on files, as it is for live input") for name in OF_LIVE_INPUT)
        if all(each.lower().endswith(_PLAIN) for each in (*given.inputs, *given.facts)):
            yield from ((name, "without XML input") for name in ("record", "schema"))
            yield "sheet", "without a workbook"


def _reads_only_files(given: Namespace) -> bool:
    words = getattr(given, "inputs", ())
    if not words or given.command == "serve" or getattr(given, "follow", False):
        return False
    return all(os.path.isfile(each) or os.path.isfile(each.partition("=")[2]) for each in words)
