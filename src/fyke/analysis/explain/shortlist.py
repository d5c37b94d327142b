"""Chooses the few misses of a production or a view that an answer gives. The rest are counted."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from fyke.analysis.explain.answers import Miss

SHOWN = 3
"""So many misses are given, and so many of the firings."""
_AT_ONE_PLACE = 2

_Item = TypeVar("_Item")


def shortlist(
    nearest_first: Iterable[_Item], miss_of: Callable[[_Item], Miss]
) -> list[tuple[_Item, int]]:
    """A few that fail in different places, each with how many more fail there and are left out."""
    counts: Counter[Hashable] = Counter()
    kept: list[tuple[_Item, Hashable]] = []
    for each in nearest_first:
        counts[place := _place(miss_of(each))] += 1
        if counts[place] <= _AT_ONE_PLACE and len(kept) < SHOWN:
            kept.append((each, place))
    counts.subtract(place for _, place in kept)
    return [(each, counts.pop(place, 0)) for each, place in reversed(kept)][::-1]


def _place(miss: Miss) -> Hashable:
    return miss.kind, miss.condition and (miss.condition.line, miss.condition.text)
