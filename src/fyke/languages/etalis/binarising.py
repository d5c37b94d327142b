"""Turns one event rule into rules of the model that each join at most two events.

This is the binarisation of Anicic et al., "Retractable Complex Event Processing and Stream
Reasoning" (RuleML 2011). Each operator is one rule, so it has waiting lists of its own. The rules
come in post-order, so each sees all that its parts have made of an arrival.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from fyke.languages.etalis import partials
from fyke.languages.etalis.bodies import Body
from fyke.languages.etalis.goals import Goal, variables_of
from fyke.languages.etalis.guards import Guard
from fyke.languages.etalis.intervals import bound, relation, spanning
from fyke.languages.etalis.knowledge import Knowledge
from fyke.languages.etalis.modes import is_plain
from fyke.languages.etalis.patterns import (
    Aside,
    Either,
    Instant,
    Node,
    Pair,
    Run,
    Unless,
    tighter,
    with_goals_lifted,
)
from fyke.languages.etalis.runs import lower_run
from fyke.languages.etalis.scopes import Scope, is_filter
from fyke.languages.etalis.spelling import node_text, place_of
from fyke.languages.etalis.syntax.operators import SEQUENCES
from fyke.languages.etalis.syntax.terms import Struct, refusal, variables
from fyke.languages.etalis.values import in_seconds
from fyke.model.errors import Span
from fyke.model.expressions import Distinct, Expr, FactId
from fyke.model.rules import Emit, Pattern, Quantifier, Rule, Selection
from fyke.model.schedules import Once
from fyke.model.signatures import apply, constant
from fyke.model.times import format_instant
from fyke.model.types import STRING, FactType, Field, Timing
from fyke.model.wording import WHOLE, written

Target: TypeAlias = Callable[[Body], Emit]
"""Makes the event that stands for a match."""


@dataclass(slots=True)
class Binariser:
    name: str
    span: Span
    knowledge: Knowledge
    policy: Literal["recent", "chronological"] | None
    recursive: bool
    """Whether the rule feeds itself. The model then takes equal partial matches for one."""
    rules: list[Rule] = field(default_factory=list)
    _partials: int = 0

    def derive(self, node: Node, scope: Scope, target: Target) -> None:
        """Adds the rules that make the target of each match of the node."""
        form, body = node.form, Body(self.knowledge)
        if isinstance(form, Either):
            for side, guard in zip((form.left, form.right), form.guards, strict=True):
                needed = scope.needed.union(dict(guard.aliases) if guard else ())
                self.derive(side, replace(scope, needed=needed), _guarded(target, form, guard))
        elif isinstance(form, Pair):
            if self.policy and form.operator not in SEQUENCES:
                node, form = with_goals_lifted(node, form)
            self._pair(node, form, scope, target)
        elif isinstance(form, Unless):
            own = [each for each in node.goals if not is_filter(each, form.inner)]
            filters = [each for each in scope.filters(node) if not is_filter(each, form.inner)]
            needed = scope.needed | form.earlier.sees | variables_of(*own, *filters)
            self.operand(form.inner, scope.inside(node, needed), body, "a")
            self._enclose(node, body, ["a"], ["a"], own + filters)
            absent = self._absence(form.earlier, body, "c", relation("ends before", "c", "a"))
            self.add(body, (target(body),), (absent,))
        else:
            self._leaf(node, scope, body, "a")
            self.add(body, (target(body),))

    def operand(self, node: Node, scope: Scope, body: Body, var: str, alone: bool = False) -> None:
        """Joins the node's matches to the body, as one event each.

        With `alone`, each of those enters in a round of its own.
        """
        if self._is_filtered_event(node, alone):
            part = replace(body, values={})
            self._leaf(node, scope, part, var)
            partials.merge(body, part.values)
            return
        fields = partials.fields_for(node, scope.needed | (node.binds if self.recursive else set()))
        origin = (Field("origin", STRING),) if self.recursive else ()
        kind = self.partial_type((*fields, *origin), queued=alone)

        def target(match: Body) -> Emit:
            values = partials.stored(fields, match.values)
            return Emit(kind, (*values, self._origin(match)) if origin else values)

        self.derive(node, replace(scope, needed=frozenset(each.name for each in fields)), target)
        body.patterns.append(Pattern(var, kind.name))
        self.note(body, [var], node)
        partials.merge(body, partials.loaded(fields, var))

    def partial_type(self, fields: tuple[Field, ...], queued: bool = False) -> FactType:
        self._partials += 1
        name = f"{self.name} part {self._partials}"
        kind = FactType(name, fields, Timing(), span=self.span, partial=True, queued=queued)
        self.knowledge.vocabulary.types[name] = kind
        return kind

    def add(
        self,
        body: Body,
        emits: tuple[Emit, ...],
        quantifiers: tuple[Quantifier, ...] = (),
        selection: Selection | None = None,
    ) -> None:
        rule = Rule(self.name, tuple(body.patterns), tuple(dict.fromkeys(body.conditions)), emits)
        self.rules.append(
            replace(
                rule,
                quantifiers=quantifiers,
                span=self.span,
                branch=len(self.rules),
                goals=tuple(body.goals),
                selection=selection,
                written=(*body.written, *written([WHOLE], self.span, "", body.named(body.values))),
            )
        )

    def note(self, body: Body, parts: Sequence[Expr | str], node: Node) -> None:
        """Notes, for explanations, that these parts come from the node. The first note counts."""
        place = place_of(node)
        body.written += written(parts, place.span if place else self.span, node_text(node))

    def none_between(
        self, asides: tuple[Aside, ...], body: Body, after: Callable[[str], list[Expr]]
    ) -> tuple[Quantifier, ...]:
        """What `cnot`s ask: no match that meets the conditions `after`, and ends before `b`."""
        names = (f"c{number or ''}" for number in range(len(asides)))
        return tuple(
            self._absence(aside, body, var, after(var) + relation("seq", var, "b"))
            for aside, var in zip(asides, names, strict=True)
        )

    def _is_filtered_event(self, node: Node, alone: bool) -> bool:
        """Whether the node needs no rule of its own."""
        if isinstance(node.form, Pair | Either | Unless):
            return False
        types = self.knowledge.vocabulary.types
        if alone and not (isinstance(node.form, Struct) and types[node.form.name].queued):
            return False
        given = variables(node.form) if isinstance(node.form, Struct) else frozenset()
        return all(is_plain(each, given) for each in node.goals)

    def _leaf(self, node: Node, scope: Scope, body: Body, var: str) -> None:
        form, goals = node.form, [*node.goals, *scope.filters(node)]
        if isinstance(form, Run):
            results = frozenset() if form.result is None else variables(form.result)
            needed = scope.needed | variables_of(*goals) | results
            lower_run(self, form, scope.inside(node, needed, results), body, var)
            self.note(body, [var], node)
        elif isinstance(form, Struct):
            body.join(form, var)
        elif isinstance(form, Instant):
            name = f"instant {format_instant(form.at)}"
            tick = FactType(name, (), Timing(), span=self.span, schedule=Once(form.at))
            self.knowledge.vocabulary.types.setdefault(name, tick)
            body.patterns.append(Pattern(var, name))
        body.conditions += spanning(tighter(scope.window, node.window), [var], [var])
        self._enclose(node, body, [var], [var], goals)

    def _pair(self, node: Node, pair: Pair, scope: Scope, target: Target) -> None:
        def is_left_to_parts(goal: Goal) -> bool:
            return is_filter(goal, pair.left) or is_filter(goal, pair.right)

        own = [each for each in node.goals if not is_left_to_parts(each)]
        groups = scope.tests(node, self.knowledge.modes)
        groups = [group for group in groups if not all(map(is_left_to_parts, group))]
        needed = scope.needed | variables_of(*own, *(each for group in groups for each in group))
        needed = needed.union(*(each.sees for each in pair.between))
        body = Body(self.knowledge)
        for side, other, var in ((pair.left, pair.right, "a"), (pair.right, pair.left, "b")):
            inner = scope.inside(node, needed | other.binds | other.maybe, other.binds)
            self.operand(side, inner, body, var)

        in_order = pair.operator in SEQUENCES
        firsts, lasts = (["a"], ["b"]) if in_order else (["a", "b"], ["a", "b"])
        body.conditions += relation(pair.operator, "a", "b")
        body.conditions += spanning(tighter(scope.window, node.window), firsts, lasts)
        self.note(body, body.conditions, node)
        self._enclose(node, body, firsts, lasts, own)
        for group in groups:
            body.check(group)
        absences = self.none_between(pair.between, body, lambda var: relation("seq", "a", var))

        selection = self.policy and Selection(self.policy, spends_arrival=not in_order)
        if selection and not in_order and body.patterns[0].type == body.patterns[1].type:
            body.conditions.append(Distinct("a", "b"))
        if pair.operator == "forall_seq":
            selection = Selection("all")
        self.add(body, (target(body),), absences, selection)

    def _enclose(
        self, node: Node, body: Body, firsts: list[str], lasts: list[str], goals: list[Goal]
    ) -> None:
        for name, side in node.bounds:
            body.values[name] = in_seconds(bound(side, firsts if side == "start" else lasts))
        body.solve(goals)

    def _absence(self, aside: Aside, main: Body, var: str, timing: list[Expr]) -> Quantifier:
        values = {name: main.values[name] for name in aside.sees}
        body = Body(self.knowledge, values=values, written=main.written)
        waiting = aside.node.waiting
        self.operand(aside.node, Scope(aside.sees | variables_of(*waiting)), body, var)
        body.solve(waiting)
        if body.goals:
            raise refusal(
                waiting[0].term,
                "a goal on a negated event cannot pass values from outside it to a negation or to "
                "a rule that needs them; derive the event to negate in a rule of its own",
            )
        return Quantifier(True, body.patterns[0], (*body.conditions, *timing))

    def _origin(self, match: Body) -> Expr:
        """A text that only this rule, on these very events, gives."""
        text: Expr = constant(str(len(self.rules)))
        for pattern in match.patterns:
            text = apply("add", apply("add", text, constant(" ")), FactId(pattern.var))
        return text


def _guarded(target: Target, form: Either, own: Guard | None) -> Target:
    """The target of the side that has the guard `own`."""

    def with_aliases(match: Body) -> Emit:
        values = dict(match.values)
        for guard in filter(None, form.guards):
            values[guard.flag] = constant(int(guard is own))
            for name, alias in guard.aliases:
                values[alias] = match.values[name] if guard is own else constant(0)
        return target(replace(match, values=values))

    return with_aliases
