"""Partial matches as columns of codes, and formulas on them."""

import operator
from typing import NamedTuple

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.model.views import Computed, Formula, Variable, variables_in
from fyke.runtime.batch.closure.tables import Dictionary, keys_in
from fyke.runtime.batch.key_table import KeyTable, first_of_each


class Tokens(NamedTuple):
    size: int
    columns: dict[Variable, Ints]

    def take(self, rows: Ints) -> "Tokens":
        return Tokens(len(rows), {name: each[rows] for name, each in self.columns.items()})

    def where(self, kept: Mask) -> "Tokens":
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def values(self, formula: Formula, dictionary: Dictionary) -> Ints:
        """A formula is worked out once for each distinct tuple of what it reads."""
        if isinstance(formula, Variable):
            return self.columns[formula]
        if not isinstance(formula, Computed):
            return np.full(self.size, dictionary.codes[formula])
        codes, results = self._results(formula, dictionary)
        return dictionary.encode(results)[codes]

    def passing(self, formula: Formula, dictionary: Dictionary) -> Mask:
        if _compares_cells(formula):
            assert isinstance(formula, Computed)
            each = self.passing if formula.function is operator.or_ else self.values
            return np.asarray(formula.function(*(each(e, dictionary) for e in formula.arguments)))
        codes, results = self._results(formula, dictionary)
        return np.array([each is True for each in results], np.bool_)[codes]

    def _results(self, formula: Formula, dictionary: Dictionary) -> tuple[Ints, list[object]]:
        read = list(dict.fromkeys(variables_in(formula)))
        codes = KeyTable().codes(keys_in([self.columns[e] for e in read], self.size), add=True)
        firsts = first_of_each(codes, 0)
        cells = {each: dictionary.decode(self.columns[each][firsts]) for each in read}

        def results(part: Formula) -> list[object]:
            if isinstance(part, Variable):
                return cells[part]
            if not isinstance(part, Computed):
                return [part] * len(firsts)
            if not part.arguments:
                return [part.function()] * len(firsts)
            return list(map(part.function, *map(results, part.arguments)))

        return codes, results(formula)


def _compares_cells(formula: Formula) -> bool:
    """Such a formula means the same on codes."""
    if not isinstance(formula, Computed):
        return False
    if formula.function is operator.or_:
        return all(map(_compares_cells, formula.arguments))
    is_plain = not any(isinstance(each, Computed) for each in formula.arguments)
    return is_plain and formula.function in (operator.eq, operator.ne)
