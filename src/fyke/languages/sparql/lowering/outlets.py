"""The three forms of query, each as an outlet and the views behind it."""

from fyke.languages.sparql.algebra import Node, ParsedQuery
from fyke.languages.sparql.lowering.bodies import Body, certain_in
from fyke.languages.sparql.lowering.conditions import CLOCK, identity_of
from fyke.languages.sparql.lowering.drafts import Draft
from fyke.languages.sparql.lowering.modifiers import selected
from fyke.languages.sparql.lowering.patterns import Patterns
from fyke.languages.sparql.lowering.pruning import pruned
from fyke.languages.sparql.reasoning.graphs import Graphs
from fyke.model.terms import blank, is_blank, is_iri, is_literal
from fyke.model.types import BOOL, STRING, FactType, Field, Timing
from fyke.model.views import (
    Atom,
    Cell,
    Computed,
    Let,
    Ordering,
    Outlet,
    Term,
    Test,
    Variable,
    View,
    sources_of,
)

_TRIPLE = ("subject", "predicate", "object")


def outlet_of(query: ParsedQuery, graphs: Graphs) -> tuple[Outlet, list[View]]:
    draft, select = Draft(query.name, query.span), query.select
    patterns = Patterns(query, graphs, draft)
    bodies, order = patterns.solutions(), tuple[Ordering, ...]()
    if query.form == "select":
        view, _, order = selected(bodies, select, draft)
        fields = tuple(Field(name, STRING, optional=True) for name in select.names)
    else:
        if select.is_sliced:
            view, columns, _ = selected(bodies, select, draft)
            bodies = [draft.read(view, columns, certain_in(bodies))]
        if query.form == "ask":
            view, fields = _asked(bodies, draft), (Field("ask", BOOL),)
        else:
            view = _constructed(bodies, query, draft)
            fields = tuple(Field(name, STRING) for name in _TRIPLE)
    timing = None if query.writes == "changes" else Timing()
    kind = FactType(query.name, fields, timing, declared=False, span=query.span)
    windows = tuple(dict.fromkeys(name for _, name in patterns.windows.values()))
    views = pruned(draft.views, view)
    if any(CLOCK.name in sources_of(each) for each in views):
        views.append(CLOCK)
    origin = query.fingerprint, query.span, query.text
    return Outlet(kind, view, order, query.writes, windows, query.stream, None, *origin), views


def _asked(bodies: list[Body], draft: Draft) -> str:
    some = draft.view("solutions", bodies, (), True)
    cases = [Body((Atom(some, (), not truth),), {"ask": truth}) for truth in (True, False)]
    return draft.view("ask", cases, ["ask"], True)


def _constructed(bodies: list[Body], query: ParsedQuery, draft: Draft) -> str:
    if any(is_blank(node) for triple in query.template for node in triple):
        own = draft.fresh("solution")
        bodies = [
            each.adding(Let(own, identity_of(each, query.name))).naming({"#solution": own})
            for each in bodies
        ]
    if len(query.template) > 1 and (len(bodies) > 1 or any(each.parts[1:] for each in bodies)):
        bodies = [draft.stored("solutions", bodies)]
    triples = [_instance(body, triple, draft) for triple in query.template for body in bodies]
    return draft.view("triples", triples, _TRIPLE, True)


def _instance(body: Body, triple: tuple[Node, Node, Node], draft: Draft) -> Body:
    terms: list[Term] = []
    for node in triple:
        if isinstance(node, Variable):
            terms.append(body.cells.get(node.name))
        elif is_blank(node):
            terms.append(made := draft.fresh("blank"))
            body = body.adding(Let(made, Computed(_skolem, (body.cells["#solution"], node))))
        else:
            terms.append(node)
    body = body.adding(Test(Computed(_is_triple, tuple(terms))))
    return Body(body.parts, dict(zip(_TRIPLE, terms, strict=True)))


def _skolem(solution: str, node: str) -> str:
    return blank(f"{solution}{node[2:]}")


def _is_triple(subject: Cell, predicate: Cell, value: Cell) -> bool:
    return None not in (subject, value) and not is_literal(subject) and is_iri(predicate)
