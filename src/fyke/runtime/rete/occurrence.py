"""Occurrences that read what rules write, and so may come to hold at any point of their step.

Each lookup leaves a note with the bucket that it read. If a firing changes that bucket, only the
facts and tokens that looked there are tried again. What has had its turn is remembered meanwhile.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import product

from fyke.network.nodes import TerminalNode
from fyke.runtime.rete.context import Context
from fyke.runtime.rete.entries import ORDER, Entry, Token, orders_of
from fyke.runtime.rete.firing import Verdict
from fyke.runtime.rete.route import Route
from fyke.runtime.rete.terminal import Terminal


class OpenOccurrence(Terminal):
    def __init__(self, context: Context, node: TerminalNode) -> None:
        super().__init__(context, node)
        self._watch = context.lookups.watch
        self._step = 0
        self._done: set[tuple[int, ...]] = set()
        self._retries: dict[Hashable, Callable[[], None]] = {}

    def _match(self, seeds: Sequence[tuple[Route, Entry]]) -> None:
        now, step = self._memory.clock, self._memory.step
        if step != self._step:
            self._step, self._done, self._retries = step, set(), {}
        for name, (route, entry) in {(seed[0], seed[1][ORDER]): seed for seed in seeds}.items():
            self._watch.retry = self._retries.setdefault(name, partial(self.seed, route, entry))
            for token in route.tokens(entry, now, step):
                self.offer(token)

    def _try(self, token: Token) -> Verdict:
        orders, memory = orders_of(token), self._memory
        lineages = [
            memory.lineage(held) if (held := memory.live.get(order)) else (order,)
            for order in orders[: len(self._node.rule.patterns)]
        ]
        names = list(product(*lineages))
        if not self._done.isdisjoint(names):
            return None
        self._watch.retry = self._retries.setdefault(orders, partial(self.offer, token))
        verdict = super()._try(token)
        if verdict is not None:
            self._done.add(names[0])
        return verdict
