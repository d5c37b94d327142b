"""Rules that are the same but for names, and the order of their conditions."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from fyke.analysis.checks.findings import Finding
from fyke.analysis.checks.renaming import canonical
from fyke.analysis.checks.sketches import Sketch
from fyke.model import expressions as e
from fyke.model.productions import Ask, Each, walk
from fyke.model.rules import Emit, Pattern, Rule
from fyke.model.types import FactType
from fyke.planner.constants import simplified

_VARIABLES = {"var", "first", "second", "anchor", "window", "previous"}
"""The fields of the model's classes that hold the name of a variable."""
_UNORDERED = {"eq", "ne", "and", "or"}
_MIRRORED = {"gt": "lt", "ge": "le"}


def duplicates(sketches: Sequence[Sketch]) -> Iterator[Finding]:
    branches: dict[str, list[Rule]] = defaultdict(list)
    for rule, _, production in sketches:
        branches[rule.name].append(rule)
        if production and any(isinstance(x, Each | Ask) for x in walk(production.elements)):
            branches[rule.name].append(Rule("", (Pattern("", rule.name),), (), ()))  # Not all seen.
    alike: dict[Hashable, list[list[Rule]]] = defaultdict(list)
    for rules in branches.values():
        alike[_key(rules, exact=False)].append(rules)
    for group in (each for each in alike.values() if len(each) > 1):
        firsts: dict[Hashable, Rule] = {}
        for rules in group:
            if (first := firsts.setdefault(_key(rules, exact=True), rules[0])) is not rules[0]:
                where = f" ({first.span})" if first.span.file else ""
                message = (
                    f"it has the same conditions and consequences as rule {first.name}{where}, so "
                    "both fire on each match; take one out, or mend what was meant to differ"
                )
                yield Finding("duplicate", message, rules[0].name, rules[0].span)


def _key(rules: Sequence[Rule], exact: bool) -> Hashable:
    """Unless `exact`, all variables are alike, which is quick."""
    made = (c.type for rule in rules for c in rule.consequences if isinstance(c, Emit))
    stages = dict.fromkeys(kind for kind in made if kind.partial)
    keys = []
    for rule in rules:
        variables = [each.var for each in rule.all_patterns()]
        variables += [each.var for each in rule.goals]
        variables += [each.link.previous for each in rule.windows if each.link]
        form = _Speller(rule, list(stages)).rule
        keys.append(canonical(variables, form) if exact else form(dict.fromkeys(variables)))
    return frozenset(Counter(keys).items())


class _Speller:
    def __init__(self, rule: Rule, stages: Sequence[FactType]) -> None:
        """`stages` are the types of the rule's partial matches, whose names are not the user's."""
        self._rule, self._conditions = rule, simplified(rule.conditions)
        self._stages = {kind.name: number for number, kind in enumerate(stages)}
        self._hidden = {
            each.var: stages[self._stages[each.type]]
            for each in rule.all_patterns()
            if each.type in self._stages
        }
        self._names: Mapping[str, Hashable] = {}

    def rule(self, names: Mapping[str, Hashable]) -> Hashable:
        rule, self._names = self._rule, names
        free = (rule.patterns, self._conditions, rule.quantifiers, rule.windows, rule.goals)
        fixed = (rule.consequences, rule.selection, rule.throttle, rule.controls)
        return *(frozenset(map(self._part, each)) for each in free), self._part(fixed)

    def _part(self, part: Any) -> Hashable:
        match part:
            case tuple():
                return tuple(map(self._part, part))
            case e.Const():
                return part
            case e.Attr(var, name):
                own = self._hidden[var].position(name) if var in self._hidden else name
                return self._names.get(var, var), own
            case e.Apply(function, arguments) if function in _UNORDERED:
                return function, frozenset(map(self._part, arguments))
            case e.Apply(function, arguments):
                order = -1 if function in _MIRRORED else 1
                return _MIRRORED.get(function, function), self._part(arguments[::order])
            case e.Distinct(first, second):
                return frozenset(self._names.get(each, each) for each in (first, second))
            case Pattern(var, kind):
                return self._names.get(var, var), self._stages.get(kind, kind)
            case FactType():
                return self._stages.get(part.name, (part.name, part.fields))
        if is_dataclass(part) and not callable(part):
            names = (each.name for each in fields(part) if each.compare)
            return type(part), *(self._field(name, getattr(part, name)) for name in names)
        return part if isinstance(part, Hashable) else id(part)

    def _field(self, name: str, value: Any) -> Hashable:
        if name in _VARIABLES and isinstance(value, str):
            return self._names.get(value, value)
        if name == "causes" and value:
            return frozenset(self._names.get(each, each) for each in value)
        if name == "conditions":
            return frozenset(map(self._part, simplified(value)))
        return self._part(value)
