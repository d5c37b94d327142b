"""The scene of a view: packets and background in which one of its derivations has a match."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from decimal import Decimal
from itertools import count
from typing import Any

from fyke.analysis.verify.inputs.drafts import Draft, Drafter
from fyke.model import terms
from fyke.model import views as v
from fyke.model.views import value_of

_ROOM = 24
"""Past so many atoms, no view is unfolded that has a base."""
_TRIES = 60
_FEW = 4
_SITE, _INTEGER = "http://example.org/", f"{terms.XSD}integer"
_THINGS = [terms.iri(_SITE + name) for name in "abcde"]
_LITERALS = [terms.literal(text, _INTEGER) for text in ("1", "2", "100")] + ['"a"']

_Place = tuple[bool, v.Term]
"""Whether some triples are in packets; and their stream, or else their graph."""


def scene_of_view(drafter: Drafter, derivation: v.Derivation) -> list[Draft]:
    unfolding = _Unfolding(drafter)
    unfolding.derive(derivation, [unfolding.fresh() for _ in derivation.head], 0)
    return list(unfolding.drafts())


class _Unfolding:
    """Follows atoms down to triples, and unifies their variables on the way."""

    def __init__(self, drafter: Drafter) -> None:
        views = drafter.palette.program.views
        assert views
        self._drafter, self._rng, self._numbers = drafter, drafter.rng, count()
        self._views = {each.name: each for each in views.views}
        self._same: dict[v.Variable, v.Term] = {}
        self._triples: dict[_Place, list[Sequence[v.Term]]] = defaultdict(list)
        self._formulas: list[tuple[v.Variable | None, v.Formula]] = []
        """Those of `Let`s, with their variables, and of tests."""
        self._apart: set[v.Term] = set()
        """The variables of a large group's members, which each get a value of their own."""
        self._atoms = 0

    def fresh(self) -> v.Variable:
        return v.Variable(str(next(self._numbers)))

    def derive(self, derivation: v.Derivation, row: Sequence[v.Term], depth: int) -> bool:
        """False, with nothing done, if its head cannot be that row."""
        names: dict[v.Variable, v.Variable] = defaultdict(self.fresh)

        def term(each: v.Term) -> v.Term:
            return names[each] if isinstance(each, v.Variable) else each

        def formula(each: v.Formula) -> v.Formula:
            if isinstance(each, v.Computed):
                return v.Computed(each.function, tuple(map(formula, each.arguments)))
            return term(each)

        before = dict(self._same)
        if not all(map(self._unify, map(term, derivation.head), row)):
            self._same = before
            return False
        for part in sorted(derivation.body, key=lambda each: not isinstance(each, v.Atom)):
            if not isinstance(part, v.Atom):
                variable = names[part.variable] if isinstance(part, v.Let) else None
                self._formulas.append((variable, formula(part.formula)))
            elif not part.is_demand and part.negated == (
                self._rng.random() < self._drafter.slips * (1 + 2 * part.negated) / 2
            ):
                self._want(part.view, [term(each) for each in part.terms], depth + 1)
        return True

    def drafts(self) -> Iterator[Draft]:
        rng, values = self._rng, self._values()
        for (is_live, name), triples in self._triples.items():
            rows = [[values.get(t, t) for t in map(self._root, each)] for each in triples]
            rows = [
                r
                for r in rows
                if all(isinstance(t, str) for t in r) and all(map(terms.is_iri, r[:2]))
            ]
            name = values.get(name := self._root(name), name)
            for own in [rows] if not is_live or rng.random() < 0.5 else [[each] for each in rows]:
                if own and (name is None or terms.is_iri(name)):
                    at = self._drafter.instant() if rng.random() < 0.6 else self._drafter.origin
                    kind, cells = v.PACKET if is_live else v.GRAPH, [t for r in own for t in r]
                    given = {kind.fields[0].name: name, "terms": cells}
                    yield Draft(kind, given, at, at, rng.randrange(1_000))

    def _want(self, name: str, row: Sequence[v.Term], depth: int) -> None:
        rng, self._atoms = self._rng, self._atoms + 1
        match view := self._views[name]:
            case v.Given(_, graphs, labelled):
                names = sorted(graphs, key=str) if graphs is not None else [self.fresh()]
                if names and (not labelled or self._unify(row[0], graph := rng.choice(names))):
                    self._triples[False, graph if labelled else rng.choice(names)].append(row[-3:])
            case v.Unwindowed(base=base) if base and rng.random() < 0.5:
                self._want(base, row, depth)
            case v.Unwindowed():
                self._triples[True, None].append(row)
            case v.Windowed(_, stream, extent):
                self._drafter.note(extent.size if extent.kind == "time" else None, extent.step)
                self._triples[True, stream].append(row)
            case v.Derived() if self._atoms < 4 * _ROOM and depth < 20:
                self._derived(view, row, depth)
            case v.Grouped(_, source, keys):
                atoms, size = self._atoms, self._size(name)
                for _ in range(size):
                    member = [self.fresh() for _ in range(v.width_of(source, self._views))]
                    for at, key in enumerate(keys):
                        self._unify(member[key], row[at])
                    if size > _FEW:
                        self._atoms = atoms  # Or the later members would not be unfolded.
                        self._apart.update(map(self._root, member))
                        self._apart -= set(map(self._root, row))
                    self._want(source, member, depth)
            case v.Sliced(_, source, _, offset):
                for other in (
                    row,
                    *([self.fresh() for _ in row] for _ in range(min(offset + 1, 4))),
                ):
                    self._want(source, other, depth)

    def _size(self, group: str) -> int:
        """A few members; or, once in a scene, about a number that is named where it is read."""
        derived = (each for each in self._views.values() if isinstance(each, v.Derived))
        ways = (e for own in derived for e in own.derivations)
        parts = (p for e in ways if any(a.view == group for a in e.atoms) for p in e.body)
        constants = (c for p in parts if not isinstance(p, v.Atom) for c in _constants(p.formula))
        texts = {terms.literal_parts(c).text for c in constants if terms.is_literal(c)}
        sizes = [n for n in range(_FEW, self._drafter.crowd + 1) if str(n) in texts]
        if sizes and not self._apart and self._rng.random() < 0.7:
            return self._rng.choice(sizes) + self._rng.randrange(2)
        return self._rng.randint(1, _FEW)

    def _derived(self, view: v.Derived, row: Sequence[v.Term], depth: int) -> None:
        """Recursion ends by preferring the derivations that do not read their own view."""
        rng = self._rng
        ways = rng.sample(view.derivations, len(view.derivations))
        if self._atoms > _ROOM or rng.random() < depth / 4:
            ways.sort(key=lambda way: (any(e.view == view.name for e in way.atoms), len(way.atoms)))
        is_given = view.base and rng.random() < 0.2
        if (is_given or not any(self.derive(each, row, depth) for each in ways)) and view.base:
            self._want(view.base, row, depth + 1)

    def _root(self, term: v.Term) -> v.Term:
        while isinstance(term, v.Variable) and term in self._same:
            term = self._same[term]
        return term

    def _unify(self, a: v.Term, b: v.Term) -> bool:
        a, b = self._root(a), self._root(b)
        if a != b and isinstance(a, v.Variable):
            self._same[a] = b
        elif a != b and isinstance(b, v.Variable):
            self._same[b] = a
        return self._root(a) == self._root(b)

    def _values(self) -> dict[v.Term, v.Term]:
        """Changes one variable at a time, while that makes no more tests fail."""
        rng, everything = self._rng, [v.Variable(str(n)) for n in range(next(self._numbers))]
        rows = [(name, *each[:2]) for (_, name), own in self._triples.items() for each in own]
        things = {self._root(term) for each in rows for term in each}
        constants = [c for _, each in self._formulas for c in _constants(each)]
        literals = [*_LITERALS, *(each for constant in constants for each in _around(constant))]
        free = [each for each in everything if each not in self._same]

        def draw(variable: v.Variable) -> v.Term:
            if variable in self._apart:
                is_thing, number = variable in things, variable.name
                return terms.iri(_SITE + number) if is_thing else terms.literal(number, _INTEGER)
            return rng.choice(_THINGS if variable in things or rng.random() < 0.2 else literals)

        values: dict[v.Term, v.Term] = {each: draw(each) for each in free}
        read = [self._root(e) for _, each in self._formulas for e in v.variables_in(each)]
        failing, tested = (
            self._failing(values, everything),
            [e for e in read if isinstance(e, v.Variable)],
        )
        for _ in range(_TRIES if tested and not self._drafter.slip() else 0):
            if not failing:
                break
            changed = {**values, (chosen := rng.choice(tested)): draw(chosen)}
            if (now := self._failing(changed, everything)) <= failing:
                values, failing = changed, now
        return values

    def _failing(self, values: dict[v.Term, v.Term], variables: Sequence[v.Variable]) -> int:
        match: dict[v.Variable, Any] = {e: values.get(r := self._root(e), r) for e in variables}
        failing = 0
        for variable, formula in self._formulas:
            value = None
            with suppress(Exception):  # A function may rely on what an atom, not unfolded, binds.
                value = value_of(formula, match)
            if variable:
                match |= {e: value for e in variables if self._root(e) == self._root(variable)}
            failing += not variable and value is not True
        return failing


def _constants(part: object) -> Iterator[str]:
    """A function may hold some itself."""
    if isinstance(part, str) and (terms.is_literal(part or " ") or terms.is_iri(part or " ")):
        yield part
    elif isinstance(part, tuple | frozenset):
        yield from sorted(constant for each in part for constant in _constants(each))
    elif is_dataclass(part) and not isinstance(part, v.Variable | type):
        yield from _constants(tuple(getattr(part, each.name) for each in fields(part)))


def _around(term: str) -> list[str]:
    if terms.is_literal(term):
        text, datatype, _ = terms.literal_parts(term)
        if datatype != terms.XSD_STRING:
            with suppress(ArithmeticError):
                return [terms.literal(str(Decimal(text) + by), datatype) for by in (-1, 0, 1)]
    return [term]
