"""Finds the DRL rules that do not depend on the order of firing, and says them as flat rules.

Those can run on columns. Whether a rule is flat never changes what fires, with what values, or in
what order: one that cannot be said exactly stays a production, and can give the reason.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import TypeAlias

from fyke.languages.drl.flat.conditions import Conditions
from fyke.languages.drl.flat.consequences import Consequence
from fyke.languages.drl.flat.obstacles import Obstacle
from fyke.languages.drl.flat.queries import with_flat_queries
from fyke.languages.drl.flat.shapes import Shapes
from fyke.languages.drl.flat.usage import Usage
from fyke.languages.drl.rulebase import RuleBase
from fyke.languages.drl.syntax import declarations
from fyke.languages.drl.syntax.conditions import Condition
from fyke.languages.drl.syntax.expressions import Literal
from fyke.model.productions import Production
from fyke.model.rules import MAIN, Emit, Insert, Program, Rule

Written: TypeAlias = Mapping[Production, tuple[declarations.Rule, tuple[Condition, ...]]]
"""For each production, its rule and the conditions of its branch."""


def flatten(program: Program, base: RuleBase, written: Written) -> Program:
    """The program with flat rules in place of productions. The branches of a rule go together."""
    shapes, usage = Shapes(program, base), Usage(program, base)
    branches = {name: list(each) for name, each in groupby(program.productions, lambda p: p.name)}
    flat: dict[str, list[Rule]] = {}

    def forms(name: str) -> list[Rule]:
        return [_rule(p, number, *written[p], shapes) for number, p in enumerate(branches[name])]

    def reason(name: str) -> str:
        try:
            for rule in forms(name):
                usage.check(rule)
        except Obstacle as obstacle:
            return str(obstacle)
        return ""

    for name, productions in branches.items():
        given = map(written.__getitem__, productions)
        parts = [part for node, branch in given for part in (*branch, *node.attributes, node.then)]
        try:
            if not usage.rules_out(productions, parts):
                flat[name] = forms(name)
        except Obstacle:
            usage.note(name, parts)
    rules = list(program.rules)
    for name, found in flat.items():
        with suppress(Obstacle):
            for rule in found:
                usage.check(rule)
            rules += found
            del branches[name]
    left = (replace(p, why=partial(reason, name)) for name, own in branches.items() for p in own)
    program = replace(program, rules=tuple(rules), productions=tuple(left))
    return with_flat_queries(program, base, shapes, usage)


def _rule(
    production: Production,
    number: int,
    node: declarations.Rule,
    branch: Sequence[Condition],
    shapes: Shapes,
) -> Rule:
    salience = _salience(production, node)
    conditions = Conditions(branch, shapes)
    tests, quantifiers = conditions.timed(production.deadlines)
    # What an occurrence emits is never withdrawn, but what a standing match emits would be.
    action = Insert if conditions.is_standing else Emit
    actions = tuple(action(*each) for each in Consequence(node.then, conditions.scope).inserted)
    patterns = conditions.patterns
    rule = Rule(production.name, patterns, tests, actions, quantifiers, (), salience, node.span)
    return replace(rule, branch=number, written=tuple(conditions.written))


def _salience(production: Production, node: declarations.Rule) -> int:
    """Raises Obstacle if more than that decides the rule's turn.

    `no-loop` and `lock-on-active` cannot show where no consequence changes what the rule reads.
    """
    controls = production.controls
    if controls.group != MAIN or controls.auto_focus:
        raise Obstacle(f"it waits for the focus of the agenda group {controls.group}")
    if controls.activation_group:
        raise Obstacle("it is in an activation group")
    if production.timer:
        raise Obstacle("it has a timer")
    if production.effective is not None or production.expires is not None:
        raise Obstacle("it has a date of effect or of expiry")
    if any(a.name == "enabled" and not isinstance(a.value, Literal) for a in node.attributes):
        raise Obstacle("an expression enables it")
    if not isinstance(production.salience, int):
        raise Obstacle("its salience is an expression")
    return production.salience
