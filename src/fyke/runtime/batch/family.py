"""Rules that differ only in their constants and names, so that one evaluation fires them all.

Every terminal is a family, most of them of one member. In a larger one, a fact of each token has
its rule's number and constants as further fields.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np

from fyke.columns.arrays import Ints
from fyke.columns.blocks import Origins
from fyke.model.expressions import Const, Expr
from fyke.model.ids import consequence_tag
from fyke.model.rules import Call, Emit, Insert, Rule
from fyke.model.types import FactType
from fyke.network.nodes import MEMBER, FilterNode, TerminalNode
from fyke.network.templates import Constants, blank_consequences, blanks
from fyke.runtime.batch.column import column_from
from fyke.runtime.batch.facts import Columns, Facts
from fyke.runtime.batch.tokens import Tokens


class Family:
    def __init__(
        self,
        terminals: Sequence[TerminalNode],
        types: dict[str, FactType],
        rule: Rule | None = None,
        carrier: str | None = None,
    ) -> None:
        """Several are one `rule`, in which the variable `carrier` has those fields."""
        self.rule, self._carrier = rule or terminals[0].rule, carrier
        self.standing = terminals[0].standing
        self.types = {each.var: types[each.type] for each in self.rule.all_patterns()}
        self.names = [each.rule.name for each in terminals]
        self.ids = [each.id for each in terminals]
        self.ranks = np.array([each.rank for each in terminals])
        self.values: Sequence[Sequence[Expr]] = [each.values for each in self.rule.consequences]
        """Of each consequence."""
        self.origins: list[Origins] = []
        """For each consequence that is no call, each member's name and the type that it emits."""
        self.functions: list[list[Callable[..., object]]] = []
        """For each consequence that is a call, each member's function."""
        self.tags = []
        for position in range(len(self.values)):
            made = [each.rule.consequences[position] for each in terminals]
            self.functions.append([each.function for each in made if isinstance(each, Call)])
            kinds = [each.type if isinstance(each, Emit | Insert) else None for each in made]
            pairs = list(zip(self.names, kinds, strict=True))
            self.origins.append(Origins([(name, kind) for name, kind in pairs if kind]))
            numbers = (each.rule.branch * len(self.values) + position for each in terminals)
            tags = (
                consequence_tag(name, number, kind.name if kind else "")
                for number, (name, kind) in zip(numbers, pairs, strict=True)
            )
            self.tags.append(np.frombuffer(b"".join(tags), np.int64).reshape(-1, 2))

    def members(self, tokens: Tokens) -> Ints:
        if self._carrier is None:
            return np.zeros(len(tokens), np.int64)
        return tokens.facts[self._carrier].ints(MEMBER)


class FilterFamily(Family):
    """Of rules with one pattern and no lookup, whose `shape_of` is equal. It needs no worker."""

    def __init__(self, terminals: Sequence[TerminalNode], types: dict[str, FactType]) -> None:
        super().__init__(terminals, types)
        constants = Constants()
        self.tests = constants.lift(list(map(_tests, terminals)), [MEMBER])
        made = zip(*(each.rule.consequences for each in terminals), strict=True)
        self.values = [constants.lift([each.values for each in own], [MEMBER]) for own in made]
        self._constants = table_of(constants.columns())

    def tokens(self, facts: Facts, members: Ints) -> Tokens:
        """Each fact with the member whose alpha node it passed, as the variable `MEMBER`."""
        constants = Facts(self._constants, len(members), members)
        return Tokens(facts, {self.rule.patterns[0].var: facts, MEMBER: constants})

    def members(self, tokens: Tokens) -> Ints:
        rows = tokens.facts[MEMBER].rows
        assert rows is not None
        return rows


def table_of(constants: Mapping[str, Sequence[Const]]) -> Columns:
    return Columns(
        {name: column_from([e.value for e in own], own[0].type) for name, own in constants.items()}
    )


def shape_of(terminal: TerminalNode) -> Hashable:
    """For a terminal with one pattern and no lookup: all but its constants and names."""
    return terminal.rule.patterns, blanks(_tests(terminal)), blank_consequences(terminal.rule)


def _tests(terminal: TerminalNode) -> list[Expr]:
    return [t for stage in terminal.stages if isinstance(stage, FilterNode) for t in stage.tests]
