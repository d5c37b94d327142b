"""Fills the fields of the facts that rules make, so that each has a value of its own type."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from fyke.languages.python.declarations import check_name, unknown_field
from fyke.languages.python.places import at
from fyke.model import types as t
from fyke.model.errors import RuleError, Span
from fyke.model.expressions import Const, Edge, Expr
from fyke.model.rules import MATCH, Consequence, Emit, Insert, Program, Rule
from fyke.model.signatures import apply, cast, constant
from fyke.model.types import FactType


def inferred_type(name: str, given: Mapping[str, Expr], span: Span) -> FactType:
    """The type of a result that is only named."""
    for field in given:
        if check_name(field, "field").startswith("@"):
            raise RuleError(f"names that start with @ belong to the envelope; rename {field!r}")
    fields = tuple(t.Field(field, value.type) for field, value in given.items())
    return FactType(check_name(name, "type"), fields, declared=False, span=span)


def converted(target: FactType, given: Mapping[str, Expr]) -> dict[str, Expr]:
    """The values in the types of the fields that they are given for."""
    types = {each.name: each.type for each in target.fields}
    values = {}
    for name, value in given.items():
        if name not in types:
            raise RuleError(unknown_field(target.name, name, types))
        try:
            values[name] = cast(value, types[name])
        except RuleError as error:
            raise RuleError(f"{target.name}.{name}: {error.message}") from None
    return values


def filled(target: FactType, given: Mapping[str, Expr]) -> tuple[Expr, ...]:
    """A value for every field: the one given, else the match's time, else the default."""
    fixed = (each for each in target.fields if each.optional and not each.factory)
    values = {
        **{each.name: Const(each.default, each.type) for each in fixed},
        **_times(target),
        **converted(target, given),
    }
    if missing := [each.name for each in target.fields if each.name not in values]:
        raise RuleError(
            f"{target.name} needs {', '.join(f'{name}=' for name in missing)}; "
            "give each a value here, or a default in the class; a rule calls no default_factory"
        )
    return tuple(values[each.name] for each in target.fields)


def _times(target: FactType) -> dict[str, Expr]:
    timing = target.timing
    if timing is None:
        return {}
    sides: dict[str | None, Literal["start", "end"]] = {timing.time: "start"}
    sides[timing.end or timing.time] = "end"
    times = {}
    for field in target.fields:
        if field.name not in sides:
            continue
        edge = Edge(MATCH, sides[field.name])
        if field.type is t.INT:
            times[field.name] = apply("units", edge, constant(timing.unit))
        elif field.type in t.NUMBERS:
            micros = cast(apply("units", edge, constant(1)), field.type)
            times[field.name] = apply("div", micros, constant(timing.unit))
        elif field.type is not t.STRING:
            times[field.name] = cast(edge, field.type)
    return times


def check_standing(consequence: Consequence) -> None:
    """Refuses what a rule over plain facts alone cannot do."""
    if isinstance(consequence, Emit | Insert) and consequence.type.is_event:
        name = consequence.type.name
        raise RuleError(
            f"it joins no event, so it has no time to give the event {name}; "
            f"join an event, or declare {name} with @rules.fact"
        )


def linked(program: Program) -> Program:
    """The program with results that were only named tied to types declared later, or elsewhere."""

    def link(rule: Rule, each: Consequence) -> Consequence:
        if not isinstance(each, Emit | Insert) or each.type.declared:
            return each
        if (target := program.types.get(each.type.name)) is None:
            return each
        given = {
            field.name: value for field, value in zip(each.type.fields, each.values, strict=True)
        }
        with at(each.type.span, rule.name):
            tied = replace(each, type=target, values=filled(target, given))
            if program.is_standing(rule):
                check_standing(tied)
        return tied

    rules = (
        replace(rule, consequences=tuple(link(rule, each) for each in rule.consequences))
        for rule in program.rules
    )
    return replace(program, rules=tuple(rules))
