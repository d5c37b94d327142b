"""Standing rules, which remember the matches that have had their turn while those last."""

from collections.abc import Sequence
from functools import partial
from heapq import heappush

from fyke.model.rules import Emit
from fyke.network.nodes import QuantifierNode, TerminalNode
from fyke.runtime.rete.alpha import Alpha
from fyke.runtime.rete.context import Context
from fyke.runtime.rete.entries import ORDER, Entry, Sink, Token, orders_of
from fyke.runtime.rete.facts import Held
from fyke.runtime.rete.firing import Judge, Verdict, can_be_circular, judge_of
from fyke.runtime.rete.memory import PlainIndex
from fyke.runtime.rete.route import Route
from fyke.runtime.rete.support import Touched
from fyke.runtime.rete.terminal import Terminal


class Match:
    """A standing match that has fired, or has been reported."""

    __slots__ = ("has_ended", "products", "rule", "token")

    def __init__(self, rule: "Standing", token: Token) -> None:
        self.rule, self.token = rule, token
        self.products: tuple[Held, ...] = ()
        self.has_ended = False


class Standing(Terminal):
    """With no quantifier, a match lasts just as long as its facts, and is never found again."""

    may_support_itself = False
    """Whether it has an `exists` over a recursive type."""

    def connect(self, route: Route, alpha: Alpha) -> None:
        alpha.arrivals.append(partial(self.seed, route))

    def holds(self, match: Match) -> bool:
        return self.judge(match.token, self._memory.clock, self._memory.step, False) is True

    def review(self, match: Match) -> bool:
        """Whether the match is as it was at its turn."""
        return self.holds(match)

    def end(self, match: Match) -> None:
        match.has_ended = True
        live = self._memory.live
        for entry in match.token:
            if held := live.get(entry[ORDER]):
                if isinstance(held.dependents, dict):
                    held.dependents.pop(match, None)
                else:
                    held.dependents = None

    def _remember(self, token: Token) -> Match:
        match, live = Match(self, token), self._memory.live
        for entry in token:
            held = live[entry[ORDER]]
            if held.dependents is None:
                held.dependents = match
            elif isinstance(held.dependents, dict):
                held.dependents[match] = None
            else:
                held.dependents = {held.dependents: None, match: None}
        return match

    def _match(self, seeds: Sequence[tuple[Route, Entry]]) -> None:
        ready, memory = self._ready, self._memory
        for route, entry in seeds:
            if entry[ORDER] in memory.live or not route.is_joined:
                for token in route.tokens(entry, memory.clock, memory.step):
                    heappush(ready, token)

    def _compile(self) -> Judge:
        emits = any(isinstance(each, Emit) for each in self._node.rule.consequences)
        return judge_of(self._context, self._node, self._remember if emits else None)


class QuantifiedStanding(Standing):
    """A fact that `absent` or `exists` looks at can start or stop a match.

    What can only start one waits for the rule's turn. What can stop one is looked into at once,
    since withdrawals do not wait.
    """

    def __init__(self, context: Context, node: TerminalNode) -> None:
        super().__init__(context, node)
        self._quantifiers = {
            stage.lookup.var: stage for stage in node.stages if isinstance(stage, QuantifierNode)
        }
        self.may_support_itself = any(
            can_be_circular(context, node, stage) for stage in self._quantifiers.values()
        )
        self._matches: dict[tuple[int, ...], Match] = {}
        self._failed: set[Match] = set()

    def connect(self, route: Route, alpha: Alpha) -> None:
        if route.is_joined:
            super().connect(route, alpha)
            return
        stage, touched = self._quantifiers[route.path.variables[0]], partial(self._touched, route)
        stops: Sink = partial(self._may_stop, touched)
        starts: Sink = partial(self._may_start, route, touched)
        comes, goes = (stops, starts) if stage.negated else (starts, stops)
        if can_be_circular(self._context, self._node, stage):
            self._context.support.witnesses.setdefault(alpha, []).append(touched)
        elif not stage.lookup.tests:
            # With keys alone, only the first fact of a key to come matters, and the last to go.
            index = self._context.lookups.prepare(stage.lookup)[0]
            assert isinstance(index, PlainIndex)
            comes, goes = index.when_sized(1, comes), index.when_sized(0, goes)
        alpha.arrivals.append(comes)
        alpha.departures.append(goes)

    def review(self, match: Match) -> bool:
        """One that turns from holding to failing, or back, waits for a new turn."""
        verdict = self.judge(match.token, self._memory.clock, self._memory.step, False)
        if verdict is None:
            return False
        if (verdict is not True) != (match in self._failed):
            self.offer(match.token)
            return False
        return True

    def end(self, match: Match) -> None:
        super().end(match)
        del self._matches[orders_of(match.token)]
        self._failed.discard(match)

    def _remember(self, token: Token) -> Match:
        match = self._matches[orders_of(token)] = super()._remember(token)
        return match

    def _may_stop(self, touched: Touched, entry: Entry) -> None:
        if self._matches:
            self._threats.append((touched, entry))

    def _may_start(self, route: Route, touched: Touched, entry: Entry) -> None:
        self.seed(route, entry)
        if self._failed:  # A match that starts to hold stops failing.
            self._threats.append((touched, entry))

    def _touched(self, route: Route, entry: Entry) -> list[Match]:
        tokens = route.tokens(entry, self._memory.clock, self._memory.step)
        return [match for token in tokens if (match := self._matches.get(orders_of(token)))]

    def _try(self, token: Token) -> Verdict:
        if orders_of(token) in self._matches:
            return None
        verdict = super()._try(token)
        if isinstance(verdict, str):
            self._failed.add(self._remember(token))
        return verdict

    def _compile(self) -> Judge:
        return judge_of(self._context, self._node, self._remember)
