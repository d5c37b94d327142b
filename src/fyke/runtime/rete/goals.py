"""A rule's goals. At its turn a token becomes one token for each answer, which it carries last.

Those sort just where the bare token did, so other rules can fire between two answers.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Final, TypeAlias

from fyke.model.dependencies import derived_types
from fyke.model.errors import EvaluationError
from fyke.model.expressions import Expr, aggregates_in
from fyke.model.queries import Goal, queried_types
from fyke.model.rules import Program, Rule
from fyke.model.types import FactType
from fyke.network.nodes import FilterNode, GoalNode, TerminalNode
from fyke.runtime.queries.order import row_order
from fyke.runtime.rete.context import Context
from fyke.runtime.rete.entries import Entry, Token
from fyke.runtime.rete.memory import PlainIndex
from fyke.runtime.rete.route import bound_variables
from fyke.runtime.rete.scope import Access, Scope
from fyke.runtime.rete.source import Source, tuple_of

if TYPE_CHECKING:
    from fyke.runtime.queries import Row

_Rows: TypeAlias = "tuple[Row, ...]"
"""The answer of each goal so far; that of a negated one is empty."""

_VERSION: Final = 1
_ROWS: Final = 2
_ERROR: Final = 3
"""The parts of a token's answers. First comes what sorts them, in the place of a stream order."""


class Goals:
    def __init__(self, context: Context, node: TerminalNode) -> None:
        from fyke.runtime.queries.watching import watch

        self._context, self._node, program = context, node, context.network.program
        self.width = len(bound_variables(node))
        """Of a token that has yet to be given answers."""
        self._queries = {each.name: each for each in program.queries}
        self._goals = [each.goal for each in node.stages if isinstance(each, GoalNode)]
        self._askers = list(self._compile()) if node.paths else []
        """Made at once: a replay relies on the queries having followed the facts from the start."""
        self.version = 0
        """Counts the changes to what a firing can write and a query reads."""
        self._index = PlainIndex(lambda entry: None)
        changing = changing_types(context.network.program, node.rule)
        self.are_settled = not changing
        """Whether the answers stay the same throughout a step."""
        for name in changing:
            watch(context.memory, program.types[name], self._change, self._change)

    def answered(self, token: Token) -> Iterator[Token]:
        """If a firing can change the answers, the watch is told."""
        self._context.lookups.watch.read[:] = () if self.are_settled else [(self._index, ())]
        for rows, error in self._answers(token, ()):
            answers: Any = (
                tuple(map(row_order, rows)),
                self.version,
                rows,
                error,
            )
            yield (*token, answers)

    def write(self, scope: Scope) -> dict[str, str]:
        """Binds the goals' variables in a judge. Gives the test that each has an answer."""
        source = scope.source
        source.line(f"if answers[{_VERSION}] != {source.bind(self)}.version: return None")
        source.line(f"failure = answers[{_ERROR}]")
        rows = source.let(f"answers[{_ROWS}]")
        self._bind(scope, rows)
        return {goal.var: f"len({rows}) > {n}" for n, goal in enumerate(self._goals)}

    def _change(self, entry: Entry) -> None:
        self.version += 1
        self._index.changed(())

    def _answers(self, token: Token, rows: _Rows) -> Iterator[tuple[_Rows, str | None]]:
        if len(rows) == len(self._goals):
            yield rows, None
            return
        try:
            found = self._askers[len(rows)](token, rows)
        except EvaluationError as error:
            yield rows, str(error)
            return
        for row in found or ():
            yield from self._answers(token, (*rows, row))

    def _bind(self, scope: Scope, rows: str) -> None:
        for number, goal in enumerate(self._goals):
            kind = FactType(goal.query, self._queries[goal.query].columns)
            scope.facts[goal.var] = Access(kind, "", f"{rows}[{number}]", "")

    def _compile(self) -> "Iterator[Callable[[Token, _Rows], list[Row] | None]]":
        guards: list[Expr] = []
        for stage in self._node.stages:
            if isinstance(stage, FilterNode):
                guards += (test for test in stage.tests if not aggregates_in(test))
            elif isinstance(stage, GoalNode):
                yield self._asker(stage.goal, guards)
                guards = []

    def _asker(self, goal: Goal, guards: Sequence[Expr]) -> Callable[..., Any]:
        """A goal is not asked for a match that one of the `guards` already rules out."""
        source, types = Source("token", "rows"), self._context.network.program.types
        scope, rule = Scope(source), self._node.rule
        entries = [scope.bind(var, types[rule.type_of(var)]) for var in bound_variables(self._node)]
        source.line(f"{tuple_of(entries)} = token")
        self._bind(scope, "rows")
        scope.require(guards, "return None", source.let("None"))
        values = ", ".join(scope.value(value) for _, value in goal.arguments)
        found = f"{source.bind(self._context.queries().asker(goal))}({values})"
        source.line(f"return None if {found} else [()]" if goal.negated else f"return {found}")
        return source.build()


def answers_of(token: Any) -> "_Rows":
    """Of a token that has been given its answers."""
    rows: _Rows = token[-1][_ROWS]
    return rows


def changing_types(program: Program, rule: Rule) -> list[str]:
    """Those through which a firing can change the answers of the rule's goals."""
    asked = queried_types(program, [each.query for each in rule.goals])
    return sorted(asked & derived_types(program)) if asked else []
