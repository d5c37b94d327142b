"""Runs a rule's function once, on a stand-in for each of its variables, and returns the rule."""

import inspect
from collections.abc import Callable
from inspect import Parameter

from fyke.languages.python.declarations import Declaration, Declarations, undeclared
from fyke.languages.python.draft import Draft
from fyke.languages.python.places import user_code
from fyke.languages.python.rule import Rule
from fyke.languages.python.scopes import resolve
from fyke.languages.python.standins import FactStandIn, StandIn
from fyke.model import rules as model
from fyke.model.errors import RuleError, Span

_FORM = "def name(r: Rule, p: Payment)"


def trace(
    function: Callable[..., object], types: Declarations, name: str, salience: int, span: Span
) -> model.Rule:
    kinds = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    if any(is_kind(each) for is_kind in kinds for each in (function, inspect.unwrap(function))):
        raise RuleError(
            "a rule's function runs once, to describe the rule, so it cannot be async or yield; "
            "write a plain def, and give its results with r.emit or r.call"
        )
    owner = inspect.unwrap(getattr(function, "func", function))
    parameters = list(inspect.signature(function).parameters.values())
    if not parameters or _declaration(parameters[0], owner, types):
        raise RuleError(f"its first parameter must be the rule itself, as in {_FORM}")
    facts = {}
    for parameter in parameters[1:]:
        if declaration := _declaration(parameter, owner, types):
            facts[parameter.name] = FactStandIn(parameter.name, declaration)
        elif parameter.default is Parameter.empty:
            raise _not_a_variable(parameter, owner, types)

    draft = Draft(types, facts)
    given = {parameters[0].name: Rule(draft), **facts}
    by_position = [
        given.pop(each.name, each.default)
        for each in parameters
        if each.kind is not Parameter.KEYWORD_ONLY
    ]
    with user_code(span):
        returned = function(*by_position, **given)
    if isinstance(returned, StandIn):
        raise RuleError("what it returns would be ignored; give a condition to r.where(...)")
    return draft.finish(name, salience, span)


def _declaration(parameter: Parameter, owner: object, types: Declarations) -> Declaration | None:
    """The declared type that a parameter is annotated with, if any."""
    if parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
        raise RuleError(f"each variable needs a parameter of its own, as in {_FORM}")
    try:
        cls = resolve(parameter.annotation, owner, types.known)
    except RuleError:
        # `Rule`, or a setting's type, may be imported for the type checker alone.
        return None
    return types.of_class(cls) if isinstance(cls, type) else None


def _not_a_variable(parameter: Parameter, owner: object, types: Declarations) -> RuleError:
    name = parameter.name
    if parameter.annotation is Parameter.empty:
        example = next(iter(types.known), "Payment")
        return RuleError(f"`{name}` has no annotation; give its type, as in `{name}: {example}`")
    cls = resolve(parameter.annotation, owner, types.known)
    if isinstance(cls, type) and cls.__module__ != "builtins":
        return RuleError(f"`{name}`: {undeclared(cls)}")
    return RuleError(
        f"`{name}` must be annotated with one declared class; if it is a setting, give it a default"
    )
