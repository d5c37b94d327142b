"""What scenes are made from: the constants of each field, and the rules that derive each type."""

from collections import defaultdict

from fyke.analysis.verify.inputs.productions import rule_like
from fyke.model.expressions import Attr, Const, walk
from fyke.model.rules import Emit, Insert, Program, Rule
from fyke.model.types import Value


class Palette:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.queries = {each.name: each for each in program.queries}
        self.rules = (*program.rules, *(rule_like(each, program) for each in program.productions))
        self.makers: dict[str, list[tuple[Rule, Emit | Insert]]] = defaultdict(list)
        self.constants: dict[tuple[str, str], list[Value]] = defaultdict(list)
        """By type and field: those that stand in one expression with it, or in a stated fact."""
        for rule in self.rules:
            self._note(rule)
        for fact in program.facts:
            for field, value in zip(program.types[fact.type].fields, fact.values, strict=False):
                self.constants[fact.type, field.name].append(value)

    def _note(self, rule: Rule) -> None:
        for each in rule.consequences:
            if isinstance(each, Emit | Insert):
                self.makers[each.type.name].append((rule, each))
        types = {each.var: each.type for each in rule.all_patterns()}
        for parts in (list(walk(each)) for each in rule.expressions()):
            constants = [each.value for each in parts if isinstance(each, Const)]
            for each in parts:
                if isinstance(each, Attr) and each.var in types:
                    self.constants[types[each.var], each.name] += constants
