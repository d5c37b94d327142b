"""What is to happen when the clock is past an instant, or reaches one. Each instant is a step."""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from typing import TypeAlias

Alarm: TypeAlias = Callable[[int, int], object]
"""Takes the clock and the number of the step. Gives True if it has put a match on the agenda."""


class Timers:
    def __init__(self) -> None:
        self.heap: list[tuple[int, int, int, Alarm]] = []
        """The instant that the clock must be past, and the clock of the timer's own step."""
        self.running: int | None = None
        """The instant that the clock is going past, during that instant's step."""
        self.target = 0
        """The clock of the step for whose sake timers are running."""
        self._serials = count()

    def when_past(self, instant: int, alarm: Alarm) -> None:
        heappush(self.heap, (instant, instant, next(self._serials), alarm))

    def when_at(self, instant: int, alarm: Alarm) -> None:
        """It runs before the input of that instant, which must be later than the clock."""
        heappush(self.heap, (instant - 1, instant, next(self._serials), alarm))

    def release(self, past: int, clock: int, step: int) -> bool:
        """Runs the alarms of one step, and says whether any gave True."""
        heap, activated = self.heap, False
        while heap and heap[0][0] == past and heap[0][1] == clock:
            activated |= heappop(heap)[3](clock, step) is True
        return activated
