"""The rule set that a command names, with the names that `--bind` gives it, and its options."""

from argparse import Namespace
from dataclasses import replace
from types import ModuleType
from typing import Any

from fyke.languages.python.loading import run_file
from fyke.session import RuleSet, load
from fyke.session.options import Options, Settings, options_of


def rules_of(given: Namespace) -> RuleSet:
    bound = {name: each for path in given.bind for name, each in _offered(run_file(path)).items()}
    return load(*given.rules, bind=bound, policy=given.policy, entail=given.entail)


def options_in(given: Namespace) -> Options:
    return replace(options_of(settings_in(given)), profile=getattr(given, "profile", False))


def settings_in(given: Namespace) -> dict[str, Any]:
    """A flag has the name of its keyword."""
    known = Settings.__annotations__
    settings = {name: value for name, value in vars(given).items() if name in known}
    on_spark = settings.get("runtime") == "spark"  # Each bucket has a batch runtime.
    return settings | {"runtime": "batch"} if on_spark else settings


def _offered(module: ModuleType) -> dict[str, object]:
    """A module that it merely imports, such as `os`, is not; one named as a class is."""
    names = vars(module)
    if "__all__" in names:
        return {name: names[name] for name in names["__all__"] if name in names}
    return {
        name: each
        for name, each in names.items()
        if not name.startswith("_") and (name[0].isupper() or not isinstance(each, ModuleType))
    }
