"""The `Explainer` of `Rule`s. It reads only the journal, and so needs no second replay."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from fyke.analysis.explain.answers import Miss, Reason, WhyNot
from fyke.analysis.explain.journal import Firing, Result
from fyke.analysis.explain.rules.causes import grounds
from fyke.analysis.explain.rules.flaws import name_of, told
from fyke.analysis.explain.rules.goals import Goals
from fyke.analysis.explain.rules.judging import Judge
from fyke.analysis.explain.rules.lookups import Shelves
from fyke.analysis.explain.rules.misses import Teller, chosen
from fyke.analysis.explain.rules.reading import Reading
from fyke.analysis.explain.rules.scenes import Scene
from fyke.analysis.explain.rules.search import Search
from fyke.analysis.explain.rules.wanted import Wanted, fields_of
from fyke.analysis.explain.shortlist import SHOWN
from fyke.analysis.explain.trees import Tree, shown_row
from fyke.analysis.explain.where import Where
from fyke.analysis.explain.words import at_text, values_text
from fyke.model.prose import listed
from fyke.model.rules import Emit, Insert, Program, Rule, Update
from fyke.model.steps import Fact
from fyke.model.types import FactType, Value
from fyke.runtime.rete import ReteRuntime

if TYPE_CHECKING:
    from fyke.analysis.explain.replay import Replay

_CUT = "only the likeliest facts were tried; narrow the question with where"


class Explainer:
    def __init__(self, replay: "Replay") -> None:
        self._replay, self._journal = replay, replay.journal
        self._readings: dict[int, Reading] = {}
        self._goals: dict[int, Goals] = {}
        self._stages: list[str] = []
        """The partial types whose misses are being looked for."""

    def attach(self, runtime: ReteRuntime, program: Program) -> None:
        """The journal hears all that is needed."""

    def ids(self) -> Iterable[str]:
        return ()

    def names(self) -> Collection[str]:
        return dict.fromkeys(each.name for each in self._replay.program.rules)

    def makers(self, type_name: str) -> Collection[str]:
        return dict.fromkeys(each.name for each in self._makers(type_name))

    def why(self, id: str, fact: Fact | None, tree: Tree) -> Reason | None:
        firing = self._journal.makers.get(fact) if fact else None
        results = firing.results if firing else () if fact else self._journal.results.get(id, ())
        result = next((each for each in reversed(results) if each.row.id == id), None)
        if not (result and result.firing):
            return None
        conditions, because = grounds(self, result.firing, tree)
        return replace(self._shown(result, result.firing), conditions=conditions, because=because)

    def why_not(self, name: str, where: Where) -> WhyNot:
        program = self._replay.program
        stages = [self.reading(each, program) for each in program.rules if each.name == name]
        where.check(name, (field for each in stages for field in fields_of(each)))
        finals = [each for each in stages if each.rule.is_final]
        wanted = [Wanted(each, where) for each in finals]
        searches = [Search(*each) for each in zip(finals, wanted, strict=True)]
        fired = [
            firing
            for search, own in zip(searches, wanted, strict=True)
            for firing in search.judge.turns.fired
            if not where.given or own.admits_firing(firing)
        ]
        newest = sorted(fired, key=lambda each: each.moment)[-SHOWN:]
        results = tuple(each for firing in newest for each in self._results(firing))
        misses = self._misses(finals, wanted, searches, where, bool(fired))
        values = {**where.given, **{n: v for each in wanted for n, v in each.values.items()}}
        note = _CUT if any(each.is_cut for each in searches) else None
        return WhyNot(name, values, len(fired), misses, results, note)

    def reading(self, rule: Rule, program: Program) -> Reading:
        if id(program) not in self._goals:
            limit = self._replay.recording.match_limit
            self._goals[id(program)] = Goals(self._shelves, program, limit)
        if id(rule) not in self._readings:
            goals = self._goals[id(program)]
            self._readings[id(rule)] = Reading(rule, program, self._shelves, goals)
        return self._readings[id(rule)]

    def misses_of(self, kind: FactType, values: Mapping[str, Value]) -> tuple[Miss, ...]:
        """Why no such fact was derived."""
        if not kind.partial:
            return self._replay.misses_of(kind.name, values)
        return self._of_stage(kind.name, Where(values, is_held=True))[:1]

    @cached_property
    def _shelves(self) -> Shelves:
        return Shelves(self._replay)

    def _makers(self, type_name: str) -> Iterator[Rule]:
        for rule in self._replay.program.rules:
            made = [c.type.name for c in rule.consequences if isinstance(c, Emit | Insert)]
            made += [rule.type_of(c.var) for c in rule.consequences if isinstance(c, Update)]
            yield from [rule] * (type_name in made)

    def _of_stage(self, type_name: str, where: Where) -> tuple[Miss, ...]:
        if type_name in self._stages:
            return ()
        self._stages.append(type_name)
        stages = [self.reading(each, self._replay.program) for each in self._makers(type_name)]
        wanted = [Wanted(each, where) for each in stages]
        searches = [Search(*each) for each in zip(stages, wanted, strict=True)]
        has_fired = any(
            any(map(own.admits_firing, search.judge.turns.fired))
            for own, search in zip(wanted, searches, strict=True)
        )
        misses = self._misses(stages, wanted, searches, where, has_fired)
        self._stages.pop()
        return misses

    def _misses(
        self,
        readings: Sequence[Reading],
        wanted: Sequence[Wanted],
        searches: Sequence[Search],
        where: Where,
        has_fired: bool,
    ) -> tuple[Miss, ...]:
        teller, by_rule = Teller(self, Tree(self._replay)), dict(zip(readings, wanted, strict=True))
        found = [[n for n in each.misses() if not (has_fired and n.is_served)] for each in searches]
        misses = [
            replace(teller.miss(near, by_rule[near.reading]), similar=similar)
            for near, similar in chosen(near for each in found for near in each)
        ]
        for reading, own, search, nears in zip(readings, wanted, searches, found, strict=True):
            if nears or has_fired:
                continue
            if search.has_seeds():
                having = f" has {values_text(own.values)}" if own.values else " is complete"
                misses.append(Miss("missing", f"no combination of its facts{having}"))
            else:
                lookup = search.lookup(next(iter(own.variables or reading.variables)))
                lack = teller.lack(reading, lookup, Scene({}), own)
                is_stage = reading.program.types[lookup.type].partial
                misses += lack.because if is_stage and lack.because else [lack]
        if not self._stages:
            misses += self._of_earlier_stages(readings[0], where, misses)
        return tuple(misses)

    def _of_earlier_stages(self, final: Reading, where: Where, told: Sequence[Miss]) -> list[Miss]:
        """A stage can lose a match although others of its matches reach the next stage."""
        known, found = [each for miss in told for each in miss.walk()], []
        unvisited, seen = [(final, where)], set[str]()
        for reading, asked in unvisited:
            wanted = Wanted(reading, asked)
            for pattern in reading.rule.patterns:
                if not reading.program.types[pattern.type].partial or pattern.type in seen:
                    continue
                seen.add(pattern.type)
                values = {**wanted.values, **wanted.fields(pattern.var)}
                named = {n: v for n, v in values.items() if n not in asked.given}
                named |= {n: v for n, v in wanted.values.items() if n in reading.wording.names}
                if where.given and not named:
                    continue
                own = Where(named, is_held=True)
                unvisited += (
                    (self.reading(r, final.program), own) for r in self._makers(pattern.type)
                )
                for miss in self._of_stage(pattern.type, own):
                    is_told = any((miss.text, miss.facts) == (k.text, k.facts) for k in known)
                    if miss.facts and not is_told and miss.kind not in ("consumed", "order"):
                        known += miss.walk()
                        found.append(miss)
        return found[:SHOWN]

    def _results(self, firing: Firing) -> list[Reason]:
        if firing.results:
            return [self._shown(each, firing) for each in firing.results]
        facts = listed(map(name_of, firing.joined))
        return [Reason("result", f"on {facts}{at_text(firing.clock)}, with no new record")]

    def _shown(self, result: Result, firing: Firing) -> Reason:
        reading, fate = self.reading(firing.rule, firing.program), None
        if result.withdrawn is not None:
            clock = self._journal.clocks[result.withdrawn - 1]
            fate = f"withdrawn{at_text(clock)}"
            emitted = (c.type for c in firing.rule.consequences if isinstance(c, Emit))
            if reading.is_standing and result.row.type in emitted:
                scene = reading.scene(reading.scene_of(firing).bound, result.withdrawn, clock)
                for flaw in (Judge(reading).flaws(scene) or ())[:1]:
                    fate += f": {told(flaw, reading.wording)[0]}"
        return replace(shown_row(result.row), rule=reading.wording.place, withdrawn=fate)
