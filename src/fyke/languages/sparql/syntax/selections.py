"""Grouping, projection and order, as algebra (sections 18.2.4 and 18.2.5 of SPARQL 1.1)."""

from collections.abc import Container, Iterable
from dataclasses import replace
from typing import Any

from rdflib.plugins.sparql.parserutils import CompValue

from fyke.languages.sparql import algebra as a
from fyke.languages.sparql.syntax.grammar import Tree
from fyke.languages.sparql.syntax.operands import Operands
from fyke.languages.sparql.syntax.tokens import Token
from fyke.model.views import Summary, Variable, variables_in

_LARGEST = 18
"""The most digits of a LIMIT or an OFFSET that make a difference."""


class Selection:
    """Reads all that surrounds the WHERE of one query or subquery."""

    def __init__(self, tree: Tree, operands: Operands, query: CompValue, where: a.Group) -> None:
        self._tree, self._operands, self._query, self._where = tree, operands, query, where
        self._visible = [name for name in a.in_scope(where) if a.is_visible(name)]
        self._inputs: list[a.Bind] = []
        """What is computed for each member of a group."""
        self._summaries: dict[tuple[Summary, str | None], Variable] = {}
        self._compared: tuple[str, ...] = ()

    def select(self, values: a.Values | None) -> a.Select:
        query, operands = self._query, self._operands
        keys = [*map(self._key, query.groupby.condition)] if query.groupby else []
        given = values.names if values else ()
        names, binds = self._projection({*keys, *given})
        conditions = query.having.condition if query.having else ()
        having = tuple(f for each in conditions for f in operands.filters(each, self._aggregate))
        order, sorters = [], list[a.Bind]()
        for each in query.orderby.condition if query.orderby else ():
            name = self._named(operands.value(each.expr, self._aggregate), sorters)
            order.append((name, each.order == "DESC"))
        read = a.mentioned(*(each.expression for each in sorters))
        read |= {name for name, _ in order} - {each.name for each in sorters}
        pattern = self._where
        if keys or self._summaries:
            self._check_grouped(binds, {*keys, *given})
            wanted = {*_operands_of(having, binds + sorters), *dict(order)}
            pattern = self._grouped(keys, wanted - {each.name for each in binds})
        else:  # Grouping hides all but its keys, so only then may AS name one of the pattern's.
            for item in (each for each in query.projection or () if each.evar):
                _check_new(self._tree.token(item.evar), self._visible)
        if query.projection is None:
            names = self._in_order({*filter(a.is_visible, a.in_scope(pattern)), *given})
        # As in Jena, HAVING may read what SELECT names, where by the standard that is unbound.
        late = tuple(e for e in having if not a.mentioned(e).isdisjoint(b.name for b in binds))
        if early := tuple(each for each in having if each not in late):
            pattern = a.Group((pattern,), early)
        if values or binds or sorters:
            pattern = a.Group((pattern, *([values] if values else ()), *binds, *sorters), late)
        limits = query.limitoffset or CompValue("")
        return a.Select(
            pattern,
            tuple(names),
            distinct=query.modifier is not None,
            order=tuple(order),
            order_is_projected=read <= {*names},
            offset=self._number(limits.offset) or 0,
            limit=self._number(limits.limit),
            span=self._tree.token([limits, query]).span,
        )

    def _projection(self, taken: set[str]) -> tuple[list[str], list[a.Bind]]:
        names, binds = list[str](), []
        for item in self._query.projection or ():
            token = self._tree.token(item.var or item.evar)
            if item.evar:
                _check_new(token, {*taken, *names})
                binds.append(
                    a.Bind(token.text[1:], self._operands.value(item.expr, self._aggregate))
                )
            names.append(token.text[1:])
        return list(dict.fromkeys(names)), binds

    def _key(self, condition: Any) -> str:
        if not (isinstance(condition, CompValue) and condition.name == "GroupAs"):
            return self._named(self._operands.value(condition), self._inputs)
        expression = self._operands.value(condition.expr)
        if condition.var is None:
            return self._named(expression, self._inputs)
        name = (token := self._tree.token(condition.var)).text[1:]
        if expression.formula != Variable(name):
            _check_new(token, {*self._visible, *(each.name for each in self._inputs)})
            self._inputs.append(a.Bind(name, expression))
        return name

    def _aggregate(self, node: CompValue) -> Variable:
        argument = None
        if node.vars != "*":
            argument = self._named(self._operands.value(node.vars), self._inputs)
        elif node.distinct:
            self._compared = tuple(self._visible)
        key = (self._operands.summary(node), argument)
        return self._summaries.setdefault(key, self._operands.hidden())

    def _named(self, expression: a.Expression, binds: list[a.Bind]) -> str:
        """A variable that has its value, if need be by one more of these."""
        formula = expression.formula
        if isinstance(formula, Variable) and formula != a.NOW and not expression.patterns:
            return formula.name
        if not (equal := [each for each in binds if each.expression == expression]):
            binds.append(a.Bind(self._operands.hidden().name, expression))
        return (equal or binds)[-1].name

    def _grouped(self, keys: list[str], read: set[str]) -> a.Group:
        summaries = [(result.name, *key) for key, result in self._summaries.items()]
        sample = self._operands.summary(CompValue("Aggregate_Sample"))
        summaries += [(n, sample, n) for n in self._visible if n in read and n not in keys]
        members = a.Group((self._where, *self._inputs))
        distinct = tuple(dict.fromkeys(keys))
        return a.Group((a.Aggregation(members, distinct, tuple(summaries), self._compared),))

    def _check_grouped(self, binds: Iterable[a.Bind], allowed: set[str]) -> None:
        query, computed = self._query, {each.name: each.expression for each in binds}
        if query.projection is None and query.name in ("SelectQuery", "SubSelect"):
            self._tree.token([query.groupby, query.having, query.orderby]).refuse(
                "SELECT * does not go with grouping; select the grouped variables by name"
            )
        for item in query.projection or ():
            name = self._tree.token(item.var or item.evar).text[1:]
            read = variables_in(computed[name].formula) if item.evar else [Variable(name)]
            for each in (e.name for e in read if a.is_visible(e.name) and e.name not in allowed):
                later = self._tree.tokens[self._tree.position(item) or 0 :]
                next(e for e in later if e.kind == "variable" and e.text[1:] == each).refuse(
                    f"?{each} is selected but not grouped; "
                    f"add it to GROUP BY, or write (SAMPLE(?{each}) AS ?some)"
                )
            allowed.add(name)

    def _in_order(self, names: set[str]) -> list[str]:
        tokens = self._tree.tokens[self._tree.position(self._query.where) or 0 :]
        written = (each.text[1:] for each in tokens if each.kind == "variable")
        return list(dict.fromkeys([*(each for each in written if each in names), *sorted(names)]))

    def _number(self, node: Any) -> int | None:
        if node is None:
            return None
        if not (token := self._tree.token(node)).text.isdigit():
            token.refuse(f"LIMIT and OFFSET take a whole number, which {token.text} is not")
        return int(token.text.lstrip("0")[:_LARGEST] or 0)


def _check_new(variable: Token, taken: Container[str]) -> None:
    if variable.text[1:] in taken:
        variable.refuse(f"AS: {variable.text} is in use already; choose a new variable")


def _operands_of(filters: Iterable[a.Filter], binds: Iterable[a.Bind]) -> set[str]:
    """The variables that they read, but for those inside EXISTS."""
    read = (e for e in (*filters, *(b.expression for b in binds)) if not isinstance(e, a.Exists))
    return a.mentioned(
        *(replace(e, patterns=()) if isinstance(e, a.Expression) else e for e in read)
    )
