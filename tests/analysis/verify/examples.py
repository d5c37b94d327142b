"""The rule sets under examples/, each loaded once."""

import tomllib
from functools import cache
from pathlib import Path

import fyke

FOLDER = Path(__file__).parents[3] / "examples"
RULE_FILES = (".drl", ".event", ".rq", ".rules")


def rule_sets():
    """Each as the paths of its files. A network says which go together; queries stand alone."""
    for folder in sorted(each for each in FOLDER.iterdir() if each.is_dir()):
        if (network := folder / "network.toml").exists():
            named = (
                each["rules"] for each in tomllib.loads(network.read_text())["rule_sets"].values()
            )
            groups = [[each] if isinstance(each, str) else each for each in named]
        else:
            names = [each.name for each in sorted(folder.iterdir()) if _has_rules(each)]
            groups = (
                [[each] for each in names] if all(n.endswith(".rq") for n in names) else [names]
            )
        yield from (tuple(f"{folder.name}/{name}" for name in each) for each in groups if each)


def _has_rules(path):
    if path.suffix == ".py":
        return "\nrules = fyke.RuleSet()" in path.read_text()
    return path.suffix in RULE_FILES


@cache
def loaded(*paths):
    return fyke.load(*(FOLDER / each for each in paths))
