"""Why a rule has no flat form. That is no error: it stays a production, and the plan says why."""

from fyke.languages.drl.syntax.source import Node

_LONGEST = 60


class Obstacle(Exception):
    """Its text is a clause about the rule, such as "it has a timer"."""


def inexact(node: Node) -> Obstacle:
    words = " ".join(node.text.split())
    shown = words if len(words) <= _LONGEST else f"{words[: _LONGEST - 3]}..."
    return Obstacle(f"`{shown}` has no exact form on columns")
