"""What the input of one working memory must keep to, whichever way it comes."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fyke.ingress.access import Access
from fyke.io.records import MAX_DEPTH as MAX_DEPTH
from fyke.io.records import MAX_RECORD_SIZE as MAX_RECORD_SIZE
from fyke.model.errors import RunError, UsageError

if TYPE_CHECKING:
    from fyke.languages.xml.schemas import Schema

MAX_HELD = 10_000_000

_DEEPEST = 200
"""Values are walked by recursion, and more levels than this could exhaust Python's stack."""


@dataclass(frozen=True, slots=True)
class Guard:
    """Each is the option of that name in docs/input.md. Times are in microseconds."""

    access: Access | None = None
    max_age: int | None = None
    max_future: int | None = None
    future: str = "reject"
    max_record_size: int = MAX_RECORD_SIZE
    max_depth: int = MAX_DEPTH
    max_held: int = MAX_HELD
    record: str | None = None
    schema: "Schema | None" = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.future not in ("reject", "hold"):
            raise UsageError(f"future must be 'reject' or 'hold', not {self.future!r}")
        if self.future == "hold" and self.max_future is None:
            raise UsageError("to hold future events, give --max-future (max_future=) too")
        for name, most in (
            ("max_record_size", 2**30),
            ("max_depth", _DEEPEST),
            ("max_held", 2**60),
        ):
            if type(value := getattr(self, name)) is not int or not 1 <= value <= most:
                raise UsageError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}")
        for name in ("record", "sheet"):
            if not isinstance(value := getattr(self, name), str | None):
                raise UsageError(f"{name} must be a name, not {value!r}")

    def check_held(self, count: int) -> None:
        if count > self.max_held:
            raise RunError(
                f"more than {self.max_held:,} records are held to be put in order; shorten "
                "--max-delay (max_delay=), or raise --max-held (max_held=)"
            )


def schema_at(path: str | os.PathLike[str] | None) -> "Schema | None":
    if path is None:
        return None
    from fyke.languages.xml.schemas import Schema

    return Schema(path)
