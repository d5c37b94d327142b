"""Matches as much of a derivation as the settled views allow, and notes what fails.

Triples that a view no longer has, or never had, are tried too: that is then what is wrong.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from fyke.analysis.explain.views.annals import Annals, Arrival
from fyke.analysis.explain.views.matching import Binding, Matcher, binds, filled, is_ready, unified
from fyke.analysis.explain.views.shapes import Shapes
from fyke.analysis.explain.views.spelling import bare
from fyke.model import views as v
from fyke.model.views import Atom, Derivation, Part, Row, Variable

_FIRST_ROWS, _LATER_ROWS, _GHOSTS = 40, 8, 3
_COSTS = {"filter": 2, "blocked": 2, "ghost": 2, "missing": 5}


class Fault(NamedTuple):
    kind: str
    part: Part
    ghost: tuple[Row, Arrival] | None = None
    age: float = 0.0
    """Of that packet, in seconds."""


class Trial(NamedTuple):
    derivation: Derivation
    binding: Binding
    found: tuple[tuple[str, Row], ...] = ()
    faults: tuple[Fault, ...] = ()
    skipped: int = 0
    """What the parts that could not be tried would cost if they failed."""

    @property
    def rank(self) -> tuple[int, int, float]:
        cost = sum(_COSTS[each.kind] for each in self.faults) + self.skipped
        tests = (each.part for each in self.faults if isinstance(each.part, v.Test))
        gap = sum(_gap(each.formula, self.binding) for each in tests)
        return cost, -len(self.found), gap + sum(each.age for each in self.faults)

    def failing(self, fault: Fault) -> "Trial":
        return self._replace(faults=(*self.faults, fault))


class Search:
    def __init__(self, shapes: Shapes, matcher: Matcher, annals: Annals, budget: int) -> None:
        self._shapes, self._matcher, self._annals = shapes, matcher, annals
        self._budget = self._left = budget
        self.is_partial = False

    def trials(self, derivation: Derivation, binding: Binding) -> list[Trial]:
        """Those that match in full too."""
        self._left, bound = self._budget, v.bound_by(*derivation.body)
        return list(self._trials(derivation.body, Trial(derivation, binding), bound))

    def _trials(self, parts: Sequence[Part], trial: Trial, bound: set[Variable]) -> Iterator[Trial]:
        self._left -= 1
        for at, part in enumerate(parts):
            if not binds(part) and is_ready(part, trial.binding, bound):
                binding = next(self._matcher.extended(part, trial.binding), None)
                if binding is None:
                    trial = trial.failing(
                        Fault("blocked" if isinstance(part, Atom) else "filter", part)
                    )
                further = trial._replace(binding=trial.binding if binding is None else binding)
                yield from self._trials((*parts[:at], *parts[at + 1 :]), further, bound)
                return
        if (chosen := self._next(parts, trial)) is None:
            yield trial._replace(
                skipped=sum(_COSTS["missing" if binds(e) else "filter"] for e in parts)
            )
            return
        atom, rest = parts[chosen], (*parts[:chosen], *parts[chosen + 1 :])
        assert isinstance(atom, Atom)
        for number, further in enumerate(self._extended(atom, trial)):
            if number and self._left <= 0:
                self.is_partial = True
                return
            yield from self._trials(rest, further, bound)

    def _next(self, parts: Sequence[Part], trial: Trial) -> int | None:
        """An atom with no row comes late, so that what it lacks is known more exactly."""
        binding, options = trial.binding, []
        is_broken = any(each.kind == "missing" for each in trial.faults)
        for at, atom in enumerate(parts):
            if isinstance(atom, Atom) and not atom.negated:
                variables = set(v.variables_in(*atom.terms))
                is_apart = bool(binding and variables) and variables.isdisjoint(binding)
                is_demanded = self._shapes.is_demanded(atom.view)
                if not ((is_demanded and trial.faults) or (is_apart and is_broken)):
                    size = self._matcher.size(atom.view, filled(atom.terms, binding))
                    options.append((is_demanded, is_apart, not size, size, at))
        return min(options)[-1] if options else None

    def _extended(self, atom: Atom, trial: Trial) -> Iterator[Trial]:
        terms, most = filled(atom.terms, trial.binding), _LATER_ROWS if trial.found else _FIRST_ROWS
        rows = list(islice(self._matcher.rows_like(atom.view, terms), most + 1))
        self.is_partial |= len(rows) > most
        for row in rows[:most]:
            found = trial.found if atom.is_demand else (*trial.found, (atom.view, row))
            yield trial._replace(binding=_bound(atom, row, trial), found=found)
        if self._shapes.is_graph(atom.view) and len(terms) == 3 and not (rows and trial.faults):
            has, past = self._matcher.rows.has, self._annals.having(terms)
            recent = islice(past, 4 * most)
            ghosts = (each for each in recent if not has(atom.view, each[0]))
            for row, arrival in islice(ghosts, _GHOSTS):
                further = trial._replace(binding=_bound(atom, row, trial))
                age = (self._annals.state.clock - arrival.time) / 1e6
                yield further.failing(Fault("ghost", atom, (row, arrival), age))
        if not (rows or atom.is_demand):
            yield trial.failing(Fault("missing", atom))


def _bound(atom: Atom, row: Row, trial: Trial) -> Binding:
    return unified(atom.terms, row, trial.binding) or trial.binding


def _leaves(formula: v.Formula) -> Iterator[v.Term]:
    if isinstance(formula, v.Computed):
        for each in formula.arguments:
            yield from _leaves(each)
    else:
        yield formula


def _gap(formula: v.Formula, binding: Binding) -> float:
    """How far apart they are, if it reads just two numbers."""
    cells = filled(list(_leaves(formula)), binding)
    with suppress(ValueError):
        one, other = (float(n) for each in cells if isinstance(each, str) and (n := bare(each)))
        return abs(one - other)
    return 0.0
