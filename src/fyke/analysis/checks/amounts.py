"""Counts with unknowns in them, such as "10 + 3 for each card", for the bounds on state."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import prod

SECOND = "second of the stream"
"""An amount that depends on this grows for ever."""


@dataclass(frozen=True, slots=True)
class Amount:
    """A sum of terms. Each is a number, for each combination of some things."""

    terms: tuple[tuple[tuple[str, ...], int], ...] = ()

    @staticmethod
    def of(number: int, *each: str) -> "Amount":
        return Amount(((each, number),) if number else ())

    @staticmethod
    def total(amounts: Iterable["Amount"]) -> "Amount":
        terms = Counter[tuple[str, ...]]()
        for things, number in (term for each in amounts for term in each.terms):
            terms[things] += number
        return Amount(tuple(sorted(terms.items())))

    def __add__(self, other: "Amount") -> "Amount":
        return Amount.total((self, other))

    def __mul__(self, other: "Amount") -> "Amount":
        pairs = ((own, theirs) for own in self.terms for theirs in other.terms)
        return Amount.total(Amount.of(m * n, *sorted(a + b)) for (a, m), (b, n) in pairs)

    @property
    def fixed(self) -> int:
        return dict(self.terms).get((), 0)

    @property
    def grows(self) -> bool:
        return any(SECOND in things for things, _ in self.terms)

    def at(self, counts: Mapping[str, int]) -> int:
        """Given how many there are of each thing."""
        return sum(number * prod(counts[each] for each in things) for things, number in self.terms)

    def __str__(self) -> str:
        parts = (
            f"{figure(number)} for each {' and each '.join(things)}" if things else figure(number)
            for things, number in self.terms
        )
        return " + ".join(parts) or "0"

    def to_dict(self) -> dict[str, object]:
        others = [{"facts": n, "for_each": list(things)} for things, n in self.terms if things]
        return {"facts": self.fixed, "plus": others}


def figure(number: int) -> str:
    digits = len(str(number)) if number.bit_length() < 10_000 else number.bit_length() * 31 // 100
    return f"{number:,}" if digits <= 15 else f"under 1e{digits}"
