"""Lowers rules: one production for each branch, with the attributes that place it on the agenda."""

from typing import Any

from fyke.languages.drl.conditions import branches, lowered
from fyke.languages.drl.effects import Unheard
from fyke.languages.drl.rows import ROW, Rows, slots_of
from fyke.languages.drl.rulebase import RuleBase
from fyke.languages.drl.syntax.conditions import And, Condition
from fyke.languages.drl.syntax.declarations import Rule
from fyke.languages.drl.syntax.expressions import Expression, Literal
from fyke.languages.drl.timers import date_of, lower_timer
from fyke.model.errors import Span, suggestion
from fyke.model.productions import Production, Salience
from fyke.model.rules import MAIN, Controls

_ACTIONS = "actions_"


class Rules:
    def __init__(self, base: RuleBase) -> None:
        self._base = base
        self._unheard = Unheard(base.files)
        self._by_package: dict[tuple[str, str], Rule] = {}
        self._by_name: dict[str, Rule] = {}
        self.disabled: dict[str, Span] = {}
        self.names: list[list[str]] = []
        """For each file, those of its rules. One that another package has too is qualified."""
        for file in base.files:
            self.names.append([self._name(file.package, rule) for rule in file.rules])

    def lower(self) -> dict[Production, tuple[Rule, tuple[Condition, ...]]]:
        """Each production, with its rule and the conditions of its branch."""
        written = {}
        for file, names in zip(self._base.files, self.names, strict=True):
            for rule, name in zip(file.rules, names, strict=True):
                self._base.java.rule, self._base.java.package = name, file.package
                when = And(self._conditions(file.package, rule), place=rule.when.place)
                for branch in branches(self._base, when):
                    if production := self._production(name, rule, branch):
                        written[production] = rule, branch
                    else:
                        self.disabled[name] = rule.span
        self._base.java.rule = None
        return written

    def _name(self, package: str, rule: Rule) -> str:
        first = self._by_package.setdefault((package, rule.name), rule)
        if first is not rule:
            self._base.error(f"the rule {rule.name} is already defined at {first.span}", rule)
        own = self._by_name.setdefault(rule.name, rule) is rule
        return rule.name if own else f"{package}.{rule.name}"

    def _conditions(self, package: str, rule: Rule) -> tuple[Condition, ...]:
        """Its own, after those of the rules that it extends."""
        line = [rule]
        while (name := line[0].extends) is not None:
            parent = self._by_package.get((package, name)) or self._by_name.get(name)
            if parent is None:
                hint = suggestion(name, self._by_name)
                self._base.error(f"there is no rule {name} to extend; {hint}", line[0])
                break
            if any(parent is each for each in line):
                self._base.error(f"it extends itself, by way of {name}", rule)
                break
            line.insert(0, parent)
        return tuple(item for each in line for item in each.when.items)

    def _production(
        self, name: str, rule: Rule, branch: tuple[Condition, ...]
    ) -> Production | None:
        """None if the rule is not enabled. It is checked all the same."""
        base = self._base
        given: dict[str, Any] = {each.name: each.value for each in rule.attributes}
        rows = lowered(Rows(base, mvel=rule.dialect == "mvel"), branch)
        enabled = given.get("enabled", Literal(True, "boolean"))
        if not isinstance(enabled, Literal):
            attribute = next(each for each in reversed(rule.attributes) if each.name == "enabled")
            rows.check(base.java.test(enabled, rows.scope, mvel=True).source, attribute, enabled)
        effective, expires = (
            date_of(base, given[each]) if each in given else None
            for each in ("date-effective", "date-expires")
        )
        consequence = base.java.consequence(
            rule.then, rows.scope, f"{ROW}, {_ACTIONS}", _ACTIONS, mvel=rows.mvel
        )
        production = Production(
            name,
            consequence=consequence,
            effects=self._unheard.judged(
                base.java.effects(consequence), rule.then, base.java.assigned(consequence)
            ),
            salience=_salience(rows, given.get("salience")),
            controls=_controls({k: v.value for k, v in given.items() if isinstance(v, Literal)}),
            deadlines=tuple(rows.deadlines),
            timer=lower_timer(rows, given["timer"]) if "timer" in given else None,
            effective=effective,
            expires=expires,
            text=rule.then.text,
            span=rule.span,
            elements=rows.finish(),
        )
        return None if isinstance(enabled, Literal) and not enabled.value else production


def _salience(rows: Rows, node: Expression | None) -> int | Salience:
    if node is None:
        return 0
    if isinstance(node, Literal) and type(node.value) is int:
        return node.value
    source = rows.java.expression(node, rows.scope, mvel=True).source
    width = max(slots_of(source), default=-1) + 1
    return Salience(rows.code(f"{rows.java.constant(int)}({source})", node), width)


def _controls(given: dict[str, Any]) -> Controls:
    return Controls(
        group=given.get("ruleflow-group") or given.get("agenda-group") or MAIN,
        activation_group=given.get("activation-group") or None,
        no_loop=given.get("no-loop", False),
        lock_on_active=given.get("lock-on-active", False),
        auto_focus=given.get("auto-focus", False),
    )
