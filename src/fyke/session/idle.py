"""Settings that are valid, and can have no effect where they are given. Each gets a warning."""

import os
import warnings
from collections.abc import Iterable

from fyke.ingress import Source
from fyke.session.options import Options

OF_LIVE_INPUT = ("batch_interval", "max_age")
OF_READING = (
    *("max_delay", "late", "max_future", "future", "tokens", "max_record_size", "max_depth"),
    *("max_held", "year", "timezone", "record", "schema", "sheet"),
)


def may_be_live(sources: Iterable[Source]) -> bool:
    return any(each.url or (each.path and not os.path.isfile(each.path)) for each in sources)


def warn_of_idle(options: Options, where: str, *names: str) -> None:
    """For those of the `names` that lack their default. It points at the caller's caller."""
    usual, places = Options(), dict.fromkeys(names, where)
    if options.runtime == "rete":
        places.setdefault("threads", "on the rete runtime")
    for name, place in places.items():
        if getattr(options, name) != getattr(usual, name):
            warnings.warn(f"{name}= has no effect {place}; leave it out", stacklevel=3)
