"""A session for a test. Only the test moves its clock, and it records calls without making them."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from os import PathLike
from typing import Any, Unpack
from zoneinfo import ZoneInfo

from fyke.io.records import plain_name
from fyke.model import types as t
from fyke.model.changes import Output
from fyke.model.errors import UsageError
from fyke.model.rejects import Reject
from fyke.model.times import DAWN, format_instant, parse_duration, to_datetime, to_micros
from fyke.runtime.protocol import FiringLimitError
from fyke.session import RuleSet, Session, load
from fyke.session.idle import OF_LIVE_INPUT, warn_of_idle
from fyke.session.options import MOST, Settings, options_of
from fyke.session.ruleset import plan_of, sources_for
from fyke.session.sources import Inputs
from fyke.testing.coverage import Coverage
from fyke.testing.differences import Expectation, lines_of
from fyke.testing.judging import judged
from fyke.testing.records import Record, records_in


class Scenario(Session):
    """All that a `Session` does, and `expect`. A mapping with no time gets the clock's."""

    def __init__(
        self,
        rules: RuleSet | str | PathLike[str],
        *,
        facts: Inputs | None = None,
        coverage: Coverage | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        """The clock starts at `now=`, or the epoch. Closing adds what fired to the `coverage`."""
        rules = load(rules) if isinstance(rules, str | PathLike) else rules
        if not isinstance(rules, RuleSet):
            raise UsageError(f"a {type(rules).__name__} is not rules; give a RuleSet, or a path")
        options, reference = options_of({**settings, "history": MOST}), sources_for(rules, facts)
        warn_of_idle(options, "in a scenario", "follow", *OF_LIVE_INPUT)
        plan_for = partial(plan_of, revise_within=options.revise_within, facts=reference)
        self._output: list[Record] = []
        self._rejects: list[Reject] = []
        self._start, self._coverage = options.now or 0, coverage
        self._zone = options.timezone or "UTC"
        self._program = plan_for(rules).program
        super().__init__(rules, plan_for, options, reference)

    @property
    def now(self) -> datetime:
        with self._lock:
            self._lull.end()
            clock = self._ingress.clock
        return to_datetime(self._start if clock == DAWN else clock)

    def insert(self, *given: Any, entry: str | None = None) -> Any:
        """As in a session. An event that is a mapping, and has no time, happens `now`."""
        if given and isinstance(record := given[-1], Mapping):
            records = self._engine.records
            name = records.name_of(given[0]) if given[1:] else records.type_named_by(record)
            given = (*given[:-1], self._timed(name, record))
        return super().insert(*given, entry=entry)

    def advance(self, when: datetime | timedelta | str | float) -> None:
        """Moves the clock on by a duration, such as "10m", or forward to a time."""
        span = None
        with suppress(ValueError):
            span = parse_duration(when)
        if span is not None:
            super().advance(to_datetime(to_micros(self.now) + span))
        elif isinstance(when, timedelta):
            raise UsageError(f"the clock only moves forward, and not by {when}")
        else:
            super().advance(when)

    def expect(
        self,
        *records: Mapping[str, Any] | object,
        types: Collection[str | type] | str | type | None = None,
        ordered: bool = False,
        rejects: Sequence[str] | str = (),
    ) -> None:
        """Raises AssertionError unless just these have been output since the last `expect`.

        A record is a mapping with a "@type", of which only the given keys are compared, or an
        object of a declared class. `rejects` has the reason of each record that was turned away.
        """
        __tracebackhide__ = True
        types = [types] if isinstance(types, str | type) else types
        names = None if types is None else list(map(self._catalogue.name_of, types))
        reasons = [rejects] if isinstance(rejects, str) else rejects
        expected = Expectation(list(map(self._record, records)), names, ordered, reasons)
        with self._lock:
            self._check_outside_packet("expect")
            self._catch_up()
            found = judged(self._engine, expected, self._output, self._rejects)
            self._output, self._rejects = [], []
        if found:
            raise AssertionError("\n".join(["the output is not as expected", *lines_of(found)]))

    def _record(self, item: object) -> Record:
        if isinstance(item, Mapping):
            return item
        if isinstance(item, list):
            raise UsageError("expect takes each record on its own; write expect(*records)")
        name, fields = self._engine.records.of(item)
        return {"@type": name, **{key: each for key, each in fields.items() if key != "@id"}}

    def _timed(self, name: str, record: Record) -> Record:
        kind = self._program.types.get(name)
        if not (kind and kind.timing) or record.get("@op") in ("-", "clock"):
            return record
        own = kind.timing.time or "@time"
        spellings = {plain_name(each) for each in (own, dict(kind.columns).get(own, own))}
        has_field = kind.timing.time and any(plain_name(str(key)) in spellings for key in record)
        if has_field or record.keys() & {"@time", "@start", "@end"}:
            return record
        timed = copy(record) if isinstance(record, dict) else dict(record)
        field = next((each.type for each in kind.fields if each.name == own), t.TIMESTAMP)
        timed[own] = _spelled(self.now, field, kind.timing, self._zone)
        return timed

    def _keep(self, output: Output, failure: FiringLimitError | None) -> None:
        self._output += records_in(output, self._program)
        super()._keep(replace(output, calls=[]), failure)

    def _on_reject(self, reject: Reject) -> None:
        self._rejects.append(reject)
        super()._on_reject(reject)

    def _stop(self) -> None:
        try:
            if self._coverage is not None and not (self._closed or self._in_step):
                self._catch_up()
                self._coverage._add(self._engine)
        finally:
            super()._stop()


def _spelled(now: datetime, field: t.Type, timing: t.Timing, zone: str) -> object:
    """As input would give this time in a field of that type."""
    if field is t.STRING and timing.format:
        return now.astimezone(ZoneInfo(zone)).strftime(timing.format)
    if field is t.STRING:
        return format_instant(to_micros(now))
    if field is t.DECIMAL:
        return Decimal(to_micros(now)) / timing.unit
    if field in (t.INT, t.FLOAT):
        whole, rest = divmod(to_micros(now), timing.unit)
        return whole + rest / timing.unit if rest else whole
    return now
