"""Combinations of facts: whether one holds, and whether this is the step that completes it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product

from fyke.model.dependencies import listened_fields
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

    def succeeded(self, old: Entry, new: Entry) -> "Match":
        return replace(self, joined=tuple(new if each is old else each for each in self.joined))

    def ignores(self, old: Entry, fields: Iterable[str]) -> bool:
        """Whether a standing match stays the same when an update sets these fields of a fact."""
        listened = listened_fields(self.rule)
        return listened is not None and all(
            each is not old or own.isdisjoint(fields)
            for each, own in zip(self.joined, listened, strict=True)
        )

    def scope(self, memory: Memory) -> Scope:
        names = (each.var for each in self.rule.patterns)
        return Scope(memory, self.rule, dict(zip(names, self.joined, strict=True)))

    def holds(self, memory: Memory) -> Truth:
        """Going by the facts there are now, with no regard to whose step it is."""
        if not all(each in memory for each in self.joined):
            return False
        scope = self.scope(memory)
        plain = every(map(scope.truth, self.rule.conditions))
        return plain and every([plain, *(is_met(each, scope) for each in self.rule.quantifiers)])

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


def combinations(rules: Iterable[tuple[int, Rule]], memory: Memory) -> Iterator[Match]:
    """Every combination of live facts for these rules, which come with their ranks."""
    for rank, rule in rules:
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


def is_met(quantifier: Quantifier, scope: Scope) -> Truth:
    truths = (truth for _, truth in _witnesses(quantifier, scope))
    first_decides = quantifier.deadline and not quantifier.negated
    found = next(truths, False) if first_decides else some(truths)
    return found if isinstance(found, EvaluationError) else found != quantifier.negated
