"""What the engine knows of an object that is a fact, and how it words an error in users' code."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from fyke.model.errors import EvaluationError
from fyke.model.objects import ObjectType
from fyke.model.productions import Code
from fyke.model.steps import Fact

if TYPE_CHECKING:
    from fyke.runtime.rete.facts import Held
    from fyke.runtime.rete.productions.alphas import AlphaMemory
    from fyke.runtime.rete.productions.tokens import Token


class Handle:
    """It stays the same through every modify. For an event it is also the `Interval`."""

    __slots__ = (
        *("alphas", "end", "entry", "fact", "held", "item"),
        *("key", "kind", "order", "start", "supports"),
    )

    def __init__(
        self, item: Any, kind: ObjectType, entry: str, order: int, fact: Fact, held: "Held | None"
    ) -> None:
        self.item, self.kind, self.entry = item, kind, entry
        self.order = (order,)
        """Its place in stream order, ready to be appended to a token's."""
        self.fact, self.held = fact, held
        """Its newest version. A fact from input may not be held until it is modified."""
        self.start, self.end = fact.start or 0, fact.end or 0
        self.alphas: list[AlphaMemory] = []
        self.key: Hashable = None
        """What it is filed under, if its type has ever been inserted logically."""
        self.supports: dict[Token, None] | None = None
        """For a logical fact, the matches that keep it."""


class InputKeeper:
    """A `Keeper`: the plain facts of one type that came from input and have not been modified."""

    def __init__(
        self, enter: Callable[[Fact, int], Handle | None], leave: Callable[[Handle], None]
    ) -> None:
        self.by_id: dict[str, Handle | None] = {}
        self._enter, self._leave = enter, leave

    def admit(self, fact: Fact, order: int) -> bool:
        if fact.id in self.by_id:
            return False
        self.by_id[fact.id] = self._enter(fact, order)
        return True

    def retract(self, id: str) -> bool:
        if id not in self.by_id:
            return False
        if handle := self.by_id.pop(id):
            self._leave(handle)
        return True


def message_of(error: Exception, code: Code[Any, Any] | None = None) -> str:
    if isinstance(error, RecursionError):
        text = "recursion is too deep, or has no end"
    elif isinstance(error, EvaluationError):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error}"
    return f"{text}, in `{code.text}`" if code and code.text else text
