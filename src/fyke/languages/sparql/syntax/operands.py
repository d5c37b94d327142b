"""The expressions of a parse tree, as formulas over the query's own variables."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any, NoReturn

import rdflib
from rdflib.plugins.sparql.parserutils import CompValue

from fyke.languages.sparql import algebra as a
from fyke.languages.sparql.syntax.formulas import condition_of, formula_of, summary_of
from fyke.languages.sparql.syntax.grammar import Tree, numeral
from fyke.languages.sparql.syntax.tokens import Token
from fyke.model.terms import LANG_STRING, XSD_STRING, is_iri, literal_parts
from fyke.model.views import Computed, Formula, Summary, Variable

Aggregates = Callable[[CompValue], Variable]
"""Gives the variable that will hold an aggregate's value."""
_DEEPEST = 100
"""Formulas are walked by recursion, here and in the runtime."""


class Operands:
    """Reads the expressions of one query. `group` reads the pattern of an EXISTS."""

    def __init__(self, tree: Tree, base: str | None, group: Callable[[Any], a.Group]) -> None:
        self._tree, self._base, self._group = tree, base, group
        self._numbers = count()

    def hidden(self) -> Variable:
        return Variable(f"#{next(self._numbers)}")

    def value(self, expr: Any, aggregates: Aggregates | None = None) -> a.Expression:
        return self._expression(formula_of, expr, aggregates)

    def filters(self, expr: Any, aggregates: Aggregates | None = None) -> Iterator[a.Filter]:
        """One for each operand of `&&`, in the form that is cheapest to keep up."""
        match _name_of(expr := bare(expr)):
            case "ConditionalAndExpression":
                for each in (expr.expr, *expr.other):
                    yield from self.filters(each, aggregates)
            case "Builtin_EXISTS" | "Builtin_NOTEXISTS":
                yield self._exists(expr)
            case "UnaryNot" if _name_of(bare(expr.expr)) == "Builtin_EXISTS":
                yield replace(self._exists(bare(expr.expr)), negated=True)
            case _:
                test = self._expression(condition_of, expr, aggregates)
                yield self._among(expr) or self._same(expr, test) or test

    def summary(self, aggregate: CompValue) -> Summary:
        plain = CompValue(aggregate.name, distinct=aggregate.distinct)
        if aggregate.separator is not None:
            token = self._tree.token(aggregate.separator)
            if not token.text.endswith('"'):
                token.refuse("SEPARATOR takes a plain string; remove its language or datatype")
            plain["separator"] = literal_parts(token.text).text
        return summary_of(plain, None)

    def _exists(self, node: CompValue) -> a.Exists:
        return a.Exists(_unlimited(self._group(node.graph)), node.name == "Builtin_NOTEXISTS")

    def _sides(self, expr: Any) -> list[a.Node | None]:
        """Those of `=`, IN or sameTerm. None stands for one that is computed."""
        sides: list[Any] = []
        if _name_of(expr) == "Builtin_sameTerm":
            sides = [expr.arg1, expr.arg2]
        elif _name_of(expr) == "RelationalExpression" and expr.op == "=":
            sides = [expr.expr, expr.other]
        elif _name_of(expr) == "RelationalExpression" and expr.op == "IN":
            sides = [expr.expr, *_listed(expr.other)]
        return [None if _name_of(each) else self._tree.node(each) for each in map(bare, sides)]

    def _among(self, expr: Any) -> a.Among | None:
        variables, terms = set[Variable](), list[str]()
        is_choice = _name_of(expr) == "ConditionalOrExpression"
        for each in map(bare, (expr.expr, *expr.other) if is_choice else (expr,)):
            sides = self._sides(each)
            if len(sides) == 2 and isinstance(sides[1], Variable):
                sides.reverse()
            constants = [side for side in sides[1:] if isinstance(side, str)]
            if not constants or len(constants) < len(sides) - 1:
                return None
            is_exact = each.name == "Builtin_sameTerm" or all(map(_is_its_own_value, constants))
            if not (isinstance(sides[0], Variable) and is_exact):
                return None
            variables.add(sides[0])
            terms += constants
        return None if len(variables) > 1 else a.Among(variables.pop(), (*dict.fromkeys(terms),))

    def _same(self, expr: Any, test: a.Expression) -> a.Same | None:
        match self._sides(expr):
            case [Variable() as one, Variable() as other]:
                return a.Same((one, other), None if expr.name == "Builtin_sameTerm" else test)
        return None

    def _expression(
        self, lower: Callable[..., Formula], expr: Any, aggregates: Aggregates | None
    ) -> a.Expression:
        values: dict[str, Formula] = {}
        patterns: list[tuple[Variable, a.Exists]] = []
        originals: dict[int, CompValue] = {}

        def held(value: Formula) -> rdflib.Variable:
            values[name := str(len(values))] = value
            return rdflib.Variable(name)

        def copied(node: Any, depth: int) -> Any:
            """Each term becomes a variable, so that rdflib never makes a literal of it."""
            if (value := self._leaf(node := bare(node), aggregates, patterns)) is not None:
                return held(value)
            if depth == _DEEPEST:
                message = f"operations are nested more than {_DEEPEST} deep; name parts with BIND"
                self._tree.token(node).refuse(message)
            copy = CompValue(node.name)
            originals[id(copy)] = node
            for key, given in node.items():
                if key == "iri":
                    copy[key] = rdflib.URIRef(self._tree.token(given).text[1:-1])
                elif key in ("op", "distinct"):
                    copy[key] = given
                elif _is_list(node, key):
                    copy[key] = [copied(each, depth + 1) for each in _listed(given)]
                else:
                    copy[key] = copied(given, depth + 1)
            return copy

        def resolve(node: Any) -> Formula:
            if isinstance(node, rdflib.Variable):
                return values[str(node)]
            if node.name == "Builtin_NOW":
                return a.NOW
            return a.IDENTITY if "arg" in node else Computed(_at, (a.IDENTITY, self.hidden().name))

        def refuse(message: str, node: object) -> NoReturn:
            self.call(originals.get(id(node), expr)).refuse(message)

        formula = lower(copied(expr, 0), resolve, self._base, refuse)
        return a.Expression(formula, tuple(patterns), self._tree.token(expr).span)

    def _leaf(
        self, node: Any, aggregates: Aggregates | None, patterns: list[tuple[Variable, a.Exists]]
    ) -> a.Node | None:
        tree, name = self._tree, _name_of(node)
        if not name:
            token = tree.token(node)
            if token.kind == "number" and token.text[0] == "-" and str(node)[0] != "-":
                return numeral(token.text[1:])  # As in `?x -1`, where the sign is the operator.
            return tree.node(node)
        if name in ("UnaryMinus", "UnaryPlus") and isinstance(node.expr, rdflib.Literal):
            sign = "-" if name == "UnaryMinus" else "+"
            if tree.token(node.expr).text[0] == sign and str(node.expr)[0] != "-":
                return tree.node(node.expr)
        elif name in ("Builtin_EXISTS", "Builtin_NOTEXISTS"):
            patterns.append((truth := self.hidden(), self._exists(node)))
            return truth
        elif name.startswith("Aggregate_"):
            if aggregates is None:
                self.call(node).refuse(
                    "an aggregate may be only in SELECT, HAVING and ORDER BY, and not in another; "
                    "move it there, or into a subquery"
                )
            return aggregates(node)
        return None

    def call(self, node: CompValue) -> Token:
        """The name of the function that it calls."""
        tokens, at = self._tree.tokens, self._tree.position(node)
        name = node.name.partition("_")[2].upper()
        nearest = tokens if at is None else tokens[at::-1]
        named = (each for each in nearest if name and each.key.replace("_", "") == name)
        return next(named, self._tree.token(node))


def bare(expr: Any) -> Any:
    """Without the nodes that the parser makes for each level of precedence, and for a string."""
    while (name := _name_of(expr)).endswith("Expression") and expr.other is None:
        expr = expr.expr
    return expr.string if name == "literal" else expr


def _unlimited(group: a.Group) -> a.Group:
    """A LIMIT on all of an EXISTS counts for each solution that asks, and so changes nothing."""
    match group:
        case a.Group([a.Group() as inner], []):
            return _unlimited(inner)
        case a.Group([a.Select(offset=0) as select], []) if select.limit:
            return a.Group((replace(select, limit=None),))
    return group


def _name_of(node: Any) -> str:
    return node.name if isinstance(node, CompValue) else ""


def _is_list(node: CompValue, key: str) -> bool:
    if node.name == "RelationalExpression":
        return key == "other" and node.op.endswith("IN")
    return key == "other" or node.name in ("Function", "Builtin_CONCAT", "Builtin_COALESCE")


def _listed(given: Any) -> list[Any]:
    if isinstance(given, rdflib.URIRef):  # That is how `()` comes.
        return []
    return [given] if isinstance(given, CompValue) else list(given)


def _is_its_own_value(term: str) -> bool:
    return is_iri(term) or literal_parts(term).datatype in (XSD_STRING, LANG_STRING)


def _at(solution: str, place: str) -> str:
    return solution + place
