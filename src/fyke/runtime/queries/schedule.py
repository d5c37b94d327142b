"""Orders a clause for the columns that a call binds, so that known values narrow each search."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from fyke.model import types as t
from fyke.model.expressions import (
    Apply,
    Attr,
    Const,
    Distinct,
    Expr,
    rename,
    rewrite,
    variables,
)
from fyke.model.functions import can_fail
from fyke.model.queries import GIVEN, Clause, Goal, Query
from fyke.model.rules import Pattern, Quantifier
from fyke.network.nodes import SELF
from fyke.planner.indexes import key_pair
from fyke.runtime.queries.clauses import equal
from fyke.runtime.queries.plan import IDENTITY, Filter, Probe

Stage: TypeAlias = Filter | Probe | Goal
"""A goal's arguments are now all those known by its turn, in the order of its columns."""

_Keys: TypeAlias = dict[Expr, tuple[Expr, Expr]]
"""By the equality that it stands for: a side over SELF, and a side that is known."""


@dataclass(frozen=True, slots=True)
class Schedule:
    stages: tuple[Stage, ...]
    values: dict[str, Expr]
    """Of the columns that the call leaves open."""
    tail: Goal | None
    """A last goal, after the stages, that is a call of the same kind and has the same answers."""


class Scheduler:
    def __init__(
        self,
        types: Mapping[str, t.FactType],
        queries: Mapping[str, Query],
        query: Query,
        bound: tuple[str, ...],
        clause: Clause,
    ) -> None:
        self._types, self._queries, self._query, self._bound = types, queries, query, bound
        self._known = {GIVEN}
        self._tests = list(map(_by_identity, clause.conditions))
        self._values = dict(zip(query.names, map(_by_identity, clause.values), strict=True))
        for name in bound:  # For an input, this only tests that it is not null.
            value = self._values.pop(name)
            self._tests.append(equal(value, Attr(GIVEN, name, value.type)))
        goals = list(map(self._with_inputs_only, clause.goals))
        self._joins: list[Pattern | Goal] = [*clause.patterns, *(g for g in goals if not g.negated)]
        self._checks: list[Quantifier | Goal] = [*clause.quantifiers]
        self._checks += (each for each in goals if each.negated)
        self._doubtful: list[Expr] = []

    def schedule(self) -> Schedule:
        """What can raise is settled last, so that any false condition guards it."""
        stages = list(self._ready())
        while self._joins:
            best = max(filter(self._can_start, self._joins), key=self._promise)
            self._joins.remove(best)
            stages.append(self._join(best))
            self._known.add(best.var)
            stages += self._ready()
        late: list[Stage] = list(map(self._check, self._checks))
        late += [Filter(tuple(self._doubtful))] if self._doubtful else []
        last = stages[-1] if stages else None
        if isinstance(last, Goal) and self._is_tail(last):
            return Schedule((*stages[:-1], *late), self._values, last)
        return Schedule((*stages, *late), self._values, None)

    def _with_inputs_only(self, goal: Goal) -> Goal:
        """Its other arguments become equalities, which can pass values either way."""
        given = {name: _by_identity(value) for name, value in goal.arguments}
        if not goal.negated:
            for name in [each for each in given if each not in self._queries[goal.query].inputs]:
                value = given.pop(name)
                self._tests.append(equal(Attr(goal.var, name, value.type), value))
        return self._with_arguments(goal, given)

    def _with_arguments(self, goal: Goal, given: Mapping[str, Expr]) -> Goal:
        names = self._queries[goal.query].names
        return replace(goal, arguments=tuple((n, given[n]) for n in names if n in given))

    def _ready(self) -> Iterator[Stage]:
        if tests := [each for each in self._tests if variables(each) <= self._known]:
            self._tests = [each for each in self._tests if each not in tests]
            self._doubtful += filter(can_fail, tests)
            yield Filter(
                tuple(Apply("tolerate", (e,), t.BOOL) if can_fail(e) else e for e in tests)
            )
        for check in list(self._checks):
            if self._can_start(check) and not any(map(can_fail, _expressions(check))):
                self._checks.remove(check)
                yield self._check(check)

    def _can_start(self, part: Pattern | Quantifier | Goal) -> bool:
        own = {part.pattern.var} if isinstance(part, Quantifier) else set()
        return all(variables(each) - own <= self._known for each in _expressions(part))

    def _promise(self, join: Pattern | Goal) -> tuple[int, ...]:
        """The call that is already being answered costs nothing. After that, keys count.

        A call that binds several results is worked from the first, as it is written.
        """
        same = False
        if isinstance(join, Pattern):
            key = [known for _, known in self._keys(join.var, self._tests).values()]
        else:
            given = self._arguments(join)[0]
            key = list(given.values())
            same = join.query == self._query.name and all(
                name in given and given[name] == Attr(GIVEN, name, given[name].type)
                for name in self._bound
            )
        results = [f for f in self._query.columns if f.name not in self._query.inputs]
        first = [Attr(GIVEN, f.name, f.type) for f in results if f.name in self._bound][:1]
        leads = any(variables(each) - {GIVEN} or each in first for each in key)
        return same, leads, any(map(variables, key)), bool(key), isinstance(join, Pattern), len(key)

    def _keys(self, var: str, tests: list[Expr]) -> _Keys:
        return {
            test: pair
            for test in tests
            if (pair := key_pair(test, var) or _constant_pair(test, var))
            and variables(pair[1]) <= self._known
            and not can_fail(pair[0])
        }

    def _arguments(self, goal: Goal) -> tuple[dict[str, Expr], list[Expr]]:
        """All that are known by now, and the equalities that they come from."""
        given, used = dict(goal.arguments), []
        for test, (own, known) in self._keys(goal.var, self._tests).items():
            if isinstance(own, Attr) and own.name not in given:
                given[own.name] = known
                used.append(test)
        return given, used

    def _join(self, join: Pattern | Goal) -> Stage:
        if isinstance(join, Pattern):
            keys = self._keys(join.var, self._tests)
            self._tests = [each for each in self._tests if each not in keys]
            return Probe("join", join.var, self._types[join.type], *_sides(keys))
        given, used = self._arguments(join)
        self._tests = [each for each in self._tests if each not in used]
        return self._with_arguments(join, given)

    def _check(self, check: Quantifier | Goal) -> Stage:
        if isinstance(check, Goal):
            return check
        var, tests = check.pattern.var, list(map(_by_identity, check.conditions))
        keys = self._keys(var, tests)
        rest = tuple(each for each in tests if each not in keys)
        kind = self._types[check.pattern.type]
        return Probe("absent" if check.negated else "exists", var, kind, *_sides(keys), rest)

    def _is_tail(self, goal: Goal) -> bool:
        late = [*self._doubtful, *(each for check in self._checks for each in _expressions(check))]
        return (
            (goal.query, tuple(dict(goal.arguments))) == (self._query.name, self._bound)
            and bool(self._bound)
            and all(v == Attr(goal.var, name, v.type) for name, v in self._values.items())
            and not any(goal.var in variables(each) for each in late)
        )


def _expressions(part: Pattern | Quantifier | Goal) -> list[Expr]:
    if isinstance(part, Goal):
        return [value for _, value in part.arguments]
    return list(part.conditions) if isinstance(part, Quantifier) else []


def _constant_pair(test: Expr, var: str) -> tuple[Expr, Expr] | None:
    match test:
        case Apply("eq", (own, Const() as known)) | Apply("eq", (Const() as known, own)):
            if variables(own) == {var} and own.type == known.type:
                return rename(own, {var: SELF}), known
    return None


def _sides(keys: _Keys) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
    """In one order for all clauses, so that they share an index."""
    pairs = sorted(keys.values(), key=lambda pair: repr(pair[0]))
    return tuple(own for own, _ in pairs), tuple(known for _, known in pairs)


def _by_identity(expr: Expr) -> Expr:
    """With `Distinct` as a test of values, which a temporary relation can hold."""

    def change(part: Expr) -> Expr:
        if not isinstance(part, Distinct):
            return part
        sides = (Attr(var, IDENTITY, t.INT) for var in (part.first, part.second))
        return Apply("ne", tuple(sides), t.BOOL)

    return rewrite(expr, change)
