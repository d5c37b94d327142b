"""Queries, naively: every clause on every combination, again and again until nothing is new.

Only inputs are passed down to the queries that a clause asks. All else that a call binds is tested
on the complete answers.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import product
from typing import TypeAlias

from fyke.model.errors import EvaluationError, RunError
from fyke.model.functions import FUNCTIONS
from fyke.model.queries import GIVEN, Clause, Goal, Query
from fyke.model.rules import Rule
from fyke.model.steps import Fact
from fyke.model.types import FactType, Value
from fyke.model.values import value_key
from fyke.runtime.reference.matches import is_met
from fyke.runtime.reference.memory import Entry, Memory
from fyke.runtime.reference.scope import Scope, every

Row: TypeAlias = tuple[Value, ...]
_Values: TypeAlias = Mapping[str, Value]

_NO_RULE = Rule("", (), (), ())
_equal = FUNCTIONS["eq"].run


def answers(queries: Sequence[Query], memory: Memory, name: str, given: _Values) -> list[Row]:
    """In no particular order. Raises RunError if any combination that it tries has an error."""
    try:
        return _Search({each.name: each for each in queries}, memory).complete(name, given)
    except EvaluationError as error:
        raise RunError(f"query {name}: {error}") from None


class _Search:
    def __init__(self, queries: Mapping[str, Query], memory: Memory) -> None:
        self._queries, self._memory = queries, memory
        self._calls: dict[Hashable, tuple[Query, _Values, dict[Hashable, Row]]] = {}
        self._negated: _Search | None = None

    def complete(self, name: str, given: _Values) -> list[Row]:
        sizes = self._sizes()
        self._so_far(name, given)
        while sizes != (sizes := self._sizes()):
            for query, inputs, found in list(self._calls.values()):
                rows = [row for each in query.clauses for row in self._clause(query, each, inputs)]
                found.update((tuple(map(value_key, row)), row) for row in rows)
        return self._so_far(name, given)

    def _sizes(self) -> list[int]:
        return [len(found) for _, _, found in self._calls.values()]

    def _so_far(self, name: str, given: _Values) -> list[Row]:
        query = self._queries[name]
        inputs = {each: given[each] for each in sorted(query.inputs)}
        call = (name, *map(value_key, inputs.values()))
        found = self._calls.setdefault(call, (query, inputs, {}))[2]
        return [
            tuple(given.get(name, value) for name, value in zip(query.names, row, strict=True))
            for row in found.values()
            if all(_equal(row[query.names.index(each)], given[each]) for each in given)
        ]

    def _clause(self, query: Query, clause: Clause, inputs: _Values) -> Iterator[Row]:
        given = as_entry(query, tuple(map(inputs.get, query.names)))
        for facts in product(*(self._memory[each.type] for each in clause.patterns)):
            bound = {each.var: fact for each, fact in zip(clause.patterns, facts, strict=True)}
            for scope in self._through(clause.goals, {**bound, GIVEN: given}):
                truths = [*map(scope.truth, clause.conditions)]
                holds = every([*truths, *(is_met(each, scope) for each in clause.quantifiers)])
                if isinstance(holds, EvaluationError):
                    raise holds
                if holds:
                    yield tuple(map(scope.value, clause.values))

    def _through(self, goals: Sequence[Goal], bound: dict[str, Entry]) -> Iterator[Scope]:
        self._memory.ration.spend(2)
        scope = Scope(self._memory, _NO_RULE, bound)
        if not goals:
            yield scope
            return
        goal, *rest = goals
        given = {name: scope.value(value) for name, value in goal.arguments}
        if not goal.negated:
            for row in self._so_far(goal.query, given):
                answer = as_entry(self._queries[goal.query], row)
                yield from self._through(rest, {**bound, goal.var: answer})
            return
        self._negated = self._negated or _Search(self._queries, self._memory)
        if not self._negated.complete(goal.query, given):
            yield from self._through(rest, bound)


def as_entry(query: Query, row: Row) -> Entry:
    """The row as a fact, for expressions to read."""
    return Entry(Fact(query.name, "", row), FactType(query.name, query.columns), 0, 0, 0)
