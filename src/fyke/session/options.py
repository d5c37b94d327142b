"""The settings of a run or a session, checked before any input is read."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, TypeAlias, get_args

from fyke.model.errors import UsageError, suggestion
from fyke.model.times import parse_duration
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
