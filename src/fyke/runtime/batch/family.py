"""Rules that differ only in their constants and names, so that one evaluation fires them all.

Every terminal is a family, most of them of one member. In a larger one, tokens bind `MEMBER` to
their rule's row in a table of those constants.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from fyke.columns.arrays import Ints
from fyke.columns.blocks import Origins
from fyke.model.expressions import Apply, Attr, Const, Expr, Opaque
from fyke.model.ids import consequence_tag
from fyke.model.rules import Call, Emit, Insert
from fyke.model.signatures import FIXED_AFTER_FIRST
from fyke.model.types import FactType
from fyke.network.nodes import FilterNode, TerminalNode
from fyke.runtime.batch.column import column_from
from fyke.runtime.batch.facts import Columns, Facts
from fyke.runtime.batch.tokens import Tokens

MEMBER = "@member"


class Family:
    def __init__(self, terminals: Sequence[TerminalNode], types: dict[str, FactType]) -> None:
        """Several terminals must have equal `shape_of`."""
        self.rule = terminals[0].rule
        self.standing = terminals[0].standing
        self.types = {each.var: types[each.type] for each in self.rule.all_patterns()}
        self.names = [each.rule.name for each in terminals]
        self.ids = [each.id for each in terminals]
        self.ranks = np.array([each.rank for each in terminals])
        self.tests: Sequence[Expr] = ()
        self.values: Sequence[Sequence[Expr]] = [each.values for each in self.rule.consequences]
        """Of each consequence."""
        self.origins: list[Origins] = []
        """For each consequence that is no call, each member's name and the type that it emits."""
        self.tags = []
        for position in range(len(self.values)):
            made = [each.rule.consequences[position] for each in terminals]
            kinds = [each.type if isinstance(each, Emit | Insert) else None for each in made]
            pairs = list(zip(self.names, kinds, strict=True))
            self.origins.append(Origins([(name, kind) for name, kind in pairs if kind]))
            numbers = (each.rule.branch * len(self.values) + position for each in terminals)
            tags = (
                consequence_tag(name, number, kind.name if kind else "")
                for number, (name, kind) in zip(numbers, pairs, strict=True)
            )
            self.tags.append(np.frombuffer(b"".join(tags), np.int64).reshape(-1, 2))

        self._constants = Columns({})
        if len(terminals) > 1:
            rows: list[list[Const]] = [[] for _ in terminals]
            templates = list(map(_templates, terminals, rows))
            self.tests, *self.values = templates[0]
            self._constants = Columns(
                {
                    str(n): column_from([each.value for each in column], column[0].type)
                    for n, column in enumerate(zip(*rows, strict=True))
                }
            )

    def tokens(self, facts: Facts, members: Ints) -> Tokens:
        """For rules of one pattern: each fact with the member whose alpha node it passed."""
        constants = Facts(self._constants, len(members), members)
        return Tokens(facts, {self.rule.patterns[0].var: facts, MEMBER: constants})

    def members(self, tokens: Tokens) -> Ints:
        rows = tokens.facts[MEMBER].rows if MEMBER in tokens.facts else None
        return np.zeros(len(tokens), np.int64) if rows is None else rows


def shape_of(terminal: TerminalNode) -> Hashable:
    """For a terminal with one pattern and no lookup: all but its constants and names."""
    effects = tuple(
        each.function if isinstance(each, Call) else _shape_of_type(each.type)
        for each in terminal.rule.consequences
        if isinstance(each, Call | Emit | Insert)
    )
    return terminal.rule.patterns, effects, _templates(terminal, [])


def _shape_of_type(kind: FactType) -> Hashable:
    return kind.fields, kind.partial, kind.distinct


def _templates(terminal: TerminalNode, constants: list[Const]) -> tuple[tuple[Expr, ...], ...]:
    """Its tests, then each consequence's values, with their constants moved to `constants`."""

    def lifted(expr: Expr) -> Expr:
        if isinstance(expr, Const):
            constants.append(expr)
            return Attr(MEMBER, str(len(constants) - 1), expr.type)
        if isinstance(expr, Apply | Opaque):
            free = 1 if expr.function in FIXED_AFTER_FIRST else len(expr.arguments)
            arguments = (*map(lifted, expr.arguments[:free]), *expr.arguments[free:])
            return replace(expr, arguments=arguments)
        return expr

    tests = [t for stage in terminal.stages if isinstance(stage, FilterNode) for t in stage.tests]
    groups = [tests, *(each.values for each in terminal.rule.consequences)]
    return tuple(tuple(map(lifted, group)) for group in groups)
