"""Lazy matching: while no view can change but those of packets, the circuit *sleeps*.

A derivation cannot change while one of its atoms has no row that the others could use, much as a
clause with a watched literal cannot become unit. What would end that is a packet with one of a few
terms, the *wakers*. Other packets and their expiries are taken many at a time, and joined with
nothing. A waker that turns out to match nothing costs only time.
"""

from collections.abc import Collection, Iterator
from itertools import chain
from operator import itemgetter

from fyke.model import views as v
from fyke.model.views import Atom, Cell, constants_of
from fyke.runtime.rete.views.circuit import Circuit
from fyke.runtime.rete.views.windows import Hopping

_WORTH_IT, _LONGEST_WAIT = 16, 1_024
"""In steps: a shorter sleep has the next try wait twice as long, up to the second figure."""
_LOOKS_TO_A_STEP = 16
"""So many rows may be looked at for each step that a try has waited."""
_PREDICATE = 1


class Sleep:
    """Whether the circuit sleeps, and if not, in how many steps it tries to."""

    def __init__(self) -> None:
        self.wakers: set[Cell] | None = None
        """None while the circuit is awake."""
        self.steps = 0
        """Those that have been slept through since it last woke."""
        self.until_try = self._wait = self._cost = 1
        self._search: _Search | None = None

    def try_for(self, circuit: Circuit) -> None:
        """Between two steps. A try is paid for by the steps that pass before the next."""
        if (search := self._search) is None or search.circuit is not circuit:
            search = self._search = _Search(circuit)
        self.wakers = search.wakers(self._wait * _LOOKS_TO_A_STEP)
        self._wait = min(2 * self._wait, _LONGEST_WAIT)
        self._cost = 1 + search.looks // _LOOKS_TO_A_STEP
        self.until_try = max(self._wait, self._cost)

    def end(self) -> None:
        if self.steps >= max(_WORTH_IT, self._cost):
            self.until_try = self._wait = 2
        self.wakers, self.steps = None, 0


class _Watched:
    """An atom, with the rows that it matches."""

    __slots__ = ("atom", "fixed", "is_streamed", "live", "signs")

    def __init__(self, atom: Atom, circuit: Circuit) -> None:
        relation, constants = circuit.relations[atom.view], constants_of(atom)
        self.atom, self.is_streamed = atom, atom.view in circuit.inlets
        self.live = relation.alpha(constants).rows
        self.fixed = relation.table.base.having(constants) if relation.table.base else ()
        self.signs: list[Cell] = []
        """What a packet must have to give it a row. A subject or an object is the rarer."""
        if self.is_streamed and constants:
            self.signs.append(min(constants, key=lambda each: each[0] == _PREDICATE)[1])

    def size(self) -> int:
        return len(self.live) + len(self.fixed)

    def is_still(self) -> bool:
        """Whether its rows stay as they are, until a packet has one of its signs."""
        return not self.is_streamed or (bool(self.signs) and not self.live)

    def cells(self, column: int) -> Iterator[Cell]:
        return map(itemgetter(column), chain(self.live, self.fixed))


class _Search:
    """Looks for wakers: for each derivation that reads packets, terms that it cannot do without."""

    def __init__(self, circuit: Circuit) -> None:
        self.circuit, self.looks = circuit, 0
        views, inlets = circuit.views.values(), circuit.inlets
        self._is_hopeless = (
            bool(circuit.clocks)
            or any(isinstance(e, Hopping) or e.watchers for e in circuit.windows.values())
            or any(each.outlet.view in inlets for each in circuit.answers.values())
            or any(isinstance(e, v.Grouped | v.Sliced) and e.source in inlets for e in views)
        )
        self._derivations = [
            [_Watched(atom, circuit) for atom in each.atoms]
            for view in (() if self._is_hopeless else views)
            for each in (view.derivations if isinstance(view, v.Derived) else ())
            if any(atom.view in inlets for atom in each.atoms)
        ]

    def wakers(self, few: int) -> set[Cell] | None:
        """Atoms with more rows than `few` are left alone."""
        self.looks = len(self.circuit.views)
        if self._is_hopeless:
            return None
        wakers: set[Cell] = set()
        for atoms in self._derivations:
            if (own := self._of(atoms, few)) is None:
                return None
            wakers.update(own)
        return wakers

    def _of(self, atoms: list[_Watched], few: int) -> Collection[Cell] | None:
        self.looks += len(atoms) * 4
        if all(map(_Watched.is_still, atoms)):
            return [cell for each in atoms for cell in each.signs]
        small = [each for each in atoms if not each.atom.negated and each.size() <= few]
        small.sort(key=_Watched.size)
        for guard in filter(_Watched.is_still, small):
            if not guard.size():
                return guard.signs
            for other in small:
                if not other.is_still() and (cells := self._keeping_apart(guard, other)):
                    return [*cells, *guard.signs]
        return None

    def _keeping_apart(self, guard: _Watched, other: _Watched) -> set[Cell] | None:
        """The guard's cells for some variable, if no row of the other has one of them there."""
        for column, term in enumerate(other.atom.terms):
            if isinstance(term, v.Variable) and term in guard.atom.terms:
                cells = set(guard.cells(guard.atom.terms.index(term)))
                self.looks += guard.size() + other.size()
                if cells.isdisjoint(other.cells(column)):
                    return cells
        return None
