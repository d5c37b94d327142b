"""The order of rows. It is total, so it never depends on how they came to be there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from fyke.model.views import Ordering, Row

_row = itemgetter(0)


@dataclass(frozen=True, slots=True)
class _Reversed:
    key: Any

    def __lt__(self, other: "_Reversed") -> bool:
        return bool(other.key < self.key)


def as_text(row: Row) -> tuple[Any, ...]:
    return tuple(["" if cell is None else cell for cell in row]) if None in row else row


def in_order_of_text(weights: dict[Row, int]) -> list[tuple[Row, int]]:
    try:
        return sorted(weights.items(), key=_row)
    except TypeError:  # A None has met a text.
        return sorted(weights.items(), key=lambda each: as_text(each[0]))


def sort_key(order: Sequence[Ordering]) -> Callable[[Row], tuple[Any, ...]]:
    def key(row: Row) -> tuple[Any, ...]:
        keys = ((each.key(row[each.column]), each.descending) for each in order)
        return (*(_Reversed(own) if descending else own for own, descending in keys), as_text(row))

    return key if order else as_text
