"""Turns one `or` branch of a query into a clause, whichever parameters a call will bind.

In DRL null equals null, and in the model it equals nothing. So a variable is carried as a pair that
is never null: whether it is null, and its value or a stand-in.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from fyke.languages.drl.constraints import conjuncts
from fyke.languages.drl.flat import operators as op
from fyke.languages.drl.flat.obstacles import Obstacle, inexact
from fyke.languages.drl.flat.operators import Term
from fyke.languages.drl.flat.shapes import Bound, Shapes
from fyke.languages.drl.flat.terms import Scope
from fyke.languages.drl.syntax import conditions as c
from fyke.languages.drl.syntax import expressions as x
from fyke.languages.drl.syntax.source import Node
from fyke.model import types as t
from fyke.model.errors import Span
from fyke.model.expressions import Attr, Const, Expr
from fyke.model.functions import can_fail
from fyke.model.queries import GIVEN, STAND_INS, Clause, Goal, null_flag
from fyke.model.rules import Pattern, Quantifier
from fyke.model.signatures import apply, constant

_COMPARISONS = {"==", "!=", *op.ORDERS}


class Signature(NamedTuple):
    parameters: Mapping[str, t.Type]
    inputs: Collection[str]


class NeedsValue(Exception):
    """The branch reads this parameter before it binds it, or never binds it: it is an input."""

    def __init__(self, parameter: str) -> None:
        self.parameter = parameter


class ClauseMaker:
    def __init__(
        self,
        own: Signature,
        branch: Sequence[c.Condition],
        shapes: Shapes,
        queries: Collection[str],
        signature: Callable[[str], Signature],
    ) -> None:
        self.types: list[str] = []
        self._parameters, self._signature = own.parameters, signature
        self._pairs: dict[Expr, tuple[Expr, Expr]] = {}
        self._patterns: list[Pattern] = []
        self._tests: list[Expr] = []
        self._goals: list[Goal] = []
        self._quantifiers: list[Quantifier] = []
        self._scope = scope = Scope(shapes, {})
        scope.names.update({n: self._column(GIVEN, n, own.parameters[n]) for n in own.inputs})
        for condition in branch:
            match condition:
                case c.Pattern() if condition.type.name in queries:
                    self._call(condition)
                case c.Pattern():
                    pattern, tests = self._match(condition, scope)
                    self._patterns.append(pattern)
                    self._tests += tests
                case c.Eval(test):
                    self._tests.append(self._test(test, scope))
                case c.Not(c.Pattern() as inner) | c.Exists(c.Pattern() as inner):
                    if inner.type.name in queries:
                        raise inexact(condition)
                    self._require(inner)
                    found = self._match(inner, Scope(shapes, dict(scope.names)))
                    self._quantifiers.append(Quantifier(isinstance(condition, c.Not), *found))
                case _:
                    raise inexact(condition)

    def clause(self, columns: Sequence[str], span: Span) -> Clause:
        values: list[Expr] = []
        for name in columns:
            if name not in self._scope.names:
                raise NeedsValue(name)
            if not _can_carry(term := self._scope.names[name]):
                raise Obstacle(f"{name} is not a String, an int or a long")
            assert isinstance(term, Term)
            values += self._pair(term)
        patterns, tests, goals = tuple(self._patterns), tuple(self._tests), tuple(self._goals)
        return Clause(patterns, tests, tuple(values), goals, tuple(self._quantifiers), span)

    def _match(self, pattern: c.Pattern, outer: Scope) -> tuple[Pattern, tuple[Expr, ...]]:
        name = pattern.variable
        if pattern.source or pattern.windows or name in {*outer.names, *self._parameters}:
            raise inexact(pattern)
        shape = outer.shapes.read(pattern.type.simple)
        if shape.kind.is_event:
            raise Obstacle(f"{shape.name} is an event")
        self.types.append(shape.name)
        fact = Bound(f"{shape.name}#{len(self.types)}", shape)
        if name:
            outer.names[name] = fact
        tests = tuple(self._constraints(pattern, replace(outer, this=fact)))
        return Pattern(fact.var, shape.name), tests

    def _constraints(self, pattern: c.Pattern, scope: Scope) -> Iterator[Expr]:
        assert scope.this
        shape = scope.this.shape
        for name, argument in zip(shape.java.positional, pattern.positional, strict=False):
            field = x.Member(x.Name("this"), name, place=argument.place)
            if isinstance(argument, x.Name):
                yield from self._unify(argument.name, scope.term(field), scope, argument)
            else:
                yield self._test(x.Binary("==", field, argument, place=argument.place), scope)
        for constraint in pattern.constraints:
            match constraint:
                case c.Binding(name, x.Name(own) as value, unify) if shape.has(own):
                    if name in scope.names and not unify and name not in self._parameters:
                        raise inexact(constraint)
                    yield from self._unify(name, scope.binding(value), scope, constraint)
                case c.Binding():
                    raise inexact(constraint)
                case _:
                    yield from (self._test(each, scope) for each in conjuncts(constraint))

    def _call(self, call: c.Pattern) -> None:
        asked, scope = self._signature(call.type.name), self._scope
        arguments = (*call.positional, *call.constraints)
        if call.variable or len(arguments) != len(asked.parameters):
            raise inexact(call)
        var, known = f"{call.type.name}?{len(self._goals) + 1}", set(scope.names)
        given: list[tuple[str, Expr]] = []
        for (name, kind), argument in zip(asked.parameters.items(), arguments, strict=True):
            if not isinstance(argument, x.Name | x.Literal):
                raise inexact(argument)
            if isinstance(argument, x.Name) and argument.name not in known:
                if name in asked.inputs:
                    self._require(argument)
                    raise Obstacle(f"it calls {call.type.name} with no value for {name}")
                answer = self._column(var, name, kind)
                self._tests += self._unify(argument.name, answer, scope, argument)
            elif _can_carry(term := scope.term(argument)) and term.type is kind:
                given += zip((null_flag(name), name), self._pair(term), strict=True)
            else:
                raise inexact(argument)
        self._goals.append(Goal(var, call.type.name, tuple(given), span=call.span))

    def _unify(self, name: str, value: Term | Bound, scope: Scope, node: Node) -> list[Expr]:
        """Binds the variable if it is free; otherwise gives the tests that it has this value."""
        if name == "this" or name in scope.shapes.globals or not isinstance(value, Term):
            raise inexact(node)
        if self._parameters.get(name, value.type) is not value.type:
            raise Obstacle(f"{name} is not of the type of what it stands for")
        if name not in scope.names:
            scope.names[name] = value
            return []
        other = scope.names[name]
        if not (isinstance(other, Term) and _can_carry(other) and _can_carry(value)):
            raise inexact(node)
        if other.type is not value.type:
            raise inexact(node)
        sides = zip(self._pair(value), self._pair(other), strict=True)
        return [apply("eq", a, b) for a, b in sides if a != b]

    def _test(self, node: x.Expression, scope: Scope) -> Expr:
        """On rows a variable has no static type, so only its comparisons with its like are safe."""
        self._require(node)
        for part in node.walk():
            match part:
                case x.Binary(sign, left, right) if sign in _COMPARISONS:
                    _check_alike((left, right), scope, part)
                case x.In(operand, values):
                    _check_alike((operand, *values), scope, part)
                case x.Name(name) if isinstance(term := scope.names.get(name), Term):
                    if term.type is t.BOOL:
                        raise inexact(node)
                case x.Binary("&&" | "||") | x.Unary("!") | x.Unary("-", x.Literal()):
                    pass
                case _ if not isinstance(part, x.Name | x.Literal | x.Member):
                    raise inexact(node)
        if can_fail(test := scope.test(node)):
            raise inexact(node)
        return test

    def _require(self, node: Node) -> None:
        """Raises NeedsValue if what the node means depends on whether a call binds a parameter."""
        for part in node.walk():
            match part:
                case x.Name(name) | c.Binding(name):
                    if name in self._parameters and name not in self._scope.names:
                        raise NeedsValue(name)

    def _column(self, var: str, name: str, kind: t.Type) -> Term:
        pair = Attr(var, null_flag(name), t.BOOL), Attr(var, name, kind)
        value = apply("if", pair[0], Const(None, kind), pair[1])
        self._pairs[value] = pair
        return Term(value, nullable=True)

    def _pair(self, term: Term) -> tuple[Expr, Expr]:
        if not term.nullable:
            return op.FALSE, term.expr
        return self._pairs.get(term.expr) or (
            apply("is_null", term.expr),
            apply("coalesce", term.expr, constant(STAND_INS[term.type])),
        )


def _can_carry(value: Term | Bound) -> bool:
    return isinstance(value, Term) and value.type in STAND_INS and not value.enum


def _check_alike(operands: Sequence[x.Expression], scope: Scope, node: Node) -> None:
    if any(isinstance(o, x.Name) and isinstance(scope.names.get(o.name), Term) for o in operands):
        terms = [each for each in map(scope.term, operands) if not each.is_null]
        if len({(each.type, each.enum) for each in terms}) > 1:
            raise inexact(node)
