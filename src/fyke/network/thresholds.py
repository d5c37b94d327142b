"""Comparisons in which the members of a family differ by one number, their *threshold*.

The side that has the threshold only rises with it, or only falls, and can overflow only towards the
ends. So with the members in order of threshold, those for which the test holds or raises are the
first few, the last few, or both.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite

from fyke.model import types as t
from fyke.model.expressions import Apply, Attr, Const, Expr, rewrite, variables, walk
from fyke.network.nodes import MEMBER

_ORDERED = (t.INT, t.FLOAT, t.DECIMAL, t.DURATION, t.TIMESTAMP)


@dataclass(frozen=True, slots=True)
class Threshold:
    comparison: Apply
    """It reads the threshold from the variable `MEMBER`."""
    order: tuple[int, ...]
    """The members, by ascending threshold."""
    ends: tuple[Const, Const]
    """The lowest threshold and the highest."""

    def loosest(self) -> Expr:
        """A test with no `MEMBER` that holds wherever any member's holds or raises."""
        sides = list(self.comparison.arguments)
        at = int(MEMBER in variables(sides[1]))
        is_lower = (at == 0) == (self.comparison.function in ("lt", "le"))
        if isinstance(side := sides[at], Attr):
            sides[at] = self.ends[0 if is_lower else 1]
        else:
            a, b = (_given(side, each) for each in self.ends)
            is_looser = Apply("lt" if is_lower else "gt", (a, b), t.BOOL)
            looser = Apply("if", (is_looser, a, b), side.type)
            # Infinity times a threshold of 0 is NaN, which is not equal to itself.
            sides[at] = Apply("if", (Apply("eq", (b, b), t.BOOL), looser, a), side.type)
        return Apply("tolerate", (replace(self.comparison, arguments=tuple(sides)),), t.BOOL)


def threshold_in(test: Expr, constants: Mapping[str, Sequence[Const]]) -> Threshold | None:
    """`test` reads each member's `constants` from the variable `MEMBER`."""
    if isinstance(test, Apply) and test.function == "tolerate":
        test = test.arguments[0]
    if not (isinstance(test, Apply) and test.function in ("lt", "le", "gt", "ge")):
        return None
    read = [part for part in walk(test) if isinstance(part, Attr) and part.var == MEMBER]
    if len(read) != 1 or not _is_monotonic(test, read[0]):
        return None
    column = constants[read[0].name]
    if any(e.value is None or (e.type is t.FLOAT and not isfinite(e.value)) for e in column):
        return None
    order = tuple(sorted(range(len(column)), key=lambda member: column[member].value))
    return Threshold(test, order, (column[order[0]], column[order[-1]]))


def _is_monotonic(expr: Apply, threshold: Attr) -> bool:
    """Whether the argument that has the threshold is it, a multiple of it, or a sum with either."""
    if any(each.type not in _ORDERED for each in expr.arguments):
        return False
    if threshold in expr.arguments:
        return True
    (part,) = (each for each in expr.arguments if MEMBER in variables(each))
    if expr.function == "mul" or not isinstance(part, Apply):
        return False
    return part.function in ("add", "sub", "mul") and _is_monotonic(part, threshold)


def _given(side: Expr, threshold: Const) -> Expr:
    return rewrite(side, lambda e: threshold if isinstance(e, Attr) and e.var == MEMBER else e)
