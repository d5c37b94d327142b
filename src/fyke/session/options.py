"""The settings of a run or a session, checked before any input is read."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, TypeAlias, get_args

from fyke.model.errors import UsageError, suggestion
from fyke.model.times import parse_duration, to_micros
from fyke.runtime.protocol import FIRING_LIMIT

RuntimeName: TypeAlias = Literal["auto", "rete", "batch"]
RUNTIMES: tuple[str, ...] = get_args(RuntimeName)
BATCH_SIZE = 65_536


@dataclass(frozen=True, slots=True)
class Options:
    runtime: str = "auto"
    batch_size: int = BATCH_SIZE
    threads: int = 1
    max_delay: int | None = None
    """Microseconds."""
    year: int | None = None
    timezone: str | None = None
    firing_limit: int = FIRING_LIMIT
    ordered: bool = True
    now: int = 0
    """What rules read as the clock until an event has set it."""

    def __post_init__(self) -> None:
        if self.runtime not in RUNTIMES:
            hint = suggestion(str(self.runtime), RUNTIMES)
            raise UsageError(f"there is no runtime {self.runtime!r}; {hint}")
        for name in ("batch_size", "threads", "firing_limit"):
            value = getattr(self, name)
            if type(value) is not int or not 1 <= value <= 10**18:
                raise UsageError(f"{name} must be a whole number from 1 to 10**18, not {value!r}")


def delay_of(given: timedelta | str | None) -> int | None:
    try:
        return None if given is None else parse_duration(given)
    except ValueError as error:
        raise UsageError(f"max_delay: {error}") from None


def now_of(given: datetime | str | None) -> int:
    try:
        instant = datetime.fromisoformat(given) if isinstance(given, str) else given
    except ValueError:
        instant = None
    if given is not None and not isinstance(instant, datetime):
        raise UsageError(f"now: {given!r} is not a time; write it as 2026-03-01T10:00:00Z")
    return 0 if instant is None else to_micros(instant)
