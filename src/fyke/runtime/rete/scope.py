"""Expressions as Python source, over the variables that a generated function has bound."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from fyke.model import expressions as e
from fyke.model import types as t
from fyke.model.expressions import Expr
from fyke.model.functions import LAZY, can_fail, row_function
from fyke.model.times import to_datetime
from fyke.model.types import FactType
from fyke.model.values import is_missing, value_key
from fyke.runtime.rete.entries import FACT, ORDER, VALUES
from fyke.runtime.rete.operators import Operand, inlined, lazy
from fyke.runtime.rete.source import Source, tuple_of

RESULT_ID = "result_id"
"""The local that `ResultId` reads."""

_DEEPEST = 16
"""Python's parser takes 200 nested brackets, and one operation can open several."""


class Access(NamedTuple):
    """The source of the parts of one variable's fact."""

    type: FactType
    fact: str
    values: str
    order: str


class Scope:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.facts: dict[str, Access] = {}
        self.instants: dict[e.Edge, str] = {}
        """The edges that belong to no fact."""
        self.windows: dict[str, Callable[[e.Aggregate], str]] = {}

    def bind(self, var: str, kind: FactType, entry: str | None = None) -> str:
        """The local that is to hold the variable's entry."""
        entry = entry or self.source.local()
        self.facts[var] = Access(kind, *(f"{entry}[{part}]" for part in (FACT, VALUES, ORDER)))
        return entry

    def instant(self, edge: e.Edge) -> str:
        return self.instants.get(edge) or f"{self.facts[edge.var].fact}.{edge.side}"

    def value(self, expr: Expr, depth: int = 1) -> str:
        """Source that needs no brackets around it, and raises EvaluationError for no value."""
        match expr:
            case e.Const(value):
                return self.source.bind(value)
            case e.Attr(var, name):
                return f"{self.facts[var].values}[{self.facts[var].type.position(name)}]"
            case e.Apply() | e.Opaque():
                applied = self._applied(expr, depth + 1)
                return applied if depth % _DEEPEST else self.source.thunk(applied)
            case e.FactId(var):
                return f"{self.facts[var].fact}.id"
            case e.Edge():
                return f"{self.source.bind(to_datetime)}({self.instant(expr)})"
            case e.Gap(left, right, limit):
                most = self.source.bind(limit)
                return f"({self.instant(left)} - {self.instant(right)} <= {most})"
            case e.Before(first, second, or_same):
                sign = "<=" if or_same else "<"
                return f"({self.facts[first].order} {sign} {self.facts[second].order})"
            case e.Distinct(first, second):
                return f"({self.facts[first].order} != {self.facts[second].order})"
            case e.Aggregate(window):
                return self.windows[window](expr)
            case e.ResultId():
                return RESULT_ID

    def truth(self, expr: Expr, depth: int = 1) -> str:
        """Source whose value is truthy just where the expression's is True."""
        value = self.value(expr, depth)
        return value if expr.type is t.BOOL else f"({value} is True)"

    def _applied(self, expr: e.Apply | e.Opaque, depth: int) -> str:
        if isinstance(expr, e.Apply) and expr.function in LAZY:
            return lazy(self, expr, depth)
        arguments = [self.value(each, depth) for each in expr.arguments]
        if isinstance(expr, e.Apply):
            operands = [
                Operand(each, text, text if isinstance(each, e.Const) else self.source.local())
                for each, text in zip(expr.arguments, arguments, strict=True)
            ]
            if quick := inlined(self.source, expr, operands):
                return quick
        return f"{self.source.bind(row_function(expr))}({', '.join(arguments)})"

    def require(self, tests: Sequence[Expr], otherwise: str, doubt: str = "") -> None:
        """Runs the statement `otherwise` if a test is false.

        The message of the first that raises goes to the local `doubt`, if that holds None.
        """
        source = self.source
        if safe := [self.truth(test) for test in tests if not can_fail(test)]:
            source.line(f"if not ({' and '.join(safe)}): {otherwise}")
        for test in filter(can_fail, tests):
            with source.block("try"):
                source.line(f"if not {self.truth(test)}: {otherwise}")
            with source.block("except EvaluationError as error"):
                source.line(f"if {doubt} is None: {doubt} = str(error)")

    def key(self, parts: Sequence[Expr], if_missing: str = "") -> str:
        """A hashable value that is equal for equal parts.

        The statement `if_missing` is run for a null or NaN part. Only one side of an equality needs
        it: what no index holds, no lookup finds.
        """
        source, keys = self.source, []
        for part in parts:
            value = self.value(part)
            plain = isinstance(part.type, t.Scalar) and part.type is not t.ANY
            if if_missing:
                value = source.let(value)
                missing = f"{source.bind(is_missing)}({value})"
                if plain:
                    missing = f"{value} is None" + f" or {value} != {value}" * (
                        part.type is t.FLOAT
                    )
                source.line(f"if {missing}: {if_missing}")
            keys.append(value if plain else f"{source.bind(value_key)}({value})")
        return keys[0] if len(keys) == 1 else tuple_of(keys)
