"""Why a production did not fire: chooses the facts to try, and the misses to give."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from fyke.analysis.explain.answers import Miss, Reason, WhyNot
from fyke.analysis.explain.places import condition_at
from fyke.analysis.explain.productions.chronicle import Chronicle, Firing, Version
from fyke.analysis.explain.productions.grounds import whole
from fyke.analysis.explain.productions.watch import Near, Watch
from fyke.analysis.explain.productions.wishes import Wishes, joined_patterns
from fyke.analysis.explain.replay import Replay, replayed
from fyke.analysis.explain.shortlist import SHOWN, shortlist
from fyke.analysis.explain.where import Where
from fyke.analysis.explain.words import at_text, id_text, values_text
from fyke.model.changes import Fault
from fyke.model.productions import Production
from fyke.model.prose import listed
from fyke.model.steps import Fact

_SEEDS = 100
"""Of the facts that pass a pattern's own tests, and as many of those that do not."""
_PARTIAL = (
    "only the newest facts and their likeliest partners were tried; narrow the question to see "
    "others"
)


class Misses:
    def __init__(
        self,
        replay: Replay,
        chronicle: Chronicle,
        branches: Sequence[Production],
        where: Where,
        show: Callable[[Version], Reason],
    ) -> None:
        self._replay, self._chronicle, self._branches = replay, chronicle, branches
        self._where, self._show, self._name = where, show, branches[0].name
        self._wishes = Wishes(where, branches, replay.program, chronicle.versions)
        self._own = [each for each in chronicle.firings if each.production.name == self._name]
        self._fired = list(filter(self._wishes.admit, self._own))
        self._spent = {each.first for firing in self._fired for each in firing.joined}
        self._notes: list[str] = []

    def answer(self) -> WhyNot:
        found: list[Near] = []
        for branch in self._branches:
            watch = Watch(branch, self._wishes, self._seeds(branch), self._outsiders(), self._show)
            with replayed(self._replay, watch.attach) as faults:
                watch.finish()
            found += self._unfired(watch)
            self._notes += [_PARTIAL] * watch.is_partial
        misses = (*self._errors(faults), *self._nearest(found))
        results = tuple(map(self._result, reversed(self._fired[-SHOWN:])))
        note = "\n".join(dict.fromkeys(self._notes)) or None
        return WhyNot(self._name, self._where.given, len(self._fired), misses, results, note)

    def _outsiders(self) -> list[tuple[Fact, str]]:
        late = [(fact, "rejected as late") for fact, _ in self._replay.late]
        return late + [
            (fact, f"retracted{at_text(clock)}") for fact, clock in self._replay.retracted
        ]

    def _seeds(self, branch: Production) -> set[int]:
        patterns, met_by = joined_patterns(branch), self._wishes.met_by
        versions = [
            each
            for each in self._chronicle.versions
            if each.first not in self._spent and any(map(each.suits, patterns))
        ]
        if self._wishes.given:
            wished = [v for v in versions if any(v.suits(e) and met_by(v, e) for e in patterns)]
            versions = wished if wished or self._fired else versions
        sorts: tuple[list[int], list[int]] = [], []
        for each in versions:
            sorts[any(self._name in names for names in each.readers)].append(each.number)
        self._notes += [_PARTIAL] * (max(map(len, sorts)) > _SEEDS)
        return {number for numbers in sorts for number in numbers[-_SEEDS:]}

    def _unfired(self, watch: Watch) -> Iterator[Near]:
        matches = {tuple(each.first for each in firing.joined) for firing in self._own}
        for seed, near in watch.nearest.items():
            has_fired = near.facts in matches and not near.rank[1]
            if not (has_fired or (self._fired if seed is None else seed in self._spent)):
                yield near
        yield from watch.barred

    def _nearest(self, found: list[Near]) -> Iterator[Miss]:
        given = self._wishes.given
        found.sort(key=lambda each: (each.rank, -each.moment))
        met = found[0].met if found else frozenset()
        if unmet := [each for each in given if each not in met]:
            if self._fired:
                return
            if lacking := self._wishes.of_facts(unmet):
                yield self._lacking(lacking[0])
                if not met:
                    return
            elif found:
                self._notes.append(
                    f"no fact that it joins has that {listed(unmet)}; all were tried"
                )
        distinct = {
            (each.facts, each.blamed.miss.text): each
            for each in reversed(found)
            if len(each.met) == len(met)
        }
        ranked = sorted(distinct.values(), key=lambda each: (each.rank, -each.moment))
        for number, (near, similar) in enumerate(shortlist(ranked, lambda e: e.blamed.miss)):
            miss, sought = near.blamed
            is_followed = sought and not (number and self._where.is_held)
            because = self._replay.misses_of(*sought) if sought and is_followed else ()
            yield replace(miss, because=(*miss.because, *because), similar=similar)

    def _lacking(self, name: str) -> Miss:
        patterns, value = self._wishes.patterns(name), self._where.given[name]
        types = list(dict.fromkeys(each.type for each in patterns))
        wanted = {name.rpartition(".")[2]: value}
        text = f"no {listed(types, 'or')} with {values_text(wanted)} came near a match"
        because = self._replay.misses_of(types[0], wanted)
        return Miss("missing", text, condition=whole(patterns[0]), because=because)

    def _errors(self, faults: Sequence[Fault]) -> Iterator[Miss]:
        firings = {tuple(each.fact.id for each in e.joined): e for e in self._fired}
        own = [each for each in faults if each.rule == self._name and each.facts in firings]
        for fault in own[-1:]:
            firing = firings[fault.facts]
            facts, text = tuple(map(self._show, firing.joined)), f"it raised {fault.message}"
            place = condition_at(firing.production.span, f"rule {self._name}", {})
            yield Miss("error", text, facts, place, similar=len(own) - 1)

    def _result(self, firing: Firing) -> Reason:
        if firing.made:
            version = firing.made[0]
            shown = self._show(version)
            return replace(shown, text=shown.text + version.history(), withdrawn=version.fate)
        names = [f"{each.kind.name} {id_text(each.fact.id)}" for each in firing.joined]
        facts = listed(names or ["no fact"])
        text = f"a firing{at_text(firing.clock)} on {facts}, which added no fact"
        return Reason("firing", text, because=tuple(map(self._show, firing.joined)))
