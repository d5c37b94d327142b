"""Solutions as conjunctions that are not yet views. A list of bodies is their union, as a bag."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from fyke.languages.sparql.functions.logic import is_bound
from fyke.model.views import Atom, Cell, Computed, Formula, Let, Part, Term, Test, Variable

KEY = "#="
"""Starts the name of a cell that is matched as it is, so that None agrees only with None."""
_OTHER = "#'"
_MOST_CASES = 4
"""Once a join has this many cases, further variables that may be unbound are only compared."""


@dataclass(frozen=True, slots=True)
class Body:
    """The solutions of one conjunction of `parts`. Each method gives new bodies."""

    parts: tuple[Part, ...] = ()
    cells: Mapping[str, Term] = field(default_factory=dict)
    """What each of the query's variables is. One that is None, or is not here, is unbound."""
    maybe: frozenset[Variable] = frozenset()
    """Those of the parts' variables that can be None."""

    def row(self, names: Iterable[str]) -> tuple[Term, ...]:
        return tuple(map(self.cells.get, names))

    def binds(self, name: str) -> bool:
        """Whether every solution does."""
        term = self.cells.get(name)
        return term is not None and term not in self.maybe

    def adding(self, *parts: Part) -> "Body":
        return replace(self, parts=(*self.parts, *parts))

    def naming(self, cells: Mapping[str, Term], maybe: Iterable[Variable] = ()) -> "Body":
        return Body(self.parts, {**self.cells, **cells}, self.maybe.union(maybe))

    def as_demand(self) -> "Body":
        """For one that only reads a view."""
        atoms = (replace(each, is_demand=True) for each in self.parts if isinstance(each, Atom))
        return replace(self, parts=tuple(atoms))

    def keeping(self, names: Iterable[str]) -> "Body":
        return replace(self, cells={name: self.cells[name] for name in names if name in self.cells})

    def without(self, name: str) -> "Body":
        return self.keeping(each for each in self.cells if each != name)

    def requiring(self, term: Term) -> list["Body"]:
        """The solutions in which it is bound."""
        if not (isinstance(term, Variable) and term in self.maybe):
            return [] if term is None else [self]
        test = Test(Computed(is_bound, (term,)))
        return [Body((*self.parts, test), self.cells, self.maybe - {term})]

    def equating(self, one: Term, other: Term) -> list["Body"]:
        """The solutions in which both are the same cell, be that None."""
        if one == other:
            return [self]
        if not isinstance(other, Variable):
            one, other = other, one
        if not isinstance(other, Variable) or (one is None and other not in self.maybe):
            return []
        changes = {other: one}
        parts = tuple(rewritten(each, changes) for each in self.parts)
        cells = {name: one if term == other else term for name, term in self.cells.items()}
        return [Body(parts, cells, self.maybe - {other if other in self.maybe else one})]

    def identifying(self, one: Term, other: Term) -> list["Body"]:
        """The solutions in which both are bound, and to the same term."""
        if one is None or other is None:
            return []
        bound = self.requiring(one) if other in self.maybe and one in self.maybe else [self]
        return [each for body in bound for each in body.equating(one, other)]

    def agreeing(self, cells: Mapping[str, Term], fresh: Callable[[str], Variable]) -> list["Body"]:
        """The solutions that are compatible with these cells, each merged with them."""
        shared = [name for name in cells if name in self.cells]
        body = self.naming({_OTHER + n if n in shared else n: term for n, term in cells.items()})
        doubts = {name: 2 - body.binds(name) - body.binds(_OTHER + name) for name in shared}
        cases = [body]
        for name in sorted(shared, key=lambda n: (not n.startswith(KEY), doubts[n], n)):
            splits = len(cases) < _MOST_CASES
            cases = [
                e.without(_OTHER + name) for c in cases for e in _merged(c, name, splits, fresh)
            ]
        return cases


def _merged(body: Body, name: str, splits: bool, fresh: Callable[[str], Variable]) -> list[Body]:
    """Cases, in each of which a lookup has a key, stand in for comparing every pair."""
    own, other = body.row((name, _OTHER + name))
    if name.startswith(KEY) or own == other:
        return body.equating(own, other)
    if own is None or other is None:
        return [body.naming({name: other if own is None else own})]
    if not splits and not body.maybe.isdisjoint((own, other)):
        either = fresh(name)
        test = Test(Computed(are_compatible, (own, other)))
        body = body.adding(test, Let(either, Computed(first_bound, (own, other))))
        return [body.naming({name: either}, [either] if body.maybe >= {own, other} else [])]
    cases = body.identifying(own, other)
    cases += body.naming({name: other}).equating(own, None)
    return cases + [each for bound in body.equating(other, None) for each in bound.requiring(own)]


def names_in(bodies: Sequence[Body]) -> list[str]:
    return sorted({name for body in bodies for name in body.cells})


def certain_in(bodies: Sequence[Body]) -> list[str]:
    return [name for name in names_in(bodies) if all(body.binds(name) for body in bodies)]


def substituted(formula: Formula, changes: Mapping[Variable, Formula]) -> Formula:
    if isinstance(formula, Computed):
        arguments = tuple([substituted(each, changes) for each in formula.arguments])
        return Computed(formula.function, arguments)
    return changes.get(formula, formula) if isinstance(formula, Variable) else formula


def replaced(terms: Iterable[Term], changes: Mapping[Variable, Term]) -> tuple[Term, ...]:
    return tuple(changes.get(e, e) if isinstance(e, Variable) else e for e in terms)


def rewritten(part: Part, changes: Mapping[Variable, Term]) -> Part:
    if isinstance(part, Atom):
        return Atom(
            part.view, replaced(part.terms, changes), part.negated, part.span, part.is_demand
        )
    formula = substituted(part.formula, changes)
    if isinstance(part, Test):
        return Test(formula, part.span)
    if isinstance(target := changes.get(part.variable, part.variable), Variable):
        return Let(target, formula, part.span)
    return Test(Computed(operator.eq, (formula, target)), part.span)


def are_compatible(one: Cell, other: Cell) -> bool:
    return one is None or other is None or one == other


def first_bound(one: Cell, other: Cell) -> Cell:
    return other if one is None else one
