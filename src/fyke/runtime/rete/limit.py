"""The firing limit, and the match limit.

Only the firings of rules that can lead to their own count towards the first. For a rule that is
known from its types. What a production does is known only once it has run, so each remembers who
has woken it, and the loops among those are looked for when the limit is near.
"""

from collections.abc import Callable, Iterable

from fyke.runtime.protocol import FiringLimitError, MatchLimitError


class FiringLimit:
    def __init__(self, limit: int) -> None:
        self.wakers: dict[str, set[str]] = {}
        """For each production, the rules after whose firings it may have gained a match."""
        self.latest: str | None = None
        """The rule that was counted last in this step."""
        self._limit = self._room = limit
        self._step: int | None = None
        self._target = self._repeats = 0
        self._firings: dict[str, int] = {}

    def count(self, rule: str, step: int, times: int = 1) -> None:
        """Notes firings of a production, or of a rule that can lead to its own."""
        if step != self._step:
            self._step, self._room = step, self._limit
            self._firings.clear()
        firings, self.latest = self._firings, rule
        firings[rule] = firings.get(rule, 0) + times
        self._room -= times
        if self._room < 0:
            self._check()

    def carry_over(self, step: int) -> None:
        """Has the round after this one go on with its count."""
        if self._step == step:
            self._step = step + 1

    def forget(self) -> None:
        """Lets a step be taken again."""
        self._step = None

    def repeat(self, rule: str, target: int) -> None:
        """Notes an instant of a repeating timer, while the clock is on its way to `target`."""
        self._repeats = self._repeats + 1 if target == self._target else 1
        self._target = target
        if self._repeats > self._limit:
            raise FiringLimitError(
                f"the timer of rule {rule} came due more than {self._limit:,} times in one move "
                "of the clock; start the clock nearer to the input (--now), or raise the firing "
                "limit"
            )

    def _check(self) -> None:
        looped = sorted(filter(self._loops, self._firings))
        left = self._limit - sum(self._firings[rule] for rule in looped)
        if left < 0:
            raise FiringLimitError(
                f"the rules {', '.join(looped)} fired more than {self._limit:,} times in one "
                "step; add a condition that ends their loop, or raise --firing-limit "
                "(firing_limit=)"
            )
        self._room = left if looped else self._room % (self._limit + 1)

    def _loops(self, rule: str) -> bool:
        if rule not in self.wakers:
            return True
        found: set[str] = set()
        fresh: Iterable[str] = (rule,)
        while fresh := {each for name in fresh for each in self.wakers.get(name, ())} - found:
            found |= fresh
        return rule in found


class MatchLimit:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.made: dict[int, int] = {}
        """By rank, the occurrences that have fired in this batch."""

    def guard(self, rule: str, size: Callable[[], int]) -> Callable[[object], None]:
        """A sink for the partial matches that a memory takes, which measures it now and then."""
        room = self.limit

        def count(entry: object) -> None:
            nonlocal room
            room -= 1
            if room < 0:
                if (held := size()) > self.limit:
                    raise MatchLimitError(rule, self.limit)
                room = max(self.limit - held, held // 16)

        return count
