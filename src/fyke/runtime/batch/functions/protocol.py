"""What a function on columns is given, and what it gives."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

from fyke.columns.arrays import Mask
from fyke.model.errors import DIVISION_BY_ZERO
from fyke.model.expressions import Apply, Const, Opaque
from fyke.model.types import Value
from fyke.runtime.batch.column import Column, Messages, both, failing, repeated


class Arguments:
    """A constant is given as None, and becomes a column only if it is asked for as one."""

    def __init__(self, expr: Apply | Opaque, columns: list[Column | None], size: int) -> None:
        self.expr, self.size = expr, size
        self.function = expr.function if isinstance(expr, Apply) else ""
        self.types = [each.type for each in expr.arguments]
        self._columns = columns

    def __getitem__(self, position: int) -> Column:
        column = self._columns[position]
        if column is None:
            column = repeated(self.constant(position), self.types[position], self.size)
            self._columns[position] = column
        return column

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
