"""Assignment conversion and casts. Where a static type does not tell, the value is checked."""

from fyke.languages.drl.java.library.dates import CONVERSIONS
from fyke.languages.drl.java.translation.code import Code
from fyke.languages.drl.java.translation.context import Context, translates
from fyke.languages.drl.java.types import BOOLEAN, INT, OBJECT, JavaType, Kind
from fyke.languages.drl.java.values.numbers import narrow, number, truncate
from fyke.languages.drl.java.values.relations import truth
from fyke.languages.drl.syntax.expressions import (
    ArrayLiteral,
    Cast,
    Expression,
    InlineCast,
    InstanceOf,
    Literal,
)
from fyke.languages.drl.syntax.source import Node

NUMBERS = (Kind.WHOLE, Kind.REAL, Kind.DECIMAL)
SCALARS = (*NUMBERS, Kind.BOOLEAN, Kind.CHAR, Kind.TEXT)
_WIDTHS = {"byte": 8, "short": 16}


def typed(cx: Context, node: Expression, to: JavaType) -> Code:
    """The expression's value, as it is assigned to a variable of this type."""
    if isinstance(node, ArrayLiteral) and to.element:
        items = (typed(cx, each, to.element).source for each in node.items)
        return Code(f"[{', '.join(items)}]", to)
    if isinstance(node, Literal) and type(node.value) is int and to.kind is Kind.CHAR:
        return Code(cx.literal(chr(node.value % 65536)), to)
    return assigned(cx, cx.value(node), to, node)


def assigned(cx: Context, code: Code, to: JavaType, place: Node) -> Code:
    given = code.type
    if given.kind is Kind.CHAR and to.kind in NUMBERS:
        return assigned(cx, numeric(cx, code), to, place)
    if given is to or cx.classes.is_unknown(to) or _fits(cx, given, to):
        return Code(code.source, to, root=code.root)
    if given.kind is Kind.WHOLE and to.kind is Kind.REAL and given.primitive:
        return Code(cx.call(float, code.source), to)
    if not _may_fit(cx, given, to):
        cast = f"; cast it with ({to})" if given.kind is Kind.REAL and to.kind is Kind.WHOLE else ""
        return cx.refuse(place, f"this is of type {given}, but {to} is needed{cast}")
    return checked(cx, code, to)


def checked(cx: Context, code: Code, to: JavaType) -> Code:
    convert = cx.unit.once(cx.classes.converter, to, cx.mvel)
    return Code(cx.call(convert, code.source), to, root=code.root)


def _fits(cx: Context, given: JavaType, to: JavaType) -> bool:
    if given.kind is Kind.NULL:
        return not to.primitive
    if given.kind is not to.kind:
        return given.kind is Kind.CHAR and to.kind is Kind.TEXT
    if to.kind in SCALARS:
        return given.primitive or not to.primitive
    if closed := cx.classes.closed(given):
        return to.name in closed.lineage
    if to.kind is Kind.LIBRARY:
        return given == to or to.name not in CONVERSIONS
    return given == to or to.element == OBJECT


def _may_fit(cx: Context, given: JavaType, to: JavaType) -> bool:
    if given.kind is Kind.NULL:
        return False
    if cx.classes.is_unknown(given) or Kind.LIBRARY in (given.kind, to.kind):
        return True
    if closed := cx.classes.closed(to):
        return given.name in closed.lineage or (cx.mvel and bool(closed.constants))
    if cx.mvel and to.kind in SCALARS:
        return given.kind in SCALARS or to.kind is Kind.TEXT
    widens = given.kind in NUMBERS and to.kind in (Kind.REAL, Kind.DECIMAL)
    return widens or given.kind is to.kind


def numeric(cx: Context, code: Code) -> Code:
    """A char as the number that it is in arithmetic."""
    return Code(cx.call(ord, code.source), INT) if code.type.kind is Kind.CHAR else code


def condition(cx: Context, node: Expression) -> Code:
    """The expression as a bool, which is false where a `!.` or a `#` in it does not hold."""
    outer, cx.guards = cx.guards, []
    code = cx.value(node)
    source = code.source
    if code.type.kind is not Kind.BOOLEAN and not cx.is_unknown(code):
        cx.refuse(node, f"this is of type {code.type}, but a condition must be true or false")
    elif code.type != BOOLEAN:
        source = cx.call(truth, source)
    if cx.guards:
        source = f"({' and '.join(cx.guards)} and {source})"
    cx.guards = outer
    return Code(source, BOOLEAN)


@translates(Cast)
def _cast(cx: Context, node: Cast) -> Code:
    return cast(cx, cx.value(node.operand), cx.classes.type(node.type), node)


def cast(cx: Context, code: Code, to: JavaType, place: Node) -> Code:
    if to.primitive and to.kind in (Kind.WHOLE, Kind.REAL, Kind.CHAR):
        if code.type.kind in (Kind.TEXT, Kind.BOOLEAN):
            return assigned(cx, code, to, place)
        source = numeric(cx, code).source
        if to.kind is Kind.CHAR:
            return Code(cx.call(_character, source), to)
        if to.kind is Kind.REAL:
            return Code(cx.call(float, cx.call(number, source)), to)
        source = cx.call(truncate, source)
        return Code(
            cx.call(narrow, source, str(_WIDTHS[to.name])) if to.name in _WIDTHS else source, to
        )
    return assigned(cx, code, to, place)


def _character(value: object) -> str:
    return value if isinstance(value, str) else chr(truncate(value) % 65536)


def _is_instance(cx: Context, source: str, of: JavaType) -> str:
    return cx.call(cx.unit.once(cx.classes.instance_test, of), source)


@translates(InlineCast)
def _inline_cast(cx: Context, node: InlineCast) -> Code:
    code, to = cx.value(node.operand), cx.classes.type(node.type)
    cx.guards.append(_is_instance(cx, code.source, to))
    return Code(code.source, to, root=code.root)


@translates(InstanceOf)
def _instance_of(cx: Context, node: InstanceOf) -> Code:
    code, of = cx.value(node.operand), cx.classes.type(node.type)
    source = code.source
    if node.variable:
        source = f"({cx.declare(node.variable, of).source} := {source})"
    return Code(_is_instance(cx, source, of), BOOLEAN)
