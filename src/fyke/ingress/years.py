"""The years of times that are written without one, as in a system log."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta


class Years:
    """Follows a source's months. A drop of six months or more is a New Year."""

    def __init__(self, first: int | None, outline: Iterable[tuple[int, int, int]]) -> None:
        """`outline` has a position, a month and a day, from start to end; nothing for a pipe."""
        self.positions: list[int] = []
        self.marks: list[tuple[int, int]] = []
        """From each of the positions on: the years since the first line, and the month."""
        self.first = first
        latest = None
        for position, month, day in outline:
            date = (self._follow(position, month), month, day)
            latest = max(latest or date, date)
        self.settled = latest is not None
        """Whether the marks cover the whole source."""
        if latest and first is None:
            self.first = _latest_year(*latest[1:]) - latest[0]

    def of(self, position: int, month: int, day: int) -> int:
        if self.first is None:
            self.first = _latest_year(month, day)
        if not self.settled:
            return self.first + self._follow(position, month)
        mark = self.marks[max(bisect_right(self.positions, position) - 1, 0)]
        return self.first + years_near(mark, month)

    def _follow(self, position: int, month: int) -> int:
        years = years_near(self.marks[-1], month) if self.marks else 0
        if not self.marks or (years, month) > self.marks[-1]:
            self.positions.append(position)
            self.marks.append((years, month))
        return years


def years_near(mark: tuple[int, int], month: int) -> int:
    years, marked = mark
    if marked - month >= 6:
        return years + 1
    straggles = years > 0 and marked == 1 and month == 12
    return years - straggles


def _latest_year(month: int, day: int) -> int:
    # Somewhere it is tomorrow already.
    today = datetime.now(UTC) + timedelta(days=1)
    return today.year - ((month, day) > (today.month, today.day))
