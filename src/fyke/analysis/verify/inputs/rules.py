"""The scene of a rule: a fact for each pattern, and the scenes of what derives or answers them."""

from collections.abc import Iterable
from dataclasses import replace

from fyke.analysis.verify.inputs.drafts import Draft, Drafter
from fyke.analysis.verify.inputs.productions import entry_of
from fyke.analysis.verify.inputs.scenes import Scene
from fyke.analysis.verify.inputs.times import not_after
from fyke.model.expressions import (
    Apply,
    Attr,
    Before,
    Const,
    Edge,
    Expr,
    Gap,
    aggregates_in,
    rename,
    walk,
)
from fyke.model.functions import can_fail
from fyke.model.queries import GIVEN, Goal
from fyke.model.rules import Pattern, Quantifier, Rule, Window
from fyke.model.schedules import Grid, Once
from fyke.model.times import to_datetime
from fyke.model.types import BOOL, FactType

_ROOM = 40
"""Past so many drafts, no more are derived."""


def scene_of_rule(drafter: Drafter, rule: Rule, alone: bool = False) -> list[Draft]:
    """If `alone`, no other rule or query takes part: what they would derive is given as input."""
    stage = _Stage(Scene(drafter), alone)
    stage.rule(rule, ())
    return stage.scene.solve()


class _Stage:
    def __init__(self, scene: Scene, alone: bool) -> None:
        self.scene, self._alone, self._uses = scene, alone, 0
        self._drafter, self._rng = scene.drafter, scene.drafter.rng
        self._palette = scene.drafter.palette

    def rule(self, rule: Rule, path: tuple[Rule, ...]) -> dict[str, str]:
        """`path` has the rules that wait for this one. Gives the scene's name for each variable."""
        names, path = self._names(rule.all_patterns(), rule.goals), (*path, rule)
        for pattern in rule.patterns:
            self._fact(names[pattern.var], pattern.type, path)
        for goal in rule.goals:
            self._goal(goal, names, 0)
        for window in rule.windows:
            self._window(window, rule, names, path)
        self._require(rule.conditions, names)
        for quantifier in rule.quantifiers:
            self._quantifier(quantifier, names, path)
        for value in (value for each in rule.consequences for value in each.values):
            if can_fail(value):
                has_value = Apply("not", (Apply("is_null", (rename(value, names),), BOOL),), BOOL)
                self.scene.require(has_value)
        self._drafter.note(rule.throttle.duration if rule.throttle else None)
        return names

    def _names(self, *binders: Iterable[Pattern | Goal]) -> dict[str, str]:
        self._uses += 1
        return {each.var: f"{self._uses}/{each.var}" for own in binders for each in own}

    def _require(self, conditions: Iterable[Expr], names: dict[str, str]) -> None:
        for each in conditions:
            self.scene.require(rename(each, names))

    def _equate(
        self, var: str, kind: FactType, values: Iterable[tuple[str, Expr]], names: dict[str, str]
    ) -> None:
        for name, value in values:
            own = Attr(var, name, kind.fields[kind.position(name)].type)
            while isinstance(value, Apply) and value.function in ("cast", "coalesce"):
                value = value.arguments[0]
            self.scene.require(Apply("eq", (own, rename(value, names)), BOOL), may_slip=False)

    def _fact(self, var: str, name: str, path: tuple[Rule, ...]) -> None:
        scene, kind = self.scene, self._palette.program.types[name]
        scene.drafts[var] = self._drafter.draft(kind, entry_of(var))
        self._drafter.note(kind.ttl, kind.schedule.period if isinstance(kind.schedule, Grid) else 0)
        if isinstance(kind.schedule, Once):
            self._drafter.aim_at(to_datetime(kind.schedule.instant))
        if self._alone:
            return
        makers = self._palette.makers.get(name, ())
        makers = [each for each in makers if sum(rule is each[0] for rule in path) < 3]
        if kind.partial or kind.schedule:
            scene.parts[var] = []
        if (
            not makers
            or len(scene.drafts) > _ROOM
            or not (kind.partial or self._rng.random() < 0.6)
        ):
            return
        maker, made = self._rng.choice(makers)
        names = self.rule(maker, path)
        self._equate(var, kind, zip((f.name for f in kind.fields), made.values, strict=True), names)
        joined = (names[each.var] for each in maker.patterns)
        scene.parts[var] = [each for each in joined if scene.drafts[each].kind.is_event]
        if kind.timing:
            scene.drafts[var].kind = replace(kind, timing=replace(kind.timing, time=None))
            ends = [(each, 0) for each in scene.parts[var]]
            waits = (each.deadline for each in maker.quantifiers if each.negated)
            ends += ((names[each.anchor], each.within) for each in waits if each)
            for cause, wait in ends:
                scene.require(not_after(Edge(var, "start"), Edge(cause, "start")), may_slip=False)
                scene.require(not_after(Edge(cause, "end"), Edge(var, "end"), wait), may_slip=False)

    def _quantifier(
        self, quantifier: Quantifier, names: dict[str, str], path: tuple[Rule, ...]
    ) -> None:
        var, deadline = names[quantifier.pattern.var], quantifier.deadline
        self._drafter.note(*(each.limit for each in quantifier.conditions if isinstance(each, Gap)))
        self._drafter.note(deadline.within if deadline else None)
        if quantifier.negated != (
            self._rng.random() < self._drafter.slips * (1 + 3 * quantifier.negated)
        ):
            return
        self._fact(var, quantifier.pattern.type, path)
        self._require(quantifier.conditions, names)
        if deadline:
            anchor = names[deadline.anchor]
            self.scene.require(Before(anchor, var))
            self.scene.require(Gap(Edge(var, "end"), Edge(anchor, "end"), deadline.within))

    def _window(
        self, window: Window, rule: Rule, names: dict[str, str], path: tuple[Rule, ...]
    ) -> None:
        scene, var, anchor = self.scene, window.pattern.var, names[window.anchor]
        has_anchor = rule.type_of(window.anchor) == window.pattern.type
        members = [anchor] if has_anchor else []
        self._drafter.note(window.duration)
        for number in range(min(self._size(window, rule), self._drafter.crowd) - has_anchor):
            self._fact(member := f"{names[var]}/{number}", window.pattern.type, path)
            self._require(window.conditions, {**names, var: member})
            scene.require(Before(member, members[-1] if members else anchor), may_slip=False)
            if window.link and members:
                self._require(
                    window.link.conditions, {var: members[-1], window.link.previous: member}
                )
            members.append(member)
        for aggregate in aggregates_in(*rule.conditions):
            if aggregate.window == window.pattern.var and aggregate.function == "distinct":
                fields = (each.name for each in walk(aggregate) if isinstance(each, Attr))
                scene.apart += ((members, name) for name in fields if not self._drafter.slip())
        if window.duration is not None and members:
            scene.require(Gap(Edge(anchor, "end"), Edge(members[-1], "end"), window.duration))
        own = Window(Pattern(names[var], window.pattern.type), (), anchor)
        scene.windows[own] = members

    def _size(self, window: Window, rule: Rule) -> int:
        """That of the window, or a number that one of its aggregates is compared with."""
        sizes = [window.count] if window.count else []
        for each in rule.conditions:
            if any(aggregate.window == window.pattern.var for aggregate in aggregates_in(each)):
                sizes += (
                    p.value for p in walk(each) if isinstance(p, Const) and type(p.value) is int
                )
        return self._rng.choice(
            [each for each in sizes if each > 0] or [1, 2, 3]
        ) + self._rng.choice([0, 0, 1])

    def _goal(self, goal: Goal, outer: dict[str, str], depth: int) -> None:
        scene, query, var = self.scene, self._palette.queries[goal.query], outer[goal.var]
        if goal.negated and not self._drafter.slip():
            return
        kind = FactType(query.name, query.columns)
        scene.drafts[var], scene.parts[var] = self._drafter.draft(kind), []
        self._equate(var, kind, goal.arguments, outer)
        clauses = [each for each in query.clauses if depth < 3 or not each.goals] or query.clauses
        if self._alone or not clauses or len(scene.drafts) > _ROOM:
            return
        clause = self._rng.choice(clauses)
        names = self._names(clause.patterns, clause.goals) | {GIVEN: var}
        for pattern in clause.patterns:
            self._fact(names[pattern.var], pattern.type, ())
        for each in clause.goals:
            self._goal(each, names, depth + 1)
        self._require(clause.conditions, names)
        self._equate(var, kind, zip(query.names, clause.values, strict=True), names)
