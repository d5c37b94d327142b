"""A production on the agenda: the end of its chain of nodes, and the queue of its matches.

The queue is in the order of firing. It can hold partial matches too (see `join`), which are
extended when they come to its head.
"""

from collections.abc import Iterable
from functools import partial
from heapq import heapify, heappop, heappush
from typing import TYPE_CHECKING

from fyke.model.productions import Production, Salience
from fyke.model.rules import MAIN, Controls
from fyke.runtime.rete.agenda import Seat
from fyke.runtime.rete.productions.handles import Handle, message_of
from fyke.runtime.rete.productions.join import LazyJoin
from fyke.runtime.rete.productions.schedule import Schedule
from fyke.runtime.rete.productions.tokens import Node, Reader, Token

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.firing import Firing
    from fyke.runtime.rete.productions.store import Store

_LEAST_ROOM = 1024


def is_watched(production: Production) -> bool:
    """Whether it matters just when, and by whose firing, each of its matches is made."""
    controlled = production.controls != Controls(production.controls.group)
    return controlled or bool(production.timer or production.deadlines)


class Rule(Seat, Node):
    def __init__(self, store: "Store", firing: "Firing", production: Production, index: int):
        context = store.context
        Seat.__init__(self, context.agenda, index, production.name, production.controls)
        self.store, self.production = store, production
        self.first: Node = self
        self.readers: list[Reader] = []
        """Each after those that feed it."""
        self.supporters: dict[Token, dict[Handle, None]] = {}
        """The matches that keep logical facts, and those facts."""
        timed = production.timer or production.deadlines
        self.schedule = Schedule(self) if timed else None

        salience = production.salience
        self._dynamic = salience if isinstance(salience, Salience) else None
        self._priority_of = partial(context.agenda.ranking.priority, name=self.name, index=index)
        self._priority = self._priority_of(0 if isinstance(salience, Salience) else salience)
        self._is_eager = is_watched(production) or self._dynamic is not None
        self._fire, self._wakers = firing.fire, context.limit.wakers.setdefault(self.name, set())
        self._queue: list[tuple[int, tuple[int, ...], int, Token]] = []
        """A heap by priority and order. An entry counts only while the token has its ticket."""
        self._tickets, self._room = 0, _LEAST_ROOM
        self._posted: set[int] = set()
        """The priorities with which it is on the agenda."""
        self._root: Token | None = None
        self._is_behind = self._is_blocked = False
        self._fresh: list[Token] = []

    def wake(self, may_match: bool = True) -> None:
        """A node has staged a change."""
        agenda = self._agenda
        if may_match and agenda.firer:
            self._wakers.add(agenda.firer.name)
        if self._is_behind:
            return
        self._is_behind = True
        if self._is_eager or self.supporters:
            agenda.stir(self)
            return
        self._post(self._priority)
        if self.controls.group != MAIN:  # Or what it has staged could grow without end.
            agenda.later(self.catch_up)

    def look(self, blocked: bool) -> bool:
        self._is_blocked = blocked
        self.catch_up()
        self._is_blocked = False
        if self._queue:
            self._post_best()
        fresh, self._fresh = self._fresh, []
        return any(token.ticket for token in fresh)

    def take_turn(self, priority: int) -> None:
        self._posted.discard(priority)
        agenda, due, queue = self._agenda, self._due, self._queue
        while not agenda.interrupted and (not due or due[0] >= priority):
            if self._is_behind:
                self.catch_up()
                continue
            if not queue or queue[0][0] != priority:
                break
            _, _, ticket, token = heappop(queue)
            if token.ticket == ticket:
                token.ticket = 0
                if token.node is self:
                    self._fire(self, token, priority)
                    if self._is_behind and self.supporters:
                        agenda.stir(self)
                else:
                    assert isinstance(token.node, LazyJoin)
                    token.node.resume(token)
        if self._is_behind and not self._dynamic:
            self._post(priority)
        elif queue:
            self._post_best()

    def cancel(self) -> None:
        self.catch_up()
        queue = self._queue
        while queue:
            _, _, ticket, token = heappop(queue)
            if token.ticket == ticket:
                token.ticket = 0
                if isinstance(token.node, LazyJoin):
                    token.node.resume(token)

    def take(self, token: Token) -> None:
        if self._is_blocked and not token.ticket:
            return
        if not self._is_eager:
            self.enqueue(token)
        elif not self.schedule or self.schedule.admits(token):
            self.activate(token)

    def release(self, token: Token) -> None:
        token.ticket = 0
        if self.schedule:
            self.schedule.drop(token)
        if self.supporters:
            for handle in self.supporters.pop(token, ()):
                self.store.logic.unsupport(handle, token)

    def activate(self, token: Token) -> None:
        if self.controls.auto_focus and not token.ticket:
            self._fresh.append(token)
        self.enqueue(token)

    def enqueue(self, token: Token) -> None:
        priority, queue = self._priority, self._queue
        if dynamic := self._dynamic:
            try:
                priority = self._priority_of(int(dynamic.value.function(token.row)))
            except Exception as error:
                self.report(message_of(error, dynamic.value), token.handles())
                token.ticket = 0
                return
        token.ticket = self._tickets = self._tickets + 1
        heappush(queue, (priority, token.order, self._tickets, token))
        if len(queue) > self._room:
            queue[:] = [each for each in queue if each[3].ticket == each[2]]
            heapify(queue)
            self._room = max(2 * len(queue), _LEAST_ROOM)

    def doubt(self, token: Token) -> None:
        """An `exists` has lost a witness, and those that are left may rest on its own results."""
        if self.supporters:
            self.store.logic.doubtful |= self.supporters.get(token, {})
            for child in (token.children or {}).values():
                self.doubt(child)

    def report(self, message: str, handles: Iterable[Handle]) -> None:
        self.store.report(self.name, message, handles)

    def catch_up(self) -> None:
        if not self._is_behind:
            return
        self._is_behind = False
        if self._root is None:
            self._root = Token(self.first, None, (), ())
            self.first.take(self._root)
        for reader in self.readers:
            if reader.staged:
                reader.catch_up()
        if self.store.logic.doubtful:
            self.store.logic.settle()
            self.store.context.support.settle()

    def _post_best(self) -> None:
        queue = self._queue
        while queue and queue[0][3].ticket != queue[0][2]:
            heappop(queue)
        if queue:
            self._post(queue[0][0])

    def _post(self, priority: int) -> None:
        if priority not in self._posted:
            self._posted.add(priority)
            heappush(self._due, priority)
