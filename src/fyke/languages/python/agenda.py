"""Checks how rules stand on the agenda: each rule's options, and the groups that rules focus."""

from collections.abc import Collection, Iterable

from fyke.languages.python.declarations import check_name
from fyke.model.errors import RuleError, suggestion
from fyke.model.rules import MAIN, Controls, Focus, Rule


def checked(controls: Controls) -> Controls:
    check_name(controls.group, "group")
    if controls.activation_group is not None:
        check_name(controls.activation_group, "group")
    for option in ("no_loop", "lock_on_active", "auto_focus"):
        if type(given := getattr(controls, option)) is not bool:
            raise RuleError(f"{option} must be True or False, not {given!r}")
    return controls


def check_focus(rules: Iterable[Rule], groups: Collection[str]) -> None:
    """`groups` are those of the whole rule set. A misspelt one would be popped unseen."""
    known = sorted({MAIN, *groups})
    for rule in rules:
        for each in rule.consequences:
            if isinstance(each, Focus) and each.group not in known:
                raise RuleError(
                    f"it focuses the group {each.group!r}, which no rule is in; "
                    + suggestion(each.group, known),
                    rule.span,
                    rule.name,
                )
