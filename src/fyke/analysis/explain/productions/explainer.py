"""The `Explainer` of productions.

To read a match's grounds costs far more than to fire it. So the first replay does that only for a
while, and further ones do it for the firings that a tree comes to.
"""

from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from fyke.analysis.explain.answers import Condition, Miss, Reason, SourcePlace, WhyNot
from fyke.analysis.explain.places import condition_at, rule_at
from fyke.analysis.explain.productions.chronicle import Chronicle, Firing, Version
from fyke.analysis.explain.productions.grounds import Ground, Grounds, conditions_of
from fyke.analysis.explain.productions.misses import Misses
from fyke.analysis.explain.productions.wishes import joined_patterns
from fyke.analysis.explain.replay import Replay, replayed
from fyke.analysis.explain.trees import Tree
from fyke.analysis.explain.where import Where
from fyke.analysis.explain.words import at_text
from fyke.model.productions import Production
from fyke.model.rules import Program
from fyke.model.steps import Fact
from fyke.model.times import to_datetime
from fyke.runtime.rete import ReteRuntime
from fyke.runtime.rete.productions.tokens import Token

_EAGER = 2_000
"""So many elements are read in the first replay."""
_MOST_ANCESTORS = 5_000


class _Reading(NamedTuple):
    facts: Sequence[str]
    conditions: tuple[Condition, ...]
    grounds: Sequence[Ground]


class _Reader(Chronicle):
    def __init__(self, wanted: Container[int], allowance: int = 0) -> None:
        super().__init__()
        self._wanted, self._allowance = wanted, allowance
        self.readings: dict[int, _Reading] = {}

    def fires(self, production: Production, match: Token) -> None:
        super().fires(production, match)
        firing = self.firings[-1]
        if self._allowance > 0 or firing.number in self._wanted:
            grounds, elements = Grounds(self), production.elements
            conditions = tuple(conditions_of(elements, match.row))
            found = grounds.of(elements, match.row)
            self.readings[firing.number] = _Reading(_ids(firing), conditions, found)
            self._allowance -= 1 + grounds.work


class Explainer:
    def __init__(self, replay: Replay) -> None:
        self._replay, self._chronicle = replay, _Reader((), _EAGER)
        self._margin = 0
        """How many firings around a wanted one the next replay reads too."""
        self._answers: dict[tuple[str, str], WhyNot] = {}

    def attach(self, runtime: ReteRuntime, program: Program) -> None:
        if program.productions:
            self._chronicle.attach(runtime)

    def ids(self) -> Iterable[str]:
        return (each.fact.id for each in self._chronicle.versions)

    def names(self) -> Collection[str]:
        program = self._replay.program
        disabled = program.objects.disabled if program.objects else ()
        return dict.fromkeys([*(each.name for each in program.productions), *disabled])

    def makers(self, type_name: str) -> Collection[str]:
        program, made = self._replay.program, self._made.values()
        seen = {e.maker.production for e in made if e.maker and _is_insert(e, type_name)}
        has_fired = {each.production for each in self._chronicle.firings}

        def might(production: Production) -> bool:
            """One that could insert anything is judged by what it did, if it has fired."""
            if production.effects.inserts is not None:
                return type_name in production.effects.inserts
            return type_name in program.types and production not in has_fired

        return dict.fromkeys(e.name for e in program.productions if e in seen or might(e))

    def why(self, id: str, fact: Fact | None, tree: Tree) -> Reason | None:
        version = self._newest.get(id) if fact is None else self._made.get(fact)
        if fact and not version and fact.end is not None:  # A flat rule has a copy of an event.
            version = self._firsts.get((fact.type, id))
        if not (version and (firing := version.maker)):
            return None
        production, shown, reading = firing.production, version.shown(), self._reading(firing)
        because = [self._reason(each, tree) for each in reading.grounds]
        if version.before and version.before not in firing.joined:
            because.append(self._fact(version.before, "before", tree))
        if production.timer:
            text = f"{' '.join(production.timer.text.split())} was due{at_text(firing.clock)}"
            because.append(Reason("tick", text))
        return replace(
            shown,
            kind="result",
            text=shown.text + version.history(),
            rule=rule_at(production.span, production.name),
            conditions=reading.conditions,
            withdrawn=version.fate,
            because=tuple(because),
        )

    def why_not(self, name: str, where: Where) -> WhyNot:
        program = self._replay.program
        branches = [each for each in program.productions if each.name == name]
        if not branches:
            assert program.objects
            place = condition_at(program.objects.disabled[name], "enabled false", {})
            return WhyNot(name, where.given, 0, (Miss("disabled", "it is not enabled", (), place),))
        if (key := (name, repr(where))) not in self._answers:
            misses = Misses(self._replay, self._chronicle, branches, where, self._shown)
            self._answers[key] = misses.answer()
        return self._answers[key]

    @cached_property
    def _made(self) -> dict[Fact, Version]:
        return {each.fact: each for each in self._chronicle.versions if each.maker}

    @cached_property
    def _newest(self) -> dict[str, Version]:
        return {each.fact.id: each for each in self._made.values()}

    @cached_property
    def _firsts(self) -> dict[tuple[str, str], Version]:
        return {(e.fact.type, e.fact.id): e for e in self._made.values() if not e.before}

    def _shown(self, version: Version) -> Reason:
        first = version
        while first.before:
            first = first.before
        place = self._replay.recording.place_of(first.fact)
        return version.shown(SourcePlace(*place) if place else None)

    def _reason(self, ground: Ground, tree: Tree) -> Reason:
        if ground.version is not None:
            return self._fact(self._chronicle.versions[ground.version], ground.variable, tree)
        because = tuple(self._reason(each, tree) for each in ground.because)
        start, end = (None if each is None else to_datetime(each) for each in ground.stretch)
        found = Reason(ground.kind, ground.text, type=ground.type, start=start, end=end)
        return replace(found, because=because, omitted=ground.omitted)

    def _fact(self, version: Version, variable: str | None, tree: Tree) -> Reason:
        """Only the version has the fields of an object of an open type."""
        reason = tree.of(version.fact, variable)
        if reason.rule:
            return reason
        return replace(self._shown(version), kind=reason.kind, note=reason.note, variable=variable)

    def _reading(self, firing: Firing) -> _Reading:
        readings = self._chronicle.readings
        if firing.number not in readings:
            near = range(max(0, firing.number - self._margin), firing.number + self._margin)
            wanted = {*near, *_ancestors(firing)} - readings.keys()
            reader, last, self._margin = _Reader(wanted), max(wanted), 8 * self._margin + 64
            with replayed(self._replay, reader.attach, lambda: len(reader.firings) > last):
                readings |= reader.readings
        reading = readings.get(firing.number)
        if reading and reading.facts == _ids(firing):
            return reading
        # The rules read something, such as a random number, that differs between replays.
        pairs = zip(joined_patterns(firing.production), firing.joined, strict=True)
        return _Reading(
            (), (), [Ground("fact", "", m.variable or None, v.number) for m, v in pairs]
        )


def _ids(firing: Firing) -> list[str]:
    return [each.fact.id for each in firing.joined]


def _is_insert(version: Version, name: str) -> bool:
    return not version.before and name in (version.kind.name, *version.kind.supertypes)


def _ancestors(firing: Firing) -> Iterable[int]:
    """It and those that made the facts that it joins, the nearest first."""
    found, seen = [firing], {firing.number}
    for each in found:  # It grows meanwhile.
        for version in (*each.joined, *(made.before for made in each.made if made.before)):
            maker = version.maker
            if maker and maker.number not in seen and len(seen) < _MOST_ANCESTORS:
                seen.add(maker.number)
                found.append(maker)
    return seen
