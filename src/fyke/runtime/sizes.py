"""How much a working memory holds, and how often its rules have fired. Asking changes nothing."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Place: TypeAlias = (
    int
    | tuple[Literal["type", "view", "outlet"], str]
    | tuple[Literal["production"], int]
    | tuple[Literal["pattern"], int, int]
)
"""A node's id, or what stands for a part with none. A pattern is the nth of the mth production."""


@dataclass(slots=True)
class Sizes:
    """Facts count until they are freed, which can be well after their last use."""

    rules: Counter[str] = field(default_factory=Counter)
    """The facts that each rule holds. A memory that is shared counts for each of its readers."""
    matches: Counter[str] = field(default_factory=Counter)
    """The rows of each query's views; and, if asked for, each production's partial matches."""
    firings: Counter[str] = field(default_factory=Counter)
    nodes: Counter[Place] = field(default_factory=Counter)
    facts: int = 0
    """In all: each memory once, with plain facts that no rule reads, and events for revision."""
    all_matches: int = 0

    def share_out(self, readers: Mapping[int, list[str]]) -> "Sizes":
        """Gives each rule the facts of the nodes that it reads, which can overlap."""
        for place, size in self.nodes.items():
            for name in readers.get(place, ()) if size and isinstance(place, int) else ():
                self.rules[name] += size
        for name, size in self.rules.items():
            self.rules[name] = min(size, self.facts)
        return self
