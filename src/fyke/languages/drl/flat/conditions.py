"""Turns the conditions of one `or` branch into patterns, conditions and quantifiers."""

from collections.abc import Iterator, Sequence
from itertools import count

from fyke.languages.drl.flat import operators as op
from fyke.languages.drl.flat.obstacles import Obstacle, inexact
from fyke.languages.drl.flat.shapes import Bound, Shape, Shapes
from fyke.languages.drl.flat.terms import Scope
from fyke.languages.drl.flat.timing import Schedule
from fyke.languages.drl.syntax import conditions as c
from fyke.languages.drl.syntax import expressions as x
from fyke.model.expressions import Apply, Expr
from fyke.model.functions import can_fail
from fyke.model.rules import Deadline, Pattern, Quantifier
from fyke.model.wording import Written, written

_SOURCES = {
    c.From: "from",
    c.NamedWindow: "a window",
    c.Collect: "collect",
    c.Accumulate: "accumulate",
    c.InlineAccumulate: "accumulate",
    c.Forall: "forall",
}


class Conditions:
    def __init__(self, branch: Sequence[c.Condition], shapes: Shapes) -> None:
        self.scope = Scope(shapes, {})
        self._joined: dict[str, Shape] = {}
        self._tests: list[Expr] = []
        self._quantified: list[tuple[Quantifier, Shape]] = []
        self._numbers = count(1)
        self.written: list[Written] = []
        for each in branch:
            self._add(each)
        if not self._joined:
            raise Obstacle("it has no pattern outside `not` and `exists`")
        every = [each.kind for each in (*self._joined.values(), *(s for _, s in self._quantified))]
        self.is_standing = not any(each.is_event for each in every)
        if plain := [each.name for each in every if not (each.is_event or self.is_standing)]:
            raise Obstacle(f"{plain[0]} is no event, so a change to it matches past events again")
        self.patterns = tuple(Pattern(var, shape.name) for var, shape in self._joined.items())

    def timed(
        self, waits: Sequence[tuple[int, int]]
    ) -> tuple[tuple[Expr, ...], tuple[Quantifier, ...]]:
        """The flat rule's conditions and quantifiers, given the production's `deadlines`."""
        if self.is_standing:
            return tuple(self._tests), tuple(each for each, _ in self._quantified)
        # An event has two slots: its object and its interval.
        deadlines = [Deadline(self.patterns[slot // 2].var, within) for slot, within in waits]
        deadlines = list(dict.fromkeys(deadlines))
        schedule = Schedule(self._joined, self._tests, deadlines)
        return schedule.conditions, schedule.quantifiers(self._quantified)

    def _add(self, condition: c.Condition) -> None:
        match condition:
            case c.Pattern():
                fact = self._bound(condition)
                self._joined[fact.var] = fact.shape
                scope = Scope(self.scope.shapes, self.scope.names, fact)
                self._tests += self._constraints(condition, scope)
            case c.Eval(test):
                self._tests += self._noted(test, self.scope.test(test))
            case c.Not(c.Pattern() as pattern) | c.Exists(c.Pattern() as pattern):
                self._quantify(pattern, isinstance(condition, c.Not))
            case c.Not() | c.Exists():
                raise Obstacle("it has a `not` or an `exists` of more than one pattern")
            case _:
                raise Obstacle(f"it uses {_SOURCES[type(condition)]}")

    def _quantify(self, pattern: c.Pattern, negated: bool) -> None:
        fact = self._bound(pattern)
        scope = Scope(self.scope.shapes, dict(self.scope.names), fact)
        tests = tuple(self._constraints(pattern, scope))
        if any(map(can_fail, tests)):
            raise Obstacle("a constraint in its `not` or `exists` can raise an error")
        quantifier = Quantifier(negated, Pattern(fact.var, fact.shape.name), tests)
        self._quantified.append((quantifier, fact.shape))

    def _bound(self, pattern: c.Pattern) -> Bound:
        if pattern.source and not isinstance(pattern.source, c.EntryPoint):
            raise Obstacle(f"it uses {_SOURCES[type(pattern.source)]}")
        if pattern.windows:
            raise Obstacle("it uses a window")
        shape = self.scope.shapes.read(pattern.type.simple)
        name = pattern.variable
        if pattern.unify or name in self.scope.names:
            raise inexact(pattern)
        # Each `not` may use a name again, and no name that a user can write has a `#`.
        taken = name is None or any(q.pattern.var == name for q, _ in self._quantified)
        return Bound(f"{shape.name}#{next(self._numbers)}" if taken else str(name), shape)

    def _constraints(self, pattern: c.Pattern, scope: Scope) -> Iterator[Expr]:
        """Also binds the pattern's variables in the scope."""
        assert scope.this
        self.written += written([scope.this.var], pattern.span, " ".join(pattern.text.split()))
        if pattern.variable:
            scope.names[pattern.variable] = scope.this
        fields = scope.this.shape.java.positional
        for name, argument in zip(fields, pattern.positional, strict=False):
            field = x.Member(x.Name("this"), name, place=argument.place)
            known = {*scope.names, *scope.shapes.globals, "this"}
            if isinstance(argument, x.Name) and argument.name not in known:
                scope.names[argument.name] = scope.value(field)
            else:
                test = scope.test(x.Binary("==", field, argument, place=field.place))
                yield from self._noted(argument, test, f"{name} == ")
        for constraint in pattern.constraints:
            if not isinstance(constraint, c.Binding):
                yield from self._noted(constraint, scope.test(constraint))
            elif constraint.variable in scope.names:
                raise inexact(constraint)
            else:
                scope.names[constraint.variable] = scope.binding(constraint.value)

    def _noted(self, node: x.Expression, test: Expr, opening: str = "") -> list[Expr]:
        parts = list(_conjuncts(test))
        self.written += written(parts, node.span, opening + " ".join(node.text.split()))
        return parts


def _conjuncts(test: Expr) -> Iterator[Expr]:
    """Where only truth matters, `a && b` is both, whichever can raise."""
    match test:
        case Apply("and", parts) | Apply("if", (*parts, op.FALSE)):
            for part in parts:
                yield from _conjuncts(part)
        case _ if test != op.TRUE:
            yield test
