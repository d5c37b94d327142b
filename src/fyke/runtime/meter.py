"""What a profiled runtime notes of each node. One that has no meter measures nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from threading import get_ident
from time import perf_counter
from typing import ParamSpec, TypeVar

from fyke.runtime.sizes import Place, Sizes

_Given = ParamSpec("_Given")
_Result = TypeVar("_Result")
_Rows = TypeVar("_Rows", bound=Sized)


@dataclass(slots=True)
class Reading:
    seconds: float = 0.0
    rows: int = 0
    """Those that the node passed on."""

    def count(self, row: object) -> None:
        self.rows += 1


class Stopwatch:
    """Of one thread. While one node calls another, only the inner one's time runs."""

    def __init__(self, readings: dict[Place, Reading]) -> None:
        self.readings = readings
        self._running, self._since = Reading(), 0.0

    def switch(self, reading: Reading) -> Reading:
        """Gives the one that was running."""
        before, now = self._running, perf_counter()
        before.seconds += now - self._since
        self._running, self._since = reading, now
        return before

    @contextmanager
    def timing(self, place: Place) -> Iterator[Reading]:
        outer = self.switch(reading := self.readings[place])
        try:
            yield reading
        finally:
            self.switch(outer)

    def timed(self, place: Place, function: Callable[_Given, _Result]) -> Callable[_Given, _Result]:
        reading, switch = self.readings[place], self.switch

        def measured(*arguments: _Given.args, **keywords: _Given.kwargs) -> _Result:
            outer = switch(reading)
            try:
                return function(*arguments, **keywords)
            finally:
                switch(outer)

        return measured

    def making(self, place: Place, chunks: Iterable[_Rows]) -> Iterator[_Rows]:
        """Counts their rows, and the time that it takes to make each."""
        following = self.timed(place, iter(chunks).__next__)
        for chunk in iter(following, None):
            self.readings[place].rows += len(chunk)
            yield chunk


class Meter:
    def __init__(self) -> None:
        self.peaks = Sizes()
        """The most of each size that any sample had."""
        self.seconds = 0.0
        """That the runtime took in all, by the wall clock."""
        self._all: list[Stopwatch] = []
        self._of_threads: dict[int, Stopwatch] = defaultdict(self.new_stopwatch)

    def new_stopwatch(self) -> Stopwatch:
        """For a runtime that only one thread at a time is in."""
        self._all.append(made := Stopwatch(defaultdict(Reading)))
        return made

    def stopwatch(self) -> Stopwatch:
        return self._of_threads[get_ident()]

    def sample(self, sizes: Sizes) -> None:
        peaks = self.peaks
        _raise_to(peaks.rules, sizes.rules)
        _raise_to(peaks.matches, sizes.matches)
        _raise_to(peaks.nodes, sizes.nodes)
        peaks.facts = max(peaks.facts, sizes.facts)

    def readings(self) -> dict[Place, Reading]:
        """Of all threads together."""
        totals: dict[Place, Reading] = defaultdict(Reading)
        for place, reading in (pair for each in self._all for pair in each.readings.items()):
            totals[place].seconds += reading.seconds
            totals[place].rows += reading.rows
        return totals


def _raise_to(peaks: Counter[_Result], sizes: Counter[_Result]) -> None:
    for name, size in sizes.items():
        if size > peaks.get(name, 0):
            peaks[name] = size
