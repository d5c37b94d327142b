"""What the engine knows of an object that is a fact, and how it words an error in users' code."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

from fyke.model.errors import EvaluationError
from fyke.model.objects import ObjectType
from fyke.model.productions import Code
from fyke.model.steps import Fact

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.alphas import AlphaMemory
    from fyke.runtime.rete.productions.inputs import LazyFacts
    from fyke.runtime.rete.productions.tokens import Token
    from fyke.runtime.rete.tables import Held


class Handle:
    """It stays the same through every modify. For an event it is also the `Interval`."""

    __slots__ = (
        *("_fact", "alphas", "end", "entry", "held", "item"),
        *("key", "kind", "order", "start", "supports", "table"),
    )

    def __init__(
        self,
        item: Any,
        kind: ObjectType,
        entry: str,
        order: int,
        fact: Fact | None,
        held: "Held | None",
        table: "LazyFacts | None" = None,
    ) -> None:
        """With no `fact`, it is a row of the `table`."""
        self.item, self.kind, self.entry = item, kind, entry
        self.order = (order,)
        """Its place in stream order, ready to be appended to a token's."""
        self._fact, self.held = fact, held
        """A fact from input may not be held until it is modified."""
        self.table = table
        """What it came in, as long as nothing lists it by its id."""
        self.start, self.end = (fact.start or 0, fact.end or 0) if fact else (0, 0)
        self.alphas: Sequence[AlphaMemory] = ()
        self.key: Hashable = None
        """What it is filed under, if its type has ever been inserted logically."""
        self.supports: dict[Token, None] | None = None
        """For a logical fact, the matches that keep it."""

    @property
    def fact(self) -> Fact:
        """Its newest version."""
        if self._fact is None:
            assert self.table
            self._fact = self.table.take(self.order[0])
        return self._fact

    @fact.setter
    def fact(self, fact: Fact) -> None:
        self._fact, self.table = fact, None

    def leaves(self, alpha: "AlphaMemory") -> None:
        if type(self.alphas) is list:
            self.alphas.remove(alpha)
        else:
            self.alphas = ()


def message_of(error: Exception, code: Code[Any, Any] | None = None) -> str:
    if isinstance(error, RecursionError):
        text = "recursion is too deep, or has no end"
    elif isinstance(error, EvaluationError):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error}"
    return f"{text}, in `{code.text}`" if code and code.text else text
