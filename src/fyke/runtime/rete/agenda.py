"""Whose turn it is. The agenda holds rules; each rule finds and orders its own matches."""

from collections.abc import Callable

from fyke.model.errors import RunError


class Agenda:
    def __init__(self, firing_limit: int) -> None:
        self.due: list[int] = []
        """A heap of the ranks of the rules that may have a match ready."""
        self.turns: dict[int, Callable[[], None]] = {}
        """By rank: what fires a rule's matches until it has none, or a better rule is due."""
        self._limit = firing_limit
        self._step = self._firings = 0
        self._looped: set[str] = set()

    def count(self, rule: str, step: int) -> None:
        """Notes a firing of a rule that can lead to its own."""
        if step != self._step:
            self._step, self._firings, self._looped = step, 0, set()
        self._firings += 1
        self._looped.add(rule)
        if self._firings > self._limit:
            raise RunError(
                f"the rules {', '.join(sorted(self._looped))} fired more than {self._limit:,} "
                "times in one step; add a condition that ends their loop, or raise the firing limit"
            )
