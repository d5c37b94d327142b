"""Turns a consequence that only builds and inserts facts into the values of their fields.

A flat rule works out all its values or, on an error, outputs nothing. So each part of the
consequence that can raise must be needed for a value, and must come before the first `insert`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from fyke.languages.drl.flat.obstacles import Obstacle, inexact
from fyke.languages.drl.flat.operators import Term, Unfit
from fyke.languages.drl.flat.shapes import Shape
from fyke.languages.drl.flat.terms import Scope
from fyke.languages.drl.java.types import SCALARS, JavaType, Kind
from fyke.languages.drl.java.values.names import accessor
from fyke.languages.drl.syntax import expressions as x
from fyke.languages.drl.syntax import statements as s
from fyke.model import types as t
from fyke.model.errors import RuleError
from fyke.model.expressions import Apply, Const, Expr, Opaque
from fyke.model.functions import LAZY, can_fail
from fyke.model.signatures import cast
from fyke.model.types import FactType

_LOCALS = {Kind.WHOLE: t.INT, Kind.REAL: t.FLOAT, Kind.BOOLEAN: t.BOOL, Kind.TEXT: t.STRING}


@dataclass
class _Draft:
    """An object that is not inserted yet."""

    shape: Shape
    values: dict[str, Expr]


class Consequence:
    def __init__(self, block: s.Block, scope: Scope) -> None:
        self.inserted: list[tuple[FactType, tuple[Expr, ...]]] = []
        self._scope = Scope(scope.shapes, dict(scope.names), scope.this)
        self._drafts: dict[str, _Draft] = {}
        self._risks: set[Expr] = set()
        # Bindings are read at the start, whether or not the branch that names them is taken.
        for node in block.walk():
            if isinstance(node, x.Name) and isinstance(term := scope.names.get(node.name), Term):
                self._note(term.expr)
        for statement in block.statements:
            try:
                self._run(statement)
            except (Unfit, RuleError):
                raise inexact(statement) from None
        if not self.inserted:
            raise Obstacle("it inserts nothing")
        needed = {part for _, values in self.inserted for each in values for part in _needed(each)}
        if not self._risks <= needed:
            raise Obstacle("it works out a value that can raise an error, and may not use it")

    def _run(self, statement: s.Statement) -> None:
        match statement:
            case s.Block(()):
                pass
            case s.Local(_, name, x.New() as new):
                self._drafts[name] = self._draft(new)
            case s.Local(x.TypeName(kind, dimensions=0), name, value) if value and kind in SCALARS:
                java = SCALARS[kind]
                if java.kind not in _LOCALS:
                    raise Unfit
                self._scope.names[name] = _fitted(self._scope.term(value), java, _LOCALS[java.kind])
                self._note(self._scope.term(x.Name(name)).expr)
            case s.Evaluate(x.Call(None | x.Name("drools"), "insert", (fact,))):
                self._insert(fact)
            case s.Evaluate(x.Call(x.Name(name), setter, (value,))) if name in self._drafts:
                self._set(self._drafts[name], accessor(setter, 1), value)
            case s.Evaluate(x.Assign("=", x.Member(x.Name(name), field), value)) if (
                name in self._drafts
            ):
                self._set(self._drafts[name], field, value)
            case _:
                raise Obstacle(
                    f"its consequence does more than insert, at line {statement.span.line}"
                )

    def _draft(self, new: x.New) -> _Draft:
        draft = _Draft(self._scope.shapes.made(new.type.simple), {})
        own = draft.shape.java
        fields = own.fields.values() if len(new.arguments) == len(own.fields) else own.keys
        if new.arguments and len(new.arguments) != len(fields):
            raise Unfit
        for field, argument in zip(fields, new.arguments, strict=False):
            self._set(draft, field.name, argument)
        return draft

    def _set(self, draft: _Draft, name: str | None, node: x.Expression) -> None:
        field, term = draft.shape.field(name), self._scope.term(node)
        if term.enum != draft.shape.enums.get(field.name) and not term.is_null:
            raise Unfit
        draft.values[field.name] = value = _fitted(term, field.type, field.held).expr
        self._note(value)

    def _insert(self, fact: x.Expression) -> None:
        if isinstance(fact, x.New):
            draft = self._draft(fact)
        elif isinstance(fact, x.Name) and fact.name in self._drafts:
            draft = self._drafts.pop(fact.name)
        else:
            raise Unfit
        shape, values = draft.shape, draft.values
        if unknown := sorted(shape.computed - values.keys()):
            raise Obstacle(f"the default of {shape.name}.{unknown[0]} is not a literal")
        given = (values.get(f.name) or Const(f.default, f.type) for f in shape.output.fields)
        self.inserted.append((shape.output, tuple(given)))

    def _note(self, expr: Expr) -> None:
        """That the expression is evaluated here."""
        known = {part for risk in self._risks for part in _needed(risk)}
        if can_fail(expr) and expr not in known:
            if self.inserted:
                raise Obstacle("it can raise an error after its first insert")
            self._risks.add(expr)


def _fitted(term: Term, java: JavaType, held: t.Type) -> Term:
    """The value as it is assigned to a variable or a field of this type."""
    if java.name in ("byte", "short", "Byte", "Short"):
        raise Unfit
    if term.type != held and not term.is_null and (term.type, held) != (t.INT, t.FLOAT):
        raise Unfit
    if java.primitive and held is t.BOOL and term.nullable:
        raise Unfit  # It is not unboxed as a number is: null reads as false.
    if java.primitive:
        return Term(cast(term.present(), held))
    return term._replace(expr=cast(term.expr, held))


def _needed(expr: Expr) -> Iterator[Expr]:
    """The expression, and those of its parts whose error is always its own."""
    yield expr
    if isinstance(expr, Apply) and expr.function in LAZY:
        arguments = expr.arguments[:1] if expr.function in ("if", "coalesce") else ()
    else:
        arguments = expr.arguments if isinstance(expr, Apply | Opaque) else ()
    for argument in arguments:
        yield from _needed(argument)
