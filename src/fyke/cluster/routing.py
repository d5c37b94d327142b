"""The alpha network before a shuffle: says which buckets need each place of a batch."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.columns.batches import Batch
from fyke.model.expressions import Expr
from fyke.model.queries import queried_types
from fyke.model.times import DAWN
from fyke.planner.stages import Team
from fyke.runtime.batch.compiled import compiled
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.root import facts_of
from fyke.runtime.batch.selection import Selector
from fyke.runtime.batch.shards import shares


class Router:
    """For one team. Plain facts are not filtered, since one can replace another by key or id."""

    def __init__(self, team: Team) -> None:
        self._team, program = team, team.network.program
        self._plain = {name for name, kind in program.types.items() if not kind.is_event}
        tests: dict[str, dict[int, tuple[Expr, ...]]] = defaultdict(dict)
        for alpha in team.alphas:
            tests[alpha.type][alpha.id] = alpha.tests
        rules = (each.rule for own in team.network.components for each in own.terminals)
        self._whole = set(queried_types(program) if any(each.goals for each in rules) else ())
        self._whole |= self._plain if team.kind == "home" else tests.keys() & self._plain
        self._needed = frozenset(self._whole)
        if team.kind == "filters":
            self._whole |= tests.keys()
        self._selectors = {name: Selector(tests[name]) for name in tests.keys() - self._whole}
        self.takes_all = team.kind == "home" and (
            team.network.revise_within is not None
            or bool(program.productions or program.views)
            or compiled(team.network).rows_need_every_step
        )
        """Whether every step must reach the team, even one that no filter passes."""

    def needs_all(self, name: str) -> bool:
        """Whether it wants even those facts of the type that pass none of its filters."""
        return self.takes_all or name in self._needed

    def reads(self, batch: Batch) -> bool:
        names = (each.type.name for each in batch.inserts)
        return any(name in self._whole or name in self._selectors for name in names)

    def route(self, batch: Batch, clocks: bool = True) -> dict[int, Ints]:
        """By bucket, ascending places. With `clocks`, each also gets the places at which the clock
        is first set and last moved, which its timers need."""
        buckets = self._team.buckets
        if self.takes_all:
            return {buckets[0]: np.arange(len(batch))}
        everywhere: list[Ints] = [np.arange(0)]
        own: list[list[Ints]] = [[] for _ in buckets]
        if clocks and len(timed := np.flatnonzero(batch.clock > DAWN)):
            everywhere.append(timed[[batch.clock[timed].argmin(), batch.clock[timed].argmax()]])
        if self._team.kind == "home" and clocks and len(batch):
            everywhere.append(np.arange(1))  # Even an empty first step starts a run.
        if self._team.kind == "home" or self._whole & self._plain:
            everywhere.append(batch.retractions.place)
        for inserts in batch.inserts:
            if inserts.type.name in self._whole:
                everywhere.append(inserts.place)
            elif inserts.type.name in self._selectors:
                for key, rows, facts in self._passed(inserts.type.name, facts_of(inserts, batch)):
                    places = inserts.place[rows]
                    if key is None or len(buckets) == 1:
                        everywhere.append(places)
                        continue
                    for some, share in zip(own, shares(key, facts, len(own)), strict=True):
                        some.append(places[share])
        found = (_distinct([*everywhere, *some]) for some in own)
        return {
            bucket: places for bucket, places in zip(buckets, found, strict=True) if len(places)
        }

    def _passed(self, name: str, facts: Facts) -> Iterator[tuple[Expr | None, Ints, Facts]]:
        """For each key, what passes any of its alpha nodes."""
        wanted: dict[Expr | None, Mask] = defaultdict(lambda: np.zeros(len(facts), np.bool_))
        for id, passed in self._selectors[name].select(facts).passed.items():
            mask = wanted[self._team.keys.get(id)]
            mask[slice(None) if passed.rows is None else passed.rows] = True
        for key, mask in wanted.items():
            rows = np.flatnonzero(mask)
            yield key, rows, facts.take(rows)


def _distinct(parts: list[Ints]) -> Ints:
    """Quick, as each part is sorted already."""
    places = np.sort(np.concatenate(parts), kind="stable")
    return places[np.diff(places, prepend=-1) > 0]
