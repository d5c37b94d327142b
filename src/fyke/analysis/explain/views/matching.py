"""Matches the parts of a derivation, as the model has them, against the rows of settled views."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

from fyke.model import views as v
from fyke.model.views import Atom, Cell, Part, Row, Term, Variable
from fyke.runtime.rete.views.inspection import Inspection

Binding: TypeAlias = Mapping[Variable, Cell]


def filled(terms: Sequence[Term], binding: Binding) -> tuple[Term, ...]:
    return tuple(binding.get(each, each) if isinstance(each, Variable) else each for each in terms)


def row_of(terms: Sequence[Term], binding: Binding) -> Row:
    return tuple(binding[each] if isinstance(each, Variable) else each for each in terms)


def unified(terms: Sequence[Term], wanted: Sequence[Term], binding: Binding) -> Binding | None:
    """A variable among what is `wanted` agrees with anything, and binds nothing."""
    found = dict(binding)
    for term, cell in zip(terms, wanted, strict=False):
        if isinstance(cell, Variable):
            continue
        if (found.setdefault(term, cell) if isinstance(term, Variable) else term) != cell:
            return None
    return found


def is_ready(part: Part, binding: Binding, bound: set[Variable]) -> bool:
    """For all but a positive atom. `bound` are the variables that its body binds."""
    read = part.terms if isinstance(part, Atom) else (part.formula,)
    return all(each in binding for each in v.variables_in(*read) if each in bound)


def binds(part: Part) -> bool:
    return isinstance(part, Atom) and not part.negated


class Matcher:
    def __init__(self, rows: Inspection) -> None:
        self.rows = rows

    def rows_like(self, view: str, terms: Sequence[Term]) -> Iterator[Row]:
        """The newest first, and those of the background last."""
        base, own = self._buckets(view, terms)
        found = chain(reversed([*own]), base)
        return (row for row in found if unified(terms, row, {}) is not None)

    def extended(self, part: Part, binding: Binding) -> Iterator[Binding]:
        if isinstance(part, v.Test):
            found = binding if v.value_of(part.formula, binding) is True else None
        elif isinstance(part, v.Let):
            found = unified((part.variable,), (v.value_of(part.formula, binding),), binding)
        else:
            rows = self.rows_like(part.view, filled(part.terms, binding))
            if not part.negated:
                yield from ({**binding, **(unified(part.terms, row, {}) or {})} for row in rows)
                return
            found = binding if next(rows, None) is None else None
        if found is not None:
            yield found

    def matches(self, derivation: v.Derivation, wanted: Sequence[Term]) -> Iterator[Binding]:
        """Those that give such a row."""
        if (binding := unified(derivation.head, wanted, {})) is not None:
            yield from self._matches(derivation.body, binding, v.bound_by(*derivation.body))

    def _matches(
        self, parts: Sequence[Part], binding: Binding, bound: set[Variable]
    ) -> Iterator[Binding]:
        if not parts:
            yield binding
            return
        ready = (n for n, e in enumerate(parts) if not binds(e) and is_ready(e, binding, bound))
        if (at := next(ready, None)) is None:
            at = min(
                (self.size(each.view, filled(each.terms, binding)), n)
                for n, each in enumerate(parts)
                if isinstance(each, Atom) and not each.negated
            )[1]
        rest = (*parts[:at], *parts[at + 1 :])
        for further in self.extended(parts[at], binding):
            yield from self._matches(rest, further, bound)

    def size(self, view: str, terms: Sequence[Term]) -> int:
        return sum(map(len, self._buckets(view, terms)))

    def _buckets(self, view: str, terms: Sequence[Term]) -> tuple[Any, Any]:
        known = [(at, each) for at, each in enumerate(terms) if not isinstance(each, Variable)]
        return self.rows.having(view, tuple(at for at, _ in known), [cell for _, cell in known])
