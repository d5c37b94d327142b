"""Compares two rule sets on a range of a stored run. The store is only read."""

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import get_ident

from fyke.analysis.diff import Diff, Outcome, compared
from fyke.session.comparing.sides import EXAMPLES, both, engine_for
from fyke.session.options import Options
from fyke.session.replaying import opened, prepared, replayed
from fyke.session.ruleset import RuleSet


def on_store(
    old: RuleSet,
    new: RuleSet,
    url: str,
    run: str | None = None,
    examples: int = EXAMPLES,
    options: Options | None = None,
    drain: bool = False,
    span: tuple[int | None, int | None] = (None, None),
) -> Diff:
    """A run may go on writing meanwhile: both sides stop where it had got to at the start."""

    def replay(rules: RuleSet) -> Outcome:
        outcome, (network, own) = Outcome(), prepared(rules, options or Options(), stored)
        with engine_for(outcome, rules, network, own, len(stored)) as engine:
            deque(replayed(stored, engine, network.program, size=own.batch_size, drain=drain), 0)
        return outcome

    with _warnings() as notes, opened(url, run, *span) as stored:
        return compared(*both(replay, old, new), examples, notes)


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """What a replay says of the store bears on the answer, so it goes there, and not to the log."""
    notes, thread, log = list[str](), get_ident(), logging.getLogger("fyke")

    def is_of_others(record: logging.LogRecord) -> bool:
        if get_ident() == thread:
            notes.append(record.getMessage())
        return get_ident() != thread

    log.addFilter(is_of_others)
    try:
        yield notes
    finally:
        log.removeFilter(is_of_others)
