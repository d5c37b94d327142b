"""Finds the alpha memories that an object may pass, without testing them all."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, TypeAlias

from fyke.runtime.rete.productions.alphas import AlphaMemory
from fyke.runtime.rete.productions.handles import Handle

_FEW = 4
"""Up to this many memories are simply tested one after the other."""

_Find: TypeAlias = Callable[[Any], Sequence[AlphaMemory] | None]


class Sieve:
    """For one type and entry point. Each memory is filed under its most telling test."""

    def __init__(self, alphas: Sequence[AlphaMemory]) -> None:
        self._groups: list[tuple[Callable[[Any], Any], _Find, Sequence[AlphaMemory]]] = []
        self._rest = self._ladder(self._hash(alphas)) if len(alphas) > _FEW else alphas
        self._read: Callable[[Any], Hashable] | None = None
        self._decided: dict[Hashable, list[tuple[AlphaMemory, bool]]] = {}
        self._others = [(each, _is_free(each, 0)) for each in self._rest]
        """Each memory that may be passed, and whether it surely is; by what `_read` gives."""
        if len(alphas) <= _FEW:
            self._decide(alphas)

    def file(self, handle: Handle) -> None:
        """Adds a new fact to the memories that it passes."""
        found = self._others
        try:
            if self._read:
                found = self._decided.get(self._read(handle.item), found)
            elif self._groups:
                found = [(each, False) for each in self.candidates(handle.item)]
        except Exception:  # Each has its own say on whether that is an error.
            found = [(each, False) for each in self._rest]
        for alpha, is_sure in found:
            if is_sure or alpha.passes(handle):
                alpha.add(handle)

    def candidates(self, item: Any) -> Sequence[AlphaMemory]:
        if not self._groups:
            return self._rest
        found = [*self._rest]
        for read, find, members in self._groups:
            try:
                found += find(read(item)) or ()
            except Exception:  # Each has its own say on whether that is an error.
                found += members
        return found

    def _decide(self, alphas: Sequence[AlphaMemory]) -> None:
        """Reads once what several test first. They stay in their order."""
        firsts = {each: each.match.constants[0] for each in alphas if each.match.constants}
        if not firsts:
            return
        chosen = next(iter(firsts.values()))
        values = {each: c.values for each, c in firsts.items() if c.name == chosen.name}
        self._read = chosen.read.function
        self._others = [each for each in self._others if each[0] not in values]
        for value in set[Hashable]().union(*values.values()):
            own = (each for each in alphas if each not in values or value in values[each])
            self._decided[value] = [(each, _is_free(each, each in values)) for each in own]

    def _hash(self, alphas: Sequence[AlphaMemory]) -> list[AlphaMemory]:
        values: dict[str, set[Hashable]] = defaultdict(set)
        for constant in (each for alpha in alphas for each in alpha.match.constants):
            values[constant.name] |= constant.values
        tables: dict[str, tuple[dict[Hashable, list[AlphaMemory]], list[AlphaMemory]]] = {}
        for alpha in alphas:
            if constants := alpha.match.constants:
                best = max(constants, key=lambda c: len(values[c.name]) / max(len(c.values), 1))
                if best.name not in tables:
                    table, members = tables[best.name] = {}, []
                    self._groups.append((best.read.function, table.get, members))
                table, members = tables[best.name]
                members.append(alpha)
                for value in best.values:
                    table.setdefault(value, []).append(alpha)
        return [alpha for alpha in alphas if not alpha.match.constants]

    def _ladder(self, alphas: Sequence[AlphaMemory]) -> list[AlphaMemory]:
        ladders: dict[tuple[str, bool], list[AlphaMemory]] = defaultdict(list)
        for alpha in alphas:
            for threshold in alpha.match.thresholds[:1]:
                ladders[threshold.name, threshold.above].append(alpha)
        for (_, above), rungs in ladders.items():
            rungs.sort(key=lambda alpha: alpha.match.thresholds[0].bound)
            bounds = [alpha.match.thresholds[0].bound for alpha in rungs]
            read = rungs[0].match.thresholds[0].read.function
            self._groups.append((read, partial(_reached, bounds, rungs, above), rungs))
        return [alpha for alpha in alphas if not alpha.match.thresholds]


def _is_free(alpha: AlphaMemory, passed: int) -> bool:
    """Whether it has no test beyond so many constants."""
    return len(alpha.match.constants) == passed and not alpha.match.filters


def _reached(
    bounds: Sequence[float], rungs: Sequence[AlphaMemory], above: bool, value: Any
) -> Sequence[AlphaMemory]:
    if value is None:
        return ()
    if type(value) is not int:  # A decimal 1.1 is less than the float 1.1, yet may count as equal.
        value = float(value + 0)
    return rungs[: bisect_right(bounds, value)] if above else rungs[bisect_left(bounds, value) :]
