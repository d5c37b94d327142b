"""A production on the agenda: the end of its chain of nodes, and the queue of its matches.

The queue is in the order of firing. It can hold partial matches too (see `join`), which are
extended when they come to its head. A lone pattern is special, as it is in Drools: a match that is
made again goes to the back, and what a match supported goes at once, not at the rule's turn.
"""

from collections.abc import Iterable
from functools import partial
from heapq import heappush
from itertools import count
from typing import TYPE_CHECKING, Any

from fyke.model.productions import Match, Production, Salience
from fyke.model.rules import MAIN, Controls
from fyke.runtime.rete.agenda import Seat
from fyke.runtime.rete.productions.handles import Handle, message_of
from fyke.runtime.rete.productions.join import Join, LazyJoin
from fyke.runtime.rete.productions.probe import Probe
from fyke.runtime.rete.productions.queue import Queue
from fyke.runtime.rete.productions.schedule import Schedule
from fyke.runtime.rete.productions.sprint import Sprint
from fyke.runtime.rete.productions.tokens import Node, Reader, Token

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.firing import Firing
    from fyke.runtime.rete.productions.state.exporting import Exporter
    from fyke.runtime.rete.productions.state.restoring import Restorer
    from fyke.runtime.rete.productions.store import Store


def is_watched(production: Production) -> bool:
    """Whether it matters just when, and by whose firing, each of its matches is made."""
    controlled = production.controls != Controls(production.controls.group)
    return controlled or bool(production.timer or production.deadlines)


class Rule(Seat, Node):
    def __init__(self, store: "Store", firing: "Firing", production: Production, index: int):
        context = store.context
        Seat.__init__(self, context.agenda, index, production.name, production.controls)
        self.store, self.production = store, production
        self.firings = 0
        self.first: Node = self
        self.readers: list[Reader] = []
        """Each after those that feed it."""
        self.probes: list[Probe] = []
        """In the order of the patterns."""
        self.supporters: dict[Token, dict[Handle, None]] = {}
        """The matches that keep logical facts, and those facts."""
        timed = production.timer or production.deadlines
        self.schedule = Schedule(self) if timed else None

        salience = production.salience
        self._dynamic = salience if isinstance(salience, Salience) else None
        self._priority_of = partial(context.agenda.ranking.priority, name=self.name, index=index)
        self._priority = self._priority_of(0 if isinstance(salience, Salience) else salience)
        self._is_eager = is_watched(production) or self._dynamic is not None
        self._is_lone = [type(each) for each in production.elements] == [Match]
        self._turns = count() if self._is_lone and not (self._dynamic or timed) else None
        self._firing, self._wakers = firing, context.limit.wakers.setdefault(self.name, set())
        self._limit, self._queue = context.limit, Queue()
        self._posted: set[int] = set()
        """The priorities with which it is on the agenda."""
        self._root: Token | None = None
        self.is_behind = self._is_blocked = False
        self._fresh: list[Token] = []
        self._sprint: Sprint | None = None

    @property
    def root(self) -> Token | None:
        """The empty match, from which all its others descend."""
        return self._root

    def ends_with(self, lazy: LazyJoin, last: Join) -> None:
        """These are its last two nodes."""
        is_dated = self.production.effective is not None or self.production.expires is not None
        if not (self._is_eager or is_dated or lazy.probe.timed or last.probe.timed):
            self._sprint = Sprint(self, lazy, last, self._queue, self._firing)

    def wake(self, may_match: bool = True) -> None:
        """A node has staged a change."""
        agenda = self._agenda
        if may_match and (waker := self._limit.latest):
            self._wakers.add(waker)
        if self.is_behind:
            return
        self.is_behind = True
        if self._is_eager or (self._is_lone and self.supporters):
            agenda.stir(self)
            return
        if agenda.firer is self:  # Its turn is not over.
            return
        self._post(self._priority)
        if self.controls.group != MAIN:  # Its turn may never come, yet supports must end.
            agenda.later(self.catch_up)

    def look(self, blocked: bool) -> bool:
        self._is_blocked = blocked
        self.catch_up()
        self._is_blocked = False
        self._post(self._queue.best())
        fresh, self._fresh = self._fresh, []
        return any(token.ticket for token in fresh)

    def take_turn(self, priority: int) -> None:
        self._posted.discard(priority)
        agenda, due, queue = self._agenda, self._due, self._queue
        while not agenda.interrupted and (not due or due[0] >= priority):
            if self.is_behind:
                self.catch_up()
            elif queue.best() != priority:
                break
            elif (token := queue.pop()).node is self:
                self._firing.fire(self, token, priority)
                if self.supporters and self._is_lone and self.is_behind:
                    agenda.stir(self)
            elif self._sprint and token.node is self._sprint.lazy:
                self._sprint.resume(token, priority)
            else:
                assert isinstance(token.node, LazyJoin)
                token.node.resume(token)
        self._post(priority if self.is_behind and not self._dynamic else queue.best())
        if self.is_behind and self.controls.group != MAIN:
            agenda.later(self.catch_up)

    def cancel(self) -> None:
        self.catch_up()
        if self.store.listener:
            self.store.listener.cancelled(self.production)
        while self._queue.best() is not None:
            if isinstance((token := self._queue.pop()).node, LazyJoin):
                token.node.resume(token)

    def take(self, token: Token) -> None:
        if self._is_blocked and not token.ticket:
            return
        if self._turns:
            if token.ticket:
                return
            token.order = (next(self._turns),)
        if not self._is_eager:
            self._queue.push(self._priority, token)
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

    def enqueue(self, token: Token, beyond: tuple[int, ...] = ()) -> None:
        """`beyond` is the order of the next fact that a partly joined token will try."""
        priority = self._priority
        if dynamic := self._dynamic:
            try:
                priority = self._priority_of(int(dynamic.value.function(token.row)))
            except Exception as error:
                self.report(message_of(error, dynamic.value), token.handles())
                token.ticket = 0
                return
        self._queue.push(priority, token, beyond)

    def doubt(self, token: Token) -> None:
        """An `exists` has lost a witness, and those that are left may rest on its own results."""
        if self.supporters:
            self.store.logic.doubtful |= self.supporters.get(token, {})
            for child in (token.children or {}).values():
                self.doubt(child)

    def report(self, message: str, handles: Iterable[Handle]) -> None:
        self.store.report(self.name, message, handles)

    def catch_up(self) -> None:
        if not self.is_behind:
            return
        self.is_behind = False
        if self._root is None:
            self._root = Token(self.first, None, (), ())
            self.first.take(self._root)
        for reader in self.readers:
            if reader.staged:
                reader.catch_up()
        if self.store.logic.doubtful:
            self.store.logic.settle()
            self.store.context.support.settle()

    def export(self, token: Token, out: "Exporter") -> Any:
        return token.state

    def restore(self, token: Token, saved: Any, source: "Restorer") -> None:
        token.state = saved

    def export_matches(self, out: "Exporter") -> dict[str, Any]:
        if self._root is None:
            return {}
        matches, tokens, facts = out.token(self._root), out.tokens, out.handles
        waiting, unit = [], self._priority_of(0) - self._priority_of(1)
        for priority, token in self._queue.waiting():
            untried = token.node.untried(token) if isinstance(token.node, Join) else ()
            salience = (self._priority_of(0) - priority) // unit
            waiting.append([tokens[token], salience, facts.of(untried)])
        timers = self.schedule.waiting() if self.schedule else ()
        return {
            "matches": matches,
            "waiting": waiting,
            "timers": [[tokens[match], *wait] for match, *wait in timers],
            "supports": [
                [tokens[match], facts.of(each for each in kept if match in (each.supports or ()))]
                for match, kept in self.supporters.items()
                if match in tokens
            ],
            "unread": [
                [number, out.buckets[bucket], facts[handle], gone]
                for number, reader in enumerate(self.readers)
                for bucket, handle, gone in reader.staged
                if reader in bucket.readers
            ],
        }

    def restore_matches(self, saved: dict[str, Any], source: "Restorer") -> None:
        if "matches" not in saved:
            return
        self._root, self.is_behind = Token(self.first, None, (), ()), bool(saved["unread"])
        source.token(self._root, saved["matches"])
        for number, instant, is_deadline in saved["timers"]:
            assert self.schedule
            self.schedule.wait(source.tokens[number], instant, is_deadline)
        for number, facts in saved["supports"]:
            kept = self.supporters[source.tokens[number]] = dict.fromkeys(source.facts(facts))
            for handle in kept:
                if handle.supports is not None:
                    handle.supports[source.tokens[number]] = None
        source.later.append(partial(self._restore_agenda, saved, source))

    def skip_past(self, was_flat: bool) -> None:
        """For a rule that joins a run: what events completed before is not for it to report.

        If it was a flat rule until now, it has fired for all that it matches.
        """
        held = (handle for probe in self.probes for handle in probe.index.alpha.members)
        if not (was_flat or any(each.kind.is_event for each in held)):
            return
        self.catch_up()
        due = []
        while (priority := self._queue.best()) is not None:
            if isinstance((token := self._queue.pop()).node, LazyJoin):
                token.node.resume(token)
            elif not (was_flat or token.has_event()):
                due.append((priority, token))
        for priority, token in due:
            self._queue.push(priority, token)
        for match, _, is_deadline in self.schedule.waiting() if self.schedule else ():
            if self.schedule and not is_deadline and match.has_event():
                self.schedule.drop(match)

    def _restore_agenda(self, saved: dict[str, Any], source: "Restorer") -> None:
        for number, bucket, fact, gone in saved["unread"]:
            self.readers[number].stage_again(bucket, source.handles[fact], gone, source)
        for number, salience, facts in saved["waiting"]:
            token, untried = source.tokens[number], source.facts(facts)
            if self._turns:
                token.order = (next(self._turns),)
            if not isinstance(token.node, Join) or token.node.postpone(token, untried):
                beyond = untried[-1].order if untried else ()
                self._queue.push(self._priority_of(salience), token, beyond)
        self._post(self._queue.best())

    def _post(self, priority: int | None) -> None:
        if priority is not None and priority not in self._posted:
            self._posted.add(priority)
            heappush(self._due, priority)
