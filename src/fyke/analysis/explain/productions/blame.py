"""Puts what failed in a trial of `search` into words, while its objects are still as they were."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from fyke.analysis.explain.answers import Miss, Reason
from fyke.analysis.explain.productions.chronicle import Chronicle, Version
from fyke.analysis.explain.productions.grounds import (
    Ground,
    Grounds,
    condition_of,
    is_forall,
    placed,
    whole,
)
from fyke.analysis.explain.productions.search import Fault, Search, Trial, overshoot
from fyke.analysis.explain.words import id_text, time_text, values_text
from fyke.model import productions as p
from fyke.model.objects import DEFAULT_ENTRY
from fyke.model.productions import Element
from fyke.model.prose import listed
from fyke.model.times import format_duration
from fyke.model.types import Value

_EQUALITY = re.compile(r"(\w+) ?== ?(.+)")
_MOST_SHOWN = 8
"""Of the facts behind one element."""


class Blamed(NamedTuple):
    miss: Miss
    sought: tuple[str, Mapping[str, Value]] | None = None
    """The type and some values of the fact that it lacks, which a rule might have made."""


class Blame:
    def __init__(
        self, chronicle: Chronicle, search: Search, show: Callable[[Version], Reason]
    ) -> None:
        self._chronicle, self._search, self._show = chronicle, search, show

    def of(self, elements: Sequence[Element], trial: Trial, start: int = 0) -> Blamed:
        """With no fault, the miss has only its facts."""
        facts = self._facts(elements, trial, start)
        if not trial.faults:
            return Blamed(Miss("", "", facts))
        first, *others = map(self._fault, trial.faults)
        facts += tuple(fact for each in (first, *others) for fact in each.miss.facts)
        also = tuple(replace(each.miss, facts=()) for each in others)
        sought = next(filter(None, (each.sought for each in (first, *others))), None)
        return Blamed(replace(first.miss, facts=facts, also=also), sought)

    def _facts(self, elements: Sequence[Element], trial: Trial, start: int) -> tuple[Reason, ...]:
        matches = [each for each in elements if isinstance(each, p.Match)]
        found = [
            replace(self._show(self._search.version_of(handle)), variable=match.variable or None)
            for match, handle in zip(matches, trial.picks, strict=False)
        ]
        for element, slot in placed(elements[: trial.reach], start):
            if isinstance(element, p.Accumulate | p.Each):
                for ground in Grounds(self._chronicle).of([element], trial.row, slot):
                    members = self._shown([ground])
                    found.append(Reason(ground.kind, ground.text, because=members))
        return tuple(found)

    def _shown(self, grounds: Sequence[Ground]) -> tuple[Reason, ...]:
        versions, facts = self._chronicle.versions, (f for each in grounds for f in each.facts())
        return tuple(
            replace(self._show(versions[each.version or 0]), variable=each.variable)
            for each in facts
        )

    def _fault(self, fault: Fault) -> Blamed:
        element, check, row = fault.element, fault.check, fault.row
        if check:
            return self._test(fault, check)
        condition = whole(element)
        if fault.error:
            text = f"{condition.text} raised {fault.error}"
        elif isinstance(element, p.Quantified):
            return self._quantified(element, row)
        elif not isinstance(element, p.Match):
            is_call = isinstance(element, p.Ask)
            text = (
                f"{condition.text} had no answer"
                if is_call
                else f"nothing came from {condition.text}"
            )
        elif fault.handle:
            text = self._absence(fault, element)
        else:
            miss = Miss("missing", f"there was no {element.type}", condition=condition)
            return Blamed(miss, _sought(element, (*row, *[None] * element.width)))
        is_revised = fault.kind == "late" and not text.endswith("late")
        return Blamed(Miss("retracted" if is_revised else fault.kind, text, condition=condition))

    def _test(self, fault: Fault, check: p.Check) -> Blamed:
        element, condition = fault.element, condition_of(check, fault.row)
        values = f": {values_text(condition.values)}" * bool(condition.values)
        if fault.error:
            text = f"{condition.text} raised {fault.error}"
        elif check.bounds:
            excess = format_duration(overshoot(check, fault.row))
            text = f"{condition.text} is false: it misses the bound by {excess}"
        elif check.operands:
            text = f"{condition.text} is false{values}"
        else:
            text = f"{condition.text} has no value that fits"
        is_stranger = fault.kind == "join" and _EQUALITY.fullmatch(condition.text)
        sought = None
        if is_stranger and isinstance(element, p.Match):
            sought = _sought(element, fault.row)
        return Blamed(Miss(fault.kind, text, condition=condition), sought)

    def _absence(self, fault: Fault, match: p.Match) -> str:
        handle = fault.handle
        assert handle
        version = self._search.version_of(handle)
        name = _name(version.kind.name, version.fact.id)
        if fault.kind == "late":
            return f"{name} was {self._search.outsiders[handle][1]}"
        if fault.kind == "gone":
            return f"{name} was gone by then: {version.fate}"
        if fault.kind == "entry":
            came, read = (
                "the default entry point" if each == DEFAULT_ENTRY else f"entry point {each!r}"
                for each in (handle.entry, match.entry)
            )
            return f"{name} came through {came}, and the pattern reads {read}"
        if fault.kind == "unheard":
            return f"{name} was changed with no modify that this pattern listens to"
        if match.duration is not None and handle.start + match.duration <= self._chronicle.clock:
            left = time_text(handle.start + match.duration)
            return f"{name} had left the window of {format_duration(match.duration)}, at {left}"
        return f"{name} was no longer among the newest {match.length}"

    def _quantified(self, element: p.Quantified, row: p.Row) -> Blamed:
        condition, state = whole(element), self._chronicle.state
        if not element.negated:
            inner = self._inner(element.alternatives, row)
            text = f"{condition.text} found none"
            because = (inner.miss,) if inner.miss.kind else ()
            return Blamed(Miss("missing", text, (), condition, because=because), inner.sought)
        elements, witness = next((e, r) for e in element.alternatives for r in state.rows(e, row))
        because = ()
        if is_forall(element):
            *domain, proof = elements
            elements, inner = tuple(domain), self._inner(p.alternatives(proof), witness)
            because = (inner.miss,) if inner.miss.kind else ()
        grounds = Grounds(self._chronicle).of(elements, witness, len(row))
        facts = self._shown(grounds)[:_MOST_SHOWN]
        names = [_name(e.type or "", e.id or "") for e in facts] or [e.text for e in grounds]
        culprits = listed(names or [condition.text])
        text = f"forall fails for {culprits}" if is_forall(element) else f"blocked by {culprits}"
        return Blamed(Miss("blocked", text, facts, condition, because=because))

    def _inner(self, alternatives: Sequence[Sequence[Element]], row: p.Row) -> Blamed:
        trials = ((self._search.nearest(each, {}, row), each) for each in alternatives)
        trial, elements = min(trials, key=lambda each: each[0].rank[1:])
        return self.of(elements, trial, len(row))


def _name(kind: str, id: str) -> str:
    return f"{kind} {id_text(id)}"


def _sought(match: p.Match, row: p.Row) -> tuple[str, Mapping[str, Value]]:
    values: dict[str, Value] = {}
    for check in match.written:
        if (found := _EQUALITY.fullmatch(check.test.text)) and check.operands:
            read = check.operands.values(row)
            values |= {found[1]: read[found[2]]} if found[2] in read else {}
    return match.type, values
