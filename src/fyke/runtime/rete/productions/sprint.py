"""Fires a lazy join's matches as it finds them, where only a join by key is left to do.

This is the loop of a rule that works through many facts, and looks something up for each. Before
anyone could tell, the tokens are just what `Join` would have made, so it can stop anywhere and
leave the rest to the nodes. A firing that only sets fields and deletes the fact that it came for is
*quiet*: its tokens would go at once, so they are never made.
"""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from fyke.model.objects import DEFAULT_ENTRY
from fyke.model.productions import Row
from fyke.model.times import DAWN
from fyke.runtime.protocol import FiringLimitError
from fyke.runtime.rete.productions.alphas import Bucket
from fyke.runtime.rete.productions.handles import Handle, message_of
from fyke.runtime.rete.productions.join import Join, LazyJoin
from fyke.runtime.rete.productions.queue import Queue
from fyke.runtime.rete.productions.tokens import Token

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.firing import Firing
    from fyke.runtime.rete.productions.rule import Rule

_WORTHWHILE = 4
"""After a run of fewer firings, the join takes a stride before there is another."""


class Sprint:
    def __init__(
        self, rule: "Rule", lazy: LazyJoin, last: Join, queue: Queue, firing: "Firing"
    ) -> None:
        """The rule's salience is fixed, it has no dates, and neither pattern is timed."""
        self.rule, self.lazy, self.last, self.firing = rule, lazy, last, firing
        self._queue, self._rests = queue, False

    def resume(self, token: Token, priority: int) -> None:
        """Takes a token of the lazy join that has come to the head of the queue."""
        untried = self.lazy.untried(token)
        if self._rests or not isinstance(untried, list):
            self._rests = False
            self.lazy.resume(token)
            return
        rival = self._queue.first_order()
        self.rule.enqueue(token)  # A consequence may cancel it, or a change may end it.
        ticket, actions = token.ticket, _Withheld(self, token, priority)
        firings = self.rule.firings
        self._run(token, untried, rival, actions)
        actions.count()
        self._rests = self.rule.firings - firings < _WORTHWHILE
        if token.ticket == ticket:
            self.lazy.wait_again(token)

    def _run(
        self,
        token: Token,
        untried: list[Handle],
        rival: tuple[int, ...] | None,
        actions: "_Withheld",
    ) -> None:
        """Goes on while the queue gains nothing. `rival` is the order of its first other token."""
        rule, lazy, last, queue = self.rule, self.lazy, self.last, self._queue
        store, agenda, compared = rule.store, rule.store.context.agenda, rule.store.logic.equals
        consequence, deleted, handles = rule.production.consequence, actions.deleted, store.handles
        all_tests = [each.function for each in lazy.probe.tests]
        tests = [] if token in lazy.sifted else all_tests
        last_tests = [each.function for each in last.probe.tests]
        key_of, buckets = last.probe.key.function, last.probe.index.buckets
        left, paired, ticket, there = token.row, token.children, token.ticket, token.state.facts
        assert paired is not None
        partners: dict[Hashable, Row] = {}
        """The only object that has each key, as of the last firing that was not quiet."""
        unheard: object = None
        """The memories of the facts that can go without a word to anyone."""
        while untried:
            handle = untried.pop()
            item = handle.item
            row, passes = left + (item,), True  # noqa: RUF005
            try:
                for test in tests:
                    if not test(row):
                        passes = False
                        break
                if not passes or handle not in there or handle in paired:
                    continue
                partner = partners.get(key := key_of(row))
                if not partner and (bucket := buckets.get(key)) and len(bucket.facts) == 1:
                    partner = partners[key] = (next(iter(bucket.facts)).item,)
                if partner:
                    whole = row + partner
                    for test in last_tests:
                        if not test(whole):
                            passes = False
                            break
            except Exception:  # The nodes will report it.
                untried.append(handle)
                return
            if not partner or (rival is not None and not token.order + handle.order < rival):
                last.take(self.pair(token, handle))
                if queue.tickets != ticket or agenda.interrupted:
                    break
                continue
            if not passes:
                self.watch(self.pair(token, handle), buckets[key])
                continue

            actions.handle, actions.key = handle, key
            actions.uncounted += 1
            if store.listener:
                store.listener.fires(rule.production, actions.reveal())
            try:
                consequence(whole, actions)
            except Exception as error:
                rule.report(message_of(error), actions.reveal().handles())
            if len(deleted) == 1 and deleted[0] is item and actions.match is None:
                if handle.alphas is not unheard:
                    unheard = self._unheard(token, handle)
                if unheard and not (handle.held or handle.kind in compared):
                    del deleted[0], there[handle]
                    handles.remove(handle)
                    handle.alphas = ()
                    if handle.table is None:
                        store.unlist(handle)
                    continue
            if not self._goes_on(token, ticket, actions):
                break
            partners.clear()
            unheard, tests = None, tests if token in lazy.sifted else all_tests

    def pair(self, token: Token, handle: Handle) -> Token:
        assert token.children is not None
        row, order = (*token.row, handle.item), token.order + handle.order
        child = token.children[handle] = Token(self.last, token, row, order, handle)
        return child

    def watch(self, child: Token, bucket: Bucket) -> dict[Hashable, Token]:
        """Puts a token at the last join, as that would. Gives the place for its match."""
        child.state, child.children = bucket, {}
        bucket.readers.setdefault(self.last, {})[child] = DAWN
        return child.children

    def _unheard(self, token: Token, handle: Handle) -> object:
        """The fact's memories, if that is one, and only this token would hear of its going."""
        alpha, bucket = self.lazy.probe.index.alpha, token.state
        is_alone = len(bucket.readers) == len(bucket.readers[self.lazy]) == len(handle.alphas) == 1
        return handle.alphas if is_alone and not alpha.indexes else None

    def _goes_on(self, token: Token, ticket: int, actions: "_Withheld") -> bool:
        """Ends a firing that was not quiet, and says whether the sprint can go on after it."""
        rule, lazy, handle, priority = self.rule, self.lazy, actions.handle, actions.priority
        agenda = rule.store.context.agenda
        due = agenda.groups[rule.controls.group]
        actions.end()
        if token.ticket != ticket:
            return False
        bucket = token.state
        is_gone = not (handle in bucket.facts or rule.supporters)
        if is_gone and len(lazy.staged) == len(bucket.readers[lazy]) == 1:
            lazy.staged.clear()  # All that it has to hear is that this fact has gone.
            if token.children and (child := token.children.pop(handle, None)):
                child.state.forget(self.last, child)
                child.children = None
        if agenda.interrupted or (due and due[0] < priority):
            return False
        rule.catch_up()
        if self._queue.tickets != ticket or token.ticket != ticket or rule.is_behind:
            return False
        return not (agenda.interrupted or (due and due[0] < priority))


class _Withheld:
    """The `Actions` of a sprint. Deletions wait for any other action, or for the firing's end."""

    handle: Handle
    key: Hashable

    def __init__(self, sprint: Sprint, token: Token, priority: int) -> None:
        self._sprint, self._token, self.priority = sprint, token, priority
        self._context = sprint.rule.store.context
        self.deleted: list[Any] = []
        self.delete = self.deleted.append
        self.match: Token | None = None
        """That of the firing, once the engine knows of it."""
        self.uncounted = 0
        """The firings that the limit has yet to hear of, with the one that is under way."""
        self._excess: FiringLimitError | None = None

    def count(self) -> None:
        if firings := self.uncounted:
            self.uncounted, rule = 0, self._sprint.rule
            rule.firings += firings
            self._context.limit.count(rule.name, self._context.memory.step, firings)

    def reveal(self) -> Token:
        """Tells the engine of the firing, and of all that it has done so far. Gives its match."""
        sprint, firing = self._sprint, self._sprint.firing
        if self.match is None:
            bucket = sprint.last.probe.index.buckets[self.key]
            child, (partner,) = sprint.pair(self._token, self.handle), bucket.facts
            row, order = (*child.row, partner.item), child.order + partner.order
            self.match = Token(sprint.rule, child, row, order, partner)
            sprint.watch(child, bucket)[partner] = self.match
            firing.begin(sprint.rule, self.match, self.priority)
            try:
                self.count()  # Before any action, which may show that the rule can wake itself.
            except FiringLimitError as error:  # The consequence would take it for its own.
                self._excess = error
        if self.deleted:
            for item in self.deleted:
                firing.delete(item)
            self.deleted.clear()
        return self.match

    def _revealed(self) -> "Firing":
        self.reveal()
        return self._sprint.firing

    def end(self) -> None:
        self._revealed().end()
        self.match = None
        if self._excess:
            raise self._excess

    @property
    def rule(self) -> str:
        return self._sprint.rule.name

    @property
    def clock(self) -> int:
        return self._sprint.firing.clock

    def insert(self, item: Any, entry: str = DEFAULT_ENTRY) -> None:
        self._revealed().insert(item, entry)

    def insert_logical(self, item: Any) -> None:
        self._revealed().insert_logical(item)

    def modify(self, item: Any, fields: frozenset[str] | None = None) -> None:
        self._revealed().modify(item, fields)

    def focus(self, group: str) -> None:
        self._revealed().focus(group)

    def clear(self, group: str) -> None:
        self._revealed().clear(group)

    def halt(self) -> None:
        self._revealed().halt()
