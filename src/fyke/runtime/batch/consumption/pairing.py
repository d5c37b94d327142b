"""The selection of a two-event rule. Where keys and terms decide, it is one kernel."""

from collections.abc import Iterator, Mapping, MutableMapping
from functools import partial

import numpy as np

from fyke.model.times import DAWN
from fyke.runtime.batch.consumption.lists import Lists
from fyke.runtime.batch.consumption.marks import Marks
from fyke.runtime.batch.consumption.order import arrival_mark, in_firing_order
from fyke.runtime.batch.consumption.rounds import Rounds
from fyke.runtime.batch.consumption.shape import Shape
from fyke.runtime.batch.facts import Facts
from fyke.runtime.batch.kernels.consumption_trees import WAITING, transplant
from fyke.runtime.batch.memory import Memory
from fyke.runtime.batch.stages import Stages
from fyke.runtime.batch.state.tables import united
from fyke.runtime.batch.streams import Streams
from fyke.runtime.batch.tokens import Tokens


class Pairing:
    def __init__(self, shape: Shape, stages: Stages, replaces: frozenset[int]) -> None:
        self.replaces, self.lists = replaces, Lists(shape)
        self.marks = Marks()  # A spent event leaves the lists at once, so there is none.
        self._shape, self._stages, self._rounds = shape, stages, Rounds(shape)

    def run(
        self, come: Streams, memories: MutableMapping[int, Memory], clock: int
    ) -> Iterator[Tokens]:
        shape, lists = self._shape, self.lists
        if shape.reach and shape.reach.renew():
            lists.keep(lists.waiting_at(DAWN))
        given = lists.admit([come.facts(side.state.input) for side in shape.sides], memories)
        judge = partial(self._stages.run, memories=memories)
        decided = shape.decided and (not shape.reach or shape.reach.is_exact)
        if not (decided and lists.is_sure(given)):
            first = len(lists.nodes)
            lists.add(given)
            for pairs in self._rounds.run(lists, first, judge):
                yield self._stages.for_firing(judge(lists.tokens(*pairs))[0], memories)
        elif any(given) and (matches := lists.pair_off(given)):
            if shape.is_symmetric and not arrival_mark(shape.selection):
                matches = in_firing_order(shape.rule, matches, [side.var for side in shape.sides])
            yield judge(matches)[0] if shape.reach else matches  # That binds the goal's variable.
        if lists.is_overgrown():
            lists.keep(lists.waiting_at(clock))

    def partials(self, clock: int, limit: int) -> int:
        return self.lists.partials(clock, limit)

    def unspent(self, matches: Tokens) -> Tokens:
        return matches  # Such a rule has no timer, so none of its matches is ever pending.

    def held(self, live: Mapping[int, Facts | None], clock: int) -> Mapping[int, Facts | None]:
        own = list(zip(self._shape.sides, self.lists.waiting_events(clock), strict=True))
        return {id: united([e for side, e in own if side.state.id == id]) for id in self.replaces}

    def restore(self, memories: MutableMapping[int, Memory], marks: Marks) -> None:
        lists, sides = self.lists, self._shape.sides
        events = [marks.unspent(memories[s.state.id].facts()) if s.waits else None for s in sides]
        new, _ = lists.add(lists.admit(events, memories), seek=False)
        transplant(lists.nodes, lists.roots, new, np.full(len(new), WAITING))
        for id in self.replaces:
            memories[id] = Memory(memories[id].state)
