"""The rule set that a command names, with the host names that its `--bind` modules define."""

from argparse import Namespace

from fyke.languages.python.loading import run_file
from fyke.session.ruleset import RuleSet, load


def rules_of(given: Namespace) -> RuleSet:
    bound = {
        name: value
        for path in given.bind
        for name, value in vars(run_file(path)).items()
        if not name.startswith("_")
    }
    return load(*given.rules, bind=bound)
