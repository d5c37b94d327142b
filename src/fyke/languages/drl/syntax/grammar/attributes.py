"""The attributes of a rule, which may also stand at the top of a file for all its rules."""

from collections.abc import Callable

from fyke.languages.drl.syntax.declarations import Attribute, Timer
from fyke.languages.drl.syntax.expressions import Expression, Literal
from fyke.languages.drl.syntax.grammar.cursor import Cursor
from fyke.languages.drl.syntax.grammar.expressions import continued, expression, parenthesized
from fyke.languages.drl.syntax.grammar.literals import duration, string
from fyke.languages.drl.syntax.grammar.tokens import NUMBER, STRING, WORD
from fyke.model.errors import suggestion

_REFUSED = {
    "calendars": "calendars are not supported: test the time in a condition",
    "refract": "refract is not supported: use no-loop or lock-on-active",
    "direct": "direct is not supported: remove it",
}


def at_attribute(c: Cursor) -> bool:
    name = c.hyphenated()
    return name in _VALUES or name in _REFUSED


def attribute(c: Cursor) -> Attribute:
    first, name = c.at, c.hyphenated()
    if c.kind != WORD:
        raise c.expected("an attribute, 'when' or 'then'")
    c.take_hyphenated()
    if name not in _VALUES:
        hint = suggestion(name, [*_VALUES, "when", "then"])
        raise c.error(_REFUSED.get(name, f"{name!r} is not an attribute; {hint}"), first)
    value = c.within("mvel", _VALUES[name])
    return Attribute("timer" if name == "duration" else name, value, place=c.since(first))


def _computed(c: Cursor) -> Expression:
    first = c.at
    if c.token in ("when", "then"):
        raise c.expected("a value")
    # Read on its own, `(LIMIT) when` would be a cast.
    return continued(c, parenthesized(c), first) if c.token == "(" else expression(c)


def _flag(c: Cursor) -> Expression:
    first = c.at - 1
    value = c.take() == "true" if c.token in ("true", "false") else True
    return Literal(value, "boolean", place=c.since(first))


def _enabled(c: Cursor) -> Expression:
    return _computed(c) if c.token == "(" else _flag(c)


def _text(c: Cursor) -> Literal:
    first = c.at
    return Literal(string(c, "a string in quotes"), "String", place=c.since(first))


def _dialect(c: Cursor) -> Expression:
    first, name = c.at, _text(c)
    dialect = str(name.value).lower()
    if dialect not in ("java", "mvel"):
        raise c.error(f'the dialect must be "java" or "mvel", not {name.value!r}', first)
    c.dialect = dialect
    return Literal(dialect, "String", place=name.place)


def _length(c: Cursor) -> Literal:
    first = c.at
    length = duration(c, spaced=False)
    if length < 0:
        raise c.error("a timer cannot wait for a negative time", first)
    return Literal(length, "long", place=c.since(first))


def _timer(c: Cursor) -> Timer:
    first = c.at
    if not c.accept("("):
        return Timer("int", _length(c), place=c.since(first))
    kind = "int"
    if c.peek() == ":":
        if c.token not in ("int", "expr", "cron"):
            raise c.expected("'int', 'expr' or 'cron'")
        kind = c.take()
        c.take()
    cron = _written(c, "a cron expression", (";", ")")) if kind == "cron" else None
    times: list[Expression] = []
    while not cron and (not times or (len(times) < 2 and c.token not in (";", ")"))):
        if times:
            c.accept(",")
        times.append(_length(c) if kind == "int" or _at_duration(c) else expression(c))
    delay, period = (*times, None, None)[:2]
    start, end, limit = _timer_options(c)
    return Timer(kind, delay, period, cron, start, end, limit, place=c.since(first))


def _at_duration(c: Cursor) -> bool:
    return c.kind == NUMBER and c.token.endswith(("d", "h", "m", "s"))


def _timer_options(c: Cursor) -> tuple[Expression | None, Expression | None, int | None]:
    dates: dict[str, Expression] = {}
    limit = None
    while c.accept(";") or c.accept(","):
        if c.token == ")":
            break
        if c.hyphenated() not in ("start", "end", "repeat-limit"):
            raise c.expected("'start', 'end' or 'repeat-limit'")
        name = c.take_hyphenated()
        c.expect("=")
        first = c.at
        if name == "repeat-limit":
            if not c.token.isdecimal():
                raise c.expected("a whole number")
            limit = duration(c, spaced=False)
        elif c.kind == NUMBER and c.peek() == "-":
            date = _written(c, "a date", (",", ";", ")"))
            dates[name] = Literal(date, "String", place=c.since(first))
        else:
            dates[name] = expression(c)
    c.expect(")")
    return dates.get("start"), dates.get("end"), limit


def _written(c: Cursor, what: str, closers: tuple[str, ...]) -> str:
    """The text up to a closer, in quotes or bare."""
    first = c.at
    if c.kind == STRING:
        return string(c)
    while c.token not in (*closers, "when") and not c.at_boundary():
        c.take()
    if c.at == first:
        raise c.expected(what)
    source, start, stop = c.since(first)
    return source.text[start:stop]


_VALUES: dict[str, Callable[[Cursor], Expression | Timer]] = {
    "salience": _computed,
    "enabled": _enabled,
    "dialect": _dialect,
    **dict.fromkeys(("no-loop", "lock-on-active", "auto-focus"), _flag),
    **dict.fromkeys(("agenda-group", "activation-group", "ruleflow-group"), _text),
    **dict.fromkeys(("date-effective", "date-expires"), _text),
    **dict.fromkeys(("timer", "duration"), _timer),
}
