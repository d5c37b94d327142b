"""The aggregates of a window. Like the free functions, they are typed as the values to come."""

# mypy: disable-error-code="no-any-return"

from datetime import datetime
from decimal import Decimal
from typing import Any, TypeVar, overload

from fyke.languages.python.shapes import Shape
from fyke.languages.python.standins import StandIn, expression
from fyke.model import types as t
from fyke.model.errors import RuleError
from fyke.model.expressions import Aggregate, AggregateName, Edge, rename, variables, walk
from fyke.model.rules import MATCH
from fyke.model.signatures import aggregate, apply, constant
from fyke.model.times import MICROSECOND

T = TypeVar("T")


class Window:
    """A window, a run or a session. Every aggregate but `count` skips nulls and NaN."""

    def __init__(self, var: str, alias: str | None = None, size: int | None = None) -> None:
        """In aggregates, `alias` stands for `var`. With a `size`, it ends as its rule fires."""
        self._var, self._alias, self._size = var, alias or var, size

    def start(self) -> datetime:
        """Where a tumbling or hopping window starts; for any other, its earliest member."""
        if self._size is None:
            return self._of("min", StandIn(Edge(self._var, "start")))
        return self._after_close(1 - self._size)

    def end(self) -> datetime:
        """Where a tumbling or hopping window ends; for any other, its newest member."""
        if self._size is None:
            return self._of("last", StandIn(Edge(self._var, "end")))
        return self._after_close(1)

    def count(self) -> int:
        """How many events are in the window."""
        counted: Any = StandIn(aggregate(self._var, "count", None))
        return counted

    @overload
    def sum(self, value: bool | None, /) -> int: ...
    @overload
    def sum(self, value: T | None, /) -> T: ...
    def sum(self, value: object, /) -> Any:
        """The exact sum, 0 of nothing. Of a condition, how many members meet it."""
        return self._of("sum", value)

    @overload
    def mean(self, value: float | None, /) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def mean(self, value: Decimal | None, /) -> Decimal: ...
    def mean(self, value: object, /) -> Any:
        """The mean, null of nothing. Of a condition, the share of members that meet it."""
        return self._of("mean", value)

    def min(self, value: T | None, /) -> T:
        """The least value, null of nothing."""
        return self._of("min", value)

    def max(self, value: T | None, /) -> T:
        """The greatest value, null of nothing."""
        return self._of("max", value)

    def distinct(self, value: object, /) -> int:
        """How many different values there are."""
        return self._of("distinct", value)

    def stddev(self, value: float | Decimal | None, /) -> float:
        """The sample's standard deviation, null of fewer than two values."""
        return self._of("stddev", value)

    def first(self, value: T | None, /) -> T:
        """The oldest value, null of nothing."""
        return self._of("first", value)

    def last(self, value: T | None, /) -> T:
        """The newest value, null of nothing."""
        return self._of("last", value)

    def collect(self, value: T | None, /) -> list[T]:
        """The values, oldest first."""
        return self._of("collect", value)

    def _after_close(self, micros: int) -> Any:
        return StandIn(apply("add", Edge(MATCH, "end"), constant(MICROSECOND * micros)))

    def _of(self, function: AggregateName, value: object) -> Any:
        argument = rename(expression(value), {self._alias: self._var})
        if any(isinstance(part, Aggregate) for part in walk(argument)):
            raise RuleError(
                f"{function} cannot take another aggregate; "
                "emit that one as a declared event, and put a window over those"
            )
        if self._var not in variables(argument):
            raise RuleError(
                f"{function} must read the window's own variable, as in "
                f"{function}({self._alias}.field); any other is the same for every member"
            )
        shape = value._shape_ if isinstance(value, StandIn) else Shape(argument.type)
        if function == "collect":
            shape = Shape(t.ListOf(shape.type), item=shape)
        keeps_class = function in ("min", "max", "first", "last", "collect")
        return StandIn(aggregate(self._var, function, argument), shape if keeps_class else None)
