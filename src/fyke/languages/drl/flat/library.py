"""DRL's operators on text, and those methods of Java's library that the model has exactly."""

from collections.abc import Sequence

from fyke.languages.drl.flat import operators as op
from fyke.languages.drl.flat.operators import Term, Unfit
from fyke.languages.drl.java.values import patterns
from fyke.languages.drl.java.values.exceptions import Thrown
from fyke.model import types as t
from fyke.model.expressions import Const, Expr
from fyke.model.signatures import apply, constant

_PLACES = {"contains": "contains", "startsWith": "starts_with", "endsWith": "ends_with"}
_CASES = {"toLowerCase": "lower", "toUpperCase": "upper"}


def relation(name: str, left: Term, right: Term) -> Expr:
    """With null, `str[..]` raises and the others are false."""
    if name == "length":
        return apply("eq", apply("length", left.of(t.STRING)), right.of(t.INT))
    if not (left.is_text and right.is_text):
        raise Unfit
    match name:
        case "matches":
            return _matches(left.expr, right.expr)
        case "contains":
            return apply(name, left.expr, right.expr)
        case "memberOf":
            return apply("contains", right.expr, left.expr)
        case "startsWith" | "endsWith":
            return apply(_PLACES[name], left.present(), right.present())
    raise Unfit


def method(name: str, target: Term, arguments: Sequence[Term]) -> Term:
    match name, arguments:
        case "getTime", []:
            return Term(apply("units", target.of(t.TIMESTAMP), constant(1_000)))
        case "length", []:
            return Term(apply("length", target.of(t.STRING)))
        case "isEmpty", []:
            return Term(apply("eq", target.of(t.STRING), constant("")))
        case "equals", [other] if other.is_text:
            return Term(apply("eq", target.of(t.STRING), other.expr))
        case "matches", [pattern]:
            return Term(_matches(target.of(t.STRING), pattern.of(t.STRING)))
        case _, [] if name in _CASES:
            return Term(apply(_CASES[name], target.of(t.STRING)))
        case _, [part] if name in _PLACES:
            return Term(apply(_PLACES[name], target.of(t.STRING), part.of(t.STRING)))
    raise Unfit


def static_method(name: str, arguments: Sequence[Term]) -> Term:
    match name, arguments:
        case "Math.abs", [number]:
            return Term(apply("abs", number.of(t.INT, t.FLOAT)))
        case "Math.sqrt", [number]:
            return Term(apply("sqrt", op.widened(number)))
        case "Math.min" | "Math.max", [first, second]:
            a, b = first.of(t.INT), second.of(t.INT)
            return Term(apply("if", apply("le" if name == "Math.min" else "ge", a, b), a, b))
        case "String.valueOf", [value]:
            return Term(op.as_text(value))
    raise Unfit


def _matches(text: Expr, pattern: Expr) -> Expr:
    if not isinstance(pattern, Const):
        raise Unfit
    try:
        written = patterns.compiled(pattern.value).pattern
    except Thrown:
        raise Unfit from None
    # An open `\Q` would quote the closing bracket too; the model then refuses the pattern.
    return apply("matches", text, constant(rf"\A(?:{written})\z"))
