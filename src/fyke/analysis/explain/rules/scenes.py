"""Evaluates expressions on a *scene*: some of a journal's facts, bound to variables, at one moment.

Reading a scene changes nothing.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from fyke.analysis.explain.journal import Known
from fyke.model import expressions as e
from fyke.model.errors import EvaluationError
from fyke.model.expressions import Expr
from fyke.model.functions import LAZY, row_function
from fyke.model.times import to_datetime
from fyke.model.types import Value
from fyke.runtime.reference.aggregates import summarise
from fyke.runtime.reference.scope import Truth, every, some

if TYPE_CHECKING:
    from fyke.analysis.explain.rules.lookups import Members, WindowLookup

Reader: TypeAlias = Callable[["Scene"], Value]


@dataclass(slots=True)
class Scene:
    bound: Mapping[str, Known]
    moment: int = 0
    clock: int = 0
    windows: "Mapping[str, WindowLookup]" = field(default_factory=dict)
    has_outsiders: bool = False
    """Whether the events that were late or retracted count as if they had entered."""
    _members: "dict[str, Members]" = field(default_factory=dict)

    def plus(self, var: str, known: Known) -> "Scene":
        bound = {**self.bound, var: known}
        members = self._members if self.windows else {}
        return Scene(bound, self.moment, self.clock, self.windows, self.has_outsiders, members)

    def members(self, var: str) -> "Members":
        if var not in self._members:
            self._members[var] = self.windows[var].members(self)
        return self._members[var]

    def instant(self, edge: e.Edge) -> int:
        fact = self.bound[edge.var].fact
        return (fact.start if edge.side == "start" else fact.end) or 0

    def over(self, gap: e.Gap) -> int:
        """By how much the gap is too wide."""
        return self.instant(gap.left) - self.instant(gap.right) - gap.limit


class Test(NamedTuple):
    """A condition, or one side of its `and`."""

    expr: Expr
    whole: Expr
    variables: frozenset[str]
    truth: Callable[[Scene], Truth]


def tests_of(conditions: Iterable[Expr]) -> list[Test]:
    return [
        Test(part, whole, e.variables(part), _truth(part))
        for whole in conditions
        for part in _conjuncts(whole)
    ]


def passes(tests: Iterable[Test], scene: Scene) -> bool:
    return all(each.truth(scene) is True for each in tests)


def reader(expr: Expr) -> Reader:
    """What it gives raises EvaluationError where the expression has no value."""
    match expr:
        case e.Const(value):
            return lambda scene: value
        case e.Attr():
            return _field(expr)
        case e.FactId(var):
            return lambda scene: scene.bound[var].fact.id
        case e.Edge():
            return lambda scene: to_datetime(scene.instant(expr))
        case e.Gap():
            return lambda scene: scene.over(expr) <= 0
        case e.Before(first, second, or_same):
            return lambda s: (
                s.bound[first].order < s.bound[second].order
                or (or_same and s.bound[first] is s.bound[second])
            )
        case e.Distinct(first, second):
            return lambda scene: scene.bound[first] is not scene.bound[second]
        case e.Apply(function, arguments) if function in LAZY:
            return _lazy(function, arguments)
        case e.Apply() | e.Opaque():
            run, parts = row_function(expr), list(map(reader, expr.arguments))
            return lambda scene: run(*[each(scene) for each in parts])
        case e.Aggregate():
            return _aggregate(expr)
        case e.ResultId():
            return lambda scene: None


def _conjuncts(expr: Expr) -> Iterator[Expr]:
    if isinstance(expr, e.Apply) and expr.function == "and":
        for each in expr.arguments:
            yield from _conjuncts(each)
    else:
        yield expr


def _truth(expr: Expr) -> Callable[[Scene], Truth]:
    read = reader(expr)

    def truth(scene: Scene) -> Truth:
        try:
            return read(scene) is True
        except EvaluationError as error:
            return error

    return truth


def _field(attr: e.Attr) -> Reader:
    var, kind, position = attr.var, None, 0

    def read(scene: Scene) -> Value:
        nonlocal kind, position
        known = scene.bound[var]
        if known.kind is not kind:
            kind, position = known.kind, known.kind.position(attr.name)
        return known.values[position]

    return read


def _lazy(function: str, arguments: Sequence[Expr]) -> Reader:
    if function in ("if", "coalesce"):
        parts = list(map(reader, arguments))
        if function == "if":
            return lambda scene: parts[1 if parts[0](scene) is True else 2](scene)
        return lambda scene: next((v for each in parts if (v := each(scene)) is not None), None)
    truths, combine = list(map(_truth, arguments)), some if function == "or" else every

    def read(scene: Scene) -> bool:
        truth = combine(each(scene) for each in truths)
        if isinstance(truth, EvaluationError) and function != "tolerate":
            raise truth
        return truth is not False

    return read


def _aggregate(expr: e.Aggregate) -> Reader:
    argument = expr.argument and reader(expr.argument)

    def read(scene: Scene) -> Value:
        members = scene.members(expr.window)
        if members.error:
            raise members.error
        values = [argument and argument(scene.plus(expr.window, m)) for m in members.facts]
        return summarise(expr.function, values, expr.type)

    return read
