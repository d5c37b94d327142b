"""A *lull* is a series of events that bypass the door, which is told of them all at its end.

The code from `shortcuts` lets them through. A lull must `end` before anything else uses the door,
its counts or the runtime's clock.
"""

from collections.abc import Callable
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Any

from fyke.model.times import DAWN, EPOCH, to_datetime, to_micros

if TYPE_CHECKING:
    from fyke.ingress.door import Door


class Lull:
    """It compares times as they are given, since to make microseconds of each costs far more."""

    __slots__ = ("_first", "_on_end", "door", "epoch", "last", "position", "scale")

    def __init__(self, door: "Door", on_end: Callable[[int], None]) -> None:
        """`on_end` is given the time of the last event."""
        self.door, self._on_end = door, on_end
        self.scale: object = False
        """What the times are in: a zone that is always at UTC, or `int` for microseconds."""
        self.epoch = EPOCH
        self.last: Any = DAWN
        self._first = self.position = 0

    def begin(self, scale: tzinfo | type[int]) -> bool:
        """Says whether events can pass now."""
        self.end()
        door, self.last = self.door, self.door.arrivals.newest
        if not door.is_direct or self.last == DAWN:
            return False
        if isinstance(scale, tzinfo):
            self.epoch = EPOCH.replace(tzinfo=scale)
            self.last = to_datetime(self.last).replace(tzinfo=scale)
        self.scale, self._first, self.position = scale, door.position, door.position
        return True

    def end(self) -> None:
        self.scale = False
        if self.position != self._first:
            self._first = self.position
            time = to_micros(self.last) if isinstance(self.last, datetime) else self.last
            self.door.passed(self.position, time)
            self._on_end(time)
