"""Terminal nodes: a rule's place on the agenda, and its matches in the order of firing.

Matching is lazy. An arrival only notes the fact and makes the rule due. The joins run when its turn
comes, and a token is judged just before it would fire, so nothing that fires is out of date. Only
joins that look into the past alone run at once, as most find nothing and so need no turn.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from heapq import heappop, heappush
from itertools import groupby

from fyke.model.changes import Fault
from fyke.network.nodes import TerminalNode
from fyke.runtime.protocol import LAPSED, MatchLimitError
from fyke.runtime.rete.agenda import Seat
from fyke.runtime.rete.context import Context
from fyke.runtime.rete.entries import ARRIVAL, FACT, STEP, Entry, Token, orders_of
from fyke.runtime.rete.firing import Judge, Verdict, judge_of
from fyke.runtime.rete.goals import Goals
from fyke.runtime.rete.route import Route
from fyke.runtime.rete.spending import Spending
from fyke.runtime.rete.throttle import Throttling

_LEAST_ROOM = 1024


class Terminal(Seat):
    """As it is, this serves an occurrence whose lookups no firing can change."""

    def __init__(self, context: Context, node: TerminalNode) -> None:
        super().__init__(context.agenda, node.rank, node.rule.name, node.rule.controls)
        self.routes = [Route(context, node, path) for path in node.paths]
        self.judge: Judge = self._compile_and_judge
        self.recorded: Callable[[Judge], Judge] | None = None
        """Wraps the judge once it is compiled."""
        self._context, self.node = context, node
        self._goals = Goals(context, node) if node.rule.goals else None
        self.spending = Spending(context, node) if node.rule.selection else None
        throttle = node.rule.throttle
        self.throttling = Throttling(throttle, context.memory) if throttle else None
        self._unfolds = bool(self._goals)
        self._made = None if node.standing else context.match_limit.made
        self._memory, self._rank = context.memory, node.rank
        self._priority = context.agenda.ranking.of_rules[node.rank]
        self._loops = node.rule.name in context.looping
        self._threats = context.support.threats
        self._is_due, self.firings = False, 0
        self._seeds: list[tuple[Route, Entry]] = []
        self._ready: list[Token] = []
        """A heap, in which a token can be more than once."""
        self._push: Callable[[Token], None] = partial(heappush, self._ready)
        self._room = min(_LEAST_ROOM, context.match_limit.limit)

    def seed(self, route: Route, entry: Entry) -> None:
        """Notes a fact at the start of a route."""
        self._seeds.append((route, entry))
        if not self._is_due:
            self._wake()

    def can_join_at_once(self, route: Route) -> bool:
        return type(self) is Terminal and not self._goals and route.is_closed()

    def join_at_once(self, route: Route, entry: Entry) -> None:
        """As `seed`, but the rule becomes due only if there are tokens."""
        if tokens := route.tokens(entry, entry[ARRIVAL], entry[STEP]):
            ready = self._ready
            for token in tokens:
                heappush(ready, token)
            if len(ready) > self._room:
                self._check_limit(len(ready))
            if not self._is_due:
                self._wake()

    def offer(self, token: Token) -> None:
        """Has the token judged again."""
        self._push(token)
        if not self._is_due:
            self._wake()

    def take_turn(self, priority: int) -> None:
        ready, due, agenda = self._ready, self._due, self._agenda
        while (not due or due[0] > priority) and not agenda.interrupted:
            if self._seeds:
                seeds, self._seeds = self._seeds, []
                self._match(seeds)
                if len(ready) > self._room:
                    ready[:] = [token for token, _ in groupby(sorted(ready))]
                    self._room = max(2 * len(ready), _LEAST_ROOM)
                    self._check_limit(len(ready))
            if not ready:
                self._is_due = False
                return
            token = heappop(ready)
            while ready and ready[0] == token:
                heappop(ready)
            if not (self._unfolds and self._unfold(token)):
                self._try(token)
        heappush(due, priority)

    def foresee(self, route: Route, entry: Entry, now: int, step: int) -> int:
        """How many matches would be ready, were the event released in that step."""
        tokens = route.tokens(entry, now, step)
        if self._goals:
            tokens = [each for token in tokens for each in self._goals.answered(token)]
        return sum(self.judge(token, now, step, False) is not None for token in tokens)

    def forget_judge(self) -> None:
        """Has it compiled again, so that `recorded` wraps it."""
        self.judge = self._compile_and_judge

    def forget_step(self) -> None:
        """Lets the step in which it last had a turn be taken again."""
        if self.spending:
            self.spending.begin(None)

    def lapse(self) -> None:
        """Reports and drops the occurrences that are ready, as their step is over."""
        self._report_lapsed(self._unfired())

    def is_ready(self) -> bool:
        """Whether an occurrence would fire or fail, were it the rule's turn."""
        self._ready += list(self._unfired())
        self._ready.sort()
        return any(self._verdict(token) is not None for token in self._ready)

    def _unfired(self) -> Iterable[Token]:
        seeds, self._seeds = self._seeds, []
        self._match(seeds)
        while self._ready:
            if not self._unfold(token := heappop(self._ready)):
                yield token

    def _unfold(self, token: Token) -> bool:
        """If the token only stands for others, offers those in its place."""
        if self._goals is None or len(token) > self._goals.width:
            return False
        for each in self._goals.answered(token):
            self._push(each)
        return True

    def _name(self, orders: tuple[int, ...]) -> tuple[int, ...]:
        """Leaves out a token's witnesses, which do not tell matches apart as its answers do."""
        joined = orders[: len(self.node.rule.patterns)]
        return (*joined, orders[-1]) if self._goals else joined

    def _check_limit(self, matches: int) -> None:
        if matches > (limit := self._context.match_limit.limit) and not self.node.standing:
            raise MatchLimitError(self.name, limit)

    def _report_lapsed(self, tokens: Iterable[Token]) -> None:
        held = sorted(token for token in tokens if self._verdict(token) is not None)
        for token in {self._name(orders_of(token)): token for token in held}.values():
            self._report(token, LAPSED)

    def _wake(self) -> None:
        self._is_due = True
        heappush(self._due, self._priority)

    def _verdict(self, token: Token) -> Verdict:
        return self.judge(token, self._memory.clock, self._memory.step, False)

    def _match(self, seeds: Sequence[tuple[Route, Entry]]) -> None:
        push, memory = self._push, self._memory
        for route, entry in seeds:
            for token in route.tokens(entry, memory.clock, memory.step):
                push(token)

    def _try(self, token: Token) -> Verdict:
        """Fires or reports the match, if it holds or fails."""
        memory = self._memory
        verdict = self.judge(token, memory.clock, memory.step, True)
        if verdict is True:
            self.firings += 1
            if (made := self._made) is not None:
                made[self._rank] = number = made.get(self._rank, 0) + 1
                if number > self._context.match_limit.limit:
                    self._check_limit(number)
            if self._loops:
                self._context.limit.count(self.name, memory.step)
            if memory.broken or self._threats:
                self._context.support.settle()
        elif isinstance(verdict, str):
            self._report(token, verdict)
        return verdict

    def _report(self, token: Token, message: str) -> None:
        ids = tuple(entry[FACT].id for entry in token[: len(self.node.rule.patterns)])
        self._memory.output.faults.append(Fault(self.name, message, ids))

    def _compile(self) -> Judge:
        return judge_of(self._context, self.node, None, self._goals, self.spending, self.throttling)

    def _compile_and_judge(self, token: Token, now: int, step: int, fire: bool) -> Verdict:
        self.judge = self.recorded(self._compile()) if self.recorded else self._compile()
        return self.judge(token, now, step, fire)
