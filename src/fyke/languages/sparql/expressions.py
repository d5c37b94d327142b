"""Lowers rdflib's expressions to formulas. What is constant is worked out here, once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import rdflib
from rdflib.plugins.sparql.parserutils import CompValue

from fyke.languages.sparql.functions import aggregates, arithmetic, comparisons, logic, nodes
from fyke.languages.sparql.functions.casts import Cast
from fyke.languages.sparql.functions.catalogue import FUNCTIONS, TESTS
from fyke.languages.sparql.functions.comparisons import order_key
from fyke.languages.sparql.functions.patterns import compile_pattern
from fyke.languages.sparql.functions.values import (
    DATATYPES,
    DOUBLE,
    FALSE,
    IRI,
    STRING,
    TAGGED,
    TRUE,
    date_time_of,
    value_of,
)
from fyke.model.terms import blank, iri, literal
from fyke.model.views import Accumulator, Computed, Formula, Summary, Variable

__all__ = [
    "FALSE",
    "TRUE",
    "condition_of",
    "date_time_of",
    "formula_of",
    "order_key",
    "summary_of",
    "term_of",
]

Resolve = Callable[[object], Formula]
Refuse = Callable[[str, object], NoReturn]

# rdflib's names for the arguments of built-in functions, in the order in which they are written.
_PARAMETERS = "arg text arg1 arg2 arg3 start length pattern replacement flags"
_OPERATIONS = {
    "+": arithmetic.add,
    "-": arithmetic.subtract,
    "*": arithmetic.multiply,
    "/": arithmetic.divide,
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_CONNECTIVES = {
    "ConditionalAndExpression": logic.conjunction,
    "ConditionalOrExpression": logic.disjunction,
}
_SIGNS = {"UnaryMinus": arithmetic.negative, "UnaryPlus": arithmetic.positive}
_ACCUMULATORS: dict[str, Callable[[], Accumulator]] = {
    "Aggregate_Count": aggregates.Count,
    "Aggregate_Sum": aggregates.Sum,
    "Aggregate_Avg": aggregates.Average,
    "Aggregate_Min": aggregates.Minimum,
    "Aggregate_Max": aggregates.Maximum,
    "Aggregate_Sample": aggregates.Sample,
}


def formula_of(expr: Any, resolve: Resolve, base: str | None, refuse: Refuse) -> Formula:
    """Its value is a term or None.

    `resolve` is given each variable, EXISTS, NOT EXISTS and NOW(). It is also given each BNODE,
    for which it gives the identity of the solution.
    """
    return _Lowering(resolve, base, refuse).term(expr)


def condition_of(expr: Any, resolve: Resolve, base: str | None, refuse: Refuse) -> Formula:
    """Its value is True, False or, for an error, None."""
    return _Lowering(resolve, base, refuse).truth(expr)


def term_of(node: Any) -> str:
    if isinstance(node, rdflib.Literal):
        return literal(str(node), node.datatype and str(node.datatype), node.language)
    return blank(str(node)) if isinstance(node, rdflib.BNode) else iri(str(node))


def summary_of(aggregate: CompValue, column: int | None) -> Summary:
    accumulator = _ACCUMULATORS.get(aggregate.name) or aggregates.GroupConcat(
        " " if aggregate.separator is None else str(aggregate.separator)
    )
    return Summary(aggregates.Distinct(accumulator) if aggregate.distinct else accumulator, column)


def _is_constant(formula: Formula) -> bool:
    return not isinstance(formula, Variable | Computed)


def _call(function: Callable[..., Any], *arguments: Formula) -> Formula:
    if all(map(_is_constant, arguments)):
        folded: Formula = function(*arguments)
        return folded
    return Computed(function, arguments)


def _kind(formula: Formula) -> int | None:
    return value_of(formula)[0] if isinstance(formula, str) else None


def _unwrapped(expr: Any) -> Any:
    """The parser makes a node for each level of precedence, even with no operator."""
    while isinstance(expr, CompValue) and expr.name.endswith("Expression") and expr.other is None:
        expr = expr.expr
    return expr


def _listed(given: Any) -> list[Any]:
    """The parser gives `()` as rdf:nil, and at times a list of one as its member."""
    if isinstance(given, CompValue | rdflib.term.Identifier):
        return [] if given == rdflib.RDF.nil else [given]
    return list(given or ())


def _relation(sign: str, left: Formula, right: Formula) -> Formula:
    if _is_constant(left):
        sign, left, right = _MIRRORED.get(sign, sign), right, left
    kind = _kind(right)
    if isinstance(right, str) and kind is not None and kind <= DOUBLE and '"NaN"' not in right:
        return _call(comparisons.AgainstNumber.of(sign, right), left)
    if sign == "=" and kind in (IRI, TAGGED):
        return _call(comparisons.same_term, left, right)
    return _call(comparisons.RELATIONS[sign][0], left, right)


@dataclass(frozen=True, slots=True)
class _Lowering:
    resolve: Resolve
    base: str | None
    refuse: Refuse

    def truth(self, expr: Any) -> Formula:
        formula, is_test = self._lower(expr)
        return formula if is_test else _call(logic.truth_of, formula)

    def term(self, expr: Any) -> Formula:
        formula, is_test = self._lower(expr)
        return _call(logic.boolean_of, formula) if is_test else formula

    def _lower(self, expr: Any) -> tuple[Formula, bool]:
        """The formula, and whether it gives a Python truth in place of a term."""
        expr = _unwrapped(expr)
        if not isinstance(expr, CompValue):
            return self.resolve(expr) if isinstance(expr, rdflib.Variable) else term_of(expr), False
        match expr.name:
            case "TrueFilter":
                return True, True
            case "ConditionalAndExpression" | "ConditionalOrExpression":
                truths = map(self.truth, [expr.expr, *expr.other])
                return _call(_CONNECTIVES[expr.name], *truths), True
            case "UnaryNot":
                return _call(logic.negation, self.truth(expr.expr)), True
            case "RelationalExpression" if expr.op.upper().endswith("IN"):
                return self._membership(expr), True
            case "RelationalExpression":
                return _relation(expr.op, self.term(expr.expr), self.term(expr.other)), True
            case "Builtin_EXISTS" | "Builtin_NOTEXISTS":
                return _call(logic.truth_of, self.resolve(expr)), True
            case "AdditiveExpression" | "MultiplicativeExpression":
                operations = tuple(_OPERATIONS[each] for each in expr.op)
                operation = arithmetic.Chain(operations) if operations[1:] else operations[0]
                return _call(operation, *map(self.term, [expr.expr, *expr.other])), False
            case "UnaryMinus" | "UnaryPlus":
                return _call(_SIGNS[expr.name], self.term(expr.expr)), False
            case "Function":
                return self._cast(expr), False
        name = expr.name.removeprefix("Builtin_").upper()
        return self._built_in(name, expr), name in TESTS

    def _membership(self, expr: CompValue) -> Formula:
        term, others = self.term(expr.expr), [self.term(each) for each in _listed(expr.other)]
        if others and all(_kind(each) in (IRI, TAGGED) for each in others):
            found = _call(comparisons.AmongTerms(frozenset(map(str, others))), term)
        else:
            found = _call(comparisons.is_among, term, *others)
        return found if expr.op.upper() == "IN" else _call(logic.negation, found)

    def _cast(self, expr: CompValue) -> Formula:
        name, arguments = str(expr.iri), _listed(expr.expr)
        if name not in DATATYPES:
            self.refuse(
                f"the function <{name}> is not supported; use the functions of SPARQL 1.1, or a "
                "cast to an XSD string, boolean, number, date, time or duration",
                expr,
            )
        if len(arguments) != 1 or expr.distinct:
            self.refuse(f"the cast to <{name}> takes one argument, and no DISTINCT", expr)
        return _call(Cast(name), self.term(arguments[0]))

    def _built_in(self, name: str, expr: CompValue) -> Formula:
        given = [expr[each] for each in _PARAMETERS.split() if each in expr]
        match name:
            case "NOW":
                return self.resolve(expr)
            case "BNODE":
                return _call(nodes.new_blank, self.resolve(expr), *map(self.term, given))
            case "IRI" | "URI":
                return _call(
                    nodes.iri_of, self.term(expr.arg), (self.base and iri(self.base)) or None
                )
            case "IF":
                return _call(logic.choice, self.truth(given[0]), *map(self.term, given[1:]))
            case "CONCAT" | "COALESCE":
                given = _listed(expr.arg)
            case "RAND" | "UUID" | "STRUUID":
                self.refuse(
                    f"{name}() is not supported, since an answer must follow from the input; "
                    "hash the values that make a solution distinct, as in MD5(STR(?x))",
                    expr,
                )
        if (function := TESTS.get(name) or FUNCTIONS.get(name)) is None:
            self.refuse("an aggregate may be only in SELECT, HAVING and ORDER BY", expr)
        arguments = [self.term(each) for each in given]
        if name in ("REGEX", "REPLACE"):
            self._check_pattern(arguments[1], arguments[-1] if "flags" in expr else '""', expr)
        return _call(function, *arguments)

    def _check_pattern(self, pattern: Formula, flags: Formula, expr: CompValue) -> None:
        texts = (value_of(str(e))[1] if _kind(e) == STRING else "" for e in (pattern, flags))
        try:
            compile_pattern(*texts)
        except ValueError as error:
            self.refuse(f"{expr.name.removeprefix('Builtin_')}: {error}", expr)
