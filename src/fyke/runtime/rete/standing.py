"""Standing rules, which remember the matches that have had their turn while those last."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from heapq import heappush
from typing import TypeAlias

from fyke.model.dependencies import listened_fields
from fyke.model.rules import Emit
from fyke.network.nodes import QuantifierNode, TerminalNode
from fyke.runtime.rete.alpha import Alpha
from fyke.runtime.rete.context import Context
from fyke.runtime.rete.entries import ORDER, Entry, Sink, Token, orders_of
from fyke.runtime.rete.firing import Judge, Verdict, can_be_circular, judge_of
from fyke.runtime.rete.memory import PlainIndex
from fyke.runtime.rete.route import Route
from fyke.runtime.rete.support import Touched
from fyke.runtime.rete.tables import Held
from fyke.runtime.rete.terminal import Terminal

Passing: TypeAlias = Mapping[Alpha, Sequence[Entry]]
"""The live facts that pass each node."""


class Match:
    """A standing match that has fired, or has been reported."""

    __slots__ = ("has_ended", "products", "rule", "token")

    def __init__(self, rule: "Standing", token: Token) -> None:
        self.rule, self.token = rule, token
        self.products: tuple[Held, ...] = ()
        self.has_ended = False


def _depend(match: Match, held: Held) -> None:
    if held.dependents is None:
        held.dependents = match
    elif isinstance(held.dependents, dict):
        held.dependents[match] = None
    else:
        held.dependents = {held.dependents: None, match: None}


class Standing(Terminal):
    """With no quantifier, a match lasts just as long as its facts, and is never found again."""

    may_support_itself = False
    """Whether it has an `exists` over a recursive type."""

    def connect(self, route: Route, alpha: Alpha) -> None:
        self._first = route, alpha
        alpha.arrivals.append(partial(self.seed, route))

    def waiting(self) -> list[Token]:
        """The matches that hold or fail, and have not had their turn."""
        tokens = {orders_of(each): each for each in (*self._ready, *self._found(self._seeds))}
        return [each for each in tokens.values() if self._verdict(each) is not None]

    def recall(self, token: Token) -> Match:
        """Of a snapshot: a match that has fired."""
        return self._remember(token)

    def start(self, passing: Passing) -> None:
        """For a rule that is new to these facts: all their matches are yet to fire."""
        for route, entry in self._first_seeds(passing):
            self.seed(route, entry)

    def resume(self, passing: Passing, waiting: Sequence[Token]) -> None:
        """For the facts of a snapshot: all their matches but these have had their turn."""
        for token in waiting:
            self._await(token)

    def _await(self, token: Token) -> None:
        self.offer(token)

    def _first_seeds(self, passing: Passing) -> list[tuple[Route, Entry]]:
        """Those that lead to each match once."""
        route, alpha = self._first
        return [(route, entry) for entry in passing.get(alpha, ())]

    def _found(self, seeds: Sequence[tuple[Route, Entry]]) -> Iterator[Token]:
        memory = self._memory
        for route, entry in seeds:
            if entry[ORDER] in memory.live or not route.is_joined:
                yield from route.tokens(entry, memory.clock, memory.step)

    def holds(self, match: Match) -> bool:
        return self._verdict(match.token) is True

    def ignores(self, match: Match, old: Entry, fields: frozenset[str] | None) -> bool:
        """Whether an update of these fields leaves the match as it is; see `follow`."""
        return False

    def follow(self, match: Match, old: Entry, new: Held) -> None:
        """Moves the match to the next version of one of its facts."""
        match.token = tuple(new.entry if entry is old else entry for entry in match.token)
        _depend(match, new)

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
            _depend(match, live[entry[ORDER]])
        return match

    def _match(self, seeds: Sequence[tuple[Route, Entry]]) -> None:
        ready = self._ready
        for token in self._found(seeds):
            heappush(ready, token)

    def _compile(self) -> Judge:
        emits = any(isinstance(each, Emit) for each in self.node.rule.consequences)
        return judge_of(self._context, self.node, self._remember if emits else None)


class Retired(Standing):
    """Stands for a rule that is gone, until what it emitted is withdrawn."""

    def __init__(self) -> None:
        pass

    def end(self, match: Match) -> None:
        match.has_ended = True


class QuantifiedStanding(Standing):
    """A fact that `absent` or `exists` looks at can start or stop a match.

    What can only start one waits for the rule's turn. What can stop one is looked into at once,
    since withdrawals do not wait. As it knows its matches by their facts, this also serves a rule
    whose matches can outlast an update.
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
        self._listens = listened_fields(node.rule)

    def connect(self, route: Route, alpha: Alpha) -> None:
        if route.is_joined:
            super().connect(route, alpha)
            return
        stage, touched = self._quantifiers[route.path.variables[0]], partial(self._touched, route)
        stops: Sink = partial(self._may_stop, touched)
        starts: Sink = partial(self._may_start, route, touched)
        comes, goes = (stops, starts) if stage.negated else (starts, stops)
        if can_be_circular(self._context, self.node, stage):
            self._context.support.witnesses.setdefault(alpha, []).append(touched)
        elif not stage.lookup.tests:
            # With keys alone, only the first fact of a key to come matters, and the last to go.
            index = self._context.lookups.prepare(stage.lookup)[0]
            assert isinstance(index, PlainIndex)
            comes, goes = index.when_sized(1, comes), index.when_sized(0, goes)
        alpha.arrivals.append(comes)
        alpha.departures.append(goes)

    def waiting(self) -> list[Token]:
        return [each for each in super().waiting() if orders_of(each) not in self._matches]

    def recall(self, token: Token) -> Match:
        return QuantifiedStanding._remember(self, token)

    def resume(self, passing: Passing, waiting: Sequence[Token]) -> None:
        known = self._matches.keys() | set(map(orders_of, waiting))
        for token in self._found(self._first_seeds(passing)):
            if orders_of(token) not in known and (verdict := self._verdict(token)) is not None:
                match = self.recall(token)
                if verdict is not True:
                    self._failed.add(match)
        super().resume(passing, waiting)

    def review(self, match: Match) -> bool:
        """One that turns from holding to failing, or back, waits for a new turn."""
        verdict = self._verdict(match.token)
        if verdict is None:
            return False
        if (verdict is not True) != (match in self._failed):
            self.offer(match.token)
            return False
        return True

    def ignores(self, match: Match, old: Entry, fields: frozenset[str] | None) -> bool:
        if fields is None or self._listens is None or match in self._failed:
            return False
        pairs = zip(match.token, self._listens, strict=True)
        return all(entry is not old or fields.isdisjoint(own) for entry, own in pairs)

    def follow(self, match: Match, old: Entry, new: Held) -> None:
        del self._matches[orders_of(match.token)]
        super().follow(match, old, new)
        self._matches[orders_of(match.token)] = match
        # The values of its consequences may raise now.
        self._threats.append((lambda _: [] if match.has_ended else [match], new.entry))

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
        return judge_of(self._context, self.node, self._remember)
