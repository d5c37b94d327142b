"""What productions and views have in common: their state can only be read while it is replayed."""

import linecache
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

from fyke.analysis.explain.answers import Condition
from fyke.analysis.explain.words import file_of
from fyke.model.changes import Fault
from fyke.model.errors import RunError, Span
from fyke.model.rehearsal import rehearsal
from fyke.model.types import Value
from fyke.runtime.rete import ReteRuntime

if TYPE_CHECKING:
    from fyke.analysis.explain.replay import Replay

SHOWN = 3
"""So many misses are given, and so many of the firings."""
MOST_MEMBERS = 1_000
"""Of a group, in a tree."""
_AT_ONE_PLACE = 2

_Item = TypeVar("_Item")


@contextmanager
def replayed(
    replay: "Replay",
    attach: Callable[[ReteRuntime], object],
    is_done: Callable[[], bool] = lambda: False,
) -> Iterator[list[Fault]]:
    """Takes the steps once more, and gives the rules' errors. Inside, the rehearsal still lasts."""
    faults: list[Fault] = []
    with rehearsal(replay.eras[0].originals):
        with suppress(RunError):  # The first replay has noted it.
            for era, runtime in replay.runtimes(lambda runtime, program: attach(runtime)):
                for steps in era.steps:
                    if not is_done():
                        faults += runtime.apply(steps).faults
        yield faults


def shortlist(
    nearest_first: Iterable[_Item], place_of: Callable[[_Item], Hashable]
) -> list[tuple[_Item, int]]:
    """A few that fail in different places, each with how many more fail there and are left out."""
    counts: Counter[Hashable] = Counter()
    kept: list[_Item] = []
    for each in nearest_first:
        counts[place := place_of(each)] += 1
        if counts[place] <= _AT_ONE_PLACE and len(kept) < SHOWN:
            kept.append(each)
    counts.subtract(map(place_of, kept))
    return [(each, counts.pop(place_of(each), 0)) for each in reversed(kept)][::-1]


def condition_at(span: Span, text: str, values: Mapping[str, Value]) -> Condition:
    code = linecache.getline(span.file, span.line).strip()
    return Condition(" ".join(text.split()), file_of(span), span.line, code, values)
