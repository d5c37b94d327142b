"""A rule engine for event streams. Declare types and rules on a `RuleSet`, then `run` it."""

from typing import TYPE_CHECKING

from fyke.languages.python import Rule, Window
from fyke.languages.python.operations import (
    casefold,
    ceil,
    coalesce,
    contains,
    distance,
    end_of,
    ends_with,
    floor,
    hour,
    id_of,
    is_null,
    length,
    lower,
    matches,
    minute,
    not_,
    one_of,
    opaque,
    seconds,
    sqrt,
    start_of,
    starts_with,
    strip,
    upper,
    weekday,
    when,
)
from fyke.model.errors import FykeError, RuleError, RunError, UsageError

__all__ = [
    "Change",
    "FykeError",
    "Results",
    "Rule",
    "RuleError",
    "RuleSet",
    "RunError",
    "Session",
    "UsageError",
    "Window",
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
    "load",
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

if TYPE_CHECKING:
    from fyke.session import Change, Results, RuleSet, Session, load

    __version__: str
else:

    def __getattr__(name: str) -> object:
        """The engine is imported when it is first used."""
        if name == "__version__":
            from importlib.metadata import version

            return version("fyke")
        if name in __all__:
            from fyke import session

            return getattr(session, name)
        raise AttributeError(f"module 'fyke' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
