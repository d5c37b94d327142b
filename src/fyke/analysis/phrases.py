"""Expressions and lookups as short text, close to how a Python rule would spell them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from fyke.model import expressions as e
from fyke.model.prose import function_name
from fyke.model.schedules import Cron, Grid, Once
from fyke.model.signatures import ARITHMETIC, COMPARISONS
from fyke.model.times import MICROSECOND, format_duration, format_instant, to_micros
from fyke.model.types import FactType, Value
from fyke.network.nodes import SELF, Bound, Lifetime, Lookup

_SIGNS = COMPARISONS | ARITHMETIC | {"and": "&", "or": "|"}
_UNSEEN = ("cast", "tolerate", "exact_int")


def phrase(expr: e.Expr) -> str:
    match expr:
        case e.Const(value):
            return _literal(value)
        case e.Attr(var, name):
            return _member(var, name)
        case e.Edge(var, side):
            return _member(var, f"@{side}")
        case e.FactId(var):
            return _member(var, "@id")
        case e.Gap(left, right, -1):
            return f"{phrase(left)} < {phrase(right)}"
        case e.Gap(left, right, limit):
            return f"{phrase(left)} <= {_instant(Bound(right, limit))}"
        case e.Before(first, second, or_same):
            return f"{first} {'not after' if or_same else 'before'} {second}"
        case e.Distinct(first, second):
            return f"{first} is not {second}"
        case e.Apply(function, (inner,)) if function in _UNSEEN:
            return phrase(inner)
        case e.Apply("member", (inner, e.Const(name))):
            return f"{_operand(inner)}.{name}"
        case e.Apply(function, arguments) if function in _SIGNS:
            return f" {_SIGNS[function]} ".join(map(_operand, arguments))
        case e.Apply(function, arguments):
            return f"{function}({phrases(arguments)})"
        case e.Opaque(function, arguments):
            return f"{function_name(function)}({phrases(arguments)})"
        case e.Aggregate(window, function, argument):
            return f"{function}({phrase(argument) if argument else window})"
        case e.ResultId():
            return "result_id()"


def phrases(expressions: Iterable[e.Expr]) -> str:
    return ", ".join(map(phrase, expressions))


def _operand(expr: e.Expr) -> str:
    while isinstance(expr, e.Apply) and expr.function in _UNSEEN:
        expr = expr.arguments[0]
    compound = isinstance(expr, e.Apply) and expr.function in _SIGNS
    return f"({phrase(expr)})" if compound else phrase(expr)


def _member(var: str, name: str) -> str:
    return name if var == SELF else f"{var}.{name}"


def _literal(value: Value) -> str:
    match value:
        case datetime():
            return format_instant(to_micros(value))
        case timedelta():
            return format_duration(value // MICROSECOND)
        case Decimal():
            return f"{value:f}"
        case list():
            return f"[{', '.join(map(_literal, value[:8]))}{', ...' if len(value) > 8 else ''}]"
    return repr(value)


def _instant(bound: Bound) -> str:
    if not bound.offset:
        return phrase(bound.edge)
    sign = "+" if bound.offset > 0 else "-"
    return f"{phrase(bound.edge)} {sign} {format_duration(abs(bound.offset))}"


def key_value(part: e.Expr) -> e.Expr:
    """The value behind a part of a key in which nulls are equal: a stand-in, or a flag."""
    match part:
        case e.Apply("coalesce", (value, e.Const())) | e.Apply("is_null", (value,)):
            return value
        case e.Apply("eq", (value, same)) | e.Apply(
            "if", (e.Apply("eq", (value, same)), _, e.Const())
        ):
            return value if value == same else part
    return part


def key_phrase(keys: Iterable[e.Expr]) -> str:
    """Of a partition. It is empty if each event is a part of its own."""
    named = (phrase(key_value(each)) for each in keys if not isinstance(each, e.FactId))
    return " = ".join(dict.fromkeys(named))


def key_parts(key: Sequence[e.Expr]) -> list[e.Expr]:
    """With each value that has both a stand-in and a flag in place of the two."""
    values = list(map(key_value, key))
    return [v if values.count(v) > 1 else part for part, v in zip(key, values, strict=True)]


def equalities(own: Sequence[e.Expr], var: str, others: Sequence[e.Expr]) -> str:
    pairs = dict.fromkeys(zip(key_parts(own), key_parts(others), strict=True))
    return ", ".join(f"{_operand(e.rename(a, {SELF: var}))} == {_operand(b)}" for a, b in pairs)


def lookup_phrases(lookup: Lookup) -> Iterator[str]:
    if lookup.index_key:
        yield f"by key {equalities(lookup.index_key, lookup.var, lookup.token_key)}"
    if lookup.span is not None:
        yield f"in the last {rounded_up(lookup.span)}"
    for each in lookup.earliest:
        yield f"later than {phrase(each.edge)}" if each.offset == 1 else f"from {_instant(each)}"
    for each in lookup.latest:
        yield (
            f"earlier than {phrase(each.edge)}" if each.offset == -1 else f"until {_instant(each)}"
        )
    yield from (f"after {var}" for var in lookup.after)
    yield from (f"before {var}" for var in lookup.before)
    yield from (f"up to {var}" for var in lookup.through)
    if lookup.tests:
        yield f"testing {phrases(lookup.tests)}"


def lifetime_phrase(lifetime: Lifetime, kind: FactType) -> str:
    if not kind.is_event:
        expiry = "" if kind.ttl is None else f", for at most {format_duration(kind.ttl)}"
        return f"kept until retracted or replaced{expiry}"
    if lifetime.span is None:
        return "kept for ever"
    kept = f"kept for {rounded_up(lifetime.span)}"
    if not (lifetime.newest or lifetime.link):
        return kept
    newest = f"the newest {lifetime.newest or 'unbroken run'}"
    if lifetime.key:
        newest += f" for each {phrases(dict.fromkeys(key_parts(lifetime.key)))}"
    if lifetime.idle is not None:
        newest += f", until it has paused for {format_duration(lifetime.idle)}"
    return f"{kept}, and then {newest}" if lifetime.span else f"keeps {newest}"


def with_end(micros: int) -> int:
    """A stretch that leaves out its end is a microsecond short, which no reader wants to see."""
    return micros + (micros % 1000 == 999)


def rounded_up(duration: int) -> str:
    return format_duration(with_end(duration))


def facts_phrase(kind: FactType) -> str:
    """A type's name, or what it stands for if no user wrote it."""
    match kind.schedule:
        case Grid(period, origin):
            offset = f", offset by {format_duration(origin % period)}" * bool(origin % period)
            return f"a tick every {format_duration(period)}{offset}"
        case Cron(expression, zone):
            return f"a tick at cron {expression!r} in {zone}"
        case Once(instant):
            return f"a tick at {format_instant(instant)}"
    return f"the partial matches of {kind.name}" if kind.partial else kind.name
