"""The schedules of `timer(cron: ..)`: Quartz's expressions, in UTC."""

import re
from datetime import UTC, datetime

from cronsim import CronSim, CronSimError

from fyke.model.times import EPOCH, to_datetime, to_micros

_WEEKDAY_NUMBER = re.compile(r"(?<![#/\d])\d+")
_YEARS = re.compile(r"(\*|\d{4})(?:-(\d{4}))?(?:/([1-9]\d*))?")


class Cron:
    def __init__(self, text: str) -> None:
        """Raises ValueError if the text is no schedule."""
        fields = text.replace("?", "*").split()
        if len(fields) not in (6, 7):
            raise ValueError("it needs second, minute, hour, day, month, weekday and perhaps year")
        # Quartz counts weekdays from Sunday as 1, and cron from Sunday as 0.
        weekdays = "7" if fields[5].upper() == "L" else fields[5]
        fields[5] = _WEEKDAY_NUMBER.sub(lambda number: str(int(number[0]) - 1), weekdays)
        self._text = " ".join(fields[:6])
        self._years = _years(fields[6]) if fields[6:] else None
        try:
            CronSim(self._text, EPOCH)
        except CronSimError as error:
            raise ValueError(str(error).lower()) from None

    def after(self, instant: int) -> int | None:
        """The first instant of the schedule that is later; None if there is none."""
        found = next(CronSim(self._text, to_datetime(instant)), None)
        while found and self._years is not None and found.year not in self._years:
            year = min((each for each in self._years if each > found.year), default=None)
            if year is None:
                return None
            eve = datetime(year - 1, 12, 31, 23, 59, 59, tzinfo=UTC)
            found = next(CronSim(self._text, eve), None)
        return None if found is None else to_micros(found)


def _years(field: str) -> set[int]:
    years: set[int] = set()
    for term in field.split(","):
        if (found := _YEARS.fullmatch(term)) is None:
            raise ValueError("bad year")
        first = EPOCH.year if found[1] == "*" else int(found[1])
        last = int(found[2] or (9_999 if found[3] or found[1] == "*" else first))
        years.update(range(first, last + 1, int(found[3] or 1)))
    return years
