"""Keeps ready the joins that read background knowledge alone, as QUARKS does by hand.

Such a join becomes a view of its own, shared by all that have it. It is kept up to date like any
other, so it stays right even if a packet does bring triples of its kind.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from fyke.model.graphs import connected
from fyke.model.views import (
    Atom,
    Computed,
    Derivation,
    Derived,
    Formula,
    Test,
    Variable,
    View,
    Views,
    bound_by,
    constants_of,
    is_set,
    mentioned_by,
    variables_in,
)
from fyke.planner.views.joins import Statistics, fan_out, order_joins
from fyke.planner.views.strata import stratify

_GROWTH = 2
"""No join is kept that is more than this many times as large as what it joins. Nor are all."""


def precompute(views: Views, background: Statistics) -> tuple[Views, list[Derived]]:
    """Gives the new views too. `background` counts only rows that no packet is expected to add to:
    those that views have from their bases, or are fixed with."""
    changing = {e.name for each in stratify(views) if not each.fixed for e in each.members}
    ready = _Ready(background, {each.name for each in views.views if is_set(each)})
    kept: list[View] = []
    for view in views.views:
        if isinstance(view, Derived) and view.name in changing:
            own = (ready.shortened(each, view) for each in view.derivations)
            view = replace(view, derivations=tuple(own))
        kept.append(view)
    added = list(ready.views.values())
    return replace(views, views=(*kept, *added)), added


class _Ready:
    def __init__(self, background: Statistics, sets: set[str]) -> None:
        self.views: dict[Hashable, Derived] = {}
        self._background, self._sets = background, sets
        self._counts: dict[str, int] = {}
        self._joined: set[Hashable] = set()
        self._room = 0.0

    def shortened(self, derivation: Derivation, view: Derived) -> Derivation:
        atoms = [each for each in derivation.atoms if not each.negated]
        known = [e for e in atoms if constants_of(e) and self._background.fan_out(e, ())]
        # A closed derivation starts with nothing to do, which a view of its joins would undo.
        if len(known) < len(atoms) and not derivation.closed:
            for group in connected(known, map(mentioned_by, known)):
                if len(group) > 1:
                    derivation = self._without(group, derivation, view)
        return derivation

    def _without(self, group: list[Atom], derivation: Derivation, view: Derived) -> Derivation:
        group = sorted(group, key=lambda each: repr((each.view, constants_of(each), each.terms)))
        bound = bound_by(*group)
        tests = [e for e in derivation.body if isinstance(e, Test) and bound >= {*mentioned_by(e)}]
        taken = {id(each) for each in (*group, *tests)}
        body = [each for each in derivation.body if id(each) not in taken]
        read = set(variables_in(*derivation.head)).union(*map(mentioned_by, body))
        variables = dict.fromkeys(each for atom in group for each in mentioned_by(atom))
        places = {each: number for number, each in enumerate(variables)}
        head = tuple(each for each in variables if each in read)
        shape = (
            tuple((e.view, *(_shape(term, places) for term in e.terms)) for e in group),
            tuple(_shape(each.formula, places) for each in tests),
            tuple(places[each] for each in head),
            view.is_set,
        )
        if shape not in self.views:
            if not self._fits(group):
                return derivation
            self._counts[view.name] = count = self._counts.get(view.name, 0) + 1
            ready = replace(derivation, head=head, body=(*group, *tests), closed=False)
            self.views[shape] = Derived(f"{view.name}/ready{count}", (ready,), view.is_set)
        # These turn most arrivals away with one lookup, which a join with the whole could not.
        guards = [
            each
            for each in group
            if each.view in self._sets and len(own := bound_by(each)) == 1 and own <= read
        ]
        whole = Atom(self.views[shape].name, head, span=group[0].span)
        return replace(derivation, body=(*body, *guards, whole))

    def _fits(self, atoms: Sequence[Atom]) -> bool:
        """If they do, their join is taken to use up its room."""
        background, size, bound, inputs = self._background, 1.0, set[Variable](), 0.0
        for atom in (atoms[number] for number in order_joins(atoms, None, background)):
            size *= fan_out(atom, bound, background)
            bound |= bound_by(atom)
            inputs += (rows := _GROWTH * background.fan_out(atom, ()))
            if (pattern := (atom.view, constants_of(atom))) not in self._joined:
                self._joined.add(pattern)
                self._room += rows
        if size > min(inputs, self._room):
            return False
        self._room -= size
        return True


def _shape(formula: Formula, places: Mapping[Variable, int]) -> Hashable:
    """The same whatever the variables are called."""
    if isinstance(formula, Computed):
        return formula.function, *(_shape(each, places) for each in formula.arguments)
    return (places[formula],) if isinstance(formula, Variable) else formula
