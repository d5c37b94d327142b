"""Fires a lazy join's matches as it finds them, where only a join by key is left to do.

This is the loop of a rule that works through many facts, and looks something up for each. At every
firing the tokens are just what `Join` would have made, so it can stop anywhere and leave the rest
to the nodes. It only spares them the queue, and their calls.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from fyke.model.times import DAWN
from fyke.runtime.rete.productions.handles import Handle
from fyke.runtime.rete.productions.join import Join, LazyJoin
from fyke.runtime.rete.productions.queue import Queue
from fyke.runtime.rete.productions.tokens import Token

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.rule import Rule

Fire: TypeAlias = Callable[["Rule", Token, int], None]

_WORTHWHILE = 4
"""After a run of fewer firings, the join takes a stride before there is another."""


class Sprint:
    def __init__(self, rule: "Rule", lazy: LazyJoin, last: Join, queue: Queue, fire: Fire) -> None:
        """The rule's salience is fixed, and neither pattern is timed."""
        self.lazy, self._last, self._rule, self._queue = lazy, last, rule, queue
        self._fire, self._rests = fire, False

    def resume(self, token: Token, priority: int) -> None:
        """For a token of the lazy join that has come to the head of the queue."""
        untried = self.lazy.untried(token)
        if self._rests or not isinstance(untried, list):
            self._rests = False
            self.lazy.resume(token)
            return
        rival = self._queue.first_order()
        self._rule.enqueue(token)  # A consequence may cancel it, or a change may end it.
        ticket = token.ticket
        self._rests = self._run(token, untried, rival, priority) < _WORTHWHILE
        if token.ticket == ticket:
            self.lazy.wait_again(token)

    def _run(
        self,
        token: Token,
        untried: list[Handle],
        rival: tuple[int, ...] | None,
        priority: int,
    ) -> int:
        """Goes on while the queue gains nothing, and gives the number of firings."""
        rule, lazy, last, queue = self._rule, self.lazy, self._last, self._queue
        agenda, fire = rule.store.context.agenda, self._fire
        due = agenda.groups[rule.controls.group]
        tests = [each.function for each in lazy.probe.tests]
        last_tests = [each.function for each in last.probe.tests]
        key_of, buckets = last.probe.key.function, last.probe.index.buckets
        left, before, paired, ticket = token.row, token.order, token.children, token.ticket
        there, watchers = token.state.facts, token.state.readers[lazy]
        assert paired is not None
        firings = 0
        while untried:
            handle = untried.pop()
            if handle not in there or handle in paired:
                continue
            row, passes, partner = left + (handle.item,), True, None  # noqa: RUF005
            try:
                for test in tests:
                    if not test(row):
                        passes = False
                        break
                if not passes:
                    continue
                bucket = buckets.get(key_of(row))
                if bucket and len(bucket.facts) == 1:
                    (partner,) = bucket.facts
                    whole = row + (partner.item,)  # noqa: RUF005
                    for test in last_tests:
                        if not test(whole):
                            passes = False
                            break
            except Exception:  # The nodes will report it.
                untried.append(handle)
                return 0
            order = before + handle.order
            child = paired[handle] = Token(last, token, row, order, handle)
            if not (bucket and partner) or (rival is not None and not order < rival):
                last.take(child)
                if queue.tickets != ticket or agenda.interrupted:
                    break
                continue
            child.state, child.children = bucket, {}
            bucket.readers.setdefault(last, {})[child] = DAWN
            if not passes:
                continue
            match = child.children[partner] = Token(
                rule, child, whole, order + partner.order, partner
            )
            firings += 1
            fire(rule, match, priority)
            if token.ticket != ticket:
                break
            if len(lazy.staged) == len(watchers) == 1 and not (handle in there or rule.supporters):
                lazy.staged.clear()  # All that it has to hear is that this fact has gone.
                if paired.pop(handle, None):
                    bucket.forget(last, child)
                    child.children = None
            if agenda.interrupted or (due and due[0] < priority):
                break
            rule.catch_up()
            if queue.tickets != ticket or token.ticket != ticket or rule.is_behind:
                break
            if agenda.interrupted or (due and due[0] < priority):
                break
        return firings
