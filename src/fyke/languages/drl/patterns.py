"""Lowers one pattern: over working memory, over the items of a `from`, or over one value."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from fyke.languages.drl import java
from fyke.languages.drl.constraints import THIS, Constraints
from fyke.languages.drl.rows import ALL, Rows, Subject, slot_source
from fyke.languages.drl.syntax.conditions import Binding, EntryPoint, From, NamedWindow, Pattern
from fyke.languages.drl.syntax.expressions import Binary, Expression, Member, Name
from fyke.languages.drl.temporal import MILLISECOND
from fyke.model.errors import EvaluationError, suggestion
from fyke.model.objects import DEFAULT_ENTRY
from fyke.model.productions import Check, Each, Match


def lower_match(rows: Rows, pattern: Pattern) -> None:
    base, kind = rows.base, rows.java.pattern_type(pattern)
    window = _named_window(rows, pattern)
    shape = window or pattern
    subject = Subject(rows.width, kind.name, kind.name in base.roles)
    subject.watched = tuple(_watched(rows, pattern, kind.name))
    entry = shape.source.name if isinstance(shape.source, EntryPoint) else DEFAULT_ENTRY
    entry = DEFAULT_ENTRY if entry == "DEFAULT" else entry
    base.entries[kind.name].add(entry)
    base.matched.add(kind)

    sizes: dict[str, int] = {}
    for each in (*shape.windows, *(pattern.windows if window else ())):
        sizes[each.kind] = min(each.size, sizes.get(each.kind, each.size))
        if not subject.timed:
            base.error(f"a window needs events; declare {kind} with @role(event)", each)
    match = Match(
        kind.name,
        entry,
        timed=subject.timed,
        duration=sizes["time"] * MILLISECOND if "time" in sizes else None,
        length=sizes.get("length"),
        text=pattern.text,
        span=pattern.span,
        variable=pattern.variable or "",
    )
    constraints = Constraints(rows, subject, kind, slot_source(subject.slot))
    if window:
        constraints.add(each for each in window.constraints if not isinstance(each, Binding))
        constraints.before_window = False
    constraints.add(_written_out(rows, pattern, slot_source(subject.slot)))
    if pattern.positional and not rows.java.classes[kind.name].positional:
        subject.reads.add(ALL)
    rows.add(constraints.fill(match), subject)


def lower_each(rows: Rows, pattern: Pattern, origin: From) -> None:
    program = rows.java
    source = rows.listen(program.expression(origin.expression, rows.scope, mvel=True))
    select = program.constant(_selector(program.instance_test(program.pattern_type(pattern))))
    rows.add(Each(rows.code(f"{select}({source})", origin)))
    lower_value(rows, pattern, slot_source(rows.width - 1))


def lower_value(rows: Rows, pattern: Pattern, source: str, subject: Subject | None = None) -> None:
    """Tests and binds what `source` gives, which is the object of `subject` if there is one."""
    if pattern.windows and subject is None:
        rows.base.error("a window cannot be put over `from`", pattern.windows[0])
    constraints = Constraints(
        rows, subject, rows.java.pattern_type(pattern), source, searched=False
    )
    constraints.add(_written_out(rows, pattern, source))
    for test, written in zip(constraints.tests, constraints.written, strict=True):
        rows.add(Check(replace(test, text=written.test.text), written.operands))


def _written_out(rows: Rows, pattern: Pattern, source: str) -> Iterator[Binding | Expression]:
    """The pattern's variable and its positional arguments as constraints, then the others.

    It is lazy, since an argument binds or compares according to what is bound by then.
    """
    if pattern.variable:
        this = Name(THIS.name, place=pattern.place)
        yield Binding(pattern.variable, this, pattern.unify, place=pattern.place)
    for argument, field in zip(pattern.positional, _positions(rows, pattern, source), strict=True):
        if isinstance(argument, Name) and rows.is_free(argument.name):
            yield Binding(argument.name, field, place=argument.place)
        else:
            yield Binary("==", field, argument, place=argument.place)
    yield from pattern.constraints


def _positions(rows: Rows, pattern: Pattern, source: str) -> Iterator[Expression]:
    """What each positional argument stands for. An open object has its own order of fields."""
    if not pattern.positional:
        return
    kind = rows.java.classes[pattern.type.simple]
    if len(pattern.positional) > len(kind.positional) and (kind.positional or not kind.open):
        count = len(kind.positional)
        rows.base.error(f"{kind.name} has {count} fields, too few for these arguments", pattern)
    for place, argument in enumerate(pattern.positional):
        if place < len(kind.positional):
            yield Member(THIS, kind.positional[place], place=argument.place)
        else:
            name = f"${source} field {place}"
            read = f"{rows.java.constant(_nth_field)}({source}, {place})"
            rows.scope.declare(name, java.OBJECT, read)
            yield Name(name, place=argument.place)


def _nth_field(item: object, place: int) -> object:
    names = getattr(type(item), "__match_args__", None) or list(java.snapshot(item))
    if place >= len(names):
        raise EvaluationError(f"{item!r} has too few fields for {place + 1} positional arguments")
    return java.get(item, names[place])


def _named_window(rows: Rows, pattern: Pattern) -> Pattern | None:
    if not isinstance(pattern.source, NamedWindow):
        return None
    name, windows = pattern.source.name, rows.base.windows
    if name not in windows:
        rows.base.error(f"no window is named {name}; {suggestion(name, windows)}", pattern.source)
        return None
    return windows[name].pattern


def _watched(rows: Rows, pattern: Pattern, name: str) -> Iterator[str]:
    if not rows.base.class_reactive.isdisjoint(rows.java.classes[name].lineage):
        yield ALL
    for note in pattern.annotations:
        if note.name.lower() != "watch":
            continue
        kind = rows.java.classes[name]
        for item in filter(None, "".join((note.argument or "").split()).split(",")):
            field = item.strip('"{}').removeprefix("!")
            if field != ALL and not kind.open and field not in kind.fields:
                hint = suggestion(field, kind.fields)
                rows.base.error(f"{name} has no field {field!r} to watch; {hint}", note)
            yield item.strip('"{}')


def _selector(is_instance: Callable[[object], bool]) -> Callable[[Any], list[Any]]:
    def select(value: Any) -> list[Any]:
        several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
        if several and not hasattr(value, "_fields") and not hasattr(value, "model_fields_set"):
            return [each for each in value if each is not None and is_instance(each)]
        return [value] if value is not None and is_instance(value) else []

    return select
