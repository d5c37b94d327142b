"""The settings of a run or a session, checked before any input is read."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, TypeAlias, TypedDict, get_args

from fyke.ingress import MAX_DEPTH, MAX_HELD, MAX_RECORD_SIZE
from fyke.model.errors import UsageError, suggestion
from fyke.model.times import parse_duration, to_micros
from fyke.runtime.protocol import FIRING_LIMIT, MATCH_LIMIT

RuntimeName: TypeAlias = Literal["auto", "rete", "batch"]
RUNTIMES: tuple[str, ...] = get_args(RuntimeName)
Late: TypeAlias = Literal["reject", "revise"]
LATE: tuple[str, ...] = get_args(Late)
BATCH_SIZE = 65_536
BUCKETS = 16
HISTORY = 10_000
"""How many records a session keeps for explanations, unless the user says otherwise."""
MOST = 10**18
_DURATIONS = ("batch_interval", "max_delay", "revise_within", "max_age", "max_future", "retention")
_HOMES = {
    **dict.fromkeys(("bind", "policy", "entail"), "give it to fyke.load"),
    "drain": "call the session's drain() at the end",
    "state": "it is for rules.session",
    "profile": "it is for rules.run",
    "rejects": "the results have them, as results.rejects",
    "buckets": "it is for fyke.spark.run",
}
"""Flags of `fyke run` that are no settings, and what takes their place in Python."""
_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


class Settings(TypedDict, total=False):
    """The keywords that `RuleSet.run` and `RuleSet.session` share. docs/running.md has each."""

    runtime: RuntimeName
    batch_size: int
    threads: int
    batch_interval: timedelta | str | None
    follow: bool
    max_delay: timedelta | str | None
    revise_within: timedelta | str | None
    late: Late
    max_age: timedelta | str | None
    max_future: timedelta | str | None
    future: Literal["reject", "hold"]
    tokens: str | os.PathLike[str] | None
    max_record_size: int | str
    max_depth: int
    max_held: int
    year: int | None
    timezone: str | None
    record: str | None
    schema: str | os.PathLike[str] | None
    sheet: str | None
    firing_limit: int
    match_limit: int
    max_state: int | None
    now: datetime | str | None
    store: str | os.PathLike[str] | None
    retention: timedelta | str | None
    history: int


@dataclass(frozen=True, slots=True)
class Options:
    """`Settings` with their defaults, and with times in microseconds."""

    runtime: str = "auto"
    batch_size: int = BATCH_SIZE
    threads: int = 1
    batch_interval: int | None = None
    follow: bool = False
    max_delay: int | None = None
    revise_within: int | None = None
    late: Late = "reject"
    max_age: int | None = None
    max_future: int | None = None
    future: str = "reject"
    tokens: str | os.PathLike[str] | None = None
    max_record_size: int = MAX_RECORD_SIZE
    max_depth: int = MAX_DEPTH
    max_held: int = MAX_HELD
    year: int | None = None
    timezone: str | None = None
    record: str | None = None
    schema: str | os.PathLike[str] | None = None
    sheet: str | None = None
    firing_limit: int = FIRING_LIMIT
    match_limit: int = MATCH_LIMIT
    max_state: int | None = None
    now: int | None = None
    """What rules read as the clock until an event has set it."""
    store: str | os.PathLike[str] | None = None
    retention: int | None = None
    history: int = 0
    ordered: bool = True
    profile: bool = False
    placed: bool = False
    """Whether the runtime is to fill in `Output.places`."""

    def __post_init__(self) -> None:
        if self.retention is not None and self.store is None:
            raise UsageError("a retention time is for a store; give --store (store=) too")
        if self.runtime == "spark":
            raise UsageError(
                "Spark has a call of its own, fyke.spark.run(rules, ...); for its plan, run "
                "`fyke plan --runtime spark`"
            )
        if self.runtime not in RUNTIMES:
            hint = suggestion(str(self.runtime), RUNTIMES)
            raise UsageError(f"there is no runtime {self.runtime!r}; {hint}")
        limits = ("firing_limit", "match_limit", *["max_state"] * (self.max_state is not None))
        for name in ("batch_size", "threads", *limits):
            value = getattr(self, name)
            if type(value) is not int or not 1 <= value <= MOST:
                raise UsageError(f"{name} must be a whole number from 1 to 10**18, not {value!r}")
        if type(self.history) is not int or not 0 <= self.history <= MOST:
            raise UsageError(f"history is a number of records, or 0 for none, not {self.history!r}")


def options_of(settings: Mapping[str, Any]) -> Options:
    known = Settings.__annotations__
    for name in settings.keys() - known.keys():
        raise TypeError(
            f"there is no option {name!r}; {_HOMES.get(name) or suggestion(name, known)}"
        )
    spans = {name: _span(name, settings.get(name)) for name in _DURATIONS}
    read = {**settings, **spans, "now": instant_of("now", settings.get("now"))}
    if isinstance(size := settings.get("max_record_size"), str):
        try:
            read["max_record_size"] = parse_size(size)
        except ValueError as error:
            raise UsageError(f"max_record_size: {error}") from None
    return Options(**read)


def parse_size(text: str) -> int:
    """In bytes. Raises ValueError with the fix."""
    if not (found := re.fullmatch(r"([1-9][0-9]{0,14})([kmg]?)(?:i?b)?", text.lower())):
        raise ValueError(f"{text!r} is not a size; write 65536, 512K or 16M")
    return int(found[1]) * _UNITS[found[2]]


def limits_of(options: Options) -> Options:
    """For a replay of a run's store. The other options come from what was stored."""
    return Options(firing_limit=options.firing_limit, match_limit=options.match_limit)


def _span(option: str, given: object) -> int | None:
    try:
        return None if given is None else parse_duration(given)
    except ValueError as error:
        raise UsageError(f"{option}: {error}") from None


def instant_of(option: str, given: object) -> int | None:
    try:
        instant = datetime.fromisoformat(given) if isinstance(given, str) else given
    except ValueError:
        instant = None
    if isinstance(instant, datetime):
        return to_micros(instant)
    if given is not None:
        raise UsageError(f"{option}: {given!r} is not a time; write it as 2026-03-01T10:00:00Z")
    return None
