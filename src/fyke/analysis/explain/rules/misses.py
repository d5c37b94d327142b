"""Chooses a few of the misses that a search found, and puts them into words."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from typing import TYPE_CHECKING

from fyke.analysis.explain.answers import Miss, Reason
from fyke.analysis.explain.journal import Known
from fyke.analysis.explain.rules.causes import cause, window_reason
from fyke.analysis.explain.rules.flaws import Flaw, told
from fyke.analysis.explain.rules.lookups import Lookup
from fyke.analysis.explain.rules.reading import Reading
from fyke.analysis.explain.rules.scenes import Scene
from fyke.analysis.explain.rules.search import Near
from fyke.analysis.explain.rules.wanted import Wanted
from fyke.analysis.explain.rules.wording import values_of
from fyke.analysis.explain.trees import Tree
from fyke.analysis.explain.words import time_text, value_text, values_text
from fyke.analysis.phrases import facts_phrase, key_value
from fyke.model import expressions as e
from fyke.model.types import Value
from fyke.model.values import value_key

if TYPE_CHECKING:
    from fyke.analysis.explain.rules.explainer import Explainer

_MOST, _MOST_ALIKE = 6, 3
_MOST_LIKENED = 5_000


def chosen(found: Iterable[Near]) -> list[tuple[Near, int]]:
    """The nearest, each with how many like it are left out. One with more flaws is no rival."""
    ranked = sorted(found, key=lambda near: (round(near.cost, 9), -_newest(near)))
    shown: list[tuple[Near, Hashable]] = []
    left_out: Counter[int] = Counter()
    for near in ranked:
        if shown and _faults(near) > max(1, _faults(shown[0][0])):
            continue
        place = id(near.reading), *(f.place for f in near.flaws), near.lacking and near.lacking.var
        alike = [at for at, (_, other) in enumerate(shown) if other == place]
        facts = _orders(near)
        if any(facts <= _orders(other) for other, _ in shown):
            continue
        is_repeat = any(facts & _orders(shown[at][0]) for at in alike)
        if is_repeat or len(alike) == _MOST_ALIKE or len(shown) >= _MOST - 2 * bool(alike):
            left_out.update(alike[-1:])
        else:
            shown.append((near, place))
    return [(near, left_out[at]) for at, (near, _) in enumerate(shown)]


class Teller:
    def __init__(self, explainer: "Explainer", tree: Tree) -> None:
        self._explainer, self._tree = explainer, tree

    def miss(self, near: Near, wanted: Wanted) -> Miss:
        reading, scene = near.reading, near.scene
        parts = [self._blame(reading, each) for each in near.flaws]
        if near.lacking:
            parts.insert(0, self.lack(reading, near.lacking, scene, wanted))
        bound = [(var, scene.bound[var]) for var in reading.variables if var in scene.bound]
        bound += (each for flaw in near.flaws for each in flaw.shown)
        facts = [each for var, known in bound for each in self._facts(reading, var, known)]
        read = {var for flaw in near.flaws if flaw.test for var in flaw.test.variables}
        for var in filter(read.__contains__, reading.windows):
            facts.append(window_reason(reading, reading.windows[var], scene, self._tree, True))
        return replace(parts[0], facts=tuple(facts), also=tuple(parts[1:]))

    def lack(self, reading: Reading, lookup: Lookup, scene: Scene, wanted: Wanted) -> Miss:
        """No fact came for the variable that has the keys of the scene and the wanted values."""
        wording, kind = reading.wording, reading.program.types[lookup.type]
        keys = [(key_value(each.own), key_value(each.other)) for each in lookup.keys]
        fields = values_of(((a.name, b) for a, b in keys if isinstance(a, e.Attr)), scene)
        fields = {**wanted.fields(lookup.var), **fields}
        tests = [each.test for each in lookup.keys]
        having = values_text(fields) or wording.text(tests)
        bucket = lookup.bucket(scene) if scene.bound else ()
        is_taken = any(known is each for known in scene.bound.values() for each in bucket[:9])
        what = f"match of {wording.label(lookup.var)}" if kind.partial else facts_phrase(kind)
        what = "other " * is_taken + what.removeprefix("a ")
        text = f"no {what}{f' with {having}' if having else ''} came"
        if scene.bound and sum(each.type == kind.name for each in reading.rule.patterns) > 1:
            text += f" as {wording.label(lookup.var)}"
        text += "".join(self._hints(reading.shelves[lookup.type], fields))
        outcome, until = "missing", lookup.latest(scene)
        if until is not None and until > reading.journal.clock:
            outcome, text = (
                "waiting",
                f"{text}; still waiting until {time_text(until)}",
            )
        condition = wording.statement(lookup.var, wording.quoted(lookup.var) or kind.name, {})
        if tests:
            condition = wording.condition(tests[0], scene)
        because = self._explainer.misses_of(kind, fields)
        return Miss(outcome, text, condition=condition, because=because)

    def _hints(self, facts: Sequence[Known], fields: Mapping[str, Value]) -> Iterator[str]:
        """If all else fits, a key that differs in type, case or spelling is the usual reason."""
        for name, value in fields.items():
            if value is None:
                yield " (null equals nothing)"
                continue
            others = [(n, value_key(v)) for n, v in fields.items() if n != name]
            rows = (each.data for each in reversed(facts))
            alike = (e[name] for e in rows if all(value_key(e[n]) == key for n, key in others))
            values = {value_key(each): each for each in alike}
            if value_key(value) not in values:
                own = {_loosely(each): each for each in islice(values.values(), _MOST_LIKENED)}
                cutoff = 0.8 if isinstance(value, str) else 1
                for each in get_close_matches(_loosely(value), own, 1, cutoff):
                    yield f" (one has {name} = {value_text(own[each])})"

    def _blame(self, reading: Reading, flaw: Flaw) -> Miss:
        text, condition = told(flaw, reading.wording)
        return Miss(flaw.kind, text, condition=condition)

    def _facts(self, reading: Reading, var: str, known: Known) -> list[Reason]:
        """A partial match is shown as its events."""
        found, unvisited = [], [(reading, var, known)]
        while unvisited:
            reading, var, known = unvisited.pop()
            if known.kind.partial and (stage := reading.journal.makers.get(known.fact)):
                own = self._explainer.reading(stage.rule, stage.program)
                parts = zip(own.variables, stage.joined, strict=True)
                unvisited += reversed([(own, *each) for each in parts])
            else:
                found.append(cause(self._tree, reading.wording.label(var), known, is_bare=True))
        return found


def _faults(near: Near) -> int:
    """What is merely late or unfinished does not count."""
    return sum(each.cost > 0.55 for each in near.flaws) + bool(near.lacking)


def _orders(near: Near) -> set[float]:
    facts = [near.scene.bound[var] for var in near.reading.variables if var in near.scene.bound]
    return {each.order for each in [e for e in facts if e.kind.is_event] or facts}


def _newest(near: Near) -> float:
    return max(each.order for each in near.scene.bound.values())


def _loosely(value: Value) -> str:
    return str(value).strip().casefold()[:60]
