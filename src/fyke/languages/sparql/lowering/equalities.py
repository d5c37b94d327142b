"""Gives `FILTER(?x = ?y)` a key, where it is all that joins two parts of a pattern."""

from dataclasses import replace

from fyke.languages.sparql.functions.comparisons import order_key
from fyke.languages.sparql.functions.numerals import as_float
from fyke.languages.sparql.functions.values import DOUBLE, value_of
from fyke.languages.sparql.lowering.bodies import Body
from fyke.languages.sparql.lowering.demands import linked
from fyke.languages.sparql.lowering.drafts import Draft
from fyke.model.terms import is_literal
from fyke.model.views import Atom, Cell, Computed, Let, Term, Variable, bound_by, variables_in


def resources_in(body: Body, draft: Draft) -> set[Term]:
    """Its subjects, predicates and graphs. These are no literals, so they equal only themselves."""
    atoms = (each for each in body.parts if isinstance(each, Atom) and not each.negated)
    return {*variables_in(*(t for e in atoms if e.view in draft.graphs for t in e.terms[:-1]))}


def keyed_by_value(body: Body, one: Term, other: Term, draft: Draft) -> Body:
    """The same solutions, less most of those in which the two differ in value."""
    if not (isinstance(one, Variable) and isinstance(other, Variable)):
        return body
    binders = [each for each in body.parts if bound_by(each)]
    if other in bound_by(*linked(binders, {one})):
        return body
    key, parts = draft.fresh("value"), list(body.parts)
    for variable in (one, other):
        side = [*linked(binders, {variable}), Let(key, Computed(_key_of, (variable,)))]
        cells = {each.name: each for each in sorted(bound_by(*side), key=repr)}
        view = draft.view("equal", [Body(tuple(side), cells)], list(cells), False)
        parts = [Atom(view, tuple(cells.values())), *(each for each in parts if each not in side)]
    return replace(body, parts=tuple(parts))


def _key_of(cell: Cell) -> Cell:
    """Equal values have equal keys. Numbers may be compared as floats, and so are rounded."""
    if not is_literal(cell):
        return cell
    kind, value = value_of(cell)
    return repr(as_float(value) + 0.0 if kind <= DOUBLE else order_key(cell))
