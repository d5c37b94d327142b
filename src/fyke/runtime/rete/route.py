"""A path of joins, from the arrival of one fact to the tokens that it makes for a rule."""

import sys
from collections.abc import Callable, Sequence
from operator import itemgetter

from fyke.network.nodes import AlphaNode, Path, TerminalNode, join_nodes, slot
from fyke.runtime.protocol import MatchLimitError
from fyke.runtime.rete.context import Context
from fyke.runtime.rete.entries import Entry, Token
from fyke.runtime.rete.join import Join, join


def bound_variables(node: TerminalNode) -> list[str]:
    """The variables of a rule's tokens: the joined ones, then an occurrence's witnesses."""
    joined = [each.var for each in node.rule.patterns]
    if node.standing or not node.paths:
        return joined
    return joined + sorted(set(node.paths[0].variables).difference(joined))


class Route:
    """Its code is written when it is first taken, so a rule that nothing wakes costs little."""

    def __init__(self, context: Context, node: TerminalNode, path: Path) -> None:
        self.path = path
        self.is_joined = any(each.var == path.variables[0] for each in node.rule.patterns)
        """Whether its first fact is one of the match's own."""
        self._context, self._node = context, node
        self._limit = sys.maxsize if node.standing else context.match_limit.limit
        self.join = join
        """What writes the code of a node. A profile has its own."""
        self._joins: list[Join] | None = None
        self._arrange: Callable[[Token], Token] | None = None

    def is_closed(self) -> bool:
        """Whether it joins only earlier events, so that the rest of a step changes no token."""
        network, lookups, first = self._context.network, self._context.lookups, slot(0)
        joined = {each.lookup.var: each.lookup for each in join_nodes(network, self.path)}
        if not all(lookups.type_of(each).is_event for each in joined.values()):
            return False
        # One that a wait node releases can arrive after those that it precedes.
        unheld = {
            var
            for var, each in joined.items()
            if isinstance(network.nodes[lookups.memory_of(each).source], AlphaNode)
        }
        past = {var for var, each in joined.items() if each.earlier_step or first in each.before}
        for _ in joined:
            past |= {var for var, each in joined.items() if past & {*each.before, *each.through}}
            past |= unheld & {var for each in past for var in joined[each].after}
        return len(past) == len(joined)

    def tokens(self, entry: Entry, now: int, step: int) -> Sequence[Token]:
        """In the order of `bound_variables`."""
        tokens: list[Token] = [(entry,)]
        for extend in self._prepare() if self._joins is None else self._joins:
            if not (tokens := extend(tokens, now, step)):
                return ()
            if len(tokens) > self._limit:
                raise MatchLimitError(self._node.rule.name, self._limit)
        return list(map(self._arrange, tokens)) if self._arrange else tokens

    def completed(self, first: Token, now: int, step: int) -> Sequence[Token]:
        """As `tokens`, where the first few facts of the path have been chosen."""
        tokens = [first]
        for extend in (self._prepare() if self._joins is None else self._joins)[len(first) - 1 :]:
            if len(tokens := extend(tokens, now, step)) > self._limit:
                raise MatchLimitError(self._node.rule.name, self._limit)
        return list(map(self._arrange, tokens)) if self._arrange else tokens

    def _prepare(self) -> list[Join]:
        context, variables = self._context, self.path.variables
        kinds = [context.network.program.types[self._node.rule.type_of(var)] for var in variables]
        self._joins = []
        for width, node in enumerate(join_nodes(context.network, self.path), 1):
            if node.id not in context.joins:
                context.joins[node.id] = self.join(
                    node, kinds[:width], context.lookups, self._limit
                )
            self._joins.append(context.joins[node.id])
        slots = [variables.index(var) for var in bound_variables(self._node)]
        if slots != list(range(len(variables))):
            # With one position `itemgetter` would give no tuple.
            only = slice(slots[0], slots[0] + 1)
            self._arrange = itemgetter(*slots) if len(slots) > 1 else itemgetter(only)
        return self._joins
