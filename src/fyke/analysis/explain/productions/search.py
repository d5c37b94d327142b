"""Tries a production's elements on the objects as they are, and finds the way that fails least.

Facts that have gone, or were turned away, are tried too: that is then what is wrong with them.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from fyke.analysis.explain.productions.chronicle import Chronicle, Version
from fyke.analysis.explain.productions.grounds import instant
from fyke.analysis.explain.productions.wishes import Wishes
from fyke.model import productions as p
from fyke.model.productions import Element, Row
from fyke.runtime.rete.productions.handles import Handle, message_of

_CANDIDATES = 24
"""Of each sort: with the row's key, with a value of its facts, and the newest."""
_BEAM, _LEAST = 40, 4
_HALVING = 25_000
"""With each so many facts that it has tried, it tries half as many, down to `_LEAST`."""
_STRANGER, _MISSING = 3, 4
"""What it costs that a partner has another key, or that there is none. A failed test costs 2."""


class Fault(NamedTuple):
    kind: str
    element: Element
    row: Row
    """With the element's own slots, if it has a fact."""
    check: p.Check | None = None
    handle: Handle | None = None
    error: str = ""


class Trial(NamedTuple):
    row: Row
    picks: tuple[Handle, ...] = ()
    faults: tuple[Fault, ...] = ()
    cost: int = 0
    gap: float = 0.0
    met: frozenset[str] = frozenset()
    reach: int = 0
    """How many elements it has got past."""
    is_over: bool = False
    """Whether the later elements cannot be tried."""
    is_stale: bool = False
    """Whether it has an event that the engine has freed, and so perhaps that one's partners too."""

    @property
    def rank(self) -> tuple[int, int, float]:
        return -len(self.met), self.cost, self.gap


class Search:
    def __init__(self, chronicle: Chronicle, wishes: Wishes) -> None:
        self._chronicle, self._wishes = chronicle, wishes
        self._by_type: dict[str, dict[Handle, None]] = defaultdict(dict)
        self._by_value: dict[tuple[str, Hashable], dict[Handle, None]] = defaultdict(dict)
        self.outsiders: dict[Handle, tuple[Version, str]] = {}
        """Those that the rules never saw, each with what became of it."""
        self._passed: set[tuple[int, Handle]] = set()
        """A fact that passed a pattern until it was modified is best explained as it was then."""
        self.wished: list[Handle] = []
        self.work = 0
        self.is_partial = False
        """Whether some pattern had more facts than were tried."""

    def version_of(self, handle: Handle) -> Version:
        own = self.outsiders.get(handle)
        return own[0] if own else self._chronicle.current[handle]

    def file(self, handle: Handle) -> None:
        version = self.version_of(handle)
        for name in (version.kind.name, *version.kind.supertypes):
            self._by_type[name][handle] = None
            for value in _scalars(version):
                self._by_value[name, value][handle] = None

    def akin(self, name: str, handles: Iterable[Handle]) -> Iterator[Handle]:
        """Facts of the type that have a value of these: the rarest values, and newest, first."""
        values = dict.fromkeys(v for each in handles for v in _scalars(self.version_of(each)))
        buckets = filter(None, (self._by_value.get((name, each)) for each in values))
        return chain.from_iterable(map(reversed, sorted(buckets, key=len)))

    def nearest(
        self, elements: Sequence[Element], pins: Mapping[int, Handle], row: Row = ()
    ) -> Trial:
        """`pins` are the facts that some patterns must have, by their positions."""
        beam = [Trial(row)]
        for position, element in enumerate(elements):
            further = [each for each in beam if each.is_over]
            later = elements[position + 1 :]
            untried = sum(_MISSING if isinstance(each, p.Match) else 2 for each in later)
            for trial in (each for each in beam if not each.is_over):
                further += (
                    each._replace(cost=each.cost + untried)
                    if each.is_over
                    else each._replace(reach=position + 1)
                    for each in self._extended(element, trial, pins.get(position), pins.values())
                )
            self.work += len(further)
            beam = sorted(further, key=lambda each: each.rank)[: self._most(_BEAM)]
        return beam[0]

    def _most(self, at_first: int) -> int:
        return max(_LEAST, at_first >> (self.work // _HALVING))

    def _extended(
        self, element: Element, trial: Trial, pin: Handle | None, pins: Iterable[Handle]
    ) -> list[Trial]:
        if not isinstance(element, p.Match):
            return self._computed(element, trial)
        if handles := [pin] if pin else self._candidates(element, trial, pins):
            trials = [self._joined(element, trial, each) for each in handles]
            # However little else is wrong with a stranger, it is not the partner that was meant.
            return [each for each in trials if not each.is_over] or trials
        return [_failed(trial, [Fault("missing", element, trial.row)], _MISSING, is_over=True)]

    def _candidates(self, match: p.Match, trial: Trial, pins: Iterable[Handle]) -> list[Handle]:
        every, most = self._by_type.get(match.type, {}), self._most(_CANDIDATES)
        if len(every) <= most:
            return list(reversed(every))
        self.is_partial, keyed = True, []
        with suppress(Exception):  # The test of the key will show the error.
            keyed = list(islice(self._chronicle.state.bucket(match, trial.row), most))
        wished = self.wished[-most:]
        akin = islice(self.akin(match.type, [*pins, *trial.picks]), most)
        newest = islice(reversed(every), most // 4)
        found = dict.fromkeys(chain(wished, akin, keyed, newest))
        return [each for each in found if each in every]

    def _joined(self, match: p.Match, trial: Trial, handle: Handle) -> Trial:
        row = trial.row + ((handle.item, handle) if match.timed else (handle.item,))
        version, faults, gap = self.version_of(handle), list[Fault](), trial.gap
        for check in match.written:
            try:
                if not check.test.function(row):
                    faults.append(Fault(_kind_of(check, match), match, row, check, handle))
                    gap += _gap(check, row)
            except Exception as error:
                if not faults:  # Else an earlier test may have been its guard.
                    faults.append(Fault("error", match, row, check, handle, message_of(error)))
        met = trial.met | self._wishes.met_by(version, match)
        trial = trial._replace(row=row, picks=(*trial.picks, handle), gap=gap, met=met)
        if all(each.kind != "filter" for each in faults):
            self._passed.add((id(match), handle))
        elif (id(match), handle) in self._passed:
            trial = trial._replace(cost=trial.cost + _MISSING)
        state = self._chronicle.state
        if version.kind.is_event and not state.has(match, handle):
            trial = trial._replace(
                is_stale=trial.is_stale or not (faults and state.store.holds(handle))
            )
        if strange := [each for each in faults if _is_key(each.check, match)]:
            return _failed(trial, strange[:1], _STRANGER + 2 * (len(faults) - 1), is_over=True)
        if kind := self._absence(match, handle, version, passes=not faults):
            faults.append(Fault(kind, match, row, None, handle))
        return _failed(trial, faults, 2 * len(faults)) if faults else trial

    def _absence(self, match: p.Match, handle: Handle, version: Version, passes: bool) -> str:
        """Why the pattern does not have the fact, its tests aside."""
        if handle in self.outsiders:
            return "late"
        if version.fate:
            return "gone"
        if handle.entry != match.entry:
            return "entry"
        if not passes or self._chronicle.state.has(match, handle):
            return ""
        if match.duration is not None or match.length is not None:
            return "window"
        return "" if version.kind.is_event else "unheard"

    def _computed(self, element: Element, trial: Trial) -> list[Trial]:
        if trial.is_stale and not isinstance(element, p.Check | p.Each):
            return [trial._replace(is_over=True)]
        row, is_test = trial.row, not element.width
        check = element if isinstance(element, p.Check) else None
        try:
            rows = self._chronicle.state.rows([element], row)
        except Exception as error:
            if trial.faults:
                return [trial._replace(is_over=True)]
            fault = Fault("error", element, row, check, None, message_of(error))
            return [_failed(trial, [fault], 2, is_over=True)]
        if rows:
            self.is_partial |= len(rows) > _BEAM
            return [trial._replace(row=each) for each in rows[:_BEAM]]
        is_blocked = isinstance(element, p.Quantified) and element.negated
        kind = "filter" if check else "blocked" if is_blocked else "missing"
        is_guard = check is not None and check.operands is None
        trial = trial._replace(gap=trial.gap + (_gap(check, row) if check else 0))
        return [_failed(trial, [Fault(kind, element, row, check)], 2, is_guard or not is_test)]


def overshoot(check: p.Check, row: Row) -> int:
    """By how much it misses its bounds in time."""
    gaps = (instant(row, e.left) - instant(row, e.right) - e.limit for e in check.bounds)
    return max(gaps, default=0)


def _failed(trial: Trial, faults: Sequence[Fault], cost: int, is_over: bool = False) -> Trial:
    return trial._replace(faults=(*trial.faults, *faults), cost=trial.cost + cost, is_over=is_over)


def _gap(check: p.Check, row: Row) -> float:
    if check.bounds:
        return overshoot(check, row) / 1e6
    return check.operands.gap(row) if check.operands else 0.0


def _is_key(check: p.Check | None, match: p.Match) -> bool:
    if not (check and match.key):
        return False
    texts = f", {match.key.own.text}, "
    return f", {check.test.text}, " in texts or f", {check.test.text.split(' == ')[-1]}, " in texts


def _kind_of(check: p.Check, match: p.Match) -> str:
    if check.bounds:
        return "bound"
    is_join = _is_key(check, match) or any(e.span == check.test.span for e in match.tests)
    return "join" if is_join else "filter"


def _scalars(version: Version) -> Iterator[Hashable]:
    return (each for each in version.values if type(each) in (str, int))
