"""Combinations of facts: whether one holds, and whether this is the step that completes it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

from fyke.model.errors import EvaluationError
from fyke.model.rules import Quantifier, Rule
from fyke.runtime.reference.memory import Entry, Memory
from fyke.runtime.reference.scope import Scope, Truth, every, some


@dataclass(frozen=True, slots=True)
class Match:
    """One fact for each joined variable of a rule. It may or may not hold."""

    rank: int
    """The rule's place in the order of firing."""
    joined: tuple[Entry, ...]
    rule: Rule = field(compare=False)

    @property
    def turn(self) -> tuple[int, ...]:
        """What sorts matches into the order of firing."""
        return (self.rank, *(each.order for each in self.joined))

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(each.fact.id for each in self.joined)

    @property
    def is_standing(self) -> bool:
        return all(each.fact.end is None for each in self.joined)

    def scope(self, memory: Memory) -> Scope:
        names = (each.var for each in self.rule.patterns)
        return Scope(memory, self.rule, dict(zip(names, self.joined, strict=True)))

    def holds(self, memory: Memory) -> Truth:
        """Going by the facts there are now, with no regard to whose step it is."""
        if not all(each in memory for each in self.joined):
            return False
        scope = self.scope(memory)
        plain = every(map(scope.truth, self.rule.conditions))
        return plain and every([plain, *(_met(each, scope) for each in self.rule.quantifiers)])

    def deadline(self, memory: Memory) -> int | None:
        """The instant of the timer that settles its last timed `absent`, if it has one."""
        instants = [
            self.scope(memory).bound[each.deadline.anchor].edge("end") + each.deadline.within
            for each in self.rule.quantifiers
            if each.negated and each.deadline
        ]
        return max(instants, default=None)

    def completes_now(self, memory: Memory) -> bool:
        """For an occurrence: whether all that it waits for has happened, the last in this step."""
        steps = [each.step for each in self.joined if each.fact.end is not None]
        for quantifier in self.rule.quantifiers:
            if quantifier.deadline and not quantifier.negated:
                settled_by = next(_witnesses(quantifier, self.scope(memory)), None)
                if settled_by is None:
                    return False
                steps.append(settled_by[0].step)
        deadline = self.deadline(memory)
        if deadline is not None and deadline >= memory.clock:
            return deadline == memory.clock and memory.in_timer_step
        return max(steps) == memory.step


def combinations(rules: tuple[Rule, ...], memory: Memory) -> Iterator[Match]:
    """Every combination of live facts for every rule, in the order of firing."""
    for rank, rule in enumerate(rules):
        for joined in product(*(memory[each.type] for each in rule.patterns)):
            yield Match(rank, joined, rule)


def _witnesses(quantifier: Quantifier, scope: Scope) -> Iterator[tuple[Entry, Truth]]:
    """The facts that meet its conditions or are in doubt, in stream order."""
    facts = scope.memory[quantifier.pattern.type]
    if deadline := quantifier.deadline:
        anchor = scope.bound[deadline.anchor]
        latest = anchor.edge("end") + deadline.within
        facts = tuple(f for f in facts if f.order > anchor.order and f.edge("end") <= latest)
    return scope.candidates(quantifier.pattern.var, facts, quantifier.conditions)


def _met(quantifier: Quantifier, scope: Scope) -> Truth:
    truths = (truth for _, truth in _witnesses(quantifier, scope))
    first_decides = quantifier.deadline and not quantifier.negated
    found = next(truths, False) if first_decides else some(truths)
    return found if isinstance(found, EvaluationError) else found != quantifier.negated
