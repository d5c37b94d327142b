"""A case as a few readable lines."""

from datetime import datetime, timedelta

from fyke.model import expressions as e
from fyke.model.dependencies import reads, writes
from fyke.model.rules import UNCONTROLLED, Call, Focus, Halt, Retract, Update
from fyke.model.signatures import ARITHMETIC, COMPARISONS
from fyke.model.steps import Retraction
from fyke.model.times import DAWN, MICROSECOND, to_micros
from tests.laws.domains import LONG

SIGNS = COMPARISONS | ARITHMETIC | {"and": "&", "or": "|"}


def show_case(case):
    program = case.program
    used = sorted({name for rule in program.rules for name in reads(rule) | writes(rule)})
    parts = [part for rule in program.rules for x in rule.expressions() for part in e.walk(x)]
    read = {part.name for part in parts if isinstance(part, e.Attr)}
    shown = {name: read | set(program.types[name].key) for name in used}
    return "\n".join(
        [
            *(_type(program.types[name], shown[name]) for name in used),
            *(line for rule in program.rules for line in _rule(rule)),
            *(
                f"step {number} at {'dawn' if step.clock == DAWN else step.clock}: "
                + "; ".join(_change(each, program.types, shown) for each in step.changes)
                for number, step in enumerate(case.steps)
            ),
        ]
    )


def show(expr):
    match expr:
        case e.Const():
            return _value(expr.value)
        case e.Attr(var, name):
            return f"{var}.{name}"
        case e.Edge(var, side):
            return f"{var}.@{side}"
        case e.FactId(var):
            return f"{var}.@id"
        case e.Gap(left, right, limit):
            return f"gap({show(left)} - {show(right)} <= {limit})"
        case e.Before(first, second) | e.Distinct(first, second):
            return f"{type(expr).__name__.lower()}({first}, {second})"
        case e.Apply(function, arguments) if function in SIGNS:
            return "(" + f" {SIGNS[function]} ".join(map(show, arguments)) + ")"
        case e.Apply("cast", arguments):
            return f"{expr.type}({_all(arguments)})"
        case e.Apply(function, arguments):
            return f"{function}({_all(arguments)})"
        case e.Opaque(function, arguments):
            return f"opaque({function.__name__}, {_all(arguments)} -> {expr.type})"
        case e.Aggregate(window, function, argument):
            return f"{window}.{function}({show(argument) if argument else ''})"
    return "result_id"


def _value(value):
    """Times are in microseconds, as the clock is."""
    if isinstance(value, datetime):
        return f"@{to_micros(value)}"
    if isinstance(value, timedelta):
        return f"{value // MICROSECOND}us"
    return repr(value).replace(LONG, "LONG+")


def _all(exprs):
    return ", ".join(map(show, exprs))


def _type(kind, shown):
    fields = ", ".join(f"{each.name}: {each.type}" for each in kind.fields if each.name in shown)
    if timing := kind.timing:
        return f"event {kind.name}({fields}) time={timing.time} end={timing.end} unit={timing.unit}"
    return f"fact {kind.name}({fields})" + (f" key={kind.key}" if kind.key else "")


def _rule(rule):
    joined = ", ".join(f"{each.var}: {each.type}" for each in rule.patterns)
    yield f"rule {rule.name}({joined})" + (f" salience={rule.salience}" if rule.salience else "")
    if rule.controls != UNCONTROLLED:
        yield f"    {rule.controls}"
    if rule.conditions:
        yield f"    where {_all(rule.conditions)}"
    for w in rule.windows:
        size = f"count={w.count}" if w.duration is None else f"duration={w.duration}"
        head = f"{w.pattern.var}: {w.pattern.type} at={w.anchor} {size}"
        yield f"    window {head} {_all(w.conditions)}"
    for q in rule.quantifiers:
        timed = f"after={q.deadline.anchor} within={q.deadline.within} " if q.deadline else ""
        word = "absent" if q.negated else "exists"
        yield f"    {word} {q.pattern.var}: {q.pattern.type} {timed}{_all(q.conditions)}"
    for each in rule.consequences:
        yield f"    {type(each).__name__.lower()} {_consequence(each)}"


def _consequence(consequence):
    match consequence:
        case Retract(name) | Focus(name):
            return name
        case Halt():
            return ""
        case Call(function, values):
            return f"{function.__name__}({_all(values)})"
        case Update(target, names):
            pass
        case _:
            target, names = consequence.type.name, [f.name for f in consequence.type.fields]
    pairs = zip(names, consequence.values, strict=True)
    return f"{target}({', '.join(f'{name}={show(value)}' for name, value in pairs)})"


def _change(change, types, shown):
    if isinstance(change, Retraction):
        return f"retract {change.id}" + (f" of {change.type}" if change.type else "")
    pairs = zip(types[change.type].fields, change.values, strict=True)
    values = ", ".join(f"{f.name}={_value(v)}" for f, v in pairs if f.name in shown[change.type])
    since = f" since {change.start}" if change.start != change.end else ""
    return f"{change.type} {change.id}({values}){since}"
