"""Feeds the records of each query to the declared type that has its name, if there is one."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal

from fyke.ingress.catalogue import columns_for
from fyke.languages.sparql.functions import calendar, values
from fyke.model import types as t
from fyke.model.errors import EvaluationError, RuleError
from fyke.model.rules import Program
from fyke.model.times import to_datetime
from fyke.model.types import FactType, Field, Value
from fyke.model.values import convert, new_default
from fyke.model.views import Cell, Feed, Outlet, Views

_MICROSECOND = calendar.SECOND // 10**6
_FILLED = (t.STRING, t.BOOL, *t.NUMBERS, t.TIMESTAMP, t.DURATION, t.ANY)


def with_feeds(views: Views, program: Program) -> Views:
    """Raises RuleError if a type does not fit its query."""
    kinds = {name: kind for name, kind in program.types.items() if kind.declared}
    outlets = (
        replace(each, feed=_feed(each, kinds[each.name])) if each.name in kinds else each
        for each in views.outlets
    )
    return replace(views, outlets=tuple(outlets))


def _feed(outlet: Outlet, kind: FactType) -> Feed:
    names = [each.name for each in outlet.type.fields]
    listed = ", ".join(f"?{each}" for each in names) or "no variable"

    def refusal(problem: str) -> RuleError:
        span = kind.span if kind.span.file else outlet.span
        return RuleError(f"the query {outlet.name} gives {listed}, and {problem}", span)

    if kind.open:
        raise refusal(f"rules match {kind.name} without declaring it; declare it, with its fields")
    fed = []
    for at, field in enumerate(kind.fields):
        column = next((names.index(each) for each in columns_for(kind, field, names)), None)
        is_argument = bool(re.fullmatch(r"arg\d+", field.name))
        if column is None and is_argument and at < len(names):
            column = at
        if column is None and kind.timing and field.name in (kind.timing.time, kind.timing.end):
            fix = "an event from a query has its step's time, so declare no field for that"
            raise refusal(f"none fills {kind.name}.{field.name}; {fix}")
        if column is None and not field.optional:
            fix = "take that argument away" if is_argument else "give the field a default"
            raise refusal(f"none fills {kind.name}.{field.name}; select one for it, or {fix}")
        if column is not None and field.type not in _FILLED:
            raise refusal(f"no term is a {field.type}; make {kind.name}.{field.name} a str")
        fed.append((column, Filler(kind.name, field)))
    return Feed(kind.name, tuple(fed))


@dataclass(frozen=True, slots=True)
class Filler:
    owner: str
    field: Field

    def __call__(self, cell: Cell) -> Value:
        field = self.field
        if cell is None:
            return new_default(field)
        try:
            value = convert(_held(cell, field.type), field.type)
        except (EvaluationError, OverflowError, ValueError):
            problem = f"{self.owner}.{field.name} is of type {field.type}, and {cell} is not"
            raise EvaluationError(f"{problem}; filter the query, or make the field a str") from None
        if field.check:
            field.check(value)
        return value


def _held(cell: str | bool, wanted: t.Type) -> object:
    """The term itself, unless the type wants the value of a literal."""
    if wanted is t.STRING:
        return cell if isinstance(cell, str) else str(cell).lower()
    kind, value = values.value_of(cell)
    if kind <= values.DOUBLE:
        return float(value) if wanted is t.ANY and isinstance(value, Decimal) else value
    if wanted is t.BOOL and kind == values.BOOLEAN:
        return value
    if wanted is t.TIMESTAMP and kind in (values.DATE_TIME, values.DATE):
        return to_datetime(value.instant // _MICROSECOND)
    if wanted is t.DURATION and kind in values.DURATIONS and not value.months:
        return timedelta(microseconds=value.time // _MICROSECOND)
    return cell
