"""Chooses how a row of a recursive view is derived: never in a circle, and in the fewest rounds.

It works back from the row, a round at a time. Whatever is then found to rest on given rows alone
passes its cost on to the rows that it derives, as in Knuth's form of Dijkstra's algorithm.
"""

from collections import defaultdict
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from fyke.analysis.explain.views.matching import Binding, Matcher, row_of
from fyke.analysis.explain.views.shapes import Shapes, is_copy
from fyke.model import views as v

_ENOUGH = 20_000
"""Once so many derivations have been tried, any proof will do."""


class Claim(NamedTuple):
    view: str
    row: v.Row


class Inference(NamedTuple):
    claim: Claim
    derivation: v.Derivation
    binding: Binding
    premises: tuple[Claim, ...]


class Proofs:
    def __init__(self, shapes: Shapes, matcher: Matcher) -> None:
        self._shapes, self._matcher = shapes, matcher
        self._costs: dict[Claim, tuple[int, int]] = {}
        """The height and the size of the best proof so far. A premise's are always less."""
        self._best: dict[Claim, Inference] = {}
        self._uses: dict[Claim, list[Inference]] = defaultdict(list)
        self._premises: dict[Claim, dict[Claim, None]] = {}
        self._tried = 0

    def home(self, view: str, row: v.Row) -> Claim:
        """The row in the view that all others copy it from; where it is given, if it is."""
        own, has = self._shapes.views[view], self._matcher.rows.has
        sources = [base] if (base := v.base_of(own)) else []
        if isinstance(own, v.Derived):
            sources += (each.atoms[0].view for each in own.derivations if is_copy(each))
        homes = [self.home(each, row) for each in sources if has(each, row)]
        given = (each for each in homes if not isinstance(self._shapes.views[each.view], v.Derived))
        return next(given, homes[0] if homes else Claim(view, row))

    def inferences(self, claim: Claim) -> Iterator[Inference]:
        view = self._shapes.views[claim.view]
        assert isinstance(view, v.Derived)
        for derivation in (each for each in view.derivations if not is_copy(each)):
            atoms = [each for each in derivation.atoms if not (each.negated or each.is_demand)]
            for binding in self._matcher.matches(derivation, claim.row):
                premises = (self.home(each.view, row_of(each.terms, binding)) for each in atoms)
                yield Inference(claim, derivation, binding, tuple(premises))

    def best(self, goal: Claim) -> Inference:
        """For a claim that is at home in a derived view."""
        if goal.view not in self._shapes.recursive:
            return next(self.inferences(goal))
        seen, frontier, depth, limit = {goal}, [goal], 0, self._tried + _ENOUGH
        while frontier and not (goal in self._best and self._costs[goal][0] <= max(depth, 1)):
            claims, frontier, depth = frontier, [], depth + 1
            for claim in claims:
                if goal in self._best and self._tried > limit:
                    return self._best[goal]
                frontier += (fresh := [e for e in self._expanded(claim) if e not in seen])
                seen.update(fresh)
        return self._best[goal]

    def chosen(self, claim: Claim) -> Inference:
        """A premise of the best proof has been settled with it."""
        return self._best.get(claim) or self.best(claim)

    def _expanded(self, claim: Claim) -> dict[Claim, None]:
        """Its premises that need a proof in their turn."""
        if claim not in self._premises:
            needed = self._premises[claim] = {}
            for inference in self.inferences(claim):
                self._tried += 1
                for premise in inference.premises:
                    if premise.view in self._shapes.recursive:
                        needed[premise] = None
                        self._uses[premise].append(inference)
                    else:
                        self._costs[premise] = (0, 1)
                self._pass_on(inference)
        return self._premises[claim]

    def _pass_on(self, first: Inference) -> None:
        due: list[tuple[tuple[int, int], int, Inference]] = []
        numbers = count()

        def offer(inference: Inference) -> None:
            if all(each in self._costs for each in inference.premises):
                costs = [self._costs[each] for each in inference.premises]
                cost = 1 + max((h for h, _ in costs), default=0), 1 + sum(n for _, n in costs)
                heappush(due, (cost, next(numbers), inference))

        offer(first)
        while due:
            cost, _, inference = heappop(due)
            if (claim := inference.claim) not in self._costs or cost < self._costs[claim]:
                self._costs[claim], self._best[claim] = cost, inference
                for each in self._uses[claim]:
                    offer(each)
