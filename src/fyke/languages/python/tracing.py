"""Runs the function of a rule or a query once, on stand-ins, and returns what it describes."""

import inspect
from collections.abc import Callable, Mapping
from inspect import Parameter

from fyke.languages.python.classes import is_record_class
from fyke.languages.python.clauses import Queries
from fyke.languages.python.declarations import Declaration, Declarations, undeclared
from fyke.languages.python.draft import Draft
from fyke.languages.python.places import user_code
from fyke.languages.python.query import Query
from fyke.languages.python.rule import Rule
from fyke.languages.python.scopes import resolve
from fyke.languages.python.shapes import Shape, shape_of
from fyke.languages.python.standins import FactStandIn, StandIn
from fyke.model.errors import RuleError, Span
from fyke.model.expressions import Attr
from fyke.model.queries import GIVEN

_FORMS = {"rule": "def name(r: Rule, p: Payment)", "query": "def name(q: Query, c: Card)"}


def trace_rule(function: Callable[..., object], types: Declarations, span: Span) -> Draft:
    signature = _Signature(function, types, "rule")
    if signature.others:
        raise signature.not_a_variable(signature.others[0])
    draft = Draft(types, signature.facts)
    signature.run(Rule(draft), {}, span)
    return draft


def trace_clause(
    function: Callable[..., object], types: Declarations, queries: Queries, name: str, span: Span
) -> None:
    """Adds the clause to the query of this name."""
    signature = _Signature(function, types, "query")
    for var, each in signature.facts.items():
        if each._type_.is_event:
            raise RuleError(
                f"`{var}` is an event, and a query reads only plain facts; "
                f"have a rule r.insert a plain fact for each {each._type_.name} that matters"
            )
    inputs = {each.name: signature.input_shape(each) for each in signature.others}
    query = Query(Draft(types, signature.facts, others={GIVEN}), queries, inputs)
    signature.run(query, {n: StandIn(Attr(GIVEN, n, s.type), s) for n, s in inputs.items()}, span)
    queries.add(name, *query._finish(name, span))
    queries.functions[function] = name


class _Signature:
    """The parameters after the first: variables, settings, which have defaults, and others."""

    def __init__(self, function: Callable[..., object], types: Declarations, kind: str) -> None:
        self._function, self._types, self._kind = function, types, kind
        lazy = (
            inspect.iscoroutinefunction,
            inspect.isgeneratorfunction,
            inspect.isasyncgenfunction,
        )
        if any(is_lazy(each) for is_lazy in lazy for each in (function, inspect.unwrap(function))):
            raise RuleError(
                f"a {kind}'s function runs once, to describe the {kind}, so it cannot be async or "
                "yield; write a plain def, and give its results with "
                + ("r.emit or r.call" if kind == "rule" else "q.answer")
            )
        self._owner = inspect.unwrap(getattr(function, "func", function))
        self._all = list(inspect.signature(function).parameters.values())
        if not self._all or self._declaration(self._all[0]):
            raise RuleError(f"its first parameter must be the {kind} itself, as in {_FORMS[kind]}")
        self.facts: dict[str, FactStandIn] = {}
        self.others: list[Parameter] = []
        for parameter in self._all[1:]:
            if declaration := self._declaration(parameter):
                self.facts[parameter.name] = FactStandIn(parameter.name, declaration)
            elif parameter.default is Parameter.empty:
                self.others.append(parameter)

    def run(self, first: object, inputs: Mapping[str, StandIn], span: Span) -> None:
        given = {self._all[0].name: first, **self.facts, **inputs}
        by_position = [
            given.pop(each.name, each.default)
            for each in self._all
            if each.kind is not Parameter.KEYWORD_ONLY
        ]
        with user_code(span):
            returned = self._function(*by_position, **given)
        if isinstance(returned, StandIn):
            raise RuleError(
                f"what it returns would be ignored; give a condition to {self._kind[0]}.where(...)"
            )

    def input_shape(self, parameter: Parameter) -> Shape:
        if parameter.annotation is not Parameter.empty:
            annotation = resolve(parameter.annotation, self._owner, self._types.known)
            if not is_record_class(annotation):
                return shape_of(annotation, self._types.known)
        raise self.not_a_variable(parameter)

    def not_a_variable(self, parameter: Parameter) -> RuleError:
        name, known = parameter.name, self._types.known
        if parameter.annotation is Parameter.empty:
            example = next(iter(known), "Payment")
            return RuleError(
                f"`{name}` has no annotation; give its type, as in `{name}: {example}`"
            )
        cls = resolve(parameter.annotation, self._owner, known)
        if isinstance(cls, type) and cls.__module__ != "builtins":
            return RuleError(f"`{name}`: {undeclared(cls)}")
        return RuleError(
            f"`{name}` must be annotated with one declared class; "
            "if it is a setting, give it a default"
        )

    def _declaration(self, parameter: Parameter) -> Declaration | None:
        """The declared type that a parameter is annotated with, if any."""
        if parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            raise RuleError(
                f"each variable needs a parameter of its own, as in {_FORMS[self._kind]}"
            )
        try:
            cls = resolve(parameter.annotation, self._owner, self._types.known)
        except RuleError:
            # `Rule`, or a setting's type, may be imported for the type checker alone.
            return None
        return self._types.of_class(cls) if isinstance(cls, type) else None
