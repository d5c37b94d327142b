"""Tells who wrote a derivation over triples: a query, the user's rules, or a regime of fyke's."""

import os
from pathlib import Path

from fyke.model import views as v
from fyke.model.errors import Span

_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"
"""The rules of the regimes are in files there."""


def is_rule(derivation: v.Derivation) -> bool:
    """Whether it is from a `.rules` file, the user's or a regime's."""
    return derivation.span.file.lower().endswith(".rules")


def is_users(derivation: v.Derivation) -> bool:
    return is_rule(derivation) and not derivation.span.file.startswith(_PACKAGE)


def own_rules(views: v.Views) -> list[tuple[str, Span]]:
    """The user's rules, by name and place."""
    derivations = (d for e in views.views if isinstance(e, v.Derived) for d in e.derivations)
    return list(dict.fromkeys((each.rule, each.span) for each in derivations if is_users(each)))
