"""What the productions tell whoever explains them. By default nobody listens."""

from typing import TYPE_CHECKING

from fyke.model.productions import Production

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.handles import Handle
    from fyke.runtime.rete.productions.tokens import Token


class Listener:
    """Objects change, so what it wants of one it must read when it is told."""

    def enters(self, handle: "Handle") -> None:
        """A fact that a pattern may want has been inserted or modified, by anyone."""

    def leaves(self, handle: "Handle") -> None:
        """It is about to go. An event that is only freed does not."""

    def fires(self, production: Production, match: "Token") -> None:
        """Before the consequence, and before its activation group is cancelled."""

    def made(self, handle: "Handle") -> None:
        """That consequence has inserted or modified this fact."""

    def cancelled(self, production: Production) -> None:
        """The rule whose turn it is drops this one's waiting matches."""
