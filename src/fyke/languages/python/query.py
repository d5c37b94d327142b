"""The statements of one clause of a query."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from fyke.languages.python.clauses import Heading, Queries
from fyke.languages.python.draft import Draft
from fyke.languages.python.places import caller
from fyke.languages.python.rule import Rule
from fyke.languages.python.shapes import Shape
from fyke.languages.python.standins import StandIn, expression
from fyke.model import types as t
from fyke.model.errors import RuleError, Span, UsageError
from fyke.model.expressions import Attr, Expr
from fyke.model.queries import GIVEN, Clause, Goal, by_column, no_column
from fyke.model.signatures import cast


class Query:
    """The first parameter of a query's function. The others are its variables and its inputs."""

    def __init__(self, draft: Draft, queries: Queries, inputs: Mapping[str, Shape]) -> None:
        self._draft, self._rule = draft, Rule(draft)
        self._queries, self._inputs = queries, inputs
        self._goals: list[Goal] = []
        self._results: dict[str, StandIn] | None = None

    def where(self, *conditions: object) -> None:
        """Requires all these conditions."""
        self._rule.where(*conditions)

    def absent(self, variable: object, /, *conditions: object) -> None:
        """Requires that no fact meets the conditions."""
        self._rule.absent(_not_an_answer(variable), *conditions)

    def exists(self, variable: object, /, *conditions: object) -> None:
        """Requires some fact that meets the conditions."""
        self._rule.exists(_not_an_answer(variable), *conditions)

    def ask(self, query: str | Callable[..., object], /, *args: object, **kwargs: object) -> Any:
        """Joins each answer of a query that has these values, and gives it to read columns from.

        The arguments are those of `Session.query`. A query can ask itself, from its second clause.
        """
        goal, heading = self._goal(query, args, kwargs, negated=False)
        self._draft.others.add(goal.var)
        return _Answer(goal, heading)

    def unless(
        self, query: str | Callable[..., object], /, *args: object, **kwargs: object
    ) -> None:
        """Requires that a query has no answer with these values."""
        self._goal(query, args, kwargs, negated=True)

    def answer(self, /, **results: object) -> None:
        """Names the results. They follow the inputs as columns, and a caller may bind them too."""
        if self._results is not None:
            raise RuleError("a clause has one q.answer; for an alternative, add another clause")
        for name in results:
            if name in self._inputs:
                raise RuleError(f"the input `{name}` is a column already; leave it out of q.answer")
            if not name.isidentifier():
                raise RuleError(f"a result's name must be an identifier, not {name!r}")
        self._results = {
            name: value if isinstance(value, StandIn) else StandIn(expression(value))
            for name, value in results.items()
        }
        self._draft.state(each._expr_ for each in self._results.values())

    def _goal(
        self, query: object, args: Sequence[object], kwargs: Mapping[str, object], negated: bool
    ) -> tuple[Goal, Heading]:
        name = self._queries.name_of(query)
        heading = self._queries.headings.get(name)
        if heading is None:
            raise RuleError(
                f"no query named {name!r} is defined above this line; define first a clause of it "
                "that does not ask it"
            )
        try:
            given = by_column(name, list(heading.shapes), heading.inputs, args, kwargs)
        except UsageError as error:
            raise RuleError(str(error)) from None
        arguments = {c: _argument(name, c, v, heading.shapes[c].type) for c, v in given.items()}
        self._draft.state(arguments.values())
        var = f"{name}#{len(self._goals) + 1}"
        self._goals.append(Goal(var, name, tuple(arguments.items()), negated, caller()))
        return self._goals[-1], heading

    def _finish(self, name: str, span: Span) -> tuple[Heading, Clause]:
        patterns, conditions = self._draft.close()
        columns = {
            **{n: StandIn(Attr(GIVEN, n, shape.type), shape) for n, shape in self._inputs.items()},
            **(self._results or {}),
        }
        if not columns:
            raise RuleError("it has no column; name what it finds with q.answer(name=...)")
        own = Heading(
            {n: each._shape_ for n, each in columns.items()}, frozenset(self._inputs), span
        )
        heading = self._queries.headings.get(name, own)
        values = heading.fitted(own, {n: each._expr_ for n, each in columns.items()})
        quantifiers = tuple(self._draft.quantifiers)
        return heading, Clause(patterns, conditions, values, tuple(self._goals), quantifiers, span)


class _Answer:
    """One answer of a query that a clause asks."""

    def __init__(self, goal: Goal, heading: Heading) -> None:
        self._goal_, self._heading_ = goal, heading

    def __getattr__(self, name: str) -> StandIn:
        shapes = self._heading_.shapes
        if name not in shapes:
            if name.startswith("_"):
                raise AttributeError(name)
            raise RuleError(no_column(self._goal_.query, name, shapes))
        return StandIn(Attr(self._goal_.var, name, shapes[name].type), shapes[name])

    def __repr__(self) -> str:
        return f"a whole answer of {self._goal_.query}"

    def __bool__(self) -> bool:
        raise RuleError("q.ask already requires an answer; to require none, write q.unless(...)")


def _argument(query: str, column: str, value: object, kind: t.Type) -> Expr:
    try:
        return cast(expression(value), kind)
    except RuleError as error:
        raise RuleError(f"{query}.{column}: {error.message}") from None


def _not_an_answer(variable: object) -> object:
    if isinstance(variable, _Answer):
        raise RuleError("q.ask already requires an answer; to require none, write q.unless(...)")
    return variable
