"""Evaluates expressions on given facts, as the reference does, but with no working memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from fyke.model.errors import EvaluationError
from fyke.model.expressions import Before, Distinct, Expr
from fyke.model.rules import Link, Rule, Window
from fyke.model.types import Value
from fyke.runtime.reference.memory import Entry, Memory
from fyke.runtime.reference.scope import Scope, Truth

_NO_RULE, _NO_MEMORY = Rule("", (), (), ()), Memory({})

Members = list[tuple[Entry, Truth]]


@dataclass(frozen=True, slots=True)
class Binding(Scope):
    """It is told what its windows hold, and knows a fact by its place in stream order."""

    windows: Mapping[str, Members] = field(default_factory=dict)

    def members(self, window: Window) -> Members:
        return self.windows[window.pattern.var]

    def value(self, expr: Expr) -> Value:
        if isinstance(expr, Before | Distinct):
            first, second = self.bound[expr.first].order, self.bound[expr.second].order
            if isinstance(expr, Distinct):
                return first != second
            return first < second or (expr.or_same and first == second)
        return Scope.value(self, expr)

    def values(self, expressions: Sequence[Expr]) -> list[Value] | None:
        """None if one raises."""
        try:
            return [self.value(each) for each in expressions]
        except EvaluationError:
            return None

    def opened(self, var: str, members: Members, link: Link | None) -> "Binding":
        run = self._newest_run(members, var, link) if link else members
        return replace(self, windows={**self.windows, var: run})

    def _with(self, var: str, entry: Entry) -> "Binding":
        bound = {**self.bound, var: entry}
        return Binding(self.memory, self.rule, bound, self.interval, None, self.windows)


def binding(bound: Mapping[str, Entry], rule: Rule = _NO_RULE) -> Binding:
    """The `rule` is needed for its aggregates. A match's own interval reads as the epoch."""
    return Binding(_NO_MEMORY, rule, bound, (0, 0))
