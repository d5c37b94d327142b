"""Many partial matches at once: what a DStream carries."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

from fyke.columns.arrays import Ints
from fyke.model.expressions import Aggregate
from fyke.runtime.batch.column import Column, Messages, concatenated, first_errors, padded
from fyke.runtime.batch.facts import Facts, chained
from fyke.runtime.batch.moments import Moments

EPOCH = "@epoch"
"""Where events can be revised, a column of arrivals: the version of history that the token sees."""


class Members(Protocol):
    """The members of one window, for each token."""

    def take(self, rows: Ints) -> Self: ...

    def summarise(self, tokens: "Tokens", wanted: Aggregate) -> Mapping[Aggregate, Column]:
        """That aggregate, and any others that come cheaply with it."""


@dataclass(slots=True)
class Tokens:
    arrival: Facts
    """Their moments are in the steps in which the tokens arise."""
    facts: Mapping[str, Facts]
    windows: Mapping[str, Members] = field(default_factory=dict)
    known: dict[Aggregate, Column] = field(default_factory=dict)
    failed: Messages | None = None

    def __len__(self) -> int:
        return self.arrival.size

    def now(self, later: int = 0) -> Moments:
        return self.arrival.moments().steps(later)

    def take(self, rows: Ints) -> "Tokens":
        arrival, windows, known = self.arrival.take(rows), self.windows, self.known
        return Tokens(
            arrival,
            {v: arrival if f is self.arrival else f.take(rows) for v, f in self.facts.items()},
            windows and {var: members.take(rows) for var, members in windows.items()},
            {aggregate: column.take(rows) for aggregate, column in known.items()} if known else {},
            None if self.failed is None else self.failed[rows],
        )

    def bound(self, var: str, facts: Facts) -> "Tokens":
        bound = {**self.facts, var: facts}
        return Tokens(self.arrival, bound, self.windows, self.known, self.failed)

    def renamed(self, names: Iterable[str]) -> "Tokens":
        """With new names for the variables, in the order in which they were bound."""
        return Tokens(self.arrival, dict(zip(names, self.facts.values(), strict=True)))

    def failing(self, failed: Messages | None) -> "Tokens":
        return self if failed is None else replace(self, failed=first_errors(self.failed, failed))

    def aggregate(self, wanted: Aggregate) -> Column:
        if wanted not in self.known:
            self.known.update(self.windows[wanted.window].summarise(self, wanted))
        return self.known[wanted]


def tokens_of(var: str, facts: Facts) -> Tokens:
    return Tokens(facts, {var: facts})


def gathered(chunks: Sequence[Tokens]) -> Tokens:
    """All the tokens as one set. They keep the aggregates known in the first, and no window."""
    first = chunks[0]
    if len(chunks) == 1:
        return first
    return Tokens(
        chained([each.arrival for each in chunks]),
        {var: chained([each.facts[var] for each in chunks]) for var in first.facts},
        known={name: concatenated([each.known[name] for each in chunks]) for name in first.known},
        failed=padded([(each.failed, len(each)) for each in chunks], None),
    )
