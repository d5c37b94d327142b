"""Builds expressions whose types are right, converting arguments where that loses nothing.

After this, a function's arguments have one type where they must agree, except that an int may be
compared with a float, and that `any` goes with everything. A wrong type raises a RuleError with no
place, which the front end adds.
"""

from collections.abc import Sequence
from decimal import Decimal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from fyke.model import types as t
from fyke.model.errors import EvaluationError, RuleError, suggestion
from fyke.model.expressions import Aggregate, AggregateName, Apply, Const, Expr, parts_of
from fyke.model.functions import LOCAL_PARTS, TIME_AND_TEXT_ARITHMETIC, regex
from fyke.model.types import Type
from fyke.model.values import convert, type_of

COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "div": "/", "floordiv": "//", "mod": "%"}

_DEEPEST = 200
_SIMPLE: dict[str, tuple[tuple[Type, ...], Type]] = {
    "not": ((t.BOOL,), t.BOOL),
    "sqrt": ((t.FLOAT,), t.FLOAT),
    "quotient": ((t.INT, t.INT), t.INT),
    "remainder": ((t.INT, t.INT), t.INT),
    "digits": ((t.INT,), t.STRING),
    "lower": ((t.STRING,), t.STRING),
    "upper": ((t.STRING,), t.STRING),
    "casefold": ((t.STRING,), t.STRING),
    "strip": ((t.STRING,), t.STRING),
    "slice": ((t.STRING, t.INT, t.INT), t.STRING),
    "starts_with": ((t.STRING, t.STRING), t.BOOL),
    "ends_with": ((t.STRING, t.STRING), t.BOOL),
    "matches": ((t.STRING, t.STRING), t.BOOL),
    "seconds": ((t.DURATION,), t.FLOAT),
    "distance": ((t.FLOAT,) * 4, t.FLOAT),
    "units": ((t.TIMESTAMP, t.INT), t.INT),
    **dict.fromkeys(LOCAL_PARTS, ((t.TIMESTAMP, t.STRING), t.INT)),
}
FIXED_AFTER_FIRST = {
    "slice",
    "matches",
    "round",
    "one_of",
    "member",
    "item",
    "units",
    *LOCAL_PARTS,
}


def constant(value: object) -> Const:
    """A Python object as a constant. A list of one scalar type is a list of that type."""
    try:
        held = convert(value, t.ANY)
    except EvaluationError:
        raise RuleError(
            f"{value!r} cannot be a value in a rule; use a bool, a 64-bit int, a float, a Decimal, "
            "a str, bytes, a datetime, a timedelta, or a list or dict of these"
        ) from None
    if isinstance(held, list) and len(kinds := set(map(type_of, held))) == 1:
        return Const(held, t.ListOf(kinds.pop()))
    return Const(held, type_of(held))


def cast(expr: Expr, to: Type) -> Expr:
    """The expression as a value of type `to`, as when it fills a field."""
    if expr.type == to:
        return expr
    if isinstance(expr, Const):
        try:
            return Const(convert(expr.value, to), to)
        except EvaluationError as error:
            raise RuleError(str(error)) from None
    if not _convertible(expr.type, to):
        raise RuleError(f"a value of type {expr.type} is given where {to} is needed")
    return Apply("cast", (expr,), to)


def _convertible(given: Type, to: Type) -> bool:
    if isinstance(given, t.ListOf) and isinstance(to, t.ListOf):
        return _convertible(given.item, to.item)
    return given == to or t.ANY in (given, to) or (given in t.NUMBERS and to in t.NUMBERS)


def _unify(what: str, arguments: Sequence[Expr]) -> list[Expr]:
    """The arguments in one type. A float constant beside a decimal is read as it is written."""
    given = [a for a in arguments if not (isinstance(a, Const) and a.value is None)] or arguments
    kinds = {each.type for each in given}
    common: Type
    if len(kinds) == 1:
        common = kinds.pop()
    elif t.ANY in kinds or all(isinstance(kind, t.ListOf) for kind in kinds):
        common = t.ANY
    elif kinds <= {*t.NUMBERS}:
        floats = [each for each in given if each.type is t.FLOAT]
        exact = t.DECIMAL in kinds and all(map(_is_short_decimal, floats))
        common = t.DECIMAL if exact else t.FLOAT
    else:
        raise RuleError(f"{what} cannot mix {' and '.join(str(each.type) for each in given)}")
    return [cast(each, common) for each in arguments]


def _is_short_decimal(expr: Expr) -> bool:
    try:
        return isinstance(expr, Const) and convert(expr.value, t.DECIMAL) == Decimal(
            repr(expr.value)
        )
    except EvaluationError:
        return False


def apply(function: str, *arguments: Expr) -> Expr:
    """The named function of `fyke.model.functions` on these arguments."""
    _check_depth(arguments)
    if function in FIXED_AFTER_FIRST:
        _check_constants(function, arguments[1:])
    first = arguments[0]
    if function in _SIMPLE:
        wanted, result = _SIMPLE[function]
        return Apply(function, tuple(map(cast, arguments, wanted)), result)
    if function in COMPARISONS:
        return _compare(function, *arguments)
    if function in ARITHMETIC:
        return _calculate(function, *arguments)
    match function, first.type:
        case "and" | "or", _:
            return Apply(function, tuple(cast(each, t.BOOL) for each in arguments), t.BOOL)
        case "is_null", _:
            return Apply(function, arguments, t.BOOL)
        case "required", _:
            return Apply(function, arguments, first.type)
        case "if", _:
            branches = _unify("the two results", arguments[1:])
            return Apply(function, (cast(first, t.BOOL), *branches), branches[0].type)
        case "coalesce", _:
            choices = _unify(function, arguments)
            return Apply(function, tuple(choices), choices[0].type)
        case "one_of", _:
            return _one_of(*arguments)
        case "neg" | "abs", t.INT | t.FLOAT | t.DECIMAL | t.DURATION | t.ANY:
            return Apply(function, arguments, first.type)
        case "round", t.INT | t.FLOAT | t.DECIMAL | t.ANY:
            return Apply(function, arguments, first.type)
        case "floor" | "ceil", t.INT | t.FLOAT | t.DECIMAL | t.ANY:
            return first if first.type is t.INT else Apply(function, arguments, t.INT)
        case "length", t.STRING | t.BYTES | t.ANY | t.ListOf():
            return Apply(function, arguments, t.INT)
        case "contains", t.STRING:
            return Apply(function, (first, cast(arguments[1], t.STRING)), t.BOOL)
        case "contains", t.ListOf(item):
            return Apply(function, (first, _as_item(arguments[1], item)), t.BOOL)
        case "contains", t.ANY:
            return Apply(function, arguments, t.BOOL)
        case "item", t.ListOf(item):
            return Apply(function, (first, cast(arguments[1], t.INT)), item)
        case "member" | "item", t.ANY:
            return Apply(function, arguments, t.ANY)
        case "member", t.Record(fields):
            return Apply(function, arguments, _member_type(fields, arguments[1]))
    raise RuleError(f"{function} does not take a value of type {first.type}")


def _check_depth(level: Sequence[Expr]) -> None:
    """The planner and the runtimes recurse into expressions, and Python's stack is short."""
    for _ in range(_DEEPEST):
        if not (level := [part for each in level for part in parts_of(each)]):
            return
    raise RuleError(
        f"an expression is nested more than {_DEEPEST} deep; split a long sum or chain into parts "
        "in brackets, as in sum(terms[:100]) + sum(terms[100:])"
    )


def _check_constants(function: str, arguments: Sequence[Expr]) -> None:
    values = [
        each.value for each in arguments if isinstance(each, Const) and each.value is not None
    ]
    if len(values) < len(arguments):
        raise RuleError(f"{function} takes only constants after its first argument")
    if function == "round" and (type(values[0]) is not int or not 0 <= values[0] <= 18):
        raise RuleError("round takes 0 to 18 places")
    try:
        if function == "matches":
            regex(str(values[0]))
    except ValueError as error:
        raise RuleError(str(error)) from None
    try:
        if function in LOCAL_PARTS:
            ZoneInfo(str(values[0]))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise RuleError(
            f'{values[0]!r} is not a time zone; use a name such as "Europe/London" or "UTC"'
        ) from None


def _member_type(fields: tuple[t.Field, ...], name: Expr) -> Type:
    assert isinstance(name, Const)
    types = {each.name: each.type for each in fields}
    if name.value not in types:
        raise RuleError(f"the record has no field {name.value!r}; {suggestion(name.value, types)}")
    return types[name.value]


def _as_item(expr: Expr, item: Type) -> Expr:
    """What to look for in a list. Anything of another type is compared with each item by value."""
    if not _convertible(expr.type, item):
        raise RuleError(f"a list of {item} cannot contain a value of type {expr.type}")
    if isinstance(expr, Const) and (fitting := _fitting([expr.value], item)):
        return Const(fitting[0], item)
    return expr


def _fitting(values: Sequence[object], to: Type) -> list[object]:
    """Those of the values that the type can hold unchanged, in that type."""
    found = []
    for value in values:
        try:
            held = convert(value, to)
        except EvaluationError:
            continue
        if held is not None and (held == value or {type(held), type(value)} == {Decimal, float}):
            found.append(held)
    return found


def _one_of(expr: Expr, choices: Expr) -> Expr:
    assert isinstance(choices, Const)
    for choice in choices.value:
        _compare("eq", expr, constant(choice))
    return Apply(
        "one_of", (expr, Const(_fitting(choices.value, expr.type), t.ListOf(expr.type))), t.BOOL
    )


def _compare(function: str, a: Expr, b: Expr) -> Expr:
    if {a.type, b.type} == {t.INT, t.FLOAT}:
        # Beyond 2**53 an int has no float, so only a constant that fits is converted.
        if isinstance(b, Const) and _fitting([b.value], a.type):
            b = cast(b, a.type)
        elif isinstance(a, Const) and _fitting([a.value], b.type):
            a = cast(a, b.type)
        return Apply(function, (a, b), t.BOOL)
    a, b = _unify(f"`{COMPARISONS[function]}`", (a, b))
    if function not in ("eq", "ne") and not isinstance(a.type, t.Scalar):
        raise RuleError(f"values of type {a.type} have no order")
    return Apply(function, (a, b), t.BOOL)


def _calculate(function: str, a: Expr, b: Expr) -> Expr:
    if result := TIME_AND_TEXT_ARITHMETIC.get((function, a.type, b.type)):
        return Apply(function, (a, b), result)
    if t.ANY in (a.type, b.type):
        return Apply(function, (a, b), t.ANY)
    if not {a.type, b.type} <= {*t.NUMBERS}:
        raise RuleError(f"`{ARITHMETIC[function]}` does not take {a.type} and {b.type}")
    a, b = _unify(function, (a, b))
    if function == "div" and a.type is t.INT:
        a, b = cast(a, t.FLOAT), cast(b, t.FLOAT)
    return Apply(function, (a, b), a.type)


def aggregate(window: str, function: AggregateName, argument: Expr | None) -> Expr:
    """An aggregate of a window. Only `distinct`, `first`, `last` and `collect` take `any`.

    For the others such values are read as floats.
    """
    if argument is None:
        return Aggregate(window, "count", None, t.INT)
    if function == "distinct":
        return Aggregate(window, function, argument, t.INT)
    if function in ("first", "last", "collect"):
        result = t.ListOf(argument.type) if function == "collect" else argument.type
        return Aggregate(window, function, argument, result)
    if argument.type is t.ANY or (function == "stddev" and argument.type in t.NUMBERS):
        argument = cast(argument, t.FLOAT)
    elif argument.type is t.BOOL and function in ("sum", "mean"):
        argument = apply(
            "if",
            argument,
            constant(1),
            apply("if", apply("is_null", argument), constant(None), constant(0)),
        )
    kind = argument.type
    if function in ("min", "max") and isinstance(kind, t.Scalar):
        return Aggregate(window, function, argument, kind)
    if kind in t.NUMBERS or (function, kind) == ("sum", t.DURATION):
        exact = function == "sum" or kind is t.DECIMAL
        return Aggregate(window, function, argument, kind if exact else t.FLOAT)
    raise RuleError(f"{function} does not take values of type {kind}")
