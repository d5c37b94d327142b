"""`not` and `exists` over one pattern. They make no token for the facts that they find."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from fyke.model.errors import EvaluationError
from fyke.runtime.rete.productions.alphas import Bucket
from fyke.runtime.rete.productions.handles import Handle
from fyke.runtime.rete.productions.join import Seeker
from fyke.runtime.rete.productions.probe import Probe
from fyke.runtime.rete.productions.tokens import Node, Token

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.rule import Rule
    from fyke.runtime.rete.productions.state.exporting import Exporter
    from fyke.runtime.rete.productions.state.restoring import Restorer


class Counted(Seeker):
    """With no test but its key, all that matters is whether a bucket's count is zero."""

    def __init__(self, rule: "Rule", after: Node, probe: Probe, negated: bool) -> None:
        super().__init__(rule, after, probe)
        self._negated = negated

    def take(self, token: Token) -> None:
        if bucket := self._seek(token):
            if self._finds(token, bucket) is self._negated:
                self._hold_back(token)
            else:
                self._pass_on(token, token.row)

    def notice(self, bucket: Bucket, handle: Handle, gone: bool) -> None:
        if len(bucket.facts) == (not gone) or (gone and self._may_be_circular(bucket)):
            super().notice(bucket, handle, gone)

    def catch_up(self) -> None:
        staged, self.staged = self.staged, []
        for bucket in dict.fromkeys(bucket for bucket, _, _ in staged):
            for token in bucket.readers.get(self, ()):
                self._conclude(token, bool(bucket.facts), True)

    def witnesses(self, token: Token) -> Iterable[Iterable[Handle]]:
        facts = () if self._negated else token.state.facts
        return ((handle,) for handle in facts if self._suits(token, handle))

    def _finds(self, token: Token, bucket: Bucket) -> bool:
        return bool(bucket.facts)

    def _suits(self, token: Token, handle: Handle) -> bool:
        """A fact for which a test raises keeps the row back, where that is up to it."""
        try:
            return self.probe.extended(token.row, handle) is not None
        except EvaluationError as error:
            self._rule.report(str(error), (*token.handles(), handle))
            return self._negated

    def _conclude(self, token: Token, found: bool, weakened: bool) -> None:
        if found is self._negated:
            self._hold_back(token)
        elif not token.children:
            self._pass_on(token, token.row)
        elif found and weakened:
            self._rule.doubt(token)

    def _may_be_circular(self, bucket: Bucket) -> bool:
        """Whether the witnesses that are left could all rest on what the rule inserted."""
        if self._negated or not self._rule.supporters:
            return False
        return all(handle.supports is not None for handle in bucket.facts)


class Witnessed(Counted):
    """Each token remembers one fact that suits it, and searches again only if that one stops."""

    def __init__(self, rule: "Rule", after: Node, probe: Probe, negated: bool) -> None:
        super().__init__(rule, after, probe, negated)
        self._found: dict[Token, Handle] = {}

    def release(self, token: Token) -> None:
        self._found.pop(token, None)
        super().release(token)

    def notice(self, bucket: Bucket, handle: Handle, gone: bool) -> None:
        Seeker.notice(self, bucket, handle, gone)

    def catch_up(self) -> None:
        staged, self.staged, found = self.staged, [], self._found
        for bucket, handle, gone in staged:
            for token in self._concerned(bucket, handle):
                witness = found.get(token)
                if witness is handle:
                    self._conclude(token, self._finds(token, bucket), True)
                elif witness:
                    if gone and not self._negated:
                        self._rule.doubt(token)
                elif handle in bucket.facts and self._suits(token, handle):
                    found[token] = handle
                    self._conclude(token, True, False)

    def export(self, token: Token, out: "Exporter") -> Any:
        witness = self._found.get(token)
        return [witness and out.handles[witness], super().export(token, out)]

    def restore(self, token: Token, saved: Any, source: "Restorer") -> None:
        witness, children = saved
        if witness is not None:
            self._found[token] = source.handles[witness]
        super().restore(token, children, source)

    def _finds(self, token: Token, bucket: Bucket) -> bool:
        # The newest is the likeliest to be within a time bound, and the last to expire.
        for handle in reversed(self.probe.facts_for(token.row, bucket.facts)):
            if self._suits(token, handle):
                self._found[token] = handle
                return True
        self._found.pop(token, None)
        return False
