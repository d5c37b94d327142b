"""A `Rule` with all that is needed to try it on a journal: its tests, lookups and wording."""

from collections.abc import Mapping

from fyke.analysis.explain.journal import Firing, Known
from fyke.analysis.explain.rules.goals import Goals
from fyke.analysis.explain.rules.lookups import Shelves, WindowLookup, quantifier_lookup
from fyke.analysis.explain.rules.scenes import Scene, tests_of
from fyke.analysis.explain.rules.wording import Wording
from fyke.model.rules import Program, Quantifier, Rule

_CLOSING = ("tumbling", "hopping", "session")


class Reading:
    def __init__(self, rule: Rule, program: Program, shelves: Shelves, goals: Goals) -> None:
        self.rule, self.program, self.shelves, self.goals = rule, program, shelves, goals
        self.journal, self.wording = shelves.journal, Wording(rule)
        self.variables = [each.var for each in rule.patterns]
        self.tests = tests_of(rule.conditions)
        self.is_standing = program.is_standing(rule)
        known = {*self.variables, *(each.var for each in rule.goals)}
        self.windows = {w.pattern.var: WindowLookup(shelves, w, known) for w in rule.windows}
        self.quantifiers = [(q, quantifier_lookup(shelves, q, known)) for q in rule.quantifiers]

    def scene(
        self, bound: Mapping[str, Known], moment: int, clock: int, has_outsiders: bool = False
    ) -> Scene:
        return Scene(bound, moment, clock, self.windows, has_outsiders)

    def scene_of(self, firing: Firing) -> Scene:
        bound = dict(zip(self.variables, firing.joined, strict=True))
        for goal, row in zip(self.rule.goals, firing.answers, strict=False):
            if not goal.negated:
                bound[goal.var] = self.goals.as_fact(goal.query, row)
        return self.scene(bound, firing.moment, firing.clock)

    def closes_window(self, quantifier: Quantifier) -> bool:
        """Whether it only picks the last event of a window, so that its witness blocks nothing."""
        return self.wording.form(quantifier.pattern.var) in _CLOSING
