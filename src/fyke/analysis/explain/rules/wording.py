"""The parts of a rule as its author wrote them, with the values that they read."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from linecache import getline

from fyke.analysis.explain.answers import Condition
from fyke.analysis.explain.places import file_of, rule_at
from fyke.analysis.explain.rules.scenes import Scene, Test, reader
from fyke.analysis.phrases import key_value, phrase, rounded_up
from fyke.model import expressions as e
from fyke.model.errors import EvaluationError
from fyke.model.expressions import Expr
from fyke.model.queries import Goal
from fyke.model.rules import Rule
from fyke.model.types import Value
from fyke.model.wording import WHOLE, Written


class Wording:
    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._written = {each.part: each for each in reversed(rule.written)}
        for var in (each.pattern.var for each in rule.quantifiers):
            # A DRL `not` becomes one quantifier for each of its deadlines, and one for the rest.
            if own := self._written.get(var.partition(" by ")[0]):
                self._written.setdefault(var, own)
        self.is_positional = WHOLE in self._written
        """Whether the model's variables are not the user's, as in ETALIS."""
        self.names = dict(self._written[WHOLE].names) if self.is_positional else {}
        self._named = {expr: name for name, expr in self.names.items()}
        self._is_quoted = self.is_positional or rule.patterns[0].var in self._written
        self.place = rule_at(rule.span, rule.name)

    def label(self, var: str) -> str:
        if self.is_positional and var in self._written:
            return self._written[var].text
        kinds = {each.var: each.type for each in self._rule.patterns}
        if self.is_positional and var in kinds:  # Only these two have no text.
            return "the instant" if kinds[var].startswith("instant ") else "the run"
        return var.partition("#")[0].partition(" by ")[0]

    def form(self, var: str) -> str:
        """The Python statement that claims the variable, such as `tumbling`."""
        return self._written[var].text if var in self._written and not self._is_quoted else ""

    def quoted(self, var: str) -> str:
        """The whole pattern, in a language that has its text."""
        return self._written[var].text if var in self._written and self._is_quoted else ""

    def text(self, tests: Iterable[Test]) -> str:
        return ", ".join(dict.fromkeys(map(self._text, tests)))

    def condition(self, test: Test, scene: Scene) -> Condition:
        return self._placed(self._source(test), self._text(test), self.values([test], scene))

    def statement(self, part: str, text: str, values: dict[str, Value]) -> Condition:
        """The line that brings in a variable."""
        return self._placed(self._written.get(part), text, values)

    def arguments(self, goal: Goal, scene: Scene) -> dict[str, Value]:
        """What a goal was asked with."""
        named = self._written[goal.var].names if goal.var in self._written else ()
        leaves = (leaf for _, value in goal.arguments for leaf in _leaves(value))
        return values_of(named or ((self.name(each), each) for each in leaves), scene)

    def whole(self, text: str) -> Condition:
        """The rule's first line."""
        return self.statement(WHOLE, text, {})

    def equates(self, gap: e.Gap) -> bool:
        """Whether the bound is one half of an equality between two times."""
        return not gap.limit and e.Gap(gap.right, gap.left, 0) in self._rule.conditions

    def values(self, tests: Sequence[Test], scene: Scene) -> dict[str, Value]:
        """Of those parts that the scene has the facts for."""
        named: dict[str, Expr] = {}
        for test in tests:
            own = dict(source.names) if (source := self._written.get(test.whole)) else {}
            covered = {leaf for expr in own.values() for leaf in _leaves(expr)}
            others = (each for each in _leaves(test.expr) if each not in covered)
            named |= own | {self.name(each): each for each in others}
        return values_of(named.items(), scene)

    def name(self, expr: Expr) -> str:
        if expr in self._named:
            return self._named[expr]
        if self.is_positional and isinstance(expr, e.Attr):
            return f"{expr.name} of {self.label(expr.var)}"
        if self.is_positional and isinstance(expr, e.Edge):
            return f"the {expr.side} of {self.label(expr.var)}"
        return self._phrase(expr)

    def _phrase(self, expr: Expr) -> str:
        # The variables that `repeat` and its like add are named `each x`, `previous x`, `next x`.
        names = {v: self.label(v).removeprefix("each ") for v in e.variables(expr)}
        return phrase(e.rename(expr, names))

    def _source(self, test: Test) -> Written | None:
        """A condition that the front end has rewritten is put at its last variable's line."""
        own = [self._written[var] for var in sorted(test.variables) if var in self._written]
        last = max(own, key=lambda each: each.span.line, default=None)
        return self._written.get(test.whole, last)

    def _text(self, test: Test) -> str:
        if self._is_quoted and (source := self._source(test)) and source.text:
            return source.text
        match test.expr:
            case e.Apply("eq", (left, right)) if key_value(left) != left:
                sides = (phrase(key_value(each)) for each in (left, right))
                return " == ".join(sides)
            case e.Gap(left, right, limit) if limit > 0:
                return f"{self._phrase(left)} - {self._phrase(right)} <= {rounded_up(limit)}"
        return self._phrase(test.expr)

    def _placed(self, source: Written | None, text: str, values: dict[str, Value]) -> Condition:
        span = source.span if source else self._rule.span
        code = source.code if source else getline(span.file, span.line)
        return Condition(text, file_of(span), span.line, code.strip(), values)


def values_of(named: Iterable[tuple[str, Expr]], scene: Scene) -> dict[str, Value]:
    found: dict[str, Value] = {}
    for name, expr in named:
        if all(var in scene.bound or var in scene.windows for var in e.variables(expr)):
            is_member = not e.aggregates_in(expr) and not e.variables(expr) <= scene.bound.keys()
            with suppress(EvaluationError):
                found |= {} if is_member else {name: reader(expr)(scene)}
    return found


def _leaves(expr: Expr) -> Iterator[Expr]:
    """A call of the user's code is one too, as nothing else shows what it gave."""
    match expr:
        case e.Attr() | e.FactId() | e.Edge() | e.Aggregate():
            yield expr
        case e.Gap(left, right):
            yield from (right, left)
        case e.Apply("member", (e.Attr(), e.Const())):
            yield expr
        case e.Apply() | e.Opaque():
            for each in expr.arguments:
                yield from _leaves(each)
            is_users = isinstance(expr, e.Opaque) and not _is_ours(expr)
            yield from [expr] * is_users


def _is_ours(call: e.Opaque) -> bool:
    return str(getattr(call.function, "__module__", "")).startswith("fyke.")
