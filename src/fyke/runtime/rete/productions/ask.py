"""Calls of queries. One that follows changes keeps its tables, which a new fact just adds to.

For any other change to a bucket that it read, it is solved again. An answer that is still there
then keeps its match.
"""

from collections.abc import Callable, Hashable, Iterable
from itertools import islice
from typing import TYPE_CHECKING

from fyke.model.productions import Ask, Row
from fyke.runtime.rete.productions.alphas import Bucket, Index
from fyke.runtime.rete.productions.computed import Spreading
from fyke.runtime.rete.productions.handles import Handle
from fyke.runtime.rete.productions.probe import Probe
from fyke.runtime.rete.productions.solver import Plans, Sink, Solver, glance
from fyke.runtime.rete.productions.tokens import Node, Reader, Token

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.rule import Rule


class _Follower(Solver):
    """The state of a token: a solver whose joins stay open."""

    def __init__(self, plans: Plans, watch: Callable[[Index, Hashable], Bucket]) -> None:
        super().__init__(plans, self._read_apart)
        self.found: dict[Hashable, Row] | None = None
        """The call's own answers, unless it has failed."""
        self.joins: dict[Bucket, tuple[dict[Handle, int], list[tuple[Probe, Row, Sink]]]] = {}
        """The facts of each bucket that it has been given, and who waits for more."""
        self.brittle: set[Bucket] = set()
        """Those read for a `not` or an accumulate, where a new fact can take an answer away."""
        self._watch = watch

    def add(self, bucket: Bucket, handle: Handle) -> bool:
        """Says False, and does nothing, unless the change can only give more answers."""
        if bucket in self.brittle or handle not in bucket.facts:
            return False
        seen, waiting = self.joins[bucket]
        if handle in seen:
            return False
        seen[handle] = bucket.facts[handle]
        for probe, row, rest in waiting[:]:
            if extended := probe.extended(row, handle):
                rest(extended)
        self._finish()
        return True

    def _join(self, probe: Probe, row: Row, rest: Sink) -> None:
        bucket = self._watch(probe.index, probe.key.function(row))
        if bucket not in self.joins:
            self.joins[bucket] = (bucket.facts.copy(), [])
        seen, waiting = self.joins[bucket]
        waiting.append((probe, row, rest))
        for handle in seen:
            if extended := probe.extended(row, handle):
                rest(extended)

    def _close(self) -> None:
        """Its tables are never complete."""

    def _read_apart(self, index: Index, key: Hashable) -> Iterable[Handle]:
        self.brittle.add(bucket := self._watch(index, key))
        return bucket.facts


class Asking(Reader, Spreading):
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
        changes: dict[Token, list[tuple[Bucket, Handle]]] = {}
        for bucket, handle, _ in staged:
            for token in bucket.readers.get(self, ()):
                changes.setdefault(token, []).append((bucket, handle))
        for token, own in changes.items():
            if not self._grow(token, own):
                self._solve(token, refresh=False)

    def _grow(self, token: Token, changes: list[tuple[Bucket, Handle]]) -> bool:
        follower: _Follower = token.state
        if (answers := follower.found) is None:
            return False
        known = len(answers)
        try:
            if not all(follower.add(*each) for each in changes):
                return False
        except Exception:  # Solving it again will report this.
            return False
        fresh = list(islice(reversed(answers), len(answers) - known))
        for place, name in enumerate(reversed(fresh), known):
            self._pass_on(token, (*token.row, answers[name]), name, place)
        return True

    def _solve(self, token: Token, refresh: bool) -> None:
        self._unwatch(token)
        ask = self._ask
        if ask.follows:
            token.state = _Follower(self._plans, lambda index, key: index.watch(key, self, token))
        solver = token.state or Solver(self._plans, glance)
        try:
            answers = solver.answers(ask.query, ask.bound, ask.arguments.function(token.row))
        except Exception as error:
            self._fail(token, error, ask.arguments)
            answers = None
        if token.state:
            token.state.found = answers
        self._spread(token, answers or {}, refresh)

    def _unwatch(self, token: Token) -> None:
        if follower := token.state:
            for bucket in follower.brittle.union(follower.joins):
                bucket.forget(self, token)
        token.state = None
