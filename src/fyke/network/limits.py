"""The tests of a lookup that limit a value of its fact by a value of the token."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from fyke.model.expressions import Apply, Expr, rename, variables
from fyke.model.types import Type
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
        if not (isinstance(test, Apply) and test.function in ("lt", "le", "gt", "ge")):
            continue
        left, right = test.arguments
        if left.type not in types or right.type not in types:
            continue
        for own, other, upper in ((left, right, "l"), (right, left, "g")):
            if variables(own) == {lookup.var} and lookup.var not in variables(other):
                yield Limit(rename(own, {lookup.var: SELF}), other, test.function[0] == upper)
