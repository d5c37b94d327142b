"""What scenes are made from: the constants of each field, and the rules that derive each type."""

from collections import defaultdict
from collections.abc import Iterator

from fyke.analysis.verify.inputs.productions import rule_like
from fyke.model.expressions import Attr, Const, walk
from fyke.model.rules import Emit, Insert, Program, Rule
from fyke.model.schedules import Cron, Grid
from fyke.model.times import LATEST, UNITS
from fyke.model.types import Value

_MOST_TICKS = 5_000


class Palette:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.queries = {each.name: each for each in program.queries}
        self.rules = (*program.rules, *(rule_like(each, program) for each in program.productions))
        self.makers: dict[str, list[tuple[Rule, Emit | Insert]]] = defaultdict(list)
        self.constants: dict[tuple[str, str], list[Value]] = defaultdict(list)
        """By type and field: those that stand in one expression with it, or in a stated fact."""
        self.reach = min(map(_MOST_TICKS.__mul__, _periods(program)), default=LATEST)
        """How long an input may last, so that its timers are not too many."""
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
            for part in parts:
                if isinstance(part, Attr) and part.var in types:
                    self.constants[types[part.var], part.name] += constants


def _periods(program: Program) -> Iterator[int]:
    """Of the timers that go on ringing."""
    for schedule in (each.schedule for each in program.types.values()):
        if isinstance(schedule, Grid | Cron):
            yield schedule.period if isinstance(schedule, Grid) else 10 * UNITS["m"]
    for each in (q.deadline for rule in program.rules for q in rule.quantifiers):
        if each and each.grid and each.within > _MOST_TICKS * each.grid.period:
            yield each.grid.period
