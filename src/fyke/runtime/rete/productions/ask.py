"""Calls of queries. One that follows changes is solved again when a bucket that it read changes.

An answer that is still there keeps its match.
"""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from fyke.model.productions import Ask
from fyke.runtime.rete.productions.alphas import Bucket, Index
from fyke.runtime.rete.productions.computed import Spreading
from fyke.runtime.rete.productions.handles import Handle
from fyke.runtime.rete.productions.solver import Plans, Solver, glance
from fyke.runtime.rete.productions.tokens import Node, Reader, Token

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.rule import Rule


class Asking(Reader, Spreading):
    """A token's state is the buckets that it watches."""

    def __init__(self, rule: "Rule", after: Node, element: Ask, plans: Plans) -> None:
        super().__init__(rule, after)
        self._ask, self._plans = element, plans

    def take(self, token: Token) -> None:
        self._solve(token, refresh=True)

    def release(self, token: Token) -> None:
        self._unwatch(token)
        super().release(token)

    def catch_up(self) -> None:
        staged, self.staged = self.staged, []
        buckets = dict.fromkeys(bucket for bucket, _, _ in staged)
        for token in {t: None for bucket in buckets for t in bucket.readers.get(self, ())}:
            self._solve(token, refresh=False)

    def _solve(self, token: Token, refresh: bool) -> None:
        self._unwatch(token)
        ask, watched = self._ask, dict[Bucket, None]()
        token.state = watched

        def watch(index: Index, key: Hashable) -> Iterable[Handle]:
            watched[bucket := index.watch(key, self, token)] = None
            return bucket.facts

        solver = Solver(self._plans, watch if ask.follows else glance)
        try:
            answers = solver.answers(ask.query, ask.bound, ask.arguments.function(token.row))
        except Exception as error:
            self._fail(token, error, ask.arguments)
            answers = {}
        self._spread(token, answers, refresh)

    def _unwatch(self, token: Token) -> None:
        for bucket in token.state or ():
            bucket.forget(self, token)
        token.state = None
