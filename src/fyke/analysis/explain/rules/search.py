"""Looks for the facts that came nearest to making one rule fire.

It is a beam search from each likely fact, its *seed*. Partners must have the seed's keys, and are
taken from around its time. Any other condition may fail, at a cost.
"""

from bisect import bisect_left
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from heapq import nsmallest
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from fyke.analysis.explain.journal import Known
from fyke.analysis.explain.rules.flaws import Flaw, cost_of, failed
from fyke.analysis.explain.rules.judging import Judge
from fyke.analysis.explain.rules.lookups import Lookup, keys_in, order_of
from fyke.analysis.explain.rules.reading import Reading
from fyke.analysis.explain.rules.scenes import Scene, Test
from fyke.analysis.explain.rules.wanted import Wanted
from fyke.model.rules import Pattern

_MOST_SEEDS = 2_000
_MOST_WORK = 400_000
_BEAM = 4
_EACH_SIDE = 3
_FARTHEST = 100
_FIRED = 0.5
"""What it adds to the cost that one of the facts did make the rule fire."""
_IDLE = ("consumed", "gone", "order", "bound", "filter", "join")
"""Flaws that only say that other partners were the right ones."""


class Near(NamedTuple):
    cost: float
    reading: Reading
    scene: Scene
    flaws: Sequence[Flaw]
    lacking: Lookup | None = None
    """The variable for which no fact has the key."""
    is_served: bool = False
    """Whether each of its events made the rule fire with other partners."""


class _Partial(NamedTuple):
    scene: Scene
    flaws: tuple[Flaw, ...]


class Search:
    def __init__(self, reading: Reading, wanted: Wanted) -> None:
        self._reading, self._wanted, self.judge = reading, wanted, Judge(reading)
        joined = set(reading.variables)
        self._tests = [each for each in reading.tests if each.variables <= joined]
        self._path, self._ranked = cache(self._path_from), cache(self._ranked_facts)
        self._indexes: dict[Lookup, Sequence[Mapping[Hashable, Sequence[Known]]]] = {}
        self.is_cut = False
        """Whether some seeds were not tried."""

    def misses(self) -> Iterator[Near]:
        shelves, seen = self._reading.shelves, set[Hashable]()
        stop = shelves.work + _MOST_WORK
        for var, seed in self._seeds():
            if shelves.work > stop:
                self.is_cut = True
                return
            for partial, lacking in self._grown(var, seed):
                name = frozenset((v, known.order) for v, known in partial.scene.bound.items())
                if name not in seen:
                    seen.add(name)
                    yield from self._judged(partial, lacking)

    def lookup(self, var: str) -> Lookup:
        """For the variable alone."""
        pattern = Pattern(var, self._reading.rule.type_of(var))
        return Lookup(self._reading.shelves, pattern, self._new_tests(var, set()), ())

    def has_seeds(self) -> bool:
        return any(self._seeds())

    @cached_property
    def _used(self) -> set[float]:
        return set() if self._reading.is_standing else self.judge.turns.used

    def _seeds(self) -> Iterator[tuple[str, Known]]:
        reading, types = self._reading, self._reading.program.types
        kinds = {each.var: types[each.type] for each in reading.rule.patterns}
        events = [var for var, kind in kinds.items() if kind.is_event]
        inputs = [var for var in events if not kinds[var].schedule]
        queues = []
        for var in self._wanted.variables or inputs or events or reading.variables:
            own = self._ranked(var)
            if self._wanted.variables:
                own = [each for each in own if self._wanted.picks(var, Scene({var: each[1]}))]
            self.is_cut |= len(own) > _MOST_SEEDS
            queues.append([(var, known) for _, known in own[:_MOST_SEEDS]])
        return filter(None, chain.from_iterable(zip_longest(*queues)))

    def _ranked_facts(self, var: str) -> list[tuple[float, Known]]:
        """With the cost of each by its own filters. Unused ones come first, then the newest."""
        lookup, used, gone = self.lookup(var), self.judge.turns.used, self._reading.journal.gone
        scenes = (Scene({var: each}) for each in reversed(self._reading.shelves[lookup.type]))
        own = filter(self._wanted.admits, scenes)
        facts = [(cost_of(failed(lookup.tests, each)), each.bound[var]) for each in own]
        return sorted(facts, key=lambda f: f[0] + (f[1].order in used) + (f[1].order in gone))

    def _new_tests(self, var: str, known: set[str]) -> list[Test]:
        return [
            each
            for each in self._tests
            if each.variables - known == {var} or not (each.variables or known)
        ]

    def _path_from(self, first: str) -> list[Lookup]:
        """Keyed variables come first, and events before plain facts."""
        reading, path, known = self._reading, [self.lookup(first)], {first}
        while others := [each for each in reading.rule.patterns if each.var not in known]:
            pattern = max(
                others,
                key=lambda each: (
                    any(keys_in(self._tests, each.var, known)),
                    reading.program.types[each.type].is_event,
                ),
            )
            path.append(
                Lookup(reading.shelves, pattern, self._new_tests(pattern.var, known), known)
            )
            known = known | {pattern.var}
        return path

    def _grown(self, var: str, seed: Known) -> Iterator[tuple[_Partial, Lookup | None]]:
        first, *others = self._path(var)
        beam = list(self._extended(_Partial(Scene({}), ()), first, [seed]))
        for lookup in others:
            grown = [
                longer
                for each in beam
                for longer in self._extended(each, lookup, self._partners(lookup, each.scene))
            ]
            if not grown:
                yield from ((each, lookup) for each in beam[:1])
                return
            beam = nsmallest(_BEAM, grown, key=self._promise)
        yield from ((each, None) for each in beam)

    def _promise(self, partial: _Partial) -> float:
        """Which plain facts were there is known only at the end, so this is a guess."""
        facts, journal = partial.scene.bound.values(), self._reading.journal
        events = [each for each in facts if each.kind.is_event]
        moment = journal.end_of_step(max(events, key=order_of)) if events else journal.moment
        absent = sum(not (each.kind.is_event or journal.is_there(each, moment)) for each in facts)
        return cost_of(partial.flaws) + 1.6 * absent

    def _partners(self, lookup: Lookup, scene: Scene) -> Iterator[Known]:
        """The nearest that pass their own filters, and the nearest of all."""
        if lookup not in self._indexes:
            ranked = sorted(self._ranked(lookup.var), key=lambda each: each[1].order)
            passing = lookup.index(known for cost, known in ranked if not cost)
            self._indexes[lookup] = passing, lookup.index(known for _, known in ranked)
        events = [each.order for each in scene.bound.values() if each.kind.is_event]
        around = {min(events), max(events)} if events else {self._reading.journal.moment}
        found: dict[float, Known] = {}
        for bucket in (each.get(lookup.key(scene), ()) for each in self._indexes[lookup]):
            for at in (bisect_left(bucket, order, key=order_of) for order in sorted(around)):
                for side in (range(at - 1, -1, -1), range(at, len(bucket))):
                    near = [bucket[n] for n in side[:_FARTHEST]]
                    own = (k for k in near if self._wanted.admits(scene.plus(lookup.var, k)))
                    found |= {each.order: each for each in islice(own, _EACH_SIDE + 1)}
                    if len(near) > _EACH_SIDE + 1:  # A full partner may lie beyond those.
                        full = (k for k in near if lookup.truth(scene, k) is True)
                        found |= {each.order: each for each in islice(full, 1)}
        return iter(found.values())

    def _extended(
        self, partial: _Partial, lookup: Lookup, facts: Sequence[Known] | Iterator[Known]
    ) -> Iterator[_Partial]:
        for known in facts:
            self._reading.shelves.work += 3
            scene = partial.scene.plus(lookup.var, known)
            flaws = list(failed(lookup.tests, scene))
            is_twice = any(each is known for each in partial.scene.bound.values())
            if (flaws and is_twice) or not self._wanted.admits(scene):
                continue
            if known.step is None and not is_twice:
                flaws.append(self.judge.outsider(lookup.var, known, scene))
            yield _Partial(scene, (*partial.flaws, *flaws))

    def _judged(self, partial: _Partial, lacking: Lookup | None) -> Iterator[Near]:
        bound = partial.scene.bound
        counted = [k for k in bound.values() if k.kind.is_event and not k.kind.schedule]
        used = [each.order in self._used for each in counted]
        is_served, handicap = bool(used) and all(used), _FIRED * any(used)
        if lacking:
            cost = cost_of([*partial.flaws, Flaw("missing", None, partial.scene)])
            yield Near(cost + handicap, self._reading, *partial, lacking, is_served)
            return
        for scene, flaws in self.judge.verdicts(bound, partial.flaws):
            if self._wanted.admits(scene):
                is_idle = is_served and any(each.kind in _IDLE for each in flaws)
                yield Near(cost_of(flaws) + handicap, self._reading, scene, flaws, None, is_idle)
