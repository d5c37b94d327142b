"""Paths with `?`, `*` or `+`: sets of pairs, which grow from whichever end is better known."""

from collections.abc import Sequence

from fyke.languages.sparql.algebra import Chain, Choice, Link, Node, Path, Reach, Repeat, inverted
from fyke.languages.sparql.lowering.bodies import Body
from fyke.languages.sparql.lowering.drafts import MOST_BODIES
from fyke.languages.sparql.lowering.scopes import Named, Scope
from fyke.model.errors import Span
from fyke.model.views import Atom, Variable, constants_of

_FROM, _TO = "#from", "#to"


def reached(reach: Reach, scope: Scope) -> list[Body]:
    start, end, draft = reach.subject, reach.object, scope.draft
    path: Path = reach.path
    origins, others = _origins(start, scope), _origins(end, scope)
    if _promise(end, others, scope) > _promise(start, origins, scope):
        start, end, origins, path = end, start, others, inverted(path)
    walk = _Walk(scope, reach.span)
    if origins is None and reach.path.times == "+" and not _repeats(reach.path.path):
        anywhere = draft.fresh("from")
        origins = [Body((), {_FROM: anywhere})]
    elif origins is None:
        origins = [walk.nodes([Body((), {_FROM: draft.fresh("node")})])]
    else:
        if isinstance(start, Variable):
            are_nodes = all(_is_node(each, scope) for each in origins)
            if any(each.parts for each in origins) or len(origins) > 1:
                origins = [draft.stored("demand", origins, as_set=True).as_demand()]
            if _can_be_empty(path) and not are_nodes:
                origins = [walk.nodes(origins)]
        origins = [*map(scope.placed, origins)]
    arrivals = walk.along(path, [each.naming({_TO: each.cells[_FROM]}) for each in origins])
    pairs = [walk.stored(arrivals)]
    for cell, node in ((_FROM, start), (_TO, end)):
        if isinstance(node, Variable):
            pairs = [e for p in pairs for e in p.agreeing({node.name: p.cells[cell]}, draft.fresh)]
        else:
            pairs = [each for pair in pairs for each in pair.equating(pair.cells[cell], node)]
    return [each.without(_FROM).without(_TO) for each in pairs]


class _Walk:
    def __init__(self, scope: Scope, span: Span) -> None:
        self._scope, self._draft, self._span = scope, scope.draft, span
        self._names = [*scope.keys, _FROM, _TO]

    def nodes(self, candidates: Sequence[Body]) -> Body:
        """Between variables, the empty path leads only from a subject or an object of the graph."""
        found = []
        for body in candidates:
            node, link, other = body.cells[_FROM], self._draft.fresh("p"), self._draft.fresh("o")
            for subject, end in ((node, other), (other, node)):
                found.append(self._scope.matching(body, subject, link, end, self._span))
        return self._draft.stored("nodes", found, as_set=True)

    def stored(self, bodies: Sequence[Body]) -> Body:
        return self._read(self._draft.view("path", bodies, self._names, True))

    def along(self, path: Path, bodies: list[Body]) -> list[Body]:
        match path:
            case Link():
                return [self._step(path, each) for each in bodies]
            case Choice(paths):
                return [body for each in paths for body in self.along(each, bodies)]
            case Chain(paths):
                for each in paths:
                    few = bodies if len(bodies) <= MOST_BODIES else [self.stored(bodies)]
                    bodies = self.along(each, few)
                return bodies
            case Repeat(inner, "?"):
                return bodies + self.along(inner, bodies)
        name = self._draft.name("path")
        if path.times == "+" and _repeats(path.path):
            # So that the inner path is lowered once, however deep these are nested.
            arrivals = self.along(path.path, [self.stored([*bodies, self._read(name)])])
        else:
            arrivals = bodies if path.times == "*" else self.along(path.path, bodies)
            arrivals = arrivals + self.along(path.path, [self._read(name)])
        self._draft.define(name, arrivals, self._names)
        return [self._read(name)]

    def _read(self, view: str) -> Body:
        body = self._draft.read(view, self._names, self._names)
        return Body((Atom(view, body.row(self._names), span=self._span),), body.cells)

    def _step(self, link: Link, body: Body) -> Body:
        here, there = body.cells[_TO], self._draft.fresh("to")
        subject, end = (there, here) if link.inverse else (here, there)
        moved = self._scope.matching(body, subject, link.predicate, end, self._span)
        return moved.naming({_TO: there})


def _origins(node: Node, scope: Scope) -> list[Body] | None:
    if not isinstance(node, Variable):
        return [Body((), {_FROM: node})]
    if not scope.hints.knows(node.name):
        return None
    demand = scope.hints.values(node.name, scope.draft)
    return [Body(each.parts, {_FROM: each.cells[node.name]}) for each in demand]


def _promise(node: Node, origins: list[Body] | None, scope: Scope) -> tuple[int, ...]:
    """Higher for an end that is likely to have fewer values. No statistics are at hand here."""
    if origins is None:
        return ()
    draft = scope.draft
    atoms = [part for each in origins for part in each.parts if isinstance(part, Atom)]
    return (
        not isinstance(node, Variable),
        not atoms,
        any(each.view in draft.windowed for each in atoms),
        any(each.view not in draft.graphs for each in atoms),
        max((len(constants_of(each)) for each in atoms), default=0),
    )


def _is_node(body: Body, scope: Scope) -> bool:
    graph = scope.graph
    label = (graph.name,) if isinstance(graph, Named) else ()
    atoms = (each for each in body.parts if isinstance(each, Atom) and each.view == graph.view)
    return any(e.terms[:-3] == label and body.cells[_FROM] in e.terms[-3::2] for e in atoms)


def _repeats(path: Path) -> bool:
    if isinstance(path, Chain | Choice):
        return any(map(_repeats, path.paths))
    return isinstance(path, Repeat)


def _can_be_empty(path: Path) -> bool:
    match path:
        case Chain(paths):
            return all(map(_can_be_empty, paths))
        case Choice(paths):
            return any(map(_can_be_empty, paths))
        case Repeat(inner, times):
            return times != "+" or _can_be_empty(inner)
    return False
