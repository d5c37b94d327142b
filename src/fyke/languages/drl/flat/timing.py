"""Spells out when a DRL match of events fires, and what `@expires` hides from it.

A flat match fires once, when its newest event comes or its last deadline passes, and sees every
event so far. So a `not` or an `exists` is flat only if it cannot turn true at any other moment.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from fyke.languages.drl.flat.obstacles import Obstacle
from fyke.languages.drl.flat.shapes import Shape
from fyke.model.expressions import Before, Edge, Expr, Gap, rename
from fyke.model.rules import Deadline, Pattern, Quantifier


class _Distances:
    """The most by which one event can end after another, by Floyd and Warshall's algorithm."""

    def __init__(self, events: Mapping[str, Shape], conditions: Iterable[Expr]) -> None:
        edges = [Edge(var, side) for var in events for side in ("start", "end")]
        most = {(a, b): 0 if a == b else math.inf for a, b in product(edges, edges)}
        for var, shape in events.items():
            timing = shape.kind.timing
            most[Edge(var, "start"), _end(var)] = 0
            most[_end(var), Edge(var, "start")] = 0 if timing and timing.is_point else math.inf
        for gap in conditions:
            if isinstance(gap, Gap):
                most[gap.left, gap.right] = min(most[gap.left, gap.right], gap.limit)
        for via, a, b in product(edges, edges, edges):
            most[a, b] = min(most[a, b], most[a, via] + most[via, b])
        self._most = most

    def most(self, later: str, earlier: str) -> float:
        return self._most[_end(later), _end(earlier)]

    def needed(self, gaps: Iterable[Gap]) -> tuple[Gap, ...]:
        return tuple(gap for gap in gaps if self._most[gap.left, gap.right] > gap.limit)


class Schedule:
    """The times of one rule: its joined events, their conditions, and its deadlines."""

    def __init__(
        self, joined: Mapping[str, Shape], conditions: Sequence[Expr], deadlines: Sequence[Deadline]
    ) -> None:
        self._joined, self._deadlines = joined, deadlines
        for each in deadlines:
            if (life := joined[each.anchor].life) is not None and life < each.within:
                raise Obstacle("an event expires before the wait for its `not` is over")
        held = [gap for var, shape in joined.items() for gap in self._still_held(var, shape)]
        bounds = _Distances(joined, conditions).needed(held) if held else ()
        self.conditions = (*conditions, *bounds)

    def quantifiers(self, written: Sequence[tuple[Quantifier, Shape]]) -> tuple[Quantifier, ...]:
        """What says the same as these `not`s and `exists` of DRL."""
        found = [(each, shape) for plain, shape in written for each in self._said(plain, shape)]
        witnesses = [(each, shape) for each, shape in found if not each.negated]
        if any(each.deadline for each, _ in witnesses):
            for each, shape in witnesses:
                if not each.deadline and shape.life is not None:
                    raise Obstacle(f"one {shape.name} can expire while it waits for another event")
        return tuple(each for each, _ in found)

    def _said(self, plain: Quantifier, shape: Shape) -> Iterator[Quantifier]:
        var = plain.pattern.var
        apart = _Distances({**self._joined, var: shape}, (*self.conditions, *plain.conditions))
        if not plain.negated and any(apart.most(var, each) < 0 for each in self._joined):
            yield _with(plain, *apart.needed(self._still_held(var, shape)))
            return
        if shape.life is not None and not any(
            other.life is not None and apart.most(each, var) <= shape.life - other.life
            for each, other in self._joined.items()
        ):
            raise Obstacle(f"the expiry of one {plain.pattern.type} can make it fire again")
        if not plain.negated:
            yield self._awaited(plain, apart)
            return
        gaps = (each for each in plain.conditions if isinstance(each, Gap) and each.left.var == var)
        stated = {Deadline(gap.right.var, gap.limit) for gap in gaps}
        deadlines = [each for each in self._deadlines if each in stated]
        yield from (
            _renamed(replace(plain, deadline=each), f"{var} by {number}")
            for number, each in enumerate(deadlines, 1)
        )
        # A deadline looks only at what comes after its anchor, and not at all of that.
        covering = [d.anchor for d in deadlines if apart.most(var, d.anchor) <= d.within]
        if not covering:
            yield plain
        elif apart.most(covering[0], var) >= 0:
            yield _with(plain, Before(var, covering[0], or_same=True))

    def _awaited(self, exists: Quantifier, apart: _Distances) -> Quantifier:
        var = exists.pattern.var
        for anchor in self._joined:
            if apart.most(anchor, var) < 0 and (within := apart.most(var, anchor)) < math.inf:
                lives = [(each, shape.life) for each, shape in self._joined.items()]
                held = [Gap(_end(var), _end(e), life) for e, life in lives if life is not None]
                timed = replace(exists, deadline=Deadline(anchor, max(int(within), 0)))
                return _with(timed, *apart.needed(held))
        raise Obstacle(
            f"the {exists.pattern.type} of its `exists` is not sure to come before an event of "
            "the match, nor within a bounded time after one"
        )

    def _still_held(self, var: str, shape: Shape) -> Iterator[Gap]:
        """That the event has not expired when the match fires."""
        if (life := shape.life) is not None:
            yield from (Gap(_end(each), _end(var), life) for each in self._joined)
            yield from (Gap(_end(d.anchor), _end(var), life - d.within) for d in self._deadlines)


def _end(var: str) -> Edge:
    return Edge(var, "end")


def _with(quantifier: Quantifier, *more: Expr) -> Quantifier:
    return replace(quantifier, conditions=(*quantifier.conditions, *more))


def _renamed(quantifier: Quantifier, var: str) -> Quantifier:
    old = quantifier.pattern
    conditions = tuple(rename(each, {old.var: var}) for each in quantifier.conditions)
    return replace(quantifier, pattern=Pattern(var, old.type), conditions=conditions)
