"""Lowers a rule's timer to the instants at which a match fires, and reads the dates of rules."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

from fyke.languages.drl import java
from fyke.languages.drl.rows import Rows
from fyke.languages.drl.rulebase import RuleBase
from fyke.languages.drl.syntax import declarations as syntax
from fyke.languages.drl.syntax import milliseconds
from fyke.languages.drl.syntax.expressions import Expression, Literal
from fyke.languages.drl.temporal import MILLISECOND
from fyke.model.errors import EvaluationError
from fyke.model.productions import Row, Timer
from fyke.model.times import to_micros

_MONTH = re.compile(r"(-[a-z]{3})[a-z]+", re.IGNORECASE)
_Read = Callable[[Row], Any]


def date_of(base: RuleBase, node: Literal) -> int | None:
    try:
        return _instant(node.value)
    except EvaluationError as error:
        base.error(str(error), node)
        return None


def lower_timer(rows: Rows, node: syntax.Timer) -> Timer | None:
    start, end = (_reader(rows, each, _instant) for each in (node.start, node.end))
    delay, period = (_reader(rows, each, _length) for each in (node.delay, node.period))

    def in_time(row: Row, instant: int | None) -> int | None:
        last = end(row)
        return None if instant is None or (last is not None and instant > last) else instant

    if node.kind == "cron":
        from fyke.languages.drl.cron import Cron

        try:
            cron = Cron(node.cron or "")
        except ValueError as error:
            rows.base.error(f"{node.cron!r} is not a cron schedule: {error}", node)
            return None

        def first(row: Row, clock: int) -> int | None:
            begin = start(row)
            return in_time(row, cron.after(clock if begin is None else max(clock, begin - 1)))

        return Timer(first, first, text=node.text, repeats=node.repeat_limit)

    def once(row: Row, clock: int) -> int | None:
        begin, every = start(row), period(row)
        instant = (clock if begin is None else begin) + (delay(row) or 0)
        if instant < clock:
            instant = clock + (instant - clock) % every if every else clock
        return in_time(row, instant)

    def again(row: Row, clock: int) -> int | None:
        return in_time(row, clock + every) if (every := period(row)) else None

    if node.period is not None:
        return Timer(once, again, text=node.text, repeats=node.repeat_limit)
    fixed = isinstance(node.delay, Literal) and node.start is None
    return Timer(once, longest=delay(()) if fixed else None, text=node.text)


def _reader(rows: Rows, node: Expression | None, convert: Callable[[Any], int | None]) -> _Read:
    if node is not None and not isinstance(node, Literal):
        read = rows.code(rows.java.expression(node, rows.scope, mvel=True).source, node).function
        return lambda row: convert(read(row))
    try:
        value = convert(node.value) if node else None
    except EvaluationError as error:
        assert node
        rows.base.error(str(error), node)
        value = None
    return lambda _: value


def _length(value: Any) -> int | None:
    length = milliseconds(value) if isinstance(value, str) else value
    if value is not None and (not isinstance(length, int | float) or not 0 <= length < 2**52):
        raise EvaluationError(f'{value!r} is not a duration; give milliseconds, or as in "1m30s"')
    return None if length is None else int(length * MILLISECOND)


def _instant(value: Any) -> int | None:
    if not isinstance(value, str):
        return None if value is None else java.to_millis(value) * MILLISECOND
    short = _MONTH.sub(r"\1", value.strip())
    for layout in ("%d-%b-%Y", "%d-%b-%Y %H:%M", "%d-%b-%Y %H:%M:%S"):
        with suppress(ValueError):
            return to_micros(datetime.strptime(short, layout))
    try:
        return to_micros(datetime.fromisoformat(value.strip()))
    except ValueError:
        raise EvaluationError(f'{value!r} is not a date; write it as "01-Jan-2030"') from None
