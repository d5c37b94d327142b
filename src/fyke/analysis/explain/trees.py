"""Builds the tree behind a fact, across kinds of rule. Its depth and its size are bounded."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from fyke.analysis.explain.answers import Reason, SourcePlace
from fyke.analysis.explain.words import fact_text, id_text, interval_text
from fyke.model.changes import ChangeRow
from fyke.model.steps import Fact
from fyke.model.times import to_datetime
from fyke.model.types import FactType, Value

if TYPE_CHECKING:
    from fyke.analysis.explain.replay import Replay

_DEEPEST = 60
"""Well within what Python's stack, and a reader of JSON, can take."""
_MOST_RESULTS = 5_000
MOST_MEMBERS = 1_000
"""Of one group of an accumulate or a query."""


class Tree:
    def __init__(self, replay: "Replay") -> None:
        self._replay = replay
        self._explained: set[Hashable] = set()
        self._depth = 0

    def of(self, fact: Fact, variable: str | None = None) -> Reason:
        """The fact with all that it rests on. One that is met again is not explained again."""
        return replace(self.made(fact.id, fact) or self.leaf(fact), variable=variable)

    def made(self, id: str, fact: Fact | None = None) -> Reason | None:
        """None if no rule made it in the past."""
        key = fact or id
        is_cut = self._depth >= _DEEPEST or len(self._explained) >= _MOST_RESULTS
        if fact and (key in self._explained or (is_cut and id in self._replay.journal.results)):
            note = "explained above" if key in self._explained else f"ask why {id_text(id)}"
            return replace(self.leaf(fact), kind="result", note=note)
        self._explained.add(key)
        self._depth += 1
        try:
            reasons = (each.why(id, fact, self) for each in self._replay.explainers)
            found = next(filter(None, reasons), None)
        finally:
            self._depth -= 1
        if found is None:
            self._explained.remove(key)
        return found

    def leaf(self, fact: Fact, variable: str | None = None) -> Reason:
        """The fact alone, and where it was read."""
        replay = self._replay
        kinds = (era.program.types.get(fact.type) for era in reversed(replay.eras))
        fitting = (each for each in kinds if each and len(each.fields) == len(fact.values))
        kind = next(fitting, None) or FactType(fact.type, ())
        data = {each.name: value for each, value in zip(kind.fields, fact.values, strict=False)}
        if isinstance(fact.subject, dict) and not data:
            data = dict(fact.subject)
        place = replay.recording.place_of(fact)
        source = SourcePlace(*place) if place else None
        return replace(shown(kind, fact.id, data, fact.start, fact.end, source), variable=variable)


def shown(
    kind: FactType,
    id: str,
    data: Mapping[str, Value],
    start: int | None = None,
    end: int | None = None,
    source: SourcePlace | None = None,
) -> Reason:
    text, marks = fact_text(kind, data), [id_text(id)]
    if end is not None:
        text += " " + interval_text(end if start is None else start, end)
    if source:
        place = f"{source.name}:{source.position}"
        marks = [place] if place.endswith(id) and ":" in id else [*marks, place]
    first, last = (None if each is None else to_datetime(each) for each in (start, end))
    text = f"{text}  [{', '.join(marks)}]"
    return Reason("fact", text, None, id, kind.name, first, last, data, source=source)


def shown_row(row: ChangeRow) -> Reason:
    data = {each.name: value for each, value in zip(row.type.fields, row.values, strict=False)}
    return replace(shown(row.type, row.id, data, row.start, row.end), kind="result")
