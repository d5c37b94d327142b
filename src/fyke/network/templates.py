"""Expressions that differ only in their constants, and the one expression that stands for them."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import timedelta

from fyke.model.expressions import Apply, Attr, Const, Expr, Gap, Opaque, variables
from fyke.model.rules import Call, Emit, Insert, Rule
from fyke.model.signatures import FIXED_AFTER_FIRST
from fyke.model.types import BOOL, DURATION, TIMESTAMP

_CENTURIES = 1 << 54


def magnitude(micros: int | None) -> Hashable:
    """Equal for lengths of time that are so alike that the longest can stand for all."""
    return micros if micros is None or not 0 < micros < _CENTURIES else (micros.bit_length() // 2,)


def blank(expr: Expr) -> Hashable:
    """All of it but the constants that a column can take the place of."""
    if isinstance(expr, Const):
        return expr.type
    if isinstance(expr, Gap):
        return expr.left, expr.right, magnitude(expr.limit)
    if isinstance(expr, Apply | Opaque):
        free = 1 if expr.function in FIXED_AFTER_FIRST else len(expr.arguments)
        return expr.function, expr.type, blanks(expr.arguments[:free]), expr.arguments[free:]
    return expr


def blanks(expressions: Sequence[Expr]) -> Hashable:
    return tuple(map(blank, expressions))


def blank_consequences(rule: Rule) -> Hashable:
    """Less their constants, the functions that they call, and the names of what they make."""
    shapes: list[object] = []
    for each in rule.consequences:
        if isinstance(each, Emit | Insert):
            shapes.append((type(each), each.type.fields, each.type.partial, each.type.distinct))
        elif isinstance(each, Call):
            shapes.append(Call)
        shapes.append(blanks(each.values))
    return tuple(shapes)


class Constants:
    """A table with a row for each member, and a column for each constant in which they differ."""

    def __init__(self) -> None:
        self._names: dict[tuple[Const, ...], str] = {}

    def columns(self) -> dict[str, tuple[Const, ...]]:
        return {name: column for column, name in self._names.items()}

    def lift(self, rows: Sequence[Sequence[Expr]], carriers: Sequence[str]) -> tuple[Expr, ...]:
        """`rows` has each member's expressions, whose `blanks` are equal.

        In what it gives, the columns are fields of the `carriers`: where it can, of one that the
        same operation reads, so that a value of one fact remains one.
        """
        return tuple(self._lifted(each, carriers) for each in zip(*rows, strict=True))

    def _lifted(self, each: Sequence[Expr], carriers: Sequence[str]) -> Expr:
        first = each[0]
        if all(other == first for other in each):
            return first
        if isinstance(first, Const):
            column = tuple(other for other in each if isinstance(other, Const))
            name = self._names.setdefault(column, f"@{len(self._names)}")
            return Attr(carriers[0], name, first.type)
        if isinstance(first, Gap):
            return self._lifted([_spelled(e) for e in each if isinstance(e, Gap)], carriers)
        assert isinstance(first, Apply | Opaque)
        rows = [other.arguments for other in each if isinstance(other, Apply | Opaque)]
        near = [var for var in carriers if var in variables(first)]
        return replace(first, arguments=self.lift(rows, near or carriers))


def _spelled(gap: Gap) -> Expr:
    """Its limit is positive, so where the sum is beyond all times, the gap holds."""
    end = Apply("add", (gap.right, Const(timedelta(microseconds=gap.limit), DURATION)), TIMESTAMP)
    return Apply("tolerate", (Apply("le", (gap.left, end), BOOL),), BOOL)
