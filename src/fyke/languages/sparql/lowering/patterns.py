"""Graph patterns as bodies. Whatever can be one conjunction is, so the planner sees all of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from fyke.languages.sparql import algebra as a
from fyke.languages.sparql.lowering.bodies import KEY, Body, certain_in
from fyke.languages.sparql.lowering.conditions import Conditions
from fyke.languages.sparql.lowering.demands import Hints
from fyke.languages.sparql.lowering.drafts import Draft
from fyke.languages.sparql.lowering.modifiers import aggregated, subquery
from fyke.languages.sparql.lowering.negation import left_join, minus
from fyke.languages.sparql.lowering.paths import reached
from fyke.languages.sparql.lowering.scopes import Named, Scope
from fyke.languages.sparql.reasoning.graphs import Graphs
from fyke.model.views import Variable


class Patterns:
    """Lowers the patterns of one query."""

    def __init__(self, query: a.ParsedQuery, graphs: Graphs, draft: Draft) -> None:
        self._query, self._graphs, self._draft = query, graphs, draft
        streams = frozenset(each.stream for each in query.windows)
        self._default = graphs.default(query.default_graphs, streams)
        self.windows = {e: graphs.window(e.stream, e.extent, self._default) for e in query.windows}
        draft.windowed.update(graph.view for graph, _ in self.windows.values())

    def solutions(self) -> list[Body]:
        return self._group(self._query.select.pattern, Scope(self._draft, self._default))

    def _group(self, group: a.Group, scope: Scope) -> list[Body]:
        bodies = self._unfiltered(group, scope)
        return Conditions(scope, self._group).sift(bodies, group.filters)

    def _unfiltered(self, group: a.Group, scope: Scope) -> list[Body]:
        if any(a.reaches_in(group)):
            scope = replace(scope, hints=scope.hints.adding(*self._required(group, scope)))
        bodies, run = [scope.seed], list[a.Pattern]()
        conditions = Conditions(scope, self._group)
        for at, element in enumerate(group.elements):
            if not isinstance(element, a.Optional | a.Minus | a.Bind):
                run.append(element)
                continue
            bodies, run = self._joined(bodies, run, scope), []
            if isinstance(element, a.Bind):
                bodies = conditions.bind(bodies, element)
                continue
            hints = scope.hints.adding(bodies).only(certain_in(bodies), self._draft.tag())
            inner, filters = replace(scope, hints=hints), element.pattern.filters
            if isinstance(element, a.Minus):
                common = set(a.in_scope(*group.elements[:at])) & set(a.in_scope(element.pattern))
                bodies = minus(bodies, self._group(element.pattern, inner), common, self._draft)
            else:
                right = self._unfiltered(element.pattern, inner)
                sift = partial(conditions.sift, filters=filters) if filters else None
                bodies = left_join(bodies, right, a.mentioned(*filters), sift, self._draft)
        return self._joined(bodies, run, scope)

    def _joined(self, bodies: list[Body], run: Sequence[a.Pattern], scope: Scope) -> list[Body]:
        """Paths come last, each as soon as something is known of one of its ends."""
        waiting = [each for each in run if any(a.reaches_in(each))]
        plain = [self._pattern(each, scope) for each in run if not any(a.reaches_in(each))]
        for others in sorted(plain, key=len):
            bodies = self._draft.join(bodies, others)
        while waiting:
            hints = scope.hints.adding(bodies)
            best = waiting.pop(max(range(len(waiting)), key=lambda n: _anchor(waiting[n], hints)))
            bodies = self._draft.join(bodies, self._pattern(best, replace(scope, hints=hints)))
        return [*map(scope.placed, bodies)]

    def _pattern(self, pattern: a.Pattern, scope: Scope) -> list[Body]:
        match pattern:
            case a.Triple(subject, predicate, end, span):
                return [scope.triple(subject, predicate, end, span)]
            case a.Reach():
                return reached(pattern, scope)
            case a.Group():
                return self._group(pattern, scope)
            case a.Union(branches):
                return [body for each in branches for body in self._group(each, scope)]
            case a.Values(names, rows):
                bodies = [Body((), dict(zip(names, row, strict=True))) for row in rows]
                is_set = len(set(rows)) == len(rows)
                return [self._draft.stored("values", bodies, is_set)] if rows[1:] else bodies
            case a.Within():
                return self._within(pattern, scope)
            case a.Aggregation():
                inner = self._apart(scope, pattern.keys)
                return aggregated(self._group(pattern.pattern, inner), pattern, scope)
        inner = self._apart(scope, () if pattern.is_sliced else pattern.names)
        return subquery(self._group(pattern.pattern, inner), pattern, scope)

    def _apart(self, scope: Scope, names: Sequence[str]) -> Scope:
        return replace(scope, seed=Body(), hints=scope.hints.only(names, self._draft.tag()))

    def _within(self, within: a.Within, scope: Scope) -> list[Body]:
        inner = self._entered(within, scope)
        bodies = self._group(within.pattern, inner)
        for key in inner.keys:
            if isinstance(within.graph, Variable):
                name, fresh = within.graph.name, self._draft.fresh
                bodies = [e for b in bodies for e in b.agreeing({name: b.cells[key]}, fresh)]
            bodies = [each.without(key) for each in bodies]
        return bodies

    def _entered(self, within: a.Within, scope: Scope) -> Scope:
        if isinstance(graph := within.graph, a.Window):
            return replace(scope, graph=self.windows[graph][0])
        view, key = self._graphs.named(self._query.named_graphs), KEY + self._draft.tag()
        return replace(scope, graph=Named(view, key, graph if isinstance(graph, str) else None))

    def _required(self, group: a.Group, scope: Scope) -> Iterator[list[Body]]:
        """Simple things that each solution agrees with, wherever in the group they are written."""
        for each in group.filters:
            if isinstance(each, a.Among):
                values = a.Values((each.variable.name,), tuple((term,) for term in each.terms))
                yield self._pattern(values, scope)
        for element in group.elements:
            if isinstance(element, a.Triple | a.Values):
                yield self._pattern(element, scope)
            elif isinstance(element, a.Group):
                yield from self._required(element, scope)
            elif isinstance(element, a.Within):
                yield from self._required(element.pattern, self._entered(element, scope))


def _anchor(pattern: a.Pattern, hints: Hints) -> int:
    ends: Iterable[a.Node] = (e for r in a.reaches_in(pattern) for e in (r.subject, r.object))
    return max(hints.knows(each.name) if isinstance(each, Variable) else 2 for each in ends)
