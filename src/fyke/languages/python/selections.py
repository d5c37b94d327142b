"""Turns `select=` into a `Selection`: which partner an event takes, and what is used up."""

from collections import defaultdict
from collections.abc import Iterable

from fyke.model.errors import RuleError
from fyke.model.expressions import Before, Edge, Expr, Gap
from fyke.model.rules import Rule, Selection


def selection_of(select: object, rule: Rule, event_variables: set[str]) -> Selection:
    """An event that could have waited for a partner itself is spent once it has found one."""
    if select not in ("recent", "chronological"):
        raise RuleError(f'select= is "recent" or "chronological", not {select!r}')
    events = {each.var for each in rule.patterns} & event_variables
    if len(events) < 2:
        raise RuleError(
            "select= chooses among the partners of an event, but the rule joins fewer than two "
            "events; leave it out"
        )
    has_last = any(earlier >= events - {var} for var, earlier in _earlier(rule.conditions).items())
    return Selection("recent" if select == "recent" else "chronological", not has_last)


def _earlier(conditions: Iterable[Expr]) -> dict[str, set[str]]:
    """For each variable, those that the conditions put before it in stream order."""
    found: dict[str, set[str]] = defaultdict(set)
    for each in conditions:
        match each:
            case Before(first, second, False):
                found[second].add(first)
            case Gap(Edge(first, "end"), Edge(second), limit) if limit < 0:
                found[second].add(first)
    for middle, before_it in found.items():
        for earlier in found.values():
            if middle in earlier:
                earlier |= before_it
    return found
