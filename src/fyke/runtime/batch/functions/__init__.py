"""The functions of `fyke.model.functions` on columns, bit for bit the same as on rows."""

from fyke.columns.boxing import boxed
from fyke.model.expressions import Apply, Expr, Opaque
from fyke.model.functions import LAZY
from fyke.model.types import ANY, DECIMAL, STRING, ListOf, Record, Scalar, holds_any
from fyke.runtime.batch.column import Column
from fyke.runtime.batch.functions import comparisons, decimals, nested, numbers, text
from fyke.runtime.batch.functions.dynamic import is_dynamic
from fyke.runtime.batch.functions.protocol import Arguments, ColumnFunction


def column_function(expr: Apply) -> ColumnFunction | None:
    """None if the function `is_dynamic`, or has to run a row at a time. Not for those in `LAZY`."""
    if expr.function == "is_null":
        return comparisons.is_null
    if expr.function == "required":
        return comparisons.required
    kinds = [each.type for each in expr.arguments]
    if expr.function in nested.ACCESSORS and isinstance(kinds[0], ListOf | Record):
        return nested.ACCESSORS[expr.function]
    if expr.function == "cast" and expr.type is ANY and isinstance(kinds[0], Scalar):
        return _boxed
    if holds_any(expr.type) or any(map(holds_any, kinds)):
        return None
    if expr.function in comparisons.FUNCTIONS:
        return comparisons.FUNCTIONS[expr.function]
    if expr.function == "contains" and isinstance(kinds[0], ListOf):
        return nested.contains if kinds[0].item == kinds[1] else None
    if expr.function == "cast":
        return numbers.CASTS.get((kinds[0], expr.type))
    if kinds[0] is DECIMAL:
        return decimals.FUNCTIONS[expr.function]
    if kinds[0] is STRING or expr.function == "length":
        return text.FUNCTIONS[expr.function]
    return numbers.FUNCTIONS[expr.function]


def _boxed(given: Arguments) -> Column:
    kind = given.types[0]
    assert isinstance(kind, Scalar)
    return Column(boxed(given[0].to_arrow(kind), kind))


def runs_by_row(expr: Expr) -> bool:
    """Whether this part of an expression, its arguments aside, calls Python for each row."""
    if isinstance(expr, Apply):
        return expr.function not in LAZY and not is_dynamic(expr) and column_function(expr) is None
    return isinstance(expr, Opaque)
