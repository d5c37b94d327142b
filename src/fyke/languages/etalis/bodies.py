"""Gathers the patterns, conditions and goals of one rule or one clause of a query.

A Prolog variable is no variable of the model: it stands for the expression that first gave it a
value, and each later occurrence is a condition.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from fyke.languages.etalis import prolog
from fyke.languages.etalis.goals import Call, Choice, Goal, variables_of
from fyke.languages.etalis.modes import is_plain
from fyke.languages.etalis.spelling import is_users, term_text
from fyke.languages.etalis.syntax.terms import (
    Struct,
    Term,
    Var,
    occurrences,
    refusal,
    variables,
)
from fyke.languages.etalis.values import all_of, built, compared, evaluated, part_of, shape_test
from fyke.model import queries
from fyke.model.errors import RuleError
from fyke.model.expressions import Attr, Expr
from fyke.model.rules import Pattern
from fyke.model.signatures import apply, cast
from fyke.model.wording import Written, written

if TYPE_CHECKING:
    from fyke.languages.etalis.knowledge import Knowledge


@dataclass(slots=True)
class Body:
    knowledge: "Knowledge"
    in_query: bool = False
    """A query may join plain facts itself, and its repeated answers count once."""
    values: dict[str, Expr] = field(default_factory=dict)
    patterns: list[Pattern] = field(default_factory=list)
    conditions: list[Expr] = field(default_factory=list)
    goals: list[queries.Goal] = field(default_factory=list)
    written: list[Written] = field(default_factory=list)

    def join(self, atom: Struct, var: str) -> None:
        """Adds a fact of the atom's type, which matches it."""
        self.patterns.append(Pattern(var, atom.name))
        arguments, conditions = self.knowledge.vocabulary.arguments(*atom.key, var)
        first = len(self.conditions)
        self.conditions += conditions
        for term, value in zip(atom.args, arguments, strict=True):
            self.match(term, value)
        self._note(atom, [var, *self.conditions[first:]])

    def match(self, term: Term, value: Expr) -> None:
        """Unifies the term with the value."""
        if isinstance(term, Var) and term.name not in self.values:
            self.values[term.name] = value
        elif isinstance(term, Struct) and not self._knows(term):
            self.conditions.append(shape_test(term, value))
            for position, each in enumerate(term.args):
                self.match(each, part_of(term, value, position))
        else:
            self.conditions.append(compared("eq", value, built(term, self.values)))

    def solve(self, goals: Iterable[Goal]) -> None:
        """There is then a match for each solution, which gives values to the goals' variables."""
        for goal in self.knowledge.modes.require(goals, self.values):
            tests, asked = len(self.conditions), len(self.goals)
            if isinstance(goal, Call):
                self._call(goal)
            elif isinstance(goal, Choice):
                self._choose(goal)
            else:
                self._test(goal.term)
            self._note(goal.term, [*self.conditions[tests:], *(g.var for g in self.goals[asked:])])

    def check(self, goals: Sequence[Goal]) -> None:
        """Requires that there is a solution, and binds nothing."""
        bound = frozenset(self.values)
        if variables_of(*goals) <= bound or all(is_plain(each, bound) for each in goals):
            replace(self, values=dict(self.values)).solve(goals)
        else:
            self._delegate(goals[0].term, [goals], variables_of(*goals) & bound)
            whole = replace(goals[0].term, name=",", args=tuple(each.term for each in goals))
            self._note(whole, [self.goals[-1].var])

    def named(self, names: Iterable[str]) -> list[tuple[str, Expr]]:
        """Those that have a value, and that the user wrote."""
        return [
            (n, self.values[n]) for n in dict.fromkeys(names) if n in self.values and is_users(n)
        ]

    def _note(self, term: Struct, parts: Sequence[Expr | str]) -> None:
        if parts and not self.in_query:
            names = self.named(each.name for each in occurrences(term))
            self.written += written(parts, term.place.span, term_text(term), names)

    def _knows(self, term: Term) -> bool:
        return variables(term) <= self.values.keys()

    def _test(self, term: Struct) -> None:
        left, right = term.args
        if term.name == "is":
            self.match(left, evaluated(right, self.values))
        elif term.name == "=":
            source, target = (right, left) if self._knows(right) else (left, right)
            self.match(target, built(source, self.values))
        else:
            read = evaluated if term.name in prolog.ORDERINGS else built
            function = (prolog.ORDERINGS | prolog.IDENTITIES)[term.name]
            sides = (read(each, self.values) for each in term.args)
            self.conditions.append(compared(function, *sides))

    def _call(self, call: Call) -> None:
        term = call.term
        named = {each.name for each in occurrences(term) if not each.anonymous}
        if not self.in_query and named != variables(term):
            # Solutions that differ only under `_` are one.
            self._delegate(term, [[call]], named)
        elif self.in_query and self.knowledge.is_stored(term.key):
            self.join(term, f"fact{len(self.patterns)}")
        else:
            self._ask(self.knowledge.query_of(term), term, term.args)

    def _choose(self, choice: Choice) -> None:
        if is_plain(choice, frozenset(self.values)):
            tests = []
            for branch in choice.branches:
                inner = replace(self, values=dict(self.values), conditions=[], written=[])
                inner.solve(branch)
                tests.append(all_of(inner.conditions))
            self.conditions.append(apply("not" if choice.negated else "or", *tests))
        elif choice.negated and (atom := self._lone_call(choice)):
            self._ask(self.knowledge.query_of(atom), choice.term, atom.args, negated=True)
        else:
            self._delegate(choice.term, choice.branches, choice.shared, choice.negated)

    def _lone_call(self, choice: Choice) -> Struct | None:
        """Its only goal, if a query can be asked for just that, with no further conditions."""
        match choice.branches:
            case [[Call(atom)]]:
                unknown = [each for each in atom.args if not self._knows(each)]
                if len({each for each in unknown if isinstance(each, Var)}) == len(unknown):
                    return atom
        return None

    def _delegate(
        self,
        where: Struct,
        branches: Sequence[Sequence[Goal]],
        shared: Iterable[str],
        negated: bool = False,
    ) -> None:
        """Asks a new query that has a clause for each branch, and a column for each variable."""
        columns = [Var(name, where.place) for name in sorted(shared)]
        query = self.knowledge.helper(where, columns, self.values.keys(), branches)
        self._ask(query, where, columns, negated)

    def _ask(
        self, query: queries.Query, where: Struct, args: Sequence[Term], negated: bool = False
    ) -> None:
        var = f"goal{len(self.goals)}"
        given, found = [], []
        for term, column in zip(args, query.columns, strict=True):
            if not self._knows(term):
                found.append((term, Attr(var, column.name, column.type)))
                continue
            value = built(term, self.values)
            try:
                given.append((column.name, cast(value, column.type)))
            except RuleError as error:
                raise refusal(term, f"{query.name}.{column.name}: {error.message}") from None
        span = where.place.span
        self.goals.append(queries.Goal(var, query.name, tuple(given), negated, span))
        for term, value in () if negated else found:
            self.match(term, value)
