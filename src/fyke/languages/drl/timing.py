"""Temporal operators in constraints: as bounds for the engine where they can be, else as tests."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from fyke.languages.drl import java
from fyke.languages.drl.objects import interval_of
from fyke.languages.drl.rows import Rows, Subject, slot_source
from fyke.languages.drl.syntax.expressions import Expression, Name, Temporal
from fyke.languages.drl.temporal import MILLISECOND, Limit, limits
from fyke.model.productions import Interval, TimeBound
from fyke.model.types import Timing


class _Interval(NamedTuple):
    start: int
    end: int


class TemporalTests:
    """Of the pattern whose object is `subject`."""

    def __init__(self, rows: Rows, subject: Subject | None) -> None:
        self._rows, self._subject = rows, subject

    def bounds(self, node: Temporal) -> list[TimeBound]:
        """None, unless it relates this pattern's event to an earlier pattern's."""
        left, right = self._event(node.left), self._event(node.right)
        if node.negated or not left or not right or left is right:
            return []
        if self._subject is not left and self._subject is not right:
            return []
        slots = left.slot, right.slot
        return [
            TimeBound((slots[a], a_side), (slots[b], b_side), micros)
            for (a, a_side), (b, b_side), micros in limits(node.operator, node.bounds)
        ]

    def hook(self, node: Temporal, scope: java.Scope) -> java.Code:
        left, right = (self._interval(side, scope) for side in (node.left, node.right))
        test = self._rows.java.constant(_test(tuple(limits(node.operator, node.bounds))))
        source = f"({'not ' * node.negated}{test}({left.source}, {right.source}))"
        return java.Code(
            source, java.BOOLEAN, left.variables | right.variables, left.reads | right.reads
        )

    def _event(self, node: Expression) -> Subject | None:
        if not isinstance(node, Name):
            return None
        found = self._subject if node.name == "this" else self._rows.subjects.get(node.name)
        return found if found and found.timed else None

    def _interval(self, node: Expression, scope: java.Scope) -> java.Code:
        program, base = self._rows.java, self._rows.base
        if event := self._event(node):
            return java.Code(slot_source(event.slot + 1), java.OBJECT)
        code = program.expression(node, scope)
        role = base.roles.get(code.type.name)
        measure: Callable[[Any], _Interval | None] = _instant
        if role and role.timing.time:
            measure = _own_times(role.timing)
        elif role:
            base.error(f"outside a pattern of its own, a {code.type} needs a @timestamp", node)
        elif code.type.name in program.classes.declared:
            base.error(f"{code.type} is not an event; declare it with @role(event)", node)
        source = f"{program.constant(measure)}({code.source})"
        return java.Code(source, java.OBJECT, code.variables, code.reads)


def _instant(value: object) -> _Interval | None:
    if value is None:
        return None
    micros = java.to_millis(value) * MILLISECOND
    return _Interval(micros, micros)


@cache
def _own_times(timing: Timing) -> Callable[[Any], _Interval | None]:
    return lambda event: None if event is None else _Interval(*interval_of(timing, event, 0))


@cache
def _test(found: Sequence[Limit]) -> Callable[[Interval | None, Interval | None], bool]:
    def holds(*operands: Interval | None) -> bool:
        return None not in operands and all(
            getattr(operands[a], a_side) - getattr(operands[b], b_side) <= micros
            for (a, a_side), (b, b_side), micros in found
        )

    return holds
