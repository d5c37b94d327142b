"""Turns an expression of a constraint or a consequence into one of the model, or says it cannot."""

from dataclasses import dataclass
from decimal import Decimal

from fyke.languages.drl import temporal
from fyke.languages.drl.flat import operators as op
from fyke.languages.drl.flat.library import method, relation, static_method
from fyke.languages.drl.flat.obstacles import inexact
from fyke.languages.drl.flat.operators import Term, Unfit
from fyke.languages.drl.flat.shapes import Bound, Shapes
from fyke.languages.drl.java.values.comparison import Coercible
from fyke.languages.drl.java.values.instants import instant
from fyke.languages.drl.syntax import expressions as x
from fyke.model import types as t
from fyke.model.errors import RuleError
from fyke.model.expressions import Distinct, Edge, Expr, Gap
from fyke.model.signatures import apply
from fyke.model.times import EARLIEST, LATEST


@dataclass(frozen=True)
class Scope:
    shapes: Shapes
    names: dict[str, Term | Bound]
    this: Bound | None = None
    """Within a pattern, where the rules of constraints hold; elsewhere those of Java do."""

    def term(self, node: x.Expression) -> Term:
        if isinstance(found := self.value(node), Bound):
            raise inexact(node)
        return found

    def test(self, node: x.Expression) -> Expr:
        term = self.term(node)
        if term.type is not t.BOOL or (term.nullable and not self.this):
            raise inexact(node)
        return term.expr

    def value(self, node: x.Expression) -> Term | Bound:
        try:
            return self._value(node)
        except (Unfit, RuleError):
            raise inexact(node) from None

    def binding(self, node: x.Expression) -> Term | Bound:
        """What `$v : node` binds, where a field hides a variable of its name."""
        if isinstance(node, x.Name) and self.this and self.this.shape.has(node.name):
            return Scope(self.shapes, {}, self.this).value(node)
        return self.value(node)

    def _value(self, node: x.Expression) -> Term | Bound:
        match node:
            case x.Literal(value, kind) if kind not in ("char", "BigInteger", "BigDecimal"):
                return op.literal(value)
            case x.Name(name):
                return self._named(name)
            case x.Member(x.Name(enum), name) if self._is_free(enum):
                return self.shapes.constant(enum, name)
            case x.Member(target, name) if isinstance(fact := self.value(target), Bound):
                return fact.read(name)
            case x.Call():
                return self._called(node)
            case x.Unary("-", operand):
                return Term(apply("neg", self.term(operand).of(t.INT, t.FLOAT)))
            case x.Binary("+" | "-" | "*" | "/" | "%" as sign, left, right):
                return op.calculated(sign, self.term(left), self.term(right))
            case x.Cast(x.TypeName("int" | "long", dimensions=0), operand):
                return Term(op.truncated(self.term(operand)))
            case x.Cast(x.TypeName("double", dimensions=0), operand):
                return Term(op.widened(self.term(operand)))
            case x.Conditional(test, then, otherwise):
                return _chosen(self.test(test), self.term(then), self.term(otherwise))
        holds = self._condition(node)
        is_negated = isinstance(node, x.Relation | x.In | x.Temporal) and node.negated
        return Term(op.negation(holds) if is_negated else holds)

    def _condition(self, node: x.Expression) -> Expr:
        match node:
            case x.Unary("!", operand):
                return op.negation(self.test(operand))
            case x.Binary("&&", left, right):
                return op.both(self.test(left), self.test(right))
            case x.Binary("||", left, right):
                return op.either(self.test(left), self.test(right))
            case x.Binary("==", left, right):
                return self._equal(left, right)
            case x.Binary("!=", left, right):
                return op.negation(self._equal(left, right))
            case x.Binary(sign, left, right) if sign in op.ORDERS:
                a, b = self._compared(left, right)
                if self.this or not (a.nullable or b.nullable):
                    return op.ordered(sign, a, b)
            case x.In(operand, values):
                choices = [self._compared(operand, each)[1] for each in values]
                return op.among(self.term(operand), choices)
            case x.Relation(name, left, right):
                return relation(name, self.term(left), self.term(right))
            case x.Temporal():
                return apply("and", op.TRUE, *self._gaps(node))
        raise Unfit

    def _gaps(self, node: x.Temporal) -> list[Gap]:
        """Of the operator, whether or not it is negated."""
        sides = [self.value(node.left), self.value(node.right)]
        events = [each.var for each in sides if isinstance(each, Bound) and each.shape.kind.timing]
        limits = temporal.limits(node.operator, node.bounds)
        if len(events) < 2 or any(abs(each.micros) > LATEST - EARLIEST for each in limits):
            raise inexact(node)
        return [
            Gap(Edge(events[left[0]], left[1]), Edge(events[right[0]], right[1]), micros)
            for left, right, micros in limits
        ]

    def _is_free(self, name: str) -> bool:
        return name not in self.names and not (
            self.this and (name == "this" or self.this.shape.has(name))
        )

    def _named(self, name: str) -> Term | Bound:
        if self.this and name == "this":
            return self.this
        # Which of two meanings a name has depends on where it stands.
        is_field = self.this is not None and self.this.shape.has(name)
        if name in self.names and not is_field:
            return self.names[name]
        if self.this and name not in self.names and name not in self.shapes.globals:
            return self.this.read(name)
        raise Unfit

    def _called(self, node: x.Call) -> Term:
        if node.null_safe:
            raise Unfit
        if isinstance(node.target, x.Name) and self._is_free(node.target.name):
            arguments = list(map(self.term, node.arguments))
            return static_method(f"{node.target.name}.{node.name}", arguments)
        target = self.value(node.target) if node.target else self.this
        if isinstance(target, Term):
            return method(node.name, target, list(map(self.term, node.arguments)))
        if target is None or node.arguments:
            raise Unfit
        return target.got(node.name)

    def _equal(self, left: x.Expression, right: x.Expression) -> Expr:
        a, b = self.value(left), self.value(right)
        if isinstance(a, Term) and isinstance(b, Term):
            return op.equal(*self._coerced(left, a, right, b))
        if not (self.this and isinstance(a, Bound) and isinstance(b, Bound)):
            raise Unfit
        if a.shape is not b.shape or a.var == b.var:
            return op.literal(a.var == b.var).expr
        if keys := [each.name for each in a.shape.java.keys]:
            if any(a.read(name).type is t.FLOAT for name in keys):
                raise Unfit  # An object equals itself though its key is NaN.
            return apply("and", *(op.equal(a.read(name), b.read(name)) for name in keys))
        return op.negation(Distinct(a.var, b.var))

    def _compared(self, left: x.Expression, right: x.Expression) -> tuple[Term, Term]:
        return self._coerced(left, self.term(left), right, self.term(right))

    def _coerced(
        self, left: x.Expression, a: Term, right: x.Expression, b: Term
    ) -> tuple[Term, Term]:
        """In a constraint, a literal takes the type of what it is compared with."""
        if self.this and isinstance(right, x.Literal):
            return a, _beside(a, right.value)
        if self.this and isinstance(left, x.Literal):
            return _beside(b, left.value), b
        return a, b


def _beside(other: Term, value: object) -> Term:
    if value is None:
        return op.literal(None)
    readings = Coercible(value)
    if other.type is t.TIMESTAMP and readings.date:
        return op.literal(instant(readings.date))
    if other.type is t.STRING:
        return op.literal(readings.text)._replace(enum=other.enum)
    if other.type is t.BOOL:
        return op.literal(readings.flag)
    number = readings.number
    return op.literal(
        int(number) if isinstance(number, Decimal) and number == int(number) else number
    )


def _chosen(test: Expr, then: Term, otherwise: Term) -> Term:
    if (then.type, then.enum) != (otherwise.type, otherwise.enum) or (
        not then.is_text and (then.nullable or otherwise.nullable)
    ):
        raise Unfit  # Java would convert or unbox one of them.
    chosen = apply("if", test, then.expr, otherwise.expr)
    return Term(chosen, then.nullable or otherwise.nullable, then.enum)
