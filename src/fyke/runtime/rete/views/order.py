"""The order of rows. It is total, so it never depends on how they came to be there."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from fyke.model.views import Ordering, Row


@dataclass(frozen=True, slots=True)
class _Reversed:
    key: Any

    def __lt__(self, other: "_Reversed") -> bool:
        return bool(other.key < self.key)


def as_text(row: Row) -> tuple[Any, ...]:
    return tuple(["" if cell is None else cell for cell in row]) if None in row else row


def in_order_of_text(rows: Collection[Row]) -> list[Row]:
    try:
        return sorted(rows)
    except TypeError:  # A None has met a text.
        return sorted(rows, key=as_text)


def sort_key(order: Sequence[Ordering]) -> Callable[[Row], tuple[Any, ...]]:
    def key(row: Row) -> tuple[Any, ...]:
        keys = ((each.key(row[each.column]), each.descending) for each in order)
        return (*(_Reversed(own) if descending else own for own, descending in keys), as_text(row))

    return key if order else as_text
