"""Grouping, DISTINCT, ORDER BY and LIMIT, given the solutions that they work on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from fyke.languages.errors import RuleErrors
from fyke.languages.sparql.algebra import Aggregation, Select
from fyke.languages.sparql.functions.comparisons import order_key
from fyke.languages.sparql.lowering.bodies import Body, certain_in
from fyke.languages.sparql.lowering.drafts import Draft
from fyke.languages.sparql.lowering.scopes import Named, Scope
from fyke.model.errors import RuleError
from fyke.model.views import Atom, Cell, Grouped, Ordering, Row, Sliced, Summary


def aggregated(bodies: list[Body], aggregation: Aggregation, scope: Scope) -> list[Body]:
    draft, keys = scope.draft, [*scope.keys, *aggregation.keys]
    arguments = [argument for _, _, argument in aggregation.summaries if argument]
    columns = list(dict.fromkeys([*keys, *arguments, *aggregation.compared]))
    summaries = tuple(
        replace(summary, column=columns.index(argument) if argument else None)
        for _, summary, argument in aggregation.summaries
    )
    source = draft.view("members", bodies, columns, False)
    view = draft.add(Grouped(draft.name("groups"), source, tuple(range(len(keys))), summaries))
    results = [name for name, _, _ in aggregation.summaries]
    certain = [*scope.keys, *(name for name in certain_in(bodies) if name in keys)]
    groups = [draft.read(view, [*keys, *results], certain)]
    if scope.keys and not aggregation.keys:  # Each graph has its one group, even if that is empty.
        graph = scope.placed(Body())
        absent = Atom(view, (*graph.row(keys), *map(draft.fresh, results)), negated=True)
        nothing = [each.accumulator().result() for each in summaries]
        groups.append(graph.adding(absent).naming(dict(zip(results, nothing, strict=True))))
    return groups


def subquery(bodies: list[Body], select: Select, scope: Scope) -> list[Body]:
    names = [*select.names, *scope.keys]
    if not select.is_sliced:
        bodies = [each.keeping(names) for each in bodies]
        return [scope.draft.stored("distinct", bodies, as_set=True)] if select.distinct else bodies
    if isinstance(scope.graph, Named) and scope.graph.name is None:
        message = (
            "LIMIT and OFFSET are not supported in a subquery inside GRAPH with a variable; "
            "name the graph, or move GRAPH into the subquery"
        )
        raise RuleErrors([RuleError(message, select.span)])
    view, columns, _ = selected(bodies, select, scope.draft)
    return [scope.draft.read(view, columns, certain_in(bodies)).keeping(select.names)]


def selected(
    bodies: list[Body], select: Select, draft: Draft
) -> tuple[str, list[str], tuple[Ordering, ...]]:
    """A view, its columns and its order. What only the order needs comes after what is selected."""
    columns = list(dict.fromkeys([*select.names, *(name for name, _ in select.order)]))
    order = tuple(Ordering(columns.index(name), order_key, down) for name, down in select.order)
    view = draft.view("solutions", bodies, columns, select.distinct)
    if select.distinct and not select.order_is_projected:
        width = len(select.names)
        firsts = tuple(Summary(_FirstOf(order, at), None) for at in range(width, len(columns)))
        view = draft.add(Grouped(draft.name("distinct"), view, tuple(range(width)), firsts))
    if select.is_sliced:
        view = draft.add(Sliced(draft.name("slice"), view, order, select.offset, select.limit))
    return view, columns, order


@dataclass(frozen=True, slots=True)
class _FirstOf:
    """Of solutions that differ only in what orders them, DISTINCT keeps the first."""

    order: tuple[Ordering, ...]
    column: int

    def __call__(self) -> "_First":
        return _First(self.order, self.column)


class _First:
    def __init__(self, order: Sequence[Ordering], column: int) -> None:
        self._order, self._column = order, column
        self._rows = Counter[Row]()
        self._first: Row | None = None

    def change(self, value: Any, weight: int) -> None:
        self._rows[value] += weight
        if not self._rows[value]:
            del self._rows[value]
            self._first = None if value == self._first else self._first
        elif self._first is not None:
            self._first = self._first_of([self._first, value])

    def result(self) -> Cell:
        if self._first is None:
            self._first = self._first_of(list(self._rows))
        return self._first[self._column]

    def _first_of(self, rows: list[Row]) -> Row:
        for each in self._order:
            keys = [each.key(row[each.column]) for row in rows]
            best = max(keys) if each.descending else min(keys)
            rows = [row for row, key in zip(rows, keys, strict=True) if key == best]
        return min(rows, key=lambda row: [cell or "" for cell in row])
