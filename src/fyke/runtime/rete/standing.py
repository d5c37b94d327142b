"""Standing rules, which remember the matches that have had their turn while those last.

A change that can only start a match waits for the rule's turn. One that can stop a match is looked
into at once, since withdrawals do not wait.
"""

from collections.abc import Sequence
from functools import partial

from fyke.model.rules import Emit
from fyke.network.nodes import QuantifierNode, TerminalNode
from fyke.runtime.rete.alpha import Alpha
from fyke.runtime.rete.context import Context
from fyke.runtime.rete.entries import ORDER, Entry, Token
from fyke.runtime.rete.facts import Held
from fyke.runtime.rete.firing import Judge, Verdict, can_be_circular, judge_of
from fyke.runtime.rete.route import Route
from fyke.runtime.rete.support import Touched
from fyke.runtime.rete.terminal import Repeating, order_of


class Match:
    """A standing match that has fired, or has been reported."""

    __slots__ = ("failed", "has_ended", "orders", "products", "rule", "token")

    def __init__(self, rule: "Standing", token: Token, failed: bool) -> None:
        self.rule, self.token, self.failed = rule, token, failed
        self.orders = tuple(map(order_of, token))
        self.products: list[Held] = []
        self.has_ended = False

    def end(self) -> bool:
        """False if it had ended already."""
        if self.has_ended:
            return False
        self.has_ended = True
        self.rule.forget(self)
        return True


class Standing(Repeating):
    def __init__(self, context: Context, node: TerminalNode) -> None:
        super().__init__(context, node)
        self._quantifiers = {
            stage.lookup.var: stage for stage in node.stages if isinstance(stage, QuantifierNode)
        }
        self.may_support_itself = any(
            can_be_circular(context, node, stage) for stage in self._quantifiers.values()
        )
        self._matches: dict[tuple[int, ...], Match] = {}
        """Kept only with quantifiers. Without, no change brings the same facts up again."""
        self._failures = 0

    def connect(self, route: Route, alpha: Alpha) -> None:
        if route.is_joined:
            alpha.arrivals.append(partial(self.seed, route))
            return
        stage, touched = self._quantifiers[route.path.variables[0]], partial(self._touched, route)
        stops, starts = alpha.departures, alpha.arrivals
        if stage.negated:
            stops, starts = starts, stops
        stops.append(partial(self._may_stop, touched))
        starts.append(partial(self._may_start, route, touched))
        if can_be_circular(self._context, self._node, stage):
            self._context.support.witnesses.setdefault(alpha, []).append(touched)

    def review(self, match: Match) -> bool:
        """Whether the match still holds, or still fails. If it turns, it waits for a new turn."""
        verdict = self.judge(match.token, self._memory.clock, self._memory.step, False)
        if verdict is None:
            return False
        if (verdict is not True) != match.failed:
            self._offer(match.token)
            return False
        return True

    def is_founded(self, match: Match) -> bool:
        """Whether its quantifiers do without the facts that are under suspicion."""
        if not self.may_support_itself:
            return True
        return self.judge(match.token, self._memory.clock, self._memory.step, False) is True

    def forget(self, match: Match) -> None:
        if self._quantifiers:
            del self._matches[match.orders]
            self._failures -= match.failed
        live = self._memory.live
        for order in match.orders:
            if (held := live.get(order)) and held.dependents:
                held.dependents.pop(match, None)

    def _remember(self, token: Token, failed: bool = False) -> Match:
        match, live = Match(self, token, failed), self._memory.live
        if self._quantifiers:
            self._matches[match.orders] = match
            self._failures += failed
        for order in match.orders:
            held = live[order]
            if held.dependents is None:
                held.dependents = {match: None}
            else:
                held.dependents[match] = None
        return match

    def _may_stop(self, touched: Touched, entry: Entry) -> None:
        if self._matches:
            self._context.support.threats.append((touched, entry))

    def _may_start(self, route: Route, touched: Touched, entry: Entry) -> None:
        self.seed(route, entry)
        if self._failures:  # A match that starts to hold stops failing.
            self._may_stop(touched, entry)

    def _touched(self, route: Route, entry: Entry) -> list[Match]:
        tokens = route.tokens(entry, self._memory.clock, self._memory.step)
        found = (self._matches.get(tuple(map(order_of, token))) for token in tokens)
        return [match for match in found if match]

    def _match(self, seeds: Sequence[tuple[Route, Entry]]) -> None:
        memory = self._memory
        for route, entry in seeds:
            if entry[ORDER] in memory.live or not route.is_joined:
                for token in route.tokens(entry, memory.clock, memory.step):
                    self._offer(token)

    def _try(self, token: Token) -> Verdict:
        if self._take_up(token) in self._matches:
            return None
        verdict = super()._try(token)
        if isinstance(verdict, str) and self._quantifiers:
            self._remember(token, failed=True)
        return verdict

    def _compile(self) -> Judge:
        emits = any(isinstance(each, Emit) for each in self._node.rule.consequences)
        return judge_of(
            self._context, self._node, self._remember if emits or self._quantifiers else None
        )
