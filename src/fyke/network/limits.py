"""The tests of a lookup that limit a value of its fact by a value of the token."""

from collections.abc import Container, Iterator
from math import ceil, inf, nextafter
from typing import NamedTuple

from fyke.model.expressions import Apply, Const, Expr, rename, variables
from fyke.model.types import FLOAT, INT, Type
from fyke.network.nodes import SELF, Lookup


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
        if isinstance(test, Apply) and test.function == "tolerate":
            test = test.arguments[0]
        if not (isinstance(test, Apply) and test.function in ("lt", "le", "gt", "ge", "eq")):
            continue
        low, high = test.arguments if test.function[0] == "l" else test.arguments[::-1]
        pairs = list(_of_difference(low, high, lookup.var))
        if test.function == "eq":  # One between the two facts' own values is a key already.
            pairs += _of_difference(high, low, lookup.var)
        else:
            pairs.insert(0, (low, high))
        for lower, higher in pairs:
            if lower.type in types and higher.type in types:
                for own, other, is_upper in ((lower, higher, True), (higher, lower, False)):
                    if variables(own) == {lookup.var} and lookup.var not in variables(other):
                        yield Limit(rename(own, {lookup.var: SELF}), other, is_upper)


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
