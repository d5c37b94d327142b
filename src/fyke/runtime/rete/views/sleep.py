"""Lazy matching: while no view can change but those of packets, the circuit *sleeps*.

A derivation cannot change while one of its atoms has no row that the others could use, much as a
clause with a watched literal cannot become unit. What would end that is a packet with one of a few
terms, the *wakers*. Other packets and their expiries are taken many at a time, and joined with
nothing. A waker that turns out to match nothing costs only time.
"""

from collections.abc import Collection, Iterator
from operator import itemgetter

from fyke.model import views as v
from fyke.model.views import Atom, Cell, Row, constants_of
from fyke.runtime.rete.views.circuit import Circuit
from fyke.runtime.rete.views.windows import Hopping

_WORTH_IT, _LONGEST_WAIT = 16, 1_024
"""In steps: a shorter sleep has the next try wait twice as long, up to the second figure."""
_LOOKS_TO_A_STEP = 16
"""So many rows may be looked at for each step that a try has waited."""
_PREDICATE = 1


class Sleep:
    def __init__(self) -> None:
        self.wakers: set[Cell] | None = None
        """None while the circuit is awake."""
        self.steps = 0
        """Those that have been slept through since it last woke."""
        self.until_try = self._wait = self._cost = 1

    def try_for(self, circuit: Circuit) -> None:
        """Between two steps. A try is paid for by the steps that pass before the next."""
        search = _Search(circuit, self._wait * _LOOKS_TO_A_STEP)
        self.wakers, self._wait = search.wakers(), min(2 * self._wait, _LONGEST_WAIT)
        self._cost = 1 + search.looks // _LOOKS_TO_A_STEP
        self.until_try = max(self._wait, self._cost)

    def end(self) -> None:
        if self.steps >= max(_WORTH_IT, self._cost):
            self.until_try = self._wait = 2
        self.wakers, self.steps = None, 0


class _Search:
    def __init__(self, circuit: Circuit, few: int) -> None:
        """Atoms with more rows than `few` are left alone."""
        self._circuit, self._relations, self._inlets = circuit, circuit.relations, circuit.inlets
        self._few, self.looks = few, len(circuit.views)

    def wakers(self) -> set[Cell] | None:
        circuit, inlets = self._circuit, self._inlets
        if (
            circuit.clocks
            or any(isinstance(e, Hopping) or e.watchers for e in circuit.windows.values())
            or any(each.outlet.view in inlets for each in circuit.answers.values())
        ):
            return None
        wakers: set[Cell] = set()
        for view in circuit.views.values():
            if isinstance(view, v.Grouped | v.Sliced) and view.source in inlets:
                return None
            for derivation in view.derivations if isinstance(view, v.Derived) else ():
                if (own := self._of(derivation.atoms)) is None:
                    return None
                wakers.update(own)
        return wakers

    def _of(self, atoms: list[Atom]) -> Collection[Cell] | None:
        self.looks += len(atoms) * 4
        streamed = [each for each in atoms if each.view in self._inlets]
        if all(self._is_still(each) for each in streamed):
            return [cell for each in streamed for cell in self._signs(each)]
        sized = sorted(((self._size(e), e) for e in atoms if not e.negated), key=itemgetter(0))
        small = [(size, each, self._is_still(each)) for size, each in sized if size <= self._few]
        for size, guard, _ in filter(itemgetter(2), small):
            if not size:
                return self._signs(guard)
            for _, atom, is_still in small:
                if not is_still and (cells := self._keeping_apart(guard, atom)):
                    return [*cells, *self._signs(guard)]
        return None

    def _is_still(self, atom: Atom) -> bool:
        """Whether its rows stay as they are, until a packet has one of its `_signs`."""
        if atom.view not in self._inlets:
            return True
        return bool(constants := constants_of(atom)) and not self._live(atom, constants)

    def _signs(self, atom: Atom) -> list[Cell]:
        """A subject or an object is rarer than a predicate."""
        if atom.view not in self._inlets:
            return []
        return [min(constants_of(atom), key=lambda each: each[0] == _PREDICATE)[1]]

    def _keeping_apart(self, guard: Atom, atom: Atom) -> set[Cell] | None:
        """The guard's cells for some variable, if no row of the atom has one of them there."""
        for column, term in enumerate(atom.terms):
            if isinstance(term, v.Variable) and term in guard.terms:
                at = guard.terms.index(term)
                cells = {row[at] for row in self._rows(guard)}
                self.looks += self._size(guard) + self._size(atom)
                if not any(row[column] in cells for row in self._rows(atom)):
                    return cells
        return None

    def _size(self, atom: Atom) -> int:
        return sum(map(len, self._parts(atom)))

    def _rows(self, atom: Atom) -> Iterator[Row]:
        return (row for part in self._parts(atom) for row in part)

    def _parts(self, atom: Atom) -> tuple[Collection[Row], Collection[Row]]:
        constants, base = constants_of(atom), self._relations[atom.view].table.base
        return self._live(atom, constants), base.having(constants) if base else ()

    def _live(self, atom: Atom, constants: tuple[tuple[int, Cell], ...]) -> Collection[Row]:
        return self._relations[atom.view].alpha(constants).rows
