"""The columns that a program's results have, known before any result is."""

from collections import defaultdict
from collections.abc import Iterable

from fyke.model import types as t
from fyke.model.dependencies import ObjectFlows
from fyke.model.rules import Emit, Insert, Program, Update
from fyke.model.types import FactType, Type, holds_any

ENVELOPE: dict[str, Type] = {
    "@type": t.STRING,
    "@op": t.STRING,
    "@id": t.STRING,
    "@rule": t.STRING,
    "@start": t.TIMESTAMP,
    "@end": t.TIMESTAMP,
    "@causes": t.ListOf(t.STRING),
}

UNFORESEEN = FactType("", (), open=True)
"""Stands for the types of whatever a production may make that its text does not tell."""


def output_types(program: Program) -> list[FactType]:
    """What the rules can output. One name can come with different fields from different rules."""
    found = dict.fromkeys(each.type for each in (program.views.outlets if program.views else ()))
    for rule in program.rules:
        for consequence in rule.consequences:
            if isinstance(consequence, Emit | Insert) and not consequence.type.partial:
                found[consequence.type] = None
            elif isinstance(consequence, Update):
                found[program.types[rule.type_of(consequence.var)]] = None
    flows = ObjectFlows(program)
    effects = [each.effects for each in program.productions]
    written = {named for each in effects for named in (each.inserts, each.modifies)}
    names = {name for named in written for name in flows.family(named)}
    found |= {kind: None for name, kind in program.types.items() if name in names}
    if None in written:
        found[UNFORESEEN] = None
    return list(found)


def field_types(types: Iterable[FactType]) -> dict[str, set[Type]]:
    """The union of the fields, in order of first appearance, with every type that each one has."""
    found: dict[str, set[Type]] = defaultdict(set)
    for kind in types:
        for field in kind.fields:
            found[field.name].add(field.type)
    return dict(found)


def common_type(kinds: set[Type]) -> Type | None:
    """The one type for a column that holds these; None if there is none, or it has `any`."""
    if kinds == {t.INT, t.DECIMAL}:
        return t.DECIMAL
    if kinds == {t.INT, t.FLOAT}:
        return t.FLOAT
    first = next(iter(kinds))
    return first if len(kinds) == 1 and not holds_any(first) else None
