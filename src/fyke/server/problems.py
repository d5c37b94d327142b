"""Why a request is refused. Every refusal has one shape, that of `schemas.Problem`."""

from collections.abc import Mapping, Sequence
from typing import Any

_RETRY_AFTER = {"Retry-After": "1"}


class Refusal(Exception):
    def __init__(
        self, status: int, detail: str, headers: Mapping[str, str] | None = None, **more: object
    ) -> None:
        super().__init__(detail)
        self.status, self.headers, self.body = status, headers, {"detail": detail, **more}


def complaint(errors: Sequence[Mapping[str, Any]]) -> str:
    """Of pydantic's errors."""
    places = (".".join(str(part)[:60] for part in e["loc"] if part != "query") for e in errors)
    found = (
        ": ".join(filter(None, (at, e["msg"]))) for at, e in zip(places, errors[:3], strict=False)
    )
    return "; ".join(found)


def overloaded(why: str) -> Refusal:
    return Refusal(429, f"{why}; nothing was taken, so try again shortly", _RETRY_AFTER)


def too_large(what: str, most: int) -> Refusal:
    return Refusal(
        413, f"{what} more than {most:,} bytes; send less at a time, or raise --max-body"
    )
