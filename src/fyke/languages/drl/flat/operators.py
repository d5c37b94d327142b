"""DRL's and Java's operators, spelled out with the model's functions.

Each gives the value that the translated code gives, and raises where that does. Where the operands
are of types for which this cannot be promised, it raises `Unfit` or a RuleError instead.
"""

from collections.abc import Sequence
from typing import NamedTuple

from fyke.languages.drl.java.values.text import text
from fyke.model import types as t
from fyke.model.expressions import Apply, Const, Expr, Opaque
from fyke.model.functions import can_fail
from fyke.model.signatures import apply, cast, constant

TRUE, FALSE = constant(True), constant(False)
ORDERS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}

_ARITHMETIC = {
    t.INT: {"+": "add", "-": "sub", "*": "mul", "/": "quotient", "%": "remainder"},
    t.FLOAT: {"+": "add", "-": "sub", "*": "mul", "/": "div"},
}
_STAND_INS = {t.INT: 0, t.FLOAT: 0.0, t.STRING: "", t.BOOL: False}
"""What takes the place of null in a key."""


class Unfit(Exception):
    """The model has no exact form of this operation on these operands."""


class Term(NamedTuple):
    expr: Expr
    nullable: bool = False
    enum: str | None = None
    """The declared enum whose constant it is. It is held as its name."""

    @property
    def type(self) -> t.Type:
        return self.expr.type

    @property
    def is_null(self) -> bool:
        return isinstance(self.expr, Const) and self.expr.value is None

    @property
    def is_text(self) -> bool:
        return self.type is t.STRING and not self.enum

    def present(self) -> Expr:
        """Raises where Java would unbox a null, or call a method of it."""
        if self.is_null:
            raise Unfit
        return apply("required", self.expr) if self.nullable else self.expr

    def of(self, *kinds: t.Type) -> Expr:
        """`present`, for a value that must be of one of these types."""
        if self.type not in kinds or self.enum:
            raise Unfit
        return self.present()


def literal(value: object) -> Term:
    return Term(constant(value), nullable=value is None)


def negation(test: Expr) -> Expr:
    return apply("not", test)


def both(first: Expr, second: Expr) -> Expr:
    """`&&`. The model's `and` would let the second operand hide an error of the first."""
    return apply("if", first, second, FALSE) if can_fail(first) else apply("and", first, second)


def either(first: Expr, second: Expr) -> Expr:
    return apply("if", first, TRUE, second) if can_fail(first) else apply("or", first, second)


def equal(a: Term, b: Term) -> Expr:
    """Null equals null. The result keeps an `eq` that a join can hash, or an index look up."""
    if a.is_null or b.is_null:
        return apply("is_null", (b if a.is_null else a).expr)
    _check_comparable(a, b)
    if not (a.nullable and b.nullable):
        return apply("eq", a.expr, b.expr)
    nulls = [apply("is_null", each.expr) for each in (a, b)]
    if a.type != b.type or a.type not in _STAND_INS:
        return apply("or", apply("eq", a.expr, b.expr), apply("and", *nulls))
    keys = (apply("coalesce", each.expr, constant(_STAND_INS[a.type])) for each in (a, b))
    # As an `eq`, the second test would become part of the key, and make every key longer.
    return apply("and", apply("eq", *keys), negation(apply("ne", *nulls)))


def ordered(sign: str, a: Term, b: Term) -> Expr:
    """False of null, as in a constraint."""
    _check_comparable(a, b)
    if a.enum or a.type is t.BOOL:
        raise Unfit
    return apply(ORDERS[sign], a.expr, b.expr)


def among(term: Term, choices: Sequence[Term]) -> Expr:
    tests = [equal(term, each) for each in choices]
    values = [each.expr.value for each in choices if isinstance(each.expr, Const)]
    if len(values) == len(choices) and None not in values:
        return apply("one_of", term.expr, constant(values))
    if any(map(can_fail, tests)):
        raise Unfit
    return apply("or", *tests)


def _check_comparable(a: Term, b: Term) -> None:
    kinds = {a.type, b.type}
    if kinds == {t.DECIMAL, t.FLOAT}:
        # A decimal is compared with a double as that is written, which the model does of constants.
        fits = apply("eq", a.expr, b.expr)
        fits_exactly = isinstance(fits, Apply) and fits.arguments[0].type is t.DECIMAL
    else:
        fits_exactly = len(kinds) == 1 or kinds <= {*t.NUMBERS}
    if not fits_exactly or a.enum != b.enum:
        raise Unfit


def calculated(sign: str, a: Term, b: Term) -> Term:
    if sign == "+" and (a.is_text or b.is_text):
        return Term(apply("add", as_text(a), as_text(b)))
    operands = a.of(*_ARITHMETIC), b.of(*_ARITHMETIC)
    functions = _ARITHMETIC[t.INT if a.type is b.type is t.INT else t.FLOAT]
    if sign not in functions:
        raise Unfit
    return Term(apply(functions[sign], *operands))


def as_text(term: Term) -> Expr:
    """`String.valueOf`. A decimal has lost its scale, and so its text."""
    expr = term.expr
    if term.type not in _STAND_INS and not term.is_null:
        raise Unfit
    if isinstance(expr, Const):
        return constant(text(expr.value))
    if term.type is t.FLOAT:
        return Opaque(text, (expr,), t.STRING)
    if term.type is t.INT:
        expr = apply("digits", expr)
    elif term.type is t.BOOL:
        expr = apply("if", expr, constant("true"), constant("false"))
    if term.nullable:
        return apply("if", apply("is_null", term.expr), constant("null"), expr)
    return expr


def truncated(term: Term) -> Expr:
    """The cast to `int` or `long`, which makes NaN 0."""
    value = term.of(*_ARITHMETIC)
    if term.type is t.INT:
        return value
    is_negative = apply("lt", value, constant(0.0))
    whole = apply("if", is_negative, apply("ceil", value), apply("floor", value))
    return apply("coalesce", whole, constant(0))


def widened(term: Term) -> Expr:
    """The cast to `double`."""
    return cast(term.of(*_ARITHMETIC), t.FLOAT)
