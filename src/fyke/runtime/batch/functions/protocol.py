"""What a function on columns is given, and what it gives."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

from fyke.columns.arrays import Mask
from fyke.model.errors import DIVISION_BY_ZERO
from fyke.model.expressions import Apply, Const, Expr, Opaque
from fyke.model.types import Value
from fyke.runtime.batch.column import Column, Messages, both, failing


class Arguments:
    """Each is evaluated when first asked for, so a constant need never become a column."""

    def __init__(self, expr: Apply | Opaque, evaluate: Callable[[Expr], Column]) -> None:
        self.expr = expr
        self.function = expr.function if isinstance(expr, Apply) else ""
        self.types = [each.type for each in expr.arguments]
        self.evaluated: dict[int, Column] = {}
        self._evaluate = evaluate

    def __getitem__(self, position: int) -> Column:
        if position not in self.evaluated:
            self.evaluated[position] = self._evaluate(self.expr.arguments[position])
        return self.evaluated[position]

    def constant(self, position: int) -> Value:
        """None if the argument is null, or no constant."""
        argument = self.expr.arguments[position]
        return argument.value if isinstance(argument, Const) else None

    @property
    def columns(self) -> Sequence[Column]:
        return [self[position] for position in range(len(self.types))]

    @property
    def values(self) -> list[Any]:
        return [column.values for column in self.columns]

    @property
    def valid(self) -> Mask | None:
        """The rows in which no argument is null."""
        return reduce(both, (column.not_null() for column in self.columns))

    def dividing_by(self, zero: Mask) -> tuple[Messages | None, Mask]:
        """The errors where the divisor is `zero`, and their rows. Null over zero is null."""
        rows = zero if self.valid is None else zero & self.valid
        return failing(rows, DIVISION_BY_ZERO), rows


class Outcome(NamedTuple):
    column: Column
    unsure: Mask | None = None
    """The rare rows, such as those near an overflow, that the row function must decide."""


ColumnFunction: TypeAlias = Callable[[Arguments], Column | Outcome]
