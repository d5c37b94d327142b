"""A rule or a clause while its function runs. Which variables are joined is known only at the end.

So each statement keeps its place, and `close` checks what it reads against what was claimed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, combinations, count
from typing import NamedTuple

from fyke.languages.python.consequences import check_standing
from fyke.languages.python.declarations import Declaration, Declarations
from fyke.languages.python.places import at, caller
from fyke.languages.python.standins import FactStandIn, conditions_of
from fyke.model import rules as model
from fyke.model.errors import RuleError, Span
from fyke.model.expressions import (
    Aggregate,
    Apply,
    Distinct,
    Expr,
    Opaque,
    ResultId,
    variables,
)
from fyke.model.schedules import Schedule
from fyke.model.wording import THROTTLE, Written, written


class _Statement(NamedTuple):
    span: Span
    expressions: tuple[Expr, ...]
    joined: tuple[str, ...]
    """The variables that it names and that must be joined."""
    claimed: str | None
    consequence: model.Consequence | None
    first: int
    """How many conditions the rule had before it."""


@dataclass(slots=True)
class Draft:
    types: Declarations
    facts: dict[str, FactStandIn]
    conditions: list[Expr] = field(default_factory=list)
    quantifiers: list[model.Quantifier] = field(default_factory=list)
    windows: list[model.Window] = field(default_factory=list)
    sequenced: set[frozenset[str]] = field(default_factory=set)
    """Pairs that a sequence already keeps apart."""
    others: set[str] = field(default_factory=set)
    """In a query, the variables that bind no fact: its inputs, and the answers that it asks for."""
    throttle: model.Throttle | None = None
    _summaries: dict[str, tuple[str, tuple[Expr, ...]]] = field(default_factory=dict)
    """The variables that stand for all of a window: its form, and the key that members share."""
    _claims: dict[str, tuple[str, Span]] = field(default_factory=dict)
    _statements: list[_Statement] = field(default_factory=list)
    _finished: bool = False

    def state(
        self,
        expressions: Iterable[Expr],
        *,
        joined: Iterable[str] = (),
        claimed: str | None = None,
        consequence: model.Consequence | None = None,
    ) -> None:
        """Notes a statement at the line that is making it."""
        if self._finished:
            raise RuleError(
                "this rule is already defined; `r` is of use only while its function runs", caller()
            )
        stated = tuple(expressions), tuple(joined), claimed, consequence
        self._statements.append(_Statement(caller(), *stated, len(self.conditions)))

    def require(self, *conditions: object) -> None:
        tests = conditions_of(conditions)
        self.state(tests)
        self.conditions += tests

    def another(self, like: FactStandIn, role: str, by: str) -> FactStandIn:
        """A claimed variable of the same type, under a name that no parameter can have."""
        made = self._new_variable(f"{role} {like._var_}", self.types.by_name[like._type_.name])
        self.claim(made, by)
        return made

    def tick(self, name: str, schedule: Schedule) -> FactStandIn:
        """A joined variable for the ticks of a schedule."""
        self.state(())
        return self._new_variable("the tick", self.types.of_ticks(name, schedule))

    def summarise(self, var: str, form: str, key: tuple[Expr, ...]) -> None:
        """From here on, only the key of this variable can be read outside aggregates."""
        self._summaries[var] = form, key

    def claim(self, bound: FactStandIn, by: str) -> model.Pattern:
        """Takes a variable out of the join."""
        var = bound._var_
        if self.facts.get(var) is not bound:
            raise _foreign(var)
        if var in self._claims:
            first, span = self._claims[var]
            raise RuleError(
                f"`{var}` is already claimed by {first} on line {span.line}; "
                f"add another {bound._type_.name} parameter for this {by}"
            )
        self._claims[var] = (by, caller())
        return model.Pattern(var, bound._type_.name)

    def close(self) -> tuple[tuple[model.Pattern, ...], tuple[Expr, ...]]:
        """The joined variables, and the conditions with those that keep their facts apart."""
        self._finished = True
        joined = {var: each._type_ for var, each in self.facts.items() if var not in self._claims}
        standing = not any(each.is_event for each in joined.values())
        for statement in self._statements:
            with at(statement.span):
                self._check_reads(statement)
                if standing and joined:
                    self._check_standing(statement)
        apart = [
            Distinct(a, b)
            for a, b in combinations(joined, 2)
            if joined[a] is joined[b] and frozenset((a, b)) not in self.sequenced
        ]
        patterns = tuple(model.Pattern(var, each.name) for var, each in joined.items())
        return patterns, (*self.conditions, *apart)

    def finish(self, name: str, salience: int, controls: model.Controls, span: Span) -> model.Rule:
        patterns, conditions = self.close()
        if not patterns:
            raise RuleError(
                "it joins no fact, so nothing can make it fire; "
                "add a parameter that no absent, exists or window claims"
            )
        consequences = tuple(each.consequence for each in self._statements if each.consequence)
        if not consequences:
            raise RuleError(
                "it has no consequence; add r.emit, r.insert, r.update, r.retract or r.call"
            )
        deadlines = [each.deadline for each in self.quantifiers if each.deadline]
        events = sum(self.facts[each.var]._type_.is_event for each in patterns)
        if any(each.grid for each in deadlines) and max(len(deadlines), events) > 1:
            raise RuleError(
                "a tumbling or hopping window says when its rule fires, so the rule cannot join or "
                "wait for another event; emit a declared event, and match that in a second rule"
            )
        if self.throttle and not events:
            raise RuleError("r.once counts time from an event, but the rule joins none")
        return model.Rule(
            name,
            patterns,
            conditions,
            consequences,
            tuple(self.quantifiers),
            tuple(self.windows),
            salience,
            span,
            controls,
            throttle=self.throttle,
            written=tuple(self._written()),
        )

    def _written(self) -> Iterator[Written]:
        stops = [*(each.first for each in self._statements[1:]), len(self.conditions)]
        for statement, stop in zip(self._statements, stops, strict=True):
            yield from written(self.conditions[statement.first : stop], statement.span)
            if (
                self.throttle
                and statement.expressions
                and statement.expressions is self.throttle.key
            ):
                yield from written([THROTTLE], statement.span)
        for var, (by, span) in self._claims.items():
            yield from written([var], span, by)

    def _new_variable(self, name: str, declaration: Declaration) -> FactStandIn:
        names = (f"{name} {number}" for number in count(2))
        var = next(each for each in chain([name], names) if each not in self.facts)
        self.facts[var] = FactStandIn(var, declaration)
        return self.facts[var]

    def _check_reads(self, statement: _Statement) -> None:
        for var in statement.joined:
            self._check_visible(var, None)
        for part in _leaves(statement.expressions):
            if isinstance(part, ResultId) and not isinstance(statement.consequence, model.Call):
                raise RuleError("a result's id is made from its values; only r.call can read it")
            if model.MATCH in variables(part) and not statement.consequence:
                raise RuleError("the bounds of this window can be read only in a consequence")
            own = part.window if isinstance(part, Aggregate) else statement.claimed
            for var in sorted(variables(part) - {model.MATCH} - self.others):
                self._check_visible(var, own)
        for var, (form, key) in self._summaries.items():
            parts = _leaves(statement.expressions, key)
            if any(var in variables(each) for each in parts if not isinstance(each, Aggregate)):
                raise RuleError(
                    f"after r.{form}, `{var}` stands for many events, and only its by= can be "
                    f"read; to filter them write r.{form}({var}, condition, ...), and to read "
                    f"them use an aggregate, as in window.last({var}.field)"
                )

    def _check_visible(self, var: str, own: str | None) -> None:
        if var not in self.facts:
            raise _foreign(var)
        if var in self._claims and var != own:
            by, span = self._claims[var]
            fix = (
                f"read it through that window's aggregates, as in window.last({var}.field), or "
                "move the condition into r.window(...)"
                if by == "window"
                else f"move the condition into r.{by}(...), or join another parameter to read"
            )
            raise RuleError(
                f"`{var}` is claimed by {by} on line {span.line}, so it binds no fact here; {fix}"
            )

    def _check_standing(self, statement: _Statement) -> None:
        if statement.consequence:
            check_standing(statement.consequence)
        elif statement.claimed and (watched := self.facts[statement.claimed]._type_).is_event:
            raise RuleError(
                f"it joins no event, so there is no moment at which to look for {watched.name}; "
                f"join an event, or have another rule r.insert a plain fact for each {watched.name}"
            )


def _leaves(expressions: Iterable[Expr], less: tuple[Expr, ...] = ()) -> Iterator[Expr]:
    """The parts that read variables, with each aggregate whole, and none of those in `less`."""
    for each in expressions:
        if each in less:
            continue
        if isinstance(each, Apply | Opaque):
            yield from _leaves(each.arguments, less)
        else:
            yield each


def _foreign(var: str) -> RuleError:
    return RuleError(f"`{var}` belongs to another rule; make it a parameter of this one")
