"""Comparisons, and the operators of constraints, where a literal takes the type of the field."""

from collections.abc import Callable
from typing import Any

from fyke.languages.drl.java.library.dates import CONVERSIONS
from fyke.languages.drl.java.translation.code import Code
from fyke.languages.drl.java.translation.coercions import NUMBERS, numeric
from fyke.languages.drl.java.translation.context import Context, translates
from fyke.languages.drl.java.translation.names import field_first, is_value
from fyke.languages.drl.java.types import (
    BIG_DECIMAL,
    BOOLEAN,
    DOUBLE,
    LONG,
    OBJECT,
    STRING,
    JavaType,
    Kind,
)
from fyke.languages.drl.java.values import patterns
from fyke.languages.drl.java.values.comparison import (
    DRL_ORDERS,
    JAVA_ORDERS,
    Coercible,
    equal,
    join_key,
    same,
)
from fyke.languages.drl.java.values.exceptions import Thrown
from fyke.languages.drl.java.values.instants import parse_date
from fyke.languages.drl.java.values.numbers import decimal
from fyke.languages.drl.java.values.relations import RELATIONS, is_blank
from fyke.languages.drl.syntax.expressions import Expression, In, Literal, Name, Relation, Temporal

COMPARISONS = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
"""Each, and the one that takes its operands the other way round."""

_OWN_KEYS = (Kind.WHOLE, Kind.REAL, Kind.BOOLEAN, Kind.CHAR, Kind.TEXT, Kind.NULL)
_NATIVE = (Kind.WHOLE, Kind.REAL)


def key_of(cx: Context, code: Code) -> Code:
    plain = code.type.kind in _OWN_KEYS and (code.type.kind is not Kind.REAL or code.present)
    return code if plain else Code(cx.call(join_key, code.source), OBJECT)


def _left(cx: Context, node: Expression, other: Expression) -> Code:
    """A name on the left is a field before it is a variable, unless the field is on the right."""
    mirrored = isinstance(other, Name) and not is_value(cx, other.name)
    return cx.value(node) if mirrored else field_first(cx, node)


def _is_date(of: JavaType) -> bool:
    return of.kind is Kind.LIBRARY and of.name in CONVERSIONS


def _dated(value: object) -> object:
    return (isinstance(value, str) and parse_date(value)) or value


def _beside(cx: Context, node: Expression, code: Code, other: JavaType) -> Code:
    """An operand as it is compared with one of the other type."""
    if not isinstance(node, Literal) or node.value is None or not cx.mvel:
        if _is_date(other) and (cx.is_unknown(code) or code.type is STRING):
            return Code(cx.call(_dated, code.source), OBJECT)
        return numeric(cx, code) if other.kind in NUMBERS else code
    try:
        value, of = _coerced(cx, node.value, other)
    except Thrown as error:
        return cx.refuse(node, str(error.message))
    return Code(cx.literal(value), of, present=True) if of else code


def _coerced(cx: Context, value: object, to: JavaType) -> tuple[object, JavaType | None]:
    if not isinstance(value, str):
        return (Coercible(value).text, STRING) if to.kind is Kind.TEXT else (value, None)
    if to.kind in NUMBERS or to.kind is Kind.BOOLEAN:
        literal = Coercible(value)
        found = literal.flag if to.kind is Kind.BOOLEAN else literal.number
        if isinstance(found, str):
            raise Thrown("ClassCastException", f'"{value}" is not of type {to}')
        if to.kind is Kind.BOOLEAN:
            return found, BOOLEAN
        exact = decimal(value)
        if to.kind is Kind.WHOLE and exact == int(exact):
            return int(exact), LONG
        return (exact, BIG_DECIMAL) if to.kind is Kind.DECIMAL else (float(exact), DOUBLE)
    closed = cx.classes.closed(to)
    if _is_date(to) or (closed and closed.constants):
        found = cx.classes.converter(to)(value)
        return (value, None) if closed else (found, to)
    return value, None


def _aligned(
    cx: Context, left: Expression, a: Code, right: Expression, b: Code
) -> tuple[Code, Code]:
    b = _beside(cx, right, b, a.type)
    if isinstance(right, Literal) and cx.mvel:
        return numeric(cx, a) if b.type.kind in NUMBERS else a, b
    return _beside(cx, left, a, b.type), b


def _undecided(cx: Context, code: Code, literal: Expression) -> bool:
    """Whether only the value can tell what the literal means."""
    if not isinstance(literal, Literal) or literal.value is None or not cx.mvel:
        return False
    return cx.is_unknown(code) and not Coercible(literal.value).is_only_text


def _literal_test(sign: str, value: object, kind: type) -> Callable[[Any], bool]:
    """The kind tells 1 from 1.0 and true among the tests that are kept."""
    test = Coercible(value).bound(DRL_ORDERS.get(sign, equal))
    # A flag that a record lacks is false.
    return (lambda flag: flag is None or test(flag)) if value is False and sign == "==" else test


def _is_empty(cx: Context, node: Expression) -> bool:
    """Whether it is mvel's word `empty`."""
    return cx.mvel and isinstance(node, Name) and node.name == "empty" and not is_value(cx, "empty")


def comparison(cx: Context, sign: str, left: Expression, right: Expression) -> Code:
    if isinstance(left, Literal) and not isinstance(right, Literal):
        sign, left, right = COMPARISONS[sign], right, left
    negation = "not " if sign == "!=" else ""
    if sign in ("==", "!=") and _is_empty(cx, right):
        return Code(f"({negation}{cx.call(is_blank, field_first(cx, left).source)})", BOOLEAN)
    a, b = _aligned(cx, left, _left(cx, left, right), right, cx.value(right))
    if _undecided(cx, a, right):
        assert isinstance(right, Literal)
        holds = "==" if negation else sign
        test = cx.unit.once(_literal_test, holds, right.value, type(right.value))
        return Code(f"({negation}{cx.call(test, a.source)})", BOOLEAN)
    kinds = (a.type.kind, b.type.kind)
    if sign not in ("==", "!="):
        return Code(_ordering(cx, sign, a, b, left), BOOLEAN)
    if Kind.NULL in kinds and (a.type.primitive or b.type.primitive or a.present):
        return Code(f"({a.source} {sign} {b.source})", BOOLEAN)
    if Kind.NULL in kinds:
        return Code(f"({a.source} is {negation}{b.source})", BOOLEAN)
    if all(kind in _OWN_KEYS for kind in kinds):
        return Code(f"({a.source} {sign} {b.source})", BOOLEAN)
    return Code(f"({negation}{cx.call(equal if cx.mvel else same, a.source, b.source)})", BOOLEAN)


def _ordering(cx: Context, sign: str, a: Code, b: Code, place: Expression) -> str:
    kinds = {a.type.kind, b.type.kind}
    closed = cx.classes.closed(a.type)
    if closed and not closed.constants:
        return cx.refuse(place, f"{sign} cannot order values of type {a.type}").source
    if kinds <= {*_NATIVE} or kinds == {Kind.CHAR}:
        if (a.type.primitive and b.type.primitive) or not cx.mvel:
            return f"({a.source} {sign} {b.source})"
        if b.type.primitive and a.source.replace(".", "").isidentifier():
            return f"({a.source} is not None and {a.source} {sign} {b.source})"
    return cx.call((DRL_ORDERS if cx.mvel else JAVA_ORDERS)[sign], a.source, b.source)


def equality(cx: Context, left: Expression, right: Expression) -> tuple[Code, Code] | None:
    """The keys of both sides of `==`, each with what it uses; None if no keys can decide it."""
    if _is_empty(cx, right):
        return None
    other = Context(cx.environment, cx.scope)
    a, b = _aligned(cx, left, _left(cx, left, right), right, other.value(right))
    if cx.guards or other.guards or _undecided(cx, a, right) or _undecided(cx, b, left):
        return None
    return cx.finished(key_of(cx, a)), other.finished(key_of(cx, b))


@translates(In)
def _in(cx: Context, node: In) -> Code:
    tests = (comparison(cx, "==", node.operand, each).source for each in node.values)
    return Code(f"({'not ' * node.negated}({' or '.join(tests) or False}))", BOOLEAN)


def check_pattern(cx: Context, node: Expression) -> None:
    """Refuses a literal that is no regular expression."""
    if isinstance(node, Literal) and isinstance(node.value, str):
        try:
            patterns.compiled(node.value)
        except Thrown as error:
            cx.refuse(node, str(error.message))


@translates(Relation)
def _relation(cx: Context, node: Relation) -> Code:
    left, right = _left(cx, node.left, node.right), cx.value(node.right)
    if node.operator == "matches":
        check_pattern(cx, node.right)
    source = cx.call(RELATIONS[node.operator], left.source, right.source)
    return Code(f"(not {source})" if node.negated else source, BOOLEAN)


@translates(Temporal)
def _temporal(cx: Context, node: Temporal) -> Code:
    code = cx.scope.operator(node, cx.scope) if cx.scope.operator else None
    if code is None:
        return cx.refuse(
            node, f"{node.operator} compares events or times in a pattern's constraint"
        )
    cx.variables |= code.variables
    cx.reads |= code.reads
    return Code(f"({code.source})", BOOLEAN)
