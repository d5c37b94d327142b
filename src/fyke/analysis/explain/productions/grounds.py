"""What a match rests on, read at its own moment. Facts are given by the numbers of versions."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from fyke.analysis.explain.answers import Condition
from fyke.analysis.explain.places import condition_at
from fyke.analysis.explain.productions.chronicle import Chronicle
from fyke.analysis.explain.trees import MOST_MEMBERS
from fyke.analysis.explain.words import value_text
from fyke.model import productions as p
from fyke.model.productions import Element, Row
from fyke.model.prose import counted
from fyke.model.times import EARLIEST
from fyke.model.types import Value

_DEEPEST_CALL = 25


class Ground(NamedTuple):
    kind: str
    text: str = ""
    variable: str | None = None
    version: int | None = None
    """For a fact."""
    because: Sequence["Ground"] = ()
    omitted: int = 0
    type: str | None = None
    stretch: tuple[int | None, int | None] = (None, None)
    """The time that it looked at, if it is about events."""

    def facts(self) -> Iterator["Ground"]:
        if self.version is not None:
            yield self
        for each in self.because:
            yield from each.facts()


def placed(elements: Sequence[Element], start: int = 0) -> Iterator[tuple[Element, int]]:
    """Each with its first slot."""
    for element in elements:
        yield element, start
        start += element.width


def instant(row: Row, at: p.Instant) -> int:
    return int(getattr(row[at[0] + 1], at[1]))


def condition_of(check: p.Check, row: Row) -> Condition:
    values = check.operands.values(row) if check.operands else {}
    return condition_at(check.test.span, check.test.text, values)


def conditions_of(elements: Sequence[Element], row: Row) -> Iterator[Condition]:
    for element, slot in placed(elements):
        checks = element.written if isinstance(element, p.Match) else (element,)
        if written := [e for e in checks if isinstance(e, p.Check) and e.operands]:
            yield from (condition_of(each, row[: slot + element.width]) for each in written)
        elif not isinstance(element, p.Check):
            yield whole(element)


def whole(element: Element) -> Condition:
    """The element as it was written."""
    match element:
        case p.Accumulate(start=code) | p.Each(code) | p.Ask(arguments=code) | p.Check(code):
            return condition_at(code.span, code.text, {})
    return condition_at(element.span, element.text, {})


def is_forall(element: p.Quantified) -> bool:
    return element.text.startswith("forall")


class Grounds:
    def __init__(self, chronicle: Chronicle) -> None:
        self._chronicle, self._state = chronicle, chronicle.state
        self._calls: set[Hashable] = set()
        """Those whose proofs are under way."""
        self.work = 0

    def of(self, elements: Sequence[Element], row: Row, start: int = 0) -> list[Ground]:
        """The row has matched these elements, from slot `start` on."""
        found: list[Ground] = []
        for element, slot in placed(elements, start):
            self.work += 1
            with suppress(Exception):  # What a rule reads can have changed since, unannounced.
                found += self._of(element, row, slot)
        return found

    def _of(self, element: Element, row: Row, slot: int) -> Iterator[Ground]:
        before = row[:slot]
        if isinstance(element, p.Match):
            handle = row[slot + 1] if element.timed else self._state.store.handles.of(row[slot])
            assert handle
            version = self._chronicle.version_of(handle).number
            yield Ground("fact", variable=element.variable or None, version=version)
        elif isinstance(element, p.Each):
            yield Ground("item", f"{self._shown(row[slot])}, from {whole(element).text}")
        elif isinstance(element, p.Ask):
            yield self._goal(element, before, row[slot]) or self._call(element, row[slot], ())
        elif isinstance(element, p.Accumulate):
            text = f"{whole(element).text} gave {self._shown(row[slot])}"
            group = self._group("window", text, p.alternatives(element), before)
            yield self._timed(group, element, before)
        elif isinstance(element, p.Quantified):
            yield self._quantified(element, before)

    def _timed(self, ground: Ground, element: Element, row: Row) -> Ground:
        """Going by its first pattern."""
        match = next((e for own in p.alternatives(element) for e in own[:1]), None)
        if not isinstance(match, p.Match):
            return ground
        now, outer = self._chronicle.state.store.now, range(len(row))
        firsts = [instant(row, e.left) - e.limit for e in match.bounds if e.left[0] in outer]
        firsts += [] if match.duration is None else [now - match.duration]
        lasts = [instant(row, e.right) + e.limit for e in match.bounds if e.right[0] in outer]
        first = max(EARLIEST, *firsts) if firsts else None
        stretch = first, max(EARLIEST, min([now, *lasts])) if match.timed else None
        return ground._replace(type=match.type, stretch=stretch)

    def _quantified(self, element: p.Quantified, row: Row) -> Ground:
        text = whole(element).text
        if is_forall(element):
            ((*domain, _),) = element.alternatives
            return self._group("forall", f"{text} held", [domain], row)
        if element.negated:
            return self._timed(Ground("absent", f"{text} held: there was none"), element, row)
        found = ((e, r) for e in element.alternatives for r in self._state.rows(e, row))
        elements, witness = next(found, ((), row))
        return Ground("exists", text, because=self.of(elements, witness, len(row)))

    def _group(
        self, kind: str, text: str, branches: Sequence[Sequence[Element]], row: Row
    ) -> Ground:
        members = [(e, each) for e in branches for each in self._state.rows(e, row)]
        text += f" over {counted(len(members), 'match')}"
        omitted = max(0, len(members) - MOST_MEMBERS)
        del members[MOST_MEMBERS // 2 : MOST_MEMBERS // 2 + omitted]
        grounds = chain.from_iterable(self.of(e, each, len(row)) for e, each in members)
        return Ground(kind, text, because=list(grounds), omitted=omitted)

    def _goal(self, ask: p.Ask, row: Row, answer: Row) -> Ground | None:
        """None if each proof goes through a call that is under way."""
        if (call := (ask.query, self._state.key(answer))) in self._calls:
            return None
        if len(self._calls) == _DEEPEST_CALL:
            return self._call(ask, answer, ())._replace(omitted=1)
        self._calls.add(call)
        try:
            for elements, proof in self._state.proofs(ask, row, answer):
                grounds: list[Ground] = []
                for element, slot in placed(elements, 1):
                    if not isinstance(element, p.Ask):
                        grounds += self.of([element], proof, slot)
                    elif inner := self._goal(element, proof[:slot], proof[slot]):
                        grounds.append(inner)
                    else:
                        break
                else:
                    return self._call(ask, answer, grounds)
            return None
        finally:
            self._calls.remove(call)

    def _call(self, ask: p.Ask, answer: Row, because: Sequence[Ground]) -> Ground:
        text = f"{ask.query}({', '.join(map(self._shown, answer))})"
        return Ground("goal", text, because=because)

    def _shown(self, item: object) -> str:
        value: Value = self._state.store.model.export(list(item) if type(item) is tuple else item)
        return value_text(value)
