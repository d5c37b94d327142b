"""The tests of a lookup that limit a value of its fact by a value of the token."""

from collections.abc import Container, Iterator
from math import ceil, inf, nextafter
from typing import NamedTuple

from fyke.model.expressions import Apply, Const, Expr, rename, variables
from fyke.model.types import BOOL, FLOAT, INT, STRING, Type
from fyke.network.nodes import SELF, Lookup

_LAST = Const("\U0010ffff", STRING)


class Limit(NamedTuple):
    """A fact beyond it fails a test, unless one of the two raises. One just at it may fail too."""

    own: Expr
    """Over SELF."""
    other: Expr
    is_upper: bool
    """Whether `own` must not be above `other`, rather than not below."""


def limits_of(lookup: Lookup, types: Container[Type]) -> Iterator[Limit]:
    """Those between values of these types."""
    for test in lookup.tests:
        for lower, higher in _ordered(test, lookup.var):
            if lower.type in types and higher.type in types:
                for own, other, is_upper in ((lower, higher, True), (higher, lower, False)):
                    if variables(own) == {lookup.var} and lookup.var not in variables(other):
                        yield Limit(rename(own, {lookup.var: SELF}), other, is_upper)


def _ordered(test: Expr, var: str) -> Iterator[tuple[Expr, Expr]]:
    """Pairs whose first is at most the second wherever the test holds or raises, or they raise."""
    match test:
        case Apply("tolerate", (inner,)):
            yield from _ordered(inner, var)
        case Apply("lt" | "le", (low, high)) | Apply("gt" | "ge", (high, low)):
            yield low, high
            yield from _of_difference(low, high, var)
        case Apply("eq", (left, right)):  # One between the two facts' own values is a key already.
            yield from _of_difference(left, right, var)
            yield from _of_difference(right, left, var)
        case Apply("starts_with", (text, prefix)) if text.type is prefix.type is STRING:
            yield prefix, text
            # No character is above the last, so a text that has it raises, and is not limited.
            has_last = Apply("contains", (text, _LAST), BOOL)
            raises = Apply("required", (Const(None, STRING),), STRING)
            yield (
                Apply("if", (has_last, raises, text), STRING),
                Apply("add", (prefix, _LAST), STRING),
            )


def _of_difference(low: Expr, high: Expr, var: str) -> Iterator[tuple[Expr, Expr]]:
    """Where a sum, a difference or its size is compared with a number: pairs that are in order.

    Each side is doubled, so that one of them raises wherever the difference could overflow.
    """
    match _as_difference(low), _as_difference(high):
        case Apply("abs", (Apply("sub", (x, y)),)), Const(most):
            differences, sign = [(x, y), (y, x)], 1
        case Apply("sub", (x, y)), Const(most):
            differences, sign = [(x, y)], 1
        case Const(most), Apply("sub", (x, y)):
            differences, sign = [(y, x)], -1
        case _:
            return
    kind = x.type
    if kind is y.type and kind in (INT, FLOAT) and type(most) in (int, float) and abs(most) < 2**52:
        # A difference that was rounded to at most that is below the next float.
        most = ceil(sign * most) if kind is INT else nextafter(sign * most, inf)
        margin = Const(2 * most, kind)
        for pair in differences:
            a, b = (Apply("add", (each, each), kind) for each in pair)
            if var in variables(a):
                yield a, Apply("add", (b, margin), kind)
            else:
                yield Apply("sub", (a, margin), kind), b


def _as_difference(expr: Expr) -> Expr:
    match expr:
        case Apply("add", (x, y)) if y.type in (INT, FLOAT):
            return Apply("sub", (x, Apply("neg", (y,), y.type)), expr.type)
    return expr
