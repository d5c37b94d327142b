"""Makes one rule set of rule files, in any mixture of languages."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import ModuleType
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from fyke.io.rdf.parsing import SYNTAXES, ending_of
from fyke.languages.python import load_file, merge
from fyke.languages.python.loading import run_file
from fyke.model.errors import RuleError, UsageError, suggestion
from fyke.model.garbage import CollectorPause
from fyke.session.makings import Makings
from fyke.session.ruleset import RuleSet, makings_of, plan_of, python_rules, remade
from fyke.session.sparql import Sparql

if TYPE_CHECKING:
    from fyke.languages.drl.syntax.declarations import File

Policy: TypeAlias = Literal["recent", "chronological", "unrestricted"]
POLICIES: tuple[str, ...] = get_args(Policy)
Regime: TypeAlias = Literal["rdfs", "owl-rl"]
REGIMES: tuple[str, ...] = get_args(Regime)
RULE_FILES = (".py", ".drl", ".event", ".rq", ".rules")
NETWORK_FILE = ".toml"
_DATA_FILES = (
    *(".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xml", ".gpx", ".xlsx", ".xls", ".ods"),
    *(".parquet", ".arrow", ".feather", ".log", ".stream", ".db", ".gz"),
)


def load(
    *paths: str | os.PathLike[str],
    bind: Mapping[str, object] | None = None,
    policy: Policy = "recent",
    entail: Regime | None = None,
) -> RuleSet:
    """One rule set with the types and rules of all these files, in their order.

    `bind` gives the objects that DRL files mean by their globals and other host names. `policy`
    says how the operators of ETALIS files choose and consume events. `entail` adds what RDFS or
    OWL 2 RL infers to the triples that queries and `.rules` files see.
    """
    if not paths and entail is None:
        raise UsageError('load needs a rule file, as in fyke.load("rules.py")')
    if not isinstance(bind, Mapping | None):
        raise UsageError('bind maps names to objects, as in bind={"log": []}')
    if policy not in POLICIES:
        raise UsageError(f"there is no policy {policy!r}; {suggestion(str(policy), POLICIES)}")
    check_regime(entail)
    files = [os.path.abspath(each) for each in paths]
    drl, broken = _parsed_drl([each for each in files if _is(each, ".drl")])
    try:
        rules = _loaded(files, drl, bind or {}, policy, entail)
    except RuleError as error:
        if not broken:
            raise
        broken.append(error)
    if broken:
        from fyke.languages.errors import RuleErrors

        raise RuleErrors(broken)
    return rules


def names_in(modules: Sequence[str]) -> dict[str, object]:
    """What these Python files offer to `bind`. Each is run anew."""
    return {name: each for path in modules for name, each in _offered(run_file(path)).items()}


def check_regime(entail: str | None) -> None:
    if entail is not None and entail not in REGIMES:
        raise UsageError(f"there is no regime {entail!r}; {suggestion(str(entail), REGIMES)}")


def _loaded(
    paths: Sequence[str],
    drl: "dict[str, list[File]]",
    bind: Mapping[str, object],
    policy: str,
    entail: str | None,
) -> RuleSet:
    rules, made = RuleSet(), Makings()
    for path in paths:
        before = len(python_rules(rules))
        if _is(path, ".drl"):
            made = made.with_drl(before, drl.pop(os.path.realpath(path), ()))
        elif _is(path, ".rq") or _is(path, ".rules"):
            made = replace(made, sparql=(made.sparql or Sparql()).with_file(path))
        elif not _is(path, ".event"):
            _check_is_rules(path)
            other = load_file(path)
            if isinstance(other, RuleSet):
                made = made.joined(makings_of(other), before)
            merge(rules, other)
    if entail:
        made = replace(made, sparql=replace(made.sparql or Sparql(), entail=entail))
    etalis = {os.path.realpath(each): each for each in paths if _is(each, ".event")}
    if etalis:
        from fyke.languages.etalis import parse_files

        with CollectorPause():
            made = replace(made, etalis=(*made.etalis, *parse_files(list(etalis.values()))))
    if etalis or policy != "recent":
        made = replace(made, policy=policy)
    rules = remade(rules, replace(made, bound={**made.bound, **bind}))
    if made.drl or made.etalis or made.sparql:
        plan_of(rules)  # Their errors are for `load` to raise.
    return rules


def _check_is_rules(path: str) -> None:
    name = os.path.basename(path)
    if ending_of(path) in SYNTAXES:
        raise UsageError(
            f"{name} is RDF, not rules; give it with --facts (facts=) as background, or with -i "
            "as packets"
        )
    if _is(path, NETWORK_FILE):
        raise UsageError(
            f"{name} is a network, which only `fyke run`, `serve`, `check`, `plan`, `verify`, "
            "`why` and `diff` take; name the files of one of its rule sets"
        )
    if path.lower().endswith(_DATA_FILES):
        raise UsageError(
            f"{name} is data, not rules; give it with -i or --facts, or in Python to `run`"
        )
    if _is(path, ".sparql"):
        raise UsageError(f"{name}: the name of a query's file ends in .rq")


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


def _is(path: str, suffix: str) -> bool:
    return path.lower().endswith(suffix)


def _parsed_drl(paths: Sequence[str]) -> "tuple[dict[str, list[File]], list[RuleError]]":
    """By real path, so that a file named twice counts once; and the errors of rules left out."""
    if not paths:
        return {}, []
    from fyke.languages.drl.syntax import parse_files

    with CollectorPause():
        files, errors = parse_files(paths)
    return {os.path.realpath(path): [file] for path, file in zip(paths, files, strict=True)}, errors
