"""Literals, and Java's operators. Known types give Python's own operators where those agree."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from fyke.languages.drl.java.library.decimals import BigInteger
from fyke.languages.drl.java.translation.code import Code
from fyke.languages.drl.java.translation.coercions import NUMBERS, assigned, condition, numeric
from fyke.languages.drl.java.translation.comparisons import COMPARISONS, comparison
from fyke.languages.drl.java.translation.context import Context, translates
from fyke.languages.drl.java.types import (
    BIG_DECIMAL,
    BOOLEAN,
    DOUBLE,
    INT,
    LONG,
    NULL,
    OBJECT,
    STRING,
    JavaType,
    Kind,
    named,
)
from fyke.languages.drl.java.values import numbers as n
from fyke.languages.drl.java.values.exceptions import charged
from fyke.languages.drl.java.values.text import text
from fyke.languages.drl.syntax.expressions import Binary, Conditional, Literal, Unary
from fyke.languages.drl.syntax.source import Node

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": n.add,
    "-": n.subtract,
    "*": n.multiply,
    "/": n.divide,
    "%": n.remainder,
    "**": n.power,
}
_DIVISIONS = {"/": n.quotient, "%": n.rest}
_SHIFTS = {"<<": n.shift_left, ">>": n.shift_right}


@translates(Literal)
def _literal(cx: Context, node: Literal) -> Code:
    value: Any = node.value
    if node.kind == "BigInteger":
        value = BigInteger(value)
    elif node.kind == "BigDecimal":
        value = Decimal(value)
    of = NULL if value is None else named(node.kind)
    return Code(cx.literal(value), of, present=value is not None)


def promoted(*types: JavaType) -> JavaType:
    """The type in which numbers of these types are computed."""
    kinds = {each.kind for each in types}
    if not kinds <= {*NUMBERS}:
        return OBJECT
    if Kind.DECIMAL in kinds:
        return BIG_DECIMAL
    if Kind.REAL in kinds:
        return DOUBLE
    return LONG if any(each.name.lower() == "long" for each in types) else INT


def _operand(cx: Context, code: Code, operator: str, place: Node) -> Code:
    code = numeric(cx, code)
    if (
        code.type.kind in NUMBERS
        or cx.is_unknown(code)
        or code.type.name in ("Number", "BigInteger")
    ):
        return code
    return cx.refuse(place, f"{operator} takes numbers, but here is one of type {code.type}")


@translates(Unary)
def _unary(cx: Context, node: Unary) -> Code:
    if node.operator == "!":
        return Code(f"(not {condition(cx, node.operand).source})", BOOLEAN)
    code = _operand(cx, cx.value(node.operand), node.operator, node)
    if node.operator == "~":
        return Code(f"(~{assigned(cx, code, LONG, node).source})", _whole(code))
    run = n.negate if node.operator == "-" else n.number
    return Code(cx.call(run, code.source), promoted(code.type))


def _whole(*codes: Code) -> JavaType:
    return INT if promoted(*(each.type for each in codes)) is INT else LONG


@translates(Binary)
def _binary(cx: Context, node: Binary) -> Code:
    if node.operator in ("&&", "||"):
        left, right = condition(cx, node.left), condition(cx, node.right)
        word = "and" if node.operator == "&&" else "or"
        return Code(f"({left.source} {word} {right.source})", BOOLEAN)
    if node.operator in COMPARISONS:
        return comparison(cx, node.operator, node.left, node.right)
    return operation(cx, node.operator, cx.value(node.left), cx.value(node.right), node)


def operation(cx: Context, operator: str, left: Code, right: Code, place: Node) -> Code:
    """Of arithmetic, on bits or on strings."""
    kinds = (left.type.kind, right.type.kind)
    if operator == "+":
        if Kind.TEXT in kinds:
            return Code(
                _paid(cx, f"({_text(cx, left)} + {_text(cx, right)})"), STRING, present=True
            )
        if cx.is_unknown(left) or cx.is_unknown(right):
            return Code(_paid(cx, cx.call(n.plus, left.source, right.source)), OBJECT)
    if operator in ("&", "|", "^") and not any(kind in (*NUMBERS, Kind.CHAR) for kind in kinds):
        if Kind.BOOLEAN not in kinds:
            return Code(f"({left.source} {operator} {right.source})", OBJECT)
        a, b = (assigned(cx, each, BOOLEAN, place).source for each in (left, right))
        return Code(f"({a} {operator} {b})", BOOLEAN)
    left, right = (_operand(cx, each, operator, place) for each in (left, right))
    if operator not in _ARITHMETIC:
        return _on_bits(cx, operator, left, right, place)
    of = DOUBLE if operator == "**" else promoted(left.type, right.type)
    if of.kind is not Kind.WHOLE:
        return Code(cx.call(_ARITHMETIC[operator], left.source, right.source), of)
    if operator in _DIVISIONS:
        return Code(cx.call(_DIVISIONS[operator], left.source, right.source), of)
    return Code(cx.call(n.fit, f"{left.source} {operator} {right.source}"), of)


def _text(cx: Context, code: Code) -> str:
    if code.present and code.type.kind is Kind.TEXT:
        return code.source
    return cx.call(text, code.source)


def _paid(cx: Context, source: str) -> str:
    return cx.call(charged, cx.fuel(), source) if cx.loops else source


def _on_bits(cx: Context, operator: str, left: Code, right: Code, place: Node) -> Code:
    a, b = (assigned(cx, each, LONG, place).source for each in (left, right))
    if operator == ">>>":
        of = _whole(left)
        return Code(cx.call(n.shift_unsigned, a, b, "32" if of is INT else "64"), of)
    if operator in _SHIFTS:
        return Code(cx.call(_SHIFTS[operator], a, b), _whole(left))
    return Code(f"({a} {operator} {b})", _whole(left, right))


@translates(Conditional)
def _conditional(cx: Context, node: Conditional) -> Code:
    test, then, otherwise = condition(cx, node.test), cx.value(node.then), cx.value(node.otherwise)
    of = _either(then.type, otherwise.type)
    a, b = (assigned(cx, each, of, node).source for each in (then, otherwise))
    return Code(f"({a} if {test.source} else {b})", of)


def _either(a: JavaType, b: JavaType) -> JavaType:
    if a == b:
        return a
    if NULL in (a, b):
        return (b if a is NULL else a).boxed()
    if a.kind in NUMBERS and b.kind in NUMBERS:
        return promoted(a, b) if a.primitive and b.primitive else promoted(a, b).boxed()
    return a.boxed() if a.boxed() == b.boxed() else OBJECT
