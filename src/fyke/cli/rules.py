"""The rule set that a command names, with the names that `--bind` gives it, and its options."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fyke.cli.idle import warn_of_absent_languages
from fyke.session import RuleSet, load
from fyke.session.loading import names_in
from fyke.session.options import Options, Settings, options_of


def rules_of(given: Namespace, paths: Sequence[str] | None = None) -> RuleSet:
    """`paths` take the place of the command's own rule files."""
    bound = names_in(given.bind)
    rules = load(*paths or given.rules, bind=bound, policy=given.policy, entail=given.entail)
    warn_of_absent_languages(given, rules)
    return rules


def options_in(given: Namespace) -> Options:
    return replace(options_of(settings_in(given)), profile=getattr(given, "profile", False))


def settings_in(given: Namespace) -> dict[str, Any]:
    """A flag has the name of its keyword."""
    known = Settings.__annotations__
    settings = {name: value for name, value in vars(given).items() if name in known}
    on_spark = settings.get("runtime") == "spark"  # Each bucket has a batch runtime.
    return settings | {"runtime": "batch"} if on_spark else settings
