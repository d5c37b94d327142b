"""The types and rules that one rule set has been given. Nothing is registered anywhere else."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any, Literal, TypeVar, overload

from fyke.languages.python.agenda import checked
from fyke.languages.python.classes import plain
from fyke.languages.python.clauses import Queries
from fyke.languages.python.consequences import linked
from fyke.languages.python.declarations import (
    Declaration,
    Declarations,
    check_name,
    declare,
    timing_of,
    undeclared,
)
from fyke.languages.python.likeness import alike
from fyke.languages.python.places import at, caller, definition_of
from fyke.languages.python.selections import selection_of
from fyke.languages.python.standins import positive
from fyke.languages.python.tracing import trace_clause, trace_rule
from fyke.model.errors import RuleError, Span, UsageError, suggestion
from fyke.model.rules import MAIN, Controls, Program, Rule

C = TypeVar("C", bound=type)
F = TypeVar("F", bound=Callable[..., object])


class Definitions:
    """The decorators of a rule set. Each returns what it is given, unchanged."""

    def __init__(self) -> None:
        self._types = Declarations()
        self._rules: dict[str, Rule] = {}
        self._queries = Queries()

    @overload
    def event(self, cls: C, /) -> C: ...
    @overload
    def event(
        self,
        /,
        *,
        time: str | None = None,
        end: str | None = None,
        unit: str = "s",
        format: str | None = None,
        id: str | None = None,
        columns: Mapping[str, str] | None = None,
        line: str | re.Pattern[str] | None = None,
        name: str | None = None,
    ) -> Callable[[C], C]: ...
    def event(
        self,
        cls: type | None = None,
        /,
        *,
        time: str | None = None,
        end: str | None = None,
        unit: str = "s",
        format: str | None = None,
        id: str | None = None,
        columns: Mapping[str, str] | None = None,
        line: str | re.Pattern[str] | None = None,
        name: str | None = None,
    ) -> Any:
        """Declares a class as a type of event.

        `time` and `end` name the fields of its interval; without them it comes from each record's
        envelope. `unit` is that of times given as numbers, `format` that of times given as text.
        The other options are those of `fact`.
        """
        with at(caller()):
            timing = timing_of(time, end, unit, format)
        return self._declarer(cls, name=name, id=id, columns=columns, line=line, timing=timing)

    @overload
    def fact(self, cls: C, /) -> C: ...
    @overload
    def fact(
        self,
        /,
        *,
        key: str | Sequence[str] | None = None,
        ttl: str | timedelta | None = None,
        id: str | None = None,
        columns: Mapping[str, str] | None = None,
        line: str | re.Pattern[str] | None = None,
        name: str | None = None,
    ) -> Callable[[C], C]: ...
    def fact(
        self,
        cls: type | None = None,
        /,
        *,
        key: str | Sequence[str] | None = None,
        ttl: str | timedelta | None = None,
        id: str | None = None,
        columns: Mapping[str, str] | None = None,
        line: str | re.Pattern[str] | None = None,
        name: str | None = None,
    ) -> Any:
        """Declares a class as a type of plain fact, which stays until retracted or replaced.

        A new fact replaces the one with the same `key` fields, and expires after `ttl`. `id` names
        the field that is the fact's id. `columns` maps fields to input columns. `line` is a regular
        expression whose named groups are the fields, for text logs. `name` replaces the class's.
        """
        with at(caller()):
            life = None if ttl is None else positive(ttl, "ttl")
        return self._declarer(
            cls, name=name, id=id, columns=columns, line=line, key=key or (), ttl=life
        )

    @overload
    def rule(self, function: F, /) -> F: ...
    @overload
    def rule(
        self,
        /,
        *,
        name: str | None = None,
        salience: int = 0,
        select: Literal["recent", "chronological"] | None = None,
        group: str = MAIN,
        activation_group: str | None = None,
        no_loop: bool = False,
        lock_on_active: bool = False,
        auto_focus: bool = False,
    ) -> Callable[[F], F]: ...
    def rule(
        self,
        function: Callable[..., object] | None = None,
        /,
        *,
        name: str | None = None,
        salience: int = 0,
        select: Literal["recent", "chronological"] | None = None,
        group: str = MAIN,
        activation_group: str | None = None,
        no_loop: bool = False,
        lock_on_active: bool = False,
        auto_focus: bool = False,
    ) -> Any:
        """Defines a rule by running the function once. In a step, higher salience fires first.

        With `select`, an event is matched only with its newest or oldest partner that passes, which
        this rule then cannot use again.

        It fires only while its `group` has the focus, which `auto_focus` takes on a new match. A
        firing cancels the waiting matches of its `activation_group`. With `no_loop` its own
        firings give it no new match; with `lock_on_active`, no firing of its group does.
        """
        controls = Controls(group, activation_group, no_loop, lock_on_active, auto_focus)

        def define(function: F) -> F:
            title, span = _named(function, name, "rule")
            with at(span, title):
                if type(salience) is not int:
                    raise RuleError(f"salience must be an int, not {salience!r}")
                draft = trace_rule(function, self._types, span)
                rule = draft.finish(title, salience, checked(controls), span)
                if select is not None:
                    events = {var for var, each in draft.facts.items() if each._type_.is_event}
                    rule = replace(rule, selection=selection_of(select, rule, events))
                self._add(rule)
            return function

        return define if function is None else define(function)

    @overload
    def query(self, function: F, /) -> F: ...
    @overload
    def query(self, /, *, name: str | None = None) -> Callable[[F], F]: ...
    def query(
        self, function: Callable[..., object] | None = None, /, *, name: str | None = None
    ) -> Any:
        """Defines a clause of a query for `Session.query`. Those of one name are alternatives."""

        def define(function: F) -> F:
            title, span = _named(function, name, "query")
            try:
                with at(span):
                    trace_clause(function, self._types, self._queries, title, span)
            except RuleError as error:
                raise RuleError(f"query {title}: {error.message}", error.span) from error.__cause__
            return function

        return define if function is None else define(function)

    def _declarer(self, cls: type | None, **options: Any) -> Any:
        span = caller()

        def decorate(cls: C) -> C:
            with at(span):
                self._types.add(declare(cls, self._types.known, span, **options))
            return cls

        return decorate if cls is None else decorate(cls)

    def _add(self, rule: Rule) -> None:
        if earlier := self._rules.get(rule.name):
            raise RuleError(
                f"a rule of this name is already defined at {earlier.span}; "
                'rename one, or give each its own name with @rules.rule(name="...")',
                rule.span,
                rule.name,
            )
        self._rules[rule.name] = rule


def _named(function: object, given: str | None, kind: str) -> tuple[str, Span]:
    if not callable(function) or isinstance(function, type):
        raise RuleError(
            f'@rules.{kind} takes a function, not {function!r}; name a {kind} with name="..."',
            caller(),
        )
    own = getattr(function, "__name__", "<lambda>")
    with at(span := definition_of(function)):
        if given is None and own == "<lambda>":
            raise RuleError(f'this function has no name for its {kind}; give one with name="..."')
        return check_name(own if given is None else given, kind), span


def program_of(definitions: Definitions) -> Program:
    """What has been defined so far. Later definitions do not change it."""
    types = {name: each.type for name, each in definitions._types.by_name.items()}
    rules = tuple(definitions._rules.values())
    return linked(Program(types, rules, queries=definitions._queries.assembled()))


def merge(into: Definitions, other: Definitions) -> None:
    """Adds the other's types and rules. What both took from a file that they share counts once."""
    into._types.adopt(other._types)
    into._queries.adopt(other._queries)
    for rule in other._rules.values():
        if not alike(into._rules.get(rule.name), rule):
            into._add(rule)


def query_name_of(definitions: Definitions, function_or_name: object) -> str:
    return definitions._queries.name_of(function_or_name)


def type_name_of(definitions: Definitions, class_or_name: type | str) -> str:
    """The name of a declared type. Raises UsageError if it is not one."""
    if isinstance(class_or_name, type):
        return _declaration(definitions, class_or_name).type.name
    names = definitions._types.by_name
    if not isinstance(class_or_name, str):
        raise UsageError(f"a type is given by its name or its class, not by {class_or_name!r}")
    if class_or_name not in names:
        raise UsageError(
            f"no type named {class_or_name!r} is declared; {suggestion(class_or_name, names)}"
        )
    return class_or_name


def record_of(definitions: Definitions, obj: object) -> tuple[str, Mapping[str, object]]:
    """The type name of an object of a declared class, and a copy of its fields."""
    if isinstance(obj, dict):
        raise UsageError('a dict does not know its type; give that first: insert("Payment", row)')
    declaration = _declaration(definitions, type(obj))
    fields = declaration.shape.members
    return declaration.type.name, {name: plain(getattr(obj, name, None)) for name in fields}


def _declaration(definitions: Definitions, cls: type) -> Declaration:
    for base in cls.__mro__:
        if found := definitions._types.of_class(base):
            return found
    raise UsageError(undeclared(cls))
