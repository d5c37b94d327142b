"""What to tell someone who treats a stand-in as a value. Each text names the fix."""

from collections.abc import Callable
from typing import Any, NoReturn

from fyke.model.errors import RuleError

OPAQUE = "fyke.opaque(function, field)"

TRUTH = """\
Python cannot test a condition while the rule is being defined; instead of
      a and b      separate them with a comma: r.where(a, b)
      a or b       write (a) | (b), with the brackets
      not a        write fyke.not_(a)
      x < y < z    write two conditions: x < y, y < z
      x in [...]   write fyke.one_of(x, [...])
      if, min, max write fyke.when(condition, then, otherwise)"""

PLAIN_BOOL = (
    "this condition is a plain {}, which Python worked out at definition; for `is None` write "
    "fyke.is_null(x), for `is not None` write fyke.not_(fyke.is_null(x)), for any other `is` "
    "write ==, and test a setting with an `if` around the statement"
)

BRACKETS = (
    "`{0}` takes conditions, and binds tighter than a comparison; "
    "put each comparison in brackets, as in {1}"
)

TEXT = (
    "a field has no value yet, so str(), print() and f-strings cannot show it; emit it as a field "
    f"of its own, join texts with +, or format it in {OPAQUE}"
)

TIME_AS_TEXT = (
    "a time does not compare with text; write a datetime or a date, as in datetime(2026, 3, 1), "
    "or for the time of day use fyke.hour(x)"
)

_METHODS = {
    **{name: f"fyke.{name}(x)" for name in ("lower", "upper", "casefold", "strip")},
    **{name: f"fyke.{name}(x, timezone)" for name in ("minute", "hour", "weekday")},
    **dict.fromkeys(("find", "index", "count"), "fyke.contains(x, part)"),
    **dict.fromkeys(("total_seconds", "seconds"), "fyke.seconds(x)"),
    "days": "x // timedelta(days=1)",
    **dict.fromkeys(("isin", "is_in", "in_"), "fyke.one_of(x, choices)"),
    **dict.fromkeys(("is_null", "isnull", "isna"), "fyke.is_null(x)"),
    "contains": "fyke.contains(x, part)",
    "startswith": "fyke.starts_with(x, prefix)",
    "endswith": "fyke.ends_with(x, suffix)",
}


def no_method(name: str) -> RuleError:
    return RuleError(f"a field has no `.{name}` in a rule; write {_METHODS.get(name, OPAQUE)}")


def refuse(message: str) -> Callable[..., Any]:
    """A special method that only raises."""

    def method(*arguments: object) -> NoReturn:
        raise RuleError(message)

    return method
