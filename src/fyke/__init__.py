"""A rule engine for event streams. Declare types and rules on a `RuleSet`, then `run` it."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Change",
    "Delivery",
    "Diff",
    "FykeError",
    "Plan",
    "Profile",
    "Query",
    "Reason",
    "Receiver",
    "Reject",
    "Results",
    "Review",
    "Rule",
    "RuleError",
    "RuleSet",
    "RunError",
    "Sender",
    "Session",
    "Stats",
    "UsageError",
    "Verification",
    "WhyNot",
    "Window",
    "before",
    "casefold",
    "ceil",
    "coalesce",
    "coincides",
    "contains",
    "diff",
    "distance",
    "during",
    "end_of",
    "ends_with",
    "finishes",
    "floor",
    "from_schema",
    "hour",
    "id_of",
    "is_null",
    "length",
    "load",
    "lower",
    "matches",
    "meets",
    "minute",
    "not_",
    "one_of",
    "opaque",
    "overlaps",
    "seconds",
    "sqrt",
    "start_of",
    "starts",
    "starts_with",
    "strip",
    "upper",
    "weekday",
    "when",
]

if TYPE_CHECKING:
    from fyke import rdf as rdf
    from fyke import spark as spark
    from fyke import testing as testing
    from fyke.analysis.diff import Diff
    from fyke.analysis.explain.answers import Reason, WhyNot
    from fyke.analysis.plan import Plan
    from fyke.analysis.profile import Profile
    from fyke.analysis.review import Review
    from fyke.analysis.verify import Verification
    from fyke.io.transports import Delivery, Receiver, Sender
    from fyke.languages.python import Query, Rule, Window
    from fyke.languages.python.intervals import (
        before,
        coincides,
        during,
        finishes,
        meets,
        overlaps,
        starts,
    )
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
    from fyke.languages.python.schemas import from_schema
    from fyke.model.errors import FykeError, RuleError, RunError, UsageError
    from fyke.model.rejects import Reject
    from fyke.session import Change, Results, RuleSet, Session, Stats, load
    from fyke.session.comparing import diff

    __version__: str
else:
    _HOMES = (
        "model.errors",
        "model.rejects",
        "languages.python",
        "languages.python.operations",
        "languages.python.intervals",
        "session",
        "io.transports",
        "languages.python.schemas",
        "session.comparing",
        "analysis.explain.answers",
        "analysis.plan",
        "analysis.profile",
        "analysis.review",
        "analysis.verify",
    )

    def __getattr__(name: str) -> object:
        """Each name is imported when it is first used, so `import fyke` costs nothing."""
        if name == "__version__":
            return import_module("importlib.metadata").version("fyke")
        if name in ("rdf", "spark", "testing"):
            return import_module(f"fyke.{name}")
        if name not in __all__:
            raise AttributeError(f"module 'fyke' has no attribute {name!r}")
        homes = (import_module(f"fyke.{home}") for home in _HOMES)
        globals()[name] = found = next(getattr(home, name) for home in homes if hasattr(home, name))
        return found

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
