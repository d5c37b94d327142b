"""Parsed files in, a program out; or every error that the files have."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fyke.languages.drl.declarations import fact_types
from fyke.languages.drl.fingerprints import Fingerprints
from fyke.languages.drl.flat import flatten
from fyke.languages.drl.objects import Objects
from fyke.languages.drl.queries import Queries
from fyke.languages.drl.rulebase import RuleBase
from fyke.languages.drl.rules import Rules
from fyke.languages.drl.syntax.declarations import File
from fyke.languages.errors import RuleErrors
from fyke.languages.python.consequences import linked
from fyke.model.rejects import REJECT
from fyke.model.rules import Program


def lower(
    parts: Sequence[File | str],
    others: Program,
    bind: Mapping[str, object],
    flat: bool = True,
) -> Program:
    """Adds the files to a program of other languages, whose types they can match.

    `parts` are the files and the names of the other rules, in their order of definition. Unless
    `flat`, every rule of the files stays a production.
    """
    files = [each for each in parts if isinstance(each, File)]
    if any(each.name == "fyke.Reject" for file in files for each in file.imports):
        others = replace(others, types={**others.types, REJECT.name: REJECT})
    base = RuleBase(files, others.types)
    rules = Rules(base)
    written = rules.lower()
    productions = tuple(written)
    queries = Queries(base).lower()
    _check_names(base, rules, others)
    if base.java.errors:
        raise RuleErrors(base.java.errors)

    types = fact_types(base)
    base.java.hosts.bind(bind)
    own = iter(rules.names)
    program = replace(
        linked(replace(others, types={n: each for n, each in types.items() if not each.open})),
        types=types,
        productions=productions,
        production_queries=queries,
        objects=Objects(base, types).model(Fingerprints(files, rules.names), rules.disabled),
        order=tuple(n for each in parts for n in (next(own) if isinstance(each, File) else [each])),
        unbound=tuple(base.java.hosts.unbound().items()),
    )
    return flatten(program, base, written) if flat else program


def _check_names(base: RuleBase, rules: Rules, others: Program) -> None:
    taken = {each.name: each.span for each in others.rules}
    for file, names in zip(base.files, rules.names, strict=True):
        for rule, name in zip(file.rules, names, strict=True):
            if name in taken:
                base.error(f"the rule {name} is already defined at {taken[name]}", rule)
    for other in others.queries:
        if query := base.queries.get(other.name):
            base.error(f"the query {other.name} is already defined in Python", query)
