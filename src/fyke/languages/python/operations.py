"""The operations that Python has no operator for. As free functions, they collide with no field.

Their annotations describe the values that a match will have, so that a rule type-checks as if it
ran on real facts. What they return while the rule is being defined is a stand-in.
"""

# mypy: disable-error-code="no-any-return"

import re
from collections.abc import Callable, Iterable, Sized
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, Literal, TypeAlias, TypeVar, overload
from zoneinfo import ZoneInfo

from fyke.languages.python.callbacks import bind, result_shape
from fyke.languages.python.classes import plain
from fyke.languages.python.declarations import pattern_text
from fyke.languages.python.shapes import Shape, shape_of
from fyke.languages.python.standins import StandIn, condition, expression, fact, holds_stand_in
from fyke.model import types as t
from fyke.model.errors import RuleError
from fyke.model.expressions import Edge, Expr, FactId, Opaque
from fyke.model.signatures import apply

__all__ = [
    "casefold",
    "ceil",
    "coalesce",
    "contains",
    "distance",
    "end_of",
    "ends_with",
    "floor",
    "hour",
    "id_of",
    "is_null",
    "length",
    "lower",
    "matches",
    "minute",
    "not_",
    "one_of",
    "opaque",
    "seconds",
    "sqrt",
    "start_of",
    "starts_with",
    "strip",
    "upper",
    "weekday",
    "when",
]

T = TypeVar("T")
U = TypeVar("U")
_Number: TypeAlias = float | Decimal | None


def _posing(expr: Expr, shape: Shape | None = None) -> Any:
    return StandIn(expr, shape)


def _call(function: str, *arguments: object) -> Any:
    return StandIn(apply(function, *map(expression, arguments)))


def _shape_among(values: tuple[object, ...]) -> Shape | None:
    """The shape that all these values have, nulls apart, if there is one."""
    shapes = [each._shape_ for each in values if isinstance(each, StandIn)]
    classes = {type(each) for each in values if not isinstance(each, StandIn | None)}
    agree = shapes and shapes.count(shapes[0]) == len(shapes) and classes <= {shapes[0].cls}
    return shapes[0] if agree else None


def not_(test: object, /) -> bool:
    """True unless the condition holds, so also where it compares with null."""
    return _posing(apply("not", condition(test)))


def is_null(value: object, /) -> bool:
    """Whether the value is missing. NaN is not."""
    return _call("is_null", value)


def one_of(value: object, /, *choices: object) -> bool:
    """Whether the value equals a choice. Give the choices one by one, or as one collection."""
    if len(choices) == 1:
        [only] = choices
        if isinstance(only, StandIn):
            if isinstance(only._expr_.type, t.ListOf):
                return contains(only, value)
        elif isinstance(only, Iterable) and not isinstance(only, str | bytes):
            choices = tuple(plain(only) if isinstance(only, set | frozenset) else only)
    if any(each is None for each in choices):
        raise RuleError("null equals nothing; write fyke.one_of(x, ...) | fyke.is_null(x)")
    if holds_stand_in(choices):
        tests = (apply("eq", expression(value), expression(each)) for each in choices)
        return _posing(apply("or", *tests))
    return _call("one_of", value, choices)


def matches(text: str | None, pattern: str | re.Pattern[str], /) -> bool:
    """Whether an RE2 regular expression is found in the text. Anchor it with ^ and $."""
    return _call("matches", text, pattern_text(pattern))


def contains(whole: object, part: object, /) -> bool:
    """Whether a text has this part, or a list this item."""
    return _call("contains", whole, part)


def starts_with(text: str | None, prefix: str | None, /) -> bool:
    """Whether the text begins with the prefix."""
    return _call("starts_with", text, prefix)


def ends_with(text: str | None, suffix: str | None, /) -> bool:
    """Whether the text ends with the suffix."""
    return _call("ends_with", text, suffix)


def lower(text: str | None, /) -> str:
    """The text in lower case."""
    return _call("lower", text)


def upper(text: str | None, /) -> str:
    """The text in upper case."""
    return _call("upper", text)


def casefold(text: str | None, /) -> str:
    """The text with Unicode's case folding, for comparing without regard to case."""
    return _call("casefold", text)


def strip(text: str | None, /) -> str:
    """The text without white space at either end."""
    return _call("strip", text)


def length(value: Sized | None, /) -> int:
    """The number of code points, bytes or items."""
    return _call("length", value)


def coalesce(first: T | None, /, *others: U | None) -> T | U:
    """The first value that is not null."""
    values = (first, *others)
    return _posing(apply("coalesce", *map(expression, values)), _shape_among(values))


def when(test: object, then: T, otherwise: U, /) -> T | U:
    """`then` where the condition holds, else `otherwise`. Only the one chosen can fail."""
    chosen = apply("if", condition(test), expression(then), expression(otherwise))
    return _posing(chosen, _shape_among((then, otherwise)))


def floor(number: _Number, /) -> int:
    """The number rounded down."""
    return _call("floor", number)


def ceil(number: _Number, /) -> int:
    """The number rounded up."""
    return _call("ceil", number)


def sqrt(number: _Number, /) -> float:
    """The square root; NaN of a negative number."""
    return _call("sqrt", number)


def _local(part: str, instant: object, zone: str | ZoneInfo) -> Any:
    if expression(instant).type not in (t.TIMESTAMP, t.ANY):
        raise RuleError(
            f"{part} takes a datetime; for an event's own time, give fyke.end_of(event)"
        )
    return _call(part, instant, zone if isinstance(zone, StandIn) else str(zone))


def minute(instant: datetime | None, /, timezone: str | ZoneInfo = "UTC") -> int:
    """The minute, 0 to 59, on the clocks of a time zone."""
    return _local("minute", instant, timezone)


def hour(instant: datetime | None, /, timezone: str | ZoneInfo = "UTC") -> int:
    """The hour, 0 to 23, on the clocks of a time zone such as "Europe/London"."""
    return _local("hour", instant, timezone)


def weekday(instant: date | None, /, timezone: str | ZoneInfo = "UTC") -> int:
    """The day of the week in a time zone: 0 for Monday to 6 for Sunday."""
    return _local("weekday", instant, timezone)


def seconds(duration: timedelta | None, /) -> float:
    """A duration in seconds."""
    return _call("seconds", duration)


def distance(lat1: _Number, lon1: _Number, lat2: _Number, lon2: _Number, /) -> float:
    """Kilometres along a great circle between two points given in degrees."""
    return _call("distance", lat1, lon1, lat2, lon2)


def _edge(event: object, side: Literal["start", "end"]) -> Any:
    return StandIn(Edge(fact(event, f"{side}_of", event=True)._var_, side))


def start_of(event: object, /) -> datetime:
    """When an event starts, whatever its fields are."""
    return _edge(event, "start")


def end_of(event: object, /) -> datetime:
    """When an event ends, whatever its fields are."""
    return _edge(event, "end")


def id_of(bound: object, /) -> str:
    """The id of a fact."""
    return _posing(FactId(fact(bound, "id_of")._var_))


@overload
def opaque(
    function: Callable[..., object], /, *arguments: object, returns: type[T], **keywords: object
) -> T: ...
@overload
def opaque(function: Callable[..., T], /, *arguments: object, **keywords: object) -> T: ...
def opaque(
    function: Callable[..., object], /, *arguments: object, returns: Any = None, **keywords: object
) -> Any:
    """The result of any Python function, called a row at a time with real values, nulls too.

    It must depend on its arguments alone. Its type is `returns`, else the function's return
    annotation, else any.
    """
    shape = result_shape(function) if returns is None else shape_of(returns, {})
    adapted, values = bind(function, arguments, keywords, shape)
    if not values:
        raise RuleError(
            "opaque is given no field, so its result could never differ; "
            "pass the fields that the function needs, or call it directly"
        )
    return StandIn(Opaque(adapted, values, shape.type), shape)
