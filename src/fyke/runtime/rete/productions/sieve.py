"""Finds the alpha memories that an object may pass, without testing them all."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

from fyke.model.productions import Threshold
from fyke.runtime.rete.productions.alphas import AlphaMemory
from fyke.runtime.rete.productions.handles import Handle

_FEW = 4
"""Up to this many memories are simply tested one after the other."""

_Find: TypeAlias = Callable[[Any], Sequence[AlphaMemory] | None]
_Read: TypeAlias = Callable[[Any], Any]
_Group: TypeAlias = tuple[_Read, _Find, Sequence[AlphaMemory]]
_Table: TypeAlias = dict[Hashable, list[AlphaMemory]]


class Sieve:
    """For one type and entry point. Each memory is filed under its most telling test."""

    def __init__(self, alphas: Sequence[AlphaMemory]) -> None:
        self._groups: list[_Group] = []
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
        return _found(self._groups, self._rest, item) if self._groups else self._rest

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
        tables: dict[str, tuple[_Read, _Table, list[AlphaMemory]]] = {}
        for alpha in alphas:
            if constants := alpha.match.constants:
                best = max(constants, key=lambda c: len(values[c.name]) / max(len(c.values), 1))
                _, table, members = tables.setdefault(best.name, (best.read.function, {}, []))
                members.append(alpha)
                for value in best.values:
                    table.setdefault(value, []).append(alpha)
        for read, table, members in tables.values():
            if any(sum(map(_has_only_thresholds, each)) > _FEW for each in table.values()):
                crowds = {value: _Crowd(each) for value, each in table.items()}
                self._groups.append((lambda item: item, partial(_within, read, crowds), members))
            else:
                self._groups.append((read, table.get, members))
        return [alpha for alpha in alphas if not alpha.match.constants]

    def _ladder(self, alphas: Sequence[AlphaMemory]) -> list[AlphaMemory]:
        self._groups += _ladders([alpha for alpha in alphas if alpha.match.thresholds])
        return [alpha for alpha in alphas if not alpha.match.thresholds]


class _Crowd:
    """The memories that ask for one constant. They stay in their order."""

    def __init__(self, alphas: Sequence[AlphaMemory]) -> None:
        self._place = {alpha: place for place, alpha in enumerate(alphas)}.__getitem__
        self._ladders = list(_ladders(list(filter(_has_only_thresholds, alphas))))
        self._rest = [alpha for alpha in alphas if not _has_only_thresholds(alpha)]

    def candidates(self, item: Any) -> list[AlphaMemory]:
        return sorted(_found(self._ladders, self._rest, item), key=self._place)


def _within(read: _Read, crowds: dict[Hashable, _Crowd], item: Any) -> list[AlphaMemory] | None:
    return crowd.candidates(item) if (crowd := crowds.get(read(item))) else None


def _found(groups: Sequence[_Group], rest: Sequence[AlphaMemory], item: Any) -> list[AlphaMemory]:
    found = [*rest]
    for read, find, members in groups:
        try:
            found += find(read(item)) or ()
        except Exception:  # Each has its own say on whether that is an error.
            found += members
    return found


def _ladders(alphas: Sequence[AlphaMemory]) -> Iterator[_Group]:
    """Each memory must have a threshold, and is filed under the one that fewest others have."""
    uses = Counter(each for alpha in alphas for each in alpha.match.thresholds)
    ladders: dict[tuple[str, bool], list[tuple[Threshold, AlphaMemory]]] = defaultdict(list)
    for alpha in alphas:
        choices = alpha.match.thresholds[: None if _has_only_thresholds(alpha) else 1]
        best = min(choices, key=uses.__getitem__)
        ladders[best.name, best.above].append((best, alpha))
    for (_, above), own in ladders.items():
        own.sort(key=lambda each: each[0].bound)
        rungs = [alpha for _, alpha in own]
        find = partial(_reached, [each.bound for each, _ in own], rungs, above)
        yield own[0][0].read.function, find, rungs


def _has_only_thresholds(alpha: AlphaMemory) -> bool:
    """Then whichever of them rules an object out hides no error of another filter."""
    return 0 < len(alpha.match.thresholds) == len(alpha.match.filters)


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
