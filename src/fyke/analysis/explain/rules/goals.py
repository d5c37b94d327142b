"""The answers of queries at a moment of a journal, and a proof of each from the facts then."""

from bisect import bisect_left
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from fyke.analysis.explain.journal import Known
from fyke.analysis.explain.rules.lookups import Lookup, Shelves, quantifier_lookup
from fyke.analysis.explain.rules.scenes import Scene, passes, reader, tests_of
from fyke.analysis.explain.rules.wording import values_of
from fyke.model.errors import EvaluationError, RunError
from fyke.model.expressions import Apply, Attr, Expr
from fyke.model.queries import GIVEN, Clause, Goal, Query, queried_types
from fyke.model.rules import Pattern, Program
from fyke.model.steps import Fact, Step
from fyke.model.times import DAWN
from fyke.model.types import BOOL, FactType, Value
from fyke.model.values import is_missing, value_key
from fyke.planner import plan
from fyke.runtime.queries import Row
from fyke.runtime.queries.rows import RowQueries
from fyke.runtime.rete import ReteRuntime

_DEEPEST = 50
_MOST_WORK = 200_000


class Proof(NamedTuple):
    query: Query
    row: Row
    clause: Clause
    facts: Sequence[Known]
    premises: Sequence["Proof"]
    absent: Sequence[tuple[str, Mapping[str, Value]]]
    """The queries that had no answer and the types that had no fact, with the values sought."""


class Goals:
    def __init__(self, shelves: Shelves, program: Program, limit: int) -> None:
        self._shelves, self._limit = shelves, limit
        self.queries = {each.name: each for each in program.queries}
        types = {name: replace(kind, ttl=None) for name, kind in program.types.items()}
        self._program = Program(types, (), queries=program.queries)
        self._read = queried_types(program)
        changes = enumerate(shelves.journal.changes if self._read else ())
        self._changes = [moment for moment, each in changes if each.fact.type in self._read]
        self._solver = lru_cache(4)(self._start)
        self._lookups = cache(self._lookups_of)
        self._proved: dict[Hashable, Proof] = {}
        self._tried: dict[Hashable, int] = {}
        self._stop = 0

    def answers(self, goal: Goal, scene: Scene) -> Sequence[Row]:
        """Raises EvaluationError."""
        given = {name: reader(value)(scene) for name, value in goal.arguments}
        return self._rows(goal.query, given, scene.moment)

    def as_fact(self, name: str, row: Row) -> Known:
        return Known(
            0, 0, DAWN, row, Fact(name, "", row), FactType(name, self.queries[name].columns)
        )

    def proof(self, name: str, row: Row, moment: int) -> Proof | None:
        """None if there is none that is short enough to find and to show."""
        self._proved, self._tried, self._stop = {}, {}, self._shelves.work + _MOST_WORK
        return self._prove(self.queries[name], row, moment, 0)

    def _rows(self, name: str, given: Mapping[str, Value], moment: int) -> Sequence[Row]:
        solver = self._solver(bisect_left(self._changes, moment))
        bound = tuple(each for each in self.queries[name].names if each in given)
        try:
            rows = solver.rows(name, bound, [tuple(map(given.get, bound))])
        except RunError as error:
            raise EvaluationError(str(error)) from None
        self._shelves.work += 20 + len(rows)
        return rows

    def _start(self, changes: int) -> RowQueries:
        """With the facts that so many changes left."""
        journal, moment = self._shelves.journal, self._changes[changes - 1] + 1 if changes else 0
        known = (each for name in sorted(self._read) for each in self._shelves[name])
        facts = [each.fact for each in known if journal.is_there(each, moment)]
        self._shelves.work += 500 + len(self._changes)
        runtime = ReteRuntime(plan(self._program))
        runtime.apply([Step(DAWN, facts)])
        return RowQueries(self._program, runtime.memory, self._limit)

    def _prove(self, query: Query, row: Row, moment: int, depth: int) -> Proof | None:
        """An answer is tried again only from nearer the root, so none is its own premise."""
        name = query.name, *map(value_key, row)
        if name in self._proved or self._tried.get(name, _DEEPEST) <= depth:
            return self._proved.get(name)
        self._tried[name] = depth
        for clause in query.clauses:
            scene = Scene({GIVEN: self.as_fact(query.name, row)}, moment)
            for solved in self._solutions(query, clause, scene, 0):
                premises = []
                for goal in (each for each in clause.goals if not each.negated):
                    answer = solved.bound[goal.var].values
                    if not (
                        own := self._prove(self.queries[goal.query], answer, moment, depth + 1)
                    ):
                        break
                    premises.append(own)
                else:
                    self._proved[name] = self._proof(query, clause, solved, premises)
                    return self._proved[name]
        return None

    def _proof(self, query: Query, clause: Clause, scene: Scene, premises: list[Proof]) -> Proof:
        facts = [scene.bound[each.var] for each in clause.patterns]
        absent = [(g.query, values_of(g.arguments, scene)) for g in clause.goals if g.negated]
        lookups = self._lookups(query.name, clause)[len(_parts(clause)) :]
        for quantifier, lookup in zip(clause.quantifiers, lookups, strict=True):
            facts += islice(lookup.found(scene), 1)
            if quantifier.negated:
                keys = ((k.own.name, k.other) for k in lookup.keys if isinstance(k.own, Attr))
                absent.append((lookup.type, values_of(keys, scene)))
        return Proof(query, scene.bound[GIVEN].values, clause, facts, premises, absent)

    def _lookups_of(self, name: str, clause: Clause) -> list[Lookup]:
        """One for each pattern, then each goal, then each quantifier. The answer is `GIVEN`."""
        heads: list[Expr] = [
            Apply("eq", (value, Attr(GIVEN, column.name, column.type)), BOOL)
            for value, column in zip(clause.values, self.queries[name].columns, strict=True)
        ]
        tests, known, found = tests_of(clause.conditions), {GIVEN}, []
        keyed = [*tests, *tests_of(heads)]
        for part in _parts(clause):
            own = [
                t for t in tests if part.var in t.variables and t.variables - known == {part.var}
            ]
            pattern = Pattern(part.var, part.query) if isinstance(part, Goal) else part
            found.append(Lookup(self._shelves, pattern, own, known, keyed))
            known = known | {part.var}
        return [*found, *(quantifier_lookup(self._shelves, q, known) for q in clause.quantifiers)]

    def _solutions(self, query: Query, clause: Clause, scene: Scene, at: int) -> Iterator[Scene]:
        lookups, parts = self._lookups(query.name, clause), _parts(clause)
        if self._shelves.work > self._stop:
            return
        try:
            if at == len(parts):
                yield from [scene] * _gives_answer(clause, lookups[at:], scene)
                return
            lookup, part = lookups[at], parts[at]
            if not isinstance(part, Goal):
                facts = list(lookup.found(scene))
                if lookup.key(scene) is None:  # An answer can hold a null, which no key finds.
                    own = (f for f in self._shelves[part.type] if self._shelves.has(f, scene))
                    facts = [each for each in own if lookup.truth(scene, each) is True]
            elif part.negated:
                facts = [] if self.answers(part, scene) else [scene.bound[GIVEN]]
            else:
                facts = self._narrowed(part, lookup, scene)
        except EvaluationError:
            return
        for each in facts:
            yield from self._solutions(query, clause, scene.plus(part.var, each), at + 1)

    def _narrowed(self, goal: Goal, lookup: Lookup, scene: Scene) -> list[Known]:
        """Asks only for the answers that can lead to the one that is being proved."""
        keys = ((k.own.name, k.other) for k in lookup.keys if isinstance(k.own, Attr))
        known = {name: v for name, expr in keys if not is_missing(v := reader(expr)(scene))}
        known |= {name: reader(value)(scene) for name, value in goal.arguments}
        rows = self._rows(goal.query, known, scene.moment)
        facts = (self.as_fact(goal.query, row) for row in rows)
        return [each for each in facts if lookup.truth(scene, each) is True]


def _parts(clause: Clause) -> list[Pattern | Goal]:
    return [*clause.patterns, *clause.goals]


def _gives_answer(clause: Clause, quantified: Sequence[Lookup], scene: Scene) -> bool:
    values = [value_key(reader(each)(scene)) for each in clause.values]
    return (
        values == list(map(value_key, scene.bound[GIVEN].values))
        and passes(tests_of(clause.conditions), scene)
        and all(
            any(lookup.found(scene)) != quantifier.negated
            for quantifier, lookup in zip(clause.quantifiers, quantified, strict=True)
        )
    )
