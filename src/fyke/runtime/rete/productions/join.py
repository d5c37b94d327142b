"""Join nodes: a token has one child for each fact of its bucket that passes the tests.

A token can wait in its rule's queue, and be joined only when no match could go before those that it
would make (as in Batory's LEAPS). A firing that ends all its rule's matches, as each of Miss
Manners' does, has then cost only the joins that led to it.
"""

from collections.abc import Hashable, Iterable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from fyke.model.productions import Row
from fyke.model.times import DAWN
from fyke.runtime.rete.productions.alphas import Bucket, Index
from fyke.runtime.rete.productions.handles import Handle, message_of
from fyke.runtime.rete.productions.probe import Probe
from fyke.runtime.rete.productions.tokens import Node, Reader, Token

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.rule import Rule
    from fyke.runtime.rete.productions.state.exporting import Exporter
    from fyke.runtime.rete.productions.state.restoring import Restorer

_STRIDE = 64


class Seeker(Reader):
    """A node whose tokens each watch one bucket, which is their state."""

    def __init__(self, rule: "Rule", after: Node, probe: Probe) -> None:
        super().__init__(rule, after)
        self.probe, self._mark = probe, DAWN

    def release(self, token: Token) -> None:
        if token.state:
            token.state.forget(self, token)
            token.state = None
        token.ticket = 0
        if token.children:
            for child in token.children.values():
                self._next.release(child)
        token.children = None

    def watch_again(self, token: Token, index: Index, key: Hashable) -> None:
        if ceiling := self.probe.ceiling:
            self._mark = max(self._mark, token.row[ceiling.right[0] + 1].end)
        token.state = self.probe.index.watch(key, self, token, self._mark)

    def stage_again(self, bucket: int, handle: Handle, gone: bool, source: "Restorer") -> None:
        self.staged.append((source.bucket(bucket, self.probe.index), handle, gone))

    def _seek(self, token: Token) -> Bucket | None:
        probe, old = self.probe, token.state
        if probe.ceiling:
            self._mark = max(self._mark, token.row[probe.ceiling.right[0] + 1].end)
        try:
            key = probe.key.function(token.row)
            bucket = token.state = probe.index.watch(key, self, token, self._mark)
        except Exception as error:
            self._fail(token, error, probe.key)
            self.release(token)
            return None
        if old and old is not bucket:
            old.forget(self, token)
        return bucket

    def _concerned(self, bucket: Bucket, handle: Handle) -> Iterable[Token]:
        """The tokens that the fact could suit."""
        tokens = bucket.readers.get(self)
        return self.probe.rows_for(handle, tokens) if tokens else ()


class Join(Seeker):
    _may_start = False
    """Whether a fact's going can give the rule a match."""

    def take(self, token: Token) -> None:
        if not (bucket := self._seek(token)):
            return
        if token.children:
            for handle in [each for each in token.children if each not in bucket.facts]:
                self._hold_back(token, handle)
        else:
            token.children = {}
        self._pair(token, self.probe.facts_for(token.row, bucket.facts))

    def notice(self, bucket: Bucket, handle: Handle, gone: bool) -> None:
        self.staged.append((bucket, handle, gone))
        self._rule.wake(self._may_start or not gone)

    def catch_up(self) -> None:
        staged, self.staged = self.staged, []
        for bucket, handle, gone in staged:
            if gone:
                for token in self._concerned(bucket, handle):
                    if token.children and handle in token.children:
                        self._next.release(token.children.pop(handle))
            elif handle in bucket.facts:
                for token in self._concerned(bucket, handle):
                    self._pair(token, (handle,))

    def export(self, token: Token, out: "Exporter") -> Any:
        if token.children is None:
            return None
        pairs = ((each.handle, each) for each in token.children.values() if each.handle)
        return [[out.handles[handle], out.token(child)] for handle, child in pairs]

    def restore(self, token: Token, saved: Any, source: "Restorer") -> None:
        token.children = None if saved is None else {}
        for number, each in saved or ():
            handle = source.handles[number]
            slots = (handle.item, handle) if self.probe.timed else (handle.item,)
            child = self._child(token, token.row + slots, handle, *handle.order)
            child.handle = handle
            source.token(child, each)

    def untried(self, token: Token) -> Sequence[Handle]:
        """The facts that a waiting token has yet to be paired with, if it has had any."""
        return ()

    def postpone(self, token: Token, untried: list[Handle]) -> bool:
        """Says whether a restored token can go on waiting. Among other rules, it may not."""
        if token.children is None:
            self.take(token)
        else:
            there, paired = token.state.facts, token.children
            self._pair(token, [each for each in untried if each in there and each not in paired])
        return False

    def _pair(self, token: Token, handles: Iterable[Handle]) -> None:
        children, after, left = token.children, self._next, token.row
        timed, tests = self.probe.timed, self.probe.tests
        assert children is not None
        for handle in handles:
            # This is `Probe.extended`, less the call, which costs as much as a test.
            row: Row | None = left + ((handle.item, handle) if timed else (handle.item,))
            try:
                for test in tests:
                    if not test.function(row):  # type: ignore[arg-type]
                        row = None
                        break
            except Exception as error:
                self._rule.report(message_of(error, test), (*token.handles(), handle))
                row = None
            if row is None:
                if handle in children:
                    after.release(children.pop(handle))
            elif child := children.get(handle):
                child.row, child.order = row, token.order + handle.order
                after.take(child)
            else:
                order = token.order + handle.order
                child = children[handle] = Token(after, token, row, order, handle)
                after.take(child)


class NestedJoin(Join):
    _may_start = True


class LazyJoin(Join):
    """A token with many candidates takes a stride of them, oldest first, and then waits again.

    So matches fire while their facts are still in the processor's cache, and few exist at once.
    """

    def __init__(self, rule: "Rule", after: Node, probe: Probe) -> None:
        super().__init__(rule, after, probe)
        self._deferred = rule.store.deferred
        self._untried: dict[Token, list[Handle]] = {}
        """Newest first."""
        self.sifted: set[Token] = set()
        """The tokens whose untried facts are all known to pass the tests."""

    def take(self, token: Token) -> None:
        if token.children is None:
            self._deferred[token] = self._rule
            self._rule.enqueue(token)
        else:
            self._stop_waiting(token)
            super().take(token)

    def release(self, token: Token) -> None:
        if token in self._deferred:
            self._stop_waiting(token)
        super().release(token)

    def catch_up(self) -> None:
        if self.sifted and not all(gone for _, _, gone in self.staged):
            self.sifted.clear()
        super().catch_up()

    def resume(self, token: Token) -> None:
        """Joins a token that has been waiting."""
        token.ticket = 0
        if token.children is None:
            del self._deferred[token]
            if not (bucket := self._seek(token)):
                return
            token.children, facts = {}, self.probe.facts_for(token.row, bucket.facts)
            if len(bucket.facts) <= _STRIDE:
                self._pair(token, facts)
                return
            self._deferred[token] = self._rule
            if (passing := self.probe.sifted(token.row, facts)) is not None:
                facts = passing
                self.sifted.add(token)
            self._untried[token] = sorted(facts, key=attrgetter("order"), reverse=True)
        untried, there, paired = self._untried[token], token.state.facts, token.children
        stride, untried[-_STRIDE:] = untried[: -_STRIDE - 1 : -1], ()
        self._pair(token, [each for each in stride if each in there and each not in paired])
        self.wait_again(token)

    def wait_again(self, token: Token) -> None:
        """For a token that has been paired with some of its facts."""
        if untried := self._untried[token]:
            self._rule.enqueue(token, untried[-1].order)
        else:
            self._stop_waiting(token)

    def untried(self, token: Token) -> Sequence[Handle]:
        return self._untried.get(token, ())

    def postpone(self, token: Token, untried: list[Handle]) -> bool:
        self._deferred[token] = self._rule
        if untried:
            self._untried[token] = untried
        return True

    def _stop_waiting(self, token: Token) -> None:
        self._deferred.pop(token, None)
        self._untried.pop(token, None)
        self.sifted.discard(token)
        token.ticket = 0


def join_all(deferred: "dict[Token, Rule]") -> None:
    """For before a consequence that may change, unannounced, what the joins would read."""
    for rule in dict.fromkeys(deferred.values()):
        rule.catch_up()
    while deferred:
        token = next(reversed(deferred))
        assert isinstance(token.node, LazyJoin)
        token.node.resume(token)
